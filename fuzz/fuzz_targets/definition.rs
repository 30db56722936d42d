#![no_main]

use id_gen_core::definition::Columns;
use id_gen_fuzz::{edits, laws};

libfuzzer_sys::fuzz_target!(|input: (u8, u64, Vec<(u8, edits::Edit)>, &str)| {
    let (choice, bits, edits, any_json) = input;
    let columns = edits::registration(choice, &edits);
    laws::definition(&columns, bits);
    if let Ok(options) = serde_json::from_str(any_json) {
        laws::definition(&Columns { options, ..columns }, bits);
    }
});
