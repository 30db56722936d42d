//! Logical replication of every table.

use crate::setup::members::{SETTING, authority, member};
use id_gen_tests::{Cluster, assert_distinct};

#[test]
fn a_publication_for_all_tables_does_not_break_issuing() {
    let logical = || Cluster::builder().set("wal_level", "logical").set("id_gen.lease_ttl", "1s");
    let coordinator = authority(logical());
    let shard = member(logical(), &coordinator.conninfo());
    for server in [&coordinator, &shard] {
        server.session().run("CREATE PUBLICATION everything FOR ALL TABLES");
    }

    let mut issued = Vec::new();
    for server in [&coordinator, &shard] {
        let mut session = server.session();
        issued.extend(session.batch_of_each(5000));
        let renewed_at = session.text("SELECT max(heartbeat_at) FROM id_gen.id_worker");
        session.poll(&format!("SELECT max(heartbeat_at) > '{renewed_at}' FROM id_gen.id_worker"));
        session.confirm("SELECT id_gen.switch_worker()");
        session.confirm("SELECT id_gen.advance('segment', max(max_id) + 100000000) FROM id_gen.id_segment");
        issued.extend(session.batch_of_each(5000));

        session.run(r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}', audit => true)"#);
        assert_eq!(session.next_many("invoice", 2), [1, 2]);
        session
            .confirm("SELECT is_new FROM id_claim('segment', 'key')")
            .confirm("SELECT id_consume_once('mail', 'event')");
        for what in ["claims", "events", "log"] {
            session.confirm(&format!("SELECT id_gen.purge('{what}', '0') > 0"));
        }
        session.run("SELECT id_gen.purge('leases', '0')");
        session.run("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = 'invoice'");
        session.confirm("SELECT id_gen.forget('invoice')");
    }
    assert_distinct(&issued, 100_000);

    shard.configure(SETTING, "");
    shard.session().confirm("SELECT id_gen.detach()");
    for server in [&coordinator, &shard] {
        assert!(!server.log().contains("replica identity"));
    }
}
