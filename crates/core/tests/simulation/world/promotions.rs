//! The coordinator's failovers.

use super::{SKIP_WIDE, World};
use crate::ledger::Event;
use crate::segments::Segments;
use crate::server::{Memory, Role};
use id_gen_core::authority::storage::{Namespace, Storage};
use id_gen_core::authority::{self, member};
use id_gen_core::protocol::Reply;
use rand::RngExt;

impl World {
    pub(super) fn fail_over(&mut self) {
        self.coordinator.promote(self.true_ms, self.ttl_ms, &mut self.ledger.tally);
        for server in self.servers.iter_mut().filter(|server| matches!(server.role, Role::Authority)) {
            server.memory = Memory::default();
        }
        if self.coordinator.database.failover_skip == SKIP_WIDE && self.rng.random_bool(0.5) {
            self.issue_and_fail_over_again();
        }
    }

    /// The promoted standby issues, and dies before any member has found it. Another, which never followed it, is
    /// promoted from the same marks. Only chance keeps the two apart.
    fn issue_and_fail_over_again(&mut self) {
        let database = self.coordinator.database.at(self.coordinator.clock.read(self.true_ms));
        let (same_marks, numbers) = (database.tables.clone(), database.numbers());
        let (period, mut segments) = (numbers.period_now(), Segments::default());
        segments.call(period, 1, &mut self.ledger);
        let need = segments.next_need(0, self.true_ms).unwrap();
        let request = member::segment_request(database, &numbers, need, "short-lived").unwrap();
        if let Ok(Reply::Range(Some(range))) = database.savepoint(|database| authority::serve(database, &request)) {
            segments.apply(0, period, range, self.true_ms, &mut self.ledger);
            while segments.call(period, 1, &mut self.ledger) {}
            self.ledger.tally.note(Event::SecondPromotion);
        }
        database.tables = same_marks;
        database.timeline += 1;
    }
}
