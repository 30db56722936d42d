//! BUSINESS: a snowflake, printed as an order number.

use crate::error::Result;
use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::layout::Layout;
use crate::options::Options;
use crate::period::Day;
use crate::text::order_no::{self, HIDDEN};
use crate::text::{Cause, Domain, Form, Text, foreign_id, prefix};
use serde_json::{Value, json};

/// A zone's rules may be corrected after a number was printed, by this much at most.
const ZONE_SLACK_MS: i64 = 2 * 3_600_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Business {
    layout: Layout,
}

impl Generator for Business {
    const DESCRIPTION: Description = Description {
        prefix: prefix::Style::Capitals,
        default_prefix: Some(order_no::DEFAULT_PREFIX),
        id_types: &["BUSINESS_NO", "INT64", "STRING"],
        default_expose_scope: "EXTERNAL",
        has_time_zone: true,
        ..Description::new("BUSINESS", Results::Int64AndText)
    };

    fn new(options: &mut Options) -> Result<Self> {
        Ok(Self { layout: Layout::parse(options.text("layout", "default")?)? })
    }

    fn options(&self) -> Vec<(&'static str, Value)> {
        vec![("layout", json!(self.layout))]
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Lease(&self.layout)
    }

    fn hiding(&self) -> Hiding {
        Hiding::WhenExposed(Domain { radix: 2, digits: 63 })
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(order_no::BODY_LENGTH)
    }

    fn push_id(&self, text: &mut Text, id: i64, form: &Form, day_at: impl Fn(i64) -> Option<Day>) -> Result<()> {
        let day = day_at(self.layout.time_of(id)).ok_or_else(|| foreign_id(id))?;
        let number = form.permutation().map_or(id as u64, |permutation| HIDDEN + permutation.hide(id) as u64);
        order_no::push(text, day, number)
    }

    fn read_id(
        &self,
        clean: &str,
        form: &Form,
        day_at: impl Fn(i64) -> Option<Day>,
    ) -> std::result::Result<u128, Cause> {
        let order_no = order_no::read(clean)?;
        if order_no.prefix != form.prefix() {
            return Err(form.wrong_prefix());
        }
        let id = match (form.permutation(), order_no.id()) {
            (None, Some(id)) => id,
            (Some(permutation), None) => permutation.reveal((order_no.number - HIDDEN).into()) as i64,
            (None, None) => return Err("it is a hidden number, and this namespace's are plain".into()),
            (Some(_), Some(_)) => return Err("it is a plain number, and this namespace's are hidden".into()),
        };
        let is_day_at = |slack| day_at(self.layout.time_of(id).saturating_add(slack)) == Some(order_no.day);
        if ![0, -ZONE_SLACK_MS, ZONE_SLACK_MS].into_iter().any(is_day_at) {
            return Err("its date is not that of its ID, so this namespace did not issue it".into());
        }
        Ok(id as u128)
    }
}
