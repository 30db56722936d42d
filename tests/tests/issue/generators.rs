//! Which results each generator has, and what they look like.

use id_gen_tests::{Cluster, GENERATORS, assert_ascending, assert_distinct};

#[test]
fn each_generator_has_its_results_and_refuses_the_rest() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator();
    for (name, results) in GENERATORS {
        let has_int64 = results.contains(&"int64");
        let calls = [
            (format!("id_next_int64('{name}')"), has_int64),
            (format!("id_next_string('{name}')"), results.contains(&"string")),
            (format!("id_next_uuid('{name}')"), results.contains(&"uuid")),
            (format!("id_next_batch_int64('{name}', 2)"), has_int64),
            (format!("id_next_int64('{name}', 'tenant')"), name == "gapless"),
            (format!("id_next_string('{name}', 'tenant')"), name == "gapless"),
            (format!("id_compose('{name}', n::text)"), name == "composite"),
        ];
        for (call, is_offered) in calls {
            let sql = format!("SELECT {call}::text FROM generate_series(1, 200) n");
            if is_offered {
                assert_distinct(&session.all::<String>(&sql), 200);
            } else {
                session.fails(&sql, "42809").says(name);
            }
        }
        if has_int64 {
            assert_ascending(&session.next_batch(name, 5000), 5000);
            assert_eq!(session.next_batch(name, 0), [0; 0]);
            let text: String = session.one(&format!("SELECT id_next_string('{name}')"));
            session.prints(&format!("SELECT id_encode('{name}', id_decode('{name}', '{text}'))"), &text);
        } else {
            session.fails(&format!("SELECT id_encode('{name}', 1)"), "42809").says(name);
            session.fails(&format!("SELECT id_decode('{name}', '1')"), "42809").says(name);
        }
    }
    for size in ["-1", "10000001"] {
        session.fails(&format!("SELECT id_next_batch_int64('serial', {size})"), "22023");
    }
    session.prints(
        "SELECT num_nonnulls(id_next_int64(NULL), id_next_string(NULL), id_next_uuid(NULL), id_next_batch_int64(NULL, 1),
            id_next_int64(NULL, 'a'), id_next_string(NULL, 'a'), id_compose(NULL, 'a'), (id_claim(NULL, 'a')).value,
            id_encode(NULL, 1), id_encode('code', NULL), id_decode(NULL, '1'), id_decode('code', NULL))",
        "0",
    );
}

#[test]
fn texts_have_their_documented_shapes() {
    const BASE32: &str = "[0-9A-HJKMNP-TV-Z]";
    let uuid =
        |version: u8| format!("[0-9a-f]{{8}}-[0-9a-f]{{4}}-{version}[0-9a-f]{{3}}-[89ab][0-9a-f]{{3}}-[0-9a-f]{{12}}");
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator();
    for (generator, prefix, joint, shape) in [
        ("segment", "sku", "_", r"\d+".into()),
        ("snowflake", "msg", "_", r"\d{18,19}".into()),
        ("code", "GIFT", "", format!("{BASE32}{{12}}")),
        ("serial", "SO", "", r"20\d{14}".into()),
        ("gapless", "INV", "", r"20\d{14}".into()),
        ("ulid", "draft", "_", format!("0{BASE32}{{25}}")),
        ("uuidv7", "evt", "_", uuid(7)),
        ("uuidv4", "token", "_", uuid(4)),
        ("typeid", "user_account", "_", format!("0{}{{25}}", BASE32.to_lowercase())),
        ("ksuid", "op", "_", "[0-9A-Za-z]{27}".into()),
        ("nanoid", "link", "_", "[A-Za-z0-9_-]{21}".into()),
    ] {
        session.run(&format!("SELECT id_gen.register('{generator}.named', '{generator}', prefix => '{prefix}')"));
        session.confirm(&format!(
            "SELECT bool_and(id_next_string('{generator}') ~ '^{shape}$'
                         AND id_next_string('{generator}.named') ~ '^{prefix}{joint}{shape}$')
             FROM generate_series(1, 200)"
        ));
    }
    session.confirm(r"SELECT id_next_string('business') ~ '^ORD20\d{6}[0-9A-Z]{14}$'");
    session.confirm("SELECT id_typeid_valid(id_next_string('typeid.named'))");
    for (namespace, version) in [("uuidv7", 7), ("typeid", 7), ("uuidv4", 4)] {
        session.confirm(&format!("SELECT id_next_uuid('{namespace}')::text ~ '^{}$'", uuid(version)));
    }
    for namespace in ["snowflake.named", "ulid.named", "uuidv7.named", "typeid.named", "ksuid.named"] {
        session.confirm(&format!(
            "SELECT id_time(id_next_string('{namespace}')) BETWEEN now() - interval '1 s' AND clock_timestamp()"
        ));
    }
}

#[test]
fn issuing_leaves_the_callers_transaction_alone() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.register_every_generator().run("CREATE SEQUENCE other START 77; SELECT nextval('other')");
    session.run("SET search_path = ''").run("BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY");
    for (name, _) in GENERATORS.into_iter().filter(|(name, _)| !["gapless", "composite"].contains(name)) {
        let sql = format!("SELECT public.id_next_string('{name}') FROM generate_series(1, 3000)");
        assert_distinct(&session.all::<String>(&sql), 3000);
    }
    session.prints("SELECT public.id_compose('composite', 'a', 'b')", "a:b");
    session.prints("SELECT pg_current_xact_id_if_assigned() IS NULL, lastval()", "t|77");
    session.postgres_refuses("SELECT public.id_next_int64('gapless')", "25006");
}
