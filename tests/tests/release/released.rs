//! The released versions are built as their commits have them.

use id_gen_tests::{Release, project_root, run};
use std::fs;
use std::process::Command;

#[test]
fn a_released_fixture_is_as_its_commit_has_it() {
    for release in Release::all() {
        let committed = fs::read(release.files.join(format!("id_gen--{}.sql", release.version))).unwrap();
        let fixture = fs::read(project_root().join(format!("tests/fixtures/{}/install.sql", release.version))).unwrap();
        assert!(fixture == committed, "the fixture of {} has changed since its release", release.version);
    }
}

#[test]
fn a_source_without_history_skips_aloud_and_fails_in_ci() {
    let source = tempfile::tempdir().unwrap();
    let parts = ["id_gen.control", "scripts", "tests/fixtures/releases.txt"];
    run(Command::new("cp").current_dir(project_root()).args(["-R", "--parents"]).args(parts).arg(source.path()));

    for (ci, succeeds, says) in [("", true, "SKIPPED"), ("true", false, "cannot test the upgrade from 0.1.0")] {
        let mut command = Command::new(source.path().join("scripts/build-released"));
        let output = command.env("CI", ci).env_remove("CARGO_TARGET_DIR").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains(says) && message.contains("git fetch --unshallow"), "{message}");
        assert_eq!((output.status.success(), output.stdout.len()), (succeeds, 0));
    }
}
