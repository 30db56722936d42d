//! Reads a format's texts as people type them.
//!
//! A text's fields are cut out by their lengths. It is accepted if they print as that text again.

use super::date::Date;
use super::{Format, Part};
use crate::text::{Cause, Decoded, check, typed};
use crate::{Text, quoted};
use std::ops::Range;

/// How much a text may differ from the printed one. Each level allows what those before it do.
///
/// What separates a scope from the counter may be a hyphen, so the least lenient reading counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leniency {
    Exact,
    /// Letter case, full width, the kind of dash or space, invisible characters, and spaces at the ends.
    Spelling,
    /// Spaces and hyphens, added or left out.
    Spacing,
    /// The same for the format's own ASCII punctuation.
    Punctuation,
}

/// A character that counts, and its bytes in the text.
type Kept = (char, Range<usize>);

struct Reading {
    decoded: Decoded,
    /// Whether something was dropped where the scope and the counter face each other.
    is_at_gap: bool,
    /// Whether the counter's last digits stand apart, as a suffix does.
    has_suffix: bool,
}

impl Format {
    pub fn read(&self, text: &str) -> Result<Decoded, Cause> {
        use Leniency::{Exact, Punctuation, Spacing, Spelling};
        let levels: &[_] =
            if self.has_scope() { &[Exact, Spelling, Spacing, Punctuation] } else { &[Exact, Punctuation] };
        let decoded = self.read_as(text, levels)?;
        // A suffix can also push the digits of the parts after the counter into it.
        let is_counter_last = matches!(self.parts.last(), Some(Part::Counter { .. }));
        let head = typed::trim(text).trim_end_matches(|each| typed::narrow(each).is_ascii_digit());
        let head = head.strip_suffix(|each: char| !each.is_alphanumeric() && !each.is_whitespace());
        if !is_counter_last
            && head.is_some_and(|head| self.read_as(head, &[Spelling]).is_ok())
            && self.read_as(text, &[Exact, Spelling]).is_err()
        {
            return Err(typed::SUFFIX.into());
        }
        Ok(decoded)
    }

    /// Only as it was printed.
    pub fn read_exactly(&self, text: &str) -> Option<Decoded> {
        self.read_as(text, &[Leniency::Exact]).ok()
    }

    fn read_as(&self, text: &str, levels: &[Leniency]) -> Result<Decoded, Cause> {
        let mut is_check_wrong = false;
        for &leniency in levels {
            // An empty scope may leave one of the format's spaces at an end.
            let text = if leniency == Leniency::Exact { text } else { typed::trim(text) };
            let kept: Vec<Kept> = self.kept(text, leniency).collect();
            let fixed_length = self.fixed_length(|literal| self.kept(literal, leniency).count());
            let Some(rest) = kept.len().checked_sub(fixed_length) else { continue };
            let mut readings: Vec<Reading> = (self.counter_digits_min()..=self.counter_digits_max().min(rest))
                .filter(|digit_count| self.has_scope() || *digit_count == rest)
                .filter_map(|digit_count| {
                    let cut = self.cut(&kept, leniency, digit_count, rest - digit_count)?;
                    self.verify(text, &kept, leniency, &cut).inspect_err(|is_check| is_check_wrong |= is_check).ok()
                })
                .collect();
            if readings.len() > 1 {
                readings.retain(|reading| reading.is_at_gap);
                if readings.len() != 1 {
                    return Err("it does not show where its scope ends and its counter begins".into());
                }
            }
            if let Some(reading) = readings.pop() {
                return if reading.has_suffix { Err(typed::SUFFIX.into()) } else { Ok(reading.decoded) };
            }
        }
        Err(if is_check_wrong {
            check::MISMATCH.into()
        } else {
            format!("it does not fit the format {}", quoted(&self.pattern))
        })
    }

