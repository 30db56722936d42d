//! KSUID: the time in seconds, and 128 random bits.

use crate::generator::{Description, Generator, Inputs, Results};
use crate::options::Options;
use crate::text::{Form, Identified, wide};
use crate::{Result, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ksuid;

impl Generator for Ksuid {
    const DESCRIPTION: Description =
        Description { relies_on_byte_order: true, ..Description::new("KSUID", Results::Text) };

    fn new(_: &mut Options) -> Result<Self> {
        Ok(Self)
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(wide::KSUID_LEN)
    }

    fn push_next(&self, text: &mut Text, inputs: &mut impl Inputs) -> Result<()> {
        wide::push_ksuid(text, inputs.now_ms(), inputs.random_u128().to_be_bytes())
    }

    fn relies_on_case(&self) -> bool {
        true
    }

    fn identify(&self, text: &str, form: &Form) -> Option<Identified> {
        wide::identify_ksuid(form.body(text)?)
    }
}
