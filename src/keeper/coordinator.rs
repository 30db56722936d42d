//! Reaching the database that `id_gen.coordinator` names.

use crate::pg::libpq::{self, Connection, Options, Patience};
use crate::pg::{process, text, time, transaction};
use crate::settings;
use crate::store::membership;
use crate::store::protocol::{Answer, Call};
use id_gen_core::{Error, Result, SqlState};
use std::ffi::CStr;

const CONNECT_MS_MAX: i64 = 2000;
pub const CALL_MS_MAX: i64 = 4000;
const HOST_LISTS: [&str; 3] = ["host", "hostaddr", "port"];

pub enum Reached {
    /// This very database, which is therefore the authority.
    Itself,
    Coordinator(Coordinator),
}

pub struct Coordinator(Connection);

/// Tries each host once, from `next_host` on, and leaves that at the host after the one that answered.
///
/// libpq would do this itself only when it may block: otherwise a silent host holds up the rest for ever.
///
/// A database that `may_be_listed` looks for itself among all the hosts before it settles for another. Or a
/// promoted standby would become a member of its old primary, if that still answers.
pub fn reach(
    conninfo: &CStr,
    database: &CStr,
    may_be_listed: bool,
    next_host: &mut usize,
    meanwhile: &mut dyn FnMut() -> Result<()>,
) -> Result<Reached> {
    let mut options = libpq::parse(conninfo).ok_or_else(|| {
        let hint = "Give a libpq connection string, such as 'host=db1,db2 user=shard', and reload.";
        Error::new(SqlState::WRONG_STATE, "id_gen.coordinator is not a valid connection string", hint)
    })?;
    for (name, value) in
        [("dbname", database), ("target_session_attrs", c"read-write"), ("fallback_application_name", c"id_gen member")]
    {
        options.entry(name.into()).or_insert_with(|| value.into());
    }
    // The one encoding that every database accepts. `greet` then asks for UTF-8 where it can be had.
    options.insert("client_encoding".into(), c"SQL_ASCII".into());
    let seconds = options.get("connect_timeout").and_then(|seconds| seconds.to_str().ok()?.trim().parse::<u16>().ok());
    let wait_ms_max =
        seconds.filter(|seconds| *seconds > 0).map_or(CONNECT_MS_MAX, |seconds| i64::from(seconds) * 1000);

    let hosts = one_host_each(&options);
    let (mut causes, mut first_reached) = (Vec::new(), None);
    for _ in &hosts {
        let host = &hosts[*next_host % hosts.len()];
        *next_host += 1;
        match greet(host, &mut Patience { wait_ms_max, meanwhile }) {
            Ok(other @ Reached::Coordinator(_)) if may_be_listed => first_reached = first_reached.or(Some(other)),
            Ok(reached) => return Ok(reached),
            Err(error) => causes.push(error.message),
        }
        if let Err(error) = meanwhile() {
            return first_reached.ok_or(error);
        }
    }
    first_reached.ok_or_else(|| unreachable(&causes.join("; ")))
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

fn greet(host: &Options, patience: &mut Patience) -> Result<Reached> {
    let mut connection = Connection::open(host, patience)?;
    // Clones share their system identifier and their OIDs, but not a boot ID.
    let sql = "SET LOCAL search_path = pg_catalog, pg_temp;
               SELECT concat(current_setting('id_gen.boot_id', true), oid)
               FROM pg_database, set_config('client_encoding', CASE WHEN getdatabaseencoding() IN ('SQL_ASCII', 'MULE_INTERNAL')
                                                                    THEN 'SQL_ASCII' ELSE 'UTF8' END, false)
               WHERE datname = current_database()";
    if connection.query(sql, patience)? != format!("{}{}", settings::BOOT_ID.get(), process::database().to_u32()) {
        Ok(Reached::Coordinator(Coordinator(connection)))
    } else if transaction::on_standby() {
        Err(Error::passing("it names this standby"))
    } else {
        Ok(Reached::Itself)
    }
}

fn unreachable(cause: &str) -> Error {
    let hint = "Check the coordinator and id_gen.coordinator, then retry.";
    Error::new(SqlState::NOT_IN_TIME, format!("the coordinator is unavailable: {cause}"), hint)
}

impl Coordinator {
    /// After an error, drop the coordinator and reach it again.
    pub fn call(&mut self, call: &Call, patience: &mut Patience) -> Result<Answer> {
        // As hex, the call needs no quoting. The answer is an error of id_gen's own, hint and all, or the replies.
        let sql = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE;
             SELECT id_gen._serve(pg_catalog.decode('{}', 'hex'));
             COMMIT",
            hex::encode(serde_json::json!(call).to_string())
        );
        let json = self.0.query(&sql, patience).map_err(|error| match &error.state.0 {
            b"42501" => Error::new(
                SqlState::NO_PRIVILEGE,
                "the coordinator does not grant to the role in id_gen.coordinator",
                "On the coordinator, call id_gen.grant_member with that role.",
            ),
            b"3F000" | b"42883" => Error::new(
                SqlState::WRONG_STATE,
                "the coordinator's database has no id_gen",
                "Run CREATE EXTENSION id_gen there, or give another dbname in id_gen.coordinator.",
            ),
            _ => unreachable(&error.message),
        })?;
        let answer: Result<Answer> =
            serde_json::from_str(&json).map_err(|_| unreachable("its answer cannot be read"))?;
        if answer.as_ref().is_ok_and(|answer| answer.replies.len() != call.requests.len()) {
            return Err(unreachable("its answer is incomplete"));
        }
        answer
    }
}

/// For a backend, whose waits end by `id_gen.wait_timeout`. None if no coordinator is set.
pub fn reach_once() -> Result<Option<Reached>> {
    let Some(conninfo) = settings::coordinator::get() else { return Ok(None) };
    let database = process::raw_database_name();
    let deadline_ms = time::steady_ms() + settings::wait_timeout_ms();
    let mut within_timeout = || {
        if time::steady_ms() < deadline_ms {
            Ok(())
        } else {
            Err(unreachable("no answer came within id_gen.wait_timeout"))
        }
    };
    reach(&conninfo, &database, membership::joined()?.is_none(), &mut 0, &mut within_timeout).map(Some)
}
