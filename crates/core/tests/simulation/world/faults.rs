//! What can go wrong.

use super::{POLICIES, World};
use crate::segments::Segments;
use crate::server::{Memory, Role, Setting};
use id_gen_core::authority::marks;
use id_gen_core::authority::storage::Storage;
use id_gen_core::authority::worker::Status;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

impl World {
    pub(super) fn fault(&mut self, server: usize) {
        let (rng, target) = (&mut self.rng, &mut self.servers[server]);
        let message = rng.random_range(0..self.network.len().max(1));
        let fault = match rng.random_range(0..29) {
            24 | 25 => {
                self.fail_over();
                "the coordinator fails over"
            }
            26..29 if target.setting != target.role.right_setting() => {
                target.setting = target.role.right_setting();
                "gets its setting back"
            }
            26 => {
                let wrong = [Setting::Unset, Setting::Itself, Setting::Stranger, Setting::MemberOfStranger];
                target.setting = match &target.role {
                    Role::Authority => Setting::Itself,
                    // Until it has joined, it is free to follow its setting.
                    Role::Member(database) if database.tables.joined.is_none() => return,
                    Role::Member(_) | Role::Standby => *wrong.choose(rng).unwrap(),
                };
                "gets another setting"
            }
            27 | 28 => return,
            0..5 => {
                target.clock.disturb(rng, self.ttl_ms);
                "its clock is disturbed"
            }
            // The margins after lost WAL are reckoned by this clock.
            5 if self.coordinator.standby.is_some() => return,
            5 => {
                self.coordinator.clock.disturb(rng, self.ttl_ms);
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
                self.with_segments(server, Segments::give_back);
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
                let advanced = target.memory.segments.advance(rng.random_range(0..10));
                if let Some((period, past)) = advanced.filter(|_| !matches!(target.role, Role::Standby)) {
                    let database = self.database_of(server);
                    let numbers = database.numbers();
                    let _locked = database.savepoint(|database| marks::lift(database, &numbers, period, past));
                }
                "gets a new policy, and its segments are advanced"
            }
            13 | 14 => {
                // Setting a lease in doubt to EXPIRED would waive its margin.
                let database = &mut self.coordinator.database;
                let rows = database.tables.workers.values().filter(|row| !database.is_in_doubt(row));
                let Some(worker_id) = rows.map(|row| row.worker_id).choose(rng) else { return };
                let row = database.tables.workers.get_mut(&worker_id).unwrap();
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
