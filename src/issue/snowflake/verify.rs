//! A member's check that it defines a namespace as its coordinator does.

use crate::registry::{Namespace, role};
use crate::requests::{Message, client};
use crate::settings::coordinator;
use id_gen_core::Result;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::SeqCst;

/// A lease is for a layout, and names no namespace; so a member has each compared once by itself.
pub fn agree_with_coordinator(namespace: &Namespace) -> Result<()> {
    if !role::has_coordinator()? {
        return Ok(());
    }
    // An uncommitted namespace has no slot, and is refused on a member.
    let Some(slot) = namespace.slot()? else { return Ok(()) };
    let setting = foldhash::quality::FixedState::default().hash_one(coordinator::get()) | 1;
    if slot.verified_under.load(SeqCst) != setting {
        client::send(&Message::Verify(namespace.name().into()))?;
        slot.verified_under.store(setting, SeqCst);
    }
    Ok(())
}
