//! DEFAULTs and pushed-down calls.

use super::Citus;
use id_gen_tests::eventually;
use std::io::Write;

const COLUMNS: &str = "id bigint DEFAULT id_next_int64('segment'), code text DEFAULT id_next_string('code'),
                       serial text DEFAULT id_next_string('serial'), flake bigint DEFAULT id_next_int64('snowflake'),
                       number text DEFAULT id_next_string('business'), tenant integer";

#[test]
#[ignore = "needs Citus"]
fn defaults_work_by_every_way_in() {
    let citus = Citus::start();
    let mut session = citus.session();
    session.run(&format!(
        "CREATE TABLE by_tenant ({COLUMNS}); CREATE TABLE by_id ({COLUMNS}); CREATE TABLE everywhere ({COLUMNS});
         SELECT create_distributed_table('by_tenant', 'tenant'), create_distributed_table('by_id', 'id'),
                create_reference_table('everywhere')"
    ));
    for mut node in citus.nodes().map(|node| node.session()) {
        for table in ["by_tenant", "by_id", "everywhere"] {
            node.run(&format!("INSERT INTO {table} (tenant) VALUES (1)"));
            node.run(&format!("INSERT INTO {table} (tenant) VALUES (2), (3), (4)"));
            let mut copy = node.client.copy_in(&format!("COPY {table} (tenant) FROM STDIN")).unwrap();
            (5..=1000).for_each(|tenant| writeln!(copy, "{tenant}").unwrap());
            copy.finish().unwrap();
        }
    }
    let pushed_down = "INSERT INTO by_tenant (tenant) SELECT tenant FROM by_tenant";
    let plan = session.text(&format!("EXPLAIN VERBOSE {pushed_down}"));
    assert!(plan.lines().any(|line| line.contains("Query: ") && line.contains("id_next_int64")), "{plan}");
    session.run(pushed_down).run("INSERT INTO by_id (tenant) SELECT tenant FROM by_id");
    session.run("INSERT INTO everywhere (tenant) SELECT tenant FROM everywhere");
    session.prints(
        "SELECT count(*), count(DISTINCT id), count(DISTINCT code), count(DISTINCT serial), count(DISTINCT flake), count(DISTINCT number)
         FROM ((TABLE by_tenant OFFSET 0) UNION ALL (TABLE by_id OFFSET 0) UNION ALL TABLE everywhere) rows",
        &["18000"; 6].join("|"),
    );
    let copies = "SELECT count(DISTINCT result) FROM run_command_on_placements('everywhere', 'SELECT sum(hashtext(t::text)) FROM %s t')";
    session.prints(copies, "1");

    session.run("SELECT id_gen.register('label', 'SEGMENT', expose_scope => 'EXTERNAL')");
    session.prints("SELECT count(*) FROM by_tenant WHERE id_decode('label', id_encode('label', id)) = id AND id_decode('code', code) > 0", "6000");
    session.prints("SELECT count(*) FROM id_gen.members WHERE follows AND NOT is_silent", "2");
    for node in citus.nodes() {
        node.session().prints("SELECT * FROM id_gen.health WHERE status <> 'ok'", "");
    }
    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'code'");
    eventually("the workers refuse", || {
        session
            .try_run("SELECT count(id_next_string('code')) FROM by_id")
            .is_err_and(|failure| failure.state == "55000")
    });
}

#[test]
#[ignore = "needs Citus"]
fn what_needs_one_truth_has_it_on_the_coordinator() {
    let citus = Citus::start();
    let mut session = citus.session();
    session.run(
        r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}');
           CREATE TABLE invoice (tenant integer, number bigint DEFAULT id_next_int64('invoice'));
           SELECT create_distributed_table('invoice', 'tenant')"#,
    );
    session
        .prints("INSERT INTO invoice VALUES (1) RETURNING number", "1")
        .prints("SELECT id FROM id_claim('segment', 'key')", "1");
    session.fails("INSERT INTO invoice (tenant) SELECT tenant FROM invoice", "55000").says("Citus worker");
    for call in [
        "id_next_int64('invoice')",
        "id_claim('segment', 'key')",
        "id_consume_once('g', 'e')",
        "id_gen.register('new', 'SEGMENT')",
    ] {
        citus.workers[0].session().fails(&format!("SELECT {call}"), "55000").says("Citus worker");
    }
    session.prints("INSERT INTO invoice VALUES (2) RETURNING number", "2");
}

#[test]
#[ignore = "needs Citus"]
fn an_order_is_found_in_one_shard_from_its_id() {
    let citus = Citus::start();
    let mut session = citus.session();
    let layout = "time=41 worker=8 sequence=10 shard=4";
    session.run(&format!(
        r#"SELECT id_gen.register('order', 'SNOWFLAKE', options => '{{"layout": "{layout}"}}'); COMMIT;
           CREATE TABLE orders (shard integer, id bigint, customer bigint, PRIMARY KEY (shard, id));
           SELECT create_distributed_table('orders', 'shard');
           INSERT INTO orders SELECT customer % 16, id_next_in_shard('order', customer), customer FROM generate_series(1, 100) customer;
           INSERT INTO orders SELECT shard, id_next_in_shard('order', customer), customer + 1600 FROM orders"#
    ));
    let id: i64 = session.one("SELECT id FROM orders WHERE customer = 1642");
    let lookup = format!("SELECT customer FROM orders WHERE shard = id_shard({id}, '{layout}') AND id = {id}");
    assert!(session.prints(&lookup, "1642").text(&format!("EXPLAIN {lookup}")).contains("Task Count: 1\n"));
}

#[test]
#[ignore = "needs Citus"]
fn workers_print_and_derive_under_a_rotated_key() {
    let citus = Citus::start();
    let mut session = citus.session();
    session.run(
        "CREATE TABLE coupon (tenant integer, id bigint DEFAULT id_next_int64('code'), code text);
         SELECT create_distributed_table('coupon', 'tenant'); SET citus.enable_unsafe_triggers = on",
    );
    session.confirm("SELECT id_gen.derive('coupon', 'code', 'code', 'id')");
    let pushed_down = "INSERT INTO coupon (tenant) SELECT tenant FROM coupon WHERE id <= 1000";
    session.run("INSERT INTO coupon (tenant) SELECT generate_series(1, 500)").run(pushed_down);

    let boundary: i64 = session.one("SELECT id_gen.rotate_key('code')");
    session.run(&format!(
        "INSERT INTO coupon (tenant, id) SELECT n, {boundary} + 1000000 + n FROM generate_series(1, 100) n"
    ));
    eventually("the workers issue above the boundary", || {
        let newest = format!("WITH new AS ({pushed_down} RETURNING id) SELECT min(id) > {boundary} FROM new");
        session.one(&newest)
    });
    // OFFSET keeps the calls on the coordinator.
    let rows = "SELECT count(*) > 1500, count(*) = count(DISTINCT code), bool_and(code = id_encode('code', id))
                FROM (TABLE coupon OFFSET 0) rows";
    session.prints(rows, "t|t|t");
    session.prints("SELECT count(*) FROM coupon WHERE id_decode('code', code) <> id", "0");
}
