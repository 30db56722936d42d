//! What a namespace is: its generator and the other columns that never change.

use crate::generator::{Generator, Hiding};
use crate::generators::dispatch;
use crate::options::{OPTIONAL, one_of};
use crate::text::{Alphabet, Domain, Format, Shape, prefix};
use crate::{About, Error, Kind, Numbering, Result, SqlState, quoted};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const NAME_BYTES_MAX: usize = 64;

/// The frozen columns as a user gave them.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Columns {
    pub namespace: Option<String>,
    pub generator_type: Option<String>,
    pub prefix: Option<String>,
    pub options: Option<Value>,
    pub expose_scope: Option<String>,
    pub id_type: Option<String>,
    pub start_value: Option<i64>,
}

/// The frozen columns, checked and with their defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    pub generator_type: &'static str,
    pub prefix: Option<String>,
    pub time_zone: Option<String>,
    pub expose_scope: &'static str,
    pub id_type: &'static str,
    pub start_value: i64,
    pub(crate) format: Option<Format>,
}

/// What two registrations must share to be the same, by the name that an error should give.
pub type Traits = BTreeMap<String, Value>;

impl Definition {
    pub fn new(columns: &Columns) -> Result<Self> {
        let name = columns.namespace.as_deref().unwrap_or_default();
        check_name(name)?;
        Self::named(name, columns).about(name)
    }

    fn named(name: &str, columns: &Columns) -> Result<Self> {
        let generator_type = columns.generator_type.as_deref().unwrap_or_default();
        let (kind, time_zone) = Kind::new(generator_type, columns.options.as_ref().unwrap_or(&json!({})))?;
        let description = kind.description();
        if let Some(text) = &columns.prefix {
            prefix::check(text, description.prefix, prefix::REGISTERED_BYTES_MAX)?;
        }
        let expose_scope = match &columns.expose_scope {
            Some(scope) => one_of("expose_scope", scope, &["INTERNAL", "EXTERNAL", "MIXED"])?,
            None => description.default_expose_scope,
        };
        let id_type = match &columns.id_type {
            Some(id_type) => one_of("id_type", id_type, description.id_types)?,
            None => description.id_types[0],
        };
        let start_value = columns.start_value.unwrap_or(1);
        if !(0..=kind.id_max()).contains(&start_value) {
            let hint = format!("Give a number from 0 to {}.", kind.id_max());
            return Err(Error::bad_argument(format!("invalid start_value {start_value}"), hint));
        }
        let (generator_type, prefix) = (description.name, columns.prefix.clone());
        let (name, format) = (name.into(), None);
        let mut definition =
            Self { name, kind, generator_type, prefix, time_zone, expose_scope, id_type, start_value, format };
        let kind = &definition.kind;
        dispatch!(&kind.0, generator => generator.check_hiding(definition.is_hidden()))?;
        if let Some(pattern) = dispatch!(&kind.0, generator => generator.format()) {
            definition.format = Some(Format::new(pattern, definition.prefix.as_deref(), kind.source())?);
        }
        Ok(definition)
    }

    /// Whether the text holds the ID under the namespace's secret permutation.
    pub fn is_hidden(&self) -> bool {
        self.hidden_domain().is_some()
    }

    pub fn prints_scope(&self) -> bool {
        self.format.as_ref().is_some_and(Format::has_scope)
    }

    pub fn prints_free_date(&self) -> bool {
        self.format.as_ref().is_some_and(Format::has_free_date)
    }

    /// Whether its texts are the IDs that people use, and the counter behind them is of no interest.
    pub fn is_always_hidden(&self) -> bool {
        matches!(dispatch!(&self.kind.0, generator => generator.hiding()), Hiding::Always(_))
    }

    pub(crate) fn hidden_domain(&self) -> Option<Domain> {
        match dispatch!(&self.kind.0, generator => generator.hiding()) {
            Hiding::Never => None,
            Hiding::WhenExposed(domain) => (self.expose_scope != "INTERNAL").then_some(domain),
            Hiding::Always(domain) => Some(domain),
        }
    }

