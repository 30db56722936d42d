//! Further keys: earlier IDs keep their texts, and later ones get texts that the earlier keys do not give.

use crate::fixtures::{KEY, define, form_of, some_id, styles, utc_day};
use crate::{assert_refused, laws, seeded};
use id_gen_core::SqlState;
use id_gen_core::definition::Definition;
use id_gen_core::keys::rotation::{ROTATIONS_MAX, check_next};
use id_gen_core::text::{Form, Rotation};
use rand::RngExt;
use serde_json::json;
use std::collections::HashSet;

fn at(boundaries: impl IntoIterator<Item = i64>) -> Vec<Rotation> {
    (1..).zip(boundaries).map(|(byte, boundary)| Rotation { boundary, key: [byte; 16] }).collect()
}

fn rotated(definition: &Definition, rotations: &[Rotation]) -> Form {
    Form::with_rotations(definition, Some(&KEY), rotations).unwrap()
}

#[test]
fn each_rotation_changes_the_texts_above_its_boundary_and_no_others() {
    let mut rng = seeded();
    for definition in styles().iter().filter(|definition| definition.is_hidden()) {
        let mut boundaries: Vec<_> = (0..16).map(|_| some_id(definition, rng.random()) / 10 * 9).collect();
        boundaries.sort_unstable();
        let ids: Vec<_> = boundaries.iter().flat_map(|boundary| [*boundary, boundary + 1]).collect();
        let (rotations, mut before) = (at(boundaries), form_of(definition));
        for (count, rotation) in (1..).zip(&rotations) {
            let after = rotated(definition, &rotations[..count]);
            for &id in &ids {
                let (old, new) = (before.encode(id, utc_day).unwrap(), laws::encoding(&after, id));
                assert_eq!((old == new, old.len()), (id <= rotation.boundary, new.len()), "{old} {new}");
            }
            before = after;
        }
    }
}

/// With most of the domain below the boundaries, a value that left its range would soon meet another.
#[test]
fn a_later_id_never_gets_the_text_of_an_earlier_one() {
    let definition = define("BUSINESS", json!({}));
    let rotations = at([i64::MAX / 2, i64::MAX / 10 * 9]);
    for count in 1..=2 {
        let [old, new] = [count - 1, count].map(|count| rotated(&definition, &rotations[..count]));
        let boundary = rotations[count - 1].boundary;
        for id in boundary + 1..boundary + 300 {
            let hidden = new.permutation().unwrap().hide(id);
            assert!(old.permutation().unwrap().reveal(hidden) > boundary as u128);
        }
    }
    let smallest = define("CODE", json!({"options": {"alphabet": "digits", "length": 8}}));
    let form = rotated(&smallest, &at((0..32).map(|count| count * 3)));
    assert_eq!(HashSet::<String>::from_iter((0..=99).map(|id| laws::encoding(&form, id).to_string())).len(), 100);
}

#[test]
fn the_old_key_neither_reads_nor_orders_later_codes() {
    let definition = define("CODE", json!({}));
    let (old, new) = (form_of(&definition), rotated(&definition, &at([1000])));
    assert!((1001..3000).all(|id| old.decode(&new.encode(id, utc_day).unwrap(), utc_day).is_err()));
    let revealed = |id| old.permutation().unwrap().reveal(new.permutation().unwrap().hide(id));
    assert!((900..1100).contains(&(1001..3001).filter(|id| revealed(*id) < revealed(id + 1)).count()));
}

#[test]
fn a_rotation_is_refused_if_it_is_out_of_order_too_slow_or_one_too_many() {
    let (code, order) = (define("CODE", json!({})), define("BUSINESS", json!({})));
    let refusal = |definition, rotations: Vec<_>| Form::with_rotations(definition, Some(&KEY), &rotations).map(drop);
    assert_refused(refusal(&code, at([5, 5])), SqlState::WRONG_STATE, "is below 6");
    assert_refused(refusal(&code, at([-1])), SqlState::WRONG_STATE, "is below 0");
    assert_refused(refusal(&code, at(0..=ROTATIONS_MAX as i64)), SqlState::WRONG_STATE, "more than 32 times");
    assert_refused(refusal(&code, at([code.kind.id_max()])), SqlState::USED_UP, "too few IDs");
    let last = i64::MAX - (1 << 59);
    assert_eq!(check_next(&order, &[], last), Ok(()));
    assert_refused(check_next(&order, &[], last + 1), SqlState::USED_UP, "too few IDs");
    assert_refused(check_next(&define("SEGMENT", json!({})), &[], 1), SqlState::WRONG_KIND, "has no key");
}

#[test]
fn a_rotation_travels_whole_and_is_never_shown_whole() {
    let rotation = Rotation { boundary: 5, key: [77; 16] };
    let mut sent = json!({"boundary": 5, "key": vec![77; 16]});
    assert_eq!((json!(rotation), format!("{rotation:?}")), (sent.clone(), "Rotation { boundary: 5, .. }".into()));
    sent["tweak"] = json!(1);
    assert!(serde_json::from_value::<Rotation>(sent).is_err());
}
