//! This database as the authority. The core crate decides; `Tables` locks, reads and writes for it.

use super::{Tables, log, namespaces};
use crate::pg::process::data_directory::{self, History};
use crate::pg::{guc, process, time, transaction, transaction_end, wait};
use crate::registry::{self, Registration, stored_rotations};
use id_gen_core::authority::membership::is_unnamed_copy;
use id_gen_core::authority::stamp::Stamp;
use id_gen_core::authority::storage::{Environment, Storage};
use id_gen_core::log::Entry;
use id_gen_core::protocol::rotations::Rotations;
use id_gen_core::protocol::{Answer, Call, RegistryRow, Request};
use id_gen_core::{Key, Result};

/// Answers a member.
pub fn answer(call: Call<Result<Request>>) -> Result<Answer> {
    // Whatever the member's role sets: a grant must be durable, a cut-short wait for that must show, and
    // a locked row must not hold up the other requests.
    guc::set_for_transaction(c"client_min_messages", c"warning");
    guc::set_for_transaction(c"lock_timeout", c"50ms");
    guc::set_for_transaction(c"id_gen.wait_timeout", c"50ms");
    let (rotations, known) = (transaction::attempt(stored_rotations::held)?, call.rotations.clone());
    let only = |is_kind: fn(&Request) -> bool| call.requests.iter().flatten().all(is_kind);
    if only(|request| matches!(request, Request::Heartbeat(_) | Request::Follow { .. } | Request::GiveUp { .. }))
        && !is_unnamed_copy(&mut Tables)?
    {
        // An absent standby must not make the members look silent.
        guc::set_for_transaction(c"synchronous_commit", c"off");
    } else if only(|request| matches!(request, Request::Reserve(_) | Request::Lease { .. })) {
        transaction_end::require_late_replicated_commit();
    } else {
        guc::set_for_transaction(c"synchronous_commit", c"on");
    }
    let mut answer = id_gen_core::authority::answer(&mut Tables, call)?;
    answer.rotations = (known != rotations.digest).then(|| Rotations::clone(&rotations));
    Ok(answer)
}

fn stamp(History { copy, crash }: History) -> Result<String> {
    let table = registry::namespaces_table()?.0.to_u32();
    Ok(Stamp { timeline: &process::timeline(), table, copy: &copy, crash: &crash }.to_string())
}

/// For what no crash can put in doubt.
pub fn stamp_across_crashes() -> Result<String> {
    stamp(History { crash: String::new(), ..data_directory::history() })
}

impl Environment for Tables {
    fn now_ms(&self) -> i64 {
        time::now_ms()
    }

    fn stamp(&self) -> Result<String> {
        stamp(data_directory::history())
    }
}

impl Storage for Tables {
    fn find_namespace(&mut self, name: &str) -> Result<Option<Registration>> {
        registry::find(name)
    }

    fn export_namespaces(&mut self) -> Result<Vec<(RegistryRow, Option<Key>)>> {
        let with_key = |registration: Registration| {
            let key = registration.key()?;
            Ok((namespaces::exported(registration.row), key))
        };
        registry::all()?.into_iter().map(with_key).collect()
    }

    fn wait_for_turn(&mut self, namespace: &Registration) {
        namespace.registry.wait_in_line(namespace.incarnation as u32);
    }

    fn write_log(&mut self, entry: &Entry) -> Result<()> {
        log::write(entry)
    }

    fn savepoint<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        wait::check_for_interrupts();
        transaction::attempt(|| work(self))
    }
}
