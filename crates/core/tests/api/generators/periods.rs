//! Which period holds a day, with and without a fiscal year.

use crate::assert_refused;
use crate::fixtures::{columns, define, form_of};
use id_gen_core::SqlState;
use id_gen_core::definition::Definition;
use id_gen_core::period::{Day, Numbering};
use serde_json::{Value, json};

fn numbering(options: Value) -> Numbering {
    define("GAPLESS", json!({"options": options})).kind.numbering().unwrap()
}

#[test]
fn a_fiscal_year_has_the_number_of_the_year_in_which_it_began() {
    let fiscal = numbering(json!({"period": "year", "fiscal_year_start": "04-06"}));
    let periods = [20260405, 20260406, 20261231, 20270101].map(|day| fiscal.period_of(Day::from_digits(day).unwrap()));
    assert_eq!(periods, [2025, 2026, 2026, 2026]);
}

#[test]
fn no_fiscal_year_begins_before_the_year_1() {
    let definition = define("SERIAL", json!({"options": {"period": "year", "fiscal_year_start": "04-01"}}));
    let check = |day| form_of(&definition).check_period(definition.kind.numbering().unwrap().period_of(day));
    assert_refused(check(Day::new(1, 3, 31).unwrap()), SqlState::BAD_ARGUMENT, "no period 0");
    assert_eq!(check(Day::new(1, 4, 1).unwrap()), Ok(()));
}

#[test]
fn a_fiscal_year_starts_on_a_day_that_every_year_has() {
    for start in ["02-29", "13-01", "04-31", "4-1", "+4-01", "0401", "2026-04-01", ""] {
        let outcome =
            Definition::new(&columns("SERIAL", json!({"options": {"period": "year", "fiscal_year_start": start}})));
        assert_refused(outcome, SqlState::BAD_ARGUMENT, "for option \"fiscal_year_start\"");
    }
}
