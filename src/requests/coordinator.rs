//! Connecting to the database that `id_gen.coordinator` names, or else Citus's metadata.

use crate::pg::net::libpq::{Connection, Options};
use crate::pg::{Deadline, libpq, process, text, time, transaction};
use crate::registry::{citus, hand_over, role};
use crate::settings::{self, coordinator};
use crate::store::membership;
use id_gen_core::protocol::{Answer, Call, Request, unavailable, wire};
use id_gen_core::{Error, Result, SqlState};
use std::ffi::CStr;

const CONNECT_MS_MAX: i64 = 2000;
pub const CALL_MS_MAX: i64 = 4000;
/// The `application_name` by which a primary tells its standbys from members.
pub const STANDBY_APPLICATION: &CStr = c"id_gen standby";
const HOST_LISTS: [&str; 3] = ["host", "hostaddr", "port"];

/// What `id_gen.coordinator` leads to.
pub enum Peer {
    /// This very database, which is therefore the authority.
    Itself,
    Coordinator(Coordinator),
}

pub struct Coordinator(Connection);

/// How to reach the coordinator; none if this database has not been given one. It needs a transaction.
pub fn address() -> Result<Option<Options>> {
    let Some(conninfo) = coordinator::get() else {
        return role::has_coordinator()?.then(citus::coordinator).transpose();
    };
    libpq::parse(&conninfo).map(Some).ok_or_else(|| {
        let hint = "Give a libpq connection string, such as 'host=db1,db2 user=shard', and reload.";
        Error::wrong_state("id_gen.coordinator is not a valid connection string", hint)
    })
}

/// Tries each host once, from `next_host` on, and leaves that at the host after the one that answered.
///
/// libpq would do this itself only when it may block: otherwise a silent host holds up the rest for ever.
///
/// A database that `may_be_listed` looks for itself among all the hosts before it settles for another. Or a
/// promoted standby would become a member of its old primary, if that still answers.
pub fn connect(
    mut options: Options,
    database: &CStr,
    may_be_listed: bool,
    next_host: &mut usize,
    meanwhile: &mut dyn FnMut() -> Result<()>,
) -> Result<Peer> {
    let application = if transaction::on_standby() { STANDBY_APPLICATION } else { c"id_gen member" };
    for (name, value) in
        [("dbname", database), ("target_session_attrs", c"read-write"), ("fallback_application_name", application)]
    {
        options.entry(name.into()).or_insert_with(|| value.into());
    }
    // The one encoding that every database accepts. Calls and answers are in ASCII.
    options.insert("client_encoding".into(), c"SQL_ASCII".into());
    let seconds = options.get("connect_timeout").and_then(|seconds| seconds.to_str().ok()?.trim().parse::<u16>().ok());
    let wait_ms_max =
        seconds.filter(|seconds| *seconds > 0).map_or(CONNECT_MS_MAX, |seconds| i64::from(seconds) * 1000);

    let hosts = one_host_each(&options);
    let (mut causes, mut first_other) = (Vec::new(), None);
    for _ in &hosts {
        let host = &hosts[*next_host % hosts.len()];
        *next_host += 1;
        match connect_to_host(host, &mut Deadline { wait_ms_max, meanwhile }) {
            Ok(other @ Peer::Coordinator(_)) if may_be_listed => first_other = first_other.or(Some(other)),
            Ok(peer) => return Ok(peer),
            Err(error) => causes.push(error.message),
        }
        if meanwhile().is_err() {
            break;
        }
    }
    first_other.ok_or_else(|| unavailable(&causes.join("; ")))
}

fn one_host_each(options: &Options) -> Vec<Options> {
    let list =
        |name: &str| options.get(name).map_or(Vec::new(), |list| list.as_bytes().split(|byte| *byte == b',').collect());
    let count = HOST_LISTS.iter().map(|name| list(name).len()).max().unwrap_or(0).max(1);
    let host = |at| {
        let mut options = options.clone();
        // A single port serves every host; any other mismatch is left for libpq to name.
        for name in HOST_LISTS.into_iter().filter(|name| list(name).len() == count) {
            options.insert(name.into(), text::c_string(list(name)[at]));
        }
        options
    };
    (0..count).map(host).collect()
}

