//! What applications call to get IDs.

use crate::issue::{batch, claim, claim_rows, dated, full, horizon, quick};
use crate::pg::call::planning::SupportNode;
use crate::pg::call::quick::quick_sql_function;
use crate::pg::{Array, CallSite, Date, IsOnlyPlanned, Record, Timestamp, sql_functions};
use crate::registry::role;
use id_gen_core::{Error, Result, Text, idempotency};

quick_sql_function!(id_next_int64, enter_quickly, quick::int64, |namespace| full::int64(namespace, Ok(None)));
quick_sql_function!(id_next_string, enter_quickly, quick::text, |namespace| full::text(namespace, Ok(None)));
quick_sql_function!(id_next_uuid, enter_quickly, quick::uuid, full::uuid);
quick_sql_function!(id_next_in_shard, enter_quickly_with_key, quick::in_shard, full::in_shard);

fn given(scope: &Result<String>) -> Result<Option<&str>> {
    scope.as_deref().map(Some).map_err(Error::clone)
}

// An argument taken as a `Result` fails inside the call, where the failure is counted and logged.
sql_functions! {
    fn id_next_scoped_int64(namespace: Option<String>, scope: Result<String>) -> Result<Option<i64>> {
        namespace.map(|namespace| full::int64(&namespace, given(&scope))).transpose()
    }

    fn id_next_scoped_string(namespace: Option<String>, scope: Result<String>) -> Result<Option<Text>> {
        namespace.map(|namespace| full::text(&namespace, given(&scope))).transpose()
    }

    fn id_next_uuid_at(namespace: Option<String>, at: Result<Timestamp>) -> Result<Option<u128>> {
        namespace.map(|namespace| full::uuid_at(&namespace, at)).transpose()
    }

    fn id_horizon(namespace: String, site: CallSite) -> Result<i64> {
        horizon::horizon(&namespace, site)
    }

    fn id_next_dated(namespace: Option<String>, day: Result<Date>, scope: Result<String>) -> Result<Option<Text>> {
        namespace.map(|namespace| dated::text(&namespace, day, scope)).transpose()
    }

    fn id_next_batch_int64(namespace: Option<String>, size: Result<i64>) -> Result<Option<Array<i64>>> {
        namespace.map(|namespace| batch::int64(&namespace, size)).transpose()
    }

    fn id_next_batch_string(namespace: Option<String>, size: Result<i64>) -> Result<Option<Array<String>>> {
        namespace.map(|namespace| batch::texts(&namespace, size)).transpose()
    }

    fn id_next_batch_uuid(namespace: Option<String>, size: Result<i64>) -> Result<Option<Array<u128>>> {
        namespace.map(|namespace| batch::uuids(&namespace, size)).transpose()
    }

    fn reserve(namespace: Option<String>, size: Result<i64>) -> Result<Option<Array<i64>>> {
        namespace.map(|namespace| batch::ranges(&namespace, size)).transpose()
    }

    fn id_compose(namespace: Option<String>, parts: Result<Vec<Option<String>>>, call: IsOnlyPlanned) -> Result<Option<String>> {
        namespace.map(|namespace| full::compose(&namespace, parts, call.0)).transpose()
    }

    fn mark_call(request: SupportNode) -> Result<SupportNode> {
        Ok(request.mark_call())
    }

    fn id_claim(namespace: Option<String>, key: Result<String>, request_hash: Result<Option<String>>, site: CallSite) -> Result<Record> {
        let Some(namespace) = namespace else { return Ok(Record::NULL) };
        let (claimed, is_new) = claim::claim(&namespace, &key, request_hash)?;
        let is_new = claim::is_new_in_row(site, (namespace, key?), is_new);
        Ok(Record::new(&[&claimed.id, &claimed.value, &is_new]))
    }

    fn id_consume_once(consumer_group: String, event_id: String) -> Result<bool> {
        role::allow_own_write("consume an event")?;
        claim_rows::consume(&consumer_group, &event_id)
    }

    fn id_idempotency_key(parts: Vec<Option<String>>) -> Result<String> {
        Ok(idempotency::idempotency_key(parts.iter().map(Option::as_deref)))
    }
}
