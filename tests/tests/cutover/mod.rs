//! Moving an authority to another database.

mod crashes;
mod handing_over;
mod runbook;
mod taking_over;

use id_gen_tests::{Builder, Cluster, Session};

const SETTING: &str = "id_gen.coordinator";
const HAND_OVER: &str = "SELECT id_gen.hand_over()";
const TAKE_OVER: &str = "SELECT id_gen.take_over()";
const RESUME: &str = "SELECT id_gen.resume()";
const SYNC: &str = "SELECT id_gen.sync_namespaces()";

fn builder() -> Builder {
    Cluster::builder().set("fsync", "off")
}

/// With every kind that needs a grant, the GAPLESS `invoice` and the ULID `draft`.
fn authority(builder: Builder) -> Cluster {
    let cluster = builder.start();
    cluster.session().register_granted().run(
        r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}'), id_gen.register('draft', 'ULID')"#,
    );
    cluster
}

fn member(conninfo: &str) -> Cluster {
    let cluster = builder().set(SETTING, conninfo).start();
    cluster.session().confirm(SYNC);
    cluster
}

/// Every call that issues, for the namespaces of `authority`.
#[track_caller]
fn assert_issues_nothing(session: &mut Session) {
    for call in [
        "id_next_int64('segment')",
        "id_next_string('code')",
        "id_next_string('serial')",
        "id_next_int64('snowflake')",
        "id_next_uuid('draft')",
        "id_next_batch_int64('segment', 5)",
        "id_next_int64('invoice', 'tenant')",
        "id_claim('segment', 'cart')",
        "id_consume_once('mail', 'late')",
        "id_gen.advance('segment', 5000000)",
    ] {
        session.fails(&format!("SELECT {call}"), "55000").says("handed over");
    }
}
