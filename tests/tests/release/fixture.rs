//! The files that scripts/freeze-release keeps of each version.

use id_gen_tests::{Cluster, project_root, run};
use std::fs::{self, File};
use std::path::PathBuf;

pub struct Fixture {
    pub version: String,
    directory: PathBuf,
}

impl Fixture {
    pub fn all() -> Vec<Self> {
        let entries = fs::read_dir(project_root().join("tests/fixtures")).unwrap().map(Result::unwrap);
        let fixtures: Vec<Self> = entries
            .filter(|entry| entry.path().is_dir())
            .map(|entry| Self { version: entry.file_name().into_string().unwrap(), directory: entry.path() })
            .collect();
        assert!(fixtures.iter().any(|fixture| fixture.version == "0.1.0"), "the first release has no fixtures");
        fixtures
    }

    pub fn install_script(&self) -> PathBuf {
        self.directory.join("install.sql")
    }

    /// Restores the dump, which creates the extension unless the database has it.
    pub fn restore(&self, cluster: &Cluster, database: &str) {
        let dump = File::open(self.directory.join("dump.sql")).unwrap();
        run(cluster.tool("psql").args(["--no-psqlrc", "--set", "ON_ERROR_STOP=1", database]).stdin(dump));
    }
}
