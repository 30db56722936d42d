//! 0.1.0 knows no formats, alphabets, rotations or rewinds.

use id_gen_tests::{Builder, Cluster, Host, Release, eventually};

const SYNC: &str = "SELECT id_gen.sync_namespaces()";

fn old_member(coordinator: &Cluster) -> Option<Host> {
    let release = Release::all().iter().find(|release| release.version == "0.1.0")?;
    Some(release.start(|builder| builder.set("id_gen.coordinator", &coordinator.conninfo()).start()))
}

#[test]
fn an_old_member_is_refused_only_what_it_cannot_print() {
    let coordinator = Cluster::start();
    let mut session = coordinator.session();
    session.register_granted().run(
        r#"SELECT id_gen.register('customer', 'SEGMENT', options => '{"format": "C{n}"}'),
                  id_gen.register('pin', 'CODE', options => '{"alphabet": "digits", "length": 16}'),
                  id_gen.register('segment', 'SEGMENT', cache => 10)"#,
    );
    let Some(member) = old_member(&coordinator) else { return };
    let mut old = member.cluster.session();
    old.confirm(SYNC).prints(SYNC, "f").prints("SELECT id_next_int64('segment'), id_next_int64('code')", "1|1");
    old.next_fails("customer", "55000");
    old.next_fails("pin", "55000");

    let boundary: i64 = session.one("SELECT id_gen.rotate_key('code')");
    assert!(old.next_batch("code", 900)[899] < boundary);
    old.fails("SELECT id_next_batch_int64('code', 1000)", "55000").says("too old");
    member.upgrade_library();
    member.cluster.session().next_fails("code", "55000").says("ALTER EXTENSION");
    member.update_extension();
    let mut new = member.cluster.session();
    let code = new.confirm(SYNC).text("SELECT id_next_string('code')");
    assert!(session.one::<i64>(&format!("SELECT id_decode('code', '{code}')")) > boundary);
    new.prints("SELECT id_next_string('customer'), length(id_next_string('pin'))", "C1|16");
}

#[test]
fn a_snowflakes_key_is_not_rotated_under_an_old_member() {
    const ROTATE: &str = "SELECT id_gen.rotate_key('business')";
    let coordinator = Cluster::start();
    let mut session = coordinator.session();
    session.register_granted();
    let Some(member) = old_member(&coordinator) else { return };
    member.cluster.session().confirm(SYNC).next("business");
    session.fails(ROTATE, "55000").says("0.1.0");
    member.cluster.stop();
    eventually("the key is rotated", || session.try_run(ROTATE).is_ok());
    member.cluster.start_again();
    for name in ["business", "snowflake"] {
        member.cluster.session().next_fails(name, "55000").says("too old");
    }
}

#[test]
fn what_a_release_has_skipped_counts_as_issued() {
    for release in Release::all().iter().filter(|release| release.version == "0.1.0") {
        let host = release.start(Builder::start);
        host.cluster
            .session()
            .run("SELECT id_gen.register('bill', 'GAPLESS')")
            .confirm("SELECT id_gen.advance('bill', 50)");
        host.upgrade_library();
        host.cluster.session().confirm("SELECT id_gen.advance('bill', 60)");
        host.update_extension();
        host.cluster.session().fails("SELECT id_gen.rewind('bill', 59)", "23001");
    }
}
