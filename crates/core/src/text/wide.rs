//! The forms wider than a bigint: ULID, UUID, TypeID and KSUID, each read as its spec says.

use super::{Cause, Identified, Text, invalid, prefix};
use crate::error::check_input_size;
use crate::{Layout, Result, SqlState};
use svix_ksuid::{Ksuid, KsuidLike};
use ulid::Ulid;
use uuid::{Uuid, Variant};

pub const ULID_LEN: usize = ulid::ULID_LEN;
pub const UUID_LEN: usize = uuid::fmt::Hyphenated::LENGTH;
pub const KSUID_LEN: usize = 27;
/// 160 set bits. Base62's digits are in ASCII order, so texts compare as their values do.
const KSUID_MAX: &str = "aWgEPTl1tmebfsQzFP4bxwgy80V";

#[inline]
pub fn push_ulid(text: &mut Text, bits: u128) -> Result<()> {
    text.push_str(Ulid::from(bits).array_to_str(&mut [0; ULID_LEN]))
}

#[inline]
pub fn push_typeid_suffix(text: &mut Text, bits: u128) -> Result<()> {
    let mut buffer = [0; ULID_LEN];
    let suffix = Ulid::from(bits).array_to_str(&mut buffer);
    suffix.make_ascii_lowercase();
    text.push_str(suffix)
}

#[inline]
pub fn push_uuid(text: &mut Text, bits: u128) -> Result<()> {
    text.push_str(Uuid::from_u128(bits).hyphenated().encode_lower(&mut Uuid::encode_buffer()))
}

pub fn push_ksuid(text: &mut Text, unix_ms: i64, payload: [u8; 16]) -> Result<()> {
    let seconds = (unix_ms / 1000 - svix_ksuid::KSUID_EPOCH).clamp(0, u32::MAX.into());
    text.push_str(&Ksuid::new_raw(seconds as u32, Some(&payload)).to_base62())
}

pub fn to_typeid(bits: u128, type_prefix: &str) -> Result<Text> {
    let mut text = Text::new();
    if !type_prefix.is_empty() {
        prefix::check(type_prefix, prefix::Style::TypeId, prefix::TYPEID_BYTES_MAX)?;
        text.push_str(type_prefix)?;
        text.push('_')?;
    }
    push_typeid_suffix(&mut text, bits)?;
    Ok(text)
}

pub fn is_typeid(text: &str) -> bool {
    after_prefix(text, prefix::Style::TypeId)
        .is_ok_and(|suffix| !suffix.bytes().any(|byte| byte.is_ascii_uppercase()) && read_ulid(suffix).is_ok())
}

/// The bits of a ULID, UUID or TypeID, with or without a prefix.
pub fn to_bits(text: &str) -> Result<u128> {
    read(text, "ULID, UUID or TypeID", |body| match body.len() {
        ULID_LEN => read_ulid(body),
        _ => read_uuid(body),
    })
}

/// When a ULID, UUID, TypeID, KSUID or default-layout snowflake was issued; none for a UUID with no time.
pub fn unix_us_of_text(text: &str) -> Result<Option<i64>> {
    read(text, "ID", |body| match body.len() {
        ULID_LEN => Ok(Some(Ulid::from(read_ulid(body)?).timestamp_ms() as i64 * 1000)),
        KSUID_LEN => Ok(Some(read_ksuid(body)?.timestamp_seconds() * 1_000_000)),
        1..=19 if body.bytes().all(|byte| byte.is_ascii_digit()) => {
            Ok(Some(Layout::default().time_of(body.parse().map_err(|_| "it is too great for a snowflake")?) * 1000))
        }
        _ => read_uuid(body).map(unix_us_of_uuid),
    })
    .map_err(|mut error| {
        if error.state == SqlState::BAD_TEXT {
            error.hint += " For an order number or a hidden snowflake, pass what id_decode gives.";
        }
        error
    })
}

/// The time in a UUID of version 1, 6 or 7.
pub fn unix_us_of_uuid(bits: u128) -> Option<i64> {
    /// From 1582, where versions 1 and 6 count from, to 1970.
    const GREGORIAN_US: i64 = 12_219_292_800_000_000;
    let uuid = Some(Uuid::from_u128(bits)).filter(|uuid| uuid.get_variant() == Variant::RFC4122)?;
    let timestamp = uuid.get_timestamp()?;
    Some(match uuid.get_version_num() {
        7 => (bits >> 80) as i64 * 1000,
        _ => (timestamp.to_gregorian().0 / 10) as i64 - GREGORIAN_US,
    })
}

pub(crate) fn identify_ulid(body: &str) -> Option<Identified> {
    read_ulid(body).ok().map(|bits| Identified::at(Some(Ulid::from(bits).timestamp_ms() as i64)))
}

pub(crate) fn identify_uuid(body: &str, version: usize) -> Option<Identified> {
    let uuid = Uuid::try_parse(body).ok()?;
    (uuid.get_variant() == Variant::RFC4122 && uuid.get_version_num() == version)
        .then(|| Identified::at(unix_us_of_uuid(uuid.as_u128()).map(|unix_us| unix_us / 1000)))
}

pub(crate) fn identify_ksuid(body: &str) -> Option<Identified> {
    let ksuid = (body.len() == KSUID_LEN).then(|| read_ksuid(body).ok())??;
    Some(Identified::at(Some(ksuid.timestamp_seconds() * 1000)))
}

fn read<T>(text: &str, what: &str, read_body: impl Fn(&str) -> std::result::Result<T, Cause>) -> Result<T> {
    check_input_size("the ID", text.len())?;
    after_prefix(text, prefix::Style::Word).and_then(read_body).map_err(|cause| invalid(what, text, &cause))
}

fn after_prefix(text: &str, style: prefix::Style) -> std::result::Result<&str, Cause> {
    match text.rsplit_once('_') {
        None => Ok(text),
        Some((before, body)) if before.len() <= prefix::TYPEID_BYTES_MAX && style.allows(before) => Ok(body),
        Some(_) => Err("what stands before its last underscore is no prefix".into()),
    }
}

fn read_ulid(body: &str) -> std::result::Result<u128, Cause> {
    let ulid = Ulid::from_string(body).map_err(|_| "it holds a character that is not in Crockford's base32")?;
    // The crate would drop the two bits that do not fit.
    if body > "8" {
        return Err("its value needs more than 128 bits".into());
    }
    Ok(ulid.into())
}

fn read_uuid(body: &str) -> std::result::Result<u128, Cause> {
    Uuid::try_parse(body).map(|uuid| uuid.as_u128()).map_err(|_| match body.chars().count() {
        32 | 36 => "it is not made of hexadecimal digits as a UUID is".into(),
        length => format!("no such ID has {length} characters after its prefix"),
    })
}

fn read_ksuid(body: &str) -> std::result::Result<Ksuid, Cause> {
    if !body.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err("it holds a character that is not in base62".into());
    }
    // The crate would drop the bits that do not fit.
    Ksuid::from_base62(body)
        .ok()
        .filter(|_| body <= KSUID_MAX)
        .ok_or_else(|| "its value needs more than 160 bits".into())
}
