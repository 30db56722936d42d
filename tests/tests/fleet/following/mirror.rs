//! One registry.

use crate::setup::followers::{
    FOLLOW, PROBLEMS, SETTING, address, coordinator, follower, is_refused_promptly, promptly, set_status,
};
use id_gen_tests::{Cluster, GRANTED, assert_distinct, assert_next_code};

#[test]
fn a_new_namespace_is_usable_at_once() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    let (mut there, mut here) = (coordinator.session(), member.session());
    let issued = [here.batch_of_each(2000), there.batch_of_each(2000)].concat();
    assert_distinct(&issued, GRANTED.len() * 4000);

    for number in 0..5 {
        there.run(&format!("SELECT id_gen.register('a{number}', 'CODE'), id_gen.register('u{number}', 'UUIDV7')"));
        let code = there.text(&format!("SELECT id_encode('a{number}', 7)"));
        here.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT 1");
        here.prints(&format!("SELECT id_decode('a{number}', '{code}')"), "7");
        here.confirm(&format!("SELECT id_next_uuid('u{number}') IS NOT NULL")).run("COMMIT");
    }
    there.run("SELECT id_gen.register('parallel', 'SEGMENT', prefix => 'p')");
    here.force_parallel_plans().prints("SELECT id_encode('parallel', n) FROM generate_series(5, 5) n", "p_5");
    here.next_fails("missing", "42704").says("coordinator");
    here.next_fails(&"x".repeat(4000), "42704");
    here.prints(PROBLEMS, "").prints("SELECT DISTINCT mirroring FROM id_gen.id_namespace", "MIRRORED");
}

#[test]
fn changes_and_advances_reach_buffered_ids() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    let (mut there, mut here) = (coordinator.session(), member.session());
    there.run("UPDATE id_gen.id_namespace SET step = 100000");
    let first = GRANTED.map(|namespace| here.next(namespace));
    // An open transaction must not hide later changes.
    let mut slow = coordinator.session();
    slow.run("BEGIN; UPDATE id_gen.id_namespace SET owner_team = 'late' WHERE namespace = 'business'");

    // Below the mark, and within the follower's buffer.
    for (namespace, first) in GRANTED.into_iter().zip(first).take(3) {
        there.run(&format!("SELECT id_gen.advance('{namespace}', {})", first + 50_000));
        let mut id = 0;
        promptly("the advance applies", || {
            id = here.next(namespace);
            id > first + 10_000
        });
        if namespace == "code" { assert_next_code(id, first + 50_001) } else { assert_eq!(id, first + 50_001) }
    }
    let snowflake = there.next("snowflake");
    there.run(&format!("SELECT id_gen.advance('snowflake', {snowflake})"));
    here.comes_to_print(
        "SELECT max(max_id) FROM id_gen.id_segment WHERE namespace = 'snowflake'",
        &snowflake.to_string(),
    );
    slow.run("COMMIT");
    here.comes_to_print("SELECT owner_team FROM id_gen.id_namespace WHERE namespace = 'business'", "late");

    there.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'");
    GRANTED.into_iter().for_each(|namespace| is_refused_promptly(&mut here, namespace, "55000"));
    there.run(
        "UPDATE id_gen.id_namespace SET status = 'ENABLED', max_capacity = CASE namespace WHEN 'segment' THEN 10 END",
    );
    is_refused_promptly(&mut here, "segment", "2200H");

    there.run(
        "UPDATE id_gen.id_namespace SET generator_type = 'SNOWFLAKE', max_capacity = NULL WHERE namespace = 'segment'",
    );
    promptly("it issues snowflakes", || here.try_next("segment").is_ok_and(|id| id > 1 << 53));
    here.prints(PROBLEMS, "");
}

