//! Looking up a host's addresses within a deadline. The system's resolver, which libpq would call, cannot be
//! interrupted, so it runs in a thread that touches nothing of PostgreSQL's.

use super::libpq::Deadline;
use crate::pg::{Event, Local, time, wait};
use id_gen_core::{Error, Result, quoted};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::thread::{self, JoinHandle};

type Lookup = JoinHandle<io::Result<Vec<IpAddr>>>;

/// A lookup that outlasts one wait serves the next, so that threads do not pile up behind a silent resolver.
static LOOKUPS: Local<RefCell<BTreeMap<String, Lookup>>> = Local::new(RefCell::new(BTreeMap::new()));

pub fn addresses(host: &str, deadline: &mut Deadline) -> Result<Vec<IpAddr>> {
    let failure = |cause: String| Error::transient(format!("looking up host {} failed: {cause}", quoted(host)));
    if !LOOKUPS.borrow().contains_key(host) {
        LOOKUPS.borrow_mut().insert(host.into(), start(host.into()).map_err(|cause| failure(cause.to_string()))?);
    }
    let is_finished = || LOOKUPS.borrow().get(host).is_some_and(Lookup::is_finished);
    let sleep = |sleep_ms| wait::until(sleep_ms, 1000, Event::Coordinator, is_finished);
    deadline.wait(time::steady_ms() + deadline.wait_ms_max, sleep).map_err(|error| failure(error.message))?;
    let outcome = LOOKUPS.borrow_mut().remove(host).and_then(|lookup| lookup.join().ok());
    outcome.unwrap_or(Err(io::ErrorKind::Interrupted.into())).map_err(|cause| failure(cause.to_string()))
}

fn start(host: String) -> io::Result<Lookup> {
    let look_up = move || Ok((host, 0).to_socket_addrs()?.map(|address| address.ip()).collect());
    // SAFETY: both sets are filled before they are read. The thread inherits the full mask, so PostgreSQL's signal
    // handlers still run only in this one.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let lookup = thread::Builder::new().spawn(look_up);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        lookup
    }
}
