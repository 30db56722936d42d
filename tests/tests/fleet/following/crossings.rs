//! Following, with the other features.

use crate::setup::followers::{
    FOLLOW, PROBLEMS, SETTING, address, coordinator, follower, is_refused_promptly, promptly, set_status,
};
use id_gen_tests::{Cluster, Proxy, assert_distinct, run};

#[test]
fn usage_role_and_audit_follow() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    member.session().run("CREATE ROLE app LOGIN; CREATE ROLE shard");
    let mut app = member.session_as("app", "postgres");
    app.next_many("segment", 5);
    coordinator.session().run("SELECT id_gen.register('segment', 'SEGMENT', usage_role => 'shard', audit => true)");
    is_refused_promptly(&mut app, "segment", "42501");
    app.fails("SELECT id_encode('segment', 1)", "42501");
    member.session().run("GRANT shard TO app");
    let id = app.next("segment").to_string();
    member.session().prints("SELECT issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'", &id);
}

#[test]
fn a_followers_standby_hears_of_advances_and_follows_after_its_promotion() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    let mut there = coordinator.session();
    let mut issued = member.session().batch_of_each(10);
    let standby = Cluster::builder().standby_of(&member);
    let mut reader = standby.session();
    issued.extend(reader.batch_of_each(10));
    let past = reader.next("segment") + 500;
    there.run(&format!("SELECT id_gen.advance('segment', {past})"));
    promptly("the advance applies", || reader.next("segment") > past);
    set_status(&mut there, "code", "DISABLED");
    is_refused_promptly(&mut reader, "code", "55000");

    member.kill();
    standby.promote();
    set_status(&mut there, "code", "ENABLED");
    promptly("it is enabled", || reader.try_next("code").is_ok());
    issued.extend([reader.batch_of_each(3000), there.batch_of_each(3000)].concat());
    assert_distinct(&issued, 30_000);
}

#[test]
fn a_follower_takes_over_and_the_others_follow_it() {
    let old = coordinator(Cluster::builder());
    let way = Proxy::to(old.port());
    let (new, other) = (follower(Cluster::builder(), old.port()), follower(Cluster::builder(), way.port()));
    new.session().run("CREATE ROLE shard LOGIN; SELECT id_gen.grant_member('shard')");
    let mut issued = [&old, &new, &other].map(|server| server.session().batch_of_each(10)).concat();
    let past = other.session().next("segment") + 500;
    way.cut();
    old.session().run(&format!("SELECT id_gen.advance('segment', {past})")).run("SELECT id_gen.hand_over('shard')");
    new.session()
        .confirm("SELECT id_gen.take_over()")
        .confirm("SELECT bool_and(mirroring IS NULL) FROM id_gen.id_namespace");

    other.configure(SETTING, &address(new.port()));
    old.configure(SETTING, &address(new.port()));
    old.configure(FOLLOW, "on");
    new.session().run("SELECT id_gen.register('later', 'SEGMENT')");
    let later = [&old, &new, &other].map(|server| server.session().next("later"));
    assert_distinct(&later, 3);
    assert!(other.session().next("segment") > past, "the advance that it missed still counts");
    issued.extend([&old, &new, &other].map(|server| server.session().batch_of_each(3000)).concat());
    assert_distinct(&issued, 45_000);
    set_status(&mut new.session(), "later", "DISABLED");
    [&old, &other].into_iter().for_each(|server| is_refused_promptly(&mut server.session(), "later", "55000"));
    new.session().comes_to_print(PROBLEMS, "").prints("SELECT count(*) FROM id_gen.members WHERE follows", "2");
}

#[test]
fn a_restored_follower_goes_on_following() {
    let coordinator = coordinator(Cluster::builder());
    let member = follower(Cluster::builder(), coordinator.port());
    let mut issued = member.session().batch_of_each(10);
    let dump = member.directory().join("dump.sql");
    run(member.tool("pg_dump").args(["postgres", "-f"]).arg(&dump));
    issued.extend(member.session().batch_of_each(3000));
    coordinator.session().run("SELECT id_gen.register('later', 'ULID', audit => true)");
    run(member
        .tool("psql")
        .args(["-X", "-1", "-v", "ON_ERROR_STOP=1", "-c", "DROP EXTENSION id_gen", "-f"])
        .arg(&dump));

    let mut here = member.session();
    issued.extend(here.batch_of_each(3000));
    assert_distinct(&issued, 30_000);
    here.confirm("SELECT length(id_next_string('later')) = 26");
    set_status(&mut coordinator.session(), "code", "DISABLED");
    is_refused_promptly(&mut here, "code", "55000");
}

#[test]
fn an_authority_with_its_members_settings_stays_one() {
    let server = coordinator(Cluster::builder().set(FOLLOW, "on"));
    server.configure(SETTING, &server.conninfo());
    let mut session = server.session();
    assert_eq!(session.next("segment"), 1);
    session.next_fails("missing", "42704");
    set_status(&mut session, "segment", "DISABLED");
    session.prints(PROBLEMS, "").prints("SELECT count(*) FROM id_gen.members", "0");
}
