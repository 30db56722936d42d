//! SQL-callable functions: their entry points, arguments and results.

use super::report;
use super::value::{FromSql, ToSql};
use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo};

/// Defines functions that `sql/` declares as `LANGUAGE c`, with arguments of the matching types.
/// Each symbol is the name after `id_gen_`, as all of a server's libraries share one name space.
macro_rules! sql_functions {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> Result<$result:ty> $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(export_name = concat!("id_gen_", stringify!($name)))]
        unsafe extern "C-unwind" fn $name(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
            fn body($($argument: $type),*) -> id_gen_core::Result<$result> $body
            // SAFETY: PostgreSQL calls this, with the arguments of the function's SQL declaration.
            unsafe { $crate::pg::call::enter(info, |_call| body($(_call.next(stringify!($argument))?),*)) }
        }
        $crate::pg::call::version_1!($name);
    )*};
}

/// Tells PostgreSQL which calling convention a function has.
macro_rules! version_1 {
    ($name:ident) => {
        const _: () = {
            #[unsafe(export_name = concat!("pg_finfo_id_gen_", stringify!($name)))]
            extern "C" fn info() -> &'static pgrx::pg_sys::Pg_finfo_record {
                &pgrx::pg_sys::Pg_finfo_record { api_version: 1 }
            }
        };
    };
}

/// Defines a function of one `text` that first tries `$quick`, outside pgrx's guard.
///
/// `$quick` must not panic, nor call anything that can raise an error.
macro_rules! quick_sql_function {
    ($name:ident, $quick:expr, $full:expr) => {
        #[unsafe(export_name = concat!("id_gen_", stringify!($name)))]
        unsafe extern "C-unwind" fn $name(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
            // SAFETY: PostgreSQL calls this, with one `text` that is not NULL.
            unsafe { $crate::pg::call::enter_quickly(info, $quick, $full) }
        }
        $crate::pg::call::version_1!($name);
    };
}

pub(crate) use {quick_sql_function, sql_functions, version_1};

// Without pgrx's guard, which would cost more than the rest of a quick call.
unsafe extern "C-unwind" {
    fn AcceptInvalidationMessages();
    fn palloc(size: usize) -> *mut u8;
}

pub struct Call {
    info: FunctionCallInfo,
    next_index: usize,
}

impl Call {
    /// # Safety
    /// The function's next argument has the SQL type that `T` reads.
    pub unsafe fn next<T: FromSql>(&mut self, name: &str) -> Result<T> {
        self.next_index += 1;
        // SAFETY: by the contract above.
        unsafe {
            let argument = *(*self.info).args.as_ptr().add(self.next_index - 1);
            T::from_nullable((!argument.isnull).then_some(argument.value), name)
        }
    }
}

/// # Safety
/// `info` is that of a call from PostgreSQL, which expects a `T`; the caller owns nothing with a `Drop`.
#[inline(never)]
pub unsafe fn enter<T: Returned>(info: FunctionCallInfo, body: impl FnOnce(&mut Call) -> Result<T>) -> Datum {
    // SAFETY: by the contract above.
    unsafe {
        let result = report::at_boundary(|| Ok(body(&mut Call { info, next_index: 0 })?.into_result(info)));
        (*info).isnull = result.is_none();
        result.unwrap_or(Datum::null())
    }
}

/// # Safety
/// As for `enter`, and the only argument is a `text` that is not NULL.
#[inline(always)]
pub unsafe fn enter_quickly<T: Quick + Returned>(
    info: FunctionCallInfo,
    quick: impl FnOnce(&Site) -> Option<T>,
    full: fn(&str) -> Result<T>,
) -> Datum {
    // SAFETY: by the contract above. No value with a `Drop` is alive while PostgreSQL is called.
    unsafe {
        // The only way that an open transaction hears of a change; a flag test when there is none.
        AcceptInvalidationMessages();
        if let Some(value) = quick(&Site(info)) {
            return value.datum(|size| palloc(size));
        }
        enter(info, |call| full(&call.next::<String>("namespace")?))
    }
}

/// The place in a query where a function of one `text` is being called.
pub struct Site(FunctionCallInfo);

impl Site {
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

