//! A client connection to another server, which pgrx lacks. All its waits answer signals.

use super::host_name;
use crate::pg::{Event, text, time, wait};
use id_gen_core::{Error, Result, SqlState};
use pgrx::pg_sys::{WL_SOCKET_READABLE, WL_SOCKET_WRITEABLE};
use pq_sys::*;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::net::IpAddr;
use std::ptr::{null, null_mut};

/// How often a wait calls its `Deadline::meanwhile`, at the least.
const SLEEP_MS: i64 = 100;
const SEVERITY_FIELD: c_int = b'V' as c_int;
const SQLSTATE_FIELD: c_int = b'C' as c_int;
const MESSAGE_FIELD: c_int = b'M' as c_int;

pub type Options = BTreeMap<String, CString>;

/// How long to wait, and what to do meanwhile. An error from `meanwhile` ends the wait.
pub struct Deadline<'a> {
    pub wait_ms_max: i64,
    pub meanwhile: &'a mut dyn FnMut() -> Result<()>,
}

impl Deadline<'_> {
    /// Repeats `sleep`, which gets its longest time, until that returns true.
    pub(super) fn wait(&mut self, end_ms: i64, sleep: impl Fn(i64) -> bool) -> Result<()> {
        while !sleep((end_ms - time::steady_ms()).min(SLEEP_MS)) {
            if time::steady_ms() >= end_ms {
                return Err(Error::transient(format!("no answer came within {} ms", self.wait_ms_max)));
            }
            (self.meanwhile)()?;
        }
        Ok(())
    }
}

