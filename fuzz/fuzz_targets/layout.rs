#![no_main]

use id_gen_fuzz::edits::{self, LAYOUTS};
use id_gen_fuzz::laws;

libfuzzer_sys::fuzz_target!(|input: (u8, i64, Vec<edits::Edit>, &str)| {
    let (choice, id, edits, any_text) = input;
    laws::layout(any_text, id);
    laws::layout(&edits::apply(LAYOUTS[usize::from(choice) % LAYOUTS.len()], &edits), id);
});
