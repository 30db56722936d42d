//! NANOID: random characters of an alphabet.

use crate::generator::{Description, Generator, Inputs, Results};
use crate::options::{Options, bad_value};
use crate::text::{Form, Identified};
use crate::{Error, Result, Text};
use serde_json::{Value, json};

const DEFAULT_ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
const LENGTH_MAX: u32 = 255;
/// Nothing is reserved, so only chance keeps two texts apart.
const RANDOM_BITS_MIN: u32 = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NanoId {
    length: u32,
    /// Sorted, as the order of a random draw means nothing.
    alphabet: String,
    /// The alphabet, as many whole times as a byte can index. A byte past its end is drawn again, or the
    /// first characters would be likelier than the rest.
    by_byte: Vec<u8>,
}

impl Generator for NanoId {
    const DESCRIPTION: Description = Description::new("NANOID", Results::Text);

    fn new(options: &mut Options) -> Result<Self> {
        let length = options.number("length", 21, 1..=LENGTH_MAX)?;
        let alphabet = sorted_alphabet(options.text("alphabet", DEFAULT_ALPHABET)?)?;
        check_random_bits(length, alphabet.len())?;
        Ok(Self { length, by_byte: alphabet.as_bytes().repeat(256 / alphabet.len()), alphabet })
    }

    fn options(&self) -> Vec<(&'static str, Value)> {
        vec![("length", json!(self.length)), ("alphabet", json!(self.alphabet))]
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        Some(self.length as usize)
    }

    fn push_next(&self, text: &mut Text, inputs: &mut impl Inputs) -> Result<()> {
        std::iter::repeat_with(|| inputs.random().to_le_bytes())
            .flatten()
            .filter_map(|byte| self.by_byte.get(usize::from(byte)))
            .take(self.length as usize)
            .try_for_each(|character| text.push_ascii(*character))
    }

    fn relies_on_case(&self) -> bool {
        self.alphabet.chars().any(|each| each.is_ascii_lowercase() && self.alphabet.contains(each.to_ascii_uppercase()))
    }

    fn identify(&self, text: &str, form: &Form) -> Option<Identified> {
        let body = form.body(text)?;
        (body.len() == self.length as usize && body.chars().all(|character| self.alphabet.contains(character)))
            .then(Identified::default)
    }
}

fn sorted_alphabet(given: &str) -> Result<String> {
    const HINT: &str = "Give 2 or more printable ASCII characters, each once. Write a range such as a-z out in full.";
    let refuse = |detail: String| Err(bad_value("alphabet", given, HINT).with_detail(detail));
    if let Some(character) = given.chars().find(|character| !matches!(character, ' '..='~')) {
        return refuse(format!("{character:?} is not printable ASCII."));
    }
    let mut characters: Vec<char> = given.chars().collect();
    characters.sort_unstable();
    match characters.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => refuse(format!("{:?} is repeated.", pair[0])),
        None if characters.len() < 2 => refuse("It is too short.".into()),
        None => Ok(characters.into_iter().collect()),
    }
}

fn check_random_bits(length: u32, radix: usize) -> Result<()> {
    // In integers, as a logarithm could round either way at the limit.
    let is_enough = |length: &u32| (radix as u128).saturating_pow(*length) >> RANDOM_BITS_MIN > 0;
    let length_min = (1..RANDOM_BITS_MIN).find(is_enough).unwrap_or(RANDOM_BITS_MIN);
    if length >= length_min {
        return Ok(());
    }
    Err(Error::bad_argument(
        format!("a length of {length} with an alphabet of {radix} gives under {RANDOM_BITS_MIN} random bits"),
        format!(
            "Give a length of {length_min} or more, or a larger alphabet. For short texts that never collide, use CODE."
        ),
    ))
}
