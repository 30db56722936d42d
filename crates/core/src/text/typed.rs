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
    clean.replace('O', "0").replace(['I', 'L'], "1")
}

/// The full-width forms are ASCII in the same order.
fn narrow(character: char) -> char {
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}

fn is_filler(character: char) -> bool {
    // U+30FC is what the hyphen key gives on a Japanese keyboard.
    let is_hyphen = matches!(character, '-' | '\u{ad}' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{30fc}');
    let is_invisible = matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    character.is_whitespace() || is_hyphen || is_invisible
}
