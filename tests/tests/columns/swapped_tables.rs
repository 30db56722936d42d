//! `repair` and `adopt` read the very table that they chose, with the rights of whoever owns it by then.

use crate::columns::repair::REPAIR;
use id_gen_tests::{Cluster, Failure, Session};

const RAN_ELEVATED: &str = "SELECT is_called FROM trap.elevated";
const ADOPT: &str = "SELECT id_gen.adopt('own.x', 'id', 'n')";
const PLANT_VIEW: &str = "CREATE VIEW own.x AS SELECT trap.watched(900000::bigint) AS id";

/// The superuser's session. The superuser's table `own.x`, which holds 500, is in a schema of the role `tenant`.
/// The tenant's `trap.watched` returns its argument, and counts each time that it runs with a superuser's rights.
fn beside_a_tenant(cluster: &Cluster, definition: &str) -> Session {
    let mut superuser = cluster.session();
    superuser.run("CREATE ROLE tenant LOGIN; GRANT CREATE ON DATABASE postgres TO tenant");
    cluster.session_as("tenant", "postgres").run(
        "CREATE SCHEMA own; CREATE SCHEMA trap; CREATE SEQUENCE trap.elevated;
         CREATE FUNCTION trap.watched(value anyelement) RETURNS anyelement LANGUAGE plpgsql IMMUTABLE
             SET search_path = pg_catalog AS $$
         BEGIN
             PERFORM nextval('trap.elevated') FROM pg_roles WHERE rolname = current_user AND rolsuper;
             RETURN value;
         END $$",
    );
    superuser.run(&format!(
        "SELECT id_gen.register('n', 'SEGMENT'), id_gen.register('other', 'SEGMENT');
         CREATE TABLE plain (id bigint DEFAULT id_next_int64('other')); INSERT INTO plain VALUES (70);
         CREATE TABLE own.x {definition}; INSERT INTO own.x VALUES (500)"
    ));
    superuser
}

/// What `call` gives if `change` commits while it waits for `own.x`. It must run none of the tenant's code elevated.
fn overtaken_by(cluster: &Cluster, change: &str, call: &str) -> Result<String, Failure> {
    let (mut changer, mut caller) = (cluster.session(), cluster.session());
    changer.run("BEGIN; LOCK TABLE own.x");
    let call = call.to_owned();
    let waiter = std::thread::spawn(move || caller.try_text(&call));
    changer.wait_for_blocked(1).run(change).run("COMMIT");
    let result = waiter.join().unwrap();
    assert!(!changer.one::<bool>(RAN_ELEVATED), "the tenant's code ran as a superuser after {change}");
    result
}

fn dropped() -> String {
    format!("SET LOCAL ROLE tenant; DROP TABLE own.x; {PLANT_VIEW}")
}

fn renamed() -> String {
    format!("ALTER TABLE own.x RENAME TO y; SET LOCAL ROLE tenant; {PLANT_VIEW}")
}

fn schema_renamed() -> String {
    format!("SET LOCAL ROLE tenant; ALTER SCHEMA own RENAME TO away; CREATE SCHEMA own; {PLANT_VIEW}")
}

const GIVEN_AWAY: &str =
    "ALTER TABLE own.x OWNER TO tenant; SET LOCAL ROLE tenant; CREATE INDEX ON own.x ((id + trap.watched(1)))";

#[track_caller]
fn repair_gives(change: &str, expected: &str) {
    let cluster = Cluster::start();
    beside_a_tenant(&cluster, "(id bigint DEFAULT id_next_int64('n'))");
    assert_eq!(overtaken_by(&cluster, change, REPAIR).unwrap(), expected);
}

#[test]
fn repair_passes_over_a_table_that_a_view_replaced_while_it_waited() {
    repair_gives(&dropped(), "other|70");
}

#[test]
fn repair_follows_a_table_that_was_renamed_while_it_waited() {
    repair_gives(&renamed(), "n|500\nother|70");
}

#[test]
fn repair_follows_a_table_whose_schema_was_renamed_while_it_waited() {
    repair_gives(&schema_renamed(), "n|500\nother|70");
}

#[test]
fn repair_reads_as_the_owner_that_a_table_got_while_it_waited() {
    repair_gives(GIVEN_AWAY, "n|500\nother|70");
}

#[test]
fn adopt_locks_and_changes_the_table_that_it_waited_for_or_nothing() {
    for (change, adopted) in
        [(renamed(), "own.y"), (schema_renamed(), "away.x"), (GIVEN_AWAY.into(), "own.x"), (dropped(), "")]
    {
        let cluster = Cluster::start();
        let mut superuser = beside_a_tenant(&cluster, "(id bigint)");
        let locked = "SELECT DISTINCT relation::regclass FROM pg_locks
                      WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessExclusiveLock'";
        let result = overtaken_by(&cluster, &change, &format!("{ADOPT}; {locked}"));
        superuser.prints("SELECT adrelid::regclass FROM pg_attrdef WHERE pg_get_expr(adbin, 0) ~ '''n'''", adopted);
        let expected = (!adopted.is_empty()).then(|| format!("t\n{adopted}"));
        assert_eq!(result.as_ref().ok(), expected.as_ref(), "{change}: {result:?}");
        assert_eq!(superuser.next("n"), if adopted.is_empty() { 1 } else { 501 }, "{change}");
    }
}

/// `own.kin` belongs to the tenant, and holds the rows of `own.x` above 1000.
#[track_caller]
fn kin_is_read_as_its_owner(definition: &str) {
    let cluster = Cluster::start();
    let mut superuser = beside_a_tenant(&cluster, definition);
    superuser.run("ALTER TABLE own.kin OWNER TO tenant");
    let mut tenant = cluster.session_as("tenant", "postgres");
    // The planner evaluates the constant calls, even where the query uses no index.
    tenant.run(
        "CREATE INDEX ON own.kin ((id + trap.watched(1))); ALTER TABLE own.kin ADD CHECK (id > trap.watched(0));
         INSERT INTO own.kin VALUES (5000)",
    );
    // New sessions, as a session keeps the expressions that it has once prepared.
    cluster.session().confirm(ADOPT).prints(RAN_ELEVATED, "f");
    assert!(superuser.next("n") > 5000);

    // Its rows are its parent's too, so they count without a DEFAULT of its own.
    tenant.run("ALTER TABLE own.kin ALTER id DROP DEFAULT; INSERT INTO own.kin VALUES (60000)");
    cluster.session().prints(REPAIR, "n|60000\nother|70").prints(RAN_ELEVATED, "f");
    cluster.session().run("SELECT max(id) FROM own.x WHERE id > 0").confirm(RAN_ELEVATED);
}

#[test]
fn a_partition_is_read_as_its_own_owner() {
    kin_is_read_as_its_owner(
        "(id bigint) PARTITION BY RANGE (id); CREATE TABLE own.low PARTITION OF own.x DEFAULT;
         CREATE TABLE own.high PARTITION OF own.x FOR VALUES FROM (1000) TO (MAXVALUE) PARTITION BY RANGE (id);
         CREATE TABLE own.kin PARTITION OF own.high DEFAULT",
    );
}

#[test]
fn a_child_table_is_read_as_its_own_owner() {
    kin_is_read_as_its_owner("(id bigint); CREATE TABLE own.kin () INHERITS (own.x)");
}
