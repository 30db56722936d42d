//! What a coordinator and a member do with messages of another version.

use crate::setup::members::{SYNC, authority, member};
use id_gen_tests::{Cluster, Session, literal};
use serde_json::{Value, json};

/// Asks for the first ten IDs.
fn reservation() -> Value {
    json!({"Claim": {
        "identity": {
            "namespace": "segment",
            "traits": {"generator_type": "SEGMENT", "prefix": null, "expose_scope": "INTERNAL", "start_value": 1},
        },
        "period": 0,
        "order": {"high_water": 0, "size_min": 10, "size_wanted": 0, "cap": i64::MAX},
        "instance_id": "east",
    }})
}

fn call(session: &mut Session, call: &Value) -> Value {
    let sql = format!("SELECT id_gen._serve(convert_to({}, 'UTF8'))", literal(&call.to_string()));
    serde_json::from_str(&session.text(&sql)).unwrap()
}

#[track_caller]
fn assert_refusal(outcome: &Value, cause: &str, side: &str) {
    let error = &outcome["Err"];
    assert_eq!(error["state"], json!(b"55000"), "{outcome}");
    assert!(error["message"].as_str().unwrap().contains(cause), "{outcome}");
    assert!(error["hint"].as_str().unwrap().starts_with(&format!("Upgrade id_gen on the {side}")), "{outcome}");
}

#[test]
fn a_coordinator_grants_nothing_for_what_it_does_not_know() {
    let coordinator = authority(Cluster::builder());
    let mut central = coordinator.session();
    let requests = [reservation()];
    assert_refusal(&call(&mut central, &json!({"version": 2, "requests": requests})), "version 2", "coordinator");
    assert_refusal(
        &call(&mut central, &json!({"version": 1, "dry_run": true, "requests": requests})),
        "dry_run",
        "coordinator",
    );
    assert_eq!(central.mark("segment"), 0);

    let [mut new_field, mut new_trait, mut fewer_traits] = [(); 3].map(|()| reservation());
    new_field["Claim"]["order"]["stride"] = json!(2);
    new_trait["Claim"]["identity"]["traits"]["stride"] = json!(2);
    fewer_traits["Claim"]["identity"]["traits"].as_object_mut().unwrap().remove("start_value");
    let requests = [json!({"Novel": {}}), new_field, new_trait, fewer_traits, reservation()];
    let answer =
        call(&mut central, &json!({"version": 1, "authority_id": null, "rotations": "", "requests": requests}));
    let replies = &answer["Ok"]["replies"];
    assert_refusal(&replies[0], "does not know \"Novel\"", "coordinator");
    assert_refusal(&replies[1], "does not know field \"stride\"", "coordinator");
    assert_refusal(&replies[2], "differs from the coordinator's", "coordinator");
    assert_refusal(&replies[3], "differs from the coordinator's", "member");
    assert_eq!((&answer["Ok"]["version"], &replies[4]), (&json!(1), &json!({"Ok": {"Range": [1, 10]}})));
    assert_eq!(central.mark("segment"), 10);
}

#[test]
fn a_member_s_caller_hears_which_server_to_upgrade() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator.conninfo());
    let (mut central, mut local) = (coordinator.session(), shard.session());
    central.run("ALTER FUNCTION id_gen._serve RENAME TO _serve_as_built");
    // Stands in for another release, by changing the messages on their way.
    let mut rewrite = |[from, to]: [&str; 2], [answer_from, answer_to]: [&str; 2]| {
        central.run(&format!(
            "CREATE OR REPLACE FUNCTION id_gen._serve(call bytea) RETURNS text RETURN replace(
                 id_gen._serve_as_built(convert_to(replace(convert_from(call, 'UTF8'), '{from}', '{to}'), 'UTF8')),
                 '{answer_from}', '{answer_to}')"
        ));
    };
    let (same, next_version) = (["", ""], [r#""version":1"#, r#""version":2"#]);
    for (call, answer, namespace, cause, side) in [
        (next_version, same, "segment", "the member uses protocol version 2", "coordinator"),
        ([r#""Claim""#, r#""Novel""#], same, "code", "does not know \"Novel\"", "coordinator"),
        (same, next_version, "serial", "the coordinator version 2", "member"),
        (same, [r#""from_ms""#, r#""novel":1,"from_ms""#], "snowflake", "does not know field \"novel\"", "member"),
    ] {
        rewrite(call, answer);
        local.next_fails(namespace, "55000").says(cause).says(&format!("Upgrade id_gen on the {side}"));
    }
    rewrite(same, [r#""owner_team""#, r#""novel":1,"owner_team""#]);
    local.fails(SYNC, "55000").says("does not know field \"novel\"").says("Upgrade id_gen on the member");
    local.prints("SELECT max(max_id), (SELECT count(*) FROM id_gen.id_worker) FROM id_gen.id_segment", "0|0");

    rewrite(same, same);
    assert_eq!(local.next_with_retries("segment"), 1);
    shard.session().batch_of_each(2);
}
