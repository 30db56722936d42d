//! Reading IDs, and writing them in another form.

use crate::keys::lookup;
use crate::keys::texts::{decode, encode, try_decode};
use crate::pg::{Array, Record, Timestamp, sql_functions};
use crate::registry::{Row, identify};
use crate::requests::catch_up;
use id_gen_core::text::{Identified, wide};
use id_gen_core::{Error, Layout, Result, Text, ordered};
use serde_json::{Value, json};

fn beyond(what: &str) -> Error {
    Error::bad_argument(
        format!("that time is beyond the end of {what}"),
        "Pass an earlier time. For an open range, leave the bound out.",
    )
}

sql_functions! {
    fn id_encode(namespace: String, id: i64) -> Result<Text> {
        encode(&namespace, id, "")
    }

    fn id_encode_in_scope(namespace: String, id: i64, scope: String) -> Result<Text> {
        encode(&namespace, id, &scope)
    }

    fn id_decode(namespace: String, value: String) -> Result<i64> {
        decode(&namespace, &value)
    }

    fn id_try_decode(namespace: String, value: Result<String>) -> Result<Option<i64>> {
        // One that is too long to read is no ID.
        try_decode(&namespace, &value.unwrap_or_default())
    }

    fn identify(value: String) -> Result<Value> {
        catch_up::catch_up()?;
        let row = |(namespace, Identified { id, unix_ms })| {
            json!({ "namespace": namespace, "id": id, "unix_ms": unix_ms.filter(|ms| Timestamp::from_unix_ms(*ms).is_ok()) })
        };
        Ok(identify::identify(&value, lookup::with_keys_for_text)?.into_iter().map(row).collect())
    }

    fn id_describe(namespace: String) -> Result<Record> {
        let namespace = catch_up::namespace(&namespace)?;
        namespace.authorize()?;
        let mut results = Array::of_text(3, 8);
        for (function, result) in [("int64", "bigint"), ("string", "text"), ("uuid", "uuid")] {
            if namespace.definition.kind.results().contains(&function) {
                results.push(result);
            }
        }
        let period_ends_at = namespace.period_end_s().map(|end_s| Timestamp::from_unix_ms(end_s * 1000)).transpose()?;
        let Row { status, audit, .. } = &namespace.row;
        Ok(Record::new(&[&namespace.definition.generator_type, &results, status, audit, &period_ends_at]))
    }

    fn id_time_of_int64(id: i64, layout: String) -> Result<Timestamp> {
        Timestamp::from_unix_ms(Layout::parse(&layout)?.parts(id)?.unix_ms)
    }

    fn id_time_of_uuid(id: u128) -> Result<Option<Timestamp>> {
        Ok(wide::unix_us_of_uuid(id).map(Timestamp::from_unix_us))
    }

    fn id_time_of_text(id: String) -> Result<Option<Timestamp>> {
        Ok(wide::unix_us_of_text(&id)?.map(Timestamp::from_unix_us))
    }

    fn id_parts(id: i64, layout: String) -> Result<Record> {
        let parts = Layout::parse(&layout)?.parts(id)?;
        Ok(Record::new(&[&Timestamp::from_unix_ms(parts.unix_ms)?, &parts.datacenter_code, &parts.worker_id, &parts.sequence]))
    }

    fn id_shard(id: i64, layout: String) -> Result<i32> {
        Layout::parse(&layout)?.shard_of(id)
    }

    fn id_min_int64(at: Timestamp, layout: String) -> Result<i64> {
        let layout = Layout::parse(&layout)?;
        layout.least_id(at.unix_ms()).ok_or_else(|| beyond(&format!("layout \"{layout}\"")))
    }

    fn id_min_uuid(at: Timestamp) -> Result<u128> {
        ordered::least(at.unix_ms()).ok_or_else(|| beyond("a UUIDv7's 48 bits"))
    }

    fn id_to_uuid(id: String) -> Result<u128> {
        wide::to_bits(&id)
    }

    fn id_to_ulid(id: u128) -> Result<Text> {
        let mut text = Text::new();
        wide::push_ulid(&mut text, id)?;
        Ok(text)
    }

    fn id_to_typeid(id: u128, prefix: String) -> Result<Text> {
        wide::to_typeid(id, &prefix)
    }

    fn id_typeid_valid(id: Result<String>) -> Result<bool> {
        Ok(id.is_ok_and(|id| wide::is_typeid(&id)))
    }

    fn canonical_layout(layout: String) -> Result<String> {
        Ok(Layout::parse(&layout)?.to_string())
    }

    fn worker_count(layout: String) -> Result<i64> {
        Ok(Layout::parse(&layout)?.worker_count())
    }
}
