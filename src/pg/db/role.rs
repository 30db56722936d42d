//! Who is calling, and acting as someone else, which pgrx does not wrap.

use super::guc;
use crate::pg::text;
use pgrx::pg_sys::{self, Oid};
use std::ffi::c_int;

// Without pgrx's guard, for the quick path. It only reads a variable.
unsafe extern "C" {
    safe fn GetUserId() -> Oid;
}

/// `current_user`.
#[inline]
pub fn current() -> Oid {
    GetUserId()
}

/// The session's role, looking through SECURITY DEFINER functions.
pub fn outer() -> Oid {
    // SAFETY: reads a variable.
    unsafe { pg_sys::GetOuterUserId() }
}

pub fn is_superuser() -> bool {
    // SAFETY: it reads the catalog, which needs the transaction that is checked for.
    unsafe { pg_sys::IsTransactionState() && pg_sys::superuser() }
}

pub fn name(role: Oid) -> String {
    // SAFETY: the result is null or a C string.
    unsafe { text::from_c(pg_sys::GetUserNameFromId(role, true)) }.unwrap_or_default()
}

/// The same, for a log: the name may have been given in a database of another encoding.
pub fn label(role: Oid) -> String {
    // SAFETY: as above.
    unsafe { text::label_from_c(pg_sys::GetUserNameFromId(role, true)) }.unwrap_or_default()
}

pub fn find(name: &str) -> Option<Oid> {
    // SAFETY: the argument is a C string.
    Some(unsafe { pg_sys::get_role_oid(text::c_string(text::to_database(name)).as_ptr(), true) })
        .filter(|role| *role != Oid::INVALID)
}

/// A superuser is a member of every role, even of one that does not exist.
pub fn is_member_of(member: Oid, name: &str) -> bool {
    // SAFETY: no precondition.
    (unsafe { pg_sys::superuser_arg(member) }) || find(name).is_some_and(|role| can_act_as(member, role))
}

pub fn has_rights_of(role: Oid) -> bool {
    // SAFETY: no precondition.
    unsafe { pg_sys::has_privs_of_role(current(), role) }
}

#[cfg(any(feature = "pg14", feature = "pg15"))]
fn can_act_as(member: Oid, role: Oid) -> bool {
    // SAFETY: no precondition.
    unsafe { pg_sys::is_member_of_role(member, role) }
}

/// A grant may withhold both the role's rights and SET ROLE, and then it opens nothing.
#[cfg(not(any(feature = "pg14", feature = "pg15")))]
fn can_act_as(member: Oid, role: Oid) -> bool {
    // SAFETY: no precondition.
    unsafe { pg_sys::has_privs_of_role(member, role) || pg_sys::member_can_set_role(member, role) }
}

/// Runs `body` with a table owner's rights and a safe `search_path`, as VACUUM does: whatever code
/// the table brings with it gains nothing. If `body` raises an error, the rollback restores the user.
pub fn acting_as<T>(owner: Oid, body: impl FnOnce() -> T) -> T {
    const RESTRICTED: u32 =
        pg_sys::SECURITY_LOCAL_USERID_CHANGE | pg_sys::SECURITY_RESTRICTED_OPERATION | pg_sys::SECURITY_NOFORCE_RLS;
    let (mut user, mut context) = (Oid::INVALID, 0);
    // SAFETY: they read and set two variables.
    unsafe {
        pg_sys::GetUserIdAndSecContext(&mut user, &mut context);
        pg_sys::SetUserIdAndSecContext(owner, context | RESTRICTED as c_int);
    }
    let result = guc::with_setting(c"search_path", c"pg_catalog, pg_temp", body);
    // SAFETY: as above.
    unsafe { pg_sys::SetUserIdAndSecContext(user, context) };
    result
}
