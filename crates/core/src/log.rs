//! A row of `id_issue_log`. A standby sends its audited IDs to the coordinator, so these types are part of the protocol.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum IssueType {
    Success,
    Failed,
    Rollback,
    SegmentAllocated,
    /// Only an authority writes it, so it is never sent.
    SegmentReturned,
    WorkerLeaseLost,
    Admin,
}

/// Who asked.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Caller {
    pub name: String,
    pub request_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub issue_type: IssueType,
    pub namespace: Option<String>,
    pub caller: Caller,
    pub occurrences: i64,
    pub issued_value: Option<String>,
    pub error_message: Option<String>,
    pub at_us: i64,
    pub ids: Option<(i64, i64)>,
    pub instance_id: Option<String>,
}
