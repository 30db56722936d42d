//! One table that cannot be read stops neither `repair` nor `health` for the others.

use crate::columns::repair::REPAIR;
use crate::monitor::health::reports;
use id_gen_tests::{Cluster, Session};

/// Namespace `n`, with a sound table on either side of it in `repair`'s order, and one in it.
fn with_sound_tables(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register(name, 'SEGMENT') FROM unnest('{a,n,z}'::text[]) name;
         CREATE TABLE sound (a bigint DEFAULT id_next_int64('a'), n bigint DEFAULT id_next_int64('n'),
                             z int DEFAULT id_next_int64('z'));
         INSERT INTO sound VALUES (10, 20, 30)",
    );
    session
}

const REPAIRED: &str = "a|10\nn|20\nz|30";

#[test]
fn a_table_that_its_owner_may_not_read_is_skipped() {
    let cluster = Cluster::start();
    let mut session = with_sound_tables(&cluster);
    session.run(
        "CREATE ROLE tenant; CREATE TABLE sealed (id bigint DEFAULT id_next_int64('n')); INSERT INTO sealed VALUES (999);
         ALTER TABLE sealed OWNER TO tenant; SET ROLE tenant; REVOKE ALL ON sealed FROM tenant; RESET ROLE",
    );
    reports(&mut session, "column_width", "warning z");
    session.prints(REPAIR, REPAIRED).was_warned(&["sealed"]);
    session.run("GRANT SELECT ON sealed TO tenant").prints(REPAIR, "n|999").was_not_warned();
}

#[test]
fn a_generated_column_is_skipped() {
    let cluster = Cluster::start();
    let mut session = with_sound_tables(&cluster);
    let created = session.try_run(
        "CREATE TABLE computed (x int,
             id int GENERATED ALWAYS AS (CASE WHEN false THEN id_next_int64('n') ELSE x END) STORED);
         INSERT INTO computed VALUES (999)",
    );
    // Older minor releases call the expression mutable.
    assert!(created.as_ref().err().is_none_or(|failure| failure.state == "42P17"), "{created:?}");
    session.prints(
        "SELECT check_name, status FROM id_gen.health WHERE namespace = 'z'",
        "column_ahead|critical\ncolumn_width|warning",
    );
    session.prints(REPAIR, REPAIRED);
    // Before PostgreSQL 15, no dependency leads from a function to a generated column's expression.
    if created.is_ok() && session.one("SELECT current_setting('server_version_num')::int >= 150000") {
        session.was_warned(&["computed"]);
    }
}

#[test]
fn a_cancel_ends_repair() {
    let cluster = Cluster::start();
    let (mut session, mut caller) = (with_sound_tables(&cluster), cluster.session());
    let pid = caller.pid();
    session.run("CREATE TABLE busy (id bigint DEFAULT id_next_int64('n'))").run("BEGIN; LOCK TABLE busy");
    let waiter = std::thread::spawn(move || caller.try_run(REPAIR));
    session.wait_for_blocked(1).confirm(&format!("SELECT pg_cancel_backend({pid})")).wait_for_blocked(0).run("COMMIT");
    assert_eq!(waiter.join().unwrap().unwrap_err().state, "57014");
}
