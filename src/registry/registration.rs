//! One row of the registry.

use super::{stored_keys, stored_rotations};
use crate::pg::call::value::Label;
use crate::pg::{Calendar, Jsonb, LongText, Table, Timestamp, spi, time};
use crate::shmem::{LeaseKey, NamespaceKey};
use crate::{registry, settings};
use id_gen_core::definition::{Columns, Definition};
use id_gen_core::lease::Ring;
use id_gen_core::text::Form;
use id_gen_core::{About, Error, Key, Kind, Numbering, Result, SqlState, quoted};
use serde::{Deserialize, Serialize};

const DEFAULT_STEP: i64 = 1000;

/// A row as `to_json` gives it. Before the registry's trigger has run, any column may be NULL.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub frozen: Columns,
    pub step: Option<i64>,
    pub max_capacity: Option<i64>,
    pub status: Option<String>,
    pub usage_role: Option<String>,
    pub audit: Option<bool>,
    pub biz_domain: Option<String>,
    pub owner_team: Option<String>,
    pub created_at: Option<String>,
    pub incarnation: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mirroring: Option<Mirroring>,
    pub cache: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mirroring {
    Mirrored,
    /// It was mirrored, and the coordinator no longer has it so.
    Forgotten,
    /// A Citus worker granted for it by itself in an earlier release.
    #[serde(alias = "DUPLICATE")]
    Own,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Enabled,
    Deprecated,
    Disabled,
}

pub struct Registration {
    pub definition: Definition,
    pub row: Row,
    pub registry: Table,
    pub incarnation: i64,
    /// Of a row that was `read`.
    pub created_at: Option<Timestamp>,
    pub step: i64,
    pub cache: i64,
    pub status: Status,
    /// The least of `max_capacity` and the generator's own bound.
    pub id_max: i64,
    pub calendar: Calendar,
}

impl Registration {
    pub fn new(registry: Table, row: Row) -> Result<Self> {
        let definition = Definition::new(&row.frozen)?;
        let calendar = match &definition.time_zone {
            Some(zone) => calendar_of(zone).about(&definition.name)?,
            None => Calendar::utc(),
        };
        Ok(Self {
            registry,
            incarnation: row.incarnation.unwrap_or_default(),
            created_at: None,
            step: row.step.unwrap_or(DEFAULT_STEP),
            cache: row.cache.unwrap_or(1),
            status: match row.status.as_deref() {
                Some("DISABLED") => Status::Disabled,
                Some("DEPRECATED") => Status::Deprecated,
                _ => Status::Enabled,
            },
            id_max: row.max_capacity.unwrap_or(i64::MAX).min(definition.kind.id_max()),
            calendar,
            definition,
            row,
        })
    }

