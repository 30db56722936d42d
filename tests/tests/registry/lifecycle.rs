//! The three statuses, and `id_gen.forget`.

use crate::setup::registry::{cluster_with_namespaces, update};

#[test]
fn disabling_binds_open_transactions() {
    let (cluster, mut admin) = cluster_with_namespaces();
    let mut session = cluster.session();
    for (namespace, isolation) in [("sku", "REPEATABLE READ"), ("flake", "SERIALIZABLE")] {
        let first = session.run(&format!("BEGIN ISOLATION LEVEL {isolation}")).next(namespace);
        admin.run("BEGIN").run(&update(namespace, "status = 'DISABLED'"));
        let second = session.next(namespace);
        admin.run("COMMIT");

        session.run("SAVEPOINT attempt");
        for call in ["id_next_int64('?')", "id_next_string('?')", "id_next_batch_int64('?', 2)"] {
            session.fails(&format!("SELECT {}", call.replace('?', namespace)), "55000").says(namespace);
            session.run("ROLLBACK TO attempt");
        }
        session.confirm(&format!("SELECT id_decode('{namespace}', id_encode('{namespace}', {first})) = {first}"));

        admin.run(&update(namespace, "status = 'ENABLED'"));
        assert!(first < second && second < session.next(namespace));
        admin.run(&format!("SELECT id_gen.register('late.{namespace}', 'SEGMENT')"));
        assert_eq!(session.next(&format!("late.{namespace}")), 1);
        session.run("COMMIT");
    }

    admin.run("BEGIN").run(&update("sku", "status = 'DISABLED'")).next_fails("sku", "55000");
    assert_eq!(admin.run("ROLLBACK").next("sku"), 4);

    std::thread::scope(|scope| {
        let endless = "SET statement_timeout = '50s'; DO $$ BEGIN LOOP PERFORM id_next_int64('sku'); END LOOP; END $$";
        let running = scope.spawn(|| session.fails(endless, "55000"));
        admin.poll("SELECT max_id > 100 FROM id_gen.id_segment WHERE namespace = 'sku'");
        admin.run(&update("sku", "status = 'DISABLED'"));
        running.join().unwrap();
    });
}

#[test]
fn deprecated_warns_once_a_session() {
    let (cluster, mut admin) = cluster_with_namespaces();
    let mut early = cluster.session();
    assert_eq!((early.next("sku"), early.take_notices().len()), (1, 0));
    admin.run("UPDATE id_gen.id_namespace SET status = 'DEPRECATED'");

    for session in [&mut early, &mut cluster.session()] {
        for namespace in ["sku", "flake"] {
            assert_eq!(session.next_many(namespace, 30).len(), 30);
            admin.run(&update(namespace, "step = step + 1"));
            session.run(&format!("SELECT id_next_string('{namespace}'), id_next_batch_int64('{namespace}', 2)"));
            let notices = session.take_notices();
            let [warning] = &notices[..] else { panic!("{notices:?}") };
            assert!(warning.starts_with("WARNING") && warning.contains(namespace), "{warning}");
        }
    }
}

#[test]
fn forget_removes_a_disabled_namespace() {
    let (cluster, mut admin) = cluster_with_namespaces();
    let mut session = cluster.session();
    let register = "SELECT id_gen.register('secret', 'SEGMENT', prefix => 's', expose_scope => 'EXTERNAL')";
    let traces = "SELECT count(*) FROM (SELECT namespace FROM id_gen.id_namespace UNION ALL SELECT namespace FROM id_gen.id_segment
                                        UNION ALL SELECT namespace FROM id_gen.id_key) t WHERE namespace = 'secret'";
    admin.confirm(register);
    let first_text = session.text("SELECT id_next_string('secret')");
    admin.fails("SELECT id_gen.forget('secret')", "55000").says("DISABLED");
    admin.confirm("SELECT id_gen.forget(NULL) IS NULL");

    let forget = format!("{}; SELECT id_gen.forget('secret')", update("secret", "status = 'DISABLED'"));
    admin.run("BEGIN").run(&forget).run("ROLLBACK");
    assert_eq!((session.next("secret"), admin.text(traces).as_str()), (2, "3"));

    assert_eq!(admin.text(&forget), "t");
    assert_eq!(admin.text(traces), "0");
    session.next_fails("secret", "42704");

    admin.confirm(register);
    assert_eq!(session.next("secret"), 1);
    assert_ne!(session.text("SELECT id_encode('secret', 1)"), first_text, "the key went with it");

    admin.run("BEGIN").run(&forget).confirm(register);
    assert_eq!(admin.next("secret"), 1);
    admin.run("COMMIT");
    assert!((2..=admin.mark("secret") + 1).contains(&session.next("secret")));
    assert_eq!(session.next("sku"), 1);
}