    fn kept(&self, text: &str, leniency: Leniency) -> impl Iterator<Item = Kept> {
        text.char_indices().filter_map(move |(start, given)| {
            let character = if leniency == Leniency::Exact { given } else { typed::capital(given) };
            let is_own = || {
                character.is_ascii_punctuation()
                    && self.literals().flat_map(str::chars).any(|own| typed::narrow(own) == character)
            };
            let kept = match leniency {
                Leniency::Exact => character,
                _ if typed::is_invisible(character) => return None,
                Leniency::Spelling if character.is_whitespace() => ' ',
                Leniency::Spelling if typed::is_filler(character) => '-',
                _ if typed::is_filler(character) => return None,
                Leniency::Punctuation if is_own() => return None,
                _ => character,
            };
            Some((kept, start..start + given.len_utf8()))
        })
    }

    /// None if a field is not a number, or the fields are no ID.
    fn cut(&self, kept: &[Kept], leniency: Leniency, digit_count: usize, scope_length: usize) -> Option<Cut> {
        let (mut cut, mut end) = (Cut::default(), 0);

        let number = |places: Range<usize>| {
            let append = |value: i64, (digit, _): &Kept| value.checked_mul(10)?.checked_add(digit.to_digit(10)?.into());
            kept.get(places)?.iter().try_fold(0, append)
        };
        for part in &self.parts {
            let start = end;
            end += match part {
                Part::Literal(literal) => self.kept(literal, leniency).count(),
                Part::Counter { .. } => digit_count,
                Part::Date(field) => field.digit_count(),
                Part::Scope => scope_length,
                Part::Check(check) => check.digit_count(),
            };
            match part {
                Part::Counter { .. } => (cut.id, cut.counter) = (number(start..end)?, start..end),
                Part::Date(field) => cut.date = cut.date.with(*field, number(start..end)?, end - start)?,
                Part::Scope => cut.scope = start..end,
                Part::Check(_) => cut.checks.extend(start..end),
                Part::Literal(_) => {}
            }
        }
        if let Some(numbering) = self.numbering {
            let counter = Some(cut.id).filter(|counter| *counter <= numbering.counter_max())?;
            cut.id = numbering.join(cut.date.digits(numbering.period), counter);
        }
        Some(cut)
    }

    /// The error says whether the first difference is in the check digit.
    fn verify(&self, text: &str, kept: &[Kept], leniency: Leniency, cut: &Cut) -> Result<Reading, bool> {
        let in_scope = kept.get(cut.scope.clone()).unwrap_or_default();
        let scope = in_scope.first().zip(in_scope.last()).map_or("", |(first, last)| &text[first.1.start..last.1.end]);
        let scope = scope.replace(|each: char| each.is_control() || typed::is_invisible(each), "");
        let mut printed = Text::new();
        self.push_with(&mut printed, cut.id, &scope, cut.date).map_err(|_| false)?;

        let mut expected = self.kept(&printed, leniency).map(|(character, _)| character);
        if let Some(place) = kept.iter().position(|(character, _)| expected.next() != Some(*character)) {
            return Err(cut.checks.contains(&place));
        }
        if expected.next().is_some() {
            return Err(false);
        }
        let facing = if cut.scope.end <= cut.counter.start {
            [cut.scope.end, cut.counter.start]
        } else {
            [cut.counter.end, cut.scope.start]
        };
        let is_gap = |place: usize| {
            let start = kept.get(place).map_or(text.len(), |after| after.1.start);
            start > place.checked_sub(1).and_then(|before| kept.get(before)).map_or(0, |before| before.1.end)
        };
        let decoded = Decoded { id: cut.id, scope: self.has_scope().then_some(scope) };
        let counter = &text[kept[cut.counter.start].1.start..kept[cut.counter.end - 1].1.end];
        let has_suffix = typed::has_suffix(counter, self.counter_digits_min());
        Ok(Reading { decoded, is_at_gap: facing.into_iter().any(is_gap), has_suffix })
    }
}

/// What a text would mean, with its fields at these places among the characters that count.
#[derive(Default)]
struct Cut {
    id: i64,
    counter: Range<usize>,
    scope: Range<usize>,
    date: Date,
    checks: Vec<usize>,
}
