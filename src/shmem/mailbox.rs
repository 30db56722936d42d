//! Letters to a keeper, and their answers. There is a pigeonhole for every connection, and a
//! process has one letter out at most, so none waits for room.

use super::database::Attached;
use super::packed::Packed;
use crate::pg::memory::{self, Locked};
use crate::pg::{Oid, process};
use id_gen_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The longest input, and the texts that say who sent it.
const LETTER_BYTES: usize = id_gen_core::error::INPUT_BYTES_MAX + 1024;

#[derive(Default)]
pub(super) struct Pigeonhole {
    /// The database whose keeper has yet to answer; otherwise 0.
    addressee: AtomicU32,
    contents: Locked<Contents>,
}

#[derive(Default)]
struct Contents {
    /// 0 while the pigeonhole is free.
    sender: i32,
    /// Keeps a late answer from the next letter in this pigeonhole.
    number: u64,
    /// The keeper that is working on it. If that one dies, the next takes it again.
    taken_by: i32,
    paper: Packed<LETTER_BYTES>,
}

/// A letter that is out. Dropping it withdraws the letter.
pub struct Posted<'a> {
    database: &'a Attached,
    pigeonhole: &'static Pigeonhole,
}

pub fn post<'a>(database: &'a Attached, letter: &impl Serialize) -> Result<Posted<'a>> {
    let paper =
        Packed::new(letter).ok_or_else(|| Error::bad_argument("the request is too long", "Pass shorter texts."))?;
    let sender = process::pid();
    let pigeonhole = memory::locked(|lock| {
        let pigeonhole =
            database.shared.mailbox.iter().find(|pigeonhole| pigeonhole.contents.open(lock).sender == 0)?;
        let contents = pigeonhole.contents.open(lock);
        *contents = Contents { sender, number: contents.number + 1, taken_by: 0, paper };
        pigeonhole.addressee.store(database.oid.to_u32(), SeqCst);
        Some(pigeonhole)
    });
    Ok(Posted { database, pigeonhole: pigeonhole.ok_or_else(|| Error::passing("the keeper's mailbox is full"))? })
}

impl Posted<'_> {
    pub fn answer(&self) -> Option<Result<bool>> {
        (self.pigeonhole.addressee.load(SeqCst) == 0)
            .then(|| self.pigeonhole.contents.with(|contents| contents.paper.unpack()))?
    }
}

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        withdraw(self.database);
    }
}

pub(super) fn withdraw(database: &Attached) {
    let sender = process::pid();
    memory::locked(|lock| {
        if let Some(pigeonhole) =
            database.shared.mailbox.iter().find(|pigeonhole| pigeonhole.contents.open(lock).sender == sender)
        {
            pigeonhole.contents.open(lock).sender = 0;
            pigeonhole.addressee.store(0, SeqCst);
        }
    });
}

/// Where the answer to a letter goes.
pub struct ReturnAddress {
    pigeonhole: &'static Pigeonhole,
    number: u64,
}

/// Takes the database's new letters that `is_wanted` accepts.
pub fn collect<T: DeserializeOwned>(database: &Attached, is_wanted: impl Fn(&T) -> bool) -> Vec<(ReturnAddress, T)> {
    let keeper = process::pid();
    let is_ours = |pigeonhole: &Pigeonhole| Oid::from(pigeonhole.addressee.load(SeqCst)) == database.oid;
    let take = |pigeonhole: &'static Pigeonhole| {
        pigeonhole.contents.with(|contents| {
            let is_new = is_ours(pigeonhole) && contents.taken_by != keeper;
            let letter = is_new.then(|| contents.paper.unpack())?.filter(&is_wanted)?;
            contents.taken_by = keeper;
            Some((ReturnAddress { pigeonhole, number: contents.number }, letter))
        })
    };
    database.shared.mailbox.iter().filter(|pigeonhole| is_ours(pigeonhole)).filter_map(take).collect()
}

impl ReturnAddress {
    pub fn answer(self, answer: Result<bool>) {
        let paper = match &answer {
            Ok(_) => Packed::new(&answer).unwrap_or_default(),
            Err(error) => Packed::with_error(error, Err::<bool, _>),
        };
        self.pigeonhole.contents.with(|contents| {
            if contents.number == self.number {
                contents.paper = paper;
                self.pigeonhole.addressee.store(0, SeqCst);
            }
        });
    }
}
