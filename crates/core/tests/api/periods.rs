//! Which period holds a day, with and without a fiscal year.

use crate::assert_refused;
use crate::fixtures::{DAY_MS, columns, define, form_of, utc_day};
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

#[test]
fn a_period_ends_where_the_next_begins() {
    let calendar = ["day", "month", "year"].map(|period| json!({"period": period}));
    let fiscal = ["01-01", "03-01", "12-31"].map(|start| json!({"period": "year", "fiscal_year_start": start}));
    for numbering in calendar.into_iter().chain(fiscal).map(numbering) {
        for days in 20_000..22_000 {
            let [today, tomorrow] = [days, days + 1].map(|days| utc_day(days * DAY_MS).unwrap());
            let period = numbering.period_of(today);
            let next = numbering.first_day_after(period).unwrap();
            assert!(next >= tomorrow && (next == tomorrow) == (numbering.period_of(tomorrow) != period), "{today:?}");
        }
        assert_eq!(numbering.first_day_after(numbering.period_of(Day::new(9999, 12, 31).unwrap())), None);
    }
    assert_eq!(numbering(json!({"period": "never"})).first_day_after(0), None);
}
