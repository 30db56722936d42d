//! Published test vectors, from `../shared/vectors` beside the checkout.

use crate::{assert_refused, rows};
use aes::cipher::{BlockCipherEncrypt, KeyInit, consts::U16};
use id_gen_core::SqlState;
use id_gen_core::keys::ff1::Ff1;
use id_gen_core::layout::Layout;
use id_gen_core::text::{Text, check, wide};

use std::path::Path;

fn vectors<const COLUMNS: usize>(name: &str) -> Vec<[String; COLUMNS]> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/vectors");

    rows(&std::fs::read_to_string(folder.join(name)).unwrap())
}

fn bits_of(hex: &str) -> u128 {
    u128::from_str_radix(&hex.replace('-', ""), 16).unwrap()
}

fn printed(push: impl Fn(&mut Text) -> id_gen_core::Result<()>) -> String {
    let mut text = Text::new();
    push(&mut text).unwrap();
    text.to_string()
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn valid_typeids() {
    for [name, typeid, prefix, uuid] in vectors("typeid_valid.tsv") {
        assert!(wide::is_typeid(&typeid), "{name}");
        assert_eq!(wide::to_bits(&typeid), Ok(bits_of(&uuid)), "{name}");
        assert_eq!(wide::to_typeid(bits_of(&uuid), &prefix).unwrap().as_str(), typeid);
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn invalid_typeids() {
    for [name, json, _] in vectors("typeid_invalid.tsv") {
        assert!(!wide::is_typeid(&serde_json::from_str::<String>(&json).unwrap()), "{name}");
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn ksuids() {
    for [ksuid, seconds, payload] in vectors("ksuid.tsv") {
        let unix_ms = seconds.parse::<i64>().unwrap() * 1000;
        assert_eq!(wide::unix_us_of_text(&ksuid), Ok(Some(unix_ms * 1000)));
        assert_eq!(printed(|text| wide::push_ksuid(text, unix_ms + 999, bits_of(&payload).to_be_bytes())), ksuid);
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn ulids() {
    for [ulid, unix_ms, hex, valid, why] in vectors("ulid.tsv") {
        if valid == "true" {
            assert_eq!(wide::to_bits(&ulid), Ok(bits_of(&hex)), "{why}");
            assert_eq!(wide::unix_us_of_text(&ulid), Ok(unix_ms.parse().ok().map(|ms: i64| ms * 1000)), "{why}");
            assert_eq!(printed(|text| wide::push_ulid(text, bits_of(&hex))), ulid.to_uppercase());
        } else {
            assert_refused(wide::to_bits(&ulid), SqlState::BAD_TEXT, &ulid);
        }
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn rfc_9562_uuids() {
    for [version, uuid, unix_ms] in vectors("uuid_rfc9562.tsv") {
        assert_eq!(wide::to_bits(&uuid), Ok(bits_of(&uuid)));
        assert_eq!(printed(|text| wide::push_uuid(text, bits_of(&uuid))), uuid);
        assert_eq!(
            wide::unix_us_of_text(&uuid),
            Ok(unix_ms.parse().ok().map(|ms: i64| ms * 1000)),
            "version {version}"
        );
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn iso_7064_check_characters() {
    for [body, check] in vectors("iso7064_mod37_36.tsv") {
        assert_eq!(check::mod_37_36(&body).to_string(), check, "{body}");
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn nist_ff1_samples() {
    fn check<Aes: KeyInit + BlockCipherEncrypt<BlockSize = U16>>([key, radix, tweak, plain, hidden]: [String; 5]) {
        let (cipher, radix) = (Aes::new_from_slice(&hex::decode(key).unwrap()).unwrap(), radix.parse().unwrap());
        let ff1 = Ff1::new(cipher, radix, plain.len() as u32, &hex::decode(tweak).unwrap());
        let [plain, hidden] = [plain, hidden].map(|digits| u128::from_str_radix(&digits, radix).unwrap());
        assert_eq!((ff1.encrypt(plain), ff1.decrypt(hidden)), (hidden, plain));
    }
    for row in vectors::<5>("ff1_nist.tsv") {
        match row[0].len() * 4 {
            128 => check::<aes::Aes128>(row),
            192 => check::<aes::Aes192>(row),
            _ => check::<aes::Aes256>(row),
        }
    }
}

#[test]
#[cfg_attr(not(has_vectors), ignore = "skipped: ../shared/vectors is absent")]
fn other_systems_snowflakes() {
    for [system, id, epoch_ms, tick_ms, fields, unix_ms, node, sequence] in vectors("snowflake.tsv") {
        let list = format!("epoch={epoch_ms} tick={tick_ms} {}", fields.replace(':', "=").replace("node", "worker"));
        let named = ["discord", "twitter", "sonyflake"].contains(&system.as_str()).then_some(&system);
        for layout in named.into_iter().chain([&list]).map(|text| Layout::parse(text).unwrap()) {
            let parts = layout.parts(id.parse().unwrap()).unwrap();
            let whole_node = i64::from(parts.datacenter_code) * layout.worker_count() + i64::from(parts.worker_id);
            let expected = [&unix_ms, &node, &sequence].map(|number| number.parse::<i64>().unwrap());
            assert_eq!([parts.unix_ms, whole_node, parts.sequence.into()], expected, "{id} under {layout}");
        }
    }
}
