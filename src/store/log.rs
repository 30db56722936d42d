//! `id_issue_log`.

use crate::pg::time::{self, Timestamp};
use crate::pg::{guc, role};
use crate::settings;
use crate::shmem::backlog::Fold;
use id_gen_core::definition::NAME_BYTES_MAX;
use id_gen_core::error::INPUT_BYTES_MAX;
use id_gen_core::{Error, Result, SqlState};
use serde::{Deserialize, Serialize};

// With these bounds, any entry fits the mailbox, and any failure the backlog.
const REQUEST_ID_BYTES_MAX: usize = 512;
const MESSAGE_BYTES_MAX: usize = 640;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum IssueType {
    Success,
    Failed,
    Rollback,
    SegmentAllocated,
    WorkerLeaseLost,
    Admin,
}

/// Who asked.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Caller {
    pub name: String,
    request_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub issue_type: IssueType,
    pub namespace: Option<String>,
    pub caller: Caller,
    pub occurrences: i64,
    issued_value: Option<String>,
    error_message: Option<String>,
    at_us: i64,
    ids: Option<(i64, i64)>,
    instance_id: Option<String>,
}

fn cut(text: &str, bytes_max: usize) -> String {
    text[..text.floor_char_boundary(bytes_max)].into()
}

impl Caller {
    /// It needs a transaction.
    pub fn current() -> Self {
        let (role, application) = (role::name(role::outer()), guc::show(c"application_name"));
        Self {
            name: if application.is_empty() { role } else { format!("{role} ({})", cut(&application, NAME_BYTES_MAX)) },
            request_id: Some(cut(&settings::REQUEST_ID.get(), REQUEST_ID_BYTES_MAX)).filter(|id| !id.is_empty()),
        }
    }
}

impl Entry {
    fn new(issue_type: IssueType, namespace: Option<&str>, caller: Caller) -> Self {
        let namespace = namespace.map(|name| cut(name, NAME_BYTES_MAX));
        let at_us = time::now_us();
        Self {
            issue_type,
            namespace,
            caller,
            occurrences: 1,
            issued_value: None,
            error_message: None,
            at_us,
            ids: None,
            instance_id: None,
        }
    }

    pub fn success(namespace: &str, value: &str, ids: Option<(i64, i64)>) -> Self {
        Self {
            issued_value: Some(cut(value, INPUT_BYTES_MAX)),
            ids,
            ..Self::new(IssueType::Success, Some(namespace), Caller::current())
        }
    }

    pub fn failure(namespace: &str, error: &Error) -> Self {
        let issue_type = if error.state == SqlState::CLOCK_BEHIND { IssueType::Rollback } else { IssueType::Failed };
        let error_message = Some(cut(&format!("{:?}: {error}", error.state), MESSAGE_BYTES_MAX));
        Self { error_message, ..Self::new(issue_type, Some(namespace), Caller::current()) }
    }

    /// Stands for `count` rows that the backlog had no room for.
    pub fn overflow(caller: Caller, count: i64) -> Self {
        let error_message = Some("so many different calls failed at once that their rows did not fit".into());
        Self { error_message, occurrences: count, ..Self::new(IssueType::Failed, None, caller) }
    }

    /// Stands for several rows, and keeps only what they share.
    pub fn folded(self, fold: Fold) -> Self {
        let caller = Caller {
            name: if fold.has_other_callers { "(several)".into() } else { self.caller.name },
            request_id: self.caller.request_id.filter(|_| !fold.has_other_requests),
        };
        Self { caller, occurrences: fold.count, ..self }
    }

    /// A step back of the clock that the call got over.
    pub fn clock_step(namespace: &str, by_ms: i64) -> Self {
        let error_message = Some(format!("the clock is {by_ms} ms behind the last ID issued; the call went on"));
        Self { error_message, ..Self::new(IssueType::Rollback, Some(namespace), Caller::current()) }
    }

    pub fn segment(namespace: &str, ids: (i64, i64), instance_id: &str) -> Self {
        Self {
            issued_value: Some(format!("{}..{}", ids.0, ids.1)),
            ids: Some(ids),
            instance_id: Some(instance_id.into()),
            ..Self::new(IssueType::SegmentAllocated, Some(namespace), Caller::current())
        }
    }

    pub fn lease_lost(caller: Caller, worker_id: i32, layout: &id_gen_core::layout::Layout) -> Self {
        Self {
            issued_value: Some(worker_id.to_string()),
            error_message: Some(format!("worker ID {worker_id} of layout \"{layout}\" was disabled or taken over")),
            ..Self::new(IssueType::WorkerLeaseLost, None, caller)
        }
    }

    pub fn admin(caller: Caller, namespace: Option<&str>, change: &serde_json::Value) -> Self {
        Self { issued_value: Some(change.to_string()), ..Self::new(IssueType::Admin, namespace, caller) }
    }
}

pub fn write(entry: &Entry) -> Result<()> {
    let issue_type = match entry.issue_type {
        IssueType::Success => "SUCCESS",
        IssueType::Failed => "FAILED",
        IssueType::Rollback => "ROLLBACK",
        IssueType::SegmentAllocated => "SEGMENT_ALLOCATED",
        IssueType::WorkerLeaseLost => "WORKER_LEASE_LOST",
        IssueType::Admin => "ADMIN",
    };
    let (first_id, last_id) = entry.ids.unzip();
    let sql = "INSERT INTO id_gen.id_issue_log (request_id, namespace, caller, issue_type, issued_value, error_message,
                                                created_at, occurrences, instance_id, first_id, last_id)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
    let (Entry { caller, namespace, issued_value, error_message, occurrences, instance_id, .. }, at) =
        (entry, Timestamp::from_unix_us(entry.at_us));
    super::write(
        sql,
        &[
            &caller.request_id,
            namespace,
            &caller.name,
            &issue_type,
            issued_value,
            error_message,
            &at,
            occurrences,
            instance_id,
            &first_id,
            &last_id,
        ],
    )
    .map(drop)
}

/// An ADMIN row that commits or rolls back with what it tells of.
pub fn admin(namespace: Option<&str>, change: serde_json::Value) -> Result<()> {
    write(&Entry::admin(Caller::current(), namespace, &change))
}
