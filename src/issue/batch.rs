//! Many IDs in one call: as an array, or as ranges.

use super::full::{admit, call, latest, record, take};
use super::inputs::ServerInputs;
use super::{segment, uncommitted};
use crate::pg::{Array, wait};
use crate::registry::Namespace;
use id_gen_core::text::Form;
use id_gen_core::{About, Error, Kind, Result, Run, Text};

const INT64_SIZE_MAX: i64 = 10_000_000;
const WIDE_SIZE_MAX: i64 = 1_000_000;
const RANGES_SIZE_MAX: i64 = 1_000_000_000;
const IDS_AN_INTERRUPT_CHECK: i64 = 4096;

pub fn int64(name: &str, size: Result<i64>) -> Result<Array<i64>> {
    call(name, |namespace| {
        let size = admitted_size(namespace, &size, INT64_SIZE_MAX)?;
        namespace.require_int64()?;
        let mut ids = Array::of_int64(size as usize);
        let (mut last, mut is_ascending) = (-1, true);
        take_all(namespace, size, |namespace, run| {
            (is_ascending, last) = (is_ascending && run.first > last, run.last());
            if namespace.form.passes_over_ids() {
                return each_fit(namespace, run, |id, _| ids.extend(1, |_| id));
            }
            ids.extend(run.count as usize, |at| run.first + at as i64 * run.stride);
            Ok(run.count)
        })?;
        if !is_ascending {
            // The worker ID changed, or the clock returned to an earlier period.
            ids.values().sort_unstable();
        }
        if let Some((&first, &last)) = {
            let values = ids.values();
            values.first().zip(values.last())
        } {
            record(namespace, size as u64, Some((first, last)), || format!("{first}..{last}"))?;
        }
        Ok(ids)
    })
}

pub fn texts(name: &str, size: Result<i64>) -> Result<Array<String>> {
    call(name, |namespace| {
        let (size, definition) = (admitted_size(namespace, &size, WIDE_SIZE_MAX)?, &namespace.definition);
        if definition.kind.has_parts() {
            return Err(definition.has_no("next ID"));
        }
        let mut texts = Array::of_text(size as usize, Form::length_max(definition, namespace.id_max).unwrap_or(0));
        let (mut first, mut last, mut ids, mut left) = (None, Text::new(), None, size);
        let mut push = |id: Option<i64>, text: &Text| {
            texts.push(text);
            if first.is_none() {
                first = Some(*text);
            }
            ids = id.map(|id| ids.map_or((id, id), |(least, greatest): (i64, i64)| (least.min(id), greatest.max(id))));
            left -= 1;
            if left == 0 {
                last = *text;
            }
        };
        if definition.kind.has_int64() {
            take_all(namespace, size, |namespace, run| each_fit(namespace, run, |id, text| push(Some(id), text)))?;
        } else {
            let mut inputs = ServerInputs::new()?;
            repeat(size, |_| {
                let mut text = Text::new();
                namespace.form.push_next(&mut text, &mut inputs).about(name)?;
                push(None, &text);
                Ok(())
            })?;
        }
        first.map_or(Ok(()), |first| record(namespace, size as u64, ids, || format!("{first}..{last}")))?;
        Ok(texts)
    })
}

pub fn uuids(name: &str, size: Result<i64>) -> Result<Array<u128>> {
    call(name, |namespace| {
        let (size, definition) = (admitted_size(namespace, &size, WIDE_SIZE_MAX)?, &namespace.definition);
        if !definition.kind.has_uuid() {
            return Err(definition.has_no("UUID"));
        }
        let (mut uuids, mut inputs, mut ends) = (Array::of_uuid(size as usize), ServerInputs::new()?, None);
        repeat(size, |_| {
            let bits = definition.kind.next_uuid(&mut inputs).ok_or_else(|| definition.has_no("UUID"))?;
            ends = Some((ends.map_or(bits, |(first, _)| first), bits));
            uuids.push(bits);
            Ok(())
        })?;
        if let Some([first, last]) = ends.map(|ends| <[u128; 2]>::from(ends).map(uuid::Uuid::from_u128)) {
            record(namespace, size as u64, None, || format!("{first}..{last}"))?;
        }
        Ok(uuids)
    })
}

