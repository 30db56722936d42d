//! A rotated key reaches members, standbys and successors before any ID that needs it.

use crate::setup::followers::{SETTING, address, coordinator, follower};
use id_gen_tests::{Cluster, Session, assert_distinct, eventually};

const SYNC: &str = "SELECT id_gen.sync_namespaces()";
const HIDDEN: [&str; 2] = ["code", "business"];

fn authority() -> Cluster {
    coordinator(Cluster::builder().set("id_gen.lease_ttl", "1s"))
}

fn member_of(port: u16) -> id_gen_tests::Builder {
    Cluster::builder().set("fsync", "off").set("id_gen.lease_ttl", "1s").set(SETTING, &address(port))
}

fn rotate(session: &mut Session, name: &str) -> i64 {
    let mut boundary = 0;
    // A member that has just taken a lease may not have sent its version yet.
    eventually("the key is rotated", || {
        session.try_one(&format!("SELECT id_gen.rotate_key('{name}')")).map(|id| boundary = id).is_ok()
    });
    boundary
}

/// Issues until it is above the boundary, and checks each text against the authority's reading of it.
#[track_caller]
fn issue_past(server: &mut Session, authority: &mut Session, name: &str, boundary: i64) -> Vec<String> {
    let mut texts = Vec::new();
    eventually("an ID is above the boundary", || {
        let sql = format!("SELECT id_next_string('{name}') FROM generate_series(1, 200)");
        let Ok(batch) = server.try_all::<String>(&sql) else { return false };
        let ids: Vec<i64> = authority
            .all(&format!("SELECT id_decode('{name}', text) FROM unnest('{{{}}}'::text[]) text", batch.join(",")));
        texts.extend(batch);
        ids[199] > boundary
    });
    texts
}

#[test]
fn every_kind_of_member_prints_what_the_coordinator_reads() {
    let cluster = authority();
    let mut session = cluster.session();
    let member = member_of(cluster.port()).start();
    member.session().confirm(SYNC);
    let standby = member_of(cluster.port()).standby_of(&member);
    let following = follower(Cluster::builder().set("id_gen.lease_ttl", "1s"), cluster.port());
    let mut sessions = [&member, &standby, &following].map(Cluster::session);
    for name in HIDDEN {
        let mut texts: Vec<_> = sessions.iter_mut().flat_map(|each| issue_past(each, &mut session, name, 0)).collect();
        let boundary = rotate(&mut session, name);
        texts.extend(sessions.iter_mut().flat_map(|each| issue_past(each, &mut session, name, boundary)));

        let late = member_of(cluster.port()).start();
        let newest = format!("SELECT id_encode('{name}', {boundary} + 1)");
        late.session().confirm(SYNC).prints(&newest, &session.text(&newest));
        assert_distinct(&texts, 1200);
    }
    sessions[0].fails("SELECT id_gen.rotate_key('code')", "55000").says("coordinator");
    sessions[1].fails("SELECT id_gen.rotate_key('code')", "25006");
}

#[test]
fn a_standby_issues_nothing_above_the_boundary_until_it_has_the_key() {
    let cluster = authority();
    let (mut session, standby) = (cluster.session(), member_of(cluster.port()).standby_of(&cluster));
    let mut here = standby.session();
    here.run("SET id_gen.wait_timeout = '500ms'; SELECT pg_wal_replay_pause()")
        .poll("SELECT pg_get_wal_replay_pause_state() = 'paused'");
    for name in HIDDEN {
        here.next_with_retries(name);
        let boundary = rotate(&mut session, name);
        let mut failure = None;
        eventually("it waits for the key", || {
            match here.try_all::<i64>(&format!("SELECT unnest(id_next_batch_int64('{name}', 500))")) {
                Ok(ids) => assert!(ids[499] <= boundary),
                Err(found) => failure = Some(found),
            }
            failure.is_some()
        });
        failure.unwrap().says("not replayed the new key");
    }
    here.next_with_retries("segment");
    here.run("SELECT pg_wal_replay_resume()");
    for name in HIDDEN {
        let boundary = session.one(&format!("SELECT boundary FROM id_gen.id_key_rotation WHERE namespace = '{name}'"));
        issue_past(&mut here, &mut session, name, boundary);
    }
}

#[test]
fn a_member_stops_if_its_coordinator_has_lost_a_rotation() {
    let cluster = authority();
    let (mut session, member) = (cluster.session(), member_of(cluster.port()).start());
    rotate(&mut session, "code");
    member.session().confirm(SYNC);
    session.run("SET session_replication_role = replica; DELETE FROM id_gen.id_key_rotation; UPDATE id_gen.id_namespace SET step = 999");
    member.restart();
    member.session().next_fails("code", "55000").says("that the coordinator lacks");
    assert_eq!(member.session().next("segment"), 1);
}

#[test]
fn a_member_refuses_a_boundary_below_its_own_ids() {
    let cluster = authority();
    let (mut session, member) = (cluster.session(), member_of(cluster.port()).start());
    let mut here = member.session();
    // As if the coordinator had been restored from a backup since.
    here.confirm(SYNC).confirm("SELECT id_gen.advance('code', 50000)");
    let printed = here.text("SELECT id_encode('code', 50000)");
    assert!(rotate(&mut session, "code") < 50_000);
    here.next_fails("code", "55000").says("below IDs");
    here.prints(&format!("SELECT id_decode('code', '{printed}')"), "50000");
}

#[test]
fn a_member_prints_and_reads_at_once_what_the_coordinator_has_issued() {
    let cluster = authority();
    let (mut session, member) = (cluster.session(), member_of(cluster.port()).start());
    let mut here = member.session();
    here.confirm(SYNC)
        .run("CREATE TABLE coupons (id bigint, code text); SELECT id_gen.derive('coupons', 'code', 'code', 'id')");
    for round in 0..6 {
        here.run("SELECT id_encode('code', 1000000)");
        rotate(&mut session, "code");
        let id = session.next("code");
        let text = session.text(&format!("SELECT id_encode('code', {id})"));
        match round % 2 {
            0 => here.prints(&format!("INSERT INTO coupons VALUES ({id}) RETURNING code"), &text),
            _ => here.prints(&format!("SELECT id_decode('code', '{text}')"), &id.to_string()),
        };
    }
    cluster.stop();
    here.run("SET id_gen.wait_timeout = '300ms'; SELECT pg_sleep(0.2)")
        .fails("SELECT id_encode('code', 1000000)", "55P03");
}

#[test]
fn a_successor_gets_every_key_and_can_rotate_again() {
    let old = authority();
    let (mut session, new) = (old.session(), member_of(old.port()).start());
    let mut successor = new.session();
    successor.confirm(SYNC).terminate_keepers();
    let boundaries = HIDDEN.map(|name| rotate(&mut session, name));
    session.run("SELECT id_gen.hand_over('shard')").fails("SELECT id_gen.rotate_key('code')", "55000");
    successor.confirm("SELECT id_gen.take_over()");
    for (name, boundary) in HIDDEN.into_iter().zip(boundaries) {
        issue_past(&mut successor, &mut session, name, boundary);
        assert!(rotate(&mut successor, name) > boundary);
    }
}
