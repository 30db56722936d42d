//! The texts that a namespace can print, as a pattern that can be compared with another's.
//!
//! A shape may hold more texts than are printed, as it knows nothing of dates, check digits or capacity. Never fewer.

use super::digits::DECIMAL;
use std::collections::HashSet;
use std::ops::RangeInclusive;

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// What every text starts with.
    start: String,
    steps: Vec<Step>,
}

/// One character of a text.
#[derive(Clone, Copy, Debug)]
struct Step {
    characters: Characters,
    /// How many steps, from this one on, may be left out together.
    optional: usize,
}

#[derive(Clone, Copy, Debug)]
enum Characters {
    Just(char),
    Among(&'static [u8]),
    /// Any character, and as often as it likes.
    Any,
}

impl Characters {
    fn has(self, character: char) -> bool {
        match self {
            Self::Just(only) => only == character,
            Self::Among(all) => u8::try_from(character).is_ok_and(|byte| all.contains(&byte)),
            Self::Any => true,
        }
    }

    fn meets(self, other: Self) -> bool {
        match self {
            Self::Just(only) => other.has(only),
            Self::Among(all) => all.iter().any(|byte| other.has(char::from(*byte))),
            Self::Any => true,
        }
    }
}

impl Shape {
    pub fn literal(mut self, text: &str) -> Self {
        if self.steps.is_empty() {
            self.start.push_str(text);
        } else {
            self.steps.extend(text.chars().map(|each| Step { characters: Characters::Just(each), optional: 0 }));
        }
        self
    }

    /// So many characters of an ASCII alphabet.
    pub fn among(mut self, alphabet: &'static [u8], count: RangeInclusive<usize>) -> Self {
        let step = |place| Step { characters: Characters::Among(alphabet), optional: (place >= *count.start()).into() };
        self.steps.extend((0..*count.end()).map(step));
        self
    }

    pub fn digits(self, count: usize) -> Self {
        self.among(DECIMAL, count..=count)
    }

    /// A decimal number that is padded with zeros to `digits_min` digits, and no further.
    pub fn number(mut self, digits_min: usize, digits_max: usize) -> Self {
        let more = digits_max.saturating_sub(digits_min);
        if more > 0 {
            self.steps.push(Step { characters: Characters::Among(b"123456789"), optional: more });
        }
        self.among(DECIMAL, 0..=more.saturating_sub(1)).digits(digits_min)
    }

    /// A caller's text, which may be empty.
    pub fn anything(mut self) -> Self {
        self.steps.push(Step { characters: Characters::Any, optional: 1 });
        self
    }

    /// Whether some text has both shapes.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (short, long) = if self.start.len() <= other.start.len() { (self, other) } else { (other, self) };
        let Some(rest) = long.start.strip_prefix(&short.start) else { return false };
        let rest = rest.chars().map(|each| Step { characters: Characters::Just(each), optional: 0 });
        meet(&short.steps, &rest.chain(long.steps.iter().copied()).collect::<Vec<_>>())
    }

    /// For each shape, the place of another that it overlaps. Only those that start alike are compared.
    pub fn partners(shapes: &[Self]) -> Vec<Option<usize>> {
        let mut sorted: Vec<_> = shapes.iter().enumerate().collect();
        sorted.sort_by_key(|(_, shape)| &shape.start);
        let mut partners = vec![None; shapes.len()];
        for (rank, &(place, shape)) in sorted.iter().enumerate() {
            let alike = sorted[rank + 1..].iter().take_while(|(_, other)| other.start.starts_with(&shape.start));
            for &(other_place, other) in alike {
                if partners[place].and(partners[other_place]).is_none() && shape.overlaps(other) {
                    partners[place].get_or_insert(other_place);
                    partners[other_place].get_or_insert(place);
                }
            }
        }
        partners
    }
}

/// Walks both lists with one text, in every way, and looks for a way to the end of both.
fn meet(left: &[Step], right: &[Step]) -> bool {
    let (mut seen, mut open) = (HashSet::new(), vec![(0, 0)]);
    while let Some((at_left, at_right)) = open.pop() {
        if !seen.insert((at_left, at_right)) {
            continue;
        }
        let steps = (left.get(at_left), right.get(at_right));
        open.extend(steps.0.map(|step| (at_left + step.optional, at_right)));
        open.extend(steps.1.map(|step| (at_left, at_right + step.optional)));
        let after = |place, step: &Step| place + usize::from(!matches!(step.characters, Characters::Any));
        match steps {
            (None, None) => return true,
            (Some(one), Some(other)) if one.characters.meets(other.characters) => {
                open.push((after(at_left, one), after(at_right, other)))
            }
            _ => {}
        }
    }
    false
}
