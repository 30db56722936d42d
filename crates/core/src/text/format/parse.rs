//! Splits a format's pattern into literals and fields.

use super::{COUNTER_DIGITS_MAX, Check, DateField, Part, Refusal, refuse};
use crate::quoted;

const LITERAL_BYTES_MAX: usize = 128;
/// Room for the fields, and for literals that are all braces.
const PATTERN_BYTES_MAX: usize = 512;
const FIELDS_HINT: &str = "The fields are {n}, {n:5}, {yyyy}, {yy}, {yyyy+1}, {yy+1}, {MM}, {ww}, {dd}, {prefix}, \
                           {scope}, {luhn} and {mod97}. Write a brace itself as {{ or }}.";

pub(super) fn parts(pattern: &str, prefix: Option<&str>) -> Result<Vec<Part>, Refusal> {
    if pattern.len() > PATTERN_BYTES_MAX {
        return too_long();
    }
    let (mut parts, mut literal_bytes, mut rest) = (Vec::new(), 0, pattern);
    while let Some(character) = rest.chars().next() {
        let is_doubled_brace = rest.starts_with("{{") || rest.starts_with("}}");
        let (literal, after) = rest.split_at(character.len_utf8());
        rest = match character {
            '{' if !is_doubled_brace => {
                let Some((name, after)) = after.split_once('}') else {
                    return refuse("a { is not closed", FIELDS_HINT);
                };
                push(&mut parts, field(name, prefix)?);
                after
            }
            '}' if !is_doubled_brace => return refuse("a } closes nothing", FIELDS_HINT),
            _ if character.is_control() => {
                return refuse(format!("it holds the control character {character:?}"), "Use printable characters.");
            }
            _ => {
                literal_bytes += literal.len();
                push(&mut parts, Part::Literal(literal.into()));
                &after[usize::from(is_doubled_brace)..]
            }
        };
    }
    if literal_bytes > LITERAL_BYTES_MAX { too_long() } else { Ok(parts) }
}

fn push(parts: &mut Vec<Part>, part: Part) {
    match (parts.last_mut(), part) {
        (Some(Part::Literal(last)), Part::Literal(more)) => last.push_str(&more),
        (_, part) => parts.push(part),
    }
}

fn field(name: &str, prefix: Option<&str>) -> Result<Part, Refusal> {
    Ok(match name {
        "n" => Part::Counter { digits_min: 1 },
        "yyyy" => Part::Date(DateField::Year),
        "yy" => Part::Date(DateField::ShortYear),
        "yyyy+1" => Part::Date(DateField::NextYear),
        "ww" => Part::Date(DateField::Week),
        "yy+1" => Part::Date(DateField::NextShortYear),
        "MM" => Part::Date(DateField::Month),
        "dd" => Part::Date(DateField::Day),
        "scope" => Part::Scope,
        "luhn" => Part::Check(Check::Luhn),
        "mod97" => Part::Check(Check::Mod97),
        "prefix" => match prefix {
            Some(prefix) => Part::Literal(prefix.into()),
            None => {
                return refuse("it has {prefix}, and the namespace has none", "Give a prefix, or leave the field out.");
            }
        },
        _ => match name.strip_prefix("n:").map(str::parse) {
            Some(Ok(digits_min @ 1..=COUNTER_DIGITS_MAX)) => Part::Counter { digits_min },
            Some(_) => {
                let hint = format!("Pad it to 1 to {COUNTER_DIGITS_MAX} digits, as in {{n:5}}.");
                return refuse("the counter's padding is invalid", hint);
            }
            None => return refuse(format!("it has the unknown field {}", quoted(name)), FIELDS_HINT),
        },
    })
}

fn too_long<T>() -> Result<T, Refusal> {
    refuse(
        "it is too long",
        format!("Give at most {LITERAL_BYTES_MAX} bytes of literal text, and {PATTERN_BYTES_MAX} in all."),
    )
}
