//! `id_claim`: one key, one ID.

use id_gen_tests::{Cluster, GENERATORS, Session};
use std::collections::HashSet;

fn with_orders(cluster: &Cluster) -> Session {
    let mut session = cluster.session();
    session.register_every_generator().run("CREATE TABLE orders (id bigint, hash text)");
    session
}

#[test]
fn thirty_two_sessions_get_one_id_and_one_of_them_is_new() {
    let cluster = Cluster::start();
    let mut session = with_orders(&cluster);
    let claimable: Vec<_> = GENERATORS.into_iter().filter(|(_, results)| !results.is_empty()).collect();
    let start = std::sync::Barrier::new(32);
    let claims = cluster.all_at_once(32, |_, session| {
        let claim = |(name, _): &(&str, _)| {
            start.wait();
            session.try_one::<Vec<Option<String>>>(&format!(
                "SELECT ARRAY[id::text, value, is_new::text] FROM id_claim('{name}', 'key', 'hash')"
            ))
        };
        claimable.iter().map(claim).collect::<Vec<_>>()
    });
    for (place, (name, results)) in claimable.iter().enumerate() {
        let rows: Vec<_> = claims.iter().map(|of_session| of_session[place].as_ref().unwrap()).collect();
        assert_eq!(rows.iter().map(|row| &row[..2]).collect::<HashSet<_>>().len(), 1, "{name}: {rows:?}");
        assert_eq!(rows.iter().filter(|row| row[2].as_deref() == Some("true")).count(), 1, "{name}: {rows:?}");
        let (id, value) = (&rows[0][0], rows[0][1].as_ref().unwrap());
        assert_eq!(id.is_some(), results.contains(&"int64"), "{name}");
        if let Some(id) = id {
            session.prints(&format!("SELECT id_encode('{name}', {id})"), value);
        }
        session.prints(&format!("SELECT value <> '{value}', is_new FROM id_claim('{name}', 'other key')"), "t|t");
    }
    session.prints("SELECT id % 100000000 FROM id_claim('gapless', 'third key')", "3");
    session.fails("SELECT id_claim('composite', 'key')", "42809");
}

#[test]
fn of_two_request_hashes_one_side_fails_before_it_writes() {
    let cluster = Cluster::start();
    let mut session = with_orders(&cluster);
    session.run("CREATE SEQUENCE writes");
    let outcomes = cluster.all_at_once(32, |number, session| {
        let hash = number % 2;
        let claim = format!("id_claim('business', 'key', '{hash}')");
        let written = session
            .try_run(&format!("INSERT INTO orders SELECT id, '{hash}' FROM {claim} WHERE nextval('writes') > id * 0"));
        written.err().map(|failure| failure.says("business").state.clone())
    });
    let winner: usize = session.text("SELECT DISTINCT hash FROM orders").parse().unwrap();
    for (number, state) in outcomes.iter().enumerate() {
        assert_eq!(state.as_deref(), (number % 2 != winner).then_some("23P01"), "session {number}");
    }
    // A sequence does not roll back, so it also counts the writes of those who failed.
    session.prints("SELECT count(*), count(DISTINCT id), (SELECT last_value FROM writes) FROM orders", "16|1|16");

    session.prints("SELECT is_new, id IN (SELECT id FROM orders) FROM id_claim('business', 'key')", "f|t");
    session.confirm("SELECT is_new FROM id_claim('business', 'unhashed')");
    session.prints("SELECT is_new FROM id_claim('business', 'unhashed', 'any hash')", "f");
}

