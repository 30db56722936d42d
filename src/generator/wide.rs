//! ULID, UUIDV7, UUIDV4, TYPEID and KSUID: they need a clock and random bits, and no grant.
//!
//! The random generator is ChaCha, seeded from the system when a backend first uses it.

use crate::pg::time;
use crate::registry::Namespace;
use crate::shmem;
use id_gen_core::definition::Kind;
use id_gen_core::text::{Text, wide};

/// None for a generator without a UUID.
#[inline]
pub fn bits(kind: &Kind) -> Option<u128> {
    match kind {
        Kind::Ulid | Kind::UuidV7 | Kind::TypeId => Some(shmem::stamps()?.next(time::now_ms(), rand::random())),
        Kind::UuidV4 => {
            Some(uuid::Builder::from_random_bytes(rand::random::<u128>().to_ne_bytes()).into_uuid().as_u128())
        }
        _ => None,
    }
}

/// None for any other generator.
#[inline]
pub fn text(namespace: &Namespace) -> Option<Text> {
    let (kind, mut text) = (&namespace.definition.kind, namespace.form.start());
    match kind {
        Kind::Ulid => wide::push_ulid(&mut text, bits(kind)?),
        Kind::TypeId => wide::push_typeid_suffix(&mut text, bits(kind)?),
        Kind::Ksuid => wide::push_ksuid(&mut text, time::now_ms(), rand::random()),
        _ => wide::push_uuid(&mut text, bits(kind)?),
    }
    Some(text)
}
