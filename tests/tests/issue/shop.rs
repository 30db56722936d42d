//! The example shop runs, and leaves the rows that it tells of.

use id_gen_tests::{Cluster, project_root, run};
use std::fs::File;

#[test]
fn the_example_shop_runs_from_draft_to_invoice() {
    let cluster = Cluster::builder().without_extension().start();
    // Through standard input, as the server's user may not be able to read the checkout.
    let script = File::open(project_root().join("examples/shop.sql")).unwrap();
    let output = run(cluster.tool("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-f", "-"]).stdin(script));

    let mut session = cluster.session();
    for (query, expected) in [
        ("sku_id, colour, id ~ '^draft_' FROM drafts ORDER BY id", "30001|black|t\n30002|mint|t\n30003|white|t"),
        ("count(*) FROM inspected WHERE staging ~ '^staging_' AND quality_check ~ '^qc_'", "3"),
        (
            "product_id, item_id, skus.id, colour FROM skus JOIN items ON items.id = item_id ORDER BY 3",
            "20001|10001|30001|black\n20001|10001|30003|white\n20001|10002|30004|steel",
        ),
        (
            "customer, sku_id, cents, order_no = id_encode('trade.order', id) FROM orders ORDER BY id",
            "customer-1|30001|4400|t\ncustomer-2|30004|6100|t\ncustomer-2|30003|5200|t",
        ),
        ("* FROM inventory ORDER BY key", "inv:sku:30001:global|9\ninv:sku:30003:global|9\ninv:sku:30004:global|9"),
        ("count(*), sum(cents) FROM payments WHERE (order_no_parse(payment_no)).prefix = 'PAY'", "3|15700"),
        ("(order_no_parse(refund_no)).prefix, cents FROM refunds", "REF|4400"),
        ("count(*), count(DISTINCT order_id) FROM parcels JOIN outbox USING (order_id)", "3|3"),
        ("seller, right(invoice_no, 6) FROM invoices ORDER BY 1, 2", "north|000001\nnorth|000002\nsouth|000001"),
        ("count(*) FROM id_gen.id_issue_log WHERE issue_type = 'SUCCESS'", "4"),
        ("is_new FROM checkout('customer-2', 'request-1', 30004)", "f"),
    ] {
        session.prints(&format!("SELECT {query}"), expected);
    }
    session.fails("SELECT checkout('customer-2', 'request-1', 30001)", "23P01");

    for ids in [
        "id FROM drafts",
        "id FROM stagings",
        "id FROM quality_checks",
        "code FROM coupons",
        "order_no FROM orders",
        "payment_no FROM payments",
        "refund_no FROM refunds",
        "id FROM outbox",
        "parcel_no FROM parcels",
        "invoice_no FROM invoices",
    ] {
        for id in session.text(&format!("SELECT {ids}")).lines() {
            assert!(output.contains(id), "{id} is not in {output}");
        }
    }
}
