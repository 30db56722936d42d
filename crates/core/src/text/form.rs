//! How one namespace prints its IDs, and reads them back: its generator, with its prefix and its key.

use super::{Cause, Key, Permutation, Text, foreign_id, invalid, typed};
use crate::definition::Definition;
use crate::error::{Result, check_input_size};
use crate::generator::{Generator, Inputs};
use crate::generators::{Any, dispatch};
use crate::period::Day;

pub struct Form {
    generator: Any,
    prefix: String,
    permutation: Option<Permutation>,
    id_max: i64,
}

impl Form {
    /// `key` is that of a hidden namespace.
    pub fn new(definition: &Definition, key: Option<&Key>) -> Self {
        let description = definition.kind.description();
        let prefix = definition.prefix.as_deref().or(description.default_prefix);
        Self {
            generator: definition.kind.0.clone(),
            prefix: prefix.map(|prefix| [prefix, description.prefix.separator()].concat()).unwrap_or_default(),
            permutation: key.zip(definition.hidden_domain()).map(|(key, domain)| Permutation::new(key, domain)),
            id_max: definition.kind.id_max(),
        }
    }

    /// What every text starts with: the prefix and its separator.
    #[inline]
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// None unless the namespace is hidden.
    #[inline]
    pub fn permutation(&self) -> Option<&Permutation> {
        self.permutation.as_ref()
    }

    /// The length of the longest text of an ID up to `id_max`.
    pub fn length_max(definition: &Definition, id_max: i64) -> Option<usize> {
        let form = Self::new(definition, None);
        let body = dispatch!(&form.generator, generator => generator.length_max(id_max, definition.is_hidden()))?;
        Some(form.prefix.len() + body)
    }

    /// Fills an empty text with a new ID, for a generator that draws on nothing.
    #[inline]
    pub fn push_next(&self, text: &mut Text, inputs: &mut impl Inputs) -> Result<()> {
        text.push_str(&self.prefix)?;
        dispatch!(&self.generator, generator => generator.push_next(text, inputs))
    }

    /// Fills an empty text. `day_at` gives the day of an instant, in the namespace's time zone.
    #[inline]
    pub fn push_id(&self, text: &mut Text, id: i64, day_at: impl Fn(i64) -> Option<Day>) -> Result<()> {
        if !(0..=self.id_max).contains(&id) {
            return Err(foreign_id(id));
        }
        text.push_str(&self.prefix)?;
        dispatch!(&self.generator, generator => generator.push_id(text, id, self, day_at))
    }

    pub fn encode(&self, id: i64, day_at: impl Fn(i64) -> Option<Day>) -> Result<Text> {
        let mut text = Text::new();
        self.push_id(&mut text, id, day_at)?;
        Ok(text)
    }

    pub fn decode(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> Result<i64> {
        check_input_size("the ID", text.len())?;
        typed::clean(text).and_then(|clean| self.read(&clean, day_at)).map_err(|cause| invalid("ID", text, &cause))
    }

    fn read(&self, clean: &str, day_at: impl Fn(i64) -> Option<Day>) -> std::result::Result<i64, Cause> {
        let id = dispatch!(&self.generator, generator => generator.read_id(clean, self, day_at))?;
        i64::try_from(id)
            .ok()
            .filter(|id| *id <= self.id_max)
            .ok_or_else(|| "this namespace cannot have issued it".into())
    }

    /// The rest of the text, with `fold` applied to both it and the prefix.
    pub fn after_prefix(&self, clean: &str, fold: fn(&str) -> String) -> std::result::Result<String, Cause> {
        // People type a hyphen or a space for an underscore, and those are gone by now.
        let prefix = fold(&self.prefix.to_ascii_uppercase().replace(typed::PUNCTUATION, ""));
        let folded = fold(clean);
        let mut rest = folded.as_str();
        for expected in prefix.chars() {
            rest = rest.strip_prefix(expected).ok_or_else(|| self.wrong_prefix())?;
            if self.prefix.ends_with('_') {
                rest = rest.trim_start_matches(typed::PUNCTUATION);
            }
        }
        Ok(rest.into())
    }

    pub fn wrong_prefix(&self) -> Cause {
        format!("its prefix is not \"{}\"", self.prefix)
    }
}
