//! Joining a coordinator, agreeing with it on definitions, and leaving it.

use crate::setup::members::{COORDINATOR_STATUS, SETTING, SYNC, authority, impatient, issue_until_refused, member};
use id_gen_tests::{Cluster, assert_distinct, eventually};

#[test]
fn a_database_that_has_issued_lifts_the_coordinator_above_its_own_mark() {
    let register = r#"SELECT id_gen.register('segment', 'SEGMENT'),
                             id_gen.register('serial', 'SERIAL', options => '{"period": "year"}')"#;
    let (coordinator, veteran) = (Cluster::start(), Cluster::start());
    let (mut central, mut joiner) = (coordinator.session(), veteran.session());
    let [first_segment, first_serial] = ["segment", "serial"].map(|namespace| central.run(register).next(namespace));
    assert_eq!((first_segment, central.mark("segment")), (1, 1000));
    assert_eq!(joiner.run(register).next_many("segment", 50_000).last(), Some(&50_000));
    assert_eq!(joiner.next_many("serial", 50_000).last(), Some(&(first_serial + 49_999)));

    // One namespace runs out its buffer after a reload, and the other loses it in a restart.
    let own_mark = joiner.mark("segment");
    veteran.configure(SETTING, &coordinator.conninfo());
    eventually("it claims from the coordinator", || {
        assert!(joiner.next_batch("segment", 50_000)[0] > 50_000);
        central.mark("segment") > 1000
    });
    assert!(central.mark("segment") > own_mark);
    veteran.restart();
    assert!(veteran.session().next("serial") > first_serial + 49_999);

    let newcomer = member(Cluster::builder(), &coordinator.conninfo());
    for (namespace, first) in [("segment", first_segment), ("serial", first_serial)] {
        assert!(newcomer.session().next(namespace) > first + 49_999);
        let ids = central.next_many(namespace, 2000);
        let (buffered, claimed) = ids.split_at(999);
        assert_eq!(buffered.last(), Some(&(first + 999)));
        assert!(claimed.iter().all(|id| *id > first + 49_999), "{namespace} went on from {}", claimed[0]);
    }
}

#[test]
fn a_namespace_that_differs_from_the_coordinators_is_refused_by_name() {
    let (coordinator, shard) = (Cluster::start(), Cluster::start());
    shard.configure(SETTING, &coordinator.conninfo());
    let cases = [
        ("key", "'CODE'", "'CODE'"),
        ("key", "'BUSINESS'", "'BUSINESS'"),
        ("layout", "'SNOWFLAKE'", r#"'SNOWFLAKE', options => '{"layout": "js53"}'"#),
        ("prefix", "'SEGMENT', prefix => 'sku'", "'SEGMENT', prefix => 'item'"),
        ("width", "'SERIAL'", r#"'SERIAL', options => '{"width": 6}'"#),
        ("generator_type", "'SEGMENT'", "'SNOWFLAKE'"),
    ];
    for (number, (difference, theirs, ours)) in cases.into_iter().enumerate() {
        // A pair of databases for each case, since dbname defaults to the caller's.
        let [mut central, mut local] = [(&coordinator, theirs), (&shard, ours)].map(|(server, definition)| {
            let mut session = server.new_database(&format!("case_{number}"), "");
            session.run("CREATE EXTENSION id_gen").run(&format!("SELECT id_gen.register('shop.thing', {definition})"));
            session
        });
        central.run("SELECT id_gen.register('a.flake', 'SNOWFLAKE')");
        let state =
            "SELECT n, id_gen.unwrap_key(key) FROM id_gen.id_namespace n LEFT JOIN id_gen.id_key USING (namespace)";
        let before = local.text(state);

        local.next_fails("shop.thing", "55000").says("shop.thing").says(difference);
        local.fails(SYNC, "55000").says("shop.thing").says(difference);
        assert_eq!(local.text(state), before, "a refused sync changes nothing");

        // A lease serves every namespace of its layout, and must not serve this one.
        local.run("SELECT id_gen.register('a.flake', 'SNOWFLAKE')").next("a.flake");
        local.next_fails("shop.thing", "55000").says(difference);
    }
}

#[test]
fn sync_copies_what_is_missing_and_nothing_else_issues() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator.conninfo());
    let (mut central, mut local) = (coordinator.session(), shard.session());
    assert!(!local.one::<bool>(SYNC));

    central.run(
        "SELECT id_gen.register('late.hidden', 'SEGMENT', 'cus', expose_scope => 'EXTERNAL', start_value => 500,
                                step => 7, max_capacity => 9000, audit => true, owner_team => 'growth'),
                id_gen.register('late.ulid', 'ULID'), id_gen.register('late.invoice', 'GAPLESS', 'INV')",
    );
    local.next_fails("late.hidden", "42704");
    local.confirm(SYNC);
    let registry = "SELECT to_jsonb(n) - '{created_at, updated_at, incarnation}'::text[], id_gen.unwrap_key(key)
                    FROM id_gen.id_namespace n LEFT JOIN id_gen.id_key USING (namespace) ORDER BY namespace";
    assert_eq!(local.text(registry), central.text(registry));
    assert_eq!((local.next("late.hidden"), central.next("late.hidden")), (500, 507));
    assert_eq!([local.next("late.invoice"), central.next("late.invoice")].map(|id| id % 100), [1, 1]);

    local.run("UPDATE id_gen.id_namespace SET owner_team = 'east' WHERE namespace = 'late.ulid'");
    assert!(!local.one::<bool>(SYNC));
    assert_eq!(local.text("SELECT owner_team FROM id_gen.id_namespace WHERE namespace = 'late.ulid'"), "east");

    for (namespace, generator) in [("own.segment", "SEGMENT"), ("own.snowflake", "SNOWFLAKE")] {
        let register = format!("SELECT id_gen.register('{namespace}', '{generator}')");
        central.run(&register);
        local.run("BEGIN").run(&register).next_fails(namespace, "55000").says(namespace);
        local.run("ROLLBACK").run(&register).next(namespace);

        let unknown = format!("{namespace}_too");
        let register = format!("SELECT id_gen.register('{unknown}', '{generator}')");
        local.run(&register).next_fails(&unknown, "55000").says(&unknown).says("coordinator");
        central.run(&register);
        eventually("it issues once the coordinator knows it", || local.try_next(&unknown).is_ok());
    }
}

