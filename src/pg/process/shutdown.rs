//! Leaving in a smart shutdown. The postmaster tells its sessions nothing, and only notes it in its lock file.

use pgrx::pg_sys::BackendType;
use std::ffi::c_int;
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

const CHECK_EVERY_MS: c_int = 500;
/// `USER_TIMEOUT` differs between versions, and any greater number means the same.
const ANY_FREE_TIMER: c_int = 1000;
/// Of `postmaster.pid`, from 0.
const STATUS_LINE: usize = 7;

/// The timer, and the count of the clients that this session stays for.
static WATCH: OnceLock<(c_int, &'static AtomicU32)> = OnceLock::new();

// pgrx lacks the timers. A signal handler must not enter its guard either.
unsafe extern "C-unwind" {
    fn RegisterTimeout(timer: c_int, handler: unsafe extern "C-unwind" fn()) -> c_int;
    fn enable_timeout_after(timer: c_int, delay_ms: c_int);
    fn get_timeout_active(timer: c_int) -> bool;
    fn IsTransactionOrTransactionBlock() -> bool;
}

/// Whether a smart shutdown would wait for this process.
pub fn is_client() -> bool {
    global!(MyBackendType) == BackendType::B_BACKEND
}

/// Makes this session end, between two transactions, once the server is stopping and `clients` is 0. Any error that
/// reaches the client undoes it, until the next call.
pub fn leave_after(clients: &'static AtomicU32) {
    // SAFETY: the handler is static, and these raise no ERROR.
    unsafe {
        let (timer, _) = *WATCH.get_or_init(|| (RegisterTimeout(ANY_FREE_TIMER, on_timer), clients));
        if !get_timeout_active(timer) {
            enable_timeout_after(timer, CHECK_EVERY_MS);
        }
    }
}

/// It runs in a signal handler, and so neither allocates nor locks.
unsafe extern "C-unwind" fn on_timer() {
    let Some((timer, clients)) = WATCH.get() else { return };
    // SAFETY: the first only reads a global, and a timer's handler may set a timer.
    unsafe {
        if clients.load(SeqCst) == 0 && !IsTransactionOrTransactionBlock() && is_stopping() {
            libc::raise(libc::SIGTERM);
        }
        enable_timeout_after(*timer, CHECK_EVERY_MS);
    }
}

fn is_stopping() -> bool {
    let mut bytes = [0; 4096];
    let length = std::fs::File::open("postmaster.pid").and_then(|mut file| file.read(&mut bytes)).unwrap_or(0);
    bytes[..length].split(|byte| *byte == b'\n').nth(STATUS_LINE) == Some(b"stopping")
}
