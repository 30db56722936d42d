//! A member takes its coordinator's place, in its caller's transaction.
//!
//! It merges first, and tells the coordinator last. So a failure leaves the coordinator free to resume or to choose
//! another, and after a crash between the two commits this database alone can try again.

use super::rows;
use crate::keys::{rotations, spare_keys};
use crate::merge::{Origin, TABLES};
use crate::pg::{Deadline, process, report};
use crate::registry::{hand_over, role};
use crate::requests::coordinator::Coordinator;
use crate::requests::{Peer, coordinator};
use crate::shmem::database;
use crate::store::{Tables, deferred_counters, namespaces};
use crate::{merge, settings, store};
use id_gen_core::authority::membership;
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::protocol::take_over::{Offer, Part, Step};
use id_gen_core::protocol::{Call, Reply, Request, unexpected_reply, wire};
use id_gen_core::{Error, Result};

struct Predecessor {
    coordinator: Coordinator,
    authority_id: Option<String>,
    taker: String,
    rotations: Rotations,
}

/// False if it has taken over already.
pub fn take_over() -> Result<bool> {
    role::refuse_on_citus_worker("take over")?;
    let own = hand_over::current()?;
    let is_done = own.has_taken_over && own.hand_over.is_none();
    if is_done && own.is_successor {
        return Ok(false);
    }
    if (deferred_counters::LISTENER.has_work)() {
        let message = "cannot take over in a transaction that has issued numbers from locked counters";
        return Err(Error::wrong_state(message, "Call id_gen.take_over() in a transaction of its own."));
    }
    let Some(Peer::Coordinator(coordinator)) = coordinator::connect_once()? else {
        let hint = "Point id_gen.coordinator at the database to take over from, and call id_gen.hand_over() there.";
        return if is_done { Ok(false) } else { Err(Error::wrong_state("this database has no coordinator", hint)) };
    };
    // A physical copy differs from its original only in its instance. In ASCII, which any coordinator can store.
    let (system, oid) = (process::system_identifier(), process::database().to_u32());
    let taker = format!("{} ({system}/{oid})", settings::instance_id().escape_default());
    let mut predecessor = Predecessor {
        coordinator,
        authority_id: store::membership::coordinator_name()?,
        taker,
        rotations: Rotations::default(),
    };

    let Reply::Offer(offer) = predecessor.ask(Step::Begin)? else { return Err(unexpected_reply()) };
    if rows::has_taken_over(&offer.hand_over_id)? {
        let message = "this database has taken over from that coordinator before, and has moved on since";
        let hint = "Point id_gen.coordinator at the database that grants now.";
        return Err(Error::wrong_state(message, hint));
    }
    // Or a template's copy would later drop the new names with its template's.
    membership::name_copy(&mut Tables)?;
    for (row, key) in &offer.namespaces {
        namespaces::import(row.clone(), *key, None)?;
    }
    rotations::copy_all(&predecessor.rotations)?;
    predecessor.merge_spare_keys(&offer)?;
    TABLES.into_iter().try_for_each(|(table, ..)| predecessor.merge(table, &offer))?;
    rows::take_over(&offer, &predecessor.taker)?;
    predecessor.ask(Step::Finish { hand_over_id: offer.hand_over_id })?;

    database::attach()?.drop_buffers();
    Ok(true)
}

impl Predecessor {
    fn ask(&mut self, step: Step) -> Result<Reply> {
        self.send(step).and_then(|call| self.receive(&call))
    }

    fn send(&mut self, step: Step) -> Result<Call> {
        let requests = vec![Request::TakeOver { taker: self.taker.clone(), step }];
        let call = Call { authority_id: self.authority_id.clone(), rotations: self.rotations.digest.clone(), requests };
        self.coordinator.send(&call).map(|()| call)
    }

    fn receive(&mut self, call: &Call) -> Result<Reply> {
        let mut deadline = Deadline { wait_ms_max: settings::wait_timeout_ms(), meanwhile: &mut || Ok(()) };
        let mut answer = self.coordinator.receive(call, &mut deadline)?;
        if let Some(rotations) = answer.rotations {
            self.rotations = rotations;
        }
        answer.replies.pop().ok_or_else(unexpected_reply)?
    }

    /// A cutover is also how a database leaves 0.2.0, which cannot send them.
    fn merge_spare_keys(&mut self, offer: &Offer) -> Result<()> {
        match self.merge(Part::SpareKeys, offer) {
            Err(error) if wire::is_unknown_to_coordinator(&error) => {
                let message = "the coordinator's id_gen is too old to send its spare keys";
                let hint = "If its table id_gen.id_spare_key has rows, load them here from a dump.";
                report::warn(&Error::warning(message, hint));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// The coordinator reads each page while this database writes the one before.
    fn merge(&mut self, table: Part, offer: &Offer) -> Result<()> {
        if table == Part::Marks {
            merge::require_period_margins()?;
        }
        let read = |after| Step::Read { hand_over_id: offer.hand_over_id.clone(), table, after };
        let mut sent = Some(self.send(read(None))?);
        while let Some(call) = sent {
            let Reply::Page(page) = self.receive(&call)? else { return Err(unexpected_reply()) };
            sent = page.next.map(|after| self.send(read(Some(after)))).transpose()?;
            match table {
                Part::SpareKeys => spare_keys::import(&page.rows)?,
                _ => _ = merge::merge(table, &page.rows, Origin::Predecessor { stamp: &offer.stamp })?,
            }
        }
        Ok(())
    }
}
