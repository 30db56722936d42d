//! Servers of a real release and of this version work together, at each step of an upgrade under load.

use id_gen_tests::{Builder, Cluster, Host, PASSING_STATES, Release, Traffic, eventually};

#[test]
fn a_fleet_upgrades_its_coordinator_first() {
    for release in Release::compatible() {
        let mut fleet = Fleet::start(release, |builder, _| builder.start());
        fleet.after(|fleet| fleet.coordinator.upgrade_library());
        fleet.after(|fleet| fleet.coordinator.update_extension());
        fleet.after(|fleet| fleet.member.upgrade_library());
        fleet.after(|fleet| fleet.member.update_extension());
        fleet.assert_no_repeat();
    }
}

#[test]
fn a_fleet_upgrades_a_member_first() {
    for release in Release::compatible() {
        let mut fleet = Fleet::start(release, |builder, _| builder.start());
        fleet.after(|fleet| fleet.member.upgrade_library());
        fleet.after(|fleet| fleet.member.update_extension());
        fleet.after(|fleet| fleet.coordinator.upgrade_library());
        fleet.after(|fleet| fleet.coordinator.update_extension());
        fleet.assert_no_repeat();
    }
}

#[test]
fn a_standby_upgrades_before_its_primary_and_replays_the_update() {
    for release in Release::compatible() {
        let mut fleet = Fleet::start(release, Builder::standby_of);
        fleet.after(|fleet| fleet.member.upgrade_library());
        fleet.after(|fleet| fleet.coordinator.upgrade_library());
        fleet.after(|fleet| fleet.coordinator.update_extension());
        let version = "SELECT extversion FROM pg_extension WHERE extname = 'id_gen'";
        fleet.member.cluster.session().prints(version, env!("CARGO_PKG_VERSION"));
        fleet.assert_no_repeat();
    }
}

struct Fleet {
    traffic: Traffic,
    member: Host,
    coordinator: Host,
    issued: Vec<(&'static str, i64)>,
    steps: usize,
}

impl Fleet {
    fn start(release: &Release, start_member: impl FnOnce(Builder, &Cluster) -> Cluster) -> Self {
        // No margin may hide a lost grant.
        let configure = |builder: Builder| builder.set("id_gen.failover_skip", "0").set("id_gen.wait_timeout", "20s");
        let coordinator = release.start(|builder| configure(builder).start());
        coordinator
            .cluster
            .session()
            .run("CREATE ROLE shard LOGIN; SELECT id_gen.grant_member('shard')")
            .register_granted();
        let address = format!("host=127.0.0.1 port={} user=shard", coordinator.cluster.port());
        let member = release.start(|builder| {
            start_member(configure(builder).set("id_gen.coordinator", &address), &coordinator.cluster)
        });
        copy_namespace(&member.cluster, "segment");

        let traffic = Traffic::on(&[coordinator.cluster.port(), member.cluster.port()]);
        let mut fleet = Self { traffic, member, coordinator, issued: Vec::new(), steps: 0 };
        fleet.after(|_| ());
        fleet
    }

    /// Takes a step, and then shows that both servers issue, from grants made since.
    fn after(&mut self, step: impl FnOnce(&Self)) {
        step(self);
        self.steps += 1;
        eprintln!("step {}", self.steps);
        let (coordinator, member) = (&self.coordinator.cluster, &self.member.cluster);
        self.traffic.wait_for_more(&[coordinator.port(), member.port()], 200);

        // A new namespace needs a new segment and its key, and a new layout needs a new lease.
        let [hidden, flake] = ["hidden", "flake"].map(|name| format!("{name}{}", self.steps));
        coordinator.session().run(&format!(
            r#"SELECT id_gen.register('{hidden}', 'CODE', audit => true), id_gen.register('{flake}', 'SNOWFLAKE',
                      options => '{{"layout": "epoch={} tick=10 time=39 sequence=8 worker=16"}}')"#,
            1_577_836_800_000 + self.steps * 1000
        ));
        copy_namespace(member, &hidden);
        let [mut here, mut there] = [coordinator, member].map(Cluster::session);
        for namespace in [&hidden, &flake] {
            let id = there.next_with_retries(namespace);
            assert_ne!(here.next_with_retries(namespace), id);
            let text: String = there.one(&format!("SELECT id_encode('{namespace}', {id})"));
            here.prints(&format!("SELECT id_decode('{namespace}', '{text}')"), &id.to_string());
        }

        for session in [&mut here, &mut there] {
            self.issued.extend(session.batch_of_each(2000));
            session.comes_to_print("SELECT * FROM id_gen.health WHERE status = 'critical'", "");
        }
    }

    fn assert_no_repeat(self) {
        assert_eq!(self.issued.len(), self.steps * 20_000);
        self.traffic.assert_no_repeat(&self.issued, &PASSING_STATES);
    }
}

/// A shard asks for the coordinator's namespaces, and a standby replays them.
fn copy_namespace(member: &Cluster, namespace: &str) {
    let mut session = member.session();
    if !session.one::<bool>("SELECT pg_is_in_recovery()") {
        eventually("the namespaces are copied", || {
            let outcome = session.try_run("SELECT id_gen.sync_namespaces()");
            outcome.inspect_err(|failure| assert!(PASSING_STATES.contains(&&*failure.state), "{failure:?}")).is_ok()
        });
    }
    session.poll(&format!("SELECT count(*) = 1 FROM id_gen.id_namespace WHERE namespace = '{namespace}'"));
}

#[test]
fn an_old_member_follows_a_new_coordinator_and_gets_its_keys() {
    for release in Release::compatible() {
        let coordinator = Cluster::start();
        let mut there = coordinator.session();
        there.register_granted();
        let member = release.start(|builder| {
            builder.set("id_gen.coordinator", &coordinator.conninfo()).set("id_gen.follow_coordinator", "on").start()
        });
        let mut here = member.cluster.session();
        here.batch_of_each(10);
        there.comes_to_print(
            "SELECT version, follows, is_silent FROM id_gen.members",
            &format!("{}|t|f", release.version),
        );

        let boundary: i64 = there.one("SELECT id_gen.rotate_key('code')");
        here.poll(&format!("SELECT id_next_int64('code') > {boundary}"));
        let text = format!("SELECT id_encode('code', {})", boundary + 1);
        here.prints(&text, &there.text(&text));
    }
}
