//! How far a mark comes down, in fixed schedules.

use crate::database::Database;
use id_gen_core::authority::give_back::{self, Tail};
use id_gen_core::authority::marks;
use id_gen_core::authority::storage::Namespace;
use id_gen_core::protocol::Reservation;
use id_gen_core::sizing::Order;

fn database() -> Database {
    Database::new("central", None, 1000, 0)
}

/// Reserves ten IDs for a buffer that has had `earlier`.
fn reserve(database: &mut Database, earlier: Option<Tail>) -> Tail {
    let (numbers, order) = (database.numbers(), Order { high_water: 0, size_min: 10, size_wanted: 0, cap: 1 << 60 });
    let reservation = Reservation { identity: numbers.identity().unwrap(), period: 0, order, instance_id: "".into() };
    let range = marks::reserve(database, &numbers, &reservation).unwrap().unwrap();
    give_back::tail_after(database, &numbers, 0, range, earlier).unwrap().unwrap()
}

fn give_back(database: &mut Database, tail: Tail, taken: i64) -> Option<(i64, i64)> {
    let numbers = database.numbers();
    give_back::give_back(database, &numbers, tail, "", || Some(taken)).unwrap()
}

#[test]
fn adjoining_reservations_are_given_back_together_and_once() {
    let database = &mut database();
    let current = reserve(database, None);
    let tail = reserve(database, Some(current));
    assert_eq!(give_back(database, tail, 8), Some((9, 20)));
    assert_eq!(reserve(database, Some(tail)).first, 9);
}

#[test]
fn another_server_s_segment_and_a_margin_stay_spent() {
    let interruptions: [fn(&mut Database); 2] =
        [|database| assert_eq!(reserve(database, None).last, 20), |database| database.timeline += 1];
    for interrupt in interruptions {
        let database = &mut database();
        let current = reserve(database, None);
        interrupt(database);
        let tail = reserve(database, Some(current));
        assert_eq!(give_back(database, tail, 8), Some((tail.last - 9, tail.last)));
    }
}

#[test]
fn a_mark_that_another_has_touched_stays_and_so_does_the_buffer() {
    let touches: [fn(&mut Database, Tail); 4] = [
        |database, _| assert!(marks::lift(database, &database.numbers(), 0, 11).unwrap()),
        |database, _| database.tables.marks.get_mut(&0).unwrap().stamp = "restored".into(),
        |database, _| database.tables.joined = Some("another".into()),
        // The mark has its old value again, and the IDs below it are another server's.
        |database, tail| {
            assert_eq!(give_back(database, tail, 0), Some((1, 10)));
            assert_eq!(reserve(database, None).last, tail.last);
        },
    ];
    for touch in touches {
        let database = &mut database();
        let (tail, numbers) = (reserve(database, None), database.numbers());
        touch(database, tail);
        assert_eq!(give_back::give_back(database, &numbers, tail, "", || panic!("closed")).unwrap(), None);
    }
}

#[test]
fn a_buffer_that_cannot_be_closed_keeps_its_ids() {
    let database = &mut database();
    let (tail, numbers) = (reserve(database, None), database.numbers());
    give_back::give_back(database, &numbers, tail, "", || None).unwrap_err();
    assert_eq!(database.tables.marks[&0].max_id, 10);
}