fn connect_to_host(host: &Options, deadline: &mut Deadline) -> Result<Peer> {
    let mut connection = Connection::open(host, deadline)?;
    // Clones share their system identifier and their OIDs, but not a boot ID.
    let sql = "SET LOCAL search_path = pg_catalog, pg_temp;
               SELECT concat(current_setting('id_gen.boot_id', true), oid) FROM pg_database WHERE datname = current_database()";
    if connection.query(sql, deadline)? != format!("{}{}", settings::BOOT_ID.get(), process::database().to_u32()) {
        Ok(Peer::Coordinator(Coordinator(connection)))
    } else if transaction::on_standby() {
        Err(Error::transient("it names this standby"))
    } else {
        Ok(Peer::Itself)
    }
}

impl Coordinator {
    /// After an error, drop the coordinator and connect again.
    pub fn call(&mut self, call: &Call, deadline: &mut Deadline) -> Result<Answer> {
        self.send(call).and_then(|()| self.receive(call, deadline))
    }

    /// `call`, for a backend with one request.
    pub fn ask(&mut self, request: Request) -> Result<Answer> {
        let call =
            Call { authority_id: membership::coordinator_name()?, rotations: String::new(), requests: vec![request] };
        self.call(&call, &mut Deadline { wait_ms_max: settings::wait_timeout_ms(), meanwhile: &mut || Ok(()) })
    }

    /// The first half of `call`.
    pub fn send(&mut self, call: &Call) -> Result<()> {
        // As hex, the call needs no quoting. The answer is an error of id_gen's own, hint and all, or the replies.
        let sql = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
             SELECT id_gen._serve(pg_catalog.decode('{}', 'hex'));
             COMMIT",
            hex::encode(wire::encode_call(call))
        );
        self.0.send(&sql).map_err(|error| unavailable(&error.message))
    }

    pub fn receive(&mut self, call: &Call, deadline: &mut Deadline) -> Result<Answer> {
        let json = self.0.receive(deadline).map_err(|error| match &error.state.0 {
            b"42501" => Error::new(
                SqlState::NO_PRIVILEGE,
                "the coordinator does not grant to the role in id_gen.coordinator",
                "On the coordinator, call id_gen.grant_member with that role.",
            ),
            b"3F000" | b"42883" => Error::wrong_state(
                "the coordinator's database has no id_gen",
                "Run CREATE EXTENSION id_gen there, or give another dbname in id_gen.coordinator.",
            ),
            _ => unavailable(&error.message),
        })?;
        wire::decode_answer(&json, call)
    }
}

/// For a backend, whose waits end by `id_gen.wait_timeout`. None if no coordinator is set.
pub fn connect_once() -> Result<Option<Peer>> {
    let Some(address) = address()? else { return Ok(None) };
    let database = process::raw_database_name();
    let deadline_ms = time::steady_ms() + settings::wait_timeout_ms();
    let mut within_timeout = || {
        if time::steady_ms() < deadline_ms {
            Ok(())
        } else {
            Err(Error::transient("no answer came within id_gen.wait_timeout"))
        }
    };
    connect(address, &database, membership::joined()?.is_none(), &mut 0, &mut within_timeout).map(Some)
}

/// Why this database does not grant for itself; none if it does. It may connect, as a database joins only at its first grant.
pub fn why_member() -> Result<Option<String>> {
    if membership::joined()?.is_some() {
        return Ok(Some("it has joined one".into()));
    }
    let is_other = !hand_over::current()?.is_successor && matches!(connect_once()?, Some(Peer::Coordinator(_)));
    Ok(is_other.then(|| "id_gen.coordinator names another database".into()))
}
