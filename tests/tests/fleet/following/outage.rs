//! A follower that has missed changes.

use crate::setup::followers::{PROBLEMS, coordinator, follower, is_refused_promptly, promptly, set_status};
use id_gen_tests::{Cluster, Proxy, assert_ascending, eventually};

#[test]
fn a_follower_without_a_keeper_asks_before_it_issues() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder().set("id_gen.max_keepers", "1"), coordinator.port());
    let (mut there, mut here) = (coordinator.session(), member.session());
    there.run("SELECT id_gen.register('uuid', 'UUIDV7')");
    here.run("SELECT id_next_uuid('uuid'), id_next_uuid('uuid')").terminate_keepers();
    set_status(&mut there, "uuid", "DISABLED");
    here.fails("SELECT id_next_uuid('uuid')", "55000");

    // A keeper that makes room for another database's leaves its buffers open.
    coordinator
        .new_database("other", "")
        .run("CREATE EXTENSION id_gen; SELECT id_gen.grant_member('shard')")
        .register_granted();
    let mut other = member.new_database("other", "");
    assert_eq!(here.next_many("segment", 3), [1, 2, 3]);
    other.run("CREATE EXTENSION id_gen").next("segment");
    eventually("the keeper has left", || here.keeper_pid().is_none());
    there.run("SELECT id_gen.advance('segment', 500)");
    assert_eq!(here.next("segment"), 501);
}

#[test]
fn in_an_outage_it_goes_on_and_health_says_how_stale_it_is() {
    let coordinator = coordinator(Cluster::builder());
    let way = Proxy::to(coordinator.port());
    let member = follower(Cluster::builder(), way.port());
    let (mut there, mut here) = (coordinator.session(), member.session());
    there.run("SELECT id_gen.register('ulid', 'ULID')");
    let mut ids = here.next_many("segment", 10);
    way.cut();
    set_status(&mut there, "segment", "DISABLED");
    here.poll(
        "SELECT substring(detail FROM '([0-9.]+) s ago')::float8 > 2 FROM id_gen.health
         WHERE (check_name, status) = ('following', 'warning') UNION ALL SELECT false LIMIT 1",
    );
    here.prints(PROBLEMS, "coordinator||critical\nfollowing||warning");
    ids.extend(here.terminate_keepers().next_many("segment", 10));
    assert_ascending(&ids, 20);
    here.run("SET id_gen.wait_timeout = '300ms'").next_fails("missing", "55P03").says("unavailable");

    way.resume();
    is_refused_promptly(&mut here, "segment", "55000");
    way.hang();
    member.restart();
    let mut here = member.session();
    here.run("SET id_gen.wait_timeout = '20s'").confirm("SELECT length(id_next_string('ulid')) = 26");
    here.confirm("SELECT detail ~ 'since the server started' FROM id_gen.health WHERE check_name = 'following'");
    way.resume();
    here.comes_to_print(PROBLEMS, "");
}

#[test]
fn a_crash_that_reuses_transaction_ids_hides_no_change() {
    let coordinator = coordinator(Cluster::builder().set("wal_writer_delay", "10s"));
    let way = Proxy::to(coordinator.port());
    let member = follower(Cluster::builder(), way.port());
    let (mut there, mut here) = (coordinator.session(), member.session());
    here.next("segment");
    // Transaction IDs that no WAL record shows.
    there.run("DO $$ BEGIN FOR i IN 1..300 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
    here.next_fails("missing", "42704");
    way.cut();
    coordinator.kill();
    coordinator.start_again();
    set_status(&mut coordinator.session(), "segment", "DISABLED");
    way.resume();
    promptly("it is disabled", || here.try_next("segment").is_err_and(|failure| failure.message.contains("DISABLED")));
}
