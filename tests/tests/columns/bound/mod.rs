//! Columns that `id_gen.number_column` binds to a GAPLESS namespace.

mod binding;
mod children;
mod crossings;
mod formats;
mod keeping;
mod random;
mod series;
mod spending;

use id_gen_tests::{Cluster, Session};

const REGISTER: &str =
    r#"SELECT id_gen.register('inv', 'GAPLESS', options => '{"period": "never", "format": "INV-{n}"}')"#;
const TABLE: &str = "CREATE TABLE invoice (id int PRIMARY KEY, number text UNIQUE, status text DEFAULT 'posted')";
const BIND: &str = "SELECT id_gen.number_column('invoice', 'number', 'inv', condition => $$NEW.status <> 'draft'$$)";
const NUMBERS: &str = "SELECT string_agg(concat(id, ':', number), ' ' ORDER BY id) FROM invoice";
const COUNTER: &str = "SELECT coalesce(sum(last_value), 0) FROM id_gen.id_counter";
const PROBLEMS: &str = "SELECT check_name FROM id_gen.health WHERE status <> 'ok'";

/// `bill` has a series for each tenant and year, and a partition for its drafts, with its columns in another order.
const BILLS: &str = r#"
    SELECT id_gen.register('bill', 'GAPLESS', options => '{"period": "year", "format": "{scope}/{yyyy}/{n}"}');
    CREATE TABLE bill (id int, tenant text, day date, status text DEFAULT 'posted', number text, PRIMARY KEY (id, status))
        PARTITION BY LIST (status);
    CREATE TABLE bill_drafts (number text, status text NOT NULL, day date, tenant text, id int NOT NULL);
    ALTER TABLE bill ATTACH PARTITION bill_drafts FOR VALUES IN ('draft');
    CREATE TABLE bill_posted PARTITION OF bill FOR VALUES IN ('posted');
    SELECT id_gen.number_column('bill', 'number', 'bill', 'tenant', 'day', $$NEW.status <> 'draft'$$);
    CREATE TABLE bill_others PARTITION OF bill DEFAULT"#;

fn registered() -> (Cluster, Session) {
    let cluster = Cluster::builder().set("max_prepared_transactions", "8").set("fsync", "off").start();
    let mut session = cluster.session();
    session.run(REGISTER).run(TABLE);
    (cluster, session)
}

fn bound() -> (Cluster, Session) {
    let (cluster, mut session) = registered();
    session.confirm(BIND);
    (cluster, session)
}

/// A role that may only write `invoice`.
fn clerk(cluster: &Cluster) -> Session {
    cluster.session().run("CREATE ROLE clerk LOGIN; GRANT ALL ON invoice TO clerk");
    cluster.session_as("clerk", "postgres")
}
