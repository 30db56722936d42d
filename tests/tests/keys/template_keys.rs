//! Databases made from one template print other codes.

use id_gen_tests::{Cluster, Session, assert_distinct, run};

const CODES: &str = "SELECT id_next_string('coupon') FROM generate_series(1, 500)";
const ROTATIONS: &str = "SELECT count(*) FROM id_gen.id_key_rotation";

/// With the database `model`, and the codes that it has printed.
fn server() -> (Cluster, Vec<String>) {
    let server = Cluster::builder().set("fsync", "off").start();
    let register = "SELECT id_gen.register('coupon', 'CODE'), id_gen.register('plain', 'SEGMENT')";
    let codes = server.new_database("model", "").run("CREATE EXTENSION id_gen").run(register).all(CODES);
    (server, codes)
}

fn copy(server: &Cluster, name: &str) -> Session {
    server.new_database(name, "TEMPLATE model")
}

#[test]
fn each_copy_rotates_once_just_before_its_first_code() {
    let (server, mut codes) = server();
    let mut copies = ["first", "second", "third"].map(|name| copy(&server, name));
    // This one gets its name before its first code.
    copies[1].next("plain");
    copies[2].run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    for copy in &mut copies {
        copy.prints(ROTATIONS, "0");
        codes.extend(copy.all::<String>(CODES));
        copy.run("COMMIT").confirm(&format!("SELECT id_decode('coupon', '{}') <= 2", codes[0]));
    }
    drop(copies);
    codes.extend(server.new_database("of_a_copy", "TEMPLATE first").all::<String>(CODES));
    server.restart();
    for (database, rotations) in [("model", "0"), ("first", "1"), ("second", "1"), ("third", "1"), ("of_a_copy", "2")] {
        let mut session = server.session_as("postgres", database);
        codes.extend(session.all::<String>(CODES));
        session.prints(ROTATIONS, rotations);
    }
    assert_distinct(&codes, 5000);
}

#[test]
fn a_members_first_code_makes_its_coordinator_rotate() {
    let (server, mut codes) = server();
    let mut coordinator = copy(&server, "first");
    let member = Cluster::builder().set("id_gen.coordinator", &format!("{} dbname=first", server.conninfo())).start();
    codes.extend(member.session().confirm("SELECT id_gen.sync_namespaces()").all::<String>(CODES));
    coordinator.prints(ROTATIONS, "1");
    codes.extend(server.session_as("postgres", "model").all::<String>(CODES));
    assert_distinct(&codes, 1500);
}

#[test]
fn a_key_stays_if_it_is_the_copys_own_or_the_copy_is_disposable_or_a_member() {
    let (server, _) = server();
    let mut own = copy(&server, "own");
    own.run("SELECT id_gen.register('voucher', 'CODE')").next("voucher");
    own.prints(ROTATIONS, "0");

    copy(&server, "test").run("ALTER DATABASE test SET id_gen.disposable = on");
    drop(copy(&server, "member"));
    let mut disposable = server.session_as("postgres", "test");
    disposable.next("coupon");
    disposable.prints(ROTATIONS, "0");

    server.configure("id_gen.coordinator", &format!("{} dbname=model", server.conninfo()));
    let mut member = server.session_as("postgres", "member");
    let code = member.text("SELECT id_next_string('coupon')");
    member.prints(ROTATIONS, "0");
    server.session_as("postgres", "model").confirm(&format!("SELECT id_decode('coupon', '{code}') > 500"));
}

#[test]
fn a_copy_that_has_printed_no_code_takes_a_dumps_key() {
    let server = Cluster::start();
    let register = "SELECT id_gen.register('coupon', 'CODE')";
    let code = server.session().run(register).text("SELECT id_next_string('coupon')");
    server.new_database("model", "").run("CREATE EXTENSION id_gen").run(register);
    let (mut session, dump) = (copy(&server, "loaded"), server.directory().join("dump"));
    run(server.tool("pg_dump").args(["--format=custom", "--data-only", "--file"]).arg(&dump));
    run(server.tool("pg_restore").args(["--exit-on-error", "--dbname=loaded"]).arg(&dump));
    session.next("coupon");
    session.prints(ROTATIONS, "0").confirm(&format!("SELECT id_decode('coupon', '{code}') <= 2"));
}
