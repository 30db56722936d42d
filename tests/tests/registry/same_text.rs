//! Two namespaces never print the same text.

use id_gen_tests::Cluster;

const NAMED: &str =
    "SELECT namespace, detail FROM id_gen.health WHERE check_name = 'prefix' AND status <> 'ok' ORDER BY 1";

fn register(name: &str, format: &str) -> String {
    format!(r#"SELECT id_gen.register('{name}', 'SEGMENT', options => '{{"format": "{format}"}}')"#)
}

#[test]
fn a_second_namespace_with_the_same_texts_is_refused() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.confirm(&register("invoice", "INV-{n:5}")).confirm("SELECT id_gen.register('order', 'BUSINESS')");
    for second in [
        &register("second", "INV-{n:5}"),
        &register("second", "INV-{n}"),
        r#"SELECT id_gen.register('second', 'SEGMENT', 'INV', '{"format": "{prefix}-{n:5}"}')"#,
        r#"SELECT id_gen.register('second', 'SERIAL', options => '{"period": "year", "format": "INV-{yy}{n:3}"}')"#,
        r#"INSERT INTO id_gen.id_namespace (namespace, generator_type, options) VALUES ('second', 'SEGMENT', '{"format": "INV-{n}"}')"#,
    ] {
        session.fails(second, "23505").says(r#""second" and "invoice" can print the same text"#);
    }
    for prefix in ["NULL", "'ORD'"] {
        session.fails(&format!("SELECT id_gen.register('second', 'BUSINESS', {prefix})"), "23505").says("\"order\"");
    }
    session.prints(&register("invoice", "INV-{n:5}"), "f");

    // Its texts are on paper, until it is forgotten.
    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'invoice'");
    session.fails(&register("second", "INV-{n:5}"), "23505");
    session.confirm("SELECT id_gen.forget('invoice')").confirm(&register("second", "INV-{n:5}"));

    for (name, format) in [("near", "INV-{n:5}A"), ("plain", "1-{n:5}"), ("plain_too", "1-{n:5}")] {
        session.confirm(&register(name, format));
    }
    session.was_not_warned().prints(NAMED, "");
}

#[test]
fn of_two_open_registrations_only_one_commits() {
    let cluster = Cluster::start();
    let (mut first, mut observer) = (cluster.session(), cluster.session());
    for (format, end, expected) in [("A{n}", "COMMIT", Err("23505".into())), ("B{n}", "ROLLBACK", Ok(()))] {
        let name = |which| format!("{which}.{}", end.to_lowercase());
        first.run("BEGIN; SAVEPOINT one").confirm(&register(&name("first"), format)).run("RELEASE one");
        // Other texts do not wait.
        observer.confirm(&register(&name("other"), &format!("{format}X")));
        std::thread::scope(|scope| {
            let sql = format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {}; COMMIT", register(&name("second"), format));
            let mut session = cluster.session();
            let second = scope.spawn(move || session.try_run(&sql));
            observer.wait_for_blocked(1);
            first.run(end);
            assert_eq!(second.join().unwrap().map_err(|failure| failure.state), expected);
        });
    }
    cluster.configure("deadlock_timeout", "20ms");
    for round in 0..10 {
        let outcomes = cluster.all_at_once(4, |number, session| {
            session.try_run(&register(&format!("race.{round}.{number}"), &format!("R{round}-{{n}}"))).err()
        });
        assert_eq!(outcomes.iter().flatten().map(|failure| &failure.state).collect::<Vec<_>>(), ["23505"; 3]);
    }
}

#[test]
fn a_stored_pair_loads_syncs_hands_over_and_issues() {
    let old = Cluster::start();
    let mut session = old.session();
    for name in ["one", "two"] {
        session.confirm(&format!(r#"SELECT id_gen.define('{name}', 'SEGMENT', options => '{{"format": "A{{n}}"}}')"#));
    }
    session.was_warned(&["can print the same text"]);
    session.prints(&register("two", "A{n}"), "f");

    let definitions = session.text("SELECT id_gen.definitions()");
    let mut defined = old.new_database("defined", "");
    defined.run("CREATE EXTENSION id_gen").run(&definitions);
    let mut restored = old.new_database("restored", "");
    let dump = old.directory().join("dump");
    id_gen_tests::run(old.tool("pg_dump").args(["-Fc", "postgres", "-f"]).arg(&dump));
    id_gen_tests::run(old.tool("pg_restore").args(["--exit-on-error", "-d", "restored"]).arg(&dump));
    let new = Cluster::builder().set("id_gen.coordinator", &old.conninfo()).start();
    let mut successor = new.session();
    successor.confirm("SELECT id_gen.sync_namespaces()");
    session.confirm("SELECT id_gen.hand_over()");
    successor.confirm("SELECT id_gen.take_over()");

    for session in [&mut defined, &mut restored, &mut successor] {
        session.confirm("SELECT id_next_string('one') ~ '^A\\d+$' AND id_next_string('two') ~ '^A\\d+$'").prints(
            NAMED,
            "one|It can print the same text as namespace \"two\".\ntwo|It can print the same text as namespace \"one\".",
        );
    }
    defined.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'one'").prints(NAMED, "");
}
