//! Which calls stand for one and the same in a query. PostgreSQL expands `(f()).*` to a call for each field, and pgrx
//! cannot tell.

use crate::pg::Local;
use pgrx::PgMemoryContexts;
use pgrx::pg_sys::{self, FmgrInfo, FunctionCallInfo, MemoryContext};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// A call in an expression. It is valid until its query ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CallSite {
    function: *mut FmgrInfo,
    /// Each node of a plan empties its own before it evaluates a row.
    row_memory: MemoryContext,
}

impl CallSite {
    /// None for a call in FROM, which is made once.
    ///
    /// # Safety
    /// `info` is that of the current call.
    pub(in crate::pg) unsafe fn of(info: FunctionCallInfo) -> Option<Self> {
        // SAFETY: by the contract above.
        unsafe {
            let function = (*info).flinfo;
            let is_expression = (*info).resultinfo.is_null() && !function.as_ref()?.fn_expr.is_null();
            is_expression.then_some(Self { function, row_memory: pg_sys::CurrentMemoryContext })
        }
    }

    /// Where it stands in the query's text. Copies share that.
    pub fn location(&self) -> i32 {
        // SAFETY: the site is valid, and has an expression.
        unsafe { pg_sys::exprLocation((*self.function).fn_expr) }
    }

    /// Whether it is another site with the same expression.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        // SAFETY: as above.
        self != other && unsafe { pg_sys::equal((*self.function).fn_expr.cast(), (*other.function).fn_expr.cast()) }
    }
}

/// A value for each row, or for each query, that is being evaluated.
pub struct Notes<T>(Local<RefCell<Vec<Note<T>>>>);

type Note<T> = (MemoryContext, Weak<RefCell<T>>);

impl<T: Default> Notes<T> {
    pub const fn new() -> Self {
        Self(Local::new(RefCell::new(Vec::new())))
    }

    pub fn of_row(&self, site: &CallSite) -> Rc<RefCell<T>> {
        self.until_reset_of(site.row_memory)
    }

    pub fn of_query(&self, site: &CallSite) -> Rc<RefCell<T>> {
        // SAFETY: the site is valid.
        self.until_reset_of(unsafe { (*site.function).fn_mcxt })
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
