//! `explain`, `purge` and `forget`.

use id_gen_tests::Cluster;

#[test]
fn explain_names_the_server_behind_an_id() {
    let cluster = Cluster::builder().set("id_gen.instance_id", "till-1").set("id_gen.datacenter_code", "3").start();
    let mut session = cluster.session();
    let before = session.register_every_generator().next("business");
    let after = session.confirm("SELECT id_gen.switch_worker()").next("business");
    session.confirm(&format!("SELECT (id_parts({before})).worker_id <> (id_parts({after})).worker_id"));
    for id in [before, after] {
        session.prints(
            &format!(
                "SELECT datacenter_code, (issued_at, datacenter_code, worker_id, sequence) = id_parts({id}),
                        instance_id ~ '^till-1.*postgres', issued_at BETWEEN held_from AND held_until
                 FROM id_gen.explain('business', {id})"
            ),
            "3|t|t|t",
        );
    }
    for namespace in ["segment", "code", "serial"] {
        let id = session.next(namespace);
        session.prints(&format!("SELECT instance_id ~ '^till-1' FROM id_gen.explain('{namespace}', {id})"), "t");
    }
    session.prints("SELECT count(*) FROM id_gen.explain('segment', 999999999)", "0");
    session.fails("SELECT id_gen.explain('ulid', 1)", "42809");
}

#[test]
fn purge_removes_only_what_is_old_enough() {
    let cluster = Cluster::builder().fake_clock().start();
    let mut session = cluster.session();
    let use_key =
        |key: &str| format!("SELECT is_new, id_consume_once('group', '{key}') FROM id_claim('snowflake', '{key}')");
    session.register_every_generator().prints(&use_key("old"), "t|t").run("SELECT id_gen.switch_worker()");
    cluster.set_clock("+10d");
    session.prints(&use_key("new"), "t|t");

    for (what, table, column) in [
        ("claims", "id_claim_record", "created_at"),
        ("events", "id_consumed_event", "created_at"),
        ("leases", "id_worker_history", "held_until"),
        ("log", "id_issue_log", "created_at"),
    ] {
        let count_old = format!("SELECT count(*) FROM id_gen.{table} WHERE {column} < now() - interval '7 days'");
        let old: i64 = session.one(&count_old);
        assert!(old > 0, "{table} has no old rows");
        session.prints(&format!("SELECT id_gen.purge('{what}', '30 days')"), "0");
        session.prints(&format!("SELECT id_gen.purge('{what}', '7 days')"), &old.to_string()).prints(&count_old, "0");
    }
    session.prints(&use_key("old"), "t|t").prints(&use_key("new"), "f|f");
    for arguments in ["'keys', '1 day'", "NULL, '1 day'", "'log', NULL", "'log', '-1 day'"] {
        session.fails(&format!("SELECT id_gen.purge({arguments})"), "22023");
    }
}

#[test]
fn forget_removes_a_disabled_namespace_with_all_that_it_stored() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    let register = r#"SELECT id_gen.register('coupon', 'CODE', options => '{"alphabet": "digits", "length": 18}'),
                             id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#;
    let issue = "SELECT id, is_new, id_next_int64('invoice', 'tenant') FROM id_claim('coupon', 'key')";
    let first_code = session.run(register).prints(issue, "1|t|1").text("SELECT id_encode('coupon', 1)");
    session.fails("SELECT id_gen.forget('coupon')", "55000").says("DISABLED");

    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'");
    session.confirm("SELECT id_gen.forget('coupon') AND id_gen.forget('invoice')").next_fails("coupon", "42704");
    for table in ["id_namespace", "id_key", "id_segment", "id_counter", "stats"] {
        session.prints(&format!("SELECT count(*) FROM id_gen.{table}"), "0");
    }
    session.run(register).prints(issue, "1|t|1").confirm(&format!("SELECT id_encode('coupon', 1) <> '{first_code}'"));
}
