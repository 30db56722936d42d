//! The wire format. The texts here are released, and must never change.

use crate::assert_refused;
use crate::fixtures::define;
use id_gen_core::protocol::wire::{decode_answer, decode_call, encode_answer, encode_call};
use id_gen_core::protocol::{Answer, Call, Identity, Request};
use id_gen_core::{Error, Result, SqlState};
use serde_json::{Value, json};

const LAYOUT: &str = "epoch=1577836800000 tick=10 time=39 sequence=8 worker=16";
const TOKEN: &str = "00000000-0000-4000-8000-000000000001";

/// Each request, with each reply that it may get.
fn exchanges() -> Vec<(Value, Value)> {
    let identity = json!({"namespace": "sku", "traits": {"generator_type": "SEGMENT", "prefix": null}});
    let reserve = json!({"Claim": {
        "identity": identity, "period": 20261226, "instance_id": "east",
        "order": {"high_water": 7, "size_min": 10, "size_wanted": 80, "cap": i64::MAX},
    }});
    let lease = |request| json!({"Lease": {"ring": {"layout": LAYOUT, "datacenter_code": 0}, "request": request}});
    let acquire = |policy| {
        lease(json!({"Acquire": {
            "token": TOKEN, "instance_id": "east", "region_code": "eu", "clock_ms": 5, "ttl_ms": 9000,
            "policy": policy, "last_used_ms": 4, "switch": false, "spent": [[3, i64::MAX]],
        }}))
    };
    let renew =
        lease(json!({"Renew": {"worker_id": 2, "token": TOKEN, "clock_ms": 5, "ttl_ms": 9000, "last_used_ms": 4}}));
    let release = lease(json!({"Release": {"worker_id": 2, "token": TOKEN, "last_used_ms": 4}}));
    let granted = json!({"Ok": {"Lease": {"Granted": {"worker_id": 2, "from_ms": 5, "until_ms": 9005}}}});
    let log = json!({"Log": {
        "issue_type": "Success", "namespace": "sku", "caller": {"name": "app", "request_id": null}, "occurrences": 1,
        "issued_value": "8", "error_message": null, "at_us": 5000, "ids": [8, 8], "instance_id": null,
    }});
    let row = json!({
        "namespace": "sku", "generator_type": "CODE", "prefix": "S", "options": {"length": 12},
        "expose_scope": "EXTERNAL", "id_type": "STRING", "start_value": 1, "step": 1000, "max_capacity": null,
        "status": "ENABLED", "usage_role": null, "audit": false, "biz_domain": "shop", "owner_team": "catalog",
        "created_at": "2026-12-26T00:00:00+00:00", "incarnation": 42,
    });
    vec![
        (reserve.clone(), json!({"Ok": {"Range": [8, 87]}})),
        (reserve, json!({"Ok": {"Range": null}})),
        (acquire("Wait"), json!({"Ok": {"Lease": {"ClockBehind": {"by_ms": 3}}}})),
        (acquire("SwitchWorker"), json!({"Ok": {"Lease": "NoneFree"}})),
        (acquire("Monotonic"), granted.clone()),
        (renew.clone(), granted),
        (renew, json!({"Ok": {"Lease": "Lost"}})),
        (release, json!({"Ok": {"Lease": "Released"}})),
        (json!({"Verify": identity}), json!({"Ok": "Done"})),
        (json!({"Verify": identity}), json!({"Err": refusal()})),
        (log, json!({"Ok": "Done"})),
        (json!("Namespaces"), json!({"Ok": {"Namespaces": [[row, vec![7; 16]], [row, null]]}})),
    ]
}

fn refusal() -> Value {
    json!({"state": b"55000", "message": "no", "detail": "", "hint": "Ask again."})
}

/// Adds what every call has.
fn read(call: &Value) -> Result<Call<Result<Request>>> {
    let mut whole = json!({"version": 1, "rotations": ""});
    whole.as_object_mut().unwrap().extend(call.as_object().unwrap().clone());
    decode_call(whole.to_string().as_bytes())
}

