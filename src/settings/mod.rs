//! The `id_gen.*` settings.

pub mod coordinator;

use crate::pg::{guc, process, text};
use id_gen_core::lease::ClockPolicy;
use pgrx::guc::GucContext::{self, Internal, Postmaster, Sighup, Suset, Userset};
use pgrx::guc::{GucFlags, GucRegistry, GucSetting, PostgresGucEnum};
use sha2::{Digest, Sha256};
use std::ffi::{CStr, CString};
use std::ops::RangeInclusive;

const HOUR_MS: i32 = 3_600_000;
const MS: GucFlags = GucFlags::UNIT_MS;
const PLAIN: GucFlags = GucFlags::empty();

type Number = GucSetting<i32>;
pub struct Text(GucSetting<Option<CString>>);

#[derive(Clone, Copy, PostgresGucEnum)]
enum ClockChoice {
    #[name = c"wait"]
    Wait,
    #[name = c"switch_worker"]
    SwitchWorker,
    #[name = c"monotonic"]
    Monotonic,
}

pub static WAIT_TIMEOUT_MS: Number = Number::new(5000);
pub static MAX_CLOCK_WAIT_MS: Number = Number::new(50);
pub static LEASE_TTL_MS: Number = Number::new(10_000);
pub static FAILOVER_SKIP: Number = Number::new(1_000_000);
pub static DATACENTER_CODE: Number = Number::new(0);
pub static MAX_NAMESPACES: Number = Number::new(4096);
pub static KEEPER_IDLE_TIMEOUT_MS: Number = Number::new(60_000);
pub static MAX_KEEPERS: Number = Number::new(1);
pub static DISPOSABLE: GucSetting<bool> = GucSetting::<bool>::new(false);
pub static REQUEST_ID: Text = Text::new(c"");
pub static REGION_CODE: Text = Text::new(c"default");
/// Random at each start of the server. A database that reads its own over a connection is connected to itself.
pub static BOOT_ID: Text = Text::new(c"");
static INSTANCE_ID: Text = Text::new(c"");
static CLOCK_POLICY: GucSetting<ClockChoice> = GucSetting::<ClockChoice>::new(ClockChoice::Wait);

impl Text {
    const fn new(default: &'static CStr) -> Self {
        Self(GucSetting::<Option<CString>>::new(Some(default)))
    }

    pub fn get(&self) -> String {
        self.0.get().map(|value| text::label(value.as_bytes())).unwrap_or_default()
    }

    /// For one that a session sets, and so is in its database's encoding.
    pub fn get_converted(&self) -> String {
        self.0.get().map(|value| text::from_database(value.as_bytes())).unwrap_or_default()
    }

    fn define(&'static self, name: &'static CStr, context: GucContext, flags: GucFlags, about: &'static CStr) {
        GucRegistry::define_string_guc(name, about, c"", &self.0, context, flags);
    }
}

pub fn wait_timeout_ms() -> i64 {
    WAIT_TIMEOUT_MS.get().into()
}

/// As it is configured: a process that serves others shortens its own.
pub fn server_wait_timeout_ms() -> i64 {
    guc::reset_number(c"id_gen.wait_timeout").unwrap_or_default()
}

pub fn clock_policy() -> ClockPolicy {
    match CLOCK_POLICY.get() {
        ClockChoice::Wait => ClockPolicy::Wait,
        ClockChoice::SwitchWorker => ClockPolicy::SwitchWorker,
        ClockChoice::Monotonic => ClockPolicy::Monotonic,
    }
}

/// What this database is called in leases and in the log. It needs a transaction.
pub fn instance_id() -> String {
    format!("{}/{}", INSTANCE_ID.get(), process::database_name(process::database()).unwrap_or_default())
}

fn define_number(
    setting: &'static Number,
    name: &'static CStr,
    (context, flags): (GucContext, GucFlags),
    range: RangeInclusive<i32>,
    about: &'static CStr,
) {
    GucRegistry::define_int_guc(name, about, c"", setting, *range.start(), *range.end(), context, flags);
}

