//! Dates that a number does not hold, weeks and check digits.

use super::*;

#[test]
fn each_prints_decodes_and_is_adopted_and_repaired() {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2027-01-02 12:00+00");
    let mut session = cluster.session();
    for (number, (generator, options, old, next, id)) in [
        (
            "GAPLESS",
            r#""period": "year", "format": "A{yyyy}{MM}-{n:3}""#,
            "A202711-041",
            "A202701-042",
            202_700_000_042_i64,
        ),
        (
            "SERIAL",
            r#""period": "year", "format": "B{yyyy}{MM}{dd}-{n}""#,
            "B20270101-41",
            "B20270102-42",
            202_700_000_042,
        ),
        ("SEGMENT", r#""format": "C{yy}{MM}-{n}""#, "C1905-41", "C2701-42", 42),
        (
            "GAPLESS",
            r#""period": "year", "fiscal_year_start": "04-01", "format": "D{yyyy}-{yyyy+1}/{n}""#,
            "D2026-2027/41",
            "D2026-2027/42",
            202_600_000_042,
        ),
        (
            "SERIAL",
            r#""period": "week", "format": "E{yyyy}W{ww}-{n}""#,
            "E2026W53-41",
            "E2026W53-42",
            20_265_300_000_042,
        ),
        ("GAPLESS", r#""period": "week", "width": 2"#, "20265341", "20265342", 20_265_342),
        ("GAPLESS", r#""period": "never", "format": "F{n:5}{mod97}""#, "F0004172", "F0004269", 42),
    ]
    .into_iter()
    .enumerate()
    {
        let name = format!("n{number}");
        session.run(&format!(
            "SELECT id_gen.register('{name}', '{generator}', options => '{{{options}}}');
             CREATE TABLE {name} (number text); INSERT INTO {name} VALUES ('{old}')"
        ));
        session.confirm(&format!("SELECT id_gen.adopt('{name}', 'number', '{name}')")).was_not_warned();
        session.prints(
            &format!("INSERT INTO {name} DEFAULT VALUES RETURNING number, id_decode('{name}', number)"),
            &format!("{next}|{id}"),
        );
        session.run(&format!("SET session_replication_role = replica; INSERT INTO {name} VALUES (replace('{next}', '42', '77')); RESET session_replication_role"));
        session.prints("SELECT advanced_past FROM id_gen.repair()", &(id + 35).to_string());
    }
    session.prints(
        "SELECT id_next_string('n2'), id_next_string('n2'), id_next_batch_string('n2', 1)",
        "C2701-78|C2701-79|{C2701-80}",
    );
    session.prints(
        "SELECT id_next_dated('n1', '2026-03-04'), period_ends_at = '2027-01-03 00:00+00' FROM id_describe('n1')",
        "B20260304-1|t",
    );
    session.fails("SELECT id_encode('n0', 202700000042)", "42809");
    session
        .run("CREATE TABLE t (id bigint, number text)")
        .fails("SELECT id_gen.derive('t', 'number', 'n2', 'id')", "42809");
    session.run("CREATE TABLE u (number text, day date); SELECT id_gen.number_column('u', 'number', 'n0', date_column => 'day')");
    session.prints("INSERT INTO u VALUES (NULL, '2027-05-06') RETURNING number", "A202705-078");
}