fn call_of(requests: &[Value]) -> Call {
    let call = read(&json!({"authority_id": "central", "requests": requests})).unwrap();
    Call {
        authority_id: call.authority_id,
        rotations: call.rotations,
        requests: call.requests.into_iter().map(Result::unwrap).collect(),
    }
}

fn answer_to(request: &Value, reply: &Value) -> Result<Answer> {
    let answer = json!({"Ok": {"version": 1, "authority_id": "central", "replies": [reply]}});
    decode_answer(&answer.to_string(), &call_of(std::slice::from_ref(request)))
}

/// Copies of `value`, each with one more field in one of its structs. Traits and options are open maps.
fn with_a_new_field(value: &Value) -> Vec<Value> {
    let mut copies = Vec::new();
    let mut change = |inner: &Value, put: &dyn Fn(&mut Value, Value)| {
        for changed in with_a_new_field(inner) {
            copies.push(value.clone());
            put(copies.last_mut().unwrap(), changed);
        }
    };
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| change(item, &|copy, new| copy[at] = new))
        }
        Value::Object(fields) => {
            for (name, field) in fields.iter().filter(|(name, _)| !["traits", "options"].contains(&name.as_str())) {
                change(field, &|copy, new| copy[name] = new);
            }
            if fields.keys().all(|name| name.starts_with(char::is_lowercase)) {
                copies.push(value.clone());
                copies.last_mut().unwrap()["novel"] = json!(1);
            }
        }
        _ => {}
    }
    copies
}

#[track_caller]
fn assert_upgrade<T: std::fmt::Debug>(outcome: Result<T>, cause: &str, side: &str) {
    let hint = outcome.as_ref().expect_err(cause).hint.clone();
    assert!(hint.starts_with(&format!("Upgrade id_gen on the {side}")), "{hint}");
    assert_refused(outcome, SqlState::WRONG_STATE, cause);
}

#[test]
fn messages_keep_their_released_form() {
    let (requests, replies): (Vec<_>, Vec<_>) = exchanges().into_iter().unzip();
    let parse = |json: String| serde_json::from_str::<Value>(&json).unwrap();
    let call = call_of(&requests);
    let sent = parse(encode_call(&call));
    assert_eq!(sent, json!({"version": 1, "authority_id": "central", "rotations": "", "requests": requests}));
    assert!(read(&sent).unwrap().requests.iter().all(Result::is_ok));

    let answer =
        decode_answer(&json!({"Ok": {"version": 1, "authority_id": "central", "replies": replies}}).to_string(), &call);
    let sent = encode_answer(&answer);
    assert_eq!(parse(sent.clone()), json!({"Ok": {"version": 1, "authority_id": "central", "replies": replies}}));
    assert_eq!(encode_answer(&decode_answer(&sent, &call)), sent);

    let refused = Error::new(SqlState::WRONG_STATE, "no", "Ask again.");
    assert_eq!(parse(encode_answer(&Err(refused.clone()))), json!({"Err": refusal()}));
    assert_eq!(decode_answer(&json!({"Err": refusal()}).to_string(), &call).unwrap_err(), refused);
}

#[test]
fn rotations_travel_beside_the_requests_and_replies() {
    let parse = |json: String| serde_json::from_str::<Value>(&json).unwrap();
    let call = Call { rotations: "known".into(), ..call_of(&[]) };
    assert_eq!(read(&parse(encode_call(&call))).unwrap().rotations, call.rotations);

    let key: Vec<u8> = (0..16).collect();
    let rotated = json!({"identity": {"namespace": "gift", "traits": {}}, "rotations": [{"boundary": 9, "key": key}]});
    let rotations = json!({"digest": "newer", "namespaces": {"gift": rotated}});
    let answer = json!({"Ok": {"version": 1, "authority_id": "central", "rotations": rotations, "replies": []}});
    assert_eq!(parse(encode_answer(&decode_answer(&answer.to_string(), &call))), answer);
}

#[test]
fn a_peer_with_the_first_release_is_told_to_update() {
    let (unversioned, without_rotations) = (json!({}), json!({"version": 1}));
    for mut call in [unversioned, without_rotations] {
        (call["authority_id"], call["requests"]) = (Value::Null, json!(["Namespaces"]));
        assert_upgrade(decode_call(call.to_string().as_bytes()), "0.1.0", "member");
    }
    let answer = json!({"Ok": {"authority_id": "central", "replies": []}}).to_string();
    assert_upgrade(decode_answer(&answer, &call_of(&[])), "0.1.0", "coordinator");
}

