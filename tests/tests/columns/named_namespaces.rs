//! What `forget` and `release` find in DEFAULTs and triggers.

use id_gen_tests::Cluster;

#[test]
fn a_namespace_is_not_forgotten_while_something_names_it() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('item', 'SEGMENT'); UPDATE id_gen.id_namespace SET status = 'DISABLED';
         CREATE FUNCTION own() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id := id_next_int64('item'); RETURN NEW; END $$;
         CREATE FUNCTION any_name() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id := id_next_int64(TG_ARGV[0]); RETURN NEW; END $$",
    );
    for user in [
        "ALTER TABLE items ALTER id SET DEFAULT id_next_int64(namespace => 'item')",
        "SELECT id_gen.derive('items', 'code', 'item', 'id')",
        "CREATE TRIGGER own BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION own()",
        "CREATE TRIGGER own BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION any_name('item')",
    ] {
        session.run("CREATE TABLE items (id bigint, code text)").run(user);
        session.fails("SELECT id_gen.forget('item')", "55000").says("items");
        session.run("DROP TABLE items");
    }
    session.confirm("SELECT id_gen.forget('item')");
}

#[test]
fn release_reads_a_default_with_named_arguments() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('item', 'SEGMENT');
         CREATE TABLE items (id int DEFAULT id_next_int64(namespace => 'item'::varchar), twice bigint DEFAULT 2 * id_next_int64('item'));
         INSERT INTO items DEFAULT VALUES",
    );
    session.confirm("SELECT id_gen.release('items', 'id')").fails("SELECT id_gen.release('items', 'twice')", "55000");
    session.confirm("INSERT INTO items DEFAULT VALUES RETURNING id > 2");
}
