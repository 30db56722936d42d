//! A template copy of an authority is another authority, and a copy of a member is a member.

use crate::setup::members::{SETTING, assert_margin, authority, member, wait_for_replay};
use id_gen_tests::{Cluster, Session, assert_distinct, run};

const SKIP: i64 = 1_000_000;

/// A server whose every new database has the extension.
fn with_template() -> Cluster {
    let server = Cluster::builder().set("fsync", "off").without_extension().start();
    server.session_as("postgres", "template1").run("CREATE EXTENSION id_gen");
    server
}

/// The same, with the database `seed`, which has namespaces and has issued the first ID of `segment`.
fn with_seed() -> Cluster {
    let server = with_template();
    assert_eq!(server.new_database("seed", "").register_granted().next("segment"), 1);
    server
}

fn names(session: &mut Session) -> Vec<String> {
    let names = session.all("SELECT authority_id FROM id_gen.id_membership WHERE role = 'authority' ORDER BY 1");
    assert!(!names.is_empty());
    names
}

fn names_in(server: &Cluster, database: &str) -> Vec<String> {
    names(&mut server.session_as("postgres", database))
}

fn address(server: &Cluster, database: &str) -> String {
    format!("{} dbname={database}", server.conninfo())
}

/// Gives a member another coordinator, and empties its buffers.
fn repoint(shard: &Cluster, conninfo: &str) -> Session {
    shard.configure(SETTING, conninfo);
    shard.restart();
    shard.session()
}

#[test]
fn a_copy_takes_a_name_of_its_own_and_goes_on_from_the_copied_marks() {
    let server = with_seed();
    let mut all_names = [names_in(&server, "template1"), names_in(&server, "seed")].concat();
    for (database, template, first_use, next) in [
        ("by_segment", "seed", "segment", 2),
        ("by_lease", "seed", "snowflake", 2),
        ("second_hand", "by_segment", "segment", 3),
    ] {
        let mut session = server.new_database(database, &format!("TEMPLATE {template}"));
        let id = session.next(first_use);
        let own = names(&mut session);
        assert_eq!(if first_use == "segment" { id } else { session.next("segment") }, next, "{database}");
        assert_eq!(names(&mut session), own, "it is named once");
        all_names.extend(own);
    }
    let migration = "BEGIN; SELECT id_gen.register('new', 'SEGMENT'); SELECT id_next_int64('new'); COMMIT";
    all_names.extend(names(server.new_database("by_migration", "").run(migration)));
    assert_distinct(&all_names, 6);

    let before = names_in(&server, "by_lease");
    server.session().run("ALTER DATABASE by_lease RENAME TO renamed");
    server.restart();
    assert_eq!(server.session_as("postgres", "renamed").next("segment"), 3);
    assert_eq!(names_in(&server, "renamed"), before);
}

#[test]
fn a_member_of_one_copy_is_refused_by_the_others() {
    let server = with_seed();
    for database in ["joined", "sibling"] {
        server.new_database(database, "TEMPLATE seed");
    }
    let shard = member(Cluster::builder(), &address(&server, "joined"));
    assert_eq!(shard.session().next("segment"), 2);
    // Its keeper's connection would stand in the way of a copy.
    shard.stop();
    server.new_database("child", "TEMPLATE joined");
    shard.start_again();

    for database in ["sibling", "child", "seed"] {
        let mark = server.session_as("postgres", database).mark("segment");
        let mut session = repoint(&shard, &address(&server, database));
        for namespace in ["segment", "snowflake"] {
            session.next_fails(namespace, "55000").says("detach");
        }
        assert_eq!(server.session_as("postgres", database).mark("segment"), mark, "{database}");
    }
    assert_eq!(repoint(&shard, &address(&server, "joined")).next("segment"), 1002);
}

