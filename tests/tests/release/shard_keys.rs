//! 0.1.0 does not know a layout's shard field.

use id_gen_tests::{Builder, Cluster, Release, eventually};

const REGISTER: &str =
    r#"SELECT id_gen.register('order', 'SNOWFLAKE', options => '{"layout": "time=41 worker=5 sequence=10 shard=4"}')"#;
const NEXT: &str = "SELECT id_next_in_shard('order', 21) % 16";

#[test]
fn a_member_says_to_upgrade_a_coordinator_that_lacks_the_shard_field() {
    for release in Release::all().iter().filter(|release| release.version == "0.1.0") {
        let coordinator = release.start(Builder::start);
        coordinator
            .cluster
            .session()
            .run("SELECT id_gen.register('flake', 'SNOWFLAKE'); CREATE TABLE orders (id bigint)");
        let member = Cluster::builder().set("id_gen.coordinator", &coordinator.cluster.conninfo()).start();
        let mut session = member.session();
        session.run("SELECT id_gen.sync_namespaces()").run(REGISTER);
        for sql in [NEXT, "SELECT id_gen.switch_worker()"] {
            session.fails(sql, "55000").says("shard").says("Upgrade id_gen on the coordinator");
        }
        session.next_with_retries("flake");

        // The new library is enough, and 0.1.0's adopt makes no DEFAULT that cannot issue.
        coordinator.upgrade_library();
        coordinator.cluster.session().run(REGISTER).fails("SELECT id_gen.adopt('orders', 'id', 'order')", "42809");
        eventually("the member issues", || session.try_text(NEXT).is_ok_and(|shard| shard == "5"));
        coordinator.update_extension();
        coordinator.cluster.session().run("CREATE ROLE app; SET ROLE app").prints(NEXT, "5");

        let old_member =
            release.start(|builder| builder.set("id_gen.coordinator", &coordinator.cluster.conninfo()).start());
        old_member.cluster.session().confirm("SELECT id_gen.sync_namespaces()").next_fails("order", "55000");
    }
}
