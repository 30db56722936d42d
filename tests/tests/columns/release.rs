//! `id_gen.release` takes a column off id_gen, and its new numbers meet none of the old.

use id_gen_tests::{Cluster, Session, assert_distinct, coordinator_among, run};

/// An admin who may create tables, and the SEGMENT `sku`.
fn admin_of(cluster: &Cluster) -> Session {
    cluster
        .session()
        .run("CREATE ROLE dba LOGIN; SELECT id_gen.grant_admin('dba'); GRANT CREATE ON SCHEMA public TO dba");
    let mut admin = cluster.session_as("dba", "postgres");
    admin.run("SELECT id_gen.register('sku', 'SEGMENT')");
    admin
}

fn release(table: &str) -> String {
    format!("SELECT id_gen.release('{table}', 'id')")
}

fn insert(session: &mut Session, table: &str) -> i64 {
    session.one(&format!("INSERT INTO {table} DEFAULT VALUES RETURNING id::bigint"))
}

fn is_identity(session: &mut Session, table: &str) -> bool {
    session.one(&format!(
        "SELECT attidentity = 'd' FROM pg_attribute WHERE (attrelid, attname) = ('{table}'::regclass, 'id')"
    ))
}

#[test]
fn once_every_column_is_released_the_extension_drops() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    admin.run(
        r#"CREATE TABLE item (id bigserial PRIMARY KEY, "Code's" text, "Code" text, token uuid, name varchar(30));
           SELECT id_gen.register('token', 'UUIDV7'), id_gen.register('name', 'ULID');
           SELECT id_gen.adopt('item', 'id', 'sku'), id_gen.adopt('item', 'token', 'token'), id_gen.adopt('item', 'name', 'name'),
                  id_gen.derive('item', 'Code''s', 'sku', 'id'), id_gen.derive('item', 'Code', 'sku', 'id'),
                  id_gen.freeze_key('item', 'id'), id_gen.freeze_key('item', 'name');
           ALTER TABLE item RENAME name TO label"#,
    );
    insert(&mut admin, "item");
    let buffered = admin.mark("sku");
    admin.run("BEGIN").confirm(&release("item")).run("ROLLBACK").fails("UPDATE item SET id = 0", "23001");
    admin.run("SET quote_all_identifiers = on; SET standard_conforming_strings = off");
    admin.confirm(&release("item")).was_not_warned().prints(&release("item"), "f").run("RESET ALL");
    assert!(is_identity(&mut admin, "item") && buffered >= 1000);
    assert_eq!(insert(&mut admin, "item"), buffered + 1);
    admin.run("UPDATE item SET id = 0 WHERE id = 1").fails("UPDATE item SET label = ''", "23001");
    admin.prints(
        "SELECT oid::regclass, pg_get_serial_sequence('item', 'id') FROM pg_class WHERE relkind = 'S'",
        "item_id_seq|public.item_id_seq",
    );

    admin.confirm("SELECT id_gen.release('item', 'Code')");
    admin.prints(r#"INSERT INTO item DEFAULT VALUES RETURNING "Code" IS NULL, "Code's" = id::text"#, "t|t");
    for column in ["Code''s", "token", "label"] {
        cluster.session().postgres_refuses("DROP EXTENSION id_gen", "2BP01");
        admin.prints(&format!("SELECT id_gen.release('item', '{column}'), id_gen.release('item', '{column}')"), "t|f");
    }
    admin.was_warned(&["token", "no DEFAULT"]);
    admin.prints("SELECT count(*) FROM id_gen.id_issue_log WHERE issued_value LIKE '%\"release\"%'", "5");
    cluster.session().run("DROP EXTENSION id_gen");
    admin.prints("INSERT INTO item DEFAULT VALUES RETURNING id, token, label", &format!("{}||", buffered + 3));
}

