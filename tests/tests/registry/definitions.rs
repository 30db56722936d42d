//! `id_gen.definitions()` brings the namespaces to a database that has only the schema.

use crate::setup::registry::{columns_of, update};
use id_gen_tests::{Cluster, Session, assert_distinct, assert_next_code, literal, run};

const DEFINITIONS: &str = "SELECT id_gen.definitions()";
const REGISTRY: &str = "SELECT to_jsonb(n) - '{created_at, updated_at, incarnation}'::text[] FROM id_gen.id_namespace n ORDER BY namespace";
const EVERYTHING: &str = "SELECT xmin, * FROM id_gen.id_namespace ORDER BY namespace; TABLE id_gen.id_key;
                          TABLE id_gen.id_segment; SELECT count(*) FROM id_gen.id_issue_log WHERE issue_type <> 'FAILED'";

const AWKWARD: &str = "o'Brien \\' \"x\" $$ :v %s\n\\q\r\n-- 订单 ); DROP TABLE item; \\";

fn fill_registry(session: &mut Session) {
    session.register_every_generator().run(&format!(
        r#"CREATE ROLE "Stock's Room";
           INSERT INTO id_gen.id_namespace (namespace, generator_type, prefix, expose_scope, id_type, start_value, step,
                                            max_capacity, status, usage_role, audit, biz_domain, owner_team)
           VALUES ('full', 'SEGMENT', 'sku', 'MIXED', 'STRING', 0, 7, 9223372036854775806, 'DEPRECATED', 'Stock''s Room', true,
                   {}, '');
           SELECT id_gen.register('a-b', 'NANOID', options => jsonb_build_object('alphabet', E'\\''"ab', 'length', 40)),
                  id_gen.register('a.b', 'SEGMENT', start_value => 500), id_gen.register('a_b', 'CODE', owner_team => '123');
           UPDATE id_gen.id_namespace SET generator_type = 'SNOWFLAKE' WHERE namespace = 'a.b';
           UPDATE id_gen.id_namespace SET usage_role = NULL WHERE namespace = 'a_b';
           UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'ksuid'"#,
        literal(AWKWARD)
    ));
}

#[test]
fn a_schema_and_its_definitions_make_a_database_that_issues() {
    let cluster = Cluster::start();
    let mut source = cluster.session();
    source.prints(DEFINITIONS, "");
    fill_registry(&mut source);
    let (registry, before_use) = (source.text(REGISTRY), source.text(DEFINITIONS));
    source
        .run("CREATE TABLE item (id bigint DEFAULT id_next_int64('segment')); SELECT id_gen.advance('segment', 7000)");
    source.prints(DEFINITIONS, &before_use);
    let [schema, definitions] = ["schema.sql", "definitions.sql"].map(|name| cluster.directory().join(name));
    run(cluster.tool("pg_dump").args(["postgres", "--schema-only", "-f"]).arg(&schema));
    run(cluster.tool("psql").args(["-XAt", "-c", DEFINITIONS, "-o"]).arg(&definitions));
    let load = |file| run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "copy", "-f"]).arg(file));

    let mut copy = cluster.new_database("copy", "");
    load(&schema);
    copy.fails("INSERT INTO item DEFAULT VALUES", "42704").says("id_gen.definitions()");
    load(&definitions);
    assert!(!copy.next_fails("unheard_of", "42704").hint.contains("definitions"));
    copy.prints(REGISTRY, &registry).prints(DEFINITIONS, &before_use);
    assert_eq!(columns_of(&mut copy, "full", "biz_domain"), AWKWARD);
    let everything = copy.text(EVERYTHING);
    load(&definitions);
    copy.prints(EVERYTHING, &everything).prints("INSERT INTO item DEFAULT VALUES RETURNING id", "1");
    assert_eq!(copy.next("full"), 0);
    let code = "SELECT id_encode('code', 1)";
    assert_ne!(copy.text(code), source.text(code));

    let mut ids = copy.next_many("segment", 50);
    load(&definitions);
    ids.extend(copy.next_many("segment", 2000));
    assert_distinct(&ids, 2050);
}

