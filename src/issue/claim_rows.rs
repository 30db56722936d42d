//! `id_claim_record` and `id_consumed_event`: what has been seen before.

use crate::pg::user_table;
use crate::registry;
use crate::store::{self, hash, write};
use id_gen_core::Result;
use id_gen_core::idempotency::idempotency_key;

#[derive(Default)]
pub struct Claimed {
    pub id: Option<i64>,
    pub value: Option<String>,
}

pub struct Claim<'a> {
    namespace: &'a str,
    key: &'a str,
    key_hash: [u8; 32],
    request_hash: Option<&'a str>,
}

impl<'a> Claim<'a> {
    pub fn new(namespace: &'a str, key: &'a str, request_hash: Option<&'a str>) -> Self {
        Self { namespace, key, key_hash: hash(key), request_hash }
    }

    /// As it is committed now. Most keys are new, and this costs far less than `find`.
    pub fn is_known(&self) -> Result<bool> {
        let table = registry::table(c"id_claim_record")?;
        table.wait_for_lock(user_table::READ);
        let keys = [(1, &self.namespace as _), (table.column_number(c"key_hash").unwrap_or(0), &self.key_hash as _)];
        Ok(!table.scan_by(&keys, 0, |_| Ok(()))?.is_empty())
    }

    /// What the key stands for, and the request hash that it was claimed with.
    pub fn find(&self) -> Result<Option<(Claimed, Option<String>)>> {
        let sql = "SELECT id, value, request_hash FROM id_gen.id_claim_record WHERE namespace = $1 AND key_hash = $2";
        store::row(sql, &[&self.namespace, &self.key_hash], |row| {
            Ok((Claimed { id: row.get(c"id")?, value: row.get(c"value")? }, row.get(c"request_hash")?))
        })
    }

    /// False if another transaction got there first, which this waits to learn.
    pub fn insert(&self, claimed: &Claimed) -> Result<bool> {
        let Self { namespace, key, key_hash, request_hash } = self;
        let sql = "INSERT INTO id_gen.id_claim_record (namespace, key_hash, key, request_hash, id, value)
                   VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
        write(sql, &[namespace, key_hash, key, request_hash, &claimed.id, &claimed.value])
    }

    pub fn fill(&self, claimed: &Claimed) -> Result<()> {
        let sql = "UPDATE id_gen.id_claim_record SET id = $3, value = $4 WHERE namespace = $1 AND key_hash = $2";
        write(sql, &[&self.namespace, &self.key_hash, &claimed.id, &claimed.value]).map(drop)
    }
}

/// True the first time.
pub fn consume(consumer_group: &str, event_id: &str) -> Result<bool> {
    let sql =
        "INSERT INTO id_gen.id_consumed_event (consumer_group, event_id, event_hash) VALUES ($1, $2, decode($3, 'hex'))
               ON CONFLICT DO NOTHING";
    write(sql, &[&consumer_group, &event_id, &idempotency_key([Some(consumer_group), Some(event_id)])])
}
