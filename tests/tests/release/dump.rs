//! A dump from any release opens, and what was printed from it stays valid.

use super::fixture::Fixture;
use id_gen_tests::{Cluster, run};

#[test]
fn every_released_dump_opens() {
    for fixture in Fixture::all() {
        let cluster = Cluster::builder().fake_clock().without_extension().start();
        fixture.restore(&cluster, "postgres");
        assert_data_is_alive(&cluster);
    }
}

/// Restores a `pg_dump` of the database `postgres`, and its roles, on a new server of the current version.
pub fn restored_copy(original: &Cluster) -> Cluster {
    let copy = Cluster::builder().without_extension().start();
    let roles = "SELECT format('CREATE ROLE %I LOGIN', rolname) FROM pg_roles WHERE rolname !~ '^(pg_|postgres$)'";
    copy.session().run(&original.session().all::<String>(roles).join(";"));
    let dump = copy.directory().join("dump");
    run(original.tool("pg_dump").args(["--format=custom", "--file"]).arg(&dump));
    run(copy.tool("pg_restore").args(["--exit-on-error", "--dbname=postgres"]).arg(&dump));
    copy
}

/// Checks what seed.sql left in the database `postgres`, on a cluster with a fake clock.
pub fn assert_data_is_alive(cluster: &Cluster) {
    // A minute after the dump, dated counters must go on from their marks, whatever today's date is.
    let offset_s: i64 =
        cluster.session().one("SELECT extract(epoch FROM max(printed_at) - now())::bigint FROM printed");
    cluster.stop();
    cluster.set_clock(&format!("{:+}", offset_s + 60));
    cluster.start_again();

    old_ids_read_the_same(cluster);
    new_ids_exceed_the_old(cluster);
    claims_and_triggers_still_hold(cluster);
}

pub fn old_ids_read_the_same(cluster: &Cluster) {
    let mut session = cluster.session();
    assert_eq!(
        session.text(
            "SELECT string_agg(DISTINCT generator_type, ' ' ORDER BY generator_type)
             FROM printed JOIN id_gen.id_namespace USING (namespace)"
        ),
        "BUSINESS CODE COMPOSITE GAPLESS KSUID SEGMENT SERIAL SNOWFLAKE TYPEID ULID UUIDV4 UUIDV7"
    );
    let misread = "
        SELECT * FROM printed WHERE CASE
            WHEN id IS NOT NULL THEN id_decode(namespace, value) = id AND id_encode(namespace, id) = value
            WHEN uuid IS NOT NULL THEN id_to_uuid(value) = uuid AND id_time(value) IS NOT DISTINCT FROM issued_at
            WHEN issued_at IS NOT NULL THEN id_time(value) = issued_at
            ELSE id_compose(namespace, 'sku', '30001') = value
        END IS NOT TRUE";
    assert_eq!(session.text(misread), "");
}

pub fn new_ids_exceed_the_old(cluster: &Cluster) {
    let mut session = cluster.session();
    session.run(
        "CREATE TEMP TABLE latest AS
         SELECT namespace, generator_type, max(id) AS old_id, max(value) AS old_value,
                CASE WHEN scope IS NULL THEN id_next_string(namespace) ELSE id_next_string(namespace, scope) END AS new_value
         FROM printed JOIN id_gen.id_namespace USING (namespace)
         WHERE generator_type <> 'COMPOSITE' GROUP BY namespace, generator_type, scope",
    );
    let out_of_order = "
        SELECT * FROM latest WHERE CASE
            WHEN old_id IS NOT NULL THEN id_decode(namespace, new_value) > old_id
            WHEN generator_type = 'UUIDV4' THEN new_value NOT IN (SELECT value FROM printed)
            ELSE new_value COLLATE \"C\" > old_value
        END IS NOT TRUE";
    assert_eq!(session.text(out_of_order), "");
    assert_eq!(
        session.text("SELECT new_value FROM latest WHERE namespace = 'gapless.never' ORDER BY 1"),
        "INV00000004\nINV00000006"
    );
}

pub fn claims_and_triggers_still_hold(cluster: &Cluster) {
    let mut session = cluster.session();
    session.confirm(
        "SELECT bool_and((new.id, new.value, new.is_new) IS NOT DISTINCT FROM (old.id, old.value, false))
         FROM claimed old, id_claim(namespace, id_idempotency_key('customer', NULL, 'cart'), 'request') new",
    );
    session.confirm("SELECT NOT id_consume_once('billing', 'event')");
    session.confirm(
        "INSERT INTO orders DEFAULT VALUES
         RETURNING id > (SELECT max(id) FROM orders) AND id_decode('business.hidden', order_no) = id",
    );
    session.fails("UPDATE orders SET id = id + 1", "23001");
}
