//! The databases of one server lease worker IDs apart, and still issue no snowflake twice.

use id_gen_tests::{Cluster, Session, assert_distinct, together};

fn databases(server: &Cluster, count: usize, layout: &str) -> Vec<Session> {
    let register = format!(r#"SELECT id_gen.register('event', 'SNOWFLAKE', options => '{{"layout": "{layout}"}}')"#);
    let new = |number| {
        let mut session = server.new_database(&format!("tenant{number}"), "");
        session.run("CREATE EXTENSION id_gen").run(&register);
        session
    };
    (0..count).map(new).collect()
}

#[test]
fn more_databases_than_worker_ids_repeat_nothing() {
    let server = Cluster::builder().set("fsync", "off").set("max_worker_processes", "32").start();
    let mut sessions = databases(&server, 12, "time=41 worker=1 sequence=10");
    let issue = |_, session: &mut Session| {
        let ids = [session.next_many("event", 10_000), session.next_batch("event", 5000)].concat();
        assert!(ids.is_sorted());
        ids
    };
    assert_distinct(&together(&mut sessions, issue).concat(), 180_000);
}

#[test]
fn a_database_does_not_repeat_one_that_is_gone_when_the_clock_steps_back() {
    let server = Cluster::builder().fake_clock().set("id_gen.clock_policy", "monotonic").start();
    let layout = "time=41 worker=1 sequence=4";
    let mut sessions = databases(&server, 3, layout);
    let mut issued = Vec::new();
    for (number, mut session) in sessions.drain(..).enumerate() {
        server.move_clock_to("2031-01-01 00:00+00");
        issued.extend(session.next_batch("event", 3000));
        drop(session);
        server.session().run(&format!("DROP DATABASE tenant{number} WITH (FORCE)"));
    }
    assert_distinct(&issued, 9000);
}
