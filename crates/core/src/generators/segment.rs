//! SEGMENT: a counter.

use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::options::Options;
use crate::text::{Alphabet, number};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    format: Option<String>,
    alphabet: Option<Alphabet>,
}

impl Generator for Segment {
    const DESCRIPTION: Description =
        Description { may_become: Some("SNOWFLAKE"), ..Description::new("SEGMENT", Results::Int64AndText) };

    fn new(options: &mut Options) -> Result<Self> {
        let format = options.optional_text("format", "C-{n:6}")?.map(String::from);
        Ok(Self { format, alphabet: Alphabet::from_options(options)? })
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Segment(None)
    }

    fn hiding(&self) -> Hiding {
        Hiding::WhenExposed(number::domain(self.alphabet))
    }

    fn check_hiding(&self, is_hidden: bool) -> Result<()> {
        if is_hidden && self.format.is_some() {
            return Err(Error::bad_argument(
                "option \"format\" is not for hidden IDs, as it prints the counter",
                "Set expose_scope to INTERNAL, or leave the option out.",
            ));
        }
        number::check_alphabet(self.alphabet, is_hidden)
    }

    fn alphabet(&self) -> Option<Alphabet> {
        self.alphabet
    }

    fn format(&self) -> Option<&str> {
        self.format.as_deref()
    }
}
