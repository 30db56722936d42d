#![no_main]

use id_gen_fuzz::{edits, laws};

libfuzzer_sys::fuzz_target!(|input: (u128, Vec<edits::Edit>, &str)| {
    let (bits, edits, any_text) = input;
    laws::wide_id(any_text);
    for valid in laws::wide_texts(bits) {
        assert!(laws::wide_id(&valid));
        laws::wide_id(&edits::apply(&valid, &edits));
    }
});
