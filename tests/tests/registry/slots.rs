//! A namespace that is gone gives its place in shared memory to another.

use crate::setup::registry::{REGISTER, update};
use id_gen_tests::{Clients, Cluster, Session, assert_distinct};

const SLOTS: usize = 4;

fn cluster_with_slots(count: usize) -> Cluster {
    Cluster::builder()
        .set("id_gen.max_namespaces", &count.to_string())
        .set("max_prepared_transactions", "1")
        .set("fsync", "off")
        .start()
}

fn forget(namespace: &str) -> String {
    format!("{}; SELECT id_gen.forget('{namespace}')", update(namespace, "status = 'DISABLED'"))
}

/// Takes every slot, with the new namespaces `n0`, `n1` and so on.
#[track_caller]
fn fill(session: &mut Session) {
    for n in 0..SLOTS {
        assert_eq!(session.run(&format!("SELECT id_gen.register('n{n}', 'SEGMENT')")).next(&format!("n{n}")), 1);
    }
}

#[test]
fn forget_frees_a_slot_that_idle_sessions_have_cached() {
    let cluster = cluster_with_slots(SLOTS);
    let mut admin = cluster.session();
    let mut idle = Vec::new();
    for (round, generator) in ["SEGMENT", "SERIAL", "SNOWFLAKE", "ULID", "GAPLESS"].repeat(6).into_iter().enumerate() {
        // Every other round has the same name.
        let name = format!("n{}", round * (round % 2));
        let issue = format!("SELECT id_next_string('{name}')");
        let mut session = cluster.session();
        admin.confirm(&format!("SELECT id_gen.register('{name}', '{generator}')"));
        assert_ne!(session.text(&issue), session.text(&issue));
        admin.prints(&format!("SELECT issued FROM id_gen.stats WHERE namespace = '{name}'"), "2").run(&forget(&name));
        idle.push((session, issue));
    }
    admin.prints("SELECT status FROM id_gen.health WHERE check_name = 'namespace_slots'", "ok");
    for (session, issue) in &mut idle {
        session.fails(issue, "42704");
    }
    fill(&mut admin);
}

#[test]
fn drop_extension_frees_slots_that_idle_sessions_have_cached() {
    let cluster = cluster_with_slots(SLOTS);
    let mut admin = cluster.session();
    let mut idle: Vec<Session> = (0..10).map(|_| cluster.session()).collect();
    for session in &mut idle {
        admin.run(REGISTER);
        assert_eq!(session.next_many("sku", 2), [1, 2]);
        session.next("flake");
        admin.run("DROP EXTENSION id_gen").run("CREATE EXTENSION id_gen");
    }
    admin.run(REGISTER);
    assert_eq!(idle.iter_mut().map(|session| session.next("sku")).collect::<Vec<_>>(), (1..=10).collect::<Vec<_>>());
}

#[test]
fn drop_extension_frees_the_slots_of_leases() {
    let cluster = cluster_with_slots(1024);
    let mut session = cluster.session();
    // More rounds than the 256 leases that this server has room for, and fewer than its namespaces.
    for _ in 0..270 {
        let id = session.run(REGISTER).next("flake");
        session.prints(&format!("SELECT count(*) FROM id_gen.explain('flake', {id})"), "1");
        session.run("DROP EXTENSION id_gen").run("CREATE EXTENSION id_gen");
    }
}

#[test]
fn slots_freed_in_one_database_serve_another() {
    let cluster = cluster_with_slots(SLOTS);
    let forget_all = "UPDATE id_gen.id_namespace SET status = 'DISABLED'; SELECT id_gen.forget('n' || n) FROM generate_series(0, 3) n";
    let prepared = format!("BEGIN; {forget_all}; PREPARE TRANSACTION 'forget'");
    let ways: [&[&str]; 4] = [
        &[forget_all],
        &["DROP EXTENSION id_gen"],
        &[&prepared, "COMMIT PREPARED 'forget'"],
        &["DROP SCHEMA id_gen CASCADE"],
    ];
    let mut idle = Vec::new();
    for (number, statements) in ways.into_iter().enumerate() {
        let mut session = cluster.new_database(&format!("shop{number}"), "");
        session.run("CREATE SCHEMA id_gen; CREATE EXTENSION id_gen SCHEMA id_gen; SET search_path = id_gen");
        fill(&mut session);
        for statement in statements {
            session.run(statement);
        }
        idle.push(session);
    }
    fill(&mut cluster.session());
}

#[test]
fn only_a_committed_forget_frees_a_slot() {
    let cluster = cluster_with_slots(SLOTS);
    let (mut admin, mut issuer) = (cluster.session(), cluster.session());
    fill(&mut issuer);
    admin.run("SELECT id_gen.register('extra', 'SEGMENT')");
    let forget = forget("n0");
    let attempts = [
        (format!("BEGIN; {forget}"), "ROLLBACK"),
        (format!("BEGIN; SAVEPOINT attempt; {forget}"), "ROLLBACK TO attempt; COMMIT"),
        (format!("BEGIN; SAVEPOINT a; SAVEPOINT b; {forget}; RELEASE b"), "ROLLBACK TO a; COMMIT"),
        (format!("BEGIN; {forget}; PREPARE TRANSACTION 'forget'"), "ROLLBACK PREPARED 'forget'"),
    ];
    for (next, (attempt, undoing)) in (2..).zip(attempts) {
        admin.run(&attempt);
        issuer.next_fails("extra", "53400");
        admin.run(undoing);
        issuer.next_fails("extra", "53400");
        assert_eq!(issuer.next("n0"), next, "{attempt}");
    }
    admin.run("BEGIN; SAVEPOINT attempt; DROP EXTENSION id_gen; ROLLBACK TO attempt; COMMIT");
    issuer.next_fails("extra", "53400");
    assert_eq!((issuer.next("n0"), issuer.next("n1")), (6, 2));

    admin.run(&forget);
    assert_eq!((issuer.next("extra"), issuer.next("n1")), (1, 3));
}

#[test]
fn a_slot_that_changes_hands_under_load_mixes_no_ids() {
    const ROUNDS: i64 = 20;
    const WIDTH: i64 = 1_000_000_000;
    let cluster = cluster_with_slots(1);
    let mut admin = cluster.session();
    let streams = [("low", 0), ("high", ROUNDS * WIDTH)].map(|(name, base)| {
        (
            name,
            base,
            Clients::start(&cluster, 2, &format!("SELECT id_next_int64('{name}') FROM generate_series(1, 200)")),
        )
    });
    let mut issued = Vec::new();
    for round in 0..ROUNDS {
        for (name, base, clients) in &streams {
            let (first, last) = (base + round * WIDTH + 1, base + (round + 1) * WIDTH);
            admin.confirm(&format!(
                "SELECT id_gen.register('{name}', 'SEGMENT', start_value => {first}, max_capacity => {last}, step => 100)"
            ));
            let id = admin.next(name);
            assert!((first..=last).contains(&id), "{name} gave {id} in round {round}");
            issued.push(id);
            clients.wait_for_more(1000);
            admin.run(&forget(name));
        }
    }
    for (name, base, clients) in streams {
        let seen = clients.finish();
        let surprise = seen.failures.iter().find(|failure| !["42704", "55000"].contains(&failure.state.as_str()));
        assert!(surprise.is_none(), "{name}: {surprise:?}");
        assert_eq!(seen.ids.iter().find(|id| !(base + 1..=base + ROUNDS * WIDTH).contains(id)), None, "{name}");
        issued.extend(seen.ids);
    }
    assert_distinct(&issued, 2 * ROUNDS as usize * 1000);
}
