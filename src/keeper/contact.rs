//! What a member's keeper says to its coordinator unasked: a heartbeat, and a follower's poll for changes.

use super::main_loop::Keeper;
use super::round::while_waiting;
use crate::fleet::follower::Follower;
use crate::fleet::link::Standing;
use crate::pg::{Deadline, time, transaction};
use crate::registry::{self, cache, citus, following};
use crate::requests::coordinator::CALL_MS_MAX;
use crate::requests::{Message, pick};
use crate::settings::{self, coordinator};
use id_gen_core::Result;
use id_gen_core::authority::membership::Route;
use id_gen_core::protocol::fleet::Heartbeat;
use id_gen_core::protocol::{Reply, Request};
use std::sync::atomic::Ordering::SeqCst;

/// Half of the 2 s within which a change applies.
const POLL_EVERY_MS: i64 = 1000;
const HEARTBEAT_EVERY_MS: i64 = 5000;
const GIVE_UP_MS_MAX: i64 = 500;

#[derive(Default)]
pub struct Contact {
    polled_at_ms: Option<i64>,
    /// The last one that was answered, and when.
    heartbeat: Option<(Heartbeat, i64)>,
    follower: Follower,
    /// As of the last poll.
    pub is_member: bool,
}

impl Keeper {
    /// True if a caller was waiting for it.
    pub(super) fn contact_coordinator(&mut self) -> bool {
        let callers = self.database.mailbox().collect(pick!(Message::Follow(name) => name));
        let is_recent = |at_ms: i64| time::since_ms(at_ms) < POLL_EVERY_MS;
        if callers.is_empty() && self.contact.polled_at_ms.is_some_and(is_recent) {
            return false;
        }

        let outcome = self.poll(callers.iter().filter_map(|(_, name)| name.clone()).collect());
        self.contact.polled_at_ms = Some(time::steady_ms());

        let (state, follower) = (&self.database.follower, &self.contact.follower);
        state.failure.record(outcome.as_ref().err().or(follower.failures.values().next()));
        state.has_asked.store(outcome != Ok(false), SeqCst);
        let had_callers = !callers.is_empty();
        for (reply_to, name) in callers {
            // In an outage, a caller goes on with the namespaces that are here.
            let failure = name.and_then(|name| outcome.as_ref().err().or(follower.failures.get(&name)));
            reply_to.send(failure.cloned().map_or(Ok(true), Err));
        }
        if had_callers {
            self.database.progress.wake_all();
        }
        had_callers
    }

    /// False if this database does not follow.
    fn poll(&mut self, names: Vec<String>) -> Result<bool> {
        if !citus::is_loaded() && !coordinator::is_set() {
            self.contact = Contact::default();
            return Ok(false);
        }
        let read = transaction::run(|| {
            let Ok(registry) = registry::namespaces_table() else { return Ok(None) };
            cache::watch(registry.0);
            Ok(Some((Standing::read()?, following::current()?)))
        })?;
        let Some((standing, following)) = read else {
            self.contact = Contact::default();
            return Ok(false);
        };
        if !following.is_on {
            self.contact.follower = Follower::default();
        }
        // A heartbeat must not be what makes a database a member.
        self.contact.is_member =
            following.is_on || coordinator::is_set() && (standing.joined.is_some() || self.link.is_for_standby());
        let heartbeat = Heartbeat {
            instance_id: self.instance_id.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            datacenter_code: settings::DATACENTER_CODE.get(),
            region_code: self.region_code.clone(),
            follows: following.is_on,
            own_namespaces: Vec::new(),
        };
        let is_known =
            |(last, at_ms): &(Heartbeat, i64)| *last == heartbeat && time::since_ms(*at_ms) < HEARTBEAT_EVERY_MS;
        let is_due = !self.contact.heartbeat.as_ref().is_some_and(is_known);
        let mut requests = Vec::from_iter(is_due.then_some(Request::Heartbeat(heartbeat)));
        requests.extend(following.is_on.then(|| self.contact.follower.request(names)));
        if !self.contact.is_member || requests.is_empty() {
            return Ok(false);
        }
        let outcome = self.exchange(&standing, requests);
        if outcome.is_ok() && is_due && self.contact.is_member && !self.database.follower.has_given_up.load(SeqCst) {
            let has_given_up = self.give_up_segments(&standing, false).is_ok();
            self.database.follower.has_given_up.store(has_given_up, SeqCst);
        }
        match outcome {
            Err(error) if following.is_on => Err(error),
            _ => Ok(following.is_on),
        }
    }

    /// For a keeper that leaves with its server or its database.
    pub(super) fn give_up_all_segments(&mut self) {
        if self.link.is_remote() && self.held_namespaces().next().is_some() {
            let outcome = transaction::run(Standing::read).and_then(|standing| self.give_up_segments(&standing, true));
            self.database.follower.has_given_up.store(outcome.is_ok(), SeqCst);
        }
    }

    /// Tells the coordinator which counters this database has no segment of, so that they can have a horizon there.
    fn give_up_segments(&mut self, standing: &Standing, drops_buffers: bool) -> Result<()> {
        let token = rand::random();
        let send = |keeper: &mut Self, kept| {
            let request = Request::GiveUp { instance_id: keeper.instance_id.clone(), token, kept };
            let mut deadline = Deadline { wait_ms_max: GIVE_UP_MS_MAX, meanwhile: &mut || Ok(()) };
            let (_, answer) = keeper.link.ask(standing, vec![request], &mut deadline)?;
            answer.replies.into_iter().try_for_each(|reply| reply.map(drop))
        };
        send(self, None)?;
        if drops_buffers {
            self.database.drop_buffers();
        }
        let kept = self.held_namespaces().collect();
        send(self, Some(kept))
    }

    /// In a buffer, or in a session's cache.
    fn held_namespaces(&self) -> impl Iterator<Item = String> {
        let held = self.database.used_namespaces().filter(|slot| slot.view.floor() < slot.buffer.high_water());
        held.map(|slot| slot.key().name.to_string())
    }

    fn exchange(&mut self, standing: &Standing, requests: Vec<Request>) -> Result<()> {
        let database = self.database;
        let mut deadline = Deadline { wait_ms_max: CALL_MS_MAX, meanwhile: &mut || while_waiting(&database, true) };
        let exchange = self.link.route(&self.database_name, standing, deadline.meanwhile).and_then(|route| {
            (route == Route::Remote).then(|| self.link.ask(standing, requests, &mut deadline)).transpose()
        });
        database.coordinator_failure.record(exchange.as_ref().err());
        let Some((call, answer)) = exchange? else {
            self.contact.is_member = false;
            database.follower.current_at_ms.store(time::steady_ms(), SeqCst);
            return Ok(());
        };
        for (request, reply) in call.requests.into_iter().zip(answer.replies) {
            match (request, reply) {
                (Request::Heartbeat(heartbeat), _) => {
                    // Even if it was refused, as by a coordinator that is not upgraded yet.
                    self.contact.heartbeat = Some((heartbeat, time::steady_ms()));
                }
                (_, Ok(Reply::Changes(changes))) if self.link.is_for_standby() => {
                    self.contact.follower.apply_on_standby(&database, changes)?;
                }
                (_, Ok(Reply::Changes(changes))) => {
                    let joins = standing.joined.is_none().then_some(answer.authority_id.as_str());
                    self.contact.follower.apply(&database, changes, self.link.rotations(), joins)?;
                }
                (_, reply) => drop(reply?),
            }
        }
        Ok(())
    }
}
