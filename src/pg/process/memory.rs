//! A block of shared memory, and the one lock that comes with it. pgrx's cannot be sized by a setting.

use super::data_directory;
use super::local::Local;
use crate::pg::report;
use pgrx::{pg_guard, pg_sys};
use std::cell::{Cell, UnsafeCell};
use std::ffi::CStr;
use std::mem::MaybeUninit;

const NAME: &CStr = c"id_gen";

/// Takes the same pieces from the arena each time that it is called.
type Carve = fn(&mut Arena);

static CARVE: Local<Cell<Option<Carve>>> = Local::new(Cell::new(None));
static LOCK: Local<Cell<*mut pg_sys::LWLock>> = Local::new(Cell::new(std::ptr::null_mut()));
static NEXT_STARTUP_HOOK: Local<Cell<pg_sys::shmem_startup_hook_type>> = Local::new(Cell::new(None));

/// Hands out pieces of the block. Before the block exists it only measures, and each piece is empty.
pub struct Arena {
    start: Option<*mut u8>,
    used: usize,
}

impl Arena {
    pub fn take_uninitialized<T>(&mut self, count: usize) -> &'static mut [MaybeUninit<T>] {
        let offset = self.used.next_multiple_of(align_of::<T>());
        self.used = offset + count * size_of::<T>();
        // SAFETY: the block was measured with these same steps, and PostgreSQL aligns it to a cache line.
        self.start.map_or(&mut [], |start| unsafe { std::slice::from_raw_parts_mut(start.add(offset).cast(), count) })
    }

    pub fn take<T>(&mut self, count: usize, initial: impl FnMut(usize) -> T) -> &'static [T] {
        self.take_mut(count, initial)
    }

    /// For a piece that is then put under the lock.
    pub fn take_mut<T>(&mut self, count: usize, mut initial: impl FnMut(usize) -> T) -> &'static mut [T] {
        let piece = self.take_uninitialized(count);
        for (at, place) in piece.iter_mut().enumerate() {
            place.write(initial(at));
        }
        // SAFETY: every element was just written.
        unsafe { std::slice::from_raw_parts_mut(piece.as_mut_ptr().cast(), piece.len()) }
    }
}

/// For `_PG_init`. The postmaster carves the block anew after each crash, and its children inherit the pieces.
pub fn request(carve: Carve) {
    CARVE.set(Some(carve));
    // SAFETY: the hooks are static, and chain to their predecessors.
    unsafe {
        #[cfg(feature = "pg14")]
        reserve();
        #[cfg(not(feature = "pg14"))]
        {
            static NEXT_REQUEST_HOOK: Local<Cell<pg_sys::shmem_request_hook_type>> = Local::new(Cell::new(None));
            #[pg_guard]
            unsafe extern "C-unwind" fn on_request() {
                call_hook(NEXT_REQUEST_HOOK.get());
                reserve();
            }
            NEXT_REQUEST_HOOK.set(std::ptr::replace(&raw mut pg_sys::shmem_request_hook, Some(on_request)));
        }
        NEXT_STARTUP_HOOK.set(std::ptr::replace(&raw mut pg_sys::shmem_startup_hook, Some(on_startup)));
    }
}

fn call_hook(hook: Option<unsafe extern "C-unwind" fn()>) {
    if let Some(hook) = hook {
        // SAFETY: another library's hook, called when PostgreSQL would have.
        unsafe { pg_sys::ffi::pg_guard_ffi_boundary(|| hook()) }
    }
}

fn carve(start: Option<*mut u8>) -> usize {
    let mut arena = Arena { start, used: 0 };
    CARVE.get().inspect(|carve| carve(&mut arena));
    arena.used
}

fn reserve() {
    // SAFETY: called at the time that each version allows.
    unsafe {
        pg_sys::RequestAddinShmemSpace(carve(None));
        pg_sys::RequestNamedLWLockTranche(NAME.as_ptr(), 1);
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn on_startup() {
    call_hook(NEXT_STARTUP_HOOK.get());
    // SAFETY: nothing here needs dropping.
    unsafe { report::at_boundary(data_directory::note_start) };
    // SAFETY: both were reserved. No other process exists yet, as PostgreSQL forks on every system that we build for.
    unsafe {
        LOCK.set(&raw mut (*pg_sys::GetNamedLWLockTranche(NAME.as_ptr())).lock);
        carve(Some(pg_sys::ShmemInitStruct(NAME.as_ptr(), carve(None), &mut false).cast()));
    }
}

/// Proof that this process holds the lock.
pub struct Lock(());

/// `body` must be short, and must neither call PostgreSQL nor ask for the lock again.
pub fn locked<T>(body: impl FnOnce(&mut Lock) -> T) -> T {
    // SAFETY: only code that has a piece of the block calls this, so the lock exists.
    unsafe { pg_sys::LWLockAcquire(LOCK.get(), pg_sys::LWLockMode::LW_EXCLUSIVE) };
    body(&mut Lock(()))
}

impl Drop for Lock {
    fn drop(&mut self) {
        // SAFETY: held. No PostgreSQL error can have come in between.
        unsafe { pg_sys::LWLockRelease(LOCK.get()) }
    }
}

/// Shared data that the lock guards.
#[derive(Default)]
pub struct Locked<T>(UnsafeCell<T>);

impl<T> Locked<T> {
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub fn open<'a>(&'a self, _lock: &'a mut Lock) -> &'a mut T {
        // SAFETY: no other process holds the lock, and the borrow of it keeps this one to a single reference.
        unsafe { &mut *self.0.get() }
    }

    pub fn with<R>(&self, body: impl FnOnce(&mut T) -> R) -> R {
        locked(|lock| body(self.open(lock)))
    }
}
