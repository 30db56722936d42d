//! The libraries that give a server a fake clock.

use crate::process::run;
use std::fs;
use std::path::Path;
use std::process::Command;

/// libfaketime gives the true time for as long as its `select` runs. PostgreSQL 14 and 15 fork background
/// workers from a signal handler inside that call, so the keeper would have the true time for good.
const PLAIN_SELECT: &str = "
    int __select(int, void *, void *, void *, void *);
    int select(int count, void *read, void *write, void *except, void *timeout) {
        return __select(count, read, write, except, timeout);
    }";

/// The value of `LD_PRELOAD`, with what it needs built in `directory`.
pub(crate) fn preload(directory: &Path) -> String {
    let (source, library) = (directory.join("plain_select.c"), directory.join("plain_select.so"));
    if !library.exists() {
        fs::write(&source, PLAIN_SELECT).unwrap();
        run(Command::new("cc")
            .args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"])
            .args([&library, &source]));
    }
    // The dynamic linker expands $LIB.
    format!("{} /usr/$LIB/faketime/libfaketime.so.1", library.display())
}
