//! `id_gen.repair(dry_run => true)`.

use crate::columns::repair::REPAIR;
use id_gen_tests::Cluster;

const DRY_RUN: &str = "SELECT * FROM id_gen.repair(dry_run => true)";
const STORED: &str = "SELECT s::text FROM id_gen.id_segment s UNION ALL SELECT c::text FROM id_gen.id_counter c
                      UNION ALL SELECT l::text FROM id_gen.id_issue_log l ORDER BY 1";

#[test]
fn a_dry_run_tells_what_repair_would_do_and_does_none_of_it() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        r#"CREATE ROLE dba LOGIN; CREATE ROLE app LOGIN; CREATE ROLE watcher LOGIN IN ROLE pg_monitor;
           SELECT id_gen.grant_admin('dba'), id_gen.register('gapless', 'GAPLESS', options => '{"period": "never"}');
           SELECT id_gen.register(name, 'SEGMENT', max_capacity => 1000000)
           FROM unnest('{buffered,idle,passed,shared}'::text[]) name"#,
    );
    session.run(
        "SELECT id_next_int64('buffered'), id_gen.advance('passed', 100);
         CREATE TABLE loaded (buffered bigint DEFAULT id_next_int64('buffered'), idle bigint DEFAULT id_next_int64('idle'),
                              passed bigint DEFAULT id_next_int64('passed'), gapless bigint DEFAULT id_next_int64('gapless'),
                              half bigint DEFAULT id_next_int64('shared'), most bigint DEFAULT id_next_int64('shared'));
         INSERT INTO loaded VALUES (50, 5000, 100, 12, 500000, 930000), (NULL, 4000000000, NULL, NULL, NULL, NULL)",
    );
    let stored = session.text(STORED);
    let mut admin = cluster.session_as("dba", "postgres");
    let foreseen = (admin.text(DRY_RUN), admin.take_warnings());
    assert!(foreseen.0.starts_with("buffered|50\ngapless|12\nidle|5000\nshared|"), "{foreseen:?}");
    assert!(foreseen.1.concat().contains("id_gen.advance('idle', 4000000000)"), "{foreseen:?}");
    assert_eq!(session.prints(STORED, &stored).next("buffered"), 2);
    for role in ["app", "watcher"] {
        cluster.session_as(role, "postgres").postgres_refuses(DRY_RUN, "42501");
    }

    assert_eq!((admin.text(REPAIR), admin.take_warnings()), foreseen);
    admin.prints(&format!("{DRY_RUN} WHERE namespace <> 'shared'"), "");
    session.run("INSERT INTO loaded (buffered) VALUES (7000)").run("SELECT id_gen.repair(dry_run => false)");
    assert!(session.next("buffered") > 7000);
}
