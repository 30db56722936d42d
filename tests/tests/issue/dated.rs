//! `id_next_dated`, and fiscal years.

use crate::api::formats::INVOICE;
use id_gen_tests::{Cluster, Session, assert_distinct, coordinator_among};

const SLIP: &str = "SELECT id_gen.register('slip', 'SERIAL', prefix => 'SO')";

fn on_second_of_april() -> (Cluster, Session) {
    let cluster = Cluster::builder().fake_clock().start();
    cluster.move_clock_to("2031-04-02 12:00+00");
    let mut session = cluster.session();
    session.run(INVOICE).run(SLIP);
    (cluster, session)
}

#[test]
fn a_document_belongs_to_the_period_of_its_date() {
    let (_cluster, mut session) = on_second_of_april();
    for (day, number) in [
        ("2031-03-31", "INV/Pune/2030-31/00001"),
        ("2031-04-01", "INV/Pune/2031-32/00001"),
        ("2030-04-01", "INV/Pune/2030-31/00002"),
        ("2032-04-02", "INV/Pune/2032-33/00001"),
    ] {
        session.prints(&format!("SELECT id_next_dated('invoice', '{day}', 'Pune')"), number);
    }
    session.run("BEGIN; SELECT id_next_dated('invoice', '2031-03-31', 'Pune'); ROLLBACK");
    session.prints("SELECT id_next_dated('invoice', '2031-03-31', 'Pune')", "INV/Pune/2030-31/00003");
    session.prints("SELECT id_next_string('invoice', 'Pune')", "INV/Pune/2031-32/00002");
    session.prints("SELECT period_ends_at AT TIME ZONE 'UTC' FROM id_describe('invoice')", "2032-04-01 00:00:00");

    for (day, number) in
        [("04-02", "SO2031040200000001"), ("03-31", "SO2031033100000001"), ("03-31", "SO2031033100000002")]
    {
        session.prints(&format!("SELECT id_next_dated('slip', '2031-{day}')"), number);
    }
    session.prints("SELECT id_next_string('slip')", "SO2031040200000002");
}

#[test]
fn bad_days_and_other_generators_are_refused() {
    let (_cluster, mut session) = on_second_of_april();
    session.run("SELECT id_gen.register('sku', 'SEGMENT')");
    for (arguments, state, cause) in [
        ("'invoice', '2032-04-03'", "22023", "over a year"),
        ("'slip', '2031-04-03'", "22023", "not begun"),
        ("'slip', 'infinity'", "22023", "9999"),
        ("'invoice', '0031-03-31'", "22023", "1000"),
        ("'slip', NULL", "22023", "NULL"),
        ("'slip', '2031-04-01', 'Pune'", "42809", "scopes"),
        ("'sku', '2031-04-01'", "42809", "periods"),
    ] {
        session.fails(&format!("SELECT id_next_dated({arguments})"), state).says(cause);
    }
}

#[test]
fn a_past_period_obeys_roles_and_audit_and_a_migration() {
    let (_cluster, mut session) = on_second_of_april();
    session
        .run("CREATE ROLE app; CREATE ROLE clerk; UPDATE id_gen.id_namespace SET usage_role = 'clerk', audit = true");
    session.run("SET ROLE app").fails("SELECT id_next_dated('slip', '2031-03-31')", "42501");
    session.run("SET ROLE clerk; SELECT id_next_dated('slip', '2031-03-31'); RESET ROLE");
    session.prints("SELECT issued_value FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'", "SO2031033100000001");

    let next = "SELECT id_next_dated('new', '2031-03-31')";
    session.run("BEGIN; SELECT id_gen.register('new', 'SERIAL')").prints(next, "2031033100000001");
    session.run("COMMIT").prints(next, "2031033100000002");
}

#[test]
fn a_past_period_never_repeats_across_servers_a_crash_and_a_failover() {
    let (primary, mut session) = on_second_of_april();
    let builder = || Cluster::builder().fake_clock().set("id_gen.coordinator", &coordinator_among(&[primary.port()]));
    let (member, standby) = (builder().start(), builder().standby_of(&primary));
    let lagging = Cluster::builder().fake_clock().standby_of(&primary);
    lagging.configure("primary_conninfo", "");
    lagging.session().poll("SELECT count(*) = 0 FROM pg_stat_wal_receiver");
    [&member, &standby, &lagging].iter().for_each(|each| each.move_clock_to("2031-04-02 12:00+00"));
    member.session().confirm("SELECT id_gen.sync_namespaces()");

    let some = "SELECT id_next_dated('slip', '2031-03-31') FROM generate_series(1, 20)";
    let mut texts: Vec<String> = session.all(some);
    for server in [&primary, &member, &standby] {
        texts.extend(server.all_at_once(3, |_, session| session.all::<String>(some)).concat());
    }
    primary.kill();
    primary.start_again();
    texts.extend(primary.session().all::<String>(some));
    primary.kill();
    lagging.promote();
    // Its first reservation is for today, and yesterday's margin must still be due after that.
    lagging.session().next("slip");
    texts.extend(lagging.session().all::<String>(some));
    assert_distinct(&texts, 240);
}