    /// From a stored row: going through JSON would take most of `metrics()`'s time.
    pub(super) fn read(registry: Table, stored: &spi::Row) -> Result<Self> {
        let text = |column| Ok(stored.get::<Option<LongText>>(column)?.map(|text| text.0));
        let label = |column| Ok(stored.get::<Option<Label>>(column)?.map(|label| label.0));
        let frozen = Columns {
            namespace: text(c"namespace")?,
            generator_type: text(c"generator_type")?,
            prefix: text(c"prefix")?,
            options: Some(stored.get::<Jsonb>(c"options")?.0),
            expose_scope: text(c"expose_scope")?,
            id_type: text(c"id_type")?,
            start_value: stored.get(c"start_value")?,
        };
        let row = Row {
            frozen,
            step: stored.get(c"step")?,
            max_capacity: stored.get(c"max_capacity")?,
            status: text(c"status")?,
            usage_role: text(c"usage_role")?,
            audit: stored.get(c"audit")?,
            biz_domain: label(c"biz_domain")?,
            owner_team: label(c"owner_team")?,
            created_at: None,
            incarnation: stored.get(c"incarnation")?,
            mirroring: text(c"mirroring")?.and_then(|word| serde_json::from_value(word.into()).ok()),
            cache: stored.get(c"cache")?,
        };
        Ok(Self { created_at: stored.get(c"created_at")?, ..Self::new(registry, row)? })
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// Whether both stem from one registration of the name, whatever resets or merges lie between them.
    pub fn is_same_registration(&self, other: &Self) -> bool {
        (self.registry, self.created_at) == (other.registry, other.created_at)
    }

    pub fn slot_key(&self) -> NamespaceKey {
        NamespaceKey {
            registry: self.registry.0,
            incarnation: self.incarnation,
            name: self.name().try_into().unwrap_or_default(),
        }
    }

    /// None unless it issues snowflakes.
    pub fn lease_key(&self) -> Option<LeaseKey> {
        let ring = Ring { layout: *self.definition.kind.layout()?, datacenter_code: settings::DATACENTER_CODE.get() };
        Some(LeaseKey { registry: self.registry.0, ring })
    }

    /// The digits of the current period; 0 for a generator without periods.
    #[inline]
    pub fn period_now(&self) -> i32 {
        let period_of = |numbering: Numbering| Some(numbering.period_of(self.calendar.day_at(time::now_ms())?));
        self.definition.kind.numbering().and_then(period_of).unwrap_or(0)
    }

    /// When the period that its texts print next changes, in seconds since 1970. None if they print none.
    pub fn period_end_s(&self) -> Option<i64> {
        const PERIOD_S_MAX: i64 = 368 * 86_400;
        let is_daily = self.definition.prints_free_date();
        (is_daily || self.definition.time_zone.is_some()).then_some(())?;
        let period_at = |unix_s: i64| {
            let day = self.calendar.day_at(unix_s * 1000)?;
            Some(
                self.definition
                    .kind
                    .numbering()
                    .filter(|_| !is_daily)
                    .map_or(day.digits(), |numbering| numbering.period_of(day)),
            )
        };
        let mut within_s = time::now_ms().div_euclid(1000);
        let (period, mut after_s) = (period_at(within_s), within_s + PERIOD_S_MAX);
        if period_at(after_s) <= period {
            return None;
        }
        // A search, as a zone's day need not start at midnight.
        while after_s - within_s > 1 {
            let middle_s = within_s.midpoint(after_s);
            *(if period_at(middle_s) > period { &mut after_s } else { &mut within_s }) = middle_s;
        }
        Some(after_s)
    }

    /// The greatest counter allowed in a period.
    #[inline]
    pub fn cap(&self, period: i32) -> i64 {
        self.definition.kind.numbering().map_or(self.id_max, |numbering| numbering.cap(period, self.id_max))
    }

    /// The ID of a period's counter.
    #[inline]
    pub fn id_of(&self, period: i32, counter: i64) -> i64 {
        self.definition.kind.numbering().map_or(counter, |numbering| numbering.join(period, counter))
    }

    /// The mark of a counter that has issued nothing.
    pub fn first_mark(&self) -> i64 {
        self.definition.start_value - 1
    }

    /// None unless the namespace is hidden.
    pub fn key(&self) -> Result<Option<Key>> {
        if !self.definition.is_hidden() {
            return Ok(None);
        }
        stored_keys::require(self.name(), "id_key", stored_keys::first(self.name())?).map(Some)
    }

    /// For a list, in which one lost key must not hold up the other namespaces.
    pub fn key_unless_lost(&self) -> Result<Option<Key>> {
        self.key().or_else(|error| if error.state.is_final() { Ok(None) } else { Err(error) })
    }

    /// With all its keys.
    pub fn form(&self) -> Result<Form> {
        let Some(key) = self.key()? else { return Ok(Form::new(&self.definition, None)) };
        let rotations = stored_rotations::of(self.name())?;
        Form::with_rotations(&self.definition, Some(&key), &rotations).about(self.name())
    }

    /// The mark as it is committed now. For snowflakes it is a floor, left by `advance` or its past as a counter.
    pub fn latest_mark(&self) -> Result<i64> {
        let marks = registry::scan(c"id_segment", Some(self.name()), |row| row.get(c"max_id"))?;
        Ok(marks.into_iter().max().unwrap_or(-1))
    }

    pub fn used_up(&self, period: i32) -> Error {
        let (what, hint) = match self.definition.kind.numbering() {
            Some(numbering) if self.cap(period) == numbering.counter_max() => (
                format!("the {} digits of its counter", numbering.width),
                "Wait for its next period, or register a namespace with a greater width.".into(),
            ),
            _ if self.id_max < self.definition.kind.id_max() => {
                (format!("its max_capacity of {}", self.id_max), "Raise max_capacity in id_gen.id_namespace.".into())
            }
            _ => (format!("its {} IDs", self.id_max), greater_capacity_hint()),
        };
        Error::new(SqlState::USED_UP, format!("namespace {} would exceed {what}", quoted(self.name())), hint)
    }
}

fn greater_capacity_hint() -> String {
    let ways: String = Kind::descriptions()
        .filter_map(|each| Some(format!("; for {}, one with a greater {}", each.name, each.capacity_option?)))
        .collect();
    format!("Register another namespace{ways}.")
}

fn calendar_of(zone: &str) -> Result<Calendar> {
    // PostgreSQL would read UTC+8 as POSIX does: eight hours west.
    let is_name = zone.contains('/') || !zone.contains(|character: char| character.is_ascii_digit());
    Calendar::named(zone).filter(|_| is_name && !zone.is_empty()).ok_or_else(|| {
        Error::bad_argument(
            format!("invalid value {} for option \"time_zone\"", quoted(zone)),
            "Give a name from pg_timezone_names, such as Asia/Tokyo. An offset is refused, as its sign is read in two ways.",
        )
    })
}
