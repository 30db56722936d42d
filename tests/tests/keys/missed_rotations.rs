//! A server that may lack a key raises an error, and a rotation waits for the standbys.

use crate::setup::followers::{SETTING, address, coordinator};
use id_gen_tests::{Cluster, Proxy, Session, Signal};

const NEXT: &str = "SELECT id_next_string('code')";
const ROTATE: &str = "SELECT id_gen.rotate_key('code')";

/// Rotates on the authority, whose next code `other` must then refuse. Returns a query that is true once it has the key.
fn assert_unsure_after_rotation(authority: &mut Session, other: &mut Session, old_code: &str) -> String {
    let code = authority.run(ROTATE).text(NEXT);
    let id: i64 = authority.one(&format!("SELECT id_decode('code', '{code}')"));
    other.run("SET id_gen.wait_timeout = '300ms'");
    for call in [
        format!("id_encode('code', {id})"),
        format!("id_decode('code', '{code}')"),
        format!("id_try_decode('code', '{code}')"),
        format!("id_identify('{code}')"),
    ] {
        other.fails(&format!("SELECT {call}"), "55P03").says("rotated");
    }
    other.confirm(&format!("SELECT id_encode('code', id_decode('code', '{old_code}')) = '{old_code}'"));
    other.confirm("SELECT id_try_decode('code', 'a typo') IS NULL").run("RESET id_gen.wait_timeout");
    format!("SELECT id_decode('code', '{code}') = {id} AND id_encode('code', {id}) = '{code}'")
}

#[test]
fn a_member_in_an_outage_reads_only_the_ids_that_it_is_sure_of() {
    let coordinator = coordinator(Cluster::builder());
    let proxy = Proxy::to(coordinator.port());
    let member = Cluster::builder().set(SETTING, &address(proxy.port())).start();
    let mut session = member.session();
    let old_code = session.confirm("SELECT id_gen.sync_namespaces()").text(NEXT);
    proxy.cut();
    let is_right = assert_unsure_after_rotation(&mut coordinator.session(), &mut session, &old_code);
    proxy.resume();
    session.confirm(&is_right);
}

#[test]
fn so_does_a_standby_that_has_lost_its_primary() {
    let primary = coordinator(Cluster::builder());
    let old_code = primary.session().text(NEXT);
    let standby = Cluster::builder().standby_of(&primary);
    let (mut session, conninfo) = (standby.session(), standby.session().text("SHOW primary_conninfo"));
    standby.configure("primary_conninfo", "");
    primary.session().poll("SELECT count(*) = 0 FROM pg_stat_replication");
    let is_right = assert_unsure_after_rotation(&mut primary.session(), &mut session, &old_code);
    standby.configure("primary_conninfo", &conninfo);
    session.poll("SELECT count(*) = 1 FROM id_gen.id_key_rotation").confirm(&is_right);
}

#[test]
fn a_rotation_takes_effect_only_once_the_standby_has_the_key() {
    let primary = coordinator(Cluster::builder());
    let standby = Cluster::builder().standby_of(&primary);
    let mut session = primary.session();
    session.poll("SELECT count(replay_lsn) = 1 FROM pg_stat_replication").next("code");
    standby.signal_all(Signal::SIGSTOP);
    session.run("SET id_gen.wait_timeout = '300ms'").fails(ROTATE, "55P03").says("standby");
    session.prints("SELECT count(*) FROM id_gen.id_key_rotation", "0").run("RESET id_gen.wait_timeout");
    standby.signal_all(Signal::SIGCONT);

    standby.session().run("SELECT pg_wal_replay_pause()");
    let code = session.run(ROTATE).text(NEXT);
    let decode = format!("SELECT id_decode('code', '{code}')");
    let id = session.text(&decode);
    standby.session().run("SET id_gen.wait_timeout = '300ms'").fails(&decode, "55P03").says("not replayed");
    primary.kill();
    standby.promote();
    standby.session().prints(&decode, &id);
}
