#![no_main]

use id_gen_core::definition::Definition;
use id_gen_fuzz::{edits, fixtures, laws};

libfuzzer_sys::fuzz_target!(|input: (u8, u64, Vec<u8>, [Vec<edits::Edit>; 2], &str, &str)| {
    let (choice, bits, pieces, [format_edits, text_edits], scope, any_text) = input;
    let mut columns = edits::formatted(choice, &pieces, &format_edits);
    let valid = Definition::new(&columns).and_then(|definition| {
        fixtures::form_of(&definition).encode_in_scope(fixtures::some_id(&definition, bits), scope, fixtures::utc_day)
    });
    laws::format(&columns, bits, scope, any_text);
    laws::format(&columns, bits, scope, &edits::apply(&valid.unwrap_or_default(), &text_edits));
    columns.options.as_mut().unwrap()["format"] = any_text.into();
    laws::format(&columns, bits, scope, scope);
});
