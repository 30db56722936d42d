//! Order numbers, with no namespace.

use crate::pg::{Calendar, Date, Record, Timestamp, sql_functions, time};
use id_gen_core::text::order_no;
use id_gen_core::{Day, Error, Layout, Result, Text};

/// Any smaller ID would be a snowflake of January 2024, and is far more likely a counter.
const SNOWFLAKE_MIN: i64 = 1 << 53;

fn format(id: i64, day: Option<Day>, prefix: &str) -> Result<Text> {
    let day = day.ok_or_else(|| {
        Error::bad_argument("an order number cannot hold that day", "Pass a day in the years 1 to 9999.")
    })?;
    order_no::format(id, day, prefix)
}

sql_functions! {
    fn order_no_of_snowflake(id: i64) -> Result<Text> {
        if id < SNOWFLAKE_MIN {
            let message = format!("{id} is not a snowflake of the default layout, so it has no day");
            return Err(Error::bad_argument(message, "Pass a day: order_no_format(id, day)."));
        }
        format(id, Calendar::utc().day_at(Layout::default().time_of(id)), order_no::DEFAULT_PREFIX)
    }

    fn order_no_of_day(id: i64, day: Date, prefix: String) -> Result<Text> {
        format(id, time::day_of(day), &prefix)
    }

    fn order_no_of_instant(id: i64, at: Timestamp, prefix: String) -> Result<Text> {
        format(id, Calendar::of_session().day_at(at.unix_ms()), &prefix)
    }

    fn order_no_valid(order_no: String) -> Result<bool> {
        Ok(order_no::parse(&order_no).is_ok())
    }

    fn order_no_parse(order_no: String) -> Result<Record> {
        let parsed = order_no::parse(&order_no)?;
        Ok(Record::new(&[&parsed.prefix, &time::date_of(parsed.day), &parsed.id()]))
    }
}
