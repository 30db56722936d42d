//! A derived text is that of its row's ID, whatever is done to the row.

use id_gen_tests::Cluster;

const STALE: &str = "SELECT count(*) FILTER (WHERE code IS DISTINCT FROM id_encode('item', id)), count(*) FROM items";

#[test]
fn old_copied_and_renumbered_rows_get_their_own_text() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "SELECT id_gen.register('item', 'SEGMENT', prefix => 'it', expose_scope => 'EXTERNAL');
         CREATE TABLE items (id bigint, code text); INSERT INTO items VALUES (1, NULL), (2, '');
         CREATE TABLE changes (id bigint);
         CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO changes VALUES (NEW.id); RETURN NEW; END';
         CREATE TRIGGER audit AFTER UPDATE ON items FOR EACH ROW EXECUTE FUNCTION audit()",
    );
    session.confirm("SELECT id_gen.derive('items', 'code', 'item', 'id')").prints(STALE, "0|2");
    session
        .confirm("SELECT NOT id_gen.derive('items', 'code', 'item', 'id')")
        .prints("SELECT count(*) FROM changes", "2");
    for change in [
        "INSERT INTO items SELECT id + 10, code FROM items",
        "UPDATE items SET id = id + 100",
        "UPDATE items SET code = id_encode('item', 7)",
        "UPDATE items SET id = NULL WHERE id = 101",
    ] {
        session.run(change).prints(STALE, "0|4");
    }
    session.prints("INSERT INTO items VALUES (5, 'OLD/5') RETURNING code", "OLD/5");
    session.prints("UPDATE items SET id = id WHERE id = 5 RETURNING code", "OLD/5");
    session.run("UPDATE items SET id = 6 WHERE id = 5").prints(STALE, "0|5");
}

#[test]
fn no_text_has_a_hole_for_its_scope() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        r#"SELECT id_gen.register('note', 'GAPLESS', options => '{"period": "never", "format": "CN/{scope}/{n:4}"}');
           CREATE TABLE notes (id bigint, number text)"#,
    );
    for call in [
        "id_gen.derive('notes', 'number', 'note', 'id')",
        "id_next_string('note')",
        "id_next_string('note', '')",
        "id_encode('note', 1)",
    ] {
        session.fails(&format!("SELECT {call}"), "22023").says("scope");
    }
    session.prints("SELECT id_next_string('note', 'DE'), id_decode('note', 'CN//0007')", "CN/DE/0001|7");
}

#[test]
fn a_frozen_key_is_filled_once() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "CREATE TABLE items (kind int, code text) PARTITION BY LIST (kind); CREATE TABLE rest PARTITION OF items DEFAULT;
         INSERT INTO items VALUES (1, NULL); SELECT id_gen.freeze_key('items', 'code'); ALTER TABLE items RENAME code TO sku",
    );
    session.prints("UPDATE items SET sku = 'first' RETURNING sku", "first");
    for value in ["'second'", "NULL"] {
        session.fails(&format!("UPDATE items SET sku = {value}"), "23001");
    }
}
