//! `id_gen.derive`: one INSERT fills both an ID and its text.

use id_gen_tests::{Cluster, Session};
use std::io::Write;

const DERIVE: &str = "SELECT id_gen.derive('orders', 'Order No', 'order', from_column => 'id')";
const DERIVED: &str = r#"SELECT count(*) FROM orders WHERE "Order No" = id_encode('order', id)"#;

fn with_orders(cluster: &Cluster, partitioning: &str) -> Session {
    let mut session = cluster.session();
    session.run(&format!(
        r#"SELECT id_gen.register('order', 'BUSINESS');
           CREATE TABLE orders (id bigint DEFAULT id_next_int64('order'), "Order No" varchar(25), region int) {partitioning}"#
    ));
    session
}

fn copy(session: &mut Session, target: &str, rows: &str) {
    let mut writer = session.client.copy_in(&format!("COPY {target} FROM STDIN")).unwrap();
    writer.write_all(rows.as_bytes()).unwrap();
    writer.finish().unwrap();
}

#[test]
fn fills_what_is_null_or_empty_under_insert_and_copy() {
    let cluster = Cluster::start();
    let mut session = with_orders(&cluster, "");
    session.prints(DERIVE, "t").prints(DERIVE, "f");
    session.confirm(r#"INSERT INTO orders DEFAULT VALUES RETURNING id_decode('order', "Order No") = id"#);
    session.run(r#"INSERT INTO orders ("Order No") VALUES (NULL), (''), ('legacy-1')"#).prints(DERIVED, "3");
    copy(&mut session, "orders (region)", &"1\n".repeat(3000));
    copy(&mut session, r#"orders ("Order No")"#, "\\N\n\nlegacy-2\n");
    session.prints(DERIVED, "3005").prints(r#"SELECT count(*) FROM orders WHERE "Order No" ~ '^legacy'"#, "2");
    session.confirm(r#"INSERT INTO orders (id) VALUES (NULL) RETURNING "Order No" IS NULL"#);

    session.run(
        "CREATE TABLE users (id int DEFAULT id_next_int64('user'), handle varchar(6));
         SELECT id_gen.register('user', 'SEGMENT', prefix => 'user'), id_gen.register('draft', 'ULID');
         SELECT id_gen.derive('users', 'handle', 'user', 'id')",
    );
    session.prints("INSERT INTO users DEFAULT VALUES RETURNING *", "1|user_1");
    session.postgres_refuses("INSERT INTO users VALUES (10)", "22001");
    for (arguments, state) in [
        ("'handle', 'draft', 'id'", "42809"),
        ("'handle', 'nothing', 'id'", "42704"),
        ("'missing', 'user', 'id'", "22023"),
        ("'id', 'user', 'handle'", "22023"),
    ] {
        session.fails(&format!("SELECT id_gen.derive('users', {arguments})"), state);
    }
}

#[test]
fn reaches_every_partition_whatever_its_column_order() {
    let cluster = Cluster::start();
    let mut session = with_orders(&cluster, "PARTITION BY LIST (region)");
    session.run("CREATE TABLE earlier PARTITION OF orders FOR VALUES IN (1)").confirm(DERIVE).run(
        r#"CREATE TABLE later PARTITION OF orders FOR VALUES IN (2);
           CREATE TABLE reordered (dropped int, region int, "Order No" varchar(25), id bigint);
           ALTER TABLE reordered DROP dropped;
           ALTER TABLE orders ATTACH PARTITION reordered FOR VALUES IN (3);
           INSERT INTO orders (region) VALUES (1), (2), (3);
           INSERT INTO later (region) VALUES (2)"#,
    );
    copy(&mut session, "orders (region)", &"1\n2\n3\n".repeat(1000));
    session.prints(&format!("{DERIVED} GROUP BY region ORDER BY region"), "1001\n1002\n1001");
}
