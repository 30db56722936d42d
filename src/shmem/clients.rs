//! The count of the server's clients, members aside. A member's keeper never hangs up, so in a smart shutdown its
//! session here serves it for as long as there are other clients, and then ends.

use crate::pg::process::shutdown;
use crate::pg::{Listener, Local, process};
use crate::shmem;
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Session {
    Starting,
    Counted,
    Uncounted,
}

static SESSION: Local<Cell<Session>> = Local::new(Cell::new(Session::Starting));

/// A session's first transaction is the one that logs it in.
pub const LISTENER: Listener = Listener { after_end: |_| count_if_new(), ..Listener::IDLE };

fn count() -> Option<&'static AtomicU32> {
    shmem::server().map(|server| &server.clients)
}

fn count_if_new() {
    if SESSION.get() != Session::Starting {
        return;
    }
    SESSION.set(Session::Uncounted);
    if let Some(count) = count().filter(|_| shutdown::is_client()) {
        count.fetch_add(1, SeqCst);
        SESSION.set(Session::Counted);
        process::at_exit(uncount);
    }
}

fn uncount() {
    if let (Session::Counted, Some(count)) = (SESSION.replace(Session::Uncounted), count()) {
        count.fetch_sub(1, SeqCst);
    }
}

/// For a session that answers a member or a standby.
pub fn note_member() {
    uncount();
    if let Some(count) = count().filter(|_| shutdown::is_client()) {
        shutdown::leave_after(count);
    }
}
