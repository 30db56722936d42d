//! Any generator, with its options. Callers can ask what it needs and does, but not match on which it is.

use crate::generator::{Description, Generator, Inputs, Results, Source};
use crate::generators::{ALL, Any, dispatch};
use crate::options::{Options, not_one_of};
use crate::{Layout, Numbering, Result};
use serde_json::json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind(pub(crate) Any);

impl Kind {
    /// The generator of that name, in any letter case, and its time zone if it has one.
    pub(crate) fn new(name: &str, options: &serde_json::Value) -> Result<(Self, Option<String>)> {
        let (description, new) =
            ALL.iter().find(|(description, _)| description.name.eq_ignore_ascii_case(name.trim())).ok_or_else(
                || not_one_of("generator_type", name, &Self::descriptions().map(|each| each.name).collect::<Vec<_>>()),
            )?;
        let mut options = Options::new(options)?;
        let kind = Self(new(&mut options)?);
        let time_zone = description.has_time_zone.then(|| options.text("time_zone", "UTC")).transpose()?;
        options.refuse_unknown(description.name)?;
        Ok((kind, time_zone.map(|zone| zone.trim().to_owned())))
    }

    pub fn descriptions() -> impl Iterator<Item = &'static Description> {
        ALL.iter().map(|(description, _)| *description)
    }

    /// For a message: the generators that pass `test` with their default options, as `A or B`.
    pub fn names(test: impl Fn(&Self) -> bool) -> String {
        let passes = |name: &&str| Self::new(name, &json!({})).is_ok_and(|(kind, _)| test(&kind));
        Self::descriptions().map(|description| description.name).filter(passes).collect::<Vec<_>>().join(" or ")
    }

    #[inline]
    pub fn description(&self) -> &'static Description {
        #[inline]
        fn of<G: Generator>(_: &G) -> &'static Description {
            const { &G::DESCRIPTION }
        }
        dispatch!(&self.0, generator => of(generator))
    }

    #[inline]
    pub fn source(&self) -> Source<'_> {
        dispatch!(&self.0, generator => generator.source())
    }

    /// The generator's own bound on IDs, whatever `max_capacity` says.
    pub fn id_max(&self) -> i64 {
        dispatch!(&self.0, generator => generator.id_max())
    }

    /// None for a generator without UUIDs.
    #[inline]
    pub fn next_uuid(&self, inputs: &mut impl Inputs) -> Option<u128> {
        dispatch!(&self.0, generator => generator.next_uuid(inputs))
    }

    #[inline]
    pub fn has_int64(&self) -> bool {
        self.source() != Source::Nothing
    }

    pub fn has_uuid(&self) -> bool {
        self.description().results == Results::UuidAndText
    }

    pub fn has_parts(&self) -> bool {
        self.description().results == Results::Composed
    }

    pub fn has_segments(&self) -> bool {
        matches!(self.source(), Source::Segment(_))
    }

    /// Whether its IDs are one counter that never starts again.
    pub fn is_plain_counter(&self) -> bool {
        self.source() == Source::Segment(None)
    }

    /// Whether every ID of a range may be issued, so that a client or a session can take a range at a time.
    pub fn has_ranges(&self) -> bool {
        self.is_plain_counter() && !self.description().passes_over_unfit
    }

    /// Whether it counts in the caller's transaction, for each scope apart.
    pub fn locks_row(&self) -> bool {
        matches!(self.source(), Source::RowLock(_))
    }

    #[inline]
    pub fn layout(&self) -> Option<&Layout> {
        match self.source() {
            Source::Lease(layout) => Some(layout),
            _ => None,
        }
    }

    /// Whether each ID needs a shard key.
    pub fn has_shard(&self) -> bool {
        self.layout().is_some_and(Layout::has_shard)
    }

    /// The functions that issue its IDs, by what follows `id_next_` in their names.
    pub fn results(&self) -> &'static [&'static str] {
        if self.has_shard() { &["in_shard"] } else { self.description().results.names() }
    }

    /// The same, for a hint.
    pub(crate) fn functions(&self) -> &'static str {
        if self.has_shard() { "id_next_in_shard" } else { self.description().results.functions() }
    }

    #[inline]
    pub fn numbering(&self) -> Option<Numbering> {
        self.source().numbering()
    }

    /// Whether a collation that ignores letter case could take two of its texts for one.
    pub fn relies_on_case(&self) -> bool {
        dispatch!(&self.0, generator => generator.relies_on_case())
    }
}
