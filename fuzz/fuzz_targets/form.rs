#![no_main]

use id_gen_core::definition::Definition;
use id_gen_fuzz::{edits, fixtures, laws};
use std::sync::LazyLock;

static STYLES: LazyLock<Vec<Definition>> = LazyLock::new(fixtures::styles);

libfuzzer_sys::fuzz_target!(|input: (u8, u64, Vec<edits::Edit>, &str)| {
    let (style, bits, edits, any_text) = input;
    let definition = &STYLES[usize::from(style) % STYLES.len()];
    let form = fixtures::form_of(definition);
    laws::decoding(&form, any_text);
    let valid = laws::encoding(&form, fixtures::some_id(definition, bits));
    laws::decoding(&form, &edits::apply(&valid, &edits));
});
