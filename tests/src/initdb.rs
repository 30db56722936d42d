//! New data directories. initdb costs more than most tests do, so they share its runs.

use crate::process::{run, server_command, server_user};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::TempDir;

/// A temporary directory that the servers' user owns.
pub(crate) fn server_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    if let Some(user) = server_user() {
        std::os::unix::fs::chown(&directory, Some(user.uid.as_raw()), None).unwrap();
    }
    directory
}

/// Each cluster of a test is a copy of another template, and so has a system identifier of its own.
pub(crate) fn create(bin: &Path, data: &Path) {
    /// They go with the temporary files of scripts/with-postgres.
    static TEMPLATES: Mutex<BTreeMap<(PathBuf, u32), PathBuf>> = Mutex::new(BTreeMap::new());
    thread_local!(static CREATED: Cell<u32> = const { Cell::new(0) });

    let make_template = || {
        let template = server_directory().keep().join("data");
        initdb(bin, &template);
        template
    };
    let key = (bin.into(), CREATED.replace(CREATED.get() + 1));
    let template = TEMPLATES.lock().unwrap().entry(key).or_insert_with(make_template).clone();
    run(server_command("cp").arg("-a").arg(template).arg(data));
}

fn initdb(bin: &Path, data: &Path) {
    let options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync", "-D"];
    run(server_command(bin.join("initdb")).args(options).arg(data));
}
