//! The SQL surface is what tests/fixtures/surface.txt says.

use super::differences;
use id_gen_tests::{Cluster, project_root};
use std::fs;

#[test]
fn the_surface_is_pinned_and_every_function_has_a_comment() {
    let cluster = Cluster::start();
    let mut session = cluster.session();

    let pinned = fs::read_to_string(project_root().join("tests/fixtures/surface.txt")).unwrap();
    let actual = session.text(include_str!("surface.sql"));
    assert!(
        pinned.trim_end() == actual,
        "the surface has changed, if only in its order. If that is meant, run scripts/freeze-release.\n{}",
        differences(&Vec::from_iter(pinned.lines()), &Vec::from_iter(actual.lines())).join("\n")
    );

    let uncommented = "
        SELECT objid::regprocedure FROM pg_depend JOIN pg_extension e ON e.oid = refobjid AND extname = 'id_gen'
        WHERE classid = 'pg_proc'::regclass AND obj_description(objid, 'pg_proc') IS NULL";
    assert_eq!(session.text(uncommented), "");
    session.run("COMMENT ON FUNCTION id_next_uuid(text) IS NULL");
    assert_eq!(session.text(uncommented), "id_next_uuid(text)");
}

#[test]
fn every_file_that_names_the_version_agrees() {
    let version = env!("CARGO_PKG_VERSION");
    let read = |name: &str| fs::read_to_string(project_root().join(name)).unwrap();

    assert!(read("id_gen.control").contains(&format!("default_version = '{version}'")));
    let meta: serde_json::Value = serde_json::from_str(&read("META.json")).unwrap();
    assert_eq!([&meta["version"], &meta["provides"]["id_gen"]["version"]], [version; 2]);
}
