//! `id_gen.rotate_key` on one server.

use id_gen_tests::{Cluster, Session, assert_distinct, eventually};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const HIDDEN: [&str; 4] = ["code", "segment", "snowflake", "business"];

fn server() -> (Cluster, Session) {
    let cluster = Cluster::builder().set("id_gen.lease_ttl", "1s").start();
    let mut session = cluster.session();
    for name in HIDDEN {
        session.run(&format!("SELECT id_gen.register('{name}', '{name}', expose_scope => 'EXTERNAL')"));
    }
    (cluster, session)
}

fn rotate(session: &mut Session, name: &str) -> i64 {
    session.one(&format!("SELECT id_gen.rotate_key('{name}')"))
}

#[test]
fn earlier_texts_stay_and_the_old_key_cannot_tell_later_ones() {
    let (cluster, mut session) = server();
    session.run("SELECT id_next_int64(namespace) FROM id_gen.id_namespace");
    let leak = Cluster::builder().clone_of(&cluster);
    for name in HIDDEN {
        let before = session.next(name);
        let leased: i64 = session.one("SELECT id_min_int64(max(lease_until)) FROM id_gen.id_worker");
        let granted = if ["code", "segment"].contains(&name) { session.mark(name) } else { leased };
        let boundary = rotate(&mut session, name);
        assert!(boundary > before.max(granted));
        eventually("an ID is above the boundary", || session.next(name) > boundary);
        let texts = |session: &mut Session, from: i64| {
            session
                .all::<String>(&format!("SELECT id_encode('{name}', {from} + step) FROM generate_series(0, 99) step"))
        };
        let (mut leaked, earlier) = (leak.session(), boundary - 99);
        assert_eq!(texts(&mut session, earlier), texts(&mut leaked, earlier));
        let (later, predicted) = (texts(&mut session, boundary + 1), texts(&mut leaked, boundary + 1));
        assert!(
            later.iter().zip(&predicted).all(|(text, guess)| text.len() == guess.len() && !predicted.contains(text))
        );
        session.prints(&format!("SELECT id_decode('{name}', '{}')", later[0]), &(boundary + 1).to_string());
    }
}

#[test]
fn texts_issued_during_rotations_and_a_crash_are_those_that_decode() {
    let (cluster, mut session) = server();
    let is_done = AtomicBool::new(false);
    let issued = cluster.all_at_once(4, |number, session| {
        let mut texts: Vec<String> = Vec::new();
        for _ in (0..16).filter(|_| number == 0) {
            let boundary = rotate(session, "code");
            assert!(session.next("code") > boundary);
        }
        is_done.fetch_or(number == 0, SeqCst);
        while !is_done.load(SeqCst) || texts.is_empty() {
            let sql = [
                "SELECT unnest(id_next_batch_string('code', 50))",
                "SELECT id_next_string('code') FROM generate_series(1, 50)",
            ];
            texts.extend(session.all::<String>(sql[number % 2]));
        }
        texts
    });
    let mut issued = issued.concat();
    let mark = session.mark("code");
    cluster.kill();
    cluster.start_again();
    session = cluster.session();
    session.confirm(&format!(
        "SELECT bool_and(id_try_decode('code', text) <= {mark}) AND count(*) = count(id_try_decode('code', text))
         FROM unnest('{{{}}}'::text[]) text",
        issued.join(",")
    ));
    issued.extend(session.all::<String>("SELECT unnest(id_next_batch_string('code', 100))"));
    assert_distinct(&issued, 300);
    session.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE issued_value ~ 'rotate_key'", "16");
}

#[test]
fn a_rollback_does_not_undo_it_and_only_an_admin_may() {
    let (cluster, mut session) = server();
    session.run(
        "CREATE ROLE plain; CREATE ROLE admin; SELECT id_gen.grant_admin('admin'), id_gen.register('sku', 'SEGMENT')",
    );
    session.run("SET ROLE plain").fails("SELECT id_gen.rotate_key('segment')", "42501");
    session.run("SET ROLE admin; SET debug_print_plan = on; SET client_min_messages = log");
    let boundary = rotate(session.run("BEGIN"), "segment");
    assert_eq!(session.run("ROLLBACK").next("segment"), boundary + 1);
    session.postgres_refuses("TABLE id_gen.id_key_rotation", "42501");
    let key = cluster.session().text("SELECT encode(id_gen.unwrap_key(key), 'hex') FROM id_gen.id_key_rotation");
    assert!(key.len() == 32 && !session.take_whole_notices().concat().contains(&key) && !cluster.log().contains(&key));

    let mut session = cluster.session();
    session.fails("SELECT id_gen.rotate_key('sku')", "42809").says("not hidden");
    session.fails("DELETE FROM id_gen.id_key_rotation", "23001");
    session.run("SELECT id_gen.register('few', 'CODE', max_capacity => 500)").next("few");
    session.fails("SELECT id_gen.rotate_key('few')", "2200H").says("max_capacity");
    session.fails("SELECT id_gen.register('new', 'CODE'), id_gen.rotate_key('new')", "55000").says("Commit");
    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'; SELECT id_gen.forget('segment')");
    session.prints("SELECT count(*) FROM id_gen.id_key_rotation", "0");
}

#[test]
fn it_waits_for_the_synchronous_standby_as_a_grant_does() {
    let (cluster, mut session) = server();
    cluster.configure("synchronous_standby_names", "absent");
    session.run("SET synchronous_commit = local; SET id_gen.wait_timeout = '500ms'");
    session.fails("SELECT id_gen.rotate_key('code')", "55P03");
    cluster.configure("synchronous_standby_names", "");
}
