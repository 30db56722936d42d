//! Text between the database's encoding and Rust's. Neither way can fail, which PostgreSQL's own calls and pgrx's can.
//!
//! A byte that has no Unicode character travels as one of the last 128 private-use characters, and comes back as
//! itself. A character that the database cannot hold is written as `<U+8BA2>`.

use super::local::Local;
use pgrx::pg_sys::{self, Datum, FmgrInfo, Oid, pg_enc};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::c_int;

const UTF8: c_int = pg_enc::PG_UTF8 as c_int;
const RAW_BYTES_FROM: u32 = 0x10_ff00;
/// PostgreSQL's bound on how much a conversion lengthens a text.
const GROWTH_MAX: usize = 4;

unsafe extern "C-unwind" {
    fn FindDefaultConversion(schema: Oid, from: c_int, to: c_int) -> Oid;
}

struct Conversion {
    from: c_int,
    to: c_int,
    function: *mut FmgrInfo,
}

/// To UTF-8 and from it. SQL_ASCII and MULE_INTERNAL have none.
static CONVERSIONS: Local<OnceCell<Option<[Conversion; 2]>>> = Local::new(OnceCell::new());

fn encoding() -> c_int {
    // SAFETY: reads a global.
    unsafe { pg_sys::GetDatabaseEncoding() }
}

pub fn is_utf8() -> bool {
    encoding() == UTF8
}

/// Whether the database stores UTF-8 as it is.
fn takes_utf8() -> bool {
    [UTF8, pg_enc::PG_SQL_ASCII as c_int].contains(&encoding())
}

/// Looks the conversions up while that is possible, so that they also work outside a transaction.
pub fn prepare() {
    // SAFETY: the catalog is read within a transaction, and each function's description is kept for good.
    unsafe {
        if CONVERSIONS.get().is_none() && pg_sys::IsTransactionState() {
            let find = |from, to| {
                let catalog = Oid::from(pg_sys::PG_CATALOG_NAMESPACE);
                let oid = pg_sys::ffi::pg_guard_ffi_boundary(|| FindDefaultConversion(catalog, from, to));
                let function = (oid != Oid::INVALID).then(|| Box::into_raw(Box::<FmgrInfo>::default()))?;
                pg_sys::fmgr_info_cxt(oid, function, pg_sys::TopMemoryContext);
                Some(Conversion { from, to, function })
            };
            CONVERSIONS.get_or_init(|| Some([find(encoding(), UTF8)?, find(UTF8, encoding())?]));
        }
    }
}

/// Appends as much of `bytes` as converts, and returns the rest.
fn convert<'a>(way: usize, bytes: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    prepare();
    let Some(Conversion { from, to, function }) = CONVERSIONS.get().and_then(Option::as_ref).map(|both| &both[way])
    else {
        let (plain, rest) = bytes.split_at(match bytes.utf8_chunks().next() {
            Some(chunk) if takes_utf8() => chunk.valid().len(),
            _ => bytes.iter().take_while(|byte| byte.is_ascii()).count(),
        });
        out.extend(plain);
        return rest;
    };
    let mut converted = vec![0u8; bytes.len() * GROWTH_MAX + 1];
    let (source, target, length) = (bytes.as_ptr().into(), converted.as_mut_ptr().into(), bytes.len().into());
    let [from, to] = [*from, *to].map(Datum::from);
    // SAFETY: the arguments of a conversion, with room for the longest result. The last makes it stop and not fail.
    let used =
        unsafe { pg_sys::FunctionCall6Coll(*function, Oid::INVALID, from, to, source, target, length, true.into()) };
    out.extend(converted.iter().take_while(|byte| **byte != 0));
    &bytes[used.value() as u32 as usize..]
}

pub fn is_valid(bytes: &[u8]) -> bool {
    // SAFETY: the length is passed.
    bytes.is_ascii()
        || unsafe { pg_sys::pg_verify_mbstr(encoding(), bytes.as_ptr().cast(), bytes.len() as c_int, true) }
}

pub fn from_database(mut bytes: &[u8]) -> String {
    if bytes.is_ascii() || encoding() == UTF8 {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let mut utf8 = Vec::new();
    while let rest @ [_, ..] = convert(0, bytes, &mut utf8) {
        // SAFETY: a server encoding tells a character's length from its first byte.
        let length = unsafe { pg_sys::pg_encoding_mblen(encoding(), rest.as_ptr().cast()) } as usize;
        let character;
        (character, bytes) = rest.split_at(length.min(rest.len()));
        let raw = character.iter().filter_map(|byte| char::from_u32(RAW_BYTES_FROM + u32::from(*byte)));
        utf8.extend(raw.collect::<String>().bytes());
    }
    String::from_utf8_lossy(&utf8).into_owned()
}

fn raw_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(RAW_BYTES_FROM + 0x80).map(|above| above as u8 + 0x80)
}

pub fn to_database(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() || encoding() == UTF8 {
        return text.as_bytes().into();
    }
    let (mut out, characters) = (Vec::new(), Vec::from_iter(text.chars()));
    for run in characters.chunk_by(|a, b| raw_byte(*a).is_some() == raw_byte(*b).is_some()) {
        if let Some(bytes) = run.iter().copied().map(raw_byte).collect::<Option<Vec<u8>>>().filter(|raw| is_valid(raw))
        {
            out.extend(bytes);
            continue;
        }
        let run = String::from_iter(run);
        let mut rest = run.chars();
        loop {
            let left = convert(1, rest.as_str().as_bytes(), &mut out).len();
            rest = run[run.len() - left..].chars();
            let Some(foreign) = rest.next() else { break };
            out.extend(format!("<U+{:04X}>", u32::from(foreign)).bytes());
        }
    }
    out.into()
}

/// A text as it reads after this database has stored it.
pub fn as_stored(text: &str) -> String {
    from_database(&to_database(text))
}
