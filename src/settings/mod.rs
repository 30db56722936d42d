//! The `id_gen.*` settings.

pub mod coordinator;

use crate::pg::guc::{self, FIXED, Hooks, Number, RELOAD, RESTART, Setting, USER, Words};
use crate::pg::process;
use id_gen_core::lease::ClockPolicy;
use pgrx::pg_sys::{GUC_DISALLOW_IN_FILE, GUC_NO_SHOW_ALL, GUC_NOT_IN_SAMPLE, GUC_UNIT_MS};
use sha2::{Digest, Sha256};
use std::ffi::CStr;

const HOUR_MS: i32 = 3_600_000;
const CLOCK_POLICIES: [(&CStr, ClockPolicy); 3] = [
    (c"wait", ClockPolicy::Wait),
    (c"switch_worker", ClockPolicy::SwitchWorker),
    (c"monotonic", ClockPolicy::Monotonic),
];

pub static WAIT_TIMEOUT_MS: Number = Number::new(5000);
pub static MAX_CLOCK_WAIT_MS: Number = Number::new(50);
pub static LEASE_TTL_MS: Number = Number::new(10_000);
pub static FAILOVER_SKIP: Number = Number::new(1_000_000);
pub static DATACENTER_CODE: Number = Number::new(0);
pub static MAX_NAMESPACES: Number = Number::new(4096);
pub static KEEPER_IDLE_TIMEOUT_MS: Number = Number::new(60_000);
pub static MAX_KEEPERS: Number = Number::new(1);
pub static REQUEST_ID: Words = Words::new();
pub static REGION_CODE: Words = Words::new();
/// Random at each start of the server. A database that reads its own over a connection has reached itself.
pub static BOOT_ID: Words = Words::new();
static CLOCK_POLICY: Number = Number::new(0);
static INSTANCE_ID: Words = Words::new();

pub fn wait_timeout_ms() -> i64 {
    WAIT_TIMEOUT_MS.get().into()
}

pub fn clock_policy() -> ClockPolicy {
    CLOCK_POLICIES[CLOCK_POLICY.get() as usize].1
}

/// What this database is called in leases and in the log. It needs a transaction.
pub fn instance_id() -> String {
    format!("{}/{}", INSTANCE_ID.get(), process::database_name(process::database()).unwrap_or_default())
}

fn setting(name: &'static CStr, context: u32, flags: u32, about: &'static CStr) -> Setting {
    Setting { name, about, context, flags }
}

pub fn define_for_sessions() {
    let about = c"The longest wait for a segment or a lease.";
    WAIT_TIMEOUT_MS.define(setting(c"id_gen.wait_timeout", USER, GUC_UNIT_MS, about), 0..=i32::MAX);
    let about = c"A name for the current request, written to id_gen.id_issue_log.";
    REQUEST_ID.define(setting(c"id_gen.request_id", USER, 0, about), "", Hooks::default());
    if process::is_preloading() {
        guc::reserve_prefix(c"id_gen");
    }
}

/// `on_new_coordinator` must not panic.
pub fn define_for_server(on_new_coordinator: fn()) {
    let about = c"What snowflakes do when the clock is behind the last ID issued.";
    CLOCK_POLICY
        .define_choice(setting(c"id_gen.clock_policy", RELOAD, 0, about), &CLOCK_POLICIES.map(|(word, _)| word));
    let about = c"The greatest step back of the clock that a call waits out.";
    MAX_CLOCK_WAIT_MS.define(setting(c"id_gen.max_clock_wait", RELOAD, GUC_UNIT_MS, about), 0..=HOUR_MS);
    let about = c"How far ahead a worker lease reaches.";
    LEASE_TTL_MS.define(setting(c"id_gen.lease_ttl", RELOAD, GUC_UNIT_MS, about), 1000..=24 * HOUR_MS);
    let about = c"The least number of IDs skipped after a promotion or a restore.";
    FAILOVER_SKIP.define(setting(c"id_gen.failover_skip", RELOAD, 0, about), 0..=i32::MAX);
    let about = c"The datacenter bits of this server's snowflakes.";
    DATACENTER_CODE.define(setting(c"id_gen.datacenter_code", RESTART, 0, about), 0..=i32::MAX);
    let about = c"How many namespaces may be in use, over all databases.";
    MAX_NAMESPACES.define(setting(c"id_gen.max_namespaces", RESTART, 0, about), 1..=1_000_000);
    let about = c"How long a keeper stays without work; 0 is for ever.";
    KEEPER_IDLE_TIMEOUT_MS.define(setting(c"id_gen.keeper_idle_timeout", RELOAD, GUC_UNIT_MS, about), 0..=i32::MAX);
    let about = c"How many keepers may run at once; by default half of max_worker_processes.";
    MAX_KEEPERS.set_default((process::max_worker_processes() / 2).max(1));
    MAX_KEEPERS.define(setting(c"id_gen.max_keepers", RELOAD, 0, about), 1..=i32::MAX);
    let about = c"A label for this server's leases.";
    REGION_CODE.define(setting(c"id_gen.region_code", RESTART, 0, about), "default", Hooks::default());
    let about = c"This server's name in leases; by default from its host, port and data directory.";
    INSTANCE_ID.define(setting(c"id_gen.instance_id", RESTART, 0, about), &default_instance_id(), Hooks::default());

    // Straight from the system: a generator seeded in the postmaster would pass to every backend.
    let boot_id = uuid::Uuid::new_v4().to_string();
    let hidden = GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE;
    BOOT_ID.define(
        setting(c"id_gen.boot_id", FIXED, hidden, c"Internal: names this run of the server."),
        &boot_id,
        Hooks::default(),
    );
    coordinator::define(on_new_coordinator);
}

fn default_instance_id() -> String {
    // The postmaster has made the data directory its working one.
    let directory = Sha256::digest(std::env::current_dir().unwrap_or_default().as_os_str().as_encoded_bytes());
    format!("{}:{}:{}", gethostname::gethostname().to_string_lossy(), guc::show(c"port"), hex::encode(&directory[..4]))
}