#[test]
fn the_identity_starts_above_every_kind_of_reservation() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    admin.register_every_generator();
    for name in ["segment", "code", "serial", "gapless", "snowflake", "business"] {
        admin.run(&format!("CREATE TABLE t_{name} (id bigint NOT NULL DEFAULT id_next_int64('{name}'))"));
        // An older snapshot must not hide the last IDs.
        admin.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        let mut other = cluster.session();
        let issued = other.next_batch(name, 5000)[4999];
        if ["segment", "code", "serial"].contains(&name) {
            admin.postgres_refuses(&release(&format!("t_{name}")), "40001");
            admin.run("ROLLBACK; BEGIN");
        }
        admin.confirm(&release(&format!("t_{name}")));
        // Its keeper is not held up meanwhile.
        other.run(&format!("SELECT id_gen.advance('{name}', 1)"));
        let first = insert(admin.run("COMMIT"), &format!("t_{name}"));
        assert!(first > issued, "{name}: {first} after {issued}");
    }
    admin.confirm("SELECT id_time(id) >= max(lease_until) FROM t_business, id_gen.id_worker GROUP BY id");

    admin.run(
        "BEGIN; SELECT id_gen.register('new', 'SEGMENT'), id_next_batch_int64('new', 70);
         CREATE TABLE new (id bigint PRIMARY KEY DEFAULT id_next_int64('new'))",
    );
    assert_eq!(insert(admin.confirm(&release("new")).run("COMMIT"), "new"), 71);

    admin.run(
        "CREATE TABLE loaded (id bigint PRIMARY KEY DEFAULT id_next_int64('sku')); ALTER TABLE loaded ENABLE ROW LEVEL SECURITY;
         CREATE TABLE sharing (id bigint DEFAULT id_next_int64('sku')); INSERT INTO loaded VALUES (9000);
         ALTER TABLE loaded FORCE ROW LEVEL SECURITY",
    );
    admin.was_not_warned().confirm(&release("loaded")).was_warned(&["other columns", "sku"]);
    assert_eq!(insert(&mut cluster.session(), "loaded"), 9001);

    admin.run("CREATE TABLE orphan (id int PRIMARY KEY DEFAULT id_next_int64('gone')); INSERT INTO orphan VALUES (4)");
    admin.confirm(&release("orphan")).was_warned(&["gone", "does not exist"]);
    assert_eq!(insert(&mut admin, "orphan"), 5);
}

#[test]
fn a_restored_copy_passes_the_margin_and_a_member_refuses() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    let create = "CREATE TABLE item (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'))";
    insert(admin.run(create), "item");
    let script = cluster.directory().join("dump.sql");
    run(cluster.tool("pg_dump").args(["postgres", "-f"]).arg(&script));
    let after_the_dump = admin.next_batch("sku", 50_000)[49_999];
    let mut copy = cluster.new_database("copy", "");
    run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "copy", "-f"]).arg(&script));
    assert!(insert(copy.confirm(&release("item")), "item") > after_the_dump);

    let shard = Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[cluster.port()])).start();
    let mut member = shard.session();
    member.run("SELECT id_gen.sync_namespaces()").run(create).run("SELECT id_gen.freeze_key('item', 'id')");
    insert(&mut member, "item");
    member.fails(&release("item"), "55000").says("id_gen.detach");
    member.fails("UPDATE item SET id = 0", "23001");
    let elsewhere = admin.next_batch("sku", 100_000)[99_999];
    member.run(&format!("SELECT id_gen.advance('sku', {})", admin.mark("sku")));
    shard.configure("id_gen.coordinator", "");
    let mut member = shard.session();
    assert!(insert(member.confirm("SELECT id_gen.detach()").confirm(&release("item")), "item") > elsewhere);
}

#[test]
fn after_a_cutover_only_the_successor_releases() {
    let cluster = Cluster::start();
    let create = "CREATE TABLE item (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'))";
    let mut admin = admin_of(&cluster);
    let issued = admin.run(create).next_batch("sku", 5000)[4999];
    let successor = Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[cluster.port()])).start();
    let mut new = successor.session();
    new.run("SELECT id_gen.sync_namespaces()").run(create);
    cluster.session().confirm("SELECT id_gen.hand_over()");
    new.confirm("SELECT id_gen.take_over()");
    admin.fails(&release("item"), "55000");
    assert!(insert(new.confirm(&release("item")), "item") > issued);
}

#[test]
fn a_column_that_cannot_be_an_identity_gets_a_sequence() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    cluster.session().run("CREATE ROLE clerk LOGIN");
    admin.run(
        "CREATE DOMAIN key AS bigint DEFAULT id_next_int64('sku'); CREATE DOMAIN label AS text DEFAULT id_next_string('sku');
         CREATE TABLE domains (id key, name label); INSERT INTO domains VALUES (5000, '');
         CREATE TABLE decimals (id numeric(12, 2) DEFAULT id_next_int64('sku')); INSERT INTO decimals VALUES (5000.5), ('NaN');
         CREATE TABLE nulls (id integer DEFAULT id_next_int64('sku')::integer); INSERT INTO nulls VALUES (5000), (NULL);
         CREATE TABLE nulls_id_seq (); CREATE TABLE nullable (id bigint DEFAULT id_next_int64('sku'));
         GRANT SELECT, INSERT ON domains, decimals TO clerk; GRANT SELECT, INSERT (id) ON nulls TO clerk",
    );
    for table in ["domains", "decimals", "nulls"] {
        cluster.session().confirm(&release(table)).prints(&release(table), "f");
        assert_eq!(insert(&mut cluster.session_as("clerk", "postgres"), table), 5001, "{table}");
        assert_eq!(insert(&mut admin, table), 5002, "{table}");
    }
    admin.confirm(&release("nullable")).was_warned(&["NOT NULL"]);
    assert!(is_identity(&mut admin, "nullable"));
    admin.prints("SELECT id_gen.release('domains', 'name'), id_gen.release('domains', 'name')", "t|f");
    admin.was_warned(&["ALTER DOMAIN public.label DROP DEFAULT"]);
    admin.confirm("INSERT INTO domains DEFAULT VALUES RETURNING name IS NULL");
    cluster.session().run("ALTER DOMAIN key DROP DEFAULT; ALTER DOMAIN label DROP DEFAULT; DROP EXTENSION id_gen");
}

