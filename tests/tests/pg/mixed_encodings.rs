//! A member and its coordinator need not share an encoding.

use crate::pg::encoded::Database;
use id_gen_tests::{Cluster, GRANTED, assert_distinct};

/// An encoding, and the bytes of two labels in it.
type Labels = (&'static str, [&'static str; 2]);

/// é and è.
const UTF8: Labels = ("UTF8", ["c3a9", "c3a8"]);
const LATIN1: Labels = ("LATIN1", ["e9", "e8"]);
const EUC_CN: Labels = ("EUC_CN", ["a8a6", "a8a8"]);
const SQL_ASCII: Labels = ("SQL_ASCII", UTF8.1);

/// Each pair is a coordinator's labels, its member's, and the bytes that the first label must have on the member.
fn assert_pairs_work(name: &str, pairs: &[(Labels, Labels, Option<&str>)]) {
    let server = || Cluster::builder().set("fsync", "off");
    let coordinator = server().start();
    let labelled = server().set("id_gen.instance_id", "café").set("id_gen.region_code", "oé");
    let shard = labelled.set("id_gen.coordinator", &coordinator.conninfo()).start();
    for (number, ((theirs, labels), (ours, _), first_label)) in pairs.iter().enumerate() {
        eprintln!("a coordinator in {theirs} and a member in {ours}");
        // The member finds the coordinator's database by its own name.
        let name = format!("{name}{number}");
        let (central, local) = (Database::create(&coordinator, &name, theirs), Database::create(&shard, &name, ours));
        for (generator, label) in GRANTED.into_iter().zip(labels.iter().cycle()) {
            let label = central.of_hex(label);
            central.text(&format!(
                "SELECT id_gen.register('{generator}', '{generator}', owner_team => {label}, biz_domain => {label})"
            ));
        }
        local.prints("SELECT id_gen.sync_namespaces()", "t");
        local.prints("SELECT id_gen.sync_namespaces()", "f");
        local.prints("SELECT count(DISTINCT owner_team), count(DISTINCT biz_domain) FROM id_gen.id_namespace", "2|2");
        if let Some(hex) = first_label {
            let label = local.hex_of("owner_team");
            local.prints(&format!("SELECT {label} FROM id_gen.id_namespace WHERE namespace = 'segment'"), hex);
        }

        let issue = "SELECT namespace, id_next_string(namespace) FROM id_gen.id_namespace, generate_series(1, 20)";
        let issued = [local.text(issue), central.text(issue)].join("\n");
        assert_distinct(&issued.lines().collect::<Vec<_>>(), 200);
        central.prints("SELECT count(DISTINCT instance_id) FROM id_gen.id_worker", "2");
        central.assert_valid(&["id_issue_log", "id_worker"]);
        local.assert_valid(&["id_issue_log", "id_namespace"]);
    }
}

#[test]
fn labels_cross_in_both_directions() {
    let pairs = [
        (LATIN1, UTF8, Some("c3a9")),
        (UTF8, LATIN1, Some("e9")),
        (EUC_CN, UTF8, Some("c3a9")),
        (EUC_CN, LATIN1, Some("e9")),
        (LATIN1, EUC_CN, Some("a8a6")),
    ];
    assert_pairs_work("shop", &pairs);
}

#[test]
fn sql_ascii_takes_either_part() {
    assert_pairs_work("shop", &[(SQL_ASCII, UTF8, Some("c3a9")), (UTF8, SQL_ASCII, Some("c3a9"))]);
}

#[test]
fn a_member_finds_its_coordinator_by_a_name_that_is_invalid_on_either() {
    assert_pairs_work("é", &[(UTF8, EUC_CN, None), (EUC_CN, UTF8, None), (UTF8, LATIN1, None)]);
}
