//! The reference names all that the installed extension offers.

use super::page::Page;
use id_gen_tests::Cluster;
use pulldown_cmark::Event;
use std::collections::HashSet;

const SURFACE: [(&str, &str); 6] = [
    (
        "functions",
        "SELECT replace(pronamespace::regnamespace || '.', 'public.', '') || proname
         FROM pg_proc JOIN pg_depend ON (classid, objid, deptype) = (pg_proc.tableoid, oid, 'e')
         WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'id_gen') AND proname !~ '^_'",
    ),
    (
        "tables and views",
        "SELECT 'id_gen.' || table_name FROM information_schema.tables WHERE table_schema = 'id_gen' AND table_name !~ '^_'",
    ),
    (
        "columns",
        "SELECT column_name::text FROM information_schema.columns
         WHERE table_schema = 'id_gen' AND table_name IN ('id_namespace', 'stats', 'capacity', 'health')",
    ),
    ("settings", "SELECT name FROM pg_settings WHERE name LIKE 'id_gen.%'"),
    ("health checks", "SELECT check_name FROM id_gen.health"),
    ("metrics", r"SELECT name[1] FROM regexp_matches(id_gen.metrics(), '# TYPE id_gen_(\w+)', 'g') name"),
];

#[test]
fn the_reference_names_everything_public() {
    let name_in = |event| match event {
        Event::Code(code) => code.split('(').next().map(str::to_owned),
        _ => None,
    };
    let named: HashSet<String> = Page::read("docs/reference.md").events().filter_map(name_in).collect();

    let server = Cluster::start();
    for (what, sql) in SURFACE {
        let names: Vec<String> = server.session().all(sql);
        assert!(names.len() >= 10, "only these {what} were found: {names:?}");
        let missing: Vec<_> = names.iter().filter(|name| !named.contains(*name)).collect();
        assert!(missing.is_empty(), "the reference omits these {what}: {missing:?}");
    }
}
