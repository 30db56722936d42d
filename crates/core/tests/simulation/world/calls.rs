//! A keeper's round trip, in the steps that the extension takes.

use super::World;
use crate::database::Database;
use crate::ledger::{Event, Ledger};
use crate::segments::Segments;
use crate::server::{Role, Setting};
use id_gen_core::Result;
use id_gen_core::authority::membership::{self, Route, Target};
use id_gen_core::authority::storage::Storage;
use id_gen_core::authority::{self, member};
use id_gen_core::protocol::{Answer, Call, Reply, Request, wire};
use std::mem::take;

#[derive(Clone, Debug)]
pub struct Message {
    /// The server that it comes from or goes to.
    pub server: usize,
    /// Pairs an answer with its call, as the connection that carries both does.
    number: u64,
    to: Setting,
    call: Call,
    /// None on the way there.
    answer: Option<Answer>,
}

impl World {
    /// The tables that a server's own statements see.
    pub(super) fn database_of(&mut self, server: usize) -> &mut Database {
        let server = &mut self.servers[server];
        match &mut server.role {
            Role::Member(database) => database.at(server.clock.read(self.true_ms)),
            Role::Authority | Role::Standby => self.coordinator.database.at(self.coordinator.clock.read(self.true_ms)),
        }
    }

    pub(super) fn beat(&mut self, server: usize) {
        self.beats += 1;
        let (number, ring, keeper) = (self.beats, self.ring, &mut self.servers[server]);
        let lease = keeper.next_request(number, self.true_ms);
        let need = keeper.memory.segments.next_need(number, keeper.clock.read(self.true_ms));
        let (name, to, is_standby) = (keeper.name.clone(), keeper.setting, matches!(keeper.role, Role::Standby));

        let database = self.database_of(server);
        let numbers = database.numbers();
        let lease = lease.map(|request| member::lease_request(database, ring, request).unwrap());
        let segment = need.map(|need| member::segment_request(database, &numbers, need, &name).unwrap());
        let authority_id = membership::expected_authority(database, is_standby).unwrap();
        let call =
            Call { authority_id, rotations: String::new(), requests: lease.into_iter().chain(segment).collect() };
        if call.requests.is_empty() {
            return;
        }
        let target = match to {
            Setting::Unset => Target::Unset,
            Setting::Itself => Target::Itself,
            Setting::Coordinator | Setting::Stranger | Setting::MemberOfStranger => Target::Other,
        };
        match membership::route(target, database.tables.joined.is_some(), is_standby) {
            Ok(Route::Remote) => self.network.push(Message { server, number, to, call, answer: None }),
            Ok(Route::Local) => {
                let before = database.tables.clone();
                let serve = |request| self.serve_locally(server, request);
                let answer = Answer {
                    authority_id: String::new(),
                    rotations: None,
                    replies: call.requests.iter().map(serve).collect(),
                };
                if let Role::Authority = self.servers[server].role {
                    self.coordinator.check_leases(&before, &call, &answer, &mut self.ledger.tally);
                    self.coordinator.check_used_time_is_spent(&self.ledger);
                }
                self.network.push(Message { server, number, to, call, answer: Some(answer) });
            }
            Err(_) => self.ledger.tally.note(Event::SelfGrantRefused),
        }
    }

    fn serve_locally(&mut self, server: usize, request: &Request) -> Result<Reply> {
        self.with_segments(server, |segments, database, _| {
            database.savepoint(|database| {
                let reply = authority::serve(database, request)?;
                if let (Request::Reserve(reservation), Reply::Range(Some(range))) = (request, &reply) {
                    segments.note_tail(database, reservation.period, *range)?;
                }
                Ok(reply)
            })
        })
    }

    /// Runs `work` on a server's buffer and its own tables.
    pub(super) fn with_segments<T>(
        &mut self,
        server: usize,
        work: impl FnOnce(&mut Segments, &mut Database, &mut Ledger) -> T,
    ) -> T {
        let (mut segments, mut ledger) = (take(&mut self.servers[server].memory.segments), take(&mut self.ledger));
        let outcome = work(&mut segments, self.database_of(server), &mut ledger);
        (self.servers[server].memory.segments, self.ledger) = (segments, ledger);
        outcome
    }

    pub(super) fn deliver(&mut self, place: usize) {
        let mut message = self.network.remove(place);
        if self.is_paused(message.server) {
            return self.network.push(message);
        }
        self.trace(message.server, format_args!("{message:?} arrives"));
        match message.answer.take() {
            Some(answer) => self.receive(&message, answer),
            None => match self.answer(message.to, &message.call) {
                Ok(answer) => self.network.push(Message { answer: Some(answer), ..message }),
                Err(refusal) => {
                    assert_ne!(message.to, Setting::Coordinator, "{refusal}");
                    self.ledger.tally.note(Event::StrangerRefused);
                }
            },
        }
    }

    fn answer(&mut self, to: Setting, call: &Call) -> Result<Answer> {
        let before = self.coordinator.database.tables.clone();
        let database = match to {
            Setting::Stranger => self.stranger.at(self.true_ms),
            Setting::MemberOfStranger => self.member_of_stranger.at(self.true_ms),
            _ => self.coordinator.database.at(self.coordinator.clock.read(self.true_ms)),
        };
        let answer = if self.uses_json {
            let received = wire::decode_call(wire::encode_call(call).as_bytes()).unwrap();
            wire::decode_answer(&wire::encode_answer(&authority::answer(database, received)), call)
        } else {
            let requests = call.requests.iter().cloned().map(Ok).collect();
            authority::answer(
                database,
                Call { authority_id: call.authority_id.clone(), rotations: String::new(), requests },
            )
        }?;
        for (request, reply) in call.requests.iter().zip(&answer.replies) {
            match reply {
                Ok(reply) => assert!(request.admits(reply), "{reply:?} answers {request:?}"),
                Err(failure) => assert!(failure.message.contains("lock"), "{request:?} failed: {failure}"),
            }
        }
        if to == Setting::Coordinator {
            self.coordinator.check_leases(&before, call, &answer, &mut self.ledger.tally);
            self.coordinator.check_used_time_is_spent(&self.ledger);
        }
        Ok(answer)
    }

    fn receive(&mut self, message: &Message, answer: Answer) {
        let Message { server, number, ref call, .. } = *message;
        let is_remote = !matches!(message.to, Setting::Unset | Setting::Itself);
        for (request, mut reply) in call.requests.iter().zip(answer.replies) {
            if is_remote && !matches!(self.servers[server].role, Role::Standby) {
                let accept =
                    |database: &mut Database| member::accept(database, call, &answer.authority_id, request, reply?);
                reply = self.database_of(server).savepoint(accept);
            }
            let keeper = &mut self.servers[server];
            match (request, reply) {
                (Request::Lease { request, .. }, Ok(Reply::Lease(reply))) => {
                    keeper.apply(request, reply, self.true_ms, &mut self.ledger);
                }
                (Request::Reserve(reservation), Ok(Reply::Range(range))) => {
                    let range = range.expect("no schedule uses the capacity up");
                    let clock_ms = keeper.clock.read(self.true_ms);
                    keeper.memory.segments.apply(number, reservation.period, range, clock_ms, &mut self.ledger);
                }
                (_, reply) => {
                    reply.expect_err("a reply is of its request's kind");
                    self.ledger.tally.note(Event::RequestFailed);
                }
            }
        }
    }
}