    /// The texts that no other namespace may print. None if they are random, or have no prefix or letter to tell them by.
    pub fn shape(&self) -> Option<Shape> {
        if let Some(format) = &self.format {
            return format.shape();
        }
        let prefix = self.prefix.as_deref().or(self.kind.description().default_prefix)?;
        dispatch!(&self.kind.0, generator => generator.shape(prefix, self.hidden_domain()))
    }

    pub fn compose(&self, parts: &[Option<&str>]) -> Result<String> {
        dispatch!(&self.kind.0, generator => generator.compose(self.prefix.as_deref(), parts))
    }

    pub fn traits(&self) -> Traits {
        let mut traits = vec![
            ("generator_type", json!(self.generator_type)),
            ("prefix", json!(self.prefix)),
            ("expose_scope", json!(self.expose_scope)),
            ("start_value", json!(self.start_value)),
        ];
        traits.extend(self.time_zone.as_ref().map(|zone| ("time_zone", json!(zone.to_ascii_uppercase()))));
        traits.extend(self.kind.layout().map(|layout| ("layout", json!(layout))));
        traits.extend(self.kind.numbering().into_iter().flat_map(Numbering::options));
        dispatch!(&self.kind.0, generator => {
            traits.extend(generator.format().map(|format| ("format", json!(format))));
            traits.extend(generator.alphabet().map(Alphabet::option).into_iter().chain(generator.options()));
        });
        traits.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub fn has_no(&self, what: &str) -> Error {
        Error::new(
            SqlState::WRONG_KIND,
            format!("namespace {} is {}, which has no {what}", quoted(&self.name), self.generator_type),
            format!("Call {} with this namespace.", self.kind.functions()),
        )
    }

    /// Fails unless its generator passes `test`. `hint` gets the names of those that do.
    pub fn require(&self, test: fn(&Kind) -> bool, what: &str, hint: fn(String) -> String) -> Result<()> {
        if test(&self.kind) { Ok(()) } else { Err(Error { hint: hint(Kind::names(test)), ..self.has_no(what) }) }
    }

    /// A call gives a shard key if, and only if, the layout has a field for it.
    pub fn check_shard_key(&self, is_given: bool) -> Result<()> {
        let (what, hint) = match (self.kind.has_shard(), is_given) {
            (true, false) => (
                "needs a shard key for each ID",
                "Call id_next_in_shard with this namespace and a key. For the text, pass its result to id_encode."
                    .into(),
            ),
            (false, true) => (
                "has no shard field",
                format!(
                    "Call {} with this namespace, or register a {} whose layout has the field \"shard\".",
                    self.kind.functions(),
                    Kind::names(|kind| kind.layout().is_some())
                ),
            ),
            _ => return Ok(()),
        };
        Err(Error::new(SqlState::WRONG_KIND, format!("namespace {} {what}", quoted(&self.name)), hint))
    }
}

/// Each trait that differs, as `prefix is "a", not "b"`; none if the two agree. One that either side lacks is left
/// out, as that side may be another release.
pub fn differences(standing: &Traits, offered: &Traits) -> Option<String> {
    let found: Vec<String> = standing
        .iter()
        .filter_map(|(name, value)| Some((name, value, offered.get(name).filter(|other| *other != value)?)))
        .map(|(name, value, other)| format!("{name} is {value}, not {other}"))
        .collect();
    (!found.is_empty()).then(|| found.join("; "))
}

/// `differences`, for two registrations that this release has read. An option that only one was given counts too.
pub fn registration_differences(standing: &Traits, offered: &Traits) -> Option<String> {
    let [standing, offered] = [standing, offered].map(|traits| {
        let absent = OPTIONAL.map(|name| (name.to_owned(), Value::Null));
        absent.into_iter().chain(traits.clone()).collect()
    });
    differences(&standing, &offered)
}

fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
    };
    if name.len() <= NAME_BYTES_MAX && name.split('.').all(is_word) {
        return Ok(());
    }
    Err(Error::bad_argument(
        format!("invalid namespace name {}", quoted(name)),
        format!(
            "Use lower-case words of a-z, 0-9, _ and -, joined by dots, such as product.sku: at most \
             {NAME_BYTES_MAX} characters."
        ),
    ))
}
