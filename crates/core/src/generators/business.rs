//! BUSINESS: a snowflake, printed as an order number.

use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::options::Options;
use crate::text::order_no::HIDDEN;
use crate::text::{Alphabet, Cause, Domain, Form, Shape, foreign_id, number, order_no, prefix};
use crate::{Day, Layout, Result, Text};

/// A zone's rules may be corrected after a number was printed, by this much at most.
const ZONE_SLACK_MS: i64 = 2 * 3_600_000;
const BASE36_DOMAIN: Domain = Domain { radix: 2, digits: 63 };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Business {
    layout: Layout,
    alphabet: Option<Alphabet>,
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
        let layout = Layout::parse(options.text("layout", "default")?)?;
        Ok(Self { layout, alphabet: Alphabet::from_options(options)? })
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Lease(&self.layout)
    }

    fn hiding(&self) -> Hiding {
        Hiding::WhenExposed(if self.alphabet.is_some() { number::domain(self.alphabet) } else { BASE36_DOMAIN })
    }

    fn alphabet(&self) -> Option<Alphabet> {
        self.alphabet
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(self.alphabet.map_or(order_no::BODY_LENGTH, order_no::body_length_in))
    }

    fn shape(&self, prefix: &str, _hidden: Option<Domain>) -> Option<Shape> {
        Some(order_no::shape(prefix))
    }

    fn push_id(&self, text: &mut Text, id: i64, form: &Form, day_at: impl Fn(i64) -> Option<Day>) -> Result<()> {
        let day = day_at(self.layout.time_of(id)).ok_or_else(|| foreign_id(id))?;
        let hidden = form.permutation().map(|permutation| permutation.hide(id));
        match self.alphabet {
            Some(alphabet) => order_no::push_in(alphabet, text, day, hidden.unwrap_or(id as u128)),
            None => order_no::push(text, day, hidden.map_or(id as u64, |hidden| HIDDEN + hidden as u64)),
        }
    }

    fn prints_decimal(&self) -> bool {
        false
    }

    fn read_id(
        &self,
        clean: &str,
        form: &Form,
        day_at: impl Fn(i64) -> Option<Day>,
    ) -> std::result::Result<u128, Cause> {
        let (day, number) = match self.alphabet {
            Some(alphabet) => order_no::read_in(alphabet, clean, form)?,
            None => read_base36(clean, form)?,
        };
        let id = form.permutation().map_or(number, |permutation| permutation.reveal(number));
        let is_day_at = |slack| {
            i64::try_from(id).is_ok_and(|id| day_at(self.layout.time_of(id).saturating_add(slack)) == Some(day))
        };
        if ![0, -ZONE_SLACK_MS, ZONE_SLACK_MS].into_iter().any(is_day_at) {
            return Err(crate::text::WRONG_DATE.into());
        }
        Ok(id)
    }
}

fn read_base36(clean: &str, form: &Form) -> std::result::Result<(Day, u128), Cause> {
    let order_no = order_no::read(clean)?;
    if order_no.prefix != form.prefix() {
        return Err(form.wrong_prefix());
    }
    match (form.permutation(), order_no.id()) {
        (None, None) => Err("it is a hidden number, and this namespace's are plain".into()),
        (Some(_), Some(_)) => Err("it is a plain number, and this namespace's are hidden".into()),
        _ => Ok((order_no.day, (order_no.number % HIDDEN).into())),
    }
}
