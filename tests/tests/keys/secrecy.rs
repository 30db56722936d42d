//! No key reaches a client's notices or a server's log, however much PostgreSQL is told to print.

use id_gen_tests::{Cluster, Session, assert_next_code, coordinator_among};

const PRINTING_TREES: &[&str] = &["debug_print_parse = on", "debug_print_rewritten = on", "debug_print_plan = on"];
const EXPLAINING: &[&str] = &[
    "shared_preload_libraries = 'id_gen, auto_explain'",
    "auto_explain.log_min_duration = 0",
    "auto_explain.log_nested_statements = on",
    "auto_explain.log_verbose = on",
];

/// The bytes that the decimal numbers in a text stand for, signed or not.
fn listed_bytes(text: &str) -> Vec<u8> {
    let words = text.split(|character: char| !character.is_ascii_digit() && character != '-');
    words.filter_map(|word| word.parse::<i16>().ok()).map(|number| number as u8).collect()
}

/// Whether a text holds a key in hex or as a list of bytes. A printed tree lists the bytes of either form in turn.
fn shows(text: &str, key: &[u8]) -> bool {
    let hex: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
    let holds =
        |text: &str| text.to_lowercase().contains(&hex) || listed_bytes(text).windows(key.len()).any(|run| run == key);
    holds(text) || holds(&String::from_utf8_lossy(&listed_bytes(text)))
}

/// Restarts a server with `settings`, and with all that it logs sent to its clients too.
fn make_talkative(cluster: &Cluster, settings: &[&str]) {
    cluster.append_settings(settings);
    cluster.append_settings(&["log_statement = all", "client_min_messages = log", "debug_pretty_print = off"]);
    cluster.restart();
}

/// The ways to make a server print its statements, less auto_explain where that module is not installed.
fn ways_to_print() -> Vec<&'static [&'static str]> {
    let has_auto_explain = Cluster::builder().without_extension().start().session().try_run("LOAD 'auto_explain'");
    [PRINTING_TREES].into_iter().chain(has_auto_explain.is_ok().then_some(EXPLAINING)).collect()
}

/// Which of a server's keys its log or a session's notices show.
fn leaks(cluster: &Cluster, session: &mut Session, key_count: usize) -> Vec<String> {
    const DECOY: &[u8] = b"\xff\x80 not any key \x01";
    session.run(r"SELECT '\xff80206e6f7420616e79206b65792001'::bytea");
    let (mut superuser, mut leaks) = (cluster.session(), Vec::new());
    let names: Vec<String> = superuser.all("SELECT namespace FROM id_gen.id_key ORDER BY namespace");
    let keys: Vec<Vec<u8>> = superuser.all("SELECT id_gen.unwrap_key(key) FROM id_gen.id_key ORDER BY namespace");
    assert_eq!(keys.len(), key_count);
    for (place, text) in [("notices", session.take_whole_notices().join("\n")), ("log", cluster.log())] {
        assert!(shows(&text, DECOY), "even a constant is not in the {place}");
        let shown = names.iter().zip(&keys).filter(|(_, key)| shows(&text, key));
        leaks.extend(shown.map(|(name, _)| format!("{name} in the {place}")));
    }
    leaks
}

#[test]
fn registering_and_issuing_print_no_key() {
    let mut found = Vec::new();
    for settings in ways_to_print() {
        let cluster = Cluster::start();
        cluster.session().run("CREATE ROLE dba LOGIN; SELECT id_gen.grant_admin('dba')");
        make_talkative(&cluster, settings);
        let mut admin = cluster.session_as("dba", "postgres");
        admin.run(
            "SELECT id_gen.register('code', 'CODE'), id_gen.register('hidden', 'SEGMENT', expose_scope => 'EXTERNAL');
             INSERT INTO id_gen.id_namespace (namespace, generator_type) VALUES ('inserted', 'BUSINESS')",
        );
        admin.confirm("SELECT bool_and(id_decode(namespace, id_next_string(namespace)) > 0) FROM id_gen.id_namespace");
        found.extend(leaks(&cluster, &mut admin, 3).iter().map(|leak| format!("{}: {leak}", settings[0])));
    }
    assert_eq!(found, [""; 0]);
}

#[test]
fn syncing_prints_no_key_on_a_member_or_its_coordinator() {
    let mut found = Vec::new();
    for settings in ways_to_print() {
        let coordinator = Cluster::start();
        coordinator.session().run("SELECT id_gen.register('code', 'CODE'), id_gen.register('order', 'BUSINESS')");
        let member = Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[coordinator.port()])).start();
        make_talkative(&coordinator, settings);
        make_talkative(&member, settings);
        let mut session = member.session();
        session.confirm("SELECT id_gen.sync_namespaces()").prints("SELECT id_gen.sync_namespaces()", "f");
        let code = session.text("SELECT id_next_string('code')");
        let mut at_coordinator = coordinator.session();
        assert_next_code(at_coordinator.one(&format!("SELECT id_decode('code', '{code}')")), 1);
        for (server, leaks) in
            [("member", leaks(&member, &mut session, 2)), ("coordinator", leaks(&coordinator, &mut at_coordinator, 2))]
        {
            found.extend(leaks.iter().map(|leak| format!("{}: {leak} of the {server}", settings[0])));
        }
    }
    assert_eq!(found, [""; 0]);
}