#[test]
fn a_mirrored_namespace_changes_only_on_the_coordinator() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    let mut here = member.session();
    here.next("segment");
    for change in [
        "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'segment'",
        "UPDATE id_gen.id_namespace SET mirroring = NULL",
        "SET LOCAL session_replication_role = replica; UPDATE id_gen.id_namespace SET step = 5",
        "SELECT id_gen.register('segment', 'SEGMENT', step => 5)",
        "SELECT id_gen.define('segment', 'SEGMENT', step => 5)",
        "SELECT id_gen.forget('segment')",
    ] {
        here.fails(change, "55000").says("mirrored");
    }
    here.prints("SELECT id_gen.register('segment', 'SEGMENT')", "f");
    here.run("SELECT id_gen.register('local', 'GAPLESS'), id_gen.register('local', 'GAPLESS', step => 5)");
    here.fails("UPDATE id_gen.id_namespace SET mirroring = 'OWN' WHERE namespace = 'local'", "23001");

    member.configure(FOLLOW, "off");
    set_status(&mut member.session(), "segment", "DISABLED");
    here.next_fails("segment", "55000");
    member.configure(FOLLOW, "on");
    promptly("the coordinator's status is back", || here.try_next("segment").is_ok());
}

#[test]
fn following_keeps_what_the_member_has() {
    let coordinator = coordinator(Cluster::builder());
    let member = Cluster::builder().start();
    let (mut there, mut here) = (coordinator.session(), member.session());
    let gapless = r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#;
    there.run(gapless).run("SELECT id_gen.register('gift', 'CODE'), id_gen.register('theirs', 'ULID', prefix => 'p')");
    here.run(gapless).run("SELECT id_gen.register('code', 'CODE'), id_gen.register('ours', 'ULID', prefix => 'p')");
    let (own_code, _) = (here.text("SELECT id_encode('code', 1)"), here.next("invoice"));
    member.configure(SETTING, &address(coordinator.port()));
    member.configure(FOLLOW, "on");

    let mut here = member.session();
    let gift = here.run("SELECT id_next_string('gift')").text("SELECT id_encode('gift', 1)");
    here.prints("SELECT id_encode('code', 1), id_next_int64('invoice')", &format!("{own_code}|2"));
    here.fails("SELECT id_next_string('theirs')", "55000").says("prefix");
    here.prints(PROBLEMS, "following||warning");
    here.confirm("SELECT detail ~ '\"code\" differs' FROM id_gen.health WHERE check_name = 'following'");

    // Both at once, so that the follower never sees the name unused.
    there.run(
        "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace IN ('gift', 'invoice');
         SELECT id_gen.forget('gift'), id_gen.forget('invoice'), id_gen.register('gift', 'CODE')",
    );
    ["gift", "invoice"].into_iter().for_each(|namespace| is_refused_promptly(&mut here, namespace, "55000"));
    here.prints(&format!("SELECT id_decode('gift', '{gift}'), last_value FROM id_gen.id_counter"), "1|2");
    here.fails("UPDATE id_gen.id_namespace SET status = 'ENABLED' WHERE namespace = 'gift'", "55000").says("forgotten");

    here.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace IN ('code', 'ours')");
    here.run("SELECT id_gen.forget(name) FROM unnest('{gift, code, ours}'::text[]) name");
    let texts = "SELECT id_encode('gift', 1), id_encode('code', 1), left(id_next_string('theirs'), 2)";
    here.prints(texts, &there.text(texts)).comes_to_print(PROBLEMS, "");
}

#[test]
fn a_large_registry_is_mirrored_and_a_quiet_one_costs_no_write() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    coordinator.session().run("SELECT id_gen.register('n' || n, 'SEGMENT') FROM generate_series(1, 500) n");
    let mut here = member.session();
    here.run("SET id_gen.wait_timeout = '30s'").prints("SELECT id_next_int64('n500')", "1");
    here.comes_to_print("SELECT count(*) FROM id_gen.id_namespace", "505");
    let next_xid = "SELECT pg_snapshot_xmax(pg_current_snapshot())";
    member.configure("autovacuum", "off");
    std::thread::sleep(std::time::Duration::from_secs(1));
    let before = here.text(next_xid);
    std::thread::sleep(std::time::Duration::from_millis(2500));
    here.prints(next_xid, &before);
}
