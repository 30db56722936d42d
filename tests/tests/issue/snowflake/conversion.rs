//! A SEGMENT may become a SNOWFLAKE, if every new ID exceeds every old one.

use crate::setup::snowflakes::{next_on_time, with_flake};
use id_gen_tests::{Clients, Cluster};

fn conversion(namespace: &str) -> String {
    format!("UPDATE id_gen.id_namespace SET generator_type = 'snowflake' WHERE namespace = '{namespace}'")
}

#[test]
fn a_segment_becomes_a_snowflake_under_load() {
    let cluster = Cluster::start();
    let mut admin = cluster.session();
    admin.run("SELECT id_gen.register('flake', 'SEGMENT', prefix => 'f', expose_scope => 'EXTERNAL')");
    let mut open = cluster.session();
    let first_text = open.run("BEGIN ISOLATION LEVEL REPEATABLE READ").text("SELECT id_next_string('flake')");
    assert_eq!(admin.run("BEGIN").run(&conversion("flake")).run("ROLLBACK").next("flake"), 2);

    let clients = Clients::start(&cluster, 4, "SELECT id_next_int64('flake')");
    clients.wait_for_more(1000);
    admin.run(&conversion("flake"));
    let snowflake = next_on_time(&mut open);
    clients.wait_for_more(1000);
    clients.finish().assert_flawless(2000);

    assert_eq!(admin.text(&format!("SELECT id_decode('flake', '{first_text}')")), "1");
    assert_eq!(admin.text("SELECT worker_id IS NULL FROM id_gen.explain('flake', 1)"), "t");
    assert_eq!(admin.text(&format!("SELECT worker_id IS NULL FROM id_gen.explain('flake', {snowflake})")), "f");
    admin.fails("UPDATE id_gen.id_namespace SET generator_type = 'SEGMENT'", "23001");
}

#[test]
fn a_segment_ahead_of_the_clock_stays_one() {
    let (cluster, mut admin) = with_flake(Cluster::builder().fake_clock());
    let tomorrow = "id_min_int64(now() + interval '1 day')";
    admin.run(&format!("SELECT id_gen.register('high', 'SEGMENT', start_value => {tomorrow})"));
    let last = admin.next("high");
    admin.fails(&conversion("high"), "23001").says("high");
    assert_eq!(admin.next("high"), last + 1);

    admin.run("SELECT id_gen.register('advanced', 'SEGMENT')").run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    cluster.session().run(&format!("SELECT id_gen.advance('advanced', {tomorrow})"));
    admin.fails(&conversion("advanced"), "23001");
    admin.run("ROLLBACK").fails(&format!("SELECT id_gen.advance('flake', {tomorrow})"), "22023");

    // The change is sound when it is made, and then the clock goes back below the old IDs.
    cluster.set_clock("+2d");
    admin.run(&conversion("high"));
    cluster.set_clock("+0");
    admin.next_fails("high", "58000");
    cluster.set_clock("+2d");
    assert!(admin.next_with_retries("high") > last + 1);
}
