//! What a generator says about itself. Each one is a file in `generators/`; "Adding a generator" in
//! `docs/development.md` shows how to write it.

use crate::options::Options;
use crate::text::{Alphabet, Cause, Domain, Form, Identified, Shape, dated, number, prefix};
use crate::{Day, Error, Layout, Numbering, Result, SqlState, Text, ordered};
use serde_json::Value;

/// A value of the implementing type holds the options of one namespace.
///
/// The methods that issue and print run on the quick path, where a panic would end the server.
pub trait Generator: Sized {
    const DESCRIPTION: Description;

    /// Reads and checks the options. Any that it does not read is refused.
    fn new(options: &mut Options) -> Result<Self>;

    /// Every option that `new` read, in one spelling, but those of `options::OPTIONAL` only if they were given. Two
    /// registrations are the same only if these are. Those behind `source`, `format` and `alphabet` are added.
    fn options(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Nothing
    }

    /// The greatest ID, whatever `max_capacity` says.
    fn id_max(&self) -> i64 {
        i64::MAX
    }

    fn hiding(&self) -> Hiding {
        Hiding::Never
    }

    /// Refuses options that do not suit a namespace that is hidden, or one that is not.
    fn check_hiding(&self, _is_hidden: bool) -> Result<()> {
        Ok(())
    }

    /// The option `alphabet`, in which the default `push_id` prints a hidden ID.
    fn alphabet(&self) -> Option<Alphabet> {
        None
    }

    /// The option `format`. It prints and reads a counter in place of the prefix, `push_id` and `read_id`.
    fn format(&self) -> Option<&str> {
        None
    }

    /// Whether two of its texts may differ only in letter case.
    fn relies_on_case(&self) -> bool {
        false
    }

    /// The most characters after the prefix, for IDs up to `id_max`. None if there is no bound. The default suits
    /// the default `push_id`.
    fn length_max(&self, id_max: i64, is_hidden: bool) -> Option<usize> {
        let number = || number::length_max(id_max, is_hidden, self.alphabet());
        Some(self.source().numbering().map_or_else(number, dated::length))
    }

    /// Every text that it can print with this prefix. The default suits the default `push_id`, and is none for random texts.
    fn shape(&self, prefix: &str, hidden: Option<Domain>) -> Option<Shape> {
        let start = Shape::default().literal(prefix).literal(Self::DESCRIPTION.prefix.separator());
        match self.source().numbering() {
            Some(numbering) => Some(start.digits(dated::length(numbering))),
            None => (self.source() != Source::Nothing).then(|| number::shape(start, hidden, self.alphabet())),
        }
    }

    /// Appends an ID to a text that holds the prefix. `day_at` gives an instant's day in the namespace's zone.
    #[inline]
    fn push_id(&self, text: &mut Text, id: i64, form: &Form, _day_at: impl Fn(i64) -> Option<Day>) -> Result<()> {
        match self.source().numbering() {
            Some(numbering) => dated::push(text, id, numbering),
            None => number::push(text, id, form),
        }
    }

    /// Undoes `push_id`. `clean` is the whole text as typed, in capitals and without spaces and hyphens.
    fn read_id(
        &self,
        clean: &str,
        form: &Form,
        _day_at: impl Fn(i64) -> Option<Day>,
    ) -> std::result::Result<u128, Cause> {
        self.source()
            .numbering()
            .map_or_else(|| number::read(clean, form), |numbering| dated::read(clean, form, numbering))
    }

    /// Appends a new ID to a text that holds the prefix, for a generator that draws on nothing.
    fn push_next(&self, _text: &mut Text, _inputs: &mut impl Inputs) -> Result<()> {
        Err(Self::DESCRIPTION.lacks("text of its own"))
    }

    /// For a generator that draws on nothing: what the whole text tells, if it has this form.
    fn identify(&self, _text: &str, _form: &Form) -> Option<Identified> {
        None
    }

    /// Whether a text that is not hidden ends in the `bigint`'s decimal digits.
    fn prints_decimal(&self) -> bool {
        true
    }

    #[inline]
    fn next_uuid(&self, inputs: &mut impl Inputs) -> Option<u128> {
        Self::DESCRIPTION.has_ordered_uuid.then(|| inputs.ordered_uuid())
    }

    fn compose(&self, _prefix: Option<&str>, _parts: &[Option<&str>]) -> Result<String> {
        Err(Self::DESCRIPTION.lacks("parts"))
    }
}

