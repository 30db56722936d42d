//! UUIDV4: 122 random bits.

use crate::generator::{Description, Generator, Inputs, Results};
use crate::options::Options;
use crate::text::{Form, Identified, wide};
use crate::{Result, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UuidV4;

impl Generator for UuidV4 {
    const DESCRIPTION: Description = Description::new("UUIDV4", Results::UuidAndText);

    fn new(_: &mut Options) -> Result<Self> {
        Ok(Self)
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(wide::UUID_LEN)
    }

    #[inline]
    fn push_next(&self, text: &mut Text, inputs: &mut impl Inputs) -> Result<()> {
        wide::push_uuid(text, bits(inputs))
    }

    #[inline]
    fn next_uuid(&self, inputs: &mut impl Inputs) -> Option<u128> {
        Some(bits(inputs))
    }

    fn identify(&self, text: &str, form: &Form) -> Option<Identified> {
        wide::identify_uuid(form.body(text)?, 4)
    }
}

#[inline]
fn bits(inputs: &mut impl Inputs) -> u128 {
    uuid::Builder::from_random_bytes(inputs.random_u128().to_be_bytes()).into_uuid().as_u128()
}
