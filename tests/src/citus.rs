//! Citus's metadata without Citus: the columns that id_gen reads, in tables of the same names.

use crate::session::Session;

impl Session {
    /// The server needs a value for `citus.node_conninfo` at its start.
    #[track_caller]
    pub fn imitate_citus_worker(&mut self) -> &mut Self {
        self.run(
            "SET allow_system_table_mods = on;
             CREATE SCHEMA citus;
             CREATE TABLE pg_catalog.pg_dist_local_group AS SELECT 1 AS groupid;
             CREATE TABLE pg_catalog.pg_dist_node (nodeid int, groupid int, nodename text, nodeport int, noderole text);
             CREATE TABLE pg_catalog.pg_dist_authinfo (nodeid int, rolename name, authinfo text);
             CREATE TABLE pg_catalog.pg_dist_poolinfo (nodeid int, poolinfo text);
             RESET allow_system_table_mods",
        )
    }

    #[track_caller]
    pub fn name_citus_coordinator(&mut self, port: u16) -> &mut Self {
        self.run(&format!("INSERT INTO pg_dist_node VALUES (7, 0, '127.0.0.1', {port}, 'primary')"))
    }
}
