//! SNOWFLAKE namespaces, and reading their IDs.

use id_gen_tests::{Builder, Cluster, Session};

pub const POLICIES: [&str; 3] = ["wait", "switch_worker", "monotonic"];

/// A cluster with `flake`, a SNOWFLAKE of the default layout.
pub fn with_flake(builder: Builder) -> (Cluster, Session) {
    let cluster = builder.start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('flake', 'SNOWFLAKE')");
    (cluster, session)
}

pub fn with_clock_policy(policy: &str) -> (Cluster, Session) {
    with_flake(Cluster::builder().fake_clock().set("id_gen.clock_policy", policy))
}

pub fn registration(namespace: &str, layout: &str) -> String {
    format!("SELECT id_gen.register('{namespace}', 'SNOWFLAKE', options => jsonb_build_object('layout', '{layout}'))")
}

/// Reads the default layout by itself, as a check on the server.
pub fn unix_ms_of(id: i64) -> i64 {
    (id >> 22) + 1_704_067_200_000
}

pub fn worker_of(id: i64) -> i64 {
    id >> 12 & 31
}

pub fn server_clock_ms(session: &mut Session) -> i64 {
    session.one("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint")
}

/// Issues an ID, and asserts that it bears the time of the server's clock.
#[track_caller]
pub fn next_on_time(session: &mut Session) -> i64 {
    let (before_ms, id, after_ms) = (server_clock_ms(session), session.next("flake"), server_clock_ms(session));
    assert!((before_ms..=after_ms).contains(&unix_ms_of(id)), "{id} is dated {} ms off", unix_ms_of(id) - before_ms);
    id
}

/// How far behind the clock is, by the detail of the 58000 that a call must give.
#[track_caller]
pub fn refused_as_behind_ms(session: &mut Session) -> i64 {
    let failure = session.next_fails("flake", "58000");
    failure.says("flake").detail.split(' ').find_map(|word| word.parse().ok()).expect(&failure.detail)
}
