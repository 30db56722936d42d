//! ULIDs, UUIDv7s and TypeIDs ascend across a server, and all the wide IDs stay unguessable.

use id_gen_tests::{Cluster, assert_ascending, assert_distinct};

const COUNT: usize = 100_000;
const ONE_OF_EACH: &str = "id_next_string('ulid'), id_next_uuid('uuidv7')::text, id_next_string('typeid')";

fn assert_columns_ascend(rows: &str) {
    for column in 0..3 {
        let ids: Vec<&str> = rows.lines().map(|row| row.split('|').nth(column).unwrap()).collect();
        assert_ascending(&ids, COUNT);
    }
}

#[test]
fn one_statement_ascends_while_the_clock_steps_back() {
    let cluster = Cluster::builder().fake_clock().start();
    let (mut issuer, mut gate) = (cluster.session(), cluster.session());
    gate.register_every_generator().run("SELECT pg_advisory_lock(1)");
    let sql = format!(
        "SELECT {ONE_OF_EACH}, CASE WHEN n = {COUNT} / 2 THEN pg_advisory_lock(1) END FROM generate_series(1, {COUNT}) n"
    );
    let rows = std::thread::spawn(move || issuer.text(&sql));
    gate.wait_for_blocked(1);
    cluster.set_clock("-1h");
    gate.run("SELECT pg_advisory_unlock(1)");
    assert_columns_ascend(&rows.join().unwrap());
    gate.confirm("SELECT id_time(id_next_uuid('uuidv7')) > clock_timestamp() + interval '50 min'");
}

#[test]
fn two_sessions_in_turn_ascend_while_the_clock_steps_back() {
    const TURNS: usize = 5000;
    let cluster = Cluster::builder().fake_clock().start();
    let mut sessions = [cluster.session(), cluster.session()];
    sessions[0].register_every_generator();
    let sql = format!("SELECT {ONE_OF_EACH} FROM generate_series(1, {})", COUNT / TURNS);
    let take_turn = |turn: usize| {
        if turn == TURNS / 2 {
            cluster.set_clock("-1h");
        }
        sessions[turn % 2].text(&sql)
    };
    assert_columns_ascend(&(0..TURNS).map(take_turn).collect::<Vec<_>>().join("\n"));
}

#[test]
fn each_id_ends_in_fresh_bits_and_no_two_backends_share_a_stream() {
    const BITS: u32 = 56;
    let cluster = Cluster::start();
    cluster.session().register_every_generator();
    for namespace in ["ulid", "uuidv7", "uuidv4", "typeid"] {
        let sql = format!(
            "SELECT ('x' || right(replace(id_next_uuid('{namespace}')::text, '-', ''), {BITS} / 4))::bit({BITS})::bigint
             FROM generate_series(1, 500)"
        );
        let tails = cluster.all_at_once(8, |_, session| session.all::<i64>(&sql)).concat();
        assert_distinct(&tails, 4000);
        for bit in 0..BITS {
            // A fair bit flips 2,000 times, give or take 32. That of a counter flips always, or seldom.
            let flips = tails.windows(2).filter(|pair| (pair[0] ^ pair[1]) >> bit & 1 == 1).count();
            assert!((1750..2250).contains(&flips), "bit {bit} of {namespace} flipped {flips} times");
        }
    }
    let sql = "SELECT right(id_next_string('ksuid'), 12) FROM generate_series(1, 500)";
    assert_distinct(&cluster.all_at_once(8, |_, session| session.all::<String>(sql)).concat(), 4000);
}