/// The options that a connection string sets. The cause of a failure is withheld: it may quote a password.
pub fn parse(conninfo: &CStr) -> Option<Options> {
    // SAFETY: the result is null, or a list that ends in a null keyword and is freed after it is copied.
    unsafe {
        let list = PQconninfoParse(conninfo.as_ptr(), null_mut());
        let options = (!list.is_null()).then(|| {
            (0..)
                .map(|at| &*list.add(at))
                .take_while(|option| !option.keyword.is_null())
                .filter(|option| !option.val.is_null())
                .map(|option| (lossy(option.keyword), CStr::from_ptr(option.val).to_owned()))
                .collect()
        });
        PQconninfoFree(list);
        options
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn lossy(text: *const c_char) -> String {
    // SAFETY: by the contract above.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

pub struct Connection {
    handle: *mut PGconn,
    /// Boxed, as libpq keeps its address.
    was_warned: Box<Cell<bool>>,
}

impl Connection {
    /// `options` name one host. Each of its addresses gets the whole of `deadline`.
    pub fn open(options: &Options, deadline: &mut Deadline) -> Result<Self> {
        let given =
            |name: &str| options.get(name).and_then(|value| value.to_str().ok()).filter(|value| !value.is_empty());
        let is_name =
            |host: &&str| !host.starts_with(['/', '@']) && !host.contains(',') && host.parse::<IpAddr>().is_err();
        let Some(host) = given("host").filter(is_name).filter(|_| given("hostaddr").is_none()) else {
            return Self::open_address(options, deadline);
        };
        let mut outcome = Err(Error::transient("its host name has no address"));
        for address in host_name::addresses(host, deadline)? {
            // The name stays, for TLS and the password file.
            let mut options = options.clone();
            options.insert("hostaddr".into(), text::c_string(address.to_string()));
            outcome = outcome.or_else(|_| Self::open_address(&options, deadline));
        }
        outcome
    }

    fn open_address(options: &Options, deadline: &mut Deadline) -> Result<Self> {
        unsafe extern "C" fn on_notice(was_warned: *mut c_void, notice: *const PGresult) {
            // SAFETY: registered below with this type; libpq passes a valid result.
            unsafe {
                if lossy(PQresultErrorField(notice, SEVERITY_FIELD)) == "WARNING" {
                    (*was_warned.cast::<Cell<bool>>()).set(true);
                }
            }
        }
        let names: Vec<CString> = options.keys().map(text::c_string).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).chain([null()]).collect();
        let values: Vec<_> = options.values().map(|value| value.as_ptr()).chain([null()]).collect();
        let deadline_ms = time::steady_ms() + deadline.wait_ms_max;
        // SAFETY: both lists end in null. libpq takes a null handle as a failed connection.
        unsafe {
            let connection =
                Self { handle: PQconnectStartParams(names.as_ptr(), values.as_ptr(), 0), was_warned: Box::default() };
            PQsetNoticeReceiver(
                connection.handle,
                Some(on_notice),
                std::ptr::from_ref(&*connection.was_warned).cast_mut().cast(),
            );
            let mut awaited = WL_SOCKET_WRITEABLE;
            while PQstatus(connection.handle) != ConnStatusType::CONNECTION_BAD {
                connection.await_socket(awaited, deadline_ms, deadline)?;
                awaited = match PQconnectPoll(connection.handle) {
                    PostgresPollingStatusType::PGRES_POLLING_READING => WL_SOCKET_READABLE,
                    PostgresPollingStatusType::PGRES_POLLING_WRITING => WL_SOCKET_WRITEABLE,
                    PostgresPollingStatusType::PGRES_POLLING_OK if PQsetnonblocking(connection.handle, 1) == 0 => {
                        return Ok(connection);
                    }
                    _ => break,
                };
            }
            Err(connection.failure())
        }
    }

    pub fn query(&mut self, sql: &str, deadline: &mut Deadline) -> Result<String> {
        self.send(sql).and_then(|()| self.receive(deadline))
    }

    /// Starts statements, and does not wait for them. After an error, drop the connection.
    pub fn send(&mut self, sql: &str) -> Result<()> {
        self.was_warned.set(false);
        // SAFETY: the handle is open.
        let is_sent = unsafe { PQsendQuery(self.handle, text::c_string(sql).as_ptr()) } != 0;
        if is_sent { Ok(()) } else { Err(self.failure()) }
    }

    /// The one value that the statements select. After an error, drop the connection.
    ///
    /// A WARNING is an error here: it is all that shows of a commit whose replication wait was cut short.
    pub fn receive(&mut self, deadline: &mut Deadline) -> Result<String> {
        let deadline_ms = time::steady_ms() + deadline.wait_ms_max;
        let mut value = String::new();
        // SAFETY: the handle is open, and each result is cleared before anything can fail.
        unsafe {
            loop {
                let is_sending = PQflush(self.handle) == 1;
                if is_sending || PQisBusy(self.handle) == 1 {
                    let awaited =
                        if is_sending { WL_SOCKET_READABLE | WL_SOCKET_WRITEABLE } else { WL_SOCKET_READABLE };
                    self.await_socket(awaited, deadline_ms, deadline)?;
                    if PQconsumeInput(self.handle) == 0 {
                        return Err(self.failure());
                    }
                    continue;
                }
                let result = PQgetResult(self.handle);
                if result.is_null() {
                    break;
                }
                let outcome = self.read(result);
                PQclear(result);
                value += &outcome?;
            }
        }
        if self.was_warned.get() {
            return Err(Error::transient(
                "it sent a warning, so its commit may not have reached its synchronous standbys",
            ));
        }
        Ok(value)
    }

    /// # Safety
    /// `result` is a result of this connection.
    unsafe fn read(&self, result: *const PGresult) -> Result<String> {
        // SAFETY: by the contract above. A value or field that is missing is null.
        unsafe {
            match PQresultStatus(result) {
                ExecStatusType::PGRES_COMMAND_OK => Ok(String::new()),
                ExecStatusType::PGRES_TUPLES_OK => Ok(lossy(PQgetvalue(result, 0, 0))),
                _ => Err(match lossy(PQresultErrorField(result, SQLSTATE_FIELD)).as_bytes().try_into() {
                    Ok(state) => Error {
                        state: SqlState(state),
                        ..Error::transient(lossy(PQresultErrorField(result, MESSAGE_FIELD)))
                    },
                    Err(_) => self.failure(),
                }),
            }
        }
    }

    fn await_socket(&self, events: u32, deadline_ms: i64, deadline: &mut Deadline) -> Result<()> {
        // SAFETY: the handle is open.
        let socket = unsafe { PQsocket(self.handle) };
        if socket < 0 {
            return Err(self.failure());
        }
        deadline.wait(deadline_ms, |sleep_ms| wait::on_socket(socket, events, sleep_ms, Event::Coordinator))
    }

    fn failure(&self) -> Error {
        // SAFETY: libpq returns a C string for any handle.
        let message = unsafe { lossy(PQerrorMessage(self.handle)) };
        Error::transient(message.lines().next().unwrap_or("the connection broke"))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again. It does not block, and raises no error.
        unsafe { PQfinish(self.handle) }
    }
}
