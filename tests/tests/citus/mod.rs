//! A Citus coordinator and its workers. `make test-citus` runs these, where Citus is installed.

mod columns;
mod issuing;
mod topology;

use id_gen_tests::{Cluster, Session};

struct Citus {
    workers: Vec<Cluster>,
    coordinator: Cluster,
}

impl Citus {
    /// With two workers, and id_gen created on the coordinator alone.
    fn start() -> Self {
        let mut citus = Self::without_coordinator_in_metadata();
        citus.name_coordinator();
        (0..2).for_each(|_| citus.add_worker());
        citus.session().run("CREATE EXTENSION id_gen").register_granted();
        citus
    }

    fn without_coordinator_in_metadata() -> Self {
        Self { coordinator: Cluster::builder().start_with_citus(), workers: Vec::new() }
    }

    fn name_coordinator(&self) {
        self.session().run(&format!("SELECT citus_set_coordinator_host('127.0.0.1', {})", self.coordinator.port()));
    }

    fn add_worker(&mut self) {
        let worker = Cluster::builder().start_with_citus();
        self.session().run(&format!("SELECT citus_add_node('127.0.0.1', {})", worker.port()));
        self.workers.push(worker);
    }

    fn session(&self) -> Session {
        self.coordinator.session()
    }

    fn nodes(&self) -> impl Iterator<Item = &Cluster> {
        std::iter::once(&self.coordinator).chain(&self.workers)
    }
}
