//! A backend's side of following: it has the keeper ask the coordinator before it trusts the registry here.

use super::client;
use super::message::Message;
use crate::pg::transaction;
use crate::registry::{Namespace, cache, following};
use crate::shmem::database;
use id_gen_core::definition::NAME_BYTES_MAX;
use id_gen_core::{About, Error, Result, SqlState};
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

/// In a follower that has been without a keeper, returns once one has asked for changes. False if this is no follower.
pub fn catch_up() -> Result<bool> {
    if !following::current()?.is_on {
        cache::require_for_quick_path(None);
        return Ok(false);
    }
    let has_asked = &database::attach()?.follower.has_asked;
    cache::require_for_quick_path(Some(has_asked));
    if !has_asked.load(SeqCst) {
        client::send(&Message::Follow(None))?;
    }
    Ok(true)
}

/// A namespace as a caller may use it now.
pub fn namespace(name: &str) -> Result<Rc<Namespace>> {
    let follows = catch_up().about(name)?;
    if !follows || transaction::on_standby() || name.len() > NAME_BYTES_MAX {
        return cache::get(name);
    }
    cache::get(name).or_else(|error| {
        if error.state != SqlState::UNKNOWN {
            return Err(error);
        }
        client::send(&Message::Follow(Some(name.into()))).about(name)?;
        cache::get(name).map_err(|error| match error.state {
            SqlState::UNKNOWN => Error {
                detail: "The coordinator has committed no such namespace either, and only there can it be registered for all.".into(),
                ..error
            },
            _ => error,
        })
    })
}
