//! A further key of a hidden namespace, and which ones it may take.

use crate::Key;
use crate::definition::Definition;
use crate::{Error, Result, SqlState};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Each one makes the text of every later ID slower.
pub const ROTATIONS_MAX: usize = 32;
/// One part in this many of the domain must lie above a boundary. Its key then takes at most as many steps of cycle
/// walking, on average.
const STEPS_MAX: u128 = 16;

/// IDs above `boundary` are hidden under `key` too.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    pub boundary: i64,
    pub key: Key,
}

impl Rotation {
    pub(super) fn least_id(&self) -> u128 {
        (i128::from(self.boundary) + 1) as u128
    }
}

impl fmt::Debug for Rotation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Rotation").field("boundary", &self.boundary).finish_non_exhaustive()
    }
}

/// Whether a namespace that has had the `earlier` rotations may have one more, at `boundary`.
pub fn check_next(definition: &Definition, earlier: &[Rotation], boundary: i64) -> Result<()> {
    const ANOTHER: &str = "Register another namespace, which gets a key of its own.";
    let Some(domain) = definition.hidden_domain() else {
        let hint = "Rotate the key of a namespace whose IDs are hidden.";
        return Err(Error::new(SqlState::WRONG_KIND, "its IDs are not hidden, so it has no key", hint));
    };
    if earlier.len() >= ROTATIONS_MAX {
        let message = format!("its key cannot be rotated more than {ROTATIONS_MAX} times");
        return Err(Error::wrong_state(message, ANOTHER));
    }
    let least = earlier.last().map_or(0, |last| last.boundary.saturating_add(1));
    if boundary < least {
        return Err(Error::wrong_state(
            format!("the boundary {boundary} of a rotation is below {least}"),
            "Restore all of the namespace's keys from one dump.",
        ));
    }
    let above = domain.size().saturating_sub(boundary as u128 + 1);
    if boundary >= definition.kind.id_max() || above < domain.size() / STEPS_MAX {
        return Err(Error::new(SqlState::USED_UP, format!("too few IDs lie above {boundary} for a new key"), ANOTHER));
    }
    Ok(())
}

pub(crate) fn check(definition: &Definition, rotations: &[Rotation]) -> Result<()> {
    rotations
        .iter()
        .enumerate()
        .try_for_each(|(count, next)| check_next(definition, &rotations[..count], next.boundary))
}
