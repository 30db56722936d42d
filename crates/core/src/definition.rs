//! What a namespace is: its generator and the other columns that never change.

use crate::error::{Error, Result, SqlState, quoted};
use crate::layout::Layout;
use crate::options::{Options, bad_value};
use crate::period::{Numbering, Period};
use crate::text::{code, prefix};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const NAME_BYTES_MAX: usize = 64;
const SEPARATOR_BYTES_MAX: usize = 8;
const GENERATORS: [&str; 12] = [
    "SEGMENT",
    "SNOWFLAKE",
    "BUSINESS",
    "CODE",
    "SERIAL",
    "GAPLESS",
    "ULID",
    "UUIDV7",
    "UUIDV4",
    "TYPEID",
    "KSUID",
    "COMPOSITE",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Segment,
    Snowflake(Layout),
    Business(Layout),
    Code { length: u32 },
    Serial(Numbering),
    Gapless(Numbering),
    Ulid,
    UuidV7,
    UuidV4,
    TypeId,
    Ksuid,
    Composite { separator: String },
}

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
}

/// What two registrations must share to be the same, by the name that an error should give.
pub type Traits = BTreeMap<String, Value>;

impl Definition {
    pub fn new(columns: &Columns) -> Result<Self> {
        let name = columns.namespace.as_deref().unwrap_or_default();
        check_name(name)?;
        Self::named(name, columns).map_err(|error| error.about(name))
    }

    fn named(name: &str, columns: &Columns) -> Result<Self> {
        let generator_type = one_of("generator_type", columns.generator_type.as_deref().unwrap_or(""), &GENERATORS)?;
        let (kind, time_zone) = read_options(generator_type, columns.options.as_ref().unwrap_or(&json!({})))?;
        if let Some(text) = &columns.prefix {
            prefix::check(text, kind.prefix_style(), prefix::REGISTERED_BYTES_MAX)?;
        }
        let expose_scope = match &columns.expose_scope {
            Some(scope) => one_of("expose_scope", scope, &["INTERNAL", "EXTERNAL", "MIXED"])?,
            None if matches!(kind, Kind::Business(_) | Kind::Code { .. }) => "EXTERNAL",
            None => "INTERNAL",
        };
        let id_type = match &columns.id_type {
            Some(id_type) => one_of("id_type", id_type, kind.id_types())?,
            None => kind.id_types()[0],
        };
        let start_value = columns.start_value.unwrap_or(1);
        if !(0..=kind.id_max()).contains(&start_value) {
            let hint = format!("Give a number from 0 to {}.", kind.id_max());
            return Err(Error::bad_argument(format!("invalid start_value {start_value}"), hint));
        }
        let prefix = columns.prefix.clone();
        Ok(Self { name: name.into(), kind, generator_type, prefix, time_zone, expose_scope, id_type, start_value })
    }

    /// Whether the text holds the ID under the namespace's secret permutation.
    pub fn is_hidden(&self) -> bool {
        match self.kind {
            Kind::Code { .. } => true,
            Kind::Segment | Kind::Snowflake(_) | Kind::Business(_) => self.expose_scope != "INTERNAL",
            _ => false,
        }
    }

    pub fn traits(&self) -> Traits {
        let mut traits = vec![
            ("generator_type", json!(self.generator_type)),
            ("prefix", json!(self.prefix)),
            ("expose_scope", json!(self.expose_scope)),
            ("start_value", json!(self.start_value)),
        ];
        traits.extend(self.time_zone.as_ref().map(|zone| ("time_zone", json!(zone.to_ascii_uppercase()))));
        match &self.kind {
            Kind::Snowflake(layout) | Kind::Business(layout) => traits.push(("layout", json!(layout))),
            Kind::Code { length } => traits.push(("length", json!(length))),
            Kind::Serial(numbering) | Kind::Gapless(numbering) => {
                traits.extend([("period", json!(numbering.period)), ("width", json!(numbering.width))]);
            }
            Kind::Composite { separator } => traits.push(("separator", json!(separator))),
            _ => {}
        }
        traits.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub fn has_no(&self, what: &str) -> Error {
        let use_instead = match self.kind {
            Kind::Composite { .. } => "id_compose",
            Kind::Ksuid => "id_next_string",
            _ if self.kind.has_int64() => "id_next_int64 or id_next_string",
            _ => "id_next_uuid or id_next_string",
        };
        Error::new(
            SqlState::WRONG_KIND,
            format!("namespace {} is {}, which has no {what}", quoted(&self.name), self.generator_type),
            format!("Call {use_instead} with this namespace."),
        )
    }
}

/// Each trait that differs, as `prefix is "a", not "b"`; none if the two agree.
pub fn differences(standing: &Traits, offered: &Traits) -> Option<String> {
    let found: Vec<String> = standing
        .iter()
        .filter_map(|(name, value)| Some((name, value, offered.get(name).filter(|other| *other != value)?)))
        .map(|(name, value, other)| format!("{name} is {value}, not {other}"))
        .collect();
    (!found.is_empty()).then(|| found.join("; "))
}

impl Kind {
    pub fn has_int64(&self) -> bool {
        self.layout().is_some() || self.has_segments() || matches!(self, Self::Gapless(_))
    }

