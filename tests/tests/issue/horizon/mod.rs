//! `id_horizon`, and UUIDs for a given time.

mod backfill;
mod holding;
mod random;
mod servers;
mod snapshots;

use id_gen_tests::{Builder, Cluster, Session};

const HORIZON: &str = "SELECT id_horizon('outbox')";
const INSERT: &str = "INSERT INTO outbox DEFAULT VALUES";
const POLL: &str = "SELECT string_agg(id::text, ' ' ORDER BY id) FROM outbox WHERE id <= id_horizon('outbox')";

fn builder() -> Builder {
    Cluster::builder().set("max_prepared_transactions", "2").set("fsync", "off")
}

fn with_outbox(builder: Builder) -> (Cluster, Session) {
    let cluster = builder.start();
    let mut session = cluster.session();
    session.run("SELECT id_gen.register('outbox', 'SEGMENT'), id_gen.register('other', 'SEGMENT')");
    session.run("CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT id_next_int64('outbox'))");
    (cluster, session)
}
