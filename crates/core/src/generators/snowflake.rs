//! SNOWFLAKE: the time, a leased worker ID and a sequence number.

use crate::generator::{Description, Generator, Hiding, Results, Source};
use crate::options::Options;
use crate::text::{Alphabet, number};
use crate::{Layout, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snowflake {
    layout: Layout,
    alphabet: Option<Alphabet>,
}

impl Generator for Snowflake {
    const DESCRIPTION: Description =
        Description { has_client_leases: true, ..Description::new("SNOWFLAKE", Results::Int64AndText) };

    fn new(options: &mut Options) -> Result<Self> {
        let layout = Layout::parse(options.text("layout", "default")?)?;
        Ok(Self { layout, alphabet: Alphabet::from_options(options)? })
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Lease(&self.layout)
    }

    fn hiding(&self) -> Hiding {
        Hiding::WhenExposed(number::domain(self.alphabet))
    }

    fn check_hiding(&self, is_hidden: bool) -> Result<()> {
        number::check_alphabet(self.alphabet, is_hidden)
    }

    fn alphabet(&self) -> Option<Alphabet> {
        self.alphabet
    }
}
