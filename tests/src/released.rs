//! The real libraries of the released versions, and servers that run them.

use crate::{Builder, Cluster, project_root, run};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use tempfile::TempDir;

pub struct Release {
    pub version: String,
    pub files: PathBuf,
}

impl Release {
    /// Those that scripts/build-released can build. It says which it skips, and in CI it skips none.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Release>> = LazyLock::new(|| {
            let listing = run(Command::new(project_root().join("scripts/build-released")).stderr(Stdio::inherit()));
            let pairs = listing.lines().map(|line| line.split_once(' ').unwrap());
            pairs.map(|(version, files)| Release { version: version.into(), files: files.into() }).collect()
        });
        assert!(!ALL.is_empty(), "this clone lacks the history that the releases are built from");
        &ALL
    }

    /// Those whose tables and servers this library works with.
    pub fn compatible() -> impl Iterator<Item = &'static Self> {
        Self::all().iter().filter(|release| !release.is_first())
    }

    pub fn is_first(&self) -> bool {
        self.version == "0.1.0"
    }

    /// The seed.sql of that version.
    pub fn seed(&self) -> String {
        fs::read_to_string(self.files.join("seed.sql")).unwrap()
    }

    /// A server with its own copy of PostgreSQL, and this version installed there.
    pub fn start(&self, start: impl FnOnce(Builder) -> Cluster) -> Host {
        let copy = tempfile::tempdir().unwrap();
        fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = Command::new(project_root().join("scripts/copy-postgres"));
        let bin = PathBuf::from(run(command.arg(copy.path()).env("ID_GEN_FILES", &self.files)).trim());
        let host = Host { cluster: start(Cluster::builder().programs(&bin)), bin, _copy: copy };
        host.cluster.session().prints(VERSIONS, &format!("{0}|{0}", self.version));
        host
    }
}

/// The version of the package, and that of the database.
const VERSIONS: &str = "SELECT default_version, installed_version FROM pg_available_extensions WHERE name = 'id_gen'";

pub struct Host {
    pub cluster: Cluster,
    bin: PathBuf,
    _copy: TempDir,
}

impl Host {
    /// Replaces the files with the current version's, as a package manager does. The server keeps its library.
    pub fn install_package(&self) {
        let current = Path::new(&std::env::var_os("ID_GEN_PG_BIN").unwrap()).to_owned();
        for (from, to) in directories(&current).iter().zip(directories(&self.bin)) {
            our_files(&to).for_each(|file| fs::remove_file(file).unwrap());
            for file in our_files(from) {
                fs::copy(&file, to.join(file.file_name().unwrap())).unwrap();
            }
        }
    }

    /// The package and the restart, without ALTER EXTENSION.
    pub fn upgrade_library(&self) {
        self.install_package();
        self.cluster.restart();
    }

    #[track_caller]
    pub fn update_extension(&self) {
        let current = format!("{0}|{0}", env!("CARGO_PKG_VERSION"));
        self.cluster.session().run("ALTER EXTENSION id_gen UPDATE").prints(VERSIONS, &current);
    }
}

fn directories(bin: &Path) -> [PathBuf; 2] {
    let ask = |option| PathBuf::from(run(Command::new(bin.join("pg_config")).arg(option)).trim());
    [ask("--pkglibdir"), ask("--sharedir").join("extension")]
}

fn our_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
    // Another test's frozen scripts come and go meanwhile.
    let is_ours = |name: &str| name.starts_with("id_gen") && !name.contains("-frozen");
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries.filter(move |entry| is_ours(&entry.file_name().to_string_lossy())).map(|entry| entry.path())
}
