//! `id_gen.hand_over`, `id_gen.resume` and `id_gen.detach`.

use super::{HAND_OVER, RESUME, SETTING, SYNC, TAKE_OVER, assert_issues_nothing, authority, builder, member};
use id_gen_tests::{assert_distinct, eventually, run};
use std::thread;

const HEALTH: &str = "SELECT status FROM id_gen.health WHERE check_name = 'coordinator'";

#[test]
fn nothing_is_issued_or_granted_until_a_resume() {
    let old = authority(builder());
    let standby = builder().set(SETTING, &old.conninfo()).standby_of(&old);
    let shard = member(&old.conninfo());
    let (mut session, mut reader, mut admin) = (old.session(), standby.session(), old.session());
    let mut issued = [session.batch_of_each(10), reader.batch_of_each(10)].concat();
    let code = session.text("SELECT id_next_string('code')");
    session.run("SELECT id_next_uuid('draft'), id_next_int64('segment'), id_claim('segment', 'cart')");

    admin.prints(RESUME, "f").run("BEGIN").confirm(HAND_OVER).run("ROLLBACK").next("segment");
    session.run("BEGIN ISOLATION LEVEL REPEATABLE READ").next("segment");
    admin.confirm(HAND_OVER).prints(HAND_OVER, "f").prints(HEALTH, "critical");
    session.next_fails("segment", "55000");
    assert_issues_nothing(session.run("ROLLBACK"));
    session.fails("SELECT id_gen.register('late', 'SEGMENT'), id_next_int64('late')", "55000");
    session.prints(&format!("SELECT id_encode('code', id_decode('code', '{code}'))"), &code);
    eventually("the standby's buffers are refused", || {
        reader.try_next("segment").is_err_and(|failure| failure.state == "55000")
    });
    for namespace in ["segment", "snowflake"] {
        shard.session().next_fails(namespace, "55000").says("take_over");
    }
    admin.fails("DELETE FROM id_gen.id_cutover", "23001");

    old.kill();
    old.start_again();
    let mut session = old.session();
    assert_issues_nothing(&mut session);
    let dump = old.directory().join("dump");
    run(old.tool("pg_dump").args(["-Fc", "-f"]).arg(&dump));
    let mut restored = old.new_database("restored", "");
    run(old.tool("pg_restore").args(["--exit-on-error", "-d", "restored"]).arg(&dump));
    assert_issues_nothing(&mut restored);

    session.confirm(RESUME).prints(RESUME, "f").prints(HEALTH, "ok");
    issued.extend([session.batch_of_each(3000), shard.session().batch_of_each(3000)].concat());
    assert_distinct(&issued, 30_100);
    shard.session().fails(TAKE_OVER, "55000").says("hand_over");
    let actions = "SELECT issued_value::json ->> 'action' FROM id_gen.id_issue_log
                   WHERE issue_type = 'ADMIN' AND namespace IS NULL ORDER BY created_at";
    session.prints(actions, "hand_over\nresume");
}

#[test]
fn a_hand_over_waits_for_what_its_successor_must_get() {
    let old = authority(builder().set("max_prepared_transactions", "1"));
    let mut observer = old.session();
    for (number, (work, end)) in [
        ("SELECT id_next_int64('invoice')", "COMMIT"),
        ("SELECT id_claim('draft', 'cart')", "COMMIT"),
        ("SELECT id_consume_once('mail', 'event')", "COMMIT"),
        ("SELECT id_gen.register('late', 'SEGMENT'); SELECT id_next_int64('late')", "COMMIT"),
        ("SELECT id_next_int64('invoice'); PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'"),
    ]
    .into_iter()
    .enumerate()
    {
        let (mut holder, mut admin) = (old.session(), old.session());
        holder.run("BEGIN").run(work);
        let handing = thread::spawn(move || admin.one::<bool>(HAND_OVER));
        observer.wait_for_blocked(1);
        // Until it ends, the holder may still need grants.
        assert_eq!(holder.next_batch("segment", 3000 << number).len(), 3000 << number);
        assert!(!handing.is_finished(), "{work}");
        holder.run(end);
        assert!(handing.join().unwrap());
        observer.confirm(RESUME);
    }
    // An ID from a segment is already covered by its mark.
    let mut holder = old.session();
    holder.run("BEGIN").next("segment");
    observer.confirm(HAND_OVER);
}

#[test]
fn only_the_successor_or_a_superuser_takes_over() {
    let old = authority(builder());
    let mut admin = old.session();
    admin.run(
        "CREATE ROLE heir LOGIN; CREATE ROLE shard LOGIN; CREATE ROLE dba LOGIN;
         SELECT id_gen.grant_member('heir'), id_gen.grant_member('shard'), id_gen.grant_admin('dba');
         GRANT EXECUTE ON FUNCTION id_gen.hand_over, id_gen.take_over, id_gen.resume TO shard",
    );
    for call in [HAND_OVER, TAKE_OVER, RESUME] {
        old.session_as("dba", "postgres").postgres_refuses(call, "42501");
        old.session_as("shard", "postgres").fails(call, "42501");
    }
    let [heir, shard] = ["heir", "shard"].map(|role| member(&format!("{} user={role}", old.conninfo())));
    heir.session().fails(HAND_OVER, "55000").says("member");
    admin.fails(TAKE_OVER, "55000").says("coordinator");
    admin.fails("SELECT id_gen.hand_over('Heir')", "22023");

    admin.confirm(HAND_OVER);
    heir.session().fails(TAKE_OVER, "42501");
    admin.confirm("SELECT id_gen.hand_over('heir')");
    shard.session().fails(TAKE_OVER, "42501");
    assert_eq!(heir.session().confirm(TAKE_OVER).next("segment"), 1);
    shard.session().fails(SYNC, "55000").says("handed over");
}

#[test]
fn detaching_leaves_a_margin_and_warns() {
    let old = authority(builder());
    let shard = member(&old.conninfo());
    let mut issued = shard.session().batch_of_each(10);
    issued.extend(old.session().batch_of_each(5000));
    shard.configure(SETTING, "");
    let mut session = shard.session();
    session.confirm("SELECT id_gen.detach()").was_warned(&["no cutover", "take_over"]);
    issued.extend(session.batch_of_each(5000));
    assert_distinct(&issued, 50_050);
    assert!(session.next("segment") > 1_000_000);
}