#[test]
fn partitions_and_children_share_one_series() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    admin.run(
        "CREATE TABLE whole (id bigserial, code text) PARTITION BY RANGE (id);
         CREATE TABLE part PARTITION OF whole DEFAULT PARTITION BY RANGE (id); CREATE TABLE leaf PARTITION OF part DEFAULT;
         CREATE TABLE parent (id bigserial, code text); CREATE TABLE child () INHERITS (parent);
         SELECT id_gen.freeze_key('child', 'id')",
    );
    for (root, leaf) in [("whole", "leaf"), ("parent", "child")] {
        let mut ids = Vec::new();
        for round in 1..=2 {
            admin.run(&format!(
                "SELECT id_gen.adopt('{root}', 'id', 'sku'), id_gen.freeze_key('{root}', 'id'), id_gen.derive('{root}', 'code', 'sku', 'id')"
            ));
            ids.extend([root, leaf].map(|table| insert(&mut admin, table)));
            let stray = admin.mark("sku") + 100_000 * round;
            admin
                .run(&format!("INSERT INTO {leaf} VALUES ({stray})"))
                .fails(&release(leaf), "55000")
                .says("Release it in table");
            admin.confirm(&release(root)).confirm(&format!("SELECT id_gen.release('{root}', 'code')"));
            assert!(is_identity(&mut admin, root));
            let released = [root, leaf].map(|table| insert(&mut admin, table));
            assert_eq!(released, [stray + 1, stray + 2]);
            ids.extend(released);
        }
        assert_distinct(&ids, 8);
    }
    cluster.session().run("DROP EXTENSION id_gen").prints("SELECT count(*) FROM pg_trigger", "0");

    let script = cluster.directory().join("dump.sql");
    run(cluster.tool("pg_dump").args(["postgres", "-f"]).arg(&script));
    let mut copy = cluster.new_database("copy", "");
    run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "copy", "-f"]).arg(&script));
    // From 17 on, PostgreSQL's restore of any identity leaves it out of a partition's own partitions.
    let shares_identity: bool = copy.one("SELECT current_setting('server_version_num')::int >= 170000");
    for table in ["whole", "part", if shares_identity { "part" } else { "leaf" }, "parent", "child"] {
        assert_eq!(insert(&mut copy, table), insert(&mut admin, table));
    }
}

#[test]
fn a_refusal_changes_nothing() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    cluster.session().run("CREATE ROLE clerk LOGIN; CREATE TABLE theirs (id bigint DEFAULT id_next_int64('sku')); ALTER TABLE theirs OWNER TO clerk");
    cluster.session_as("clerk", "postgres").fails(&release("theirs"), "42501").says("grant_admin");
    admin.fails(&release("theirs"), "42501").says("owner");
    admin.run(
        "CREATE TABLE narrow (id smallserial); CREATE TABLE borrower (id bigint DEFAULT nextval('narrow_id_seq'));
         SELECT id_gen.adopt('narrow', 'id', 'sku'), id_gen.freeze_key('narrow', 'id'); INSERT INTO narrow DEFAULT VALUES;
         CREATE TABLE computed (id bigint DEFAULT 10 * id_next_int64('sku')); CREATE TABLE plain (id serial)",
    );
    admin.fails("SELECT id_gen.release('narrow', 'ID')", "22023").says("no column");
    admin.fails(&release("computed"), "55000").says("ALTER TABLE");
    admin.prints(&release("plain"), "f").prints("SELECT id_gen.release(NULL, 'id')", "");
    admin.run("SELECT id_gen.advance('sku', 32767)").fails(&release("narrow"), "2200H").says("bigint");
    admin.fails("UPDATE narrow SET id = 0", "23001");

    admin.run("DROP TRIGGER id_gen_freeze_id ON narrow; ALTER TABLE narrow ALTER id TYPE bigint");
    assert_eq!(insert(admin.confirm(&release("narrow")), "narrow"), 32768);
    // The retired sequence stays, as another DEFAULT names it.
    admin.postgres_refuses("INSERT INTO borrower DEFAULT VALUES", "2200H");
    admin.prints("SELECT nextval(pg_get_serial_sequence('narrow', 'id'))", "32769");
}

#[test]
fn it_waits_for_a_writer_and_passes_its_row() {
    let cluster = Cluster::start();
    let mut admin = admin_of(&cluster);
    admin.run("CREATE TABLE item (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'))");
    let mut writer = cluster.session();
    writer.run("BEGIN; INSERT INTO item VALUES (7000)");
    std::thread::scope(|scope| {
        scope.spawn(|| admin.run("BEGIN ISOLATION LEVEL REPEATABLE READ").confirm(&release("item")).run("COMMIT"));
        writer.wait_for_blocked(1).run("COMMIT");
    });
    assert_eq!(insert(&mut writer, "item"), 7001);
}
