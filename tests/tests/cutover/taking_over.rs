//! `id_gen.take_over`.

use super::{HAND_OVER, RESUME, SETTING, SYNC, TAKE_OVER, assert_issues_nothing, authority, builder, member};
use id_gen_tests::{Cluster, assert_distinct, assert_next_code, together};

const CLAIMS: &str =
    "SELECT count(*), md5(string_agg(c::text, '' ORDER BY key)) FROM id_gen.id_claim_record c WHERE key ~ '^k'";
const UNHEALTHY: &str = "SELECT check_name, detail FROM id_gen.health WHERE status <> 'ok'";

#[test]
fn the_successor_goes_on_from_all_that_the_old_one_had() {
    let old = authority(builder());
    let (new, shard) = (member(&old.conninfo()), member(&old.conninfo()));
    let (mut before, mut after) = (old.session(), new.session());
    let mut issued = [after.batch_of_each(10), shard.session().batch_of_each(10), before.batch_of_each(5000)].concat();
    before.run(
        r#"CREATE ROLE clerk; SELECT id_gen.register('late', 'CODE', options => '{"alphabet": "digits", "length": 18}',
                                                     usage_role => 'clerk', audit => true);
           UPDATE id_gen.id_namespace SET max_capacity = 1000000000 WHERE namespace = 'segment';
           SELECT id_next_int64('invoice', scope) FROM unnest('{a,a,a,b,"发票 \"x\""}'::text[]) scope;
           SELECT id_claim('draft', 'k' || n || ' \ "é"', 'hash'), id_consume_once('mail', 'e' || n) FROM generate_series(1, 8500) n"#,
    );
    let (late, claims) = (before.text("SELECT id_next_string('late')"), before.text(CLAIMS));
    after.run("CREATE ROLE clerk; SELECT id_next_int64('invoice', scope) FROM unnest('{a,b,b,b}'::text[]) scope");
    after.run("SELECT id_claim('draft', 'own'), id_consume_once('mail', 'e1'), id_gen.register('own', 'SEGMENT')");
    after.fails(TAKE_OVER, "55000").says("hand_over");
    let flake = before.next("snowflake");

    let [segment_mark, code_mark] = ["segment", "code"].map(|namespace| before.run(HAND_OVER).mark(namespace));
    after.confirm(TAKE_OVER).prints(TAKE_OVER, "f").prints(CLAIMS, &claims);
    assert_eq!(after.next("segment"), segment_mark + 1);
    assert_next_code(after.next("code"), code_mark + 1);
    after
        .prints(r#"SELECT id_next_int64('invoice', scope) FROM unnest('{a,b,"发票 \"x\""}'::text[]) scope"#, "4\n4\n2");
    after.prints(
        r#"SELECT is_new FROM id_claim('draft', 'k8500 \ "é"') UNION SELECT is_new FROM id_claim('draft', 'own')"#,
        "f",
    );
    after.prints("SELECT count(*) FROM generate_series(1, 8501) n WHERE id_consume_once('mail', 'e' || n)", "1");
    after.prints(
        &format!("SELECT id_decode('late', '{late}'), id_next_int64('late'), id_next_int64('own')"),
        "1|1001|1",
    );
    after.prints("SELECT max_capacity FROM id_gen.id_namespace WHERE namespace = 'segment'", "1000000000");
    after.prints("SELECT usage_role, audit FROM id_gen.id_namespace WHERE namespace = 'late'", "clerk|t");
    after.confirm(&format!("SELECT count(*) = 1 FROM id_gen.explain('snowflake', {flake})"));
    before.fails(RESUME, "55000").says("has taken over");
    assert_issues_nothing(&mut before);

    // The setting still names the old server.
    old.kill();
    new.restart();
    let mut after = new.session();
    issued.extend(after.batch_of_each(5000));
    after.prints("BEGIN; SELECT id_gen.register('newer', 'SEGMENT'); SELECT id_next_int64('newer'); COMMIT", "t\n1");
    shard.configure(SETTING, &new.conninfo());
    issued.extend(shard.session().batch_of_each(5000));
    assert_distinct(&issued, 75_100);
    after.prints(UNHEALTHY, "");
}