#[test]
fn an_answer_is_ascii() {
    let refused = Error::transient("订单 🧾");
    let sent = encode_answer(&Err(refused.clone()));
    assert!(sent.is_ascii(), "{sent}");
    assert_eq!(decode_answer(&sent, &call_of(&[])).unwrap_err(), refused);
}

#[test]
fn another_version_is_refused_before_anything_else_is_read() {
    let versions =
        |member, coordinator| format!("protocol version {member}, and the coordinator version {coordinator}");
    assert_upgrade(read(&json!({"version": 2, "novel": []})), &versions(2, 1), "coordinator");
    assert_upgrade(read(&json!({"version": 0, "requests": []})), &versions(0, 1), "member");
    assert_upgrade(read(&json!({"version": "1", "requests": []})), "cannot read the call", "coordinator");
    let answer = json!({"Ok": {"version": 2, "novel": []}}).to_string();
    assert_upgrade(decode_answer(&answer, &call_of(&[])), &versions(1, 2), "member");
}

#[test]
fn an_unknown_request_is_refused_alone() {
    let mut call = read(&json!({"requests": ["Novel", {"Novel": {"a": 1}}, "Namespaces"]})).unwrap();
    assert!(matches!(call.requests.pop(), Some(Ok(Request::Namespaces))));
    for request in call.requests {
        assert_upgrade(request, "does not know \"Novel\" in the member's request", "coordinator");
    }
    let mut answer = answer_to(&json!("Namespaces"), &json!({"Ok": "Novel"})).unwrap();
    assert_upgrade(answer.replies.remove(0), "does not know \"Novel\" in the coordinator's answer", "member");
}

#[test]
fn an_unknown_field_is_refused_at_any_depth() {
    let (cause, mut refusals) = ("does not know field \"novel\"", 0);
    for (request, reply) in exchanges() {
        for call in with_a_new_field(&json!({"requests": [request]})) {
            assert_upgrade(read(&call).and_then(|mut call| call.requests.remove(0)), cause, "coordinator");
            refusals += 1;
        }
        let call = call_of(&[request]);
        for answer in with_a_new_field(&json!({"Ok": {"version": 1, "authority_id": "central", "replies": [reply]}})) {
            let reply = decode_answer(&answer.to_string(), &call).and_then(|mut answer| answer.replies.remove(0));
            assert_upgrade(reply, cause, "member");
            refusals += 1;
        }
    }
    assert_eq!(refusals, 58);
}

