//! `id_segment`: the greatest ID granted, for each namespace and period.
//!
//! Every namespace with segments has a row of period 0. With periods, that row holds no counter, and
//! only remembers when the stamp last changed.

use super::log::{self, Entry};
use super::{row, stamp, write};
use crate::registry::Registration;
use crate::settings;
use id_gen_core::error::quoted;
use id_gen_core::sizing::{Order, failover_skip};
use id_gen_core::{Error, Result, SqlState};

struct Mark {
    max_id: i64,
    last_size: i64,
    is_current: bool,
    skip_through: i32,
}

pub fn create(registration: &Registration) -> Result<()> {
    let sql = "INSERT INTO id_gen.id_segment (namespace, max_id, stamp) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    write(sql, &[&registration.name(), &registration.first_mark(), &stamp()?]).map(drop)
}

pub fn read(registration: &Registration, period: i32) -> Result<Option<i64>> {
    let sql = "SELECT max_id FROM id_gen.id_segment WHERE namespace = $1 AND period = $2";
    row(sql, &[&registration.name(), &period], |row| row.get(0))
}

fn lock_row(registration: &Registration, period: i32) -> Result<Option<Mark>> {
    let sql = "SELECT max_id, step, stamp = $3, skip_through FROM id_gen.id_segment
               WHERE namespace = $1 AND period = $2 FOR UPDATE";
    row(sql, &[&registration.name(), &period, &stamp()?], |row| {
        Ok(Mark { max_id: row.get(0)?, last_size: row.get(1)?, is_current: row.get(2)?, skip_through: row.get(3)? })
    })
}

/// Locks a period's mark, creating it if the period is new.
fn lock(registration: &Registration, period: i32) -> Result<Mark> {
    let lost = || {
        Error::new(
            SqlState::WRONG_STATE,
            format!("namespace {} has lost its mark", quoted(registration.name())),
            "Restore table id_gen.id_segment, or call id_gen.advance with the greatest ID ever issued.",
        )
    };
    let mut base = lock_row(registration, 0)?.ok_or_else(lost)?;
    if period == 0 {
        return Ok(base);
    }
    if !base.is_current {
        // Any period up to now may have had a mark that was lost whole.
        base.skip_through = base.skip_through.max(period).max(registration.period_now());
        let sql = "UPDATE id_gen.id_segment SET stamp = $2, skip_through = $3 WHERE namespace = $1 AND period = 0";
        write(sql, &[&registration.name(), &stamp()?, &base.skip_through])?;
    }
    let first_stamp = if period <= base.skip_through { String::new() } else { stamp()? };
    let sql = "INSERT INTO id_gen.id_segment (namespace, period, max_id, stamp) VALUES ($1, $2, 0, $3) ON CONFLICT DO NOTHING";
    write(sql, &[&registration.name(), &period, &first_stamp])?;
    lock_row(registration, period)?.ok_or_else(lost)
}

/// Locks a mark, and returns the ID above which it is safe to go on.
pub fn resume_point(registration: &Registration, period: i32, high_water: i64, cap: i64) -> Result<i64> {
    let mark = lock(registration, period)?;
    let max_id = mark.max_id.max(high_water);
    let skip = failover_skip(max_id, mark.last_size, cap, settings::FAILOVER_SKIP.get().into(), rand::random());
    Ok(if mark.is_current { max_id } else { max_id + skip })
}

/// Grants the next range of counters to an instance; none if the capacity is used up.
pub fn claim(registration: &Registration, period: i32, order: &Order, instance_id: &str) -> Result<Option<(i64, i64)>> {
    let range = order.range_above(resume_point(registration, period, order.high_water, order.cap)?);
    let record = |range: (i64, i64)| {
        record_grant(registration, period, range, (range.1 - range.0).saturating_add(1), instance_id)
    };
    range.map(|range| record(range).map(|()| range)).transpose()
}

/// Notes a range as granted, whoever granted it. `size` leaves out what an `advance` skipped within it.
pub fn record_grant(
    registration: &Registration,
    period: i32,
    (first, last): (i64, i64),
    size: i64,
    instance_id: &str,
) -> Result<()> {
    let sql = "INSERT INTO id_gen.id_segment AS s (namespace, period, max_id, step, version, stamp) VALUES ($1, $2, $3, $4, 1, $5)
               ON CONFLICT (namespace, period) DO UPDATE SET max_id = greatest(s.max_id, $3), step = $4,
                   version = s.version + 1, updated_at = clock_timestamp(), stamp = $5";
    write(sql, &[&registration.name(), &period, &last, &size, &stamp()?])?;
    let ids = (registration.id_of(period, first), registration.id_of(period, last));
    log::write(&Entry::segment(registration.name(), ids, instance_id))
}

/// Raises a mark, and keeps its stamp. True if it was lower.
pub fn lift(registration: &Registration, period: i32, past: i64) -> Result<bool> {
    let sql = "INSERT INTO id_gen.id_segment AS s (namespace, period, max_id) VALUES ($1, $2, greatest($3, $4))
               ON CONFLICT (namespace, period) DO UPDATE SET max_id = $3, version = s.version + 1, updated_at = clock_timestamp()
               WHERE s.max_id < $3";
    let raise =
        |period: i32, past: i64| write(sql, &[&registration.name(), &period, &past, &registration.first_mark()]);
    if period != 0 {
        raise(0, 0)?;
        lock(registration, period)?;
    }
    raise(period, past)
}
