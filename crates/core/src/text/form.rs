//! How one namespace prints its IDs, and reads them back: its generator, with its prefix and its keys.

use super::fitness::Fitness;
use super::{Alphabet, Cause, Format, Key, Permutation, Rotation, Text, foreign_id, invalid, typed};
use crate::definition::Definition;
use crate::error::{INPUT_BYTES_MAX, check_input_size};
use crate::generator::{Generator, Inputs, Source};
use crate::generators::{Any, dispatch};
use crate::keys::rotation;
use crate::{Day, Error, Result};

const TOO_GREAT: &str = "this namespace cannot have issued it";
pub(crate) const WRONG_DATE: &str = "its date is not that of its ID, so this namespace did not issue it";

pub struct Form {
    generator: Any,
    prefix: String,
    permutation: Option<Permutation>,
    id_max: i64,
    alphabet: Alphabet,
    format: Option<Box<Format>>,
    fitness: Option<Fitness>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub id: i64,
    /// None unless the form has `{scope}`. It is exact for a text as it was printed, and else spelled as it was typed.
    pub scope: Option<String>,
}

/// What a text of a namespace's form tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identified {
    pub id: Option<i64>,
    pub unix_ms: Option<i64>,
}

impl Identified {
    /// For a text that holds no `bigint`.
    pub fn at(unix_ms: Option<i64>) -> Self {
        Self { id: None, unix_ms }
    }
}

impl Form {
    /// `key` is that of a hidden namespace.
    pub fn new(definition: &Definition, key: Option<&Key>) -> Self {
        Self::unchecked(definition, key, &[])
    }

    /// `key` is the first, and `rotations` are in the order of their boundaries.
    pub fn with_rotations(definition: &Definition, key: Option<&Key>, rotations: &[Rotation]) -> Result<Self> {
        rotation::check(definition, rotations)?;
        Ok(Self::unchecked(definition, key, rotations))
    }

    fn unchecked(definition: &Definition, key: Option<&Key>, rotations: &[Rotation]) -> Self {
        let description = definition.kind.description();
        let prefix = match (&definition.format, definition.prefix.as_deref().or(description.default_prefix)) {
            (Some(format), _) => format.start().into(),
            (None, Some(prefix)) => [prefix, description.prefix.separator()].concat(),
            (None, None) => String::new(),
        };
        let alphabet = dispatch!(&definition.kind.0, generator => generator.alphabet()).unwrap_or_default();
        Self {
            generator: definition.kind.0.clone(),
            permutation: key
                .zip(definition.hidden_domain())
                .map(|(key, domain)| Permutation::new(key, rotations, domain)),
            id_max: definition.kind.id_max(),
            format: definition.format.clone().map(Box::new),
            fitness: description.passes_over_unfit.then(|| Fitness::new(&prefix, alphabet)).flatten(),
            alphabet,
            prefix,
        }
    }

    /// What every text starts with: the prefix and its separator, or what stands before a format's first field.
    #[inline]
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// None unless the namespace is hidden.
    #[inline]
    pub fn permutation(&self) -> Option<&Permutation> {
        self.permutation.as_ref()
    }

    #[inline]
    pub(super) fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    /// The characters of the longest text of an ID up to `id_max`. A scope that is printed adds its own.
    pub fn length_max(definition: &Definition, id_max: i64) -> Option<usize> {
        if let Some(format) = &definition.format {
            return Some(format.length_max(id_max));
        }
        let form = Self::new(definition, None);
        let body = dispatch!(&form.generator, generator => generator.length_max(id_max, definition.is_hidden()))?;
        Some(form.prefix.len() + body)
    }

    /// Whether the text holds the scope.
    #[inline]
    pub fn has_scope(&self) -> bool {
        self.format.as_ref().is_some_and(|format| format.has_scope())
    }

