//! Running and signalling programs.

use nix::unistd::{Pid, Uid, User};
use std::ffi::OsStr;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use nix::sys::signal::Signal;

pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Who runs the servers, if not this user: PostgreSQL refuses to run as root.
pub(crate) fn server_user() -> Option<User> {
    let find = |name| User::from_name(name).unwrap();
    Uid::effective().is_root().then(|| find("postgres").or_else(|| find("nobody")).unwrap())
}

/// A command that runs as the servers' user, untouched by this shell's PostgreSQL settings.
pub fn server_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir("/").env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    if let Some(user) = server_user() {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command
}

/// Runs a command that must succeed, and returns its output.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    stdout
}

/// False if the process is gone.
pub fn signal(pid: i32, signal: Signal) -> bool {
    nix::sys::signal::kill(Pid::from_raw(pid), signal).is_ok()
}

/// A field of the kernel's status line, counted from the one after the program's name.
fn status_field(pid: i32, index: usize) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    status.rsplit(')').next()?.split_whitespace().nth(index).map(str::to_owned)
}

/// Whether a process is gone, or in one of the states that these letters name in `ps`.
pub(crate) fn is_in_state(pid: i32, letters: &str) -> bool {
    status_field(pid, 0).is_none_or(|state| letters.contains(&state))
}

pub(crate) fn parent_of(pid: i32) -> Option<u32> {
    status_field(pid, 1)?.parse().ok()
}

/// A free loopback port below the ephemeral range, so that no client takes it during a restart.
pub fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let candidate = || 10_000 + ((std::process::id() * 211 + NEXT.fetch_add(1, Relaxed)) % 20_000) as u16;
    std::iter::repeat_with(candidate).take(1000).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
