//! Log rows that nobody waits for. Between two visits of the keeper, a flood folds into counts.

use super::Shared;
use super::database::Attached;
use super::packed::Packed;
use crate::pg::Oid;
use crate::pg::memory::{self, Lock, Locked};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub(super) const PLACES: usize = 256;
/// A database with this many rows waiting folds more loosely; with twice as many, more loosely still.
const ROWS_BEFORE_FOLDING: usize = 12;

/// Hashes of what a row shares with others, from the most exact to the loosest.
pub type Likeness = [u64; 3];

#[derive(Default)]
pub(super) struct Place {
    /// 0 while the place is free.
    database: AtomicU32,
    row: Locked<Row>,
}

#[derive(Default)]
struct Row {
    likeness: Likeness,
    count: i64,
    contents: Packed<1536>,
}

fn places_of(shared: Shared, database: Oid) -> impl Iterator<Item = &'static Place> {
    shared.backlog.iter().filter(move |place| place.database.load(SeqCst) == database.to_u32())
}

/// True if the row took a new place, so that the keeper should hear of it.
pub fn add(database: &Attached, likeness: Likeness, row: &impl Serialize) -> bool {
    let Some(contents) = Packed::new(row) else { return false };
    memory::locked(|lock| {
        let waiting = || places_of(database.shared, database.oid);
        let free = places_of(database.shared, Oid::INVALID).next();
        let loosest = if free.is_some() { waiting().count() / ROWS_BEFORE_FOLDING } else { likeness.len() };
        for (level, hash) in likeness.iter().enumerate().take(loosest + 1) {
            if let Some(place) = waiting().find(|place| place.row.open(lock).likeness[level] == *hash) {
                place.row.open(lock).count += 1;
                return false;
            }
        }
        if let Some(place) = free {
            *place.row.open(lock) = Row { likeness, count: 1, contents };
            place.database.store(database.oid.to_u32(), SeqCst);
        }
        true
    })
}

pub fn is_empty(database: &Attached) -> bool {
    places_of(database.shared, database.oid).next().is_none()
}

/// Each waiting row, and how many it stands for.
pub fn take<T: DeserializeOwned>(database: &Attached) -> Vec<(T, i64)> {
    let take_row = |place: &Place| {
        place.row.with(|row| {
            place.database.store(0, SeqCst);
            Some((row.contents.unpack()?, row.count))
        })
    };
    places_of(database.shared, database.oid).filter_map(take_row).collect()
}

pub(super) fn discard(shared: Shared, _lock: &mut Lock, database: Oid) {
    places_of(shared, database).for_each(|place| place.database.store(0, SeqCst));
}
