//! Turns what a person typed or pasted into the characters that they meant.

use super::Cause;

/// What a prefix may hold besides letters and digits.
pub(super) const PUNCTUATION: [char; 4] = ['_', '-', '.', ':'];

/// Upper-case ASCII, without spaces and hyphens.
pub(super) fn clean(typed: &str) -> Result<String, Cause> {
    let mut clean = String::with_capacity(typed.len());
    for character in typed.chars().map(narrow).filter(|character| !is_filler(*character)) {
        if !character.is_ascii_alphanumeric() && !PUNCTUATION.contains(&character) {
            return Err(format!("it holds the character {character:?}"));
        }
        clean.push(character.to_ascii_uppercase());
    }
    if clean.is_empty() { Err("it is empty".into()) } else { Ok(clean) }
}

/// A suffix with more digits is likely a number in its own right.
pub(super) const SUFFIX_DIGITS_MAX: usize = 2;
/// Why digits with a gap between them are not read.
pub(super) const SUFFIX: &str = "its last digits may be a suffix, as an amendment has";

/// The lengths of the runs of digits.
fn group_sizes(typed: &str) -> Vec<usize> {
    let typed: String = typed.chars().map(narrow).filter(|character| !is_invisible(*character)).collect();
    typed.split(|character: char| !character.is_ascii_digit()).map(str::len).filter(|size| *size > 0).collect()
}

/// Whether a typed number's last digits may be a suffix. People type long numbers in groups, with hyphens too.
pub(super) fn has_suffix(typed: &str, digits_min: usize) -> bool {
    !is_one_number(typed, digits_min)
        && match group_sizes(typed)[..] {
            [.., last] if last > 3 => false,
            [first, size, ref inner @ .., last] if size >= 3 => {
                first.max(last) > size || inner.iter().any(|each| *each != size)
            }
            _ => true,
        }
}

/// Whether the digits that `typed` starts and ends with can only be one number, as in `1 032`. In `1032-1` they are not.
pub(super) fn is_one_number(typed: &str, digits_min: usize) -> bool {
    if typed.bytes().all(|byte| byte.is_ascii_digit()) {
        return true;
    }
    let typed: String = typed.chars().map(narrow).filter(|character| !is_invisible(*character)).collect();
    let sizes = group_sizes(&typed);
    let [first, ref inner @ .., last] = sizes[..] else { return true };
    let gaps_are = |is_allowed: fn(char) -> bool| typed.chars().all(|each| each.is_ascii_digit() || is_allowed(each));
    let has_groups_of = |size| first <= size && last <= size && inner.iter().all(|each| *each == size);
    let is_spaced = gaps_are(char::is_whitespace);
    let may_be_suffix = !is_spaced && last <= SUFFIX_DIGITS_MAX && typed.bytes().take(first).any(|digit| digit != b'0');
    let fills_padding = sizes.iter().sum::<usize>() == digits_min && !may_be_suffix;
    let has_thousands = last == 3 && gaps_are(|gap| matches!(gap, ',' | '.' | '\'' | '\u{2019}'));
    fills_padding || (is_spaced || has_thousands) && has_groups_of(last)
}

/// The end of a text, from the first of its last `count` digits.
pub(super) fn last_digits(typed: &str, count: usize) -> &str {
    let places = typed.char_indices().rev().filter(|(_, character)| narrow(*character).is_ascii_digit());
    trim(&typed[places.take(count).last().map_or(0, |(place, _)| place)..])
}

/// Reads the letters that Crockford's alphabet leaves out as the digits that they resemble.
pub(super) fn fold_lookalikes(clean: &str) -> String {
    clean.chars().map(fold_lookalike).collect()
}

pub(super) fn fold_lookalike(capital: char) -> char {
    match capital {
        'O' => '0',
        'I' | 'L' => '1',
        _ => capital,
    }
}

/// Without what a paste adds at the ends.
pub(super) fn trim(typed: &str) -> &str {
    typed.trim_matches(|character: char| character.is_whitespace() || is_invisible(character))
}

/// Narrow and in upper case, in any script. A letter whose capital is two letters stays.
pub(super) fn capital(character: char) -> char {
    let mut capitals = narrow(character).to_uppercase();
    capitals.next().filter(|_| capitals.next().is_none()).unwrap_or(character)
}

/// The full-width forms are ASCII in the same order.
#[inline]
pub(super) fn narrow(character: char) -> char {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}

pub(super) fn is_filler(character: char) -> bool {
    // U+30FC is what the hyphen key gives on a Japanese keyboard.
    let is_hyphen = matches!(character, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{30fc}');
    character.is_whitespace() || is_hyphen || is_invisible(character)
}

/// The soft hyphen, zero-width characters, and those that set the direction of writing.
pub(super) fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
    )
}
