//! `id_issue_log`.

use crate::pg::db::spi::Parameter;
use crate::pg::{Timestamp, guc, role, time};
use crate::registry::Registration;
use crate::shmem::backlog::Fold;
use crate::{settings, store};
use id_gen_core::definition::NAME_BYTES_MAX;
use id_gen_core::error::INPUT_BYTES_MAX;
use id_gen_core::log::IssueType;
use id_gen_core::{Error, Result, SqlState};

pub use id_gen_core::log::{Caller, Entry};

// With these bounds, any entry fits the mailbox, and any failure the backlog.
const REQUEST_ID_BYTES_MAX: usize = 512;
const MESSAGE_BYTES_MAX: usize = 640;

fn cut(text: &str, bytes_max: usize) -> String {
    text[..text.floor_char_boundary(bytes_max)].into()
}

/// Who is asking. It needs a transaction.
pub fn caller() -> Caller {
    let (role, application) = (role::label(role::outer()), guc::show(c"application_name"));
    Caller {
        name: if application.is_empty() { role } else { format!("{role} ({})", cut(&application, NAME_BYTES_MAX)) },
        request_id: Some(cut(&settings::REQUEST_ID.get_converted(), REQUEST_ID_BYTES_MAX)).filter(|id| !id.is_empty()),
    }
}

fn entry(issue_type: IssueType, namespace: Option<&str>, caller: Caller) -> Entry {
    let namespace = namespace.map(|name| cut(name, NAME_BYTES_MAX));
    let (at_us, (issued_value, error_message, ids, instance_id)) = (time::now_us(), Default::default());
    Entry { issue_type, namespace, caller, occurrences: 1, issued_value, error_message, at_us, ids, instance_id }
}

pub fn success(namespace: &str, value: &str, ids: Option<(i64, i64)>) -> Entry {
    Entry {
        issued_value: Some(cut(value, INPUT_BYTES_MAX)),
        ids,
        ..entry(IssueType::Success, Some(namespace), caller())
    }
}

pub fn failure(namespace: &str, error: &Error) -> Entry {
    let issue_type = if error.state == SqlState::CLOCK_BEHIND { IssueType::Rollback } else { IssueType::Failed };
    let error_message = Some(cut(&format!("{:?}: {error}", error.state), MESSAGE_BYTES_MAX));
    Entry { error_message, ..entry(issue_type, Some(namespace), caller()) }
}

/// Stands for `count` rows that the backlog had no room for.
pub fn overflow(caller: Caller, count: i64) -> Entry {
    let error_message = Some("so many different calls failed at once that their rows did not fit".into());
    Entry { error_message, occurrences: count, ..entry(IssueType::Failed, None, caller) }
}

/// Stands for several rows, and keeps only what they share.
pub fn folded(entry: Entry, fold: Fold) -> Entry {
    let caller = Caller {
        name: if fold.has_other_callers { "(several)".into() } else { entry.caller.name },
        request_id: entry.caller.request_id.filter(|_| !fold.has_other_requests),
    };
    Entry { caller, occurrences: fold.count, ..entry }
}

/// A step back of the clock that the call got over.
pub fn clock_step(namespace: &str, by_ms: i64) -> Entry {
    let error_message = Some(format!("the clock is {by_ms} ms behind the last ID issued; the call went on"));
    Entry { error_message, ..entry(IssueType::Rollback, Some(namespace), caller()) }
}

pub fn segment(namespace: &Registration, period: i32, (first, last): (i64, i64), instance_id: &str) -> Entry {
    let (first, last) = (namespace.id_of(period, first), namespace.id_of(period, last));
    let entry = success(namespace.name(), &format!("{first}..{last}"), Some((first, last)));
    Entry { issue_type: IssueType::SegmentAllocated, instance_id: Some(instance_id.into()), ..entry }
}

pub fn lease_lost(caller: Caller, worker_id: i32, layout: &id_gen_core::layout::Layout) -> Entry {
    Entry {
        issued_value: Some(worker_id.to_string()),
        error_message: Some(format!("worker ID {worker_id} of layout \"{layout}\" was disabled or taken over")),
        ..entry(IssueType::WorkerLeaseLost, None, caller)
    }
}

pub fn admin_entry(caller: Caller, namespace: Option<&str>, change: &serde_json::Value) -> Entry {
    Entry { issued_value: Some(change.to_string()), ..entry(IssueType::Admin, namespace, caller) }
}

pub fn write(entry: &Entry) -> Result<()> {
    let issue_type = match entry.issue_type {
        IssueType::Success => "SUCCESS",
        IssueType::Failed => "FAILED",
        IssueType::Rollback => "ROLLBACK",
        IssueType::SegmentAllocated => "SEGMENT_ALLOCATED",
        IssueType::SegmentReturned => "SEGMENT_RETURNED",
        IssueType::WorkerLeaseLost => "WORKER_LEASE_LOST",
        IssueType::Admin => "ADMIN",
    };
    let sql = "INSERT INTO id_gen.id_issue_log (caller, request_id, issue_type, created_at, first_id, last_id,
                                                namespace, issued_value, error_message, occurrences, instance_id)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
    let Entry { caller, namespace, issued_value, error_message, occurrences, instance_id, .. } = entry;
    let ((first_id, last_id), at) = (entry.ids.unzip(), Timestamp::from_unix_us(entry.at_us));
    let call: [&dyn Parameter; 6] = [&caller.name, &caller.request_id, &issue_type, &at, &first_id, &last_id];
    store::write(sql, &[&call[..], &[namespace, issued_value, error_message, occurrences, instance_id]].concat())
        .map(drop)
}

/// An ADMIN row that commits or rolls back with what it tells of.
pub fn admin(namespace: Option<&str>, change: serde_json::Value) -> Result<()> {
    write(&admin_entry(caller(), namespace, &change))
}