#[test]
fn a_margin_that_was_due_still_is() {
    let primary = authority(builder());
    primary.session().batch_of_each(10);
    let old = builder().standby_of(&primary);
    let mut issued = primary.session().batch_of_each(10);
    old.promote();
    issued.extend(primary.session().batch_of_each(5000));
    let new = member(&old.conninfo());
    old.session().next("code");
    let mark = old.session().mark("code");
    old.session().confirm(HAND_OVER);
    let mut after = new.session();
    // Its margin was left before the hand-over.
    assert_next_code(after.confirm(TAKE_OVER).next("code"), mark + 1);
    issued.extend(after.batch_of_each(5000));
    assert_distinct(&issued, 50_050);
}

#[test]
fn a_difference_fails_it_and_leaves_both_as_they_were() {
    let old = authority(builder());
    let new = member(&old.conninfo());
    let (mut before, mut after) = (old.session(), new.session());
    for session in [&mut before, &mut after] {
        session.run("SELECT id_claim('draft', 'cart'), id_gen.register('coupon', 'CODE')");
    }
    before.run("SELECT id_next_int64('invoice')").confirm(HAND_OVER);
    after.fails(TAKE_OVER, "55000").says("coupon");
    after.run(
        "UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'coupon'; SELECT id_gen.forget('coupon')",
    );
    after.fails(TAKE_OVER, "55000").says("cart").says("draft");
    after.prints("SELECT count(*) FROM id_gen.id_counter", "0");
    before.confirm(RESUME).confirm(HAND_OVER);

    after.run("DELETE FROM id_gen.id_claim_record").run("BEGIN").confirm(TAKE_OVER).next_fails("coupon", "55000");
    assert_eq!(after.run("ROLLBACK").confirm(TAKE_OVER).next("invoice"), 2);
}

#[test]
fn of_many_that_try_at_once_one_succeeds() {
    let old = authority(builder());
    let new = member(&format!("{} dbname=postgres", old.conninfo()));
    let clone = builder().clone_of(&new);
    let mut sessions = vec![new.new_database("copy", "TEMPLATE postgres"), new.session(), clone.session()];
    old.session().confirm(HAND_OVER);
    let states = together(&mut sessions, |_, session| {
        let mut attempts = std::iter::repeat_with(|| session.try_run(TAKE_OVER).err().map(|failure| failure.state));
        attempts.find(|state| state.as_deref() != Some("55P03")).unwrap()
    });
    assert_eq!(states.iter().flatten().collect::<Vec<_>>(), ["55000", "55000"]);
    for (session, state) in sessions.iter_mut().zip(states) {
        assert_eq!(session.try_next("segment").map_err(|failure| failure.state), state.map_or(Ok(1), Err));
    }
}

fn move_authority(from: &Cluster, to: &Cluster) {
    to.configure(SETTING, &from.conninfo());
    to.session().run(SYNC);
    from.session().confirm(HAND_OVER);
    to.session().confirm(TAKE_OVER);
}

#[test]
fn the_old_one_joins_the_new_and_takes_over_in_turn() {
    let old = authority(builder());
    let new = member(&old.conninfo());
    let mut issued = old.session().batch_of_each(1500);
    for (invoice, (from, to)) in (1..).zip([(&old, &new), (&new, &old), (&old, &new)]) {
        let mut session = to.session();
        if invoice > 1 {
            // It has handed over. As a member it takes grants, but its own counters are stale.
            to.configure(SETTING, &from.conninfo());
            issued.extend(to.session().run(SYNC).batch_of_each(1500));
            session.next_fails("invoice", "55000");
        }
        assert_eq!(from.session().next("invoice"), invoice);
        move_authority(from, to);
        issued.extend(session.batch_of_each(1500));
        assert_issues_nothing(&mut from.session());
    }
    assert_distinct(&issued, 45_000);
}