#[test]
fn when_the_winner_rolls_back_a_waiter_wins() {
    let cluster = Cluster::start();
    let mut winner = with_orders(&cluster);
    for namespace in ["segment", "gapless", "ulid"] {
        let claim = |hash: &str| format!("SELECT is_new, value FROM id_claim('{namespace}', 'key', '{hash}')");
        let lost = winner.run("BEGIN").text(&claim("first"));
        let mut rows = std::thread::scope(|scope| {
            let waiters = scope.spawn(|| cluster.all_at_once(8, |_, session| session.text(&claim("second"))));
            winner.wait_for_blocked(8).run("ROLLBACK");
            waiters.join().unwrap()
        });
        rows.sort();
        let won = rows.pop().unwrap();
        assert!(won.starts_with("t|") && rows == vec![won.replacen('t', "f", 1); 7], "{won} and {rows:?}");
        assert_eq!(won == lost, namespace == "gapless", "{namespace} gave {lost}, then {won}");
    }

    winner.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    cluster.session().confirm("SELECT is_new FROM id_claim('segment', 'unseen')");
    winner.postgres_refuses("SELECT id_claim('segment', 'unseen')", "40001");
}

#[test]
fn gapless_stays_gapless_under_duplicate_claims() {
    let cluster = Cluster::start();
    let mut session = with_orders(&cluster);
    session.run(r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}')"#);
    cluster.all_at_once(8, |number, session| {
        for key in 0..60 {
            session.run(&format!("BEGIN; INSERT INTO orders SELECT id FROM id_claim('invoice', '{key}') WHERE is_new"));
            session.run(if (number + key) % 3 == 0 { "ROLLBACK" } else { "COMMIT" });
        }
    });
    session.prints("SELECT count(*), count(DISTINCT id), min(id), max(id) FROM orders", "60|60|1|60");
    assert_eq!(session.next("invoice"), 61);
}

#[test]
fn claims_obey_usage_role_and_their_tables_are_closed() {
    let cluster = Cluster::start();
    let mut superuser = cluster.session();
    superuser.run(
        "CREATE ROLE checkout; CREATE ROLE app LOGIN IN ROLE checkout;
         SELECT id_gen.register('order', 'SEGMENT', usage_role => 'checkout'),
                id_gen.register('stock', 'COMPOSITE', usage_role => 'checkout')",
    );
    let mut app = cluster.session_as("app", "postgres");
    app.prints(
        "SELECT *, id_compose('stock', 'a'), id_consume_once('g', 'e') FROM id_claim('order', 'key')",
        "1|1|t|a|t",
    );
    for table in ["id_claim_record", "id_consumed_event", "id_counter"] {
        for command in ["TABLE", "DELETE FROM", "TRUNCATE"] {
            app.postgres_refuses(&format!("{command} id_gen.{table}"), "42501");
        }
    }
    superuser.run("REVOKE checkout FROM app");
    for call in ["id_claim('order', 'key')", "id_claim('order', 'new key')", "id_compose('stock', 'a')"] {
        app.fails(&format!("SELECT {call}"), "42501");
    }
    superuser.prints("SELECT key FROM id_gen.id_claim_record", "key");
}

#[test]
fn an_index_of_the_dbas_own_gets_every_claim() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('pay', 'SEGMENT'), id_claim('pay', 'first'); CREATE INDEX ON id_gen.id_claim_record (id)");
    session.run("SELECT id_claim('pay', 'second'); SET enable_seqscan = off");
    session.prints("SELECT key FROM id_gen.id_claim_record WHERE id > 0 ORDER BY id", "first\nsecond");
}

#[test]
fn each_field_of_a_first_claim_is_new_and_a_later_row_is_not() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('cart', 'SEGMENT')");
    session
        .prints("SELECT (id_claim('cart', 'first')).*", "1|1|t")
        .prints("SELECT (id_claim('cart', 'first')).*", "1|1|f");
    let rows = |keys: &str, order: &str| {
        format!(
            "SELECT string_agg(is_new::text, ' ') FROM (SELECT (id_claim('cart', key)).* FROM unnest('{{{keys}}}'::text[]) key {order}) claims"
        )
    };
    session.prints(&rows("a,a,b,a,first", ""), "true false true false false");
    session.prints(&rows("c,c,d", "ORDER BY 1"), "true false true");
    session.prints("SELECT (id_claim('cart', 'e')).is_new FROM generate_series(1, 2)", "t\nf");
}