    /// A format's literal texts. Only these and a scope can be other than ASCII.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.format.iter().flat_map(|format| format.literals())
    }

    pub fn is_always_ascii(&self) -> bool {
        !self.has_scope() && self.literals().all(str::is_ascii)
    }

    /// Refuses a period whose IDs could not be printed. Ask before one is taken.
    pub fn check_period(&self, period: i32) -> Result<()> {
        let numbering = self.source().numbering();
        // A fiscal year may have begun before the year 1.
        if numbering.is_some_and(|numbering| !numbering.period.exists(period.into())) {
            return Err(Error::bad_argument(
                format!("it has no period {period}"),
                "Pass a day of the years 2 to 9999.",
            ));
        }
        self.format.as_ref().map_or(Ok(()), |format| format.check_period(period))
    }

    /// The same for a scope. Any will do for a form that does not print it.
    #[inline]
    pub fn check_scope(&self, scope: &str) -> Result<()> {
        self.format.as_ref().map_or(Ok(()), |format| format.check_scope(scope))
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
        self.push_in_scope(text, id, "", day_at)
    }

    #[inline]
    fn push_in_scope(&self, text: &mut Text, id: i64, scope: &str, day_at: impl Fn(i64) -> Option<Day>) -> Result<()> {
        if !(0..=self.id_max).contains(&id) {
            return Err(foreign_id(id));
        }
        if let Some(format) = &self.format {
            return format.push(text, id, scope, None);
        }
        text.push_str(&self.prefix)?;
        dispatch!(&self.generator, generator => generator.push_id(text, id, self, day_at))
    }

    /// Whether its texts show a part of the date that its IDs do not hold. Only `push_dated` can print them.
    #[inline]
    pub fn has_free_date(&self) -> bool {
        self.format.as_ref().is_some_and(|format| format.has_free_date())
    }

    /// Fills an empty text with an ID that is issued for a document of that day.
    pub fn push_dated(&self, text: &mut Text, id: i64, scope: &str, day: Day) -> Result<()> {
        self.format.as_ref().ok_or_else(|| foreign_id(id))?.push(text, id, scope, Some(day))
    }

    /// Whether some IDs are not to be issued, as their texts are unfit to print.
    #[inline]
    pub fn passes_over_ids(&self) -> bool {
        self.fitness.is_some()
    }

    /// `push_id`, for an ID about to be issued. If it is to be passed over, this gives false and an empty text.
    #[inline]
    pub fn push_if_fit(&self, text: &mut Text, id: i64, day_at: impl Fn(i64) -> Option<Day>) -> Result<bool> {
        self.push_id(text, id, day_at)?;
        let is_fit = self.fitness.as_ref().is_none_or(|fitness| fitness.allows(text));
        if !is_fit {
            text.clear();
        }
        Ok(is_fit)
    }

    /// The same answer, for a caller that wants no text.
    #[inline]
    pub fn is_fit(&self, id: i64, day_at: impl Fn(i64) -> Option<Day>) -> Result<bool> {
        if self.passes_over_ids() { self.push_if_fit(&mut Text::new(), id, day_at) } else { Ok(true) }
    }

    pub fn encode(&self, id: i64, day_at: impl Fn(i64) -> Option<Day>) -> Result<Text> {
        self.encode_in_scope(id, "", day_at)
    }

    pub fn encode_in_scope(&self, id: i64, scope: &str, day_at: impl Fn(i64) -> Option<Day>) -> Result<Text> {
        let mut text = Text::new();
        self.push_in_scope(&mut text, id, scope, day_at)?;
        Ok(text)
    }

    pub fn decode(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> Result<i64> {
        self.decode_with_scope(text, day_at).map(|decoded| decoded.id)
    }

    pub fn decode_with_scope(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> Result<Decoded> {
        check_input_size("the ID", text.len())?;
        self.read(text, day_at).map_err(|cause| invalid("ID", text, &cause))
    }

    /// Whether a text that does not decode might do so under other keys.
    pub fn depends_on_key(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> bool {
        self.read(text, day_at).is_err_and(|cause| [TOO_GREAT, WRONG_DATE].contains(&&*cause))
    }

    /// None unless the text has this form. That does not say that it was issued.
    pub fn identify(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> Option<Identified> {
        if text.len() > INPUT_BYTES_MAX {
            return None;
        }
        let layout = match self.source() {
            Source::Nothing => {
                // An alphabet or a part may hold spaces.
                let identify = |text| dispatch!(&self.generator, generator => generator.identify(text, self));
                return identify(typed::trim(text)).or_else(|| identify(text));
            }
            Source::Lease(layout) => Some(layout),
            Source::Segment(_) | Source::RowLock(_) => None,
        };
        let id = self.read(text, day_at).ok()?.id;
        let parts = layout.map(|layout| layout.parts(id)).transpose().ok()?;
        Some(Identified { id: Some(id), unix_ms: parts.map(|parts| parts.unix_ms) })
    }

    fn read(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> std::result::Result<Decoded, Cause> {
        if let Some(format) = &self.format {
            return format.read(text);
        }
        let clean = typed::clean(text)?;
        let id = dispatch!(&self.generator, generator => generator.read_id(&clean, self, day_at))?;
        let id = i64::try_from(id).ok().filter(|id| *id <= self.id_max).ok_or(TOO_GREAT)?;
        // Any other text has a fixed length, which a suffix exceeds.
        let is_decimal = self.is_in_decimal() && self.source().numbering().is_none();
        if is_decimal && typed::has_suffix(typed::last_digits(text, self.after_prefix(&clean, str::to_owned)?.len()), 1)
        {
            return Err(typed::SUFFIX.into());
        }
        Ok(Decoded { id, scope: None })
    }

    fn source(&self) -> Source<'_> {
        dispatch!(&self.generator, generator => generator.source())
    }

    /// Whether the digits after the prefix are those of the ID.
    fn is_in_decimal(&self) -> bool {
        self.permutation.is_none() && dispatch!(&self.generator, generator => generator.prints_decimal())
    }

    /// The ID that a column's text stands for, even if another program padded it otherwise or gave it a suffix.
    pub fn read_stored(&self, text: &str, day_at: impl Fn(i64) -> Option<Day>) -> Option<Decoded> {
        let as_written = match &self.format {
            Some(format) => format.read_exactly(text).or_else(|| format.read_stored(text)),
            None if self.is_in_decimal() => Format::plain(&self.prefix, self.source().numbering()).read_stored(text),
            None => None,
        };
        as_written.or_else(|| self.read(text, day_at).ok())
    }

    /// The rest of a text that was not cleaned. The prefix may be in any letter case.
    pub fn body<'a>(&self, text: &'a str) -> Option<&'a str> {
        let (prefix, body) = text.split_at_checked(self.prefix.len())?;
        prefix.eq_ignore_ascii_case(&self.prefix).then_some(body)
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
