//! What can go wrong.

use super::{POLICIES, World};
use crate::server::Memory;
use id_gen_core::lease::authority::Status;
use rand::RngExt;
use rand::seq::{IndexedMutRandom, IndexedRandom};

impl World {
    pub(super) fn fault(&mut self, server: usize) {
        let (rng, target) = (&mut self.rng, &mut self.servers[server]);
        let message = rng.random_range(0..self.network.len().max(1));
        let fault = match rng.random_range(0..24) {
            0..5 => {
                target.clock.disturb(rng, self.ttl_ms);
                "its clock is disturbed"
            }
            5 => {
                self.authority.clock.disturb(rng, self.ttl_ms);
                "the authority's clock is disturbed"
            }
            6 => {
                target.paused_until_ms = self.true_ms + rng.random_range(0..3 * self.ttl_ms);
                "pauses"
            }
            7 | 8 => {
                target.memory = Memory::default();
                "crashes"
            }
            9 | 10 => {
                target.stop();
                self.beat(server);
                // Otherwise only the keeper left, and shared memory stays.
                if self.rng.random_bool(0.5) {
                    self.servers[server].memory = Memory::default();
                }
                "exits cleanly"
            }
            11 => {
                target.memory.switch = true;
                "is told to switch"
            }
            12 => {
                target.policy = *POLICIES.choose(rng).unwrap();
                target.memory.segments.advance(rng.random_range(0..10));
                "gets a new policy, and its segments are advanced"
            }
            13 | 14 => {
                let Some(row) = self.authority.workers.choose_mut(rng) else { return };
                match row.status {
                    Status::Disabled => row.status = Status::Expired,
                    _ if rng.random_bool(0.3) => row.token = "edited".into(),
                    _ => row.status = Status::Disabled,
                }
                "a DBA edits a worker"
            }
            15 | 16 if !self.held_back.is_empty() => {
                self.network.insert(0, self.held_back.swap_remove(rng.random_range(0..self.held_back.len())));
                "a message turns up"
            }
            _ if self.network.is_empty() => return,
            15..20 => {
                self.held_back.push(self.network.remove(message));
                "a message is held back"
            }
            20 | 21 => {
                self.network.remove(message);
                "a message is lost"
            }
            _ => {
                self.network.push(self.network[message].clone());
                "a message is duplicated"
            }
        };
        self.trace(server, format_args!("{fault}"));
    }
}
