//! Requests to a keeper, and their replies. There is a slot for every connection, and a process has one request out
//! at most, so none waits for room.

use super::packed::Packed;
use crate::pg::{Locked, Oid, memory, process};
use id_gen_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The longest input, and the texts that say who sent it.
const MESSAGE_BYTES: usize = id_gen_core::error::INPUT_BYTES_MAX + 1024;

#[derive(Default)]
pub(super) struct Slot {
    /// The database whose keeper has yet to reply; otherwise 0.
    database: AtomicU32,
    contents: Locked<Contents>,
}

#[derive(Default)]
struct Contents {
    /// 0 while the slot is free.
    sender: i32,
    /// Keeps a late reply from the next request in this slot.
    number: u64,
    /// The keeper that is working on it. If that one dies, the next takes it again.
    taken_by: i32,
    message: Packed<MESSAGE_BYTES>,
}

/// One database's side of the slots.
#[derive(Clone, Copy)]
pub struct Mailbox {
    pub(super) slots: &'static [Slot],
    pub(super) database: Oid,
}

/// A request that is out. Dropping it withdraws the request.
pub struct Sent {
    mailbox: Mailbox,
    slot: &'static Slot,
}

/// Where the reply to a request goes.
pub struct ReplyTo {
    slot: &'static Slot,
    number: u64,
}

impl Mailbox {
    pub fn send(self, request: &impl Serialize) -> Result<Sent> {
        let message = Packed::new(request)
            .ok_or_else(|| Error::bad_argument("the request is too long", "Pass shorter texts."))?;
        let sender = process::pid();
        let slot = memory::locked(|lock| {
            let slot = self.slots.iter().find(|slot| slot.contents.open(lock).sender == 0)?;
            let contents = slot.contents.open(lock);
            *contents = Contents { sender, number: contents.number + 1, taken_by: 0, message };
            slot.database.store(self.database.to_u32(), SeqCst);
            Some(slot)
        });
        Ok(Sent { mailbox: self, slot: slot.ok_or_else(|| Error::transient("the keeper's mailbox is full"))? })
    }

    pub(super) fn withdraw(self) {
        let sender = process::pid();
        memory::locked(|lock| {
            if let Some(slot) = self.slots.iter().find(|slot| slot.contents.open(lock).sender == sender) {
                slot.contents.open(lock).sender = 0;
                slot.database.store(0, SeqCst);
            }
        });
    }

    /// Takes the new requests that `pick` makes something of.
    pub fn collect<Message: DeserializeOwned, T>(self, pick: impl Fn(Message) -> Option<T>) -> Vec<(ReplyTo, T)> {
        let keeper = process::pid();
        let is_ours = |slot: &Slot| Oid::from(slot.database.load(SeqCst)) == self.database;
        let take = |slot: &'static Slot| {
            slot.contents.with(|contents| {
                let is_new = is_ours(slot) && contents.taken_by != keeper;
                let request = is_new.then(|| contents.message.unpack())?.and_then(&pick)?;
                contents.taken_by = keeper;
                Some((ReplyTo { slot, number: contents.number }, request))
            })
        };
        self.slots.iter().filter(|slot| is_ours(slot)).filter_map(take).collect()
    }
}

impl Sent {
    pub fn reply<T: DeserializeOwned>(&self) -> Option<Result<T>> {
        (self.slot.database.load(SeqCst) == 0).then(|| self.slot.contents.with(|contents| contents.message.unpack()))?
    }
}

impl Drop for Sent {
    fn drop(&mut self) {
        self.mailbox.withdraw();
    }
}

impl ReplyTo {
    /// A value has the type that the sender of such a request expects.
    pub fn send(&self, reply: Result<impl Serialize>) {
        let message = match &reply {
            Ok(_) => Packed::new(&reply).unwrap_or_default(),
            Err(error) => Packed::with_error(error, Err::<bool, _>),
        };
        self.slot.contents.with(|contents| {
            if contents.number == self.number {
                contents.message = message;
                self.slot.database.store(0, SeqCst);
            }
        });
    }
}
