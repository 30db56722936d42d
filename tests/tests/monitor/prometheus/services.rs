//! The tests and the scripts leave no service behind, and open no port to the network.

use super::busy_cluster;
use super::stack::Stack;
use id_gen_tests::{eventually, project_root, run};
use std::fs;
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;

const POLICY: &str = "usr/sbin/policy-rc.d";
const NO_CLUSTER: &str = "etc/postgresql-common/createcluster.d/id_gen.conf";

#[test]
fn prometheus_and_its_exporter_listen_on_loopback_and_end_with_the_test() {
    let cluster = busy_cluster();
    let stack = Stack::start(&cluster);
    eventually("the first scrape is in", || stack.values("id_gen_issued_total{namespace='sku'}") == [2500.0]);

    let pids = stack.pids();
    let listeners = pids.map(listeners_of);
    for own in &listeners {
        assert_eq!(Vec::from_iter(own.iter().map(|listener| listener.address)), [Ipv4Addr::LOCALHOST]);
    }

    drop(stack);
    assert!(pids.iter().all(|pid| !Path::new(&format!("/proc/{pid}")).exists()));
    // A child that inherited the socket would keep it open.
    let remaining = all_listeners();
    assert!(listeners.iter().flatten().all(|listener| !remaining.contains(listener)));
}

#[test]
fn a_listener_is_found_with_its_address() {
    let _listener = TcpListener::bind("127.0.0.2:0").unwrap();
    assert!(listeners_of(std::process::id()).iter().any(|listener| listener.address == Ipv4Addr::new(127, 0, 0, 2)));
}

#[test]
fn services_are_forbidden_for_one_command_even_if_it_fails() {
    let root = tempfile::tempdir().unwrap();
    let script = format!("cat {NO_CLUSTER}; {POLICY} postgresql start");
    let output = without_services(root.path(), &script).output().unwrap();
    assert_eq!(output.status.code(), Some(101));
    assert_eq!(output.stdout, b"create_main_cluster = false\n");
    assert!(!root.path().join(POLICY).exists() && !root.path().join(NO_CLUSTER).exists());
}

#[test]
fn a_machines_own_policy_is_left_alone() {
    let root = tempfile::tempdir().unwrap();
    let policy = root.path().join(POLICY);
    fs::create_dir_all(policy.parent().unwrap()).unwrap();
    fs::write(&policy, "its own").unwrap();
    assert_eq!(run(&mut without_services(root.path(), &format!("cat {POLICY}"))), "its own");
    assert_eq!(fs::read_to_string(policy).unwrap(), "its own");
}

fn without_services(root: &Path, script: &str) -> Command {
    let mut command = Command::new(project_root().join("scripts/without-services"));
    command.env("DPKG_ROOT", root).current_dir(root).args(["sh", "-c", script]);
    command
}

#[derive(PartialEq)]
struct Listener {
    address: IpAddr,
    /// What a file descriptor for it links to.
    socket: PathBuf,
}

fn listeners_of(pid: u32) -> Vec<Listener> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
    let open: Vec<PathBuf> = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect();
    all_listeners().into_iter().filter(|listener| open.contains(&listener.socket)).collect()
}

fn all_listeners() -> Vec<Listener> {
    const LISTEN: &str = "0A";
    let tables = ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    let rows = tables.iter().flat_map(|table| table.lines()).map(|line| Vec::from_iter(line.split_whitespace()));
    let read =
        |row: Vec<&str>| Listener { address: parse_address(row[1]), socket: format!("socket:[{}]", row[9]).into() };
    rows.filter(|row| row[3] == LISTEN).map(read).collect()
}

/// The kernel prints an address as 32-bit words in its own byte order, and then a port.
fn parse_address(text: &str) -> IpAddr {
    let word = |start: usize| u32::from_str_radix(&text[start..start + 8], 16).unwrap().to_ne_bytes();
    let bytes: Vec<u8> = (0..text.find(':').unwrap()).step_by(8).flat_map(word).collect();
    <[u8; 4]>::try_from(&bytes[..]).map_or_else(|_| <[u8; 16]>::try_from(&bytes[..]).unwrap().into(), IpAddr::from)
}
