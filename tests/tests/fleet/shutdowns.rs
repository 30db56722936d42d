//! A coordinator's smart shutdown, and a server under `pg_upgrade`.

use id_gen_tests::{Cluster, Session, Signal, assert_distinct, eventually, run};

#[test]
fn a_smart_shutdown_serves_members_until_the_last_other_client_has_left() {
    let coordinator = Cluster::start();
    let mut client = coordinator.session();
    client.register_granted();
    let joining = || Cluster::builder().set("id_gen.coordinator", &coordinator.conninfo());
    let (member, frozen, standby) = (joining().start(), joining().start(), joining().standby_of(&coordinator));
    let mut issued = standby.session().batch_of_each(10);
    for server in [&member, &frozen] {
        issued.extend(server.session().confirm("SELECT id_gen.sync_namespaces()").batch_of_each(10));
    }
    let sessions = "SELECT string_agg(pid::text, ' ' ORDER BY pid) FROM pg_stat_activity
                    WHERE backend_type = 'client backend' AND application_name LIKE 'id_gen %'";
    eventually("each keeper is connected", || client.text(sessions).split(' ').count() == 3);
    let connected = client.text(sessions);
    frozen.signal_all(Signal::SIGSTOP);

    std::thread::scope(|scope| {
        scope.spawn(|| coordinator.stop_when_unused());
        let address = format!("{} dbname=postgres", coordinator.conninfo());
        eventually("new clients are refused", || Session::connect(&address).is_err());
        // Longer than a session takes to notice.
        client.run("SELECT pg_sleep(1.2)").prints(sessions, &connected);
        issued.extend(member.session().batch_of_each(5000));
        drop(client);
    });
    assert!(coordinator.log().contains("database system is shut down"));

    frozen.signal_all(Signal::SIGCONT);
    coordinator.start_again();
    for server in [&member, &frozen, &standby] {
        issued.extend(server.session().batch_of_each(5000));
    }
    assert_distinct(&issued, 100_000);
}

#[test]
fn no_background_process_starts_in_binary_upgrade_mode() {
    struct Upgrading<'a>(&'a Cluster);
    impl Drop for Upgrading<'_> {
        fn drop(&mut self) {
            self.0.tool("pg_ctl").args(["stop", "-D"]).arg(self.0.data()).output().unwrap();
        }
    }
    let coordinator = Cluster::start();
    let follower = Cluster::builder()
        .set("id_gen.coordinator", &coordinator.conninfo())
        .set("id_gen.follow_coordinator", "on")
        .set("log_min_messages", "debug1")
        .start();
    coordinator.session().register_granted();
    let mut issued = follower.session().batch_of_each(10);
    let started = r#"registering background worker "id_gen"#;
    assert!(follower.log().contains(started));
    follower.stop();
    coordinator.session().confirm("SELECT id_gen.register('later', 'SEGMENT')");

    // As pg_upgrade starts both of its servers.
    let (log, upgrading) = (follower.directory().join("upgrade.log"), Upgrading(&follower));
    run(follower.tool("pg_ctl").args(["start", "-o", "-b", "-D"]).arg(follower.data()).arg("-l").arg(&log));
    let mut session = follower.session();
    session.next_fails("segment", "55000").says("binary upgrade mode");
    session.run("TABLE id_gen.health").prints("SELECT count(*) FROM id_gen.id_namespace", "5");
    drop(upgrading);
    assert!(!std::fs::read_to_string(log).unwrap().contains(started));

    follower.start_again();
    issued.extend(follower.session().batch_of_each(10));
    assert_distinct(&issued, 100);
    assert_eq!(follower.session().next("later"), 1);
}
