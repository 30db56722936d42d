//! SQL-callable functions. `#[pg_extern]` would raise errors through pgrx's guard: see `report`.

pub mod array;
pub mod cell;
pub mod expression;
pub mod plain;
pub mod planning;
pub mod quick;
pub mod report;
pub mod site;
pub mod text;
pub mod trigger;
pub mod value;

use id_gen_core::Result;
use pgrx::pg_sys::{self, Datum, FunctionCallInfo};

use value::{FromSql, ToSql};

/// Defines functions that `sql/` declares as `LANGUAGE c`, with arguments of the matching types.
/// Each symbol is the name after `id_gen_`, as all of a server's libraries share one name space.
macro_rules! sql_functions {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> Result<$result:ty> $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(export_name = concat!("id_gen_", stringify!($name)))]
        unsafe extern "C-unwind" fn $name(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
            fn body($($argument: $type),*) -> id_gen_core::Result<$result> $body
            // SAFETY: PostgreSQL calls this, with the arguments of the function's SQL declaration.
            unsafe { $crate::pg::call::enter(info, |_call| body($($crate::pg::call::Argument::read(_call, stringify!($argument))?),*)) }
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

pub(crate) use {sql_functions, version_1};

pub struct Call {
    info: FunctionCallInfo,
    next_index: usize,
}

/// An argument that SQL does not pass: whether the call is made only to plan or explain a query.
pub struct IsOnlyPlanned(pub bool);

pub trait Argument: Sized {
    /// # Safety
    /// The function's next argument has the SQL type that `Self` reads.
    unsafe fn read(call: &mut Call, name: &str) -> Result<Self>;
}

impl<T: FromSql> Argument for T {
    unsafe fn read(call: &mut Call, name: &str) -> Result<Self> {
        call.next_index += 1;
        // SAFETY: by the contract above.
        unsafe { T::from_sql(pgrx::pg_getarg_datum(call.info, call.next_index - 1), name) }
    }
}

impl Argument for IsOnlyPlanned {
    unsafe fn read(call: &mut Call, _: &str) -> Result<Self> {
        // SAFETY: it is the current call.
        Ok(Self(unsafe { planning::is_only_planned(call.info) }))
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
                // A call in FROM has it at hand.
                let in_from = (*info).resultinfo.cast::<pg_sys::ReturnSetInfo>().as_ref();
                let mut description = in_from.map_or(std::ptr::null_mut(), |result| result.expectedDesc);
                if description.is_null() {
                    pg_sys::get_call_result_type(info, std::ptr::null_mut(), &mut description);
                }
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
