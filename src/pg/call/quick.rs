//! Entry points that try to answer without pgrx's guard.

use super::plain::Plain;
use super::{Argument, Returned, enter};
use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo};

/// Defines a function that first tries `$quick`, outside pgrx's guard, by one of the `enter_quickly` functions.
///
/// `$quick` must not panic, nor call anything that can raise an error.
macro_rules! quick_sql_function {
    ($name:ident, $enter:ident, $quick:expr, $full:expr) => {
        #[unsafe(export_name = concat!("id_gen_", stringify!($name)))]
        unsafe extern "C-unwind" fn $name(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
            // SAFETY: PostgreSQL calls this, with the arguments that `$enter` expects.
            unsafe { $crate::pg::call::quick::$enter(info, $quick, $full) }
        }
        $crate::pg::call::version_1!($name);
    };
}
pub(crate) use quick_sql_function;

// Without pgrx's guard, which would cost more than the rest of a quick call.
unsafe extern "C-unwind" {
    fn AcceptInvalidationMessages();
    fn palloc(size: usize) -> *mut u8;
}

/// # Safety
/// As for `enter`, and the only argument is a `text` that is not NULL.
#[inline(always)]
pub unsafe fn enter_quickly<T: Plain + Returned + Default>(
    info: FunctionCallInfo,
    quick: impl FnOnce(&Site, &mut T) -> Option<()>,
    full: fn(&str) -> Result<T>,
) -> Datum {
    // SAFETY: by the contract above. No value with a `Drop` is alive while PostgreSQL is called.
    unsafe {
        // The only way that an open transaction hears of a change; a flag test when there is none.
        AcceptInvalidationMessages();
        // Filled in place, as moving a `Text` would copy all its room.
        let mut value = T::default();
        if quick(&Site(info), &mut value).is_some() {
            return value.datum(|size| palloc(size));
        }
        enter(info, |call| full(&String::read(call, "namespace")?))
    }
}

/// # Safety
/// As for `enter`, and the arguments are a `text` and a `bigint`.
#[inline(always)]
pub unsafe fn enter_quickly_with_key(
    info: FunctionCallInfo,
    quick: impl FnOnce(&Site, i64) -> Option<i64>,
    full: fn(&str, Result<i64>) -> Result<i64>,
) -> Datum {
    // SAFETY: as in `enter_quickly`. A `Site` is made only for a `text` that is not NULL.
    unsafe {
        AcceptInvalidationMessages();
        if let [namespace, key] = (*info).args.as_slice(2)
            && !(namespace.isnull || key.isnull)
            && let Some(id) = quick(&Site(info), key.value.value() as i64)
        {
            return id.datum(|size| palloc(size));
        }
        enter(info, |call| {
            let (namespace, key) = (Option::<String>::read(call, "namespace")?, i64::read(call, "key"));
            namespace.map(|namespace| full(&namespace, key)).transpose()
        })
    }
}

/// The place in a query where a function is being called, with a `text` as its first argument.
pub struct Site(FunctionCallInfo);

impl Site {
    /// Runs the listeners for what has been committed since the call began. Nothing may be borrowed meanwhile.
    #[inline(always)]
    pub fn hear_changes(&self) {
        // SAFETY: as at the start of `enter_quickly`, whose frame this is inlined in.
        unsafe { AcceptInvalidationMessages() }
    }

    /// None if the argument is compressed or stored apart.
    #[inline(always)]
    pub fn argument(&self) -> Option<&[u8]> {
        // SAFETY: the argument is a `text` that is not NULL, and lasts for the call.
        unsafe {
            let text = (*(*self.0).args.as_ptr()).value.cast_mut_ptr::<pg_sys::varlena>();
            let is_plain = !pgrx::varlena::varatt_is_1b_e(text) && !pgrx::varlena::varatt_is_4b_c(text);
            is_plain.then(|| pgrx::varlena::varlena_to_byte_slice(text))
        }
    }

    /// What `remember` has kept; otherwise 0.
    #[inline(always)]
    pub fn memo(&self) -> usize {
        // SAFETY: a direct call from C has no `flinfo`.
        unsafe { (*self.0).flinfo.as_ref() }.map_or(0, |function| function.fn_extra.addr())
    }

    /// Keeps a number for the later calls from this place, if that argument is a constant.
    #[inline(always)]
    pub fn remember(&self, memo: usize) {
        // SAFETY: each node's tag is checked before it is read, and so is the length of the list.
        unsafe {
            let Some(function) = (*self.0).flinfo.as_mut() else { return };
            if function.fn_expr.as_ref().is_some_and(|node| node.type_ == pg_sys::NodeTag::T_FuncExpr)
                && let call = &*function.fn_expr.cast::<pg_sys::FuncExpr>()
                && call.funcid == function.fn_oid
                && let Some(arguments) = call.args.as_ref().filter(|arguments| arguments.length >= 1)
                && (*(*arguments.elements).ptr_value.cast::<pg_sys::Node>()).type_ == pg_sys::NodeTag::T_Const
            {
                function.fn_extra = std::ptr::without_provenance_mut(memo);
            }
        }
    }
}
