//! Moving a namespace past IDs that came from elsewhere, and taking such a move back.

use super::uncommitted;
use crate::pg::{time, transaction, transaction_end};
use crate::registry::{Namespace, Registration, hand_over, role};
use crate::requests::raise::Advance;
use crate::requests::{Message, client};
use crate::shmem::database;
use crate::store::rewinds::Position;
use crate::store::{Tables, counters, log, rewinds};
use id_gen_core::authority::storage::MarkStorage;
use id_gen_core::generator::Source;
use id_gen_core::{About, Error, Kind, Result, SqlState, quoted};
use serde_json::json;

/// Makes every later ID exceed `past`. True if that changed anything.
pub fn advance(namespace: &Namespace, past: i64, scope: Option<&str>) -> Result<bool> {
    namespace.require_int64()?;
    namespace.require_scopes(scope)?;

    let (period, counter) = split(namespace, past, namespace.period_now())?;
    lift(namespace, period, counter, scope.unwrap_or_default(), false)
}

/// The period and counter of a whole number up to `period_max`, or of a counter of the current period.
fn split(namespace: &Namespace, value: i64, period_max: i32) -> Result<(i32, i64)> {
    match namespace.definition.kind.numbering() {
        None => Ok((0, value)),
        Some(numbering) if value <= numbering.counter_max() => Ok((namespace.period_now(), value)),
        Some(numbering) => {
            // Fewer digits are those of a number whose counter was typed as a format pads it, and not to the width.
            let period_min = 10_i32.pow(numbering.period.digit_count()) / 10;
            numbering.split(value).filter(|(period, _)| (period_min..=period_max).contains(period)).ok_or_else(|| {
                let name = quoted(namespace.name());
                Error::bad_argument(
                    format!("{value} is not a number of namespace {name} from this period or an earlier one"),
                    format!(
                        "Pass one of its numbers as id_decode gives it, or a counter of the current period, up to {}.",
                        numbering.counter_max()
                    ),
                )
            })
        }
    }
}

/// Takes back an `advance` of a locked counter, in the caller's transaction. True if that changed anything.
pub fn rewind(namespace: &Namespace, to_value: i64, scope: &str) -> Result<bool> {
    let name = quoted(namespace.name());
    let hint = |only| format!("Leave the gap. Only {only} records which numbers were issued.");
    namespace.definition.require(Kind::locks_row, "counter to rewind", hint)?;
    if to_value < 0 {
        let hint = "Pass the last number that was issued, or 0 if there was none.";
        return Err(Error::bad_argument(format!("cannot rewind namespace {name} to {to_value}"), hint));
    }
    let (period, to) = split(namespace, to_value, i32::MAX)?;
    role::allow_own_write(&format!("rewind namespace {name}"))?;
    let Position { last, issued_max } = rewinds::Counter { registration: namespace, scope, period }.rewind(to)?;
    let id_of = |counter| namespace.id_of(period, counter);
    if issued_max > to {
        let message = format!("namespace {name} may have issued numbers up to {}", id_of(issued_max));
        let hint = "Only numbers that the latest calls of id_gen.advance skipped, on this server, can be taken back.";
        return Err(Error::new(SqlState::REUSE, message, hint));
    }
    if last > to {
        let scope = Some(scope).filter(|scope| !scope.is_empty());
        log::admin(
            Some(namespace.name()),
            json!({ "action": "rewind", "scope": scope, "old": id_of(last), "new": id_of(to) }),
        )?;
    }
    Ok(last > to)
}

/// `advance`, for a period's counter. `is_issued` if a column holds that ID.
pub fn lift(namespace: &Namespace, period: i32, past: i64, scope: &str, is_issued: bool) -> Result<bool> {
    if past < 0 {
        return Ok(false);
    }
    if transaction::on_standby() {
        transaction::require_writable(format_args!("advance namespace {}", quoted(namespace.name())))?;
    }
    refuse_future_snowflake(namespace, past)?;
    hand_over::hold_off().about(namespace.name())?;
    let advance = Advance {
        namespace: namespace.name().into(),
        period,
        past,
        scope: scope.into(),
        is_issued,
        caller: log::caller(),
    };
    match namespace.definition.kind.source() {
        // The keeper could not write these until this transaction ends.
        Source::RowLock(_) if namespace.is_uncommitted || counters::is_held_here(namespace, scope, period)? => {
            transaction_end::require_replicated_commit();
            advance.write(namespace)
        }
        _ if namespace.is_uncommitted => {
            let was_lower = uncommitted::skip_past(namespace, period, past)?;
            advance.write(namespace).map(|is_raised| is_raised && was_lower)
        }
        _ => client::send(&Message::Advance(advance)).about(namespace.name()),
    }
}

fn refuse_future_snowflake(namespace: &Namespace, past: i64) -> Result<()> {
    let Some(key) = namespace.lease_key() else { return Ok(()) };
    let last = database::attach()?.used_lease(&key).and_then(|slot| slot.counter.last());
    let ahead_ms = key.ring.layout.time_of(past).saturating_sub(time::now_ms());
    if ahead_ms <= 0 || last.is_some_and(|last| key.ring.layout.in_last_shard(last) >= past) {
        return Ok(());
    }
    Err(Error::bad_argument(
        format!(
            "namespace {} cannot advance past {past}, which is {ahead_ms} ms ahead of the clock",
            quoted(namespace.name())
        ),
        format!(
            "Snowflakes follow the clock. Use a layout with an earlier epoch, or a {}.",
            Kind::names(|kind| kind.is_plain_counter() && kind.id_max() == i64::MAX)
        ),
    ))
}

/// The last counter of a period that is spent, as far as this server knows.
pub fn position(registration: &Registration, period: i32) -> Result<i64> {
    position_by(registration, period, || Tables.read_mark(registration, period))
}

/// The same, for a caller that has read the marks.
pub fn position_by(
    registration: &Registration,
    period: i32,
    mark: impl FnOnce() -> Result<Option<i64>>,
) -> Result<i64> {
    if registration.definition.kind.locks_row() {
        return counters::fullest(registration, period);
    }
    let mark = mark()?.unwrap_or(registration.first_mark());
    // What this server has buffered is not spent yet, unless another has reserved above it.
    let buffered = database::attach()?.used_namespace(&registration.slot_key()).and_then(|slot| {
        let high_water = slot.view.high_water(&slot.buffer, period)?;
        (high_water >= mark).then(|| high_water - slot.buffer.unissued())
    });
    Ok(buffered.unwrap_or(mark).max(registration.first_mark()))
}
