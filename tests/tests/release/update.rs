//! An extension updated from any release equals a fresh one.

use super::differences;
use super::dump::assert_data_is_alive;
use super::fixture::Fixture;
use id_gen_tests::{Cluster, Session, run};
use std::fs;
use std::path::{Path, PathBuf};

/// An update must also bring the rights of existing admins and members up to date.
pub const GRANTS: &str = "SELECT id_gen.grant_admin('admin'), id_gen.grant_member('member')";

#[test]
fn every_release_updates_to_a_fresh_install() {
    for fixture in Fixture::all() {
        let cluster = Cluster::builder().fake_clock().without_extension().start();
        let expected = definitions(&mut fresh_install(&cluster));

        let frozen = FrozenVersion::install(&cluster, &fixture);
        let mut session = cluster.session();
        session.run(&format!("CREATE EXTENSION id_gen VERSION '{}'", frozen.name));
        // This library cannot fill those tables. In `upgrade` and `rights`, the release's own does.
        if fixture.version == "0.1.0" {
            session.run("ALTER EXTENSION id_gen UPDATE");
        }
        session.run(GRANTS);
        fixture.restore(&cluster, "postgres");
        let found = differences(&expected, &definitions(cluster.session().run("ALTER EXTENSION id_gen UPDATE")));
        assert!(
            found.is_empty(),
            "updated from {} (+), it differs from a fresh install (-). See tests/fixtures/README.md.\n{}",
            fixture.version,
            found.join("\n")
        );
        assert_data_is_alive(&cluster);
    }
}

#[test]
fn the_comparison_catches_each_kind_of_difference() {
    let cluster = Cluster::builder().without_extension().start();
    let mut session = fresh_install(&cluster);
    let expected = definitions(&mut session);

    for (mistake, reported) in [
        ("ALTER TABLE id_gen.id_segment ADD extra integer", "+ column id_gen.id_segment.extra"),
        ("ALTER TABLE id_gen.id_namespace ALTER step SET DEFAULT 7", "+ column id_gen.id_namespace.step"),
        ("ALTER TABLE id_gen.id_segment ADD CONSTRAINT extra CHECK (max_id > 0)", "+ constraint extra"),
        ("ALTER TABLE id_gen.id_key REPLICA IDENTITY NOTHING", "+ relation id_gen.id_key"),
        ("CREATE INDEX extra ON id_gen.id_issue_log (caller)", "+ index CREATE INDEX extra"),
        ("ALTER TABLE id_gen.id_key DISABLE TRIGGER ALL", "+ trigger"),
        ("ALTER VIEW id_gen.stats RENAME issued TO made", "+ view id_gen.stats"),
        ("ALTER FUNCTION id_next_uuid(text) STABLE", "+ function id_next_uuid(text)"),
        ("ALTER FUNCTION id_gen.purge RESET search_path", "+ function id_gen.purge"),
        ("COMMENT ON FUNCTION id_next_uuid(text) IS NULL", "- comment on function id_next_uuid"),
        ("GRANT SELECT ON id_gen.id_key TO PUBLIC", "+ grant SELECT on id_gen.id_key to PUBLIC"),
        ("GRANT SELECT (key) ON id_gen.id_key TO member", "+ grant SELECT on id_gen.id_key.key to member"),
        ("REVOKE ALL ON FUNCTION id_gen.repair() FROM admin", "- grant EXECUTE on id_gen.repair()"),
        ("ALTER EXTENSION id_gen DROP TABLE id_gen.id_key", "- dumped id_gen.id_key"),
    ] {
        let found = differences(&expected, &definitions(session.run("BEGIN").run(mistake)));
        assert!(found.iter().any(|line| line.starts_with(reported)), "{mistake}: {found:#?}");
        assert_eq!(differences(&expected, &definitions(session.run("ROLLBACK"))), [""; 0]);
    }
}

/// Compares with a fresh install in a new database, after `rights` has run there.
#[track_caller]
pub fn assert_equals_fresh(cluster: &Cluster, rights: &str) {
    let expected = definitions(cluster.new_database("fresh", "").run("CREATE EXTENSION id_gen").run(rights));
    let found = differences(&expected, &definitions(&mut cluster.session()));
    assert!(found.is_empty(), "it (+) differs from a fresh install (-):\n{}", found.join("\n"));
}

fn fresh_install(cluster: &Cluster) -> Session {
    let mut session = cluster.new_database("fresh", "");
    session.run("CREATE ROLE admin; CREATE ROLE member; CREATE EXTENSION id_gen").run(GRANTS);
    session
}

pub fn definitions(session: &mut Session) -> Vec<String> {
    session.all(include_str!("definitions.sql"))
}

/// A fixture's script, offered by the private PostgreSQL as a version that updates to the one it was
/// frozen from. Under its own name, it would replace the current version's script.
struct FrozenVersion {
    name: String,
    files: [PathBuf; 2],
}

impl FrozenVersion {
    fn install(cluster: &Cluster, fixture: &Fixture) -> Self {
        let name = format!("{}-frozen", fixture.version);
        let directory = Path::new(run(cluster.tool("pg_config").arg("--sharedir")).trim()).join("extension");
        let files = [format!("id_gen--{name}.sql"), format!("id_gen--{name}--{}.sql", fixture.version)];
        let files = files.map(|file| directory.join(file));
        fs::copy(fixture.install_script(), &files[0]).unwrap();
        fs::write(&files[1], "").unwrap();
        Self { name, files }
    }
}

impl Drop for FrozenVersion {
    fn drop(&mut self) {
        self.files.iter().for_each(|file| fs::remove_file(file).unwrap());
    }
}
