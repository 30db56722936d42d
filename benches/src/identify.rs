//! Finding a text's namespace.

use crate::Plan;
use crate::crowd::Crowd;
use crate::measure::medians;
use crate::report::Target::AtLeast;
use crate::report::{Report, cost};
use id_gen_tests::Cluster;

pub fn among_namespaces(plan: &Plan, cluster: &Cluster, report: &mut Report) {
    let (second, rows) = (crate::start_server(plan.scale), 20_000 * plan.scale);
    let mut rivals = [(cluster, 1000), (&second, 10)].map(|(cluster, count)| {
        let mut session = cluster.session();
        session.run(&format!(
            "SELECT id_gen.register('shop.n' || n, 'CODE', prefix => 'C' || translate(n::text, '0123456789', 'ABCDEFGHJK'))
             FROM generate_series(1, {count}) n"
        ));
        session.run(&format!(
            "CREATE TABLE typed AS SELECT id_encode('shop.n' || n % {count} + 1, n) AS text FROM generate_series(1, {}) n",
            rows / plan.clients
        ));
        Crowd::of(cluster, plan.clients)
    });
    let sql = "SELECT count(*) FROM typed, id_identify(text) WHERE namespace LIKE 'shop.%'";
    let costs = medians(plan.rounds, &mut rivals, |crowd| crowd.ns_each(rows, |_| sql.into()));
    report.compare(
        "id_identify among 1,000 prefixed namespaces",
        cost(costs[0], "ns"),
        "among 10",
        costs[1],
        AtLeast(0.5),
    );
}