    pub fn has_segments(&self) -> bool {
        matches!(self, Self::Segment | Self::Code { .. } | Self::Serial(_))
    }

    pub fn has_uuid(&self) -> bool {
        matches!(self, Self::Ulid | Self::UuidV7 | Self::UuidV4 | Self::TypeId)
    }

    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Snowflake(layout) | Self::Business(layout) => Some(layout),
            _ => None,
        }
    }

    pub fn numbering(&self) -> Option<Numbering> {
        match self {
            Self::Serial(numbering) | Self::Gapless(numbering) => Some(*numbering),
            _ => None,
        }
    }

    /// The generator's own bound on IDs, whatever `max_capacity` says.
    pub fn id_max(&self) -> i64 {
        match self {
            Self::Code { length } => code::capacity(*length),
            _ => i64::MAX,
        }
    }

    fn prefix_style(&self) -> prefix::Style {
        match self {
            Self::Business(_) | Self::Code { .. } | Self::Serial(_) | Self::Gapless(_) => prefix::Style::Capitals,
            Self::TypeId => prefix::Style::TypeId,
            _ => prefix::Style::Word,
        }
    }

    /// The values of `id_type` that suit the generator, the default first.
    fn id_types(&self) -> &'static [&'static str] {
        match self {
            Self::Segment | Self::Snowflake(_) => &["INT64", "STRING"],
            Self::Business(_) | Self::Serial(_) | Self::Gapless(_) => &["BUSINESS_NO", "INT64", "STRING"],
            Self::Code { .. } => &["STRING", "BUSINESS_NO", "INT64"],
            Self::Composite { .. } => &["IDEMPOTENCY_KEY", "STRING"],
            _ => &["STRING", "IDEMPOTENCY_KEY"],
        }
    }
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

/// The allowed word that `given` spells, in any letter case.
pub fn one_of(column: &str, given: &str, allowed: &[&'static str]) -> Result<&'static str> {
    allowed.iter().copied().find(|word| word.eq_ignore_ascii_case(given.trim())).ok_or_else(|| {
        Error::bad_argument(
            format!("invalid {column} {}", quoted(given)),
            format!("Use one of: {}.", allowed.join(", ")),
        )
    })
}

/// The generator with its options, and its time zone if it has one.
fn read_options(generator_type: &str, options: &Value) -> Result<(Kind, Option<String>)> {
    let mut options = Options::new(options)?;
    let kind = match generator_type {
        "SEGMENT" => Kind::Segment,
        "SNOWFLAKE" => Kind::Snowflake(Layout::parse(options.text("layout", "default")?)?),
        "BUSINESS" => Kind::Business(Layout::parse(options.text("layout", "default")?)?),
        "CODE" => Kind::Code { length: options.number("length", 12, 8..=13)? },
        "SERIAL" => Kind::Serial(read_numbering(&mut options, &["day", "month", "year"])?),
        "GAPLESS" => Kind::Gapless(read_numbering(&mut options, &["day", "month", "year", "never"])?),
        "ULID" => Kind::Ulid,
        "UUIDV7" => Kind::UuidV7,
        "UUIDV4" => Kind::UuidV4,
        "TYPEID" => Kind::TypeId,
        "KSUID" => Kind::Ksuid,
        _ => Kind::Composite { separator: read_separator(&mut options)? },
    };
    let is_dated = matches!(kind, Kind::Business(_) | Kind::Serial(_) | Kind::Gapless(_));
    let time_zone = if is_dated { Some(options.text("time_zone", "UTC")?.trim().to_owned()) } else { None };
    options.refuse_unknown(generator_type)?;
    Ok((kind, time_zone))
}

fn read_numbering(options: &mut Options, periods: &[&'static str]) -> Result<Numbering> {
    let period = match one_of("period", options.text("period", "day")?, periods)? {
        "day" => Period::Day,
        "month" => Period::Month,
        "year" => Period::Year,
        _ => Period::Never,
    };
    Ok(Numbering { period, width: options.number("width", 8, 1..=Numbering::DIGITS_MAX - period.digit_count())? })
}

fn read_separator(options: &mut Options) -> Result<String> {
    let separator = options.text("separator", ":")?;
    if (1..=SEPARATOR_BYTES_MAX).contains(&separator.len()) && separator.bytes().all(|byte| byte.is_ascii_punctuation())
    {
        return Ok(separator.into());
    }
    Err(bad_value("separator", separator, format!("Give 1 to {SEPARATOR_BYTES_MAX} ASCII punctuation characters.")))
}