/// The first and the last ID of each range, in turn.
pub fn ranges(name: &str, size: Result<i64>) -> Result<Array<i64>> {
    call(name, |namespace| {
        let size = admitted_size(namespace, &size, RANGES_SIZE_MAX)?;
        let hint = |only| format!("Take a batch instead: only {only} has ranges.");
        namespace.definition.require(Kind::has_ranges, "ranges", hint)?;
        let mut ends = Array::of_int64(2);
        take_all(namespace, size, |_, run| {
            match ends.values().last_mut() {
                Some(last) if *last == run.first - 1 => *last = run.last(),
                _ => ends.extend(2, |at| [run.first, run.last()][at]),
            }
            Ok(run.count)
        })?;
        if let ranges @ &[[first, _], ..] = ends.values().as_chunks().0 {
            let value = || ranges.iter().map(|[first, last]| format!("{first}..{last}")).collect::<Vec<_>>().join(", ");
            record(namespace, size as u64, Some((first, ranges[ranges.len() - 1][1])), value)?;
        }
        Ok(ends)
    })
}

fn admitted_size(namespace: &Namespace, size: &Result<i64>, size_max: i64) -> Result<i64> {
    let size = size.clone()?;
    if !(0..=size_max).contains(&size) {
        let hint = format!("Ask for 0 to {size_max} IDs at a time.");
        return Err(Error::bad_argument(format!("invalid batch size {size}"), hint));
    }
    admit(namespace)?;
    namespace.definition.check_shard_key(false).map(|()| size)
}

fn repeat(count: i64, mut step: impl FnMut(i64) -> Result<()>) -> Result<()> {
    (0..count).try_for_each(|at| {
        if at % IDS_AN_INTERRUPT_CHECK == IDS_AN_INTERRUPT_CHECK - 1 {
            wait::check_for_interrupts();
        }
        step(at)
    })
}

/// Visits the IDs of a run that are fit to print, with their texts, and returns how many there were.
fn each_fit(namespace: &Namespace, run: Run, mut visit: impl FnMut(i64, &Text)) -> Result<i64> {
    let mut count = 0;
    repeat(run.count, |at| {
        let (id, mut text) = (run.first + at * run.stride, Text::new());
        if namespace.push_if_fit(&mut text, id).about(namespace.name())? {
            visit(id, &text);
            count += 1;
        }
        Ok(())
    })?;
    Ok(count)
}

/// Takes runs until `keep` has kept `size` IDs. It gets the namespace with the keys for each run.
fn take_all(namespace: &Namespace, size: i64, mut keep: impl FnMut(&Namespace, Run) -> Result<i64>) -> Result<()> {
    require_remaining(namespace, size)?;
    let mut left = size;
    while left > 0 {
        let run = take(namespace, "", 0, left, left < size)?;
        left -= keep(latest(namespace)?.as_deref().unwrap_or(namespace), run)?;
        wait::check_for_interrupts();
    }
    Ok(())
}

/// Fails, before any ID is taken, unless so many are left of a counter.
fn require_remaining(namespace: &Namespace, size: i64) -> Result<()> {
    if size == 0 || !namespace.definition.kind.has_segments() {
        return Ok(());
    }
    let period = namespace.period_now();
    let runs = match namespace.slot().about(namespace.name())? {
        Some(slot) => segment::remaining(namespace, &slot, size)?,
        None => {
            uncommitted::require_authority(namespace)?;
            vec![Run::between(uncommitted::last(namespace, period)?, namespace.cap(period))]
        }
    };
    let mut remaining = runs.iter().map(|run| run.count).fold(0, i64::saturating_add);
    // Far fewer than half are unfit, so only a batch near the end has to count them.
    if namespace.form.passes_over_ids() && (size..2 * size + 100).contains(&remaining) {
        remaining = runs.iter().map(|run| each_fit(namespace, *run, |_, _| {})).sum::<Result<i64>>()?;
    }
    if remaining >= size {
        return Ok(());
    }
    Err(namespace.used_up(period).with_detail(format!("The call asks for {size} IDs, and takes none.")))
}
