//! Calls and answers as JSON.

use super::rotations::Rotations;
use super::{Answer, Call, Reply, Request, VERSION, unavailable, unexpected_reply};
use crate::{Error, Result, quoted};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_value::DeserializerError::{UnknownField, UnknownVariant};

/// Requests and replies are read one by one, so that an unknown one leaves the others standing.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CallFrame<R> {
    version: u64,
    authority_id: Option<String>,
    rotations: Option<String>,
    requests: R,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AnswerFrame<R> {
    version: u64,
    authority_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rotations: Option<Rotations>,
    replies: R,
}

pub fn encode_call(call: &Call) -> String {
    let (authority_id, rotations) = (call.authority_id.clone(), Some(call.rotations.clone()));
    json!(CallFrame { version: VERSION, authority_id, rotations, requests: &call.requests }).to_string()
}

pub fn decode_call(json: &[u8]) -> Result<Call<Result<Request>>> {
    let call: Value = serde_json::from_slice(json).map_err(|cause| unreadable_call("call", &cause))?;
    // Before the rest, which another version may have changed.
    require_version(&call, "member", |version| (version, VERSION))?;
    let frame: CallFrame<Vec<Value>> = from_member("call", call)?;
    // A member whose library is newer than its tables names no rotations, as it could not store any.
    if frame.rotations.is_none() && !frame.requests.is_empty() {
        return Err(too_old("member"));
    }
    let requests = frame.requests.into_iter().map(|request| from_member("request", request)).collect();
    Ok(Call { authority_id: frame.authority_id, rotations: frame.rotations.unwrap_or_default(), requests })
}

/// The refusal of a whole call has one form in every version, so that any member can read it.
pub fn encode_answer(answer: &Result<Answer>) -> String {
    let frame = answer.as_ref().map(|Answer { authority_id, rotations, replies }| AnswerFrame {
        version: VERSION,
        authority_id: authority_id.clone(),
        rotations: rotations.clone(),
        replies,
    });
    let json = json!(frame).to_string();
    if json.is_ascii() {
        return json;
    }
    // With escapes, which pass through any encoding.
    json.encode_utf16().fold(String::with_capacity(json.len()), |mut escaped, unit| {
        if unit < 0x80 {
            escaped.push(char::from(unit as u8))
        } else {
            escaped.push_str(&format!("\\u{unit:04x}"))
        }
        escaped
    })
}

/// Reads the answer to `call`. Each reply that it returns fits its request.
pub fn decode_answer(json: &str, call: &Call) -> Result<Answer> {
    let answer: Value = serde_json::from_str(json).map_err(|_| unreadable_answer())?;
    let answer = from_coordinator::<Result<Value>>(answer)??;
    require_version(&answer, "coordinator", |version| (VERSION, version))?;
    let frame: AnswerFrame<Vec<Value>> = from_coordinator(answer)?;
    if frame.replies.len() != call.requests.len() {
        return Err(unavailable("its answer is incomplete"));
    }
    let read = |(request, reply): (&Request, Value)| {
        let reply = from_coordinator::<Result<Reply>>(reply)??;
        if request.admits(&reply) { Ok(reply) } else { Err(unexpected_reply()) }
    };
    let replies = call.requests.iter().zip(frame.replies).map(read).collect();
    Ok(Answer { authority_id: frame.authority_id, rotations: frame.rotations, replies })
}

/// `sides` gives the member's version and the coordinator's, from the message's. One that is no number is left for
/// the frame to refuse.
fn require_version(message: &Value, sender: &str, sides: impl Fn(u64) -> (u64, u64)) -> Result<()> {
    if message.get("authority_id").is_some() && message.get("version").is_none() {
        return Err(too_old(sender));
    }
    let (member, coordinator) = sides(message.get("version").and_then(Value::as_u64).unwrap_or(VERSION));
    if member == coordinator {
        return Ok(());
    }
    Err(Error::wrong_state(
        format!("the member uses protocol version {member}, and the coordinator version {coordinator}"),
        if member > coordinator { UPGRADE_COORDINATOR } else { UPGRADE_MEMBER },
    ))
}

fn too_old(side: &str) -> Error {
    let hint = format!("Upgrade id_gen on the {side}, and run ALTER EXTENSION id_gen UPDATE there.");
    Error::wrong_state(format!("the {side} has id_gen 0.1.0, which this version cannot work with"), hint)
}

const UPGRADE_COORDINATOR: &str = "Upgrade id_gen on the coordinator first.";
const UPGRADE_MEMBER: &str = "Upgrade id_gen on the member.";

/// Whether the coordinator has refused a request because its release does not have it.
pub fn is_unknown_to_coordinator(refusal: &Error) -> bool {
    refusal.hint == UPGRADE_COORDINATOR
}

fn from_member<T: DeserializeOwned>(what: &str, value: Value) -> Result<T> {
    T::deserialize(&value).map_err(|cause| match unknown_name::<T>(value) {
        Some(name) => Error::wrong_state(
            format!("the coordinator does not know {name} in the member's {what}"),
            UPGRADE_COORDINATOR,
        ),
        None => unreadable_call(what, &cause),
    })
}

fn unreadable_call(what: &str, cause: &serde_json::Error) -> Error {
    Error::wrong_state(format!("the coordinator cannot read the {what}"), UPGRADE_COORDINATOR)
        .with_detail(format!("The JSON parser reports {}.", quoted(&cause.to_string())))
}

fn from_coordinator<T: DeserializeOwned>(value: Value) -> Result<T> {
    let refusal = |name| {
        Error::wrong_state(format!("the member does not know {name} in the coordinator's answer"), UPGRADE_MEMBER)
    };
    T::deserialize(&value).map_err(|_| unknown_name::<T>(value).map_or_else(unreadable_answer, refusal))
}

/// Without the parser's report, which may quote a key.
fn unreadable_answer() -> Error {
    unavailable("its answer cannot be read")
}

/// The field or variant that `T` lacks. serde_json's errors have it only as text.
fn unknown_name<T: DeserializeOwned>(value: Value) -> Option<String> {
    match serde_value::to_value(value).ok()?.deserialize_into::<T>().err()? {
        UnknownField(name, _) => Some(format!("field {}", quoted(&name))),
        UnknownVariant(name, _) => Some(quoted(&name)),
        _ => None,
    }
}
