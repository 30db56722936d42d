//! Snowflake layouts: which bits hold the time, the datacenter, the worker, the sequence and the shard.

mod text;

use crate::{Error, Result, SqlState};

const DEFAULT_EPOCH_MS: i64 = 1_704_067_200_000;
/// IDs spread evenly over this many shards, or fewer.
const SHARDS_MAX: i64 = 64;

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
    /// The counter leaves it 0, and `in_shard` fills it afterwards. So no key can make two IDs equal.
    shard: Field,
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
            shard: Field::default(),
        }
    }
}

impl Layout {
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

    /// All that a client needs to build an ID.
    pub fn describe(&self) -> serde_json::Value {
        let field = |Field { shift, bits }| serde_json::json!({ "shift": shift, "bits": bits });
        serde_json::json!({
            "epoch_ms": self.epoch_ms, "tick_ms": self.tick_ms, "time": field(self.time), "datacenter": field(self.datacenter),
            "worker": field(self.worker), "sequence": field(self.sequence), "shard": field(self.shard),
        })
    }

    pub fn greatest_id(&self) -> i64 {
        self.pack(self.last_tick(), 0, 0) | ((1 << self.time.shift) - 1)
    }

    #[inline]
    pub fn has_shard(&self) -> bool {
        self.shard.bits > 0
    }

    /// One of the counter's IDs, with the low bits of `key` in its shard field, if there is one.
    #[inline]
    pub fn in_shard(&self, id: i64, key: i64) -> i64 {
        id | (key & ((1 << self.shard.bits) - 1)) << self.shard.shift
    }

    /// The most that any key makes of one of the counter's IDs, or of an earlier one.
    pub fn in_last_shard(&self, id: i64) -> i64 {
        self.in_shard(id, -1)
    }

    pub fn shard_of(&self, id: i64) -> Result<i32> {
        if !self.has_shard() {
            return Err(Error::bad_argument(
                format!("layout \"{self}\" has no field \"shard\""),
                "Name the layout that the ID was issued under.",
            ));
        }
        self.parts(id).map(|_| self.shard.read(id) as i32)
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

    /// The greatest ID of the tick that holds an instant.
    pub fn greatest_id_at(&self, unix_ms: i64) -> i64 {
        self.least_id(self.next_tick_after(unix_ms)).map_or(self.greatest_id(), |later| later - 1)
    }

    /// The start of the tick that holds an instant.
    pub fn round_down(&self, unix_ms: i64) -> i64 {
        self.start_of(self.tick_at(unix_ms))
    }

    pub fn next_tick_after(&self, unix_ms: i64) -> i64 {
        self.start_of(self.tick_at(unix_ms) + 1)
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
