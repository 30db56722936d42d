//! What Citus's metadata says: whether this database is a worker, and how Citus reaches its coordinator.

use crate::pg::net::libpq::Options;
use crate::pg::{Local, Oid, Table, guc, invalidation, libpq, role, text};
use crate::registry::cache;
use crate::settings;
use id_gen_core::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::cell::Cell;
use std::ffi::CStr;

const CONNINFO: &CStr = c"citus.node_conninfo";
const COORDINATOR_GROUP: i32 = 0;
/// In `pg_dist_authinfo`.
const ANY_NODE: i32 = 0;

static IS_LOADED: Local<Cell<bool>> = Local::new(Cell::new(false));
static LOCAL_GROUP: Local<Cell<Oid>> = Local::new(Cell::new(Oid::INVALID));

/// Citus insists on being loaded first, so its settings exist by now.
pub fn listen_if_loaded() {
    IS_LOADED.set(guc::raw(CONNINFO).is_some());
    if IS_LOADED.get() {
        // Creating that extension adds schemas, and becoming a worker changes the table.
        invalidation::listen_to(invalidation::SCHEMAS, cache::invalidate);
        invalidation::listen_to_tables(|table| {
            if table == LOCAL_GROUP.get() {
                cache::invalidate();
            }
        });
    }
}

pub fn is_loaded() -> bool {
    IS_LOADED.get()
}

fn rows<T: DeserializeOwned>(table: &CStr) -> Result<Vec<T>> {
    Table::in_catalog(table)
        .map_or(Ok(Vec::new()), |table| table.scan(None, settings::wait_timeout_ms(), |row| row.parse()))
}

pub(super) fn is_worker() -> Result<bool> {
    let Some(table) = is_loaded().then(|| Table::in_catalog(c"pg_dist_local_group")).flatten() else {
        return Ok(false);
    };
    LOCAL_GROUP.set(table.0);
    let groups = table.scan(None, settings::wait_timeout_ms(), |row| row.get::<i32>(c"groupid"))?;
    Ok(groups.into_iter().any(|group| group > COORDINATOR_GROUP))
}

/// The options with which Citus's own background processes connect to the coordinator.
pub fn coordinator() -> Result<Options> {
    #[derive(Deserialize)]
    struct Node {
        nodeid: i32,
        groupid: i32,
        noderole: String,
        nodename: String,
        nodeport: i32,
    }
    #[derive(Deserialize)]
    struct Pool {
        nodeid: i32,
        poolinfo: String,
    }
    #[derive(Deserialize)]
    struct Login {
        nodeid: i32,
        rolename: String,
        authinfo: String,
    }
    let is_coordinator = |node: &Node| node.groupid == COORDINATOR_GROUP && node.noderole == "primary";
    let node = rows::<Node>(c"pg_dist_node")?.into_iter().find(is_coordinator).ok_or_else(|| {
        Error::wrong_state("this database is a Citus worker, and Citus's metadata names no coordinator",
            "On Citus's coordinator, call citus_set_coordinator_host with the host and port that the workers reach it at.",
        )
    })?;
    let owner = Table::in_catalog(c"pg_dist_node").and_then(Table::owner).map(role::name).unwrap_or_default();
    let pool = rows::<Pool>(c"pg_dist_poolinfo")?.into_iter().find(|pool| pool.nodeid == node.nodeid);
    let logins = rows::<Login>(c"pg_dist_authinfo")?;
    let login = [node.nodeid, ANY_NODE]
        .into_iter()
        .find_map(|nodeid| logins.iter().find(|login| login.nodeid == nodeid && login.rolename == owner));

    // Citus has checked each of these strings.
    let parse = |conninfo: &str| libpq::parse(&text::c_string(text::to_database(conninfo))).unwrap_or_default();
    let mut options = guc::raw(CONNINFO).and_then(|conninfo| libpq::parse(&conninfo)).unwrap_or_default();
    let mut address = pool.map(|pool| parse(&pool.poolinfo)).unwrap_or_default();
    let host = address.remove("host").unwrap_or_else(|| text::c_string(node.nodename));
    // A host in the setting is only the name that a certificate must have.
    options.insert(if options.contains_key("host") { "hostaddr" } else { "host" }.into(), host);
    options.insert("port".into(), text::c_string(node.nodeport.to_string()));
    options.insert("user".into(), text::c_string(text::to_database(&owner)));
    options.extend(address);
    options.extend(login.map(|login| parse(&login.authinfo)).unwrap_or_default());
    Ok(options)
}
