//! Which calls stand for one and the same in a query. PostgreSQL expands `(f()).*` to a call for each field, and pgrx
//! cannot tell.

use super::{Argument, Call};
use crate::pg::Local;
use id_gen_core::Result;
use pgrx::PgMemoryContexts;
use pgrx::pg_sys::{self, FmgrInfo, MemoryContext};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::{Rc, Weak};

/// An argument that SQL does not pass: the call's place in an expression. A call in FROM has none, and is made once.
#[derive(Clone, Copy)]
pub struct CallSite<'call> {
    function: Option<*mut FmgrInfo>,
    /// Each node of a plan empties its own before it evaluates a row.
    row_memory: MemoryContext,
    call: PhantomData<&'call ()>,
}

impl Argument for CallSite<'_> {
    unsafe fn read(call: &mut Call, _: &str) -> Result<Self> {
        // SAFETY: it is the current call.
        unsafe {
            let is_expression = |function: &*mut FmgrInfo| function.as_ref().is_some_and(|it| !it.fn_expr.is_null());
            let function =
                Some((*call.info).flinfo).filter(is_expression).filter(|_| (*call.info).resultinfo.is_null());
            Ok(Self { function, row_memory: pg_sys::CurrentMemoryContext, call: PhantomData })
        }
    }
}

/// A value for each query that is being evaluated.
pub struct QueryNotes<T>(Local<RefCell<Vec<Note<T>>>>);

type Note<T> = (MemoryContext, Weak<RefCell<T>>);

impl<T: Default> QueryNotes<T> {
    pub const fn new() -> Self {
        Self(Local::new(RefCell::new(Vec::new())))
    }

    pub fn get(&self, site: CallSite) -> Option<Rc<RefCell<T>>> {
        // SAFETY: the call is running.
        site.function.map(|function| self.until_reset_of(unsafe { (*function).fn_mcxt }))
    }

    fn until_reset_of(&self, memory: MemoryContext) -> Rc<RefCell<T>> {
        let mut all = self.0.borrow_mut();
        all.retain(|(_, note)| note.strong_count() > 0);
        all.iter().find(|(owner, _)| *owner == memory).and_then(|(_, note)| note.upgrade()).unwrap_or_else(|| {
            let note = Rc::default();
            PgMemoryContexts::For(memory).leak_and_drop_on_delete(Rc::clone(&note));
            all.push((memory, Rc::downgrade(&note)));
            note
        })
    }
}

/// A value for each call of the row that is being evaluated.
pub struct RowNotes<T>(QueryNotes<Vec<(*mut FmgrInfo, i32, T)>>);

impl<T: Clone> RowNotes<T> {
    pub const fn new() -> Self {
        Self(QueryNotes::new())
    }

    /// Notes what `value` makes of this call's place in the query's text, which the copies for a record's fields share,
    /// and of the places and values of the row's earlier calls with the same expression.
    pub fn add(&self, site: CallSite, value: impl FnOnce(i32, Vec<(i32, T)>) -> T) -> Option<T> {
        let (function, row) = (site.function?, self.0.until_reset_of(site.row_memory));
        let mut calls = row.borrow_mut();
        // Each site is called once for a row.
        if calls.iter().any(|(earlier, ..)| *earlier == function) {
            calls.clear();
        }
        // SAFETY: each has an expression, which lasts as long as the row's memory that its note goes with.
        let (place, copies) = unsafe {
            let is_copy = |other: *mut FmgrInfo| pg_sys::equal((*other).fn_expr.cast(), (*function).fn_expr.cast());
            let copies = calls.iter().filter(|call| is_copy(call.0)).map(|(_, place, value)| (*place, value.clone()));
            (pg_sys::exprLocation((*function).fn_expr), copies.collect())
        };
        let value = value(place, copies);
        calls.push((function, place, value.clone()));
        Some(value)
    }
}
