//! Snowflake layouts: which bits hold the time, the datacenter, the worker and the sequence.

use crate::error::{Error, Result, SqlState, check_input_size, quoted};
use std::fmt;

const DEFAULT_EPOCH_MS: i64 = 1_704_067_200_000;
const TICK_MS_MAX: i64 = 1000;
/// `id_parts` returns the small fields as `integer`.
const SMALL_FIELD_BITS_MAX: u32 = 31;
/// IDs spread evenly over this many shards, or fewer.
const SHARDS_MAX: i64 = 64;

const NAMED: [(&str, &str); 4] = [
    ("js53", "epoch=1704067200000 tick=1 time=41 worker=5 sequence=7"),
    ("twitter", "epoch=1288834974657 tick=1 time=41 datacenter=5 worker=5 sequence=12"),
    ("discord", "epoch=1420070400000 tick=1 time=42 datacenter=5 worker=5 sequence=12"),
    ("sonyflake", "epoch=1409529600000 tick=10 time=39 sequence=8 worker=16"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Field {
    shift: u32,
    bits: u32,
}

impl Field {
    fn max(self) -> i64 {
        (((1u128 << self.bits) - 1) as u64).min(i64::MAX as u64 >> self.shift) as i64
    }

    fn read(self, id: i64) -> i64 {
        (id >> self.shift) & ((1 << self.bits) - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Layout {
    epoch_ms: i64,
    tick_ms: i64,
    time: Field,
    datacenter: Field,
    worker: Field,
    sequence: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    pub unix_ms: i64,
    pub datacenter_code: i32,
    pub worker_id: i32,
    pub sequence: i32,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            epoch_ms: DEFAULT_EPOCH_MS,
            tick_ms: 1,
            time: Field { shift: 22, bits: 41 },
            datacenter: Field { shift: 17, bits: 5 },
            worker: Field { shift: 12, bits: 5 },
            sequence: Field { shift: 0, bits: 12 },
        }
    }
}

impl Layout {
    /// Reads a layout's name or its list of fields.
    pub fn parse(text: &str) -> Result<Self> {
        check_input_size("the layout", text.len())?;
        if text.trim().eq_ignore_ascii_case("default") {
            return Ok(Self::default());
        }
        let lower = text.trim().to_ascii_lowercase();
        let named = NAMED.iter().find(|(name, _)| *name == lower);
        Self::from_list(named.map_or(&lower, |(_, list)| list)).map_err(|cause| {
            Error::bad_argument(
                format!("invalid layout {}: {cause}", quoted(text)),
                "Use default, js53, twitter, discord, sonyflake, or a list such as \
                 \"epoch=1704067200000 tick=1 time=41 datacenter=5 worker=5 sequence=12\".",
            )
        })
    }

    fn from_list(list: &str) -> std::result::Result<Self, String> {
        if !list.contains('=') {
            return Err("no layout has that name".into());
        }
        let spaced = list.replace('=', " = ").replace(',', " ");
        let words: Vec<&str> = spaced.split_whitespace().collect();
        let mut items: Vec<(&str, i64)> = Vec::new();
        for item in words.chunks(3) {
            let &[name, "=", number] = item else {
                return Err(format!("{} is not of the form field=number", quoted(item[0])));
            };
            let range = match name {
                // Up to the year 9999.
                "epoch" => 0..=253_402_300_799_999,
                "tick" => 1..=TICK_MS_MAX,
                "time" => 1..=63,
                "sequence" => 1..=SMALL_FIELD_BITS_MAX.into(),
                "datacenter" | "worker" => 0..=SMALL_FIELD_BITS_MAX.into(),
                _ => return Err(format!("unknown field {}", quoted(name))),
            };
            if items.iter().any(|(seen, _)| *seen == name) {
                return Err(format!("field \"{name}\" is repeated"));
            }
            match number.parse() {
                Ok(number) if range.contains(&number) => items.push((name, number)),
                _ => {
                    let (least, most) = range.into_inner();
                    return Err(format!("\"{name}\" must be a whole number from {least} to {most}"));
                }
            }
        }
        Self::from_items(&items)
    }

    fn from_items(items: &[(&str, i64)]) -> std::result::Result<Self, String> {
        let none = Field::default();
        let mut layout = Self { time: none, datacenter: none, worker: none, sequence: none, ..Self::default() };
        let mut total_bits = 0;
        for &(name, number) in items.iter().rev() {
            let field = match name {
                "epoch" => {
                    layout.epoch_ms = number;
                    continue;
                }
                "tick" => {
                    layout.tick_ms = number;
                    continue;
                }
                _ if number == 0 => continue,
                "time" => &mut layout.time,
                "datacenter" => &mut layout.datacenter,
                "worker" => &mut layout.worker,
                _ => &mut layout.sequence,
            };
            *field = Field { shift: total_bits, bits: number as u32 };
            total_bits += field.bits;
        }
        if layout.time.bits == 0 || layout.sequence.bits == 0 {
            Err("it needs the fields \"time\" and \"sequence\"".into())
        } else if total_bits > 64 {
            Err(format!("its fields take {total_bits} bits, and only 64 fit"))
        } else if layout.time.shift + layout.time.bits != total_bits {
            Err("\"time\" must be the highest field, or IDs would not ascend".into())
        } else if layout.time.shift == 63 {
            Err("\"time\" has only the sign bit".into())
        } else {
            Ok(layout)
        }
    }

    /// Refuses a layout that could not issue today.
    pub fn check_covers(&self, now_ms: i64) -> Result<()> {
        let cause = if now_ms < self.epoch_ms {
            "its epoch is in the future"
        } else if now_ms >= self.end_ms() {
            "its time bits are already used up"
        } else {
            return Ok(());
        };
        Err(Error::bad_argument(
            format!("invalid layout \"{self}\": {cause}"),
            "Give an epoch in the past, in milliseconds since 1970, and enough time bits to reach beyond today.",
        ))
    }

    pub fn check_holds(&self, datacenter_code: i32) -> Result<()> {
        if i64::from(datacenter_code) <= self.datacenter.max() {
            return Ok(());
        }
        Err(Error::bad_argument(
            format!("layout \"{self}\" cannot hold datacenter code {datacenter_code}"),
            format!(
                "Use a layout with more datacenter bits, or set id_gen.datacenter_code to at most {}.",
                self.datacenter.max()
            ),
        ))
    }

    pub fn used_up(&self) -> Error {
        Error::new(
            SqlState::USED_UP,
            format!("the time bits of layout \"{self}\" are used up"),
            "Register a namespace whose layout has a later epoch or more time bits.",
        )
    }

    pub fn epoch_ms(&self) -> i64 {
        self.epoch_ms
    }

    /// The first instant that the time bits cannot hold.
    pub fn end_ms(&self) -> i64 {
        self.start_of(self.last_tick().saturating_add(1))
    }

    pub fn worker_count(&self) -> i64 {
        self.worker.max() + 1
    }

    pub fn greatest_id(&self) -> i64 {
        self.pack(self.last_tick(), 0, 0) | ((1 << self.time.shift) - 1)
    }

    pub fn parts(&self, id: i64) -> Result<Parts> {
        let greatest = self.greatest_id();
        if !(0..=greatest).contains(&id) {
            return Err(Error::bad_argument(
                format!("{id} is not a snowflake of layout \"{self}\""),
                format!("Pass an ID from 0 to {greatest}, or name the layout that it was issued under."),
            ));
        }
        Ok(Parts {
            unix_ms: self.time_of(id),
            datacenter_code: self.datacenter.read(id) as i32,
            worker_id: self.worker.read(id) as i32,
            sequence: self.sequence.read(id) as i32,
        })
    }

    pub fn time_of(&self, id: i64) -> i64 {
        self.start_of(self.tick_of(id))
    }

    /// The least ID of an instant: 0 before the epoch, and none past the end.
    pub fn least_id(&self, unix_ms: i64) -> Option<i64> {
        let tick = self.tick_at(unix_ms).max(0);
        (tick <= self.last_tick()).then(|| self.pack(tick, 0, 0))
    }

    /// The start of the tick that holds an instant.
    pub fn round_down(&self, unix_ms: i64) -> i64 {
        self.start_of(self.tick_at(unix_ms))
    }

    pub(crate) fn tick_at(&self, unix_ms: i64) -> i64 {
        let since_epoch = unix_ms.saturating_sub(self.epoch_ms);
        // Spares the usual layouts a division for each ID.
        if self.tick_ms == 1 { since_epoch } else { since_epoch.div_euclid(self.tick_ms) }
    }

    pub(crate) fn start_of(&self, tick: i64) -> i64 {
        tick.saturating_mul(self.tick_ms).saturating_add(self.epoch_ms)
    }

    pub(crate) fn last_tick(&self) -> i64 {
        self.time.max()
    }

    pub(crate) fn tick_of(&self, id: i64) -> i64 {
        id >> self.time.shift
    }

    pub(crate) fn sequence_of(&self, id: i64) -> i64 {
        self.sequence.read(id)
    }

    /// The datacenter and worker bits, in place.
    pub(crate) fn node(&self, datacenter_code: i32, worker_id: i32) -> i64 {
        i64::from(datacenter_code) << self.datacenter.shift | i64::from(worker_id) << self.worker.shift
    }

    pub(crate) fn node_of(&self, id: i64) -> i64 {
        self.node(self.datacenter.read(id) as i32, self.worker.read(id) as i32)
    }

    pub(crate) fn pack(&self, tick: i64, node: i64, sequence: i64) -> i64 {
        tick << self.time.shift | node | sequence << self.sequence.shift
    }

    /// The difference between neighbours in one tick.
    pub(crate) fn stride(&self) -> i64 {
        1 << self.sequence.shift
    }

    /// The first and last sequence numbers of a tick.
    ///
    /// The start is scattered, or a quiet system would put every ID in shard 0. The end moves with
    /// it, so that a full tick also gives each shard the same number of IDs.
    pub(crate) fn sequences(&self, tick: i64) -> (i64, i64) {
        if !self.spreads() {
            return (0, self.sequence.max());
        }
        let first = scatter(tick) % SHARDS_MAX;
        (first, first + self.sequence.max() - SHARDS_MAX)
    }

    /// Where a tick starts when the last had room to spare: anywhere in the first quarter, as
    /// `SHARDS_MAX` starts would favour some shards when their number is not a power of two.
    pub(crate) fn quiet_start(&self, tick: i64) -> i64 {
        if self.spreads() { scatter(tick) & (self.sequence.max() >> 2) } else { 0 }
    }

    fn spreads(&self) -> bool {
        self.sequence.shift == 0 && self.sequence.bits >= 8
    }
}

/// Two rounds of multiply and fold: after one, callers on a fixed beat would meet a pattern.
fn scatter(tick: i64) -> i64 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let once = (tick as u64).wrapping_mul(GOLDEN);
    ((once ^ once >> 32).wrapping_mul(GOLDEN) >> 32) as i64
}

/// The canonical list. Leases are stored under it, so it must never change.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "epoch={} tick={}", self.epoch_ms, self.tick_ms)?;
        let mut fields = [
            (self.time, "time"),
            (self.datacenter, "datacenter"),
            (self.worker, "worker"),
            (self.sequence, "sequence"),
        ];
        fields.sort();
        let mut present = fields.iter().rev().filter(|(field, _)| field.bits > 0);
        present.try_for_each(|(field, name)| write!(f, " {name}={}", field.bits))
    }
}

impl serde::Serialize for Layout {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Layout {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
