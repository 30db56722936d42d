//! `id_identify` and `id_try_decode`.

use id_gen_tests::Cluster;

#[test]
fn a_text_is_found_in_the_namespaces_that_the_caller_may_use() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run(
        "CREATE ROLE desk; CREATE ROLE marketing;
         SELECT id_gen.register('order', 'BUSINESS'), id_gen.register('user', 'TYPEID', prefix => 'user'),
                id_gen.register('coupon', 'CODE', prefix => 'XMAS', usage_role => 'marketing'),
                id_gen.register('a', 'SEGMENT'), id_gen.register('b', 'SEGMENT')",
    );
    let [order, user, coupon] =
        ["order", "user", "coupon"].map(|name| session.text(&format!("SELECT id_next_string('{name}')")));
    session.run("SET ROLE desk");
    session.prints(
        &format!("SELECT namespace, id = id_decode('order', '{order}'), issued_at = id_time(id) FROM id_identify(lower(' {order} '))"),
        "order|t|t",
    );
    session.prints(
        &format!("SELECT namespace, id, issued_at = id_time('{user}'::text) FROM id_identify('{user}')"),
        "user||t",
    );
    session.prints("SELECT * FROM id_identify('42')", "a|42|\nb|42|");
    let of_coupon = format!("SELECT namespace FROM id_identify('{coupon}')");
    session.prints(&of_coupon, "").prints("SELECT * FROM id_identify('no such thing')", "");
    session.fails("SELECT * FROM id_identify(repeat('7', 5000))", "22023");
    session.run("SET ROLE marketing").prints(&of_coupon, "coupon");

    cluster.session().run("SELECT id_gen.register('c', 'SEGMENT', prefix => 'cus')");
    session.prints("SELECT * FROM id_identify('CUS_7')", "c|7|");
    let standby = Cluster::builder().standby_of(&cluster);
    standby.session().prints(&of_coupon, "coupon");
}

#[test]
fn only_a_text_that_is_no_id_becomes_null() {
    let cluster = Cluster::start();
    let mut session = cluster.session();
    session.run("CREATE ROLE desk; SELECT id_gen.register('coupon', 'CODE'), id_gen.register('draft', 'ULID')");
    session.prints(
        "SELECT id_try_decode('coupon', id_encode('coupon', 7)), id_try_decode('coupon', 'oops') IS NULL",
        "7|t",
    );
    session.fails("SELECT id_try_decode('nothing', '7')", "42704");
    session.fails("SELECT id_try_decode('draft', '7')", "42809");
    session.run("SET ROLE desk").fails("SELECT id_try_decode('coupon', '7')", "42501");
}
