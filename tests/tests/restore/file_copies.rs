//! A data directory that is started again from a copy of its files.

use crate::setup::members::{assert_margin, authority};
use id_gen_tests::{Cluster, Session, Signal, assert_distinct, run, server_command};

const COUNTERS: [&str; 3] = ["segment", "code", "serial"];
const MARGIN: i64 = 1_000_000;

fn issue(session: &mut Session, count: usize) -> Vec<(&'static str, i64)> {
    COUNTERS.iter().flat_map(|name| session.next_many(name, count).into_iter().map(|id| (*name, id))).collect()
}

fn shell(server: &Cluster, script: &str) {
    run(server_command("sh").args(["-ec", script]).env("DATA", server.data()).current_dir(server.directory()));
}

fn with_invoice() -> Cluster {
    let server = authority(Cluster::builder());
    let register = r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#;
    assert_eq!(server.session().run(register).next("invoice"), 1);
    server
}

#[test]
fn a_copy_of_a_stopped_server_skips_wherever_it_is_put() {
    for put_back in [r#"rm -r "$DATA"; mv copy "$DATA""#, r#"cp -a copy/. "$DATA""#] {
        let server = with_invoice();
        let mut issued = issue(&mut server.session(), 10);
        server.stop();
        shell(&server, r#"cp -a "$DATA" copy"#);
        server.start_again();
        issued.extend(issue(&mut server.session(), 5000));
        server.stop();
        shell(&server, put_back);
        server.start_again();
        // The skip is still due after a start that has issued nothing.
        server.restart();
        let after = issue(&mut server.session(), 5000);
        assert_margin("segment", after[0].1 - 11, MARGIN);
        issued.extend(after);
        assert_distinct(&issued, 30_030);
        assert_eq!(server.session().next("invoice"), 2);
    }
}

#[test]
fn a_base_backup_that_is_started_without_recovery_skips() {
    let server = with_invoice();
    let mut issued = issue(&mut server.session(), 10);
    let clone = Cluster::builder().clone_of(&server);
    issued.extend(issue(&mut server.session(), 5000));
    issued.extend(issue(&mut clone.session(), 5000));
    assert_distinct(&issued, 30_030);
    assert_eq!(clone.session().next("invoice"), 2);
}

#[test]
fn the_same_files_leave_no_gap_after_a_restart_or_a_move() {
    let server = authority(Cluster::builder());
    assert_eq!(server.session().next("segment"), 1);
    server.restart();
    assert_eq!(server.session().next("segment"), 2);
    server.stop();
    shell(&server, r#"mv "$DATA" moved; mv moved "$DATA"; chmod -R u+rw "$DATA""#);
    server.start_again();
    assert_eq!(server.session().next("segment"), 3);
}

#[test]
fn a_running_machine_that_is_rolled_back_skips_the_estimate() {
    let server = with_invoice();
    let mut issued = issue(&mut server.session(), 5000);
    server.session().run("CHECKPOINT");
    server.signal_all(Signal::SIGSTOP);
    // A hard link keeps the inode, as a snapshot of the disk does.
    shell(&server, r#"cp -a "$DATA" copy; ln -f "$DATA/id_gen.history" copy"#);
    server.signal_all(Signal::SIGCONT);
    issued.extend(issue(&mut server.session(), 15_000));
    server.kill();
    shell(&server, r#"rm -r "$DATA"; mv copy "$DATA""#);
    server.start_again();
    let after = issue(&mut server.session(), 5000);
    assert!(after[0].1 < MARGIN, "a crash has skipped to {}", after[0].1);
    issued.extend(after);
    assert_distinct(&issued, 75_000);
    assert_eq!(server.session().next("invoice"), 2);
}

#[test]
fn a_damaged_history_file_counts_as_a_copy() {
    let server = authority(Cluster::builder());
    assert_eq!(server.session().next("segment"), 1);
    server.stop();
    shell(&server, r#"echo torn > "$DATA/id_gen.history""#);
    server.start_again();
    assert_margin("segment", server.session().next("segment") - 2, MARGIN);
}