pub fn define_for_sessions() {
    let about = c"The longest wait for a segment or a lease.";
    define_number(&WAIT_TIMEOUT_MS, c"id_gen.wait_timeout", (Userset, MS), 0..=i32::MAX, about);
    let about = c"A name for the current request, written to id_gen.id_issue_log.";
    REQUEST_ID.define(c"id_gen.request_id", Userset, PLAIN, about);
    if process::is_preloading() {
        guc::reserve_prefix(c"id_gen");
    }
}

/// `on_new_coordinator` also hears of a change in following it, and must not panic.
pub fn define_for_server(on_new_coordinator: fn()) {
    guc::set_default(&MAX_KEEPERS, (process::max_worker_processes() / 2).max(1));
    guc::set_default(&INSTANCE_ID.0, text::c_string(default_instance_id()).into_raw());
    // Straight from the system: a generator seeded in the postmaster would pass to every backend.
    guc::set_default(&BOOT_ID.0, text::c_string(uuid::Uuid::new_v4().to_string()).into_raw());

    let about = c"What snowflakes do when the clock is behind the last ID issued.";
    GucRegistry::define_enum_guc(c"id_gen.clock_policy", about, c"", &CLOCK_POLICY, Sighup, PLAIN);
    let about = c"The greatest step back of the clock that a call waits out.";
    define_number(&MAX_CLOCK_WAIT_MS, c"id_gen.max_clock_wait", (Sighup, MS), 0..=HOUR_MS, about);
    let about = c"How far ahead a worker lease reaches.";
    define_number(&LEASE_TTL_MS, c"id_gen.lease_ttl", (Sighup, MS), 1000..=24 * HOUR_MS, about);
    let about = c"The least number of IDs skipped after a promotion or a restore.";
    define_number(&FAILOVER_SKIP, c"id_gen.failover_skip", (Sighup, PLAIN), 0..=i32::MAX, about);
    let about = c"The datacenter bits of this server's snowflakes.";
    define_number(&DATACENTER_CODE, c"id_gen.datacenter_code", (Postmaster, PLAIN), 0..=i32::MAX, about);
    let about = c"How many namespaces may be in use, over all databases.";
    define_number(&MAX_NAMESPACES, c"id_gen.max_namespaces", (Postmaster, PLAIN), 1..=1_000_000, about);
    let about = c"How long a keeper stays without work; 0 is for ever.";
    define_number(&KEEPER_IDLE_TIMEOUT_MS, c"id_gen.keeper_idle_timeout", (Sighup, MS), 0..=i32::MAX, about);
    let about = c"How many keepers may run at once; by default half of max_worker_processes.";
    define_number(&MAX_KEEPERS, c"id_gen.max_keepers", (Sighup, PLAIN), 1..=i32::MAX, about);
    let about = c"Marks a test or staging database, whose counters may be reset and whose keys may be replaced.";
    GucRegistry::define_bool_guc(c"id_gen.disposable", about, c"", &DISPOSABLE, Suset, PLAIN);
    REGION_CODE.define(c"id_gen.region_code", Postmaster, PLAIN, c"A label for this server's leases.");
    let about = c"This server's name in leases; by default from its host, port and data directory.";
    INSTANCE_ID.define(c"id_gen.instance_id", Postmaster, PLAIN, about);
    let hidden = GucFlags::NO_SHOW_ALL | GucFlags::DISALLOW_IN_FILE;
    BOOT_ID.define(c"id_gen.boot_id", Internal, hidden, c"Internal: names this run of the server.");
    coordinator::define(on_new_coordinator);
}

fn default_instance_id() -> String {
    // The postmaster has made the data directory its working one.
    let directory = Sha256::digest(std::env::current_dir().unwrap_or_default().as_os_str().as_encoded_bytes());
    format!("{}:{}:{}", gethostname::gethostname().to_string_lossy(), guc::show(c"port"), hex::encode(&directory[..4]))
}