#[test]
fn no_setting_changes_the_text_or_its_meaning() {
    let cluster = Cluster::start();
    let mut source = cluster.session();
    fill_registry(&mut source);
    let (registry, definitions) = (source.text(REGISTRY), source.text(DEFINITIONS));
    let names: Vec<_> = definitions.lines().map(|line| line.split('\'').nth(1).unwrap()).collect();
    assert!(names.is_sorted() && names.len() == 17, "{names:?}");

    let settings = "SET standard_conforming_strings = off; SET quote_all_identifiers = on; SET backslash_quote = off;
                    SET search_path = ''; SET DateStyle = German; SET enable_indexscan = off";
    cluster.session().run(settings).prints(DEFINITIONS, &definitions);
    let mut copy = cluster.new_database("copy", "");
    copy.run("CREATE SCHEMA elsewhere; CREATE EXTENSION id_gen SCHEMA elsewhere").run(settings).run(&definitions);
    copy.was_not_warned().run("RESET ALL").prints(REGISTRY, &registry);
}

#[test]
fn it_sets_what_may_change_and_refuses_the_rest() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    fill_registry(&mut session);
    let (registry, definitions) = (session.text(REGISTRY), session.text(DEFINITIONS));
    session.run(&update(
        "segment",
        "step = 1, max_capacity = 9, status = 'DISABLED', usage_role = 'postgres', audit = true",
    ));
    session.run(&definitions).prints(REGISTRY, &registry);

    for (arguments, state, says) in [
        ("'segment', 'SEGMENT', id_type => 'STRING'", "23505", "id_type"),
        ("'segment', 'SNOWFLAKE'", "23505", "generator_type"),
        ("'new', 'SEGMENT', prefix => 'sku'", "23505", "prefix"),
        ("'new', 'SERIAL', start_value => 5", "22023", "start_value"),
        ("'new', 'SEGMENT', status => 'GONE'", "22023", "status"),
        ("'New', NULL", "22023", "name"),
    ] {
        session.fails(&format!("SELECT id_gen.define({arguments})"), state).says(says);
    }
    session.prints(REGISTRY, &registry);
    session.prints(
        "SELECT id_gen.define('new', 'ULID'), id_gen.define('new', 'ULID'), id_gen.define(NULL, 'ULID')",
        "t|f|",
    );
}

#[test]
fn a_missing_role_keeps_its_namespace_closed_and_only_admins_define() {
    let cluster = Cluster::start();
    let mut source = cluster.session();
    source.run(
        "CREATE ROLE dba LOGIN; CREATE ROLE clerk LOGIN; CREATE ROLE marketing; SELECT id_gen.grant_admin('dba');
         SELECT id_gen.register('coupon', 'CODE', usage_role => 'marketing'); DROP ROLE marketing",
    );
    let definitions = cluster.session_as("dba", "postgres").text(DEFINITIONS);
    let standby = Cluster::builder().standby_of(&cluster);
    standby.session().prints(DEFINITIONS, &definitions).fails(&definitions, "25006");
    let mut superuser = cluster.new_database("copy", "");
    superuser.run("CREATE EXTENSION id_gen; SELECT id_gen.grant_admin('dba')");
    let [mut admin, mut clerk] = ["dba", "clerk"].map(|role| cluster.session_as(role, "copy"));
    clerk.fails(DEFINITIONS, "42501").says("grant_admin");
    clerk.fails(&definitions, "42501").says("grant_admin");

    admin.run(&definitions).was_warned(&["marketing", "coupon"]);
    admin.run(&update("coupon", "usage_role = NULL")).run(&definitions).was_warned(&["marketing"]);
    admin.prints("SELECT caller, count(*) FROM id_gen.id_issue_log WHERE namespace = 'coupon' GROUP BY 1", "dba|3");
    clerk.next_fails("coupon", "42501");
    superuser.run("CREATE ROLE marketing ROLE clerk");
    assert_next_code(clerk.next("coupon"), 1);
}
