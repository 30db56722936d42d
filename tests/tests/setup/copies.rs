//! Migrated databases, and dumps to load into them.

use id_gen_tests::{Builder, Cluster, Session, coordinator_among, run};
use std::path::{Path, PathBuf};

/// A CODE of digits passes over no counter.
pub const MIGRATION: &str = r#"
    CREATE EXTENSION id_gen;
    SELECT id_gen.register('sku', 'SEGMENT', start_value => 100), id_gen.register('coupon', 'CODE', options => '{"alphabet": "digits", "length": 18}'),
           id_gen.register('pay', 'SERIAL', options => '{"period": "year", "width": 12}'),
           id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}'),
           id_gen.register('order', 'BUSINESS', options => '{"layout": "js53"}'), id_gen.register('flake', 'SNOWFLAKE');
    CREATE TABLE item (id bigint PRIMARY KEY DEFAULT id_next_int64('sku'))"#;

pub const KEYS: &str = "SELECT namespace, id_gen.unwrap_key(key) FROM id_gen.id_key ORDER BY 1";

pub fn server() -> Builder {
    Cluster::builder().set("fsync", "off").without_extension()
}

pub fn migrated(cluster: &Cluster, database: &str) -> Session {
    let mut session = cluster.new_database(database, "");
    session.run(MIGRATION);
    session
}

/// A standby that takes its grants from its primary.
pub fn standby_of(primary: &Cluster) -> Cluster {
    Cluster::builder().set("id_gen.coordinator", &coordinator_among(&[primary.port()])).standby_of(primary)
}

pub fn wait_for_replay(primary: &mut Session, standby: &mut Session) {
    let position = primary.text("SELECT pg_current_wal_flush_lsn()");
    standby.poll(&format!("SELECT pg_last_wal_replay_lsn() >= '{position}'"));
}

pub fn dump(cluster: &Cluster, database: &str, options: &[&str]) -> PathBuf {
    let file = cluster.directory().join(format!("{database}{}.dump", options.concat()));
    run(cluster.tool("pg_dump").args([database, "--data-only", "-f"]).arg(&file).args(options));
    file
}

/// Runs a script up to its first error, which it returns in full.
pub fn load(cluster: &Cluster, database: &str, script: &Path, options: &[&str]) -> Result<(), String> {
    let mut psql = cluster.tool("psql");
    psql.args(["-X", "-v", "ON_ERROR_STOP=1", "-v", "VERBOSITY=verbose", "-d", database]).args(options);
    let output = psql.arg("-f").arg(script).output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

/// The rows of some of id_gen's tables as INSERTs, for a session to load.
pub fn inserts(cluster: &Cluster, database: &str, tables: &[&str]) -> String {
    let script = run(cluster.tool("pg_dump").args([database, "--data-only", "--inserts"]));
    let rows_of = |table| {
        let start = format!("INSERT INTO id_gen.{table} ");
        script.lines().filter(move |line| line.starts_with(&start))
    };
    tables.iter().flat_map(rows_of).collect::<Vec<_>>().join("\n")
}
