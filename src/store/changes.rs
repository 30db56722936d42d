//! `_change`: what a coordinator keeps so that a follower's poll costs one index lookup.

use super::{Tables, namespaces, row, rows, write};
use crate::pg::LongText;
use crate::registry::Registration;
use crate::{registry, shmem};
use id_gen_core::Result;
use id_gen_core::authority::storage::Environment;
use id_gen_core::protocol::fleet::{Changed, Changes, Position};

/// For a registration, a change of it, or its end.
pub fn note(namespace: &str) -> Result<()> {
    let sql = "WITH earlier AS (DELETE FROM id_gen._change WHERE namespace = $1 AND period IS NULL)
               INSERT INTO id_gen._change (namespace) VALUES ($1)";
    write(sql, &[&namespace]).map(drop)
}

/// The mark cannot tell of an advance that lies below it.
pub fn note_advance(namespace: &str, period: i32, past: i64) -> Result<()> {
    let sql = "WITH earlier AS (DELETE FROM id_gen._change WHERE (namespace, period) = ($1, $2) RETURNING past)
               INSERT INTO id_gen._change (namespace, period, past) SELECT $1, $2, greatest($3, max(past)) FROM earlier";
    write(sql, &[&namespace, &period, &past]).map(drop)
}

/// The greatest ID that `advance` was told to pass, in a counter without periods; -1 if there is none.
pub fn floor(namespace: &str) -> Result<i64> {
    let sql = "SELECT coalesce(max(past), -1) FROM id_gen._change WHERE (namespace, period) = ($1, 0)";
    Ok(row(sql, &[&namespace], |row| row.value())?.unwrap_or(-1))
}

pub fn export(since: Option<&Position>, asked: &[String]) -> Result<Changes> {
    // First, so that what commits from here on is sent again at worst.
    let snapshot = row("SELECT pg_current_snapshot()::text", &[], |row| row.value::<LongText>())?;
    let snapshot = snapshot.map(|text| text.0).unwrap_or_default();
    let position = Position { stamp: Tables.stamp()?, started_at_us: shmem::started_at_us()?, snapshot };
    let is_comparable =
        |since: &&Position| (&since.stamp, since.started_at_us) == (&position.stamp, position.started_at_us);
    let Some(since) = since.filter(is_comparable) else {
        let namespaces = registry::all()?.into_iter().map(changed).collect::<Result<_>>()?;
        return Ok(Changes { position, namespaces, absent: None });
    };
    let sql = "SELECT namespace FROM id_gen._change
               WHERE xid >= pg_snapshot_xmin($1::pg_snapshot) AND NOT pg_visible_in_snapshot(xid, $1::pg_snapshot)";
    let mut names: Vec<String> = rows(sql, &[&since.snapshot], |row| row.value())?;
    names.extend_from_slice(asked);
    names.sort_unstable();
    names.dedup();
    let (mut namespaces, mut absent) = (Vec::new(), Vec::new());
    for name in names {
        match registry::find(&name)? {
            Some(registration) => namespaces.push(changed(registration)?),
            None => absent.push(name),
        }
    }
    Ok(Changes { position, namespaces, absent: Some(absent) })
}

fn changed(registration: Registration) -> Result<Changed> {
    let floors = if registration.lease_key().is_some() {
        vec![(0, registration.latest_mark()?)]
    } else {
        // A forget or a reset may have brought the mark down since.
        let sql =
            "SELECT period, least(past, max_id) AS floor FROM id_gen._change JOIN id_gen.id_segment USING (namespace, period)
                   WHERE namespace = $1";
        rows(sql, &[&registration.name()], |row| Ok((row.get(c"period")?, row.get(c"floor")?)))?
    };
    let key = registration.key_unless_lost()?;
    Ok(Changed { row: namespaces::exported(registration.row), key, floors })
}
