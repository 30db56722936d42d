//! Issuing with a shard key.

use crate::setup::snowflakes::registration;
use id_gen_tests::{Builder, Clients, Cluster, Session, assert_ascending, assert_distinct, eventually};

pub const LOW: &str = "time=41 worker=5 sequence=10 shard=4";
/// With long ticks, so that calls in a row share one.
const HIGH: &str = "tick=1000 time=31 shard=16 worker=5 sequence=11";

/// A cluster with `low` and `high`, named after the place of their shard fields.
pub fn with_shard_keys(builder: Builder) -> (Cluster, Session) {
    let cluster = builder.start();
    let mut session = cluster.session();
    session.run(&registration("low", LOW)).run(&registration("high", HIGH));
    (cluster, session)
}

fn call(namespace: &str, key: i64) -> String {
    format!("SELECT id_next_in_shard('{namespace}', '{key}')")
}

/// 2,000 IDs of `low`, each checked against its key, and with its shard field cut off.
#[track_caller]
fn issue_bare(session: &mut Session) -> Vec<i64> {
    eventually("an ID is issued", || session.try_run(&call("low", 0)).is_ok());
    let ids: Vec<i64> = session.all("SELECT id_next_in_shard('low', key) FROM generate_series(-1000, 999) key");
    assert!(ids.iter().zip(-1000i64..).all(|(id, key)| id % 16 == key.rem_euclid(16)));
    ids.iter().map(|id| id >> 4).collect()
}

#[test]
fn the_key_is_read_back_from_any_place_in_the_layout() {
    let (cluster, mut session) = with_shard_keys(Cluster::builder());
    let middle = "time=41 worker=5 shard=1 sequence=12";
    session.run(&registration("middle", middle));
    for (namespace, layout, shift, bits) in [("low", LOW, 0, 4), ("middle", middle, 12, 1), ("high", HIGH, 16, 16)] {
        for key in [0, 1, 42, 65_536, -1, -42, i64::MAX, i64::MIN] {
            // A session's first call takes the full path.
            for id in [cluster.session().one::<i64>(&call(namespace, key)), session.one(&call(namespace, key))] {
                let shard = key.rem_euclid(1 << bits);
                assert_eq!((id >> shift) % (1 << bits), shard, "{layout}: {key}");
                session.prints(&format!("SELECT id_shard({id}, '{layout}')"), &shard.to_string()).confirm(&format!(
                    "SELECT id_time({id}, '{layout}') BETWEEN now() - interval '1 minute' AND now()
                        AND id_min_int64(p.issued_at, '{layout}') <= {id}
                        AND (e.issued_at, e.worker_id, e.sequence) = (p.issued_at, p.worker_id, p.sequence)
                     FROM id_parts({id}, '{layout}') p, id_gen.explain('{namespace}', {id}) e"
                ));
            }
        }
    }
    // One call site, with a name that varies; and arguments by name.
    session.prints(
        &format!(
            "SELECT bool_and(id_shard(id_next_in_shard(name, 21), layout) = shard), min(id_next_in_shard(key => 3, namespace => 'low') % 16)
             FROM (VALUES ('low', '{LOW}', 5), ('high', '{HIGH}', 21)) t (name, layout, shard), generate_series(1, 3)"
        ),
        "t|3",
    );
}

#[test]
fn sessions_and_crashes_repeat_nothing_whatever_the_keys() {
    let (cluster, mut session) = with_shard_keys(Cluster::builder());
    let sql = "SELECT id_next_in_shard('low', (random() * 99)::int) >> 4 FROM generate_series(1, 500)";
    let clients = Clients::start(&cluster, 3, sql);
    clients.wait_for_more(30_000);
    let mut ids = issue_bare(&mut session);
    assert_ascending(&ids, 2000);
    let seen = clients.finish();
    assert!(seen.failures.is_empty(), "{:?}", seen.failures);
    ids.extend(seen.ids);
    cluster.kill();
    cluster.start_again();
    ids.extend(issue_bare(&mut cluster.session()));
    assert_distinct(&ids, 34_000);
}

#[test]
fn a_call_without_a_key_or_with_a_needless_one_is_refused() {
    let (_cluster, mut session) = with_shard_keys(Cluster::builder());
    // First a call that opens the quick path.
    session.run(&call("low", 1));
    for keyless in [
        "id_next_int64('low')",
        "id_next_string('low')",
        "id_next_uuid('low')",
        "id_next_batch_int64('low', 5)",
        "id_next_batch_int64('low', 0)",
        "id_claim('low', 'cart')",
    ] {
        session.fails(&format!("SELECT {keyless}"), "42809").says("\"low\"").says("Call id_next_in_shard");
    }
    session.fails("SELECT id_next_int64('low', 'tenant')", "42809");
    session.fails("SELECT id_next_in_shard('low', NULL)", "22023").says("key is NULL");
    session.confirm("SELECT id_next_in_shard(NULL, 1) IS NULL AND id_shard(NULL, 'default') IS NULL");
    session.prints("SELECT issued, failed FROM id_gen.stats WHERE namespace = 'low'", "1|8");
    session.fails(&call("absent", 1), "42704");

    session.register_every_generator().run(&registration("none", "time=41 worker=5 sequence=12 shard=0"));
    for namespace in ["none", "snowflake", "segment", "gapless", "ulid"] {
        session.run(&format!("SELECT id_next_string('{namespace}')"));
        session.fails(&call(namespace, 1), "42809").says("has no shard field").says("id_next_string");
    }
    session.fails(&registration("wide", "time=41 sequence=5 shard=17"), "22023").says("from 0 to 16");
    session.fails("SELECT id_shard(1, 'default')", "22023").says("no field");
    session.fails(&format!("SELECT id_shard(-1, '{LOW}')"), "22023");
}

