//! Errors that the other topics do not meet, and the limits on input.

use id_gen_tests::Cluster;

#[test]
fn a_key_scope_or_part_may_have_four_kilobytes_and_no_more() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    // Text that does not compress, and so would not fit an index.
    session
        .register_every_generator()
        .run("CREATE TABLE inputs AS SELECT string_agg(md5(n::text), '') AS longest FROM generate_series(1, 128) n");
    for (call, refuses_null) in [
        ("id_claim('segment', $)", true),
        ("id_claim('segment', 'key', $)", false),
        ("id_next_int64('gapless', $)", true),
        ("id_next_string('gapless', $)", true),
        ("id_gen.advance('gapless', 9, $)", false),
        ("id_compose('composite', 'a', $)", true),
        ("id_consume_once($, 'event')", true),
        ("id_consume_once('group', $)", true),
        ("id_idempotency_key('a', $)", false),
    ] {
        let with = |input: &str| format!("SELECT {} IS NOT NULL FROM inputs", call.replace('$', input));
        session.confirm(&with("longest"));
        session.fails(&with("longest || 'x'"), "22023").says("4096");
        session.fails(&with("repeat('é', 2049)"), "22023");
        if refuses_null {
            session.fails(&with("NULL"), "22023");
        }
    }
    session.prints("SELECT is_new FROM inputs, id_claim('segment', longest)", "f");
    session.prints("SELECT is_new FROM inputs, id_claim('segment', left(longest, -1) || '!')", "t");
    session.fails("SELECT id_claim('segment', '')", "22023");
}

#[test]
fn every_function_names_an_unknown_or_disabled_namespace() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator().run("CREATE TABLE things (id bigint)");
    let issuing = [
        ("ksuid", "id_next_string($)"),
        ("uuidv7", "id_next_uuid($)"),
        ("serial", "id_next_batch_int64($, 2)"),
        ("gapless", "id_next_int64($, 'tenant')"),
        ("business", "id_claim($, 'key')"),
        ("composite", "id_compose($, 'part')"),
    ];
    let others = [
        ("segment", "id_encode($, 1)"),
        ("segment", "id_decode($, '1')"),
        ("segment", "id_gen.advance($, 1)"),
        ("segment", "id_gen.explain($, 1)"),
        ("segment", "id_gen.adopt('things', 'id', $)"),
    ];
    let with = |call: &str, namespace: &str| format!("SELECT {}", call.replace('$', &format!("'{namespace}'")));
    for (namespace, call) in issuing.into_iter().chain(others) {
        let misspelt = format!("{}x{}", &namespace[..2], &namespace[2..]);
        let failure = session.fails(&with(call, &misspelt), "42704");
        assert!(failure.message.contains(&misspelt) && failure.hint.contains(namespace), "{failure:?}");
    }

    session.run("UPDATE id_gen.id_namespace SET status = 'DEPRECATED'").take_notices();
    for (namespace, call) in issuing {
        let notices = session.run(&with(call, namespace)).run(&with(call, namespace)).take_notices();
        assert!(
            matches!(&notices[..], [only] if only.starts_with("WARNING") && only.contains(namespace)),
            "{notices:?}"
        );
    }
    session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED'");
    for (namespace, call) in issuing {
        session.fails(&with(&call.replace("key", "new key"), namespace), "55000").says(namespace);
    }
}

#[test]
fn a_bad_registration_is_refused_by_name() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('draft', 'ULID', prefix => 'draft')");
    for (arguments, state, named) in [
        ("'other', 'KSUID', 'draft'", "23505", "draft"),
        ("'draft', 'UUIDV7', 'draft'", "23505", "generator_type"),
        ("'other', 'BUSINESS', 'Ord'", "22023", "Ord"),
        ("'other', 'GAPLESS', 'INV1'", "22023", "INV1"),
        ("'other', 'TYPEID', 'User'", "22023", "User"),
        ("'other', 'ULID', repeat('a', 33)", "22023", "32"),
        (r#"'other', 'ULID', options => '{"width": 3}'"#, "22023", "width"),
        (r#"'other', 'SERIAL', options => '{"period": "never"}'"#, "22023", "period"),
        (r#"'other', 'SERIAL', options => '{"width": 11}'"#, "22023", "width"),
        (r#"'other', 'COMPOSITE', options => '{"separator": ""}'"#, "22023", "separator"),
    ] {
        session.fails(&format!("SELECT id_gen.register({arguments})"), state).says(named);
    }
    session.prints("SELECT namespace FROM id_gen.id_namespace", "draft");
}
