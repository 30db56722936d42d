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