#[test]
fn the_namespaces_rules_apply_to_each_call() {
    let (cluster, mut admin) = with_shard_keys(Cluster::builder());
    let change = |columns: &str| format!("UPDATE id_gen.id_namespace SET {columns} WHERE namespace = 'low'");
    admin.run("CREATE ROLE app LOGIN; CREATE ROLE sales");
    let mut app = cluster.session_as("app", "postgres");
    issue_bare(app.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
    admin.prints("SELECT issued FROM id_gen.stats WHERE namespace = 'low'", "2001").run(&change("status = 'DISABLED'"));
    app.fails(&call("low", 1), "55000").says("DISABLED");

    admin.run(&change("status = 'ENABLED', usage_role = 'sales'"));
    app.run("ROLLBACK").fails(&call("low", 1), "42501");
    admin.run(&call("low", 1)).run("SET ROLE app").fails(&call("low", 1), "42501");
    admin.run("RESET ROLE; GRANT sales TO app").run(&change("audit = true"));
    let ids = [7, 8].map(|key| app.one::<i64>(&call("low", key)));
    let logged = "SELECT first_id FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS' AND issued_value = last_id::text ORDER BY 1";
    assert_eq!(admin.all::<i64>(logged), ids);
}

#[test]
fn a_floor_and_a_capacity_bound_the_id_with_its_key() {
    let (cluster, mut session) =
        with_shard_keys(Cluster::builder().fake_clock().set("id_gen.clock_policy", "monotonic"));
    let floor: i64 = session.one(&call("high", -1));
    session.confirm(&format!("SELECT id_gen.advance('high', {floor})"));
    // The first call may pass the floor in the last shard, and so open the quick path.
    assert!([-1, 0].iter().all(|key| session.one::<i64>(&call("high", *key)) > floor));

    // The counter now runs ahead of the clock, and stays in its tick.
    cluster.set_clock("-1h");
    let floor: i64 = session.one(&call("high", -1));
    session.run(&format!(
        "CREATE TABLE kept (id bigint DEFAULT id_next_in_shard('high', 0)); INSERT INTO kept VALUES ({floor})"
    ));
    session
        .prints("TABLE kept UNION ALL SELECT advanced_past FROM id_gen.repair()", &format!("{floor}\n{floor}"))
        .was_not_warned();
    let id: i64 = session.one(&call("high", 0));
    assert!(id > floor);

    let in_shard_5 = (id >> 32 << 32) + (6 << 16) - 1;
    session.run(&format!("UPDATE id_gen.id_namespace SET max_capacity = {in_shard_5} WHERE namespace = 'high'"));
    session.run(&call("high", 5)).fails(&call("high", 6), "2200H").says("max_capacity");
}

#[test]
fn one_transaction_creates_registers_and_issues() {
    let cluster = Cluster::builder().without_extension().start();
    let mut session = cluster.session();
    session.run("BEGIN; CREATE EXTENSION id_gen").run(&registration("low", LOW));
    let mut ids = issue_bare(&mut session);
    session.run("SAVEPOINT keyless").next_fails("low", "42809");
    ids.extend(issue_bare(session.run("ROLLBACK TO keyless; COMMIT")));
    // Namespaces of one layout share a counter.
    ids.push(session.run("BEGIN").run(&registration("twin", LOW)).one::<i64>(&call("twin", 9)) >> 4);
    ids.extend(issue_bare(session.run("COMMIT")));
    assert_distinct(&ids, 6001);
}

#[test]
fn a_member_a_standby_and_a_successor_share_the_ids() {
    let (primary, mut writer) = with_shard_keys(Cluster::builder());
    let builder = || Cluster::builder().set("id_gen.coordinator", &primary.conninfo());
    let (standby, member) = (builder().standby_of(&primary), builder().start());
    let mut successor = member.session();
    successor.confirm("SELECT id_gen.sync_namespaces()");
    let mut ids = [&mut writer, &mut standby.session(), &mut successor].map(issue_bare).concat();
    let workers: std::collections::HashSet<_> = ids.iter().map(|id| id >> 10 & 31).collect();
    assert_eq!(workers.len(), 3);

    writer.confirm("SELECT id_gen.hand_over()").fails(&call("low", 1), "55000").says("handed over");
    ids.extend(issue_bare(successor.confirm("SELECT id_gen.take_over()")));
    assert_distinct(&ids, 8000);
}
