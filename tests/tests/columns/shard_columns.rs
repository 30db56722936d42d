//! Tables whose IDs hold a shard key.

use crate::issue::snowflake::shard_keys::{LOW, with_shard_keys};
use id_gen_tests::Cluster;

const FAULTS: &str = "SELECT detail FROM id_gen.health WHERE status <> 'ok' ORDER BY 1";

#[test]
fn an_id_alone_prunes_to_its_customers_partition() {
    let (_cluster, mut session) = with_shard_keys(Cluster::builder());
    session.run("CREATE TABLE orders (id bigint, customer bigint) PARTITION BY LIST ((customer % 16))");
    for shard in 0..16 {
        session.run(&format!("CREATE TABLE part_{shard} PARTITION OF orders FOR VALUES IN ({shard})"));
    }
    session.run("INSERT INTO orders SELECT id_next_in_shard('low', n), n FROM generate_series(1, 100) n");
    let id: i64 = session.one("SELECT id FROM orders WHERE customer = 42");
    session.run(&format!(
        "PREPARE find (bigint) AS SELECT customer FROM orders WHERE id = $1 AND customer % 16 = id_shard($1, '{LOW}')"
    ));
    for mode in ["force_custom_plan", "force_generic_plan"] {
        session.run(&format!("SET plan_cache_mode = {mode}")).prints(&format!("EXECUTE find({id})"), "42");
        let plan = session.text(&format!("EXPLAIN EXECUTE find({id})"));
        assert!(plan.contains("part_10") && plan.matches("Scan").count() == 1, "{plan}");
    }
    session.run(&format!("CREATE INDEX ON orders (id_shard(id, '{LOW}'))"));
}

#[test]
fn texts_come_from_id_encode_and_derive() {
    let (_cluster, mut session) = with_shard_keys(Cluster::builder());
    for (generator, scope) in [("business", "EXTERNAL"), ("business", "INTERNAL"), ("snowflake", "EXTERNAL")] {
        let name = format!("{generator}_{}", scope.to_lowercase());
        session.run(&format!(
            "SELECT id_gen.register('{name}', '{generator}', CASE '{scope}' WHEN 'INTERNAL' THEN 'INT' END, expose_scope => '{scope}',
                                    options => jsonb_build_object('layout', '{LOW}'));
             CREATE TABLE {name} (id bigint, customer bigint, number text);
             SELECT id_gen.derive('{name}', 'number', '{name}', 'id');
             INSERT INTO {name} SELECT id_next_in_shard('{name}', n), n FROM generate_series(1, 50) n"
        ));
        let sql = format!(
            "SELECT count(DISTINCT number) FROM {name} WHERE number = id_encode('{name}', id) AND number <> id::text
               AND id_decode('{name}', number) = id AND id_shard(id, '{LOW}') = customer % 16"
        );
        session.prints(&sql, "50").fails(&format!("SELECT id_next_string('{name}')"), "42809").says("id_encode");
    }
    session.prints("SELECT status FROM id_gen.health WHERE check_name = 'column_default'", "ok");
}

#[test]
fn adopt_refuses_and_health_reports_a_default_that_cannot_issue() {
    let (_cluster, mut session) = with_shard_keys(Cluster::builder());
    session.run("CREATE TABLE old (id bigserial, number text); SELECT id_gen.register('plain', 'SNOWFLAKE')");
    for column in ["id", "number"] {
        session.fails(&format!("SELECT id_gen.adopt('old', '{column}', 'low')"), "42809").says("id_next_in_shard");
    }
    session.prints("INSERT INTO old DEFAULT VALUES RETURNING id", "1");

    session.run("CREATE TABLE good (id bigint DEFAULT id_next_in_shard('low', current_setting('app.tenant')::bigint))");
    session.prints("SET app.tenant = 19; INSERT INTO good DEFAULT VALUES RETURNING id % 16", "3").prints(FAULTS, "");
    session.run(
        "CREATE TABLE bad (a bigint DEFAULT id_next_int64('low'), b text DEFAULT id_next_string('low'),
                           c bigint DEFAULT id_next_in_shard('plain', 1), d integer DEFAULT id_next_in_shard('low', 1))",
    );
    let faults: Vec<String> = session.all(FAULTS);
    let causes = ["needs a shard key", "needs a shard key", "has no shard field", "cannot hold"];
    assert!(faults.len() == 4 && faults.iter().zip(causes).all(|(fault, cause)| fault.contains(cause)), "{faults:?}");
}

#[test]
fn a_segment_becomes_a_snowflake_that_needs_a_key() {
    let cluster = Cluster::start();
    let (mut admin, mut app) = (cluster.session(), cluster.session());
    admin.run(
        "SELECT id_gen.register('order', 'SEGMENT'); CREATE TABLE orders (id bigint DEFAULT id_next_int64('order'))",
    );
    app.prints("SELECT id FROM id_claim('order', 'cart')", "1").prints("SELECT id_next_int64('order')", "2");
    admin.run(&format!(
        "UPDATE id_gen.id_namespace SET generator_type = 'SNOWFLAKE', options = jsonb_build_object('layout', '{LOW}')"
    ));
    app.next_fails("order", "42809");
    let id: i64 = app.one("SELECT id_next_in_shard('order', 21)");
    assert!(id > admin.mark("order") && id % 16 == 5);
    app.prints("SELECT id FROM id_claim('order', 'cart')", "1");
    assert!(admin.text(FAULTS).contains("needs a shard key"));
    admin.fails(
        r#"UPDATE id_gen.id_namespace SET options = '{"layout": "time=41 worker=5 sequence=9 shard=5"}'"#,
        "23001",
    );
}
