//! A layout as text: a name, or a list of fields.

use super::{Field, Layout};
use crate::error::check_input_size;
use crate::{Error, Result, quoted};
use std::fmt;

const TICK_MS_MAX: i64 = 1000;
/// `id_parts` returns the small fields as `integer`.
const SMALL_FIELD_BITS_MAX: u32 = 31;
const SHARD_BITS_MAX: i64 = 16;

const NAMED: [(&str, &str); 4] = [
    ("js53", "epoch=1704067200000 tick=1 time=41 worker=5 sequence=7"),
    ("twitter", "epoch=1288834974657 tick=1 time=41 datacenter=5 worker=5 sequence=12"),
    ("discord", "epoch=1420070400000 tick=1 time=42 datacenter=5 worker=5 sequence=12"),
    ("sonyflake", "epoch=1409529600000 tick=10 time=39 sequence=8 worker=16"),
];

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
                "shard" => 0..=SHARD_BITS_MAX,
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
                "shard" => &mut layout.shard,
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
            (self.shard, "shard"),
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
