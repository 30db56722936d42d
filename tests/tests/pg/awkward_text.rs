//! Quotes, backslashes and newlines stay text, wherever a caller can put them.

use id_gen_tests::{Cluster, literal};

#[test]
fn quotes_backslashes_and_newlines_stay_text() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator().run("UPDATE id_gen.id_namespace SET audit = true WHERE namespace = 'ulid'");
    for (number, text) in
        ["it's \"q\" \\ \\' \\n\nline\r\t$$ %s %L {a,b} é", "'); DELETE FROM id_gen.id_issue_log; --", "ends in \\"]
            .into_iter()
            .enumerate()
    {
        let quoted = literal(text);
        session.run(&format!("SET application_name = {quoted}; SET id_gen.request_id = {quoted}"));
        // PostgreSQL itself replaces what is not printable ASCII in an application_name.
        let caller = format!("postgres ({})", session.text("SHOW application_name"));

        session.run(&format!(
            "SELECT id_next_string('ulid'), id_gen.register('team{number}', 'SEGMENT', owner_team => {quoted})"
        ));
        session.fails(&format!("SELECT id_next_string({quoted})"), "42704");
        session.comes_to_print(
            &format!(
                "SELECT DISTINCT issue_type, caller FROM id_gen.id_issue_log WHERE request_id = {quoted} ORDER BY 1"
            ),
            &format!("ADMIN|{caller}\nFAILED|{caller}\nSUCCESS|{caller}"),
        );
        let owner_team = "issued_value::jsonb #>> '{new,owner_team}'";
        session.prints(&format!("SELECT {owner_team} FROM id_gen.id_issue_log WHERE namespace = 'team{number}'"), text);

        for expected in ["t|t", "f|f"] {
            let sql = format!(
                "SELECT is_new, id_consume_once({quoted}, {quoted}) FROM id_claim('segment', {quoted}, {quoted})"
            );
            session.prints(&sql, expected);
        }
        let conflict = session.fails(&format!("SELECT id_claim('segment', {quoted}, 'other')"), "23P01");
        assert!(!conflict.message.contains('\n'), "{conflict:?} could forge a line of the server's log");
        session.run(&format!("SELECT id_next_int64('gapless', {quoted})"));
        session.confirm(&format!("SELECT id_gen.advance('gapless', 41, {quoted})"));
        session.prints(&format!("SELECT id_next_int64('gapless', {quoted}) % 1000"), "42");
        session.prints(&format!("SELECT id_compose('composite', {quoted}, 'end')"), &format!("{text}:end"));
        for stored in [
            format!("request_hash FROM id_gen.id_claim_record WHERE key = {quoted}"),
            format!("event_id FROM id_gen.id_consumed_event WHERE consumer_group = {quoted}"),
            format!("scope FROM id_gen.id_counter WHERE scope = {quoted}"),
        ] {
            session.prints(&format!("SELECT {stored}"), text);
        }
    }
    session.prints(
        r#"SELECT count(*) > 100, string_agg(line, ' ') FILTER (WHERE line !~ '^(# .*|id_gen_\w+(\{(\w+="[^"\\]*",?)+\})? \S+|)$')
           FROM string_to_table(id_gen.metrics(), E'\n') line"#,
        "t|",
    );
}
