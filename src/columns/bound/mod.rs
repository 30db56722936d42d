//! Columns that `id_gen.number_column` has bound to a GAPLESS namespace.
//!
//! BEFORE triggers (`fill`) write the next number into a row, and spend nothing. The conditions of AFTER triggers
//! (`store`) are evaluated as soon as the row is stored, before the next row is begun, and spend it.

pub mod children;
pub mod fill;
pub mod series;
pub mod store;

use crate::columns::scan::whole_part;
use crate::pg::call::cell::Cell;
use crate::pg::db::table_changes::Hooks;
use crate::pg::{Listener, Oid, TransactionMap};
use crate::registry::Namespace;
use crate::requests::catch_up;
use crate::settings;
use crate::store::rights;
use id_gen_core::{Day, Error, Numbering, Result, SqlState, quoted};
use std::rc::Rc;

/// What a row has in the columns of a binding.
#[derive(Clone, PartialEq, Eq)]
pub struct Document {
    /// Empty for none.
    number: String,
    holds_text: bool,
    scope: String,
    day: Option<Day>,
}

/// A number's place in its namespace.
#[derive(Clone, PartialEq, Eq)]
struct Place {
    scope: String,
    period: i32,
    counter: i64,
}

/// What the triggers of one row tell each other.
#[derive(Clone, Default)]
struct Pending {
    number: Option<(String, Origin)>,
    /// A row that was deleted, and may be on its way to another partition.
    deleted: Option<Document>,
}

#[derive(Clone)]
enum Origin {
    /// It comes next. The rest says which kind of trigger wrote it, in which statement.
    Next { place: Place, is_for_insert: bool, command: u32 },
    /// The statement gave it.
    Given,
    /// It has just been stored.
    Stored,
}

/// By the namespace's incarnation. A table has at most one column of a namespace.
static PENDING: TransactionMap<i64, Pending> = TransactionMap::new();

pub const LISTENER: Listener = Listener {
    after_end: |_| PENDING.clear(),
    after_savepoint_rollback: |savepoint| PENDING.undo(savepoint),
    ..Listener::IDLE
};

pub const HOOKS: Hooks = Hooks { before_truncate: store::check_truncate, on_child: children::note };

/// Anyone can write a trigger that names any namespace.
fn series_of(name: &str) -> Result<(Rc<Namespace>, Numbering)> {
    let namespace = catch_up::namespace(name)?;
    let kind = &namespace.definition.kind;
    let numbering =
        kind.numbering().filter(|_| kind.locks_row()).ok_or_else(|| namespace.definition.has_no("series"))?;
    Ok((namespace, numbering))
}

impl Document {
    fn new(namespace: &Namespace, [number, scope, date]: [Cell; 3]) -> Self {
        let (holds_text, day) = (!number.is_number(), date.day(&namespace.calendar));
        Self { number: number.text(), holds_text, scope: scope.text(), day }
    }

    fn has_number(&self) -> bool {
        !self.number.is_empty()
    }

    /// None for a number that the namespace could not have printed.
    fn place(&self, namespace: &Namespace, numbering: Numbering) -> Option<Place> {
        let (id, printed_scope) = match self.holds_text {
            true => namespace.read_stored(&self.number).map(|decoded| (decoded.id, decoded.scope))?,
            false => (whole_part(&self.number)?, None),
        };
        let (period, counter) = numbering.split(id)?;
        Some(Place { scope: printed_scope.unwrap_or_else(|| self.scope.clone()), period, counter })
    }

    /// Whether `new` has this one's number, in the same scope and period.
    fn stays_in(&self, new: &Self, namespace: &Namespace, numbering: Numbering) -> bool {
        let period_of = |document: &Self| document.day.map(|day| numbering.period_of(day));
        // An old row's date may be corrected to the period of its number.
        let is_own = |period| self.place(namespace, numbering).is_some_and(|place| place.period == period);
        (&self.number, &self.scope) == (&new.number, &new.scope)
            && (period_of(self) == period_of(new) || period_of(new).is_some_and(is_own))
    }

    fn refuse(&self, namespace: &Namespace, action: &str) -> Result<()> {
        refuse(namespace.name(), &format!("{action} number {}", quoted(&self.number)))
    }
}

/// For what would take a stored number away.
fn refuse(namespace: &str, action: &str) -> Result<()> {
    if settings::DISPOSABLE.get() {
        return Ok(());
    }
    let hint = "A stored number stays. Mark its row as void, or issue a credit note. In a test database, set id_gen.disposable.";
    Err(Error::new(SqlState::REUSE, format!("cannot {action}"), hint).about(namespace))
}

/// For a number that a row brings with it.
fn require_importer(role: Oid, namespace: &str, number: &str) -> Result<()> {
    if rights::is_admin(role)? {
        return Ok(());
    }
    let message = format!("permission denied to store number {}, which this transaction did not take", quoted(number));
    let hint = "Leave the column NULL, so that id_gen.number_column fills it. Only an admin can import numbers.";
    Err(Error::new(SqlState::NO_PRIVILEGE, message, hint).about(namespace))
}

const MOVE: &str = "change the value, scope or period of";
