//! The options `format` and `alphabet`, and columns that hold such texts.

use id_gen_tests::{Cluster, Session, assert_distinct, literal};

pub const INVOICE: &str = r#"SELECT id_gen.register('invoice', 'GAPLESS', options =>
    '{"period": "year", "fiscal_year_start": "04-01", "format": "INV/{scope}/{yyyy}-{yy+1}/{n:5}"}')"#;

fn at_new_year() -> (Cluster, Session) {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-01-15 12:00+00");
    let session = cluster.session();
    (cluster, session)
}

#[test]
fn a_format_prints_its_fields_and_reads_them_as_typed() {
    let (_cluster, mut session) = at_new_year();
    session.run(INVOICE).run(
        r#"SELECT id_gen.register('slip', 'SERIAL', prefix => 'SO', options => '{"format": "{prefix}-{yy}{MM}{dd}-{n:3}{luhn}"}'),
                  id_gen.register('customer', 'SEGMENT', options => '{"format": "{{C}}{n:4}"}')"#,
    );
    session.prints("SELECT id_next_string('invoice', 'Pune')", "INV/Pune/2030-31/00001");
    session.prints("SELECT id_next_string('invoice', 'Agra')", "INV/Agra/2030-31/00001");
    session.prints("SELECT id_encode('invoice', 203000000042, 'Pune')", "INV/Pune/2030-31/00042");
    session.prints("SELECT id_decode('invoice', ' inv/pune/2030-31/00042 ')", "203000000042");
    session.prints("SELECT id_next_string('slip') FROM generate_series(1, 2)", "SO-310115-0013\nSO-310115-0021");
    session.prints("SELECT id_next_batch_string('customer', 2)", r#"{"{C}0001","{C}0002"}"#);
    session.prints("SELECT value FROM id_claim('customer', 'cart')", "{C}0003");
    // Its counter has the eight digits of the width, not the five that are printed.
    session.fails("SELECT id_gen.advance('invoice', 203000042)", "22023").says("id_decode");
    session.fails("SELECT id_decode('slip', 'SO-310115-0014')", "22P02");
    session.fails("SELECT id_encode('slip', 2031011500000001, 'Pune')", "42809");
    for (generator, options) in
        [("SERIAL", r#"{"format": "{yyyy}{MM}-{n}"}"#), ("GAPLESS", r#"{"period": "never", "format": "{scope}{n}"}"#)]
    {
        session.fails(&format!("SELECT id_gen.register('bad', '{generator}', options => '{options}')"), "22023");
    }
}

#[test]
fn a_format_is_fixed_at_registration() {
    let (_cluster, mut session) = at_new_year();
    session.run(r#"SELECT id_gen.register('plain', 'SEGMENT'), id_gen.register('shaped', 'SEGMENT', options => '{"format": "C{n}"}')"#);
    for (name, options) in [("plain", r#"{"format": "C{n}"}"#), ("shaped", "{}")] {
        session
            .fails(&format!("SELECT id_gen.register('{name}', 'SEGMENT', options => '{options}')"), "23505")
            .says("format");
        session.fails(&format!("SELECT id_gen.define('{name}', 'SEGMENT', options => '{options}')"), "23505");
        session.fails(
            &format!("UPDATE id_gen.id_namespace SET options = '{options}' WHERE namespace = '{name}'"),
            "23001",
        );
    }
}

#[test]
fn what_could_not_be_printed_is_not_taken() {
    let (cluster, mut session) = at_new_year();
    session
        .run(INVOICE)
        .run(r#"SELECT id_gen.register('slip', 'SERIAL', options => '{"period": "year", "format": "{yy}/{n}"}')"#);
    for (scope, state) in [("Pune ".into(), "22023"), ("a\u{200b}".into(), "22023"), ("x".repeat(300), "22001")] {
        session.fails(&format!("SELECT id_next_int64('invoice', {})", literal(&scope)), state);
    }
    session.prints("SELECT count(*) FROM id_gen.id_counter", "0");
    cluster.move_clock_to("2100-01-01 12:00+00");
    session.next_fails("slip", "22023").says("2100");
}

#[test]
fn literals_in_any_script_reach_the_databases_encoding() {
    let (cluster, _) = at_new_year();
    for encoding in ["UTF8", "EUC_CN", "SQL_ASCII"] {
        let options = format!("TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'");
        let mut session = cluster.new_database(&encoding.to_lowercase(), &options);
        session.run(
            r#"CREATE EXTENSION id_gen;
               SELECT id_gen.register('bill', 'SERIAL', options => '{"period": "year", "format": "发票{yyyy}第{n}号"}')"#,
        );
        session.prints("SELECT id_next_string('bill') FROM generate_series(1, 2)", "发票2031第1号\n发票2031第2号");
        session.prints("SELECT id_next_batch_string('bill', 2)", "{发票2031第3号,发票2031第4号}");
        session.prints("SELECT id_decode('bill', id_next_string('bill'))", "203100000005");
    }

    let coordinator = format!("host=127.0.0.1 port={} user=postgres dbname=utf8", cluster.port());
    let member = Cluster::builder().set("id_gen.coordinator", &coordinator).start();
    cluster.session_as("postgres", "utf8").run("SELECT id_gen.register('sku', 'SEGMENT')");
    let mut latin = member.new_database("latin", "TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'");
    latin.run("CREATE EXTENSION id_gen").confirm("SELECT id_gen.sync_namespaces()").was_warned(&["bill", "encoding"]);
    latin.prints("SELECT id_next_int64('sku')", "1").next_fails("bill", "42704");
}

#[test]
fn an_old_series_goes_on_in_each_scope() {
    let (_cluster, mut session) = at_new_year();
    session.run(INVOICE).run(
        "CREATE TABLE invoices (number text);
         INSERT INTO invoices VALUES ('INV/Pune/2030-31/00041'), ('INV/Pune/2030-31/00007'), ('INV/Agra/2030-31/00003'),
                                     ('INV/Pune/2029-30/00900')",
    );
    session
        .run("ALTER TABLE invoices ADD branch text")
        .confirm("SELECT id_gen.number_column('invoices', 'number', 'invoice', 'branch')");
    session.confirm("SELECT id_gen.release('invoices', 'number')");
    let next = "SELECT id_next_string('invoice', 'Pune'), id_next_string('invoice', 'Agra'), id_next_dated('invoice', '2030-03-31', 'Pune')";
    session.prints(next, "INV/Pune/2030-31/00042|INV/Agra/2030-31/00004|INV/Pune/2029-30/00901");

    session.run(
        r#"SELECT id_gen.register('bare', 'GAPLESS', options => '{"period": "never"}');
           CREATE TABLE branch (number text DEFAULT id_next_string('invoice', 'Agra'), other text DEFAULT id_next_string('bare', 'Agra'));
           INSERT INTO branch VALUES ('INV/Agra/2030-31/00020', '00000077')"#,
    );
    session
        .prints("SELECT * FROM id_gen.repair(dry_run => true)", "invoice|203000000020")
        .was_warned(&["other", "which scope"]);
    session.prints("SELECT * FROM id_gen.repair()", "invoice|203000000020");
    session.prints("SELECT id_next_string('invoice', 'Agra'), id_next_int64('bare')", "INV/Agra/2030-31/00021|1");

    session.run("CREATE TABLE dated (number text DEFAULT id_next_dated('bare', current_date)); INSERT INTO dated VALUES ('00000009')");
    session.prints("SELECT * FROM id_gen.repair()", "bare|9");
}

#[test]
fn each_alphabet_prints_only_its_characters_and_decodes() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    for (alphabet, pattern) in
        [("crockford", "^[0-9A-HJKMNP-TV-Z]+$"), ("no_vowels", "^[^AEIOU]+$"), ("digits", "^[0-9]+$")]
    {
        for generator in ["CODE", "BUSINESS", "SEGMENT", "SNOWFLAKE"] {
            let name = format!("{}.{alphabet}", generator.to_lowercase());
            let prefix =
                if generator == "BUSINESS" { format!("'P{}'", alphabet[..1].to_uppercase()) } else { "NULL".into() };
            session.run(&format!(
                r#"SELECT id_gen.register('{name}', '{generator}', {prefix}, expose_scope => 'EXTERNAL', options => '{{"alphabet": "{alphabet}"}}')"#
            ));
            let texts: Vec<String> =
                session.all(&format!("SELECT id_next_string('{name}') FROM generate_series(1, 500)"));
            assert_distinct(&texts, 500);
            session.confirm(&format!(
                "SELECT bool_and(regexp_replace(text, '^P[CND](?=20\\d{{6}})', '') ~ '{pattern}' AND id_encode('{name}', id_decode('{name}', lower(text))) = text)
                 FROM unnest(id_next_batch_string('{name}', 500)) text"
            ));
        }
    }
}

#[test]
fn health_names_a_collation_that_breaks_order_or_uniqueness() {
    let cluster = Cluster::start();
    let mut session = cluster.session();

    session.run(
        r#"SELECT id_gen.register('event', 'KSUID'), id_gen.register('link', 'NANOID'), id_gen.register('draft', 'ULID');
           CREATE COLLATION words (provider = icu, locale = 'und');
           CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
           CREATE TABLE t (sorted text COLLATE "C" DEFAULT id_next_string('event'), unsorted text COLLATE words DEFAULT id_next_string('event'),
                           apart text COLLATE words DEFAULT id_next_string('link'), alike text COLLATE any_case DEFAULT id_next_string('link'),
                           capitals text COLLATE any_case DEFAULT id_next_string('draft'))"#,
    );
    session.prints(
        "SELECT namespace, status, detail FROM id_gen.health WHERE check_name = 'column_collation' ORDER BY 1",
        "event|warning|Column unsorted of table t does not sort its IDs by time.\n\
         link|warning|Column alike of table t can take two of its IDs for one.",
    );
}

#[test]
fn health_names_a_citext_column_whose_ids_differ_by_case() {
    let cluster = Cluster::start();
    cluster
        .session()
        .run(
            "CREATE EXTENSION citext; SELECT id_gen.register('link', 'NANOID'), id_gen.register('draft', 'ULID');
             CREATE TABLE t (apart text DEFAULT id_next_string('link'), alike citext DEFAULT id_next_string('link'),
                             capitals citext DEFAULT id_next_string('draft'))",
        )
        .prints(
            "SELECT namespace, status, detail FROM id_gen.health WHERE check_name = 'column_collation'",
            "link|warning|Column alike of table t can take two of its IDs for one.",
        );
}