#[test]
fn a_member_that_loses_the_setting_refuses_until_it_is_detached() {
    let coordinator = authority(Cluster::builder());
    let shard = member(Cluster::builder(), &coordinator.conninfo());
    let mut issued = shard.session().batch_of_each(10);

    shard.configure(SETTING, "");
    let mut session = impatient(&shard);
    let (buffered, refusal) = issue_until_refused(&mut session, "segment", "detach");
    assert_eq!(refusal.state, "55000");
    issued.extend(buffered.into_iter().map(|id| ("segment", id)));
    assert_ne!(session.text(COORDINATOR_STATUS), "ok");

    shard.restart();
    let mut session = shard.session();
    for namespace in ["segment", "serial", "snowflake"] {
        session.next_fails(namespace, "55000").says("detach");
    }
    assert_ne!(session.text(COORDINATOR_STATUS), "ok");

    let central_mark = coordinator.session().mark("segment");
    session.confirm("SELECT id_gen.detach()").confirm("SELECT NOT id_gen.detach()");
    issued.extend(session.batch_of_each(3000));
    assert_distinct(&issued, 15_000);
    assert_eq!(coordinator.session().mark("segment"), central_mark);
    eventually("the check clears", || session.text(COORDINATOR_STATUS) == "ok");
}

#[test]
fn a_member_has_one_authority_and_grants_to_nobody() {
    let server = authority(Cluster::builder());
    let stranger = Cluster::start();
    let shard = member(Cluster::builder(), &server.conninfo());
    stranger.session().run("SELECT id_gen.register('segment', 'SEGMENT')");
    assert_eq!(shard.session().next("segment"), 1);

    for other in [&stranger, &shard] {
        shard.configure(SETTING, &other.conninfo());
        shard.restart();
        shard.session().next_fails("segment", "55000").says("detach");
    }
    assert_eq!(stranger.session().mark("segment"), 0);

    shard.configure(SETTING, &server.conninfo());
    stranger.configure(SETTING, &shard.conninfo());
    stranger.session().next_fails("segment", "55000").says("member");
    let mut session = shard.session();
    eventually("it issues under its own authority again", || session.try_next("segment").is_ok_and(|id| id > 1000));
}
