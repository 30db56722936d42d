//! Texts under a namespace's secret permutation.

use id_gen_tests::{Cluster, Session, assert_distinct, run};

const NAMESPACES: [&str; 4] = ["segment", "snowflake", "business", "code"];

/// Two hidden namespaces of each kind, and 500 texts of each in the table `printed`.
fn with_printed_texts(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    for name in NAMESPACES {
        session.run(&format!(
            "SELECT id_gen.register(namespace, '{name}', CASE namespace WHEN 'business.twin' THEN 'TWN' END, expose_scope => 'EXTERNAL')
             FROM unnest('{{{name},{name}.twin}}'::text[]) namespace"
        ));
    }
    session.run(
        "CREATE TABLE printed AS
             SELECT namespace, id, id_encode(namespace, id) AS text
             FROM id_gen.id_namespace, unnest(id_next_batch_int64(namespace, 500)) id",
    );
    session
}

const READ_BACK: &str =
    "SELECT count(*) FROM printed WHERE id_decode(namespace, text) = id AND id_encode(namespace, id) = text";

#[test]
fn consecutive_ids_show_no_order_and_no_pattern() {
    let cluster = Cluster::start();
    let mut session = with_printed_texts(&cluster);
    for name in NAMESPACES {
        let first = session.next(name);
        let mut texts_of = |namespace: &str| -> Vec<String> {
            session.all(&format!("SELECT id_encode('{namespace}', {first} + n) FROM generate_series(1, 10000) n"))
        };
        let texts = texts_of(name);
        assert_distinct(&[texts.clone(), texts_of(&format!("{name}.twin"))].concat(), 20_000);

        // By chance 5,000 neighbours ascend, give or take 29, and 312 share a base32 digit, give or take 17.
        let ascents = texts.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!((4750..5250).contains(&ascents), "{ascents} neighbours of {name} ascend");
        // An order number's 63 bits leave its first base36 digit only three values.
        let start = if name == "business" { "ORD20260429_".len() } else { 0 };
        for place in start..texts[0].len() {
            let alike = texts.windows(2).filter(|pair| pair[0].as_bytes()[place] == pair[1].as_bytes()[place]).count();
            assert!((150..450).contains(&alike), "{alike} neighbours of {name} share character {place}");
        }
    }
}

#[test]
fn texts_decode_after_a_restore_on_a_standby_and_in_parallel_workers() {
    let cluster = Cluster::start();
    let mut session = with_printed_texts(&cluster);

    let dump = cluster.directory().join("dump");
    run(cluster.tool("pg_dump").args(["--format=custom", "postgres", "--file"]).arg(&dump));
    let mut restored = cluster.new_database("restored", "");
    run(cluster.tool("pg_restore").args(["--exit-on-error", "--jobs=2", "--dbname=restored"]).arg(&dump));
    restored.prints(READ_BACK, "4000");
    restored.confirm("SELECT id_next_string('code') NOT IN (SELECT text FROM printed)");

    let standby = Cluster::builder().standby_of(&cluster);
    standby.session().confirm("SELECT pg_is_in_recovery()").prints(READ_BACK, "4000");

    session.force_parallel_plans().prints(READ_BACK, "4000");
    assert!(session.text(&format!("EXPLAIN ANALYZE {READ_BACK}")).contains("Workers Launched: 1"));
    // A worker must also see what only its leader's transaction has registered.
    session.run(
        "BEGIN; SELECT id_gen.register('new', 'CODE'); INSERT INTO printed VALUES ('new', 1, id_encode('new', 1))",
    );
    session.prints(READ_BACK, "4001").run("COMMIT");

    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'").prints(READ_BACK, "4001");
}

#[test]
fn an_ordinary_role_reads_no_key_and_lists_no_coupon() {
    let cluster = Cluster::start();
    let mut superuser = cluster.session();
    superuser.run(
        "CREATE ROLE marketing LOGIN; CREATE ROLE clerk LOGIN; SELECT id_gen.grant_admin('marketing');
         CREATE TABLE ids AS SELECT 1::bigint AS id, ''::text AS code; ALTER TABLE ids OWNER TO clerk",
    );
    let mut marketing = cluster.session_as("marketing", "postgres");
    marketing.run("SELECT id_gen.register('coupon', 'CODE', audit => true), id_gen.register('order', 'BUSINESS')");
    let coupon = marketing.text("SELECT value FROM id_claim('coupon', 'welcome')");
    superuser.run("ANALYZE");

    let mut clerk = cluster.session_as("clerk", "postgres");
    clerk.confirm("SELECT id_decode('order', id_next_string('order')) > 0");
    for table in ["id_key", "id_claim_record", "id_issue_log", "id_segment"] {
        clerk.postgres_refuses(&format!("TABLE id_gen.{table}"), "42501");
    }
    clerk.prints("SELECT count(*) FROM pg_stats WHERE schemaname = 'id_gen'", "0");
    let decode = format!("id_decode('coupon', '{coupon}')");
    for call in [
        "id_encode('coupon', 1)",
        &decode,
        "id_next_string('coupon')",
        "id_next_batch_int64('coupon', 5)",
        "id_claim('coupon', 'welcome')",
    ] {
        clerk.fails(&format!("SELECT {call}"), "42501").says("coupon");
    }
    clerk.run("CREATE TRIGGER own BEFORE INSERT ON ids FOR EACH ROW EXECUTE FUNCTION id_gen._derive_column('code', 'coupon', 'id')");
    clerk.fails("INSERT INTO ids VALUES (1)", "42501");
    clerk.force_parallel_plans().fails("SELECT id_encode('coupon', id) FROM ids", "42501");

    superuser.run("GRANT marketing TO clerk");
    clerk.prints(&format!("SELECT id_encode('coupon', id * {decode}) FROM ids"), &coupon);
}

#[test]
fn a_code_namespace_stops_at_its_guessing_cap() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(r#"SELECT id_gen.register('short', 'CODE', options => '{"length": 8}', max_capacity => 1000000000)"#);
    let cap: i64 = session.one("SELECT remaining FROM id_gen.capacity");
    // One guess in 32 has the right check character, and then it is one of 32^7 codes.
    assert!((300_000..=32_i64.pow(7) / 100_000).contains(&cap), "the cap is {cap}");
    // A few counters in a thousand are passed over, so the last ones are taken singly.
    let most = cap / 100 * 99;
    let sql = format!(r#"SELECT count(DISTINCT id_next_string('short') COLLATE "C") FROM generate_series(1, {most})"#);
    session.prints(&sql, &most.to_string());
    let last = std::iter::from_fn(|| session.try_next("short").ok()).last().unwrap();
    assert!((cap - 4..=cap).contains(&last), "the last is {last}");
    session.fails("SELECT id_next_string('short')", "2200H").says("short");
    session.fails(&format!("SELECT id_encode('short', {cap} + 1)"), "22023");
    for length in [7, 21] {
        let sql = format!(r#"SELECT id_gen.register('other', 'CODE', options => '{{"length": {length}}}')"#);
        session.fails(&sql, "22023").says("length");
    }
}
