//! The servers: a coordinator, its synchronous standby, and two shards.

use id_gen_tests::{Cluster, Proxy, coordinator_among};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};

/// The first two take turns as the coordinator.
pub const NAMES: [&str; 4] = ["north", "south", "east", "west"];
/// Only these get clock steps, as libfaketime slows every reading of the clock.
pub const FAKE_CLOCKS: [usize; 2] = [1, 3];

pub struct Fleet {
    pub servers: [Cluster; 4],
    /// The ways to the first two servers: one pair that those two share, and one for each shard.
    links: [[Proxy; 2]; 3],
    pub coordinator: usize,
    /// The coordinator, but for a shard that has taken over from it.
    pub authority: Arc<AtomicUsize>,
    /// Held by the first two servers' clients for each statement, and by whoever drops the extension there.
    pub maintenance: Arc<RwLock<()>>,
}

impl Fleet {
    pub fn start(failover_skip: Option<u64>, commit: &str) -> Self {
        let builder = || {
            let builder = failover_skip
                .iter()
                .fold(Cluster::builder(), |builder, skip| builder.set("id_gen.failover_skip", &skip.to_string()));
            builder
                .set("synchronous_commit", commit)
                .set("id_gen.lease_ttl", "2s")
                .set("id_gen.wait_timeout", "300ms")
                // Leaves WAL that nobody has flushed in memory, where kill -9 loses it.
                .set("wal_writer_delay", "10s")
                // kill -9 spares the kernel's cache, so fsync would only slow each recovery.
                .set("fsync", "off")
                .set("wal_retrieve_retry_interval", "100ms")
                .set("wal_keep_size", "256MB")
        };
        let north = builder().start();
        north.session().register_granted().run(crate::writer::REGISTER);
        north.session().run("SELECT id_gen.register('segment', 'SEGMENT', cache => 20)");
        north.configure("synchronous_standby_names", "*");
        let south = Cluster::builder().fake_clock().standby_of(&north);
        let links = [(); 3].map(|()| [&north, &south].map(|server| Proxy::to(server.port())));
        let servers = [north, south, builder().start(), builder().fake_clock().start()];

        let fleet = Self { servers, links, coordinator: 0, authority: Arc::default(), maintenance: Arc::default() };
        (0..NAMES.len()).for_each(|server| fleet.point_at_the_pair(server));
        for shard in &fleet.servers[2..] {
            shard.session().confirm("SELECT id_gen.sync_namespaces()");
        }
        fleet
    }

    pub fn point_at_the_pair(&self, server: usize) {
        let ports = self.links_of(server).each_ref().map(Proxy::port);
        self.servers[server].configure("id_gen.coordinator", &coordinator_among(&ports));
    }

    pub fn links_of(&self, server: usize) -> &[Proxy; 2] {
        &self.links[server.saturating_sub(1)]
    }

    pub fn standby(&self) -> usize {
        1 - self.coordinator
    }

    /// Such as `north (coordinator)`.
    pub fn describe(&self, server: usize) -> String {
        let role = match server {
            _ if server == self.coordinator => "coordinator",
            _ if server == self.standby() => "standby",
            _ => "shard",
        };
        format!("{} ({role})", NAMES[server])
    }

    /// Kills the coordinator, promotes its standby, and makes the one a standby of the other.
    pub fn fail_over(&mut self) {
        let (old, new) = (&self.servers[self.coordinator], &self.servers[self.standby()]);
        old.kill();
        new.promote();
        old.rebuild_as_standby_of(new);
        self.coordinator = self.standby();
        self.authority.store(self.coordinator, SeqCst);
    }
}
