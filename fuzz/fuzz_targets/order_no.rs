#![no_main]

use id_gen_core::text::order_no;
use id_gen_fuzz::{edits, fixtures, laws};

libfuzzer_sys::fuzz_target!(|input: (i64, u64, &str, Vec<edits::Edit>, &str)| {
    let (id, day, prefix, edits, any_text) = input;
    laws::order_number(any_text);
    let day = fixtures::some_day(day);
    let valid = order_no::format(id, day, prefix).or_else(|_| order_no::format(id & i64::MAX, day, "ORD")).unwrap();
    assert!(laws::order_number(&valid));
    laws::order_number(&edits::apply(&valid, &edits));
});