#[test]
fn a_successor_that_has_handed_on_cannot_take_the_first_hand_over_again() {
    let first = authority(builder());
    let [second, third] = [(); 2].map(|()| member(&first.conninfo()));
    move_authority(&first, &second);
    move_authority(&second, &third);
    second.session().fails(TAKE_OVER, "55000").says("names another");
    // As in a database that began as a restore of the first, whose name is then its oldest.
    let name = first.session().text("SELECT authority_id FROM id_gen.id_membership");
    second.session().run(&format!("SET session_replication_role = replica; UPDATE id_gen.id_membership SET since = 'epoch' WHERE authority_id = '{name}'"));
    second.session().fails(TAKE_OVER, "55000").says("before");
    assert_issues_nothing(&mut second.session());
    assert_eq!(third.session().next("segment"), 1);
}

#[test]
fn a_database_that_has_handed_over_turns_to_no_stranger() {
    let (old, stranger) = (authority(builder()), builder().start());
    let new = member(&old.conninfo());
    move_authority(&old, &new);
    assert_eq!(new.session().next("segment"), 1);
    stranger.session().run("SELECT id_gen.register('segment', 'SEGMENT')").confirm(HAND_OVER);
    old.configure(SETTING, &stranger.conninfo());
    for call in [SYNC, TAKE_OVER] {
        old.session().fails(call, "55000").says("names another");
    }
    assert_issues_nothing(&mut old.session());
}

#[test]
fn a_successors_copy_joins_it_once_the_setting_says_so() {
    let old = authority(builder());
    let new = member(&old.conninfo());
    move_authority(&old, &new);
    new.configure(SETTING, &format!("{} dbname=postgres", new.conninfo()));
    let mut copy = new.new_database("copy", "TEMPLATE postgres");
    assert_distinct(&[copy.batch_of_each(10), new.session().prints(TAKE_OVER, "f").batch_of_each(10)].concat(), 100);
}

#[test]
fn a_period_that_the_old_one_lost_whole_gets_its_margin() {
    let old = authority(builder());
    let (new, shard) = (member(&old.conninfo()), member(&old.conninfo()));
    let mut issued = [new.session().next_many("serial", 5), shard.session().next_many("serial", 5)].concat();
    // As a restore from before today leaves it.
    old.session().run(
        "SET session_replication_role = replica; DELETE FROM id_gen.id_segment WHERE period <> 0;
         UPDATE id_gen.id_segment SET stamp = 'restored'",
    );
    move_authority(&old, &new);
    issued.extend(new.session().next_many("serial", 5));
    assert_distinct(&issued, 15);
}

#[test]
fn what_a_transaction_counted_by_itself_does_not_outlast_a_change_of_authority() {
    let old = authority(builder());
    let new = member(&old.conninfo());
    let (mut holder, mut taker) = (old.session(), new.session());
    holder.run(
        "BEGIN; SELECT id_gen.register('late', 'SEGMENT'); SAVEPOINT s; SELECT id_next_int64('late'); ROLLBACK TO s",
    );
    old.session().confirm(HAND_OVER);
    holder.fails("COMMIT", "55000");
    taker
        .run("BEGIN; SELECT id_next_int64('invoice') FROM generate_series(1, 200)")
        .fails(TAKE_OVER, "55000")
        .says("of its own");
    taker.run("ROLLBACK").confirm(TAKE_OVER);

    assert_eq!(taker.run("SELECT id_gen.register('newer', 'SEGMENT')").next("newer"), 1);
    let third = builder().start();
    let mut joiner = third.session();
    joiner.run("BEGIN; SELECT id_gen.register('own', 'SEGMENT'); SELECT id_next_int64('own')");
    third.configure(SETTING, &new.conninfo());
    joiner.confirm(SYNC).next_fails("newer", "55000");
}

#[test]
fn the_spare_keys_come_along() {
    let old = authority(builder());
    let (mut session, encode) = (old.session(), "SELECT id_encode('code', 7)");
    let first = session.text(encode);
    assert_ne!(session.run("INSERT INTO id_gen.id_key VALUES ('code', 'a key of a dump.')").text(encode), first);
    let new = member(&old.conninfo());
    session.confirm(HAND_OVER);
    let spares = "SELECT namespace, id_gen.unwrap_key(key), set_aside_at FROM id_gen.id_spare_key";
    let mut successor = new.session();
    successor.confirm(TAKE_OVER).was_not_warned().prints(spares, &session.text(spares));
    successor.confirm("SELECT id_gen.put_back_key('code')").prints(encode, &first);
}