#[test]
fn what_is_not_a_message_is_refused() {
    for call in [&b""[..], b"\xff", b"{}", b"null", b"{\"requests\": 1}", &[b'['; 100_000]] {
        assert_upgrade(decode_call(call), "cannot read the call", "coordinator");
    }
    let call = call_of(&[json!("Namespaces")]);
    for answer in
        ["", "{}", "[]", r#"{"Ok": 1}"#, r#"{"Ok": {"version": 1, "authority_id": "central", "replies": []}}"#]
    {
        assert_refused(decode_answer(answer, &call), SqlState::NOT_IN_TIME, "the coordinator is unavailable");
    }
}

#[test]
fn a_key_that_cannot_be_read_is_not_quoted() {
    let (request, mut reply) = exchanges().pop().unwrap();
    reply["Ok"]["Namespaces"][0][1] = json!("secret");
    let error = answer_to(&request, &reply).unwrap().replies.remove(0).unwrap_err();
    assert!(!format!("{error:?}").contains("secret"), "{error:?}");
}

#[test]
fn a_reply_that_does_not_fit_its_request_is_not_used() {
    let exchanges = exchanges();
    let [reserve, acquire, renew] = [0, 2, 5].map(|at| &exchanges[at].0);
    let granted = |worker_id| json!({"Lease": {"Granted": {"worker_id": worker_id, "from_ms": 5, "until_ms": 9}}});
    for (request, reply) in [
        (reserve, json!({"Range": [7, 87]})),
        (reserve, json!({"Range": [9, 8]})),
        (reserve, json!("Done")),
        (acquire, granted(65_536)),
        (acquire, json!({"Lease": "Released"})),
        (renew, granted(3)),
    ] {
        let reply = answer_to(request, &json!({"Ok": reply})).unwrap().replies.remove(0);
        assert_refused(reply, SqlState::NOT_IN_TIME, "does not fit the request");
    }
}

/// Any other trait would turn away the members of that release.
#[test]
fn traits_are_those_of_the_first_release() {
    let layout = json!(id_gen_core::layout::Layout::parse("default").unwrap());
    let numbered = json!({"period": "day", "width": 8, "time_zone": "UTC"});
    for (generator, scope, mut expected) in [
        ("SEGMENT", "INTERNAL", json!({})),
        ("SNOWFLAKE", "INTERNAL", json!({"layout": layout})),
        ("BUSINESS", "EXTERNAL", json!({"layout": layout, "time_zone": "UTC"})),
        ("CODE", "EXTERNAL", json!({"length": 12})),
        ("SERIAL", "INTERNAL", numbered.clone()),
        ("GAPLESS", "INTERNAL", numbered),
        ("ULID", "INTERNAL", json!({})),
        ("UUIDV7", "INTERNAL", json!({})),
        ("UUIDV4", "INTERNAL", json!({})),
        ("TYPEID", "INTERNAL", json!({})),
        ("KSUID", "INTERNAL", json!({})),
        ("COMPOSITE", "INTERNAL", json!({"separator": ":"})),
    ] {
        let common = json!({"generator_type": generator, "prefix": null, "expose_scope": scope, "start_value": 1});
        expected.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        assert_eq!(json!(Identity::new(&define(generator, json!({})), None).traits), expected);
    }
    assert_eq!(Identity::new(&define("CODE", json!({})), Some([0; 16])).traits["key hash"], "374708fff7719dd5");
}

#[test]
fn a_trait_that_only_one_side_has_is_a_difference() {
    let plain = Identity::new(&define("CODE", json!({})), Some([0; 16]));
    let mut newer = plain.clone();
    newer.traits.insert("alphabet".into(), Value::Null);
    assert_eq!(plain.require_same(&plain), Ok(()));
    assert_upgrade(newer.require_same(&plain), "differs from the coordinator's", "coordinator");
    assert_upgrade(plain.require_same(&newer), "differs from the coordinator's", "member");
    assert_eq!(newer.require_same(&plain).unwrap_err().detail, "Only the member knows its \"alphabet\".");

    let other_key = Identity::new(&define("CODE", json!({})), Some([1; 16]));
    assert!(other_key.require_same(&plain).unwrap_err().detail.starts_with("On the coordinator, its key hash is"));
}

#[test]
fn heartbeats_and_polls_keep_their_form() {
    let heartbeat = json!({"Heartbeat": {
        "instance_id": "east", "version": "0.2.0", "datacenter_code": 1, "region_code": "eu", "follows": true,
        "own_namespaces": ["sku"],
    }});
    let position = json!({"stamp": "1/1/9", "started_at_us": 5, "snapshot": "7:9:8"});
    let row = exchanges().pop().unwrap().1["Ok"]["Namespaces"][0][0].clone();
    let changed = json!({"row": row, "key": vec![7; 16], "floors": [[0, 50]]});
    let changes = json!({"Ok": {"Changes": {"position": position, "namespaces": [changed], "absent": ["old"]}}});
    let follow = json!({"Follow": {"since": position, "names": ["sku"]}});
    let duplicates = json!({"Ok": {"Duplicates": ["sku"]}});
    for (request, reply, other_reply) in [(&heartbeat, &duplicates, &changes), (&follow, &changes, &duplicates)] {
        assert_eq!(json!(call_of(std::slice::from_ref(request)).requests[0]), *request);
        assert_eq!(json!(answer_to(request, reply).unwrap().replies[0]), *reply);
        assert!(answer_to(request, other_reply).unwrap().replies[0].is_err());
    }
}
