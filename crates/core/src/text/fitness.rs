//! Which codes are fit to print: those that hold no rude word, and that a spreadsheet would leave as text.

use super::Alphabet;
use std::sync::LazyLock;

/// So many characters of a word are looked up first. No word of the list is shorter.
const START_LENGTH: usize = 3;

static RUDE_WORDS: LazyLock<Words> = LazyLock::new(|| Words::new(sqids::default_blocklist()));

pub(super) struct Fitness {
    words: &'static Words,
    prefix_length: usize,
    /// What must not follow the prefix: the ends of the words that it holds `START_LENGTH` characters of.
    word_ends: Vec<&'static [u8]>,
    may_be_number: bool,
}

impl Fitness {
    /// None if every code is fit. The first call reads the list, so that the quick path never does.
    pub fn new(prefix: &str, alphabet: Alphabet) -> Option<Self> {
        // Bare digits spell nothing, and whoever chose them wants a number.
        (alphabet != Alphabet::Digits || !prefix.is_empty()).then(|| Self {
            words: &RUDE_WORDS,
            prefix_length: prefix.len(),
            word_ends: RUDE_WORDS.ends_after(prefix.as_bytes()),
            may_be_number: prefix.is_empty(),
        })
    }

    /// `text` is in capitals. A word that lies within the prefix is its owner's choice, and does not count.
    #[inline]
    pub fn allows(&self, text: &str) -> bool {
        let (bytes, length) = (text.as_bytes(), self.prefix_length);
        let from = |start: usize| bytes.get(start..).unwrap_or_default();
        let is_rude = self.word_ends.iter().any(|end| from(length).starts_with(end))
            || self.words.has_one_in(from(length.saturating_sub(START_LENGTH - 1)));
        !(is_rude || self.may_be_number && is_number(text))
    }
}

/// Digits, with at most one `E` between them.
#[inline]
fn is_number(text: &str) -> bool {
    let mut others = text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_digit());
    match others.next() {
        None => true,
        Some((place, byte)) => byte == b'E' && (1..text.len() - 1).contains(&place) && others.next().is_none(),
    }
}

/// An automaton would take each backend longer to build, and more of the processor's cache.
struct Words {
    /// In capitals.
    sorted: Vec<Vec<u8>>,
    /// A bit for each word's first three characters, by their low six bits. Few places of a code get past it.
    starts: Box<[[u64; 64]; 64]>,
}

impl Words {
    fn new(words: impl IntoIterator<Item = String>) -> Self {
        let mut sorted: Vec<_> = words.into_iter().map(|word| word.to_ascii_uppercase().into_bytes()).collect();
        sorted.sort_unstable();
        let mut starts = Box::new([[0; 64]; 64]);
        for [first, second, third] in sorted.iter().filter_map(|word| word.first_chunk()) {
            starts[usize::from(first % 64)][usize::from(second % 64)] |= 1 << (third % 64);
        }
        Self { sorted, starts }
    }

    fn ends_after(&self, prefix: &[u8]) -> Vec<&[u8]> {
        let starts = (START_LENGTH..=prefix.len()).map(|length| &prefix[prefix.len() - length..]);
        let ends = starts.flat_map(|start| self.starting_with(start).map(|word| &word[start.len()..]));
        ends.filter(|end| !end.is_empty()).collect()
    }

    #[inline]
    fn has_one_in(&self, text: &[u8]) -> bool {
        text.windows(START_LENGTH).enumerate().any(|(place, start)| {
            let &[first, second, third] = start else { return false };
            self.starts[usize::from(first % 64)][usize::from(second % 64)] >> (third % 64) & 1 == 1
                && self.starting_with(start).any(|word| text.get(place..).is_some_and(|rest| rest.starts_with(word)))
        })
    }

    fn starting_with<'a, 'b>(&'a self, start: &'b [u8]) -> impl Iterator<Item = &'a Vec<u8>> + use<'a, 'b> {
        let before = self.sorted.partition_point(|word| word.as_slice() < start);
        self.sorted.iter().skip(before).take_while(move |word| word.starts_with(start))
    }
}
