//! Leases for applications that make snowflakes themselves.

use id_gen_tests::{Builder, Cluster, Session, run};

const SET_ASIDE: &str = "SELECT id_gen.set_aside_workers('n', 2)";
const LEASE: &str = "SELECT worker_id FROM id_lease('n', 'app', '5 min')";

fn with_namespace(builder: Builder) -> (Cluster, Session) {
    let cluster = builder.start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('n', 'SNOWFLAKE')");
    (cluster, session)
}

fn token(session: &mut Session) -> String {
    session.text("SELECT token FROM id_lease('n', 'app', '5 min')")
}

fn renewal(token: &str) -> String {
    format!("SELECT token = '{token}', valid_until > now() + '9 min' FROM id_lease('n', 'app', '10 min', '{token}')")
}

#[test]
fn a_lease_is_granted_renewed_and_ended() {
    let (cluster, mut session) = with_namespace(Cluster::builder().fake_clock());
    assert!(session.fails(LEASE, "53400").hint.contains("set_aside_workers"));
    session.confirm(SET_ASIDE).prints(SET_ASIDE, "f");
    let first = token(session.run("BEGIN"));
    session.run("ROLLBACK");
    cluster.kill();
    cluster.start_again();
    let mut session = cluster.session();
    session.prints(&renewal(&first), "t|t").prints(
        "SELECT worker_id, valid_until - valid_from, layout -> 'worker', layout -> 'tick_ms', id_time(id) = valid_from, (id_parts(id)).worker_id
         FROM id_lease('n', 'other', '1 min'),
              LATERAL (SELECT ((extract(epoch FROM valid_from) * 1000)::bigint - (layout ->> 'epoch_ms')::bigint
                               << (layout #>> '{time, shift}')::int) | (worker_id << 12) AS id) made",
        r#"30|00:01:00|{"bits": 5, "shift": 12}|1|t|30"#.replace("30", &other_than(&mut cluster.session(), &first)).as_str(),
    );
    assert!(session.fails(LEASE, "53400").hint.contains("set_aside_workers"));
    session
        .prints("SELECT instance_id FROM id_gen.id_worker WHERE region_code = 'client of n' ORDER BY 1", "app\nother");
    session.confirm(r#"SELECT id_gen.metrics() ~ 'id_gen_client_leases\{layout="[^"]+",datacenter="0"\} 2\n'"#);

    let last_used = session.text("SELECT date_trunc('second', now()) + '30 s'");
    let end = format!("SELECT id_lease_end('{first}', '{last_used}')");
    session.confirm(&end).prints(&end, "f").fails(LEASE, "53400");
    cluster.set_clock("+31");
    let second = session
        .text(&format!("SELECT token FROM id_lease('n', 'app', '1 s', '{first}') WHERE valid_from > '{last_used}'"));
    assert!(second.len() == 36 && second != first);
    cluster.set_clock("-60");
    session.fails(LEASE, "53400");
    cluster.set_clock("+40");
    session.prints(&renewal(&second), "f|t");
}

/// Of the two worker IDs that are set aside.
fn other_than(session: &mut Session, token: &str) -> String {
    session.text(&format!("SELECT 61 - worker_id FROM id_gen.id_worker WHERE lease_token = '{token}'"))
}

#[test]
fn servers_leave_the_worker_ids_and_members_lease_from_their_coordinator() {
    let builder = || Cluster::builder().set("id_gen.lease_ttl", "1s");
    let (coordinator, mut session) = with_namespace(builder());
    let member =
        builder().set("id_gen.coordinator", &coordinator.conninfo()).set("id_gen.datacenter_code", "1").start();
    let mut remote = member.session();
    remote.confirm("SELECT id_gen.sync_namespaces()").fails(SET_ASIDE, "55000");
    let worker = "SELECT (id_parts(id_next_int64('n'))).worker_id";
    session.run("INSERT INTO id_gen.id_worker (datacenter_code, worker_id, status) SELECT n % 2, n / 2, 'DISABLED' FROM generate_series(0, 15) n");
    for server in [&mut session, &mut remote] {
        server.confirm(&format!("{worker} >= 8"));
    }
    session
        .run("UPDATE id_gen.id_worker SET status = 'EXPIRED' WHERE status = 'DISABLED'")
        .confirm("SELECT id_gen.set_aside_workers('n', 24)");
    for server in [&mut session, &mut remote] {
        server.poll(&format!("{worker} < 8"));
        server.comes_to_print("SELECT count(*) FROM id_gen.id_worker WHERE worker_id >= 8 AND lease_until > now() AND region_code !~ 'client'", "0");
        server.prints("SELECT count(DISTINCT worker_id), min(worker_id) FROM generate_series(1, 24) n, id_lease('n', n::text, '1 min')", "24|8");
        server.run("SELECT id_gen.switch_worker()").confirm(&format!("{worker} < 8"));
    }
    let leased = session.text("SELECT lease_token FROM id_gen.id_worker WHERE (datacenter_code, worker_id) = (1, 8)");
    remote.prints(&renewal(&leased), "t|t").confirm(&format!("SELECT id_lease_end('{leased}', now())"));
    session.prints("SELECT count(*) FROM id_gen.health WHERE check_name = 'free_workers' AND status <> 'ok'", "0");
}

#[test]
fn what_is_refused() {
    let (_cluster, mut session) = with_namespace(Cluster::builder());
    session
        .confirm(SET_ASIDE)
        .run("SELECT id_gen.register(lower(kind), kind) FROM unnest('{SEGMENT, BUSINESS}'::text[]) kind");
    for (call, state) in [
        ("id_gen.set_aside_workers('n', 25)", "22023"),
        ("id_gen.set_aside_workers('n', 1)", "22023"),
        ("id_gen.set_aside_workers('n', NULL)", "22023"),
        ("id_gen.set_aside_workers('segment', 1)", "42809"),
        ("id_lease('business', 'app', '1 min')", "42809"),
        ("id_lease('n', 'app', '15 min 1 s')", "22023"),
        ("id_lease('n', 'app', '100000 years')", "22023"),
        ("id_lease('n', 'app', '0')", "22023"),
        ("id_lease('n', '', '1 min')", "22023"),
        ("id_lease('n', repeat('x', 129), '1 min')", "22023"),
        ("id_lease_end(gen_random_uuid(), NULL)", "22023"),
    ] {
        session.fails(&format!("SELECT {call}"), state);
    }
    let end = format!("SELECT id_lease_end('{}', '-infinity')", token(&mut session));
    for change in ["audit = true", "audit = false, status = 'DISABLED'"] {
        session.run(&format!("UPDATE id_gen.id_namespace SET {change}")).fails(LEASE, "55000");
    }
    session.run(
        "UPDATE id_gen.id_namespace SET status = 'ENABLED', usage_role = 'pg_monitor'; CREATE ROLE app; SET ROLE app",
    );
    session.fails("SELECT id_gen.set_aside_workers('n', 3)", "42501");
    for call in [LEASE, &end] {
        session.postgres_refuses(call, "42501").says("for function");
    }
    session.run("RESET ROLE; GRANT EXECUTE ON FUNCTION id_lease, id_lease_end TO app; SET ROLE app");
    for call in [LEASE, &end] {
        session.fails(call, "42501").says("for namespace");
    }
    session.run("RESET ROLE; GRANT pg_monitor TO app; SET ROLE app").confirm(&end).run(LEASE);
}

#[test]
fn clients_wait_after_a_promotion_a_copy_or_a_restore_and_servers_do_not() {
    let (primary, mut session) = with_namespace(Cluster::builder());
    let kept = token(session.confirm(SET_ASIDE));
    let dump = primary.directory().join("dump");
    run(primary.tool("pg_dump").args(["postgres", "-f"]).arg(&dump));
    let builder = || Cluster::builder().fake_clock();
    let (standby, copy, restored) =
        (builder().standby_of(&primary), builder().clone_of(&primary), builder().without_extension().start());
    run(restored.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-d", "postgres", "-f"]).arg(&dump));
    standby.session().fails(LEASE, "25006");
    standby.promote();
    for server in [standby, copy, restored] {
        let mut session = server.session();
        session.fails(LEASE, "55P03").says("may have lost");
        session.confirm("SELECT (id_parts(id_next_int64('n'))).worker_id < 30").fails(&renewal(&kept), "55P03");
        server.set_clock("+880");
        session.fails(LEASE, "55P03");
        server.set_clock("+960");
        session.run(LEASE);
    }
}

#[test]
fn no_lease_is_given_before_the_standbys_know_what_is_set_aside() {
    let (primary, mut session) = with_namespace(Cluster::builder().set("id_gen.wait_timeout", "300ms"));
    let standby = Cluster::builder().standby_of(&primary);
    session.poll("SELECT count(*) = 1 FROM pg_stat_replication WHERE replay_lsn IS NOT NULL");
    standby.signal_all(id_gen_tests::Signal::SIGSTOP);
    session.confirm(SET_ASIDE).fails(LEASE, "55P03").says("standby");
    standby.signal_all(id_gen_tests::Signal::SIGCONT);
    session.run("SET id_gen.wait_timeout = '20s'").run(LEASE);
}

#[test]
fn a_lease_outlasts_a_cutover() {
    let (old, mut session) = with_namespace(Cluster::builder());
    let kept = token(session.confirm(SET_ASIDE));
    let new = Cluster::builder().set("id_gen.coordinator", &old.conninfo()).start();
    let mut successor = new.session();
    successor.confirm("SELECT id_gen.sync_namespaces()");
    session.run("SELECT id_gen.hand_over()").fails(&renewal(&kept), "55000");
    let other = other_than(successor.run("SELECT id_gen.take_over()"), &kept);
    successor.prints(&renewal(&kept), "t|t").prints(LEASE, &other).fails(LEASE, "53400");
}

#[test]
fn the_bounds_of_a_reserve_follow_the_namespace_and_the_server() {
    let (primary, mut session) = with_namespace(Cluster::builder().set("id_gen.wait_timeout", "1s"));
    session.run("SELECT id_gen.register('s', 'SEGMENT', expose_scope => 'EXTERNAL', max_capacity => 100500)");
    session.run("SELECT id_gen.advance('s', 500)").fails("SELECT id_reserve_bounds('n')", "42809");
    session.prints("SELECT floor, max_id, size_max, step FROM id_reserve_bounds('s')", "500|100500|1000|100");
    let epoch = "SELECT epoch FROM id_reserve_bounds('s')";
    let first = session.text(epoch);
    session.run("SELECT id_next_int64('s')").prints(epoch, &first);
    assert_ne!(session.run("SELECT id_gen.rotate_key('s')").text(epoch), first);

    let standby = Cluster::builder().set("id_gen.coordinator", &primary.conninfo()).standby_of(&primary);
    let before = standby.session().text(epoch);
    standby.promote();
    assert_ne!(standby.session().text(epoch), before);
    let mut holder = primary.session();
    holder.run("BEGIN; LOCK id_gen.id_segment");
    session.fails(epoch, "55P03").says("id_segment");
}

#[test]
fn the_fields_of_one_call_are_those_of_one_lease() {
    let (_cluster, mut session) = with_namespace(Cluster::builder());
    let (call, leases) =
        ("id_lease('n', 'app', '5 min')", "SELECT count(*) FROM id_gen.id_worker WHERE instance_id = 'app'");
    session.run("SELECT id_gen.set_aside_workers('n', 24)");
    session.run(&format!("CREATE TABLE got AS SELECT ({call}).* FROM generate_series(1, 3)")).prints(leases, "3");
    let same = "SELECT count(DISTINCT token) FROM got JOIN id_gen.id_worker USING (worker_id)
                WHERE (token::text, valid_from, valid_until) = (lease_token, lease_from, lease_until)";
    session.prints(same, "3").confirm(&format!("SELECT ({call}).worker_id <> ({call}).worker_id"));
}
