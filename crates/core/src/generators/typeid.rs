//! TYPEID: a type's name, and a UUIDv7 in lower-case base32.

use crate::generator::{Description, Generator, Inputs, Results};
use crate::options::Options;
use crate::text::{Form, Identified, prefix, wide};
use crate::{Result, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeId;

impl Generator for TypeId {
    const DESCRIPTION: Description = Description {
        prefix: prefix::Style::TypeId,
        has_ordered_uuid: true,
        ..Description::new("TYPEID", Results::UuidAndText)
    };

    fn new(_: &mut Options) -> Result<Self> {
        Ok(Self)
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(wide::ULID_LEN)
    }

    #[inline]
    fn push_next(&self, text: &mut Text, inputs: &mut impl Inputs) -> Result<()> {
        wide::push_typeid_suffix(text, inputs.ordered_uuid())
    }

    fn identify(&self, text: &str, form: &Form) -> Option<Identified> {
        wide::identify_ulid(form.body(text)?)
    }
}