/// What holds for a generator whatever its options.
#[derive(Debug)]
pub struct Description {
    /// Its `generator_type`, in capitals.
    pub name: &'static str,
    pub results: Results,
    pub prefix: prefix::Style,
    /// What it prints for a namespace without a prefix.
    pub default_prefix: Option<&'static str>,
    /// The values of `id_type` that suit it, the default first.
    pub id_types: &'static [&'static str],
    pub default_expose_scope: &'static str,
    /// Whether `usage_role` defaults to the role that registers the namespace.
    pub is_restricted_by_default: bool,
    /// Whether it takes the option `time_zone`.
    pub has_time_zone: bool,
    /// The option that raises `id_max`.
    pub capacity_option: Option<&'static str>,
    /// The generator that an UPDATE may change it into. Only a change from a counter without periods to a
    /// lease can be shown to repeat no ID.
    pub may_become: Option<&'static str>,
    /// Whether an ID is not issued if its text holds a rude word or reads as a number.
    pub passes_over_unfit: bool,
    /// Whether its texts sort by time only if they are compared byte by byte.
    pub relies_on_byte_order: bool,
    /// Whether its UUID is a UUIDv7.
    pub has_ordered_uuid: bool,
    /// Whether a client may make its IDs under `id_lease`.
    pub has_client_leases: bool,
}

impl Description {
    /// The defaults for a generator with these results.
    pub const fn new(name: &'static str, results: Results) -> Self {
        Self {
            name,
            results,
            prefix: prefix::Style::Word,
            default_prefix: None,
            id_types: match results {
                Results::Int64AndText => &["INT64", "STRING"],
                Results::UuidAndText | Results::Text => &["STRING", "IDEMPOTENCY_KEY"],
                Results::Composed => &["IDEMPOTENCY_KEY", "STRING"],
            },
            default_expose_scope: "INTERNAL",
            is_restricted_by_default: false,
            has_time_zone: false,
            capacity_option: None,
            may_become: None,
            passes_over_unfit: false,
            relies_on_byte_order: false,
            has_ordered_uuid: false,
            has_client_leases: false,
        }
    }

    #[cold]
    fn lacks(&self, what: &str) -> Error {
        let hint = format!("Call {}.", self.results.functions());
        Error::new(SqlState::WRONG_KIND, format!("{} has no {what}", self.name), hint)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Results {
    /// A `bigint` from the generator's `Source`, and its text by `push_id`.
    Int64AndText,
    /// By `next_uuid` and `push_next`.
    UuidAndText,
    /// By `push_next`.
    Text,
    /// A text of the caller's parts, by `compose`.
    Composed,
}

impl Results {
    /// What follows `id_next_` in the name of each function that serves it.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Int64AndText => &["int64", "string"],
            Self::UuidAndText => &["string", "uuid"],
            Self::Text => &["string"],
            Self::Composed => &[],
        }
    }

    /// The functions to call, for a hint.
    pub fn functions(self) -> &'static str {
        match self {
            Self::Int64AndText => "id_next_int64 or id_next_string",
            Self::UuidAndText => "id_next_uuid or id_next_string",
            Self::Text => "id_next_string",
            Self::Composed => "id_compose",
        }
    }
}

/// What a generator draws its `bigint` from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<'a> {
    /// A counter, in ranges that are reserved ahead of use. With a numbering, each period has its own.
    Segment(Option<Numbering>),
    /// A counter for each period and scope, in a row that the caller's transaction locks.
    RowLock(Numbering),
    /// The clock, under a leased worker ID.
    Lease(&'a Layout),
    /// It has no `bigint`, and needs no grant.
    Nothing,
}

impl Source<'_> {
    #[inline]
    pub fn numbering(self) -> Option<Numbering> {
        match self {
            Self::Segment(numbering) => numbering,
            Self::RowLock(numbering) => Some(numbering),
            Self::Lease(_) | Self::Nothing => None,
        }
    }
}

/// When a text holds the ID under the namespace's secret permutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hiding {
    Never,
    /// Unless `expose_scope` is INTERNAL.
    WhenExposed(Domain),
    Always(Domain),
}

/// All that a generator without a `Source` may use.
pub trait Inputs {
    fn now_ms(&self) -> i64;

    /// 64 bits that nobody can predict.
    fn random(&mut self) -> u64;

    /// The one that all of a server's sessions share.
    fn ordered_counter(&self) -> &ordered::Counter;

    #[inline]
    fn random_u128(&mut self) -> u128 {
        u128::from(self.random()) << 64 | u128::from(self.random())
    }

    /// A UUIDv7 above all that this server has issued.
    #[inline]
    fn ordered_uuid(&mut self) -> u128 {
        let random = self.random();
        self.ordered_counter().next(self.now_ms(), random)
    }
}
