//! A transaction issues from what it has itself created, which the keeper cannot see yet.

use id_gen_tests::{Cluster, Session, assert_ascending};

const MIGRATION: &str = "
    SELECT id_gen.register('sku', 'SEGMENT', step => 10), id_gen.register('flake', 'SNOWFLAKE', audit => true);
    CREATE TABLE item (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'), flake bigint UNIQUE DEFAULT id_next_int64('flake'))";

/// The IDs of both kinds that a database has issued, in order.
#[derive(Default)]
struct Issued {
    skus: Vec<i64>,
    flakes: Vec<i64>,
}

impl Issued {
    #[track_caller]
    fn insert(&mut self, session: &mut Session) {
        let rows: Vec<Vec<i64>> =
            session.all("INSERT INTO item SELECT FROM generate_series(1, 25) RETURNING ARRAY[id, flake]");
        self.skus.extend(rows.iter().map(|row| row[0]));
        self.flakes.extend(rows.iter().map(|row| row[1]));
    }

    #[track_caller]
    fn check(&self, session: &mut Session) {
        assert_eq!(self.skus[0], 1);
        assert_ascending(&self.skus, 50);
        assert_ascending(&self.flakes, 50);
        session.confirm("SELECT bool_and((SELECT count(*) = 1 FROM id_gen.explain('flake', flake))) FROM item");
        session.confirm("SELECT bool_and((SELECT count(*) = 1 FROM id_gen.explain('sku', id))) FROM item");
        session.confirm(
            "SELECT bool_and(flake::text IN (SELECT issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS')) FROM item",
        );
    }
}

fn bare_cluster() -> Cluster {
    Cluster::builder().set("max_prepared_transactions", "2").without_extension().start()
}

/// Runs `test` in two databases: in one, the open transaction has created the extension too.
fn in_migrations(cluster: &Cluster, test: impl Fn(&str, Session)) {
    for (database, start) in
        [("whole", "BEGIN; CREATE EXTENSION id_gen"), ("later", "CREATE EXTENSION id_gen; COMMIT; BEGIN")]
    {
        let mut session = cluster.new_database(database, "");
        session.run(start).run(MIGRATION);
        test(database, session);
    }
}

#[test]
fn a_migration_issues_before_it_commits() {
    let cluster = bare_cluster();
    in_migrations(&cluster, |database, mut session| {
        let mut issued = Issued::default();
        issued.insert(&mut session);
        issued.skus.extend(session.next_batch("sku", 5000));
        issued.flakes.extend(session.next_batch("flake", 5000));
        session.run("COMMIT");
        issued.insert(&mut cluster.session_as("postgres", database));
        issued.insert(&mut session);
        issued.check(&mut session);
    });
}

#[test]
fn a_savepoint_rolled_back_gives_no_id_back() {
    let cluster = bare_cluster();
    in_migrations(&cluster, |database, mut session| {
        let mut issued = Issued::default();
        issued.insert(session.run("SAVEPOINT first_use"));
        issued.insert(session.run("ROLLBACK TO first_use; RELEASE first_use"));
        issued.insert(session.run("SAVEPOINT last_use"));
        issued.skus.extend(session.next_batch("sku", 5000));
        session.postgres_refuses("SELECT 1 / 0", "22012");
        session.run("ROLLBACK TO last_use; COMMIT");

        let mut other = cluster.session_as("postgres", database);
        issued.insert(&mut other);
        issued.check(&mut other);
    });
}

#[test]
fn a_migration_can_be_prepared() {
    let cluster = bare_cluster();
    in_migrations(&cluster, |database, mut session| {
        let mut issued = Issued::default();
        issued.insert(&mut session);
        issued.insert(session.run("SAVEPOINT attempt"));
        session.run("ROLLBACK TO attempt; PREPARE TRANSACTION 'migration'");
        assert!(session.try_next("sku").is_err(), "a prepared registration is not visible yet");
        if database == "whole" {
            cluster.kill();
            cluster.start_again();
            session = cluster.session_as("postgres", database);
        }
        cluster.session_as("postgres", database).run("COMMIT PREPARED 'migration'");
        issued.insert(&mut session);
        issued.check(&mut session);
    });
}

#[test]
fn a_registration_rolled_back_never_existed() {
    let cluster = bare_cluster();
    in_migrations(&cluster, |_, mut session| {
        Issued::default().insert(&mut session);
        session.run("ROLLBACK; CREATE EXTENSION IF NOT EXISTS id_gen").next_fails("sku", "42704");

        session.run("BEGIN; SAVEPOINT attempt; SELECT id_gen.register('sku', 'SEGMENT', start_value => 900)");
        assert_eq!(session.next("sku"), 900);
        let mut issued = Issued::default();
        issued.insert(session.run("ROLLBACK TO attempt").run(MIGRATION));
        issued.insert(session.run("COMMIT"));
        issued.check(&mut session);

        session.run("BEGIN; SELECT id_gen.register('few', 'SEGMENT', max_capacity => 2)");
        assert_eq!(session.next_many("few", 2), [1, 2]);
        session.next_fails("few", "2200H");
    });
}

#[test]
fn the_extension_goes_in_any_schema() {
    let cluster = bare_cluster();
    for (database, schema) in [("odd", "\"My Ids\""), ("own", "id_gen")] {
        let mut session = cluster.new_database(database, "");
        session.run(&format!("BEGIN; CREATE SCHEMA {schema}; CREATE EXTENSION id_gen SCHEMA {schema}"));
        session.run(&MIGRATION.replace("id_next", &format!("{schema}.id_next")));
        let mut issued = Issued::default();
        issued.insert(&mut session);
        issued.insert(session.run("COMMIT"));
        issued.check(&mut session);
        session.postgres_refuses("SELECT id_next_int64('sku')", "42883");
        session.run(&format!("DROP TABLE item; DROP EXTENSION id_gen; DROP SCHEMA {schema}"));
    }
}

#[test]
fn the_marks_are_written_however_a_migration_ends() {
    let cluster = bare_cluster();
    cluster.session().run("CREATE ROLE clerk");
    let issues_at_commit = "
        CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN PERFORM id_next_batch_int64('sku', 5000); RETURN NULL; END $$;
        CREATE TABLE note (body text);
        CREATE CONSTRAINT TRIGGER late AFTER INSERT ON note INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION late();
        INSERT INTO note VALUES ('')";
    for (database, ending, last_sku) in [
        ("restricted", "SET LOCAL ROLE clerk; SET LOCAL search_path = ''; SET TRANSACTION READ ONLY", 25),
        ("triggered", issues_at_commit, 5025),
        ("held", "DECLARE rest CURSOR WITH HOLD FOR SELECT id_next_int64('sku') FROM generate_series(1, 50)", 75),
    ] {
        let mut session = cluster.new_database(database, "");
        let mut issued = Issued::default();
        issued.insert(session.run("BEGIN ISOLATION LEVEL SERIALIZABLE; CREATE EXTENSION id_gen").run(MIGRATION));
        assert_eq!(session.run(ending).run("COMMIT").mark("sku"), last_sku, "{database}");
        issued.insert(&mut session);
        issued.check(&mut session);
    }
}

#[test]
fn a_migration_that_turns_read_only_still_issues() {
    let cluster = Cluster::builder().without_extension().start();
    let mut session = cluster.session();
    session.run(
        "BEGIN; CREATE EXTENSION id_gen; SELECT id_gen.register('sku', 'SEGMENT'), id_gen.register('flake', 'SNOWFLAKE');
         SET TRANSACTION READ ONLY",
    );
    let first = (session.next("sku"), session.next("flake"));
    session.run("COMMIT");
    assert_eq!((first.0, session.next("sku")), (1, 2));
    assert!(session.next("flake") > first.1);
}
