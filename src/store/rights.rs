//! Who is an admin. Its grants are the only record of that.

use super::{exists, row};
use crate::pg::{Oid, role};
use id_gen_core::{Error, Result, SqlState};

pub fn is_admin(role: Oid) -> Result<bool> {
    exists("SELECT WHERE has_function_privilege($1, 'id_gen.advance(text, bigint, text)', 'EXECUTE')", &[&role])
}

/// A role that has `grant_member`, unless a standby is connected, which needs that right too.
pub fn member_role() -> Result<Option<String>> {
    let sql = "SELECT grantee::regrole::text FROM pg_proc, aclexplode(proacl)
               WHERE oid = 'id_gen._serve'::regproc AND grantee <> proowner
                 AND NOT EXISTS (SELECT FROM pg_stat_replication JOIN pg_stat_activity USING (pid) WHERE datid IS NULL)
               ORDER BY 1 LIMIT 1";
    row(sql, &[], |row| row.value())
}

fn require(is_allowed: bool, function: &str, hint: &str) -> Result<()> {
    let refusal = || Error::new(SqlState::NO_PRIVILEGE, format!("permission denied for function {function}"), hint);
    is_allowed.then_some(()).ok_or_else(refusal)
}

/// For a function that is open to all, since a dump of an earlier release could not grant it.
pub fn require_admin(function: &str) -> Result<()> {
    require(is_admin(role::current())?, function, "A superuser can allow it with id_gen.grant_admin.")
}

/// For a function that gives out keys. Whoever may read their table may dump them.
pub fn require_backup(function: &str) -> Result<()> {
    let sql = "SELECT WHERE has_table_privilege($1, 'id_gen.id_key', 'SELECT')";
    require(exists(sql, &[&role::current()])?, function, "A superuser can allow it with id_gen.grant_backup.")
}

/// Whatever EXECUTE grants say.
pub fn require_superuser(function: &str) -> Result<()> {
    require(role::is_superuser(), function, "Call it as a superuser.")
}