    /// Keeps a number for the later calls from this place, if its argument is a constant.
    #[inline(always)]
    pub fn remember(&self, memo: usize) {
        // SAFETY: each node's tag is checked before it is read, and a call has one argument in its list.
        unsafe {
            let Some(function) = (*self.0).flinfo.as_mut() else { return };
            if function.fn_expr.as_ref().is_some_and(|node| node.type_ == pg_sys::NodeTag::T_FuncExpr)
                && let call = &*function.fn_expr.cast::<pg_sys::FuncExpr>()
                && call.funcid == function.fn_oid
                && let Some(arguments) = call.args.as_ref().filter(|arguments| arguments.length == 1)
                && (*(*arguments.elements).ptr_value.cast::<pg_sys::Node>()).type_ == pg_sys::NodeTag::T_Const
            {
                function.fn_extra = std::ptr::without_provenance_mut(memo);
            }
        }
    }
}

/// A result that needs nothing of PostgreSQL but memory.
pub trait Quick: Copy {
    /// # Safety
    /// `allocate` returns that many bytes, aligned as `palloc` does.
    unsafe fn datum(&self, allocate: impl FnOnce(usize) -> *mut u8) -> Datum;
}

impl Quick for i64 {
    unsafe fn datum(&self, _: impl FnOnce(usize) -> *mut u8) -> Datum {
        Datum::from(*self)
    }
}

/// A `uuid`.
impl Quick for u128 {
    unsafe fn datum(&self, allocate: impl FnOnce(usize) -> *mut u8) -> Datum {
        let uuid = allocate(16).cast::<[u8; 16]>();
        // SAFETY: just allocated.
        unsafe { uuid.write(self.to_be_bytes()) };
        uuid.into()
    }
}

/// ASCII, and so the same in every database encoding.
impl Quick for id_gen_core::text::Text {
    unsafe fn datum(&self, allocate: impl FnOnce(usize) -> *mut u8) -> Datum {
        let size = pg_sys::VARHDRSZ + self.len();
        let text = allocate(size);
        // SAFETY: just allocated, with room for the header and the bytes.
        unsafe {
            pgrx::varlena::set_varsize_4b(text.cast(), size as i32);
            text.add(pg_sys::VARHDRSZ).copy_from_nonoverlapping(self.as_ptr(), self.len());
        }
        text.into()
    }
}

pub trait Returned {
    /// # Safety
    /// `info` is that of a call that expects this type.
    unsafe fn into_result(self, info: FunctionCallInfo) -> Option<Datum>;
}

impl<T: ToSql> Returned for T {
    unsafe fn into_result(self, _: FunctionCallInfo) -> Option<Datum> {
        self.to_sql()
    }
}

/// The OUT arguments of a function, or NULL.
pub struct Record(Option<Vec<Option<Datum>>>);

impl Record {
    pub const NULL: Self = Self(None);

    pub fn new(fields: &[&dyn ToSql]) -> Self {
        Self(Some(fields.iter().map(|field| field.to_sql()).collect()))
    }
}

impl Returned for Record {
    unsafe fn into_result(self, info: FunctionCallInfo) -> Option<Datum> {
        let (mut values, mut nulls): (Vec<_>, Vec<_>) =
            self.0?.iter().map(|field| (field.unwrap_or(Datum::null()), field.is_none())).unzip();
        // SAFETY: the description is kept on the call site, in its memory context, and has as many fields.
        unsafe {
            let site = (*info).flinfo;
            if (*site).fn_extra.is_null() {
                let mut description = std::ptr::null_mut();
                pg_sys::get_call_result_type(info, std::ptr::null_mut(), &mut description);
                let caller_context = pg_sys::MemoryContextSwitchTo((*site).fn_mcxt);
                (*site).fn_extra = pg_sys::BlessTupleDesc(pg_sys::CreateTupleDescCopy(description)).cast();
                pg_sys::MemoryContextSwitchTo(caller_context);
            }
            let description: pg_sys::TupleDesc = (*site).fn_extra.cast();
            assert_eq!((*description).natts as usize, values.len());
            let tuple = pg_sys::heap_form_tuple(description, values.as_mut_ptr(), nulls.as_mut_ptr());
            Some(pg_sys::HeapTupleHeaderGetDatum((*tuple).t_data))
        }
    }
}
