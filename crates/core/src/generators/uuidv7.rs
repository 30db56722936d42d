//! UUIDV7: the time, a counter and random bits.

use crate::generator::{Description, Generator, Inputs, Results};
use crate::options::Options;
use crate::text::{Form, Identified, wide};
use crate::{Result, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UuidV7;

impl Generator for UuidV7 {
    const DESCRIPTION: Description =
        Description { has_ordered_uuid: true, ..Description::new("UUIDV7", Results::UuidAndText) };

    fn new(_: &mut Options) -> Result<Self> {
        Ok(Self)
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(wide::UUID_LEN)
    }

    #[inline]
    fn push_next(&self, text: &mut Text, inputs: &mut impl Inputs) -> Result<()> {
        wide::push_uuid(text, inputs.ordered_uuid())
    }

    fn identify(&self, text: &str, form: &Form) -> Option<Identified> {
        wide::identify_uuid(form.body(text)?, 7)
    }
}