#[test]
fn a_dump_of_one_copy_restores_into_another_and_skips() {
    let server = with_template();
    let registry = "SELECT 'id_gen.id_namespace'::regclass::oid";
    for (source, is_used) in [("used", true), ("unused", false)] {
        let mut original = server.new_database(source, "");
        original.register_granted();
        if is_used {
            original.batch_of_each(10);
        }
        let (script, archive) = (server.directory().join("script"), server.directory().join("archive"));
        run(server.tool("pg_dump").args([source, "-f"]).arg(&script));
        run(server.tool("pg_dump").args([source, "-Fc", "-f"]).arg(&archive));

        for way in ["script", "parallel", "atomic", "busy", "copied"] {
            let database = format!("{source}_{way}");
            let mut restored = server.new_database(&database, "");
            restored.prints(registry, &original.text(registry));
            if way == "busy" {
                assert_eq!(restored.run("SELECT id_gen.register('own', 'SEGMENT')").next("own"), 1);
            }
            let restore = |option| {
                run(server.tool("pg_restore").args(["--exit-on-error", option, "-d", &database]).arg(&archive))
            };
            match way {
                "parallel" => restore("--jobs=4"),
                "atomic" => restore("--single-transaction"),
                _ => run(server.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", &database, "-f"]).arg(&script)),
            };
            if way == "copied" {
                // A copy owes the margin that its template has not left yet.
                drop(restored);
                restored = server.new_database(&format!("{database}_again"), &format!("TEMPLATE {database}"));
            }
            for namespace in ["segment", "code"] {
                assert_margin(&database, restored.next(namespace) - original.mark(namespace) - 1, SKIP);
            }
            restored.next("snowflake");
        }
    }
}

#[test]
fn a_member_accepts_its_coordinator_restored_into_a_copy() {
    let server = with_seed();
    let shard = member(Cluster::builder(), &address(&server, "seed"));
    let mut issued = shard.session().batch_of_each(10);
    let dump = server.directory().join("dump");
    run(server.tool("pg_dump").args(["seed", "-Fc", "-f"]).arg(&dump));
    let mut restored = server.new_database("restored", "");
    run(server.tool("pg_restore").args(["--exit-on-error", "-d", "restored"]).arg(&dump));

    issued.extend(repoint(&shard, &address(&server, "restored")).batch_of_each(10));
    assert!(restored.mark("segment") > SKIP);
    issued.extend(restored.batch_of_each(10));
    assert_distinct(&issued, 150);
}

#[test]
fn a_copy_of_a_member_stays_a_member() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &address(&coordinator, "postgres"));
    let mut issued = shard.session().batch_of_each(10);
    shard.new_database("unused", "TEMPLATE postgres");
    issued.extend(shard.new_database("used", "TEMPLATE postgres").batch_of_each(3000));
    issued.extend(shard.session().batch_of_each(3000));
    issued.extend(coordinator.session().batch_of_each(3000));
    assert_distinct(&issued, 45_050);

    repoint(&shard, "");
    for database in ["used", "unused"] {
        shard.session_as("postgres", database).next_fails("segment", "55000").says("detach");
    }
}

#[test]
fn a_standby_issues_in_a_copy_that_its_primary_has_not_used_and_keeps_its_name() {
    let primary = with_seed();
    let mut writer = primary.new_database("copy", "TEMPLATE seed");
    let standby = Cluster::builder().set(SETTING, &primary.conninfo()).standby_of(&primary);
    let mut reader = standby.session_as("postgres", "copy");
    assert_eq!(reader.next("segment"), 2);
    let mut issued = [reader.batch_of_each(3000), writer.batch_of_each(3000)].concat();
    let own = names(&mut writer);
    assert_distinct(&[own.clone(), names_in(&primary, "seed")].concat(), 2);

    let shard = member(Cluster::builder(), &address(&primary, "copy"));
    issued.extend(shard.session().batch_of_each(10));
    wait_for_replay(&primary, &standby);
    primary.kill();
    standby.promote();
    standby.configure(SETTING, "");
    issued.extend(repoint(&shard, &address(&standby, "copy")).batch_of_each(3000));
    issued.extend(reader.batch_of_each(3000));
    assert_distinct(&issued, 60_050);
    assert_eq!(names(&mut reader), own);
}
