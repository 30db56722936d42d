//! Fixed schedules on the same storage, for what random ones reach rarely or never.

use crate::database::{Database, HOME};
use id_gen_core::authority::membership::Home;
use id_gen_core::authority::private_lease::PrivateRing;
use id_gen_core::authority::storage::Namespace;
use id_gen_core::authority::{self, leases, marks, membership};
use id_gen_core::layout::Layout;
use id_gen_core::lease::{Acquire, ClockPolicy, LeaseReply, LeaseRequest, Release, Renew, Ring};
use id_gen_core::protocol::{self, Reservation};
use id_gen_core::sizing::Order;
use id_gen_core::{Result, SqlState};
use uuid::Uuid;

const NOW_MS: i64 = 1_800_000_000_000;
const TTL_MS: i64 = 9000;
const EXTREMES: [i64; 5] = [i64::MIN, -1, 0, i64::MAX - 1, i64::MAX];

fn database() -> Database {
    Database::new("central", None, 1000, 0)
}

/// Two worker IDs.
fn ring() -> Ring {
    Ring { layout: Layout::parse("time=41 worker=1 sequence=4").unwrap(), datacenter_code: 0 }
}

fn acquisition(holder: u128, clock_ms: i64) -> Acquire {
    Acquire {
        token: Uuid::from_u128(holder),
        instance_id: holder.to_string(),
        region_code: String::new(),
        clock_ms,
        ttl_ms: TTL_MS,
        policy: ClockPolicy::Monotonic,
        last_used_ms: 0,
        switch: false,
        spent: Vec::new(),
    }
}

fn renewal(holder: u128, worker_id: i32, clock_ms: i64) -> Renew {
    Renew { worker_id, token: Uuid::from_u128(holder), clock_ms, ttl_ms: TTL_MS, last_used_ms: clock_ms }
}

fn release(holder: u128, worker_id: i32, last_used_ms: i64) -> LeaseRequest {
    LeaseRequest::Release(Release { worker_id, token: Uuid::from_u128(holder), last_used_ms })
}

fn serve(database: &mut Database, now_ms: i64, request: LeaseRequest) -> Result<LeaseReply> {
    leases::serve(database.at(now_ms), &ring(), &request)
}

fn worker_id(reply: Result<LeaseReply>) -> i32 {
    let Ok(LeaseReply::Granted { worker_id, .. }) = reply else { panic!("{reply:?}") };
    worker_id
}

/// Holders 1 and 2 have both worker IDs. Their renewals, to `NOW_MS + 2 * TTL_MS`, are lost in a promotion.
fn after_lost_renewals() -> (Database, [i32; 2]) {
    let mut database = database();
    let held = [1, 2]
        .map(|holder| worker_id(serve(&mut database, NOW_MS, LeaseRequest::Acquire(acquisition(holder, NOW_MS)))));
    database.timeline += 1;
    (database, held)
}

#[test]
fn one_holder_s_renewal_does_not_cost_another_its_margin() {
    let ((mut database, [first, _]), now_ms) = (after_lost_renewals(), NOW_MS + TTL_MS + 1);
    assert_eq!(worker_id(serve(&mut database, now_ms, LeaseRequest::Renew(renewal(1, first, now_ms)))), first);
    assert_eq!(serve(&mut database, now_ms, LeaseRequest::Acquire(acquisition(3, now_ms))), Ok(LeaseReply::NoneFree));
}

#[test]
fn a_release_spends_what_a_lost_renewal_granted() {
    let ((mut database, [first, _]), used_ms) = (after_lost_renewals(), NOW_MS + TTL_MS + 500);
    assert_eq!(serve(&mut database, used_ms, release(1, first, used_ms)), Ok(LeaseReply::Released));
    let mut acquire_at = |clock_ms| serve(&mut database, clock_ms, LeaseRequest::Acquire(acquisition(3, clock_ms)));
    assert_eq!(acquire_at(used_ms), Ok(LeaseReply::NoneFree));
    assert_eq!(worker_id(acquire_at(used_ms + 1)), first);
}

#[test]
fn a_private_lease_respects_the_margin_and_stores_what_it_spent() {
    let ((mut database, _), now_ms) = (after_lost_renewals(), NOW_MS + TTL_MS + 1);
    let mut private = PrivateRing::load(database.at(now_ms), ring(), TTL_MS).unwrap();
    let mut acquire_at = |now_ms| private.serve(&LeaseRequest::Acquire(acquisition(3, now_ms)), now_ms);
    assert_eq!(acquire_at(now_ms), Ok(LeaseReply::NoneFree));
    let (held, used_ms) = (worker_id(acquire_at(now_ms + TTL_MS)), now_ms + TTL_MS + 5);
    assert_eq!(private.serve(&release(3, held, used_ms), used_ms), Ok(LeaseReply::Released));
    private.store(&mut database).unwrap();
    let row = &database.tables.workers[&held];
    assert_eq!((row.instance_id.as_str(), row.until_ms), ("3", used_ms + 1));
}

#[test]
fn a_database_joins_one_authority() {
    let mut database = database();
    assert_eq!([(); 2].map(|()| membership::join(&mut database, "east")), [Ok(()), Ok(())]);
    assert_eq!(membership::join(&mut database, "west").unwrap_err().state, SqlState::WRONG_STATE);
    assert_eq!(database.tables.joined.unwrap(), "east");
}

#[test]
fn a_template_s_copy_gets_a_name_once_and_an_upgraded_database_keeps_its_own() {
    for (location, is_copy) in
        [(HOME, false), (Home { system: 2, ..HOME }, false), (Home { database: 2, ..HOME }, true)]
    {
        let mut database = database();
        database.location = location;
        assert_eq!(membership::is_unnamed_copy(&mut database), Ok(is_copy));
        let names = [(); 2].map(|()| membership::name_copy(&mut database).map(|()| database.name.clone()).unwrap());
        assert_eq!((names[0] != "central", &names[0]), (is_copy, &names[1]));
        assert_eq!(membership::is_unnamed_copy(&mut database), Ok(false));
    }
}

#[test]
fn a_time_out_of_range_is_refused() {
    let (mut database, [first, _]) = after_lost_renewals();
    let (before, acquire, renew) = (database.tables.workers.clone(), acquisition(1, NOW_MS), renewal(1, first, NOW_MS));
    for time in [i64::MIN, i64::MAX - 1] {
        for request in [
            LeaseRequest::Acquire(Acquire { clock_ms: time, ..acquire.clone() }),
            LeaseRequest::Acquire(Acquire { ttl_ms: time, ..acquire.clone() }),
            LeaseRequest::Acquire(Acquire { last_used_ms: time, ..acquire.clone() }),
            LeaseRequest::Acquire(Acquire { spent: vec![(first, time)], ..acquire.clone() }),
            LeaseRequest::Renew(Renew { clock_ms: time, ..renew }),
            LeaseRequest::Renew(Renew { ttl_ms: time, ..renew }),
            release(1, first, time),
        ] {
            assert_eq!(serve(&mut database, NOW_MS, request).unwrap_err().state, SqlState::BAD_ARGUMENT);
        }
    }
    assert_eq!(database.tables.workers, before);
}

#[test]
fn no_order_gets_a_range_below_the_mark_or_above_its_cap() {
    let pairs = || EXTREMES.into_iter().flat_map(|one| EXTREMES.map(|other| (one, other)));
    for ((high_water, cap), (size_min, size_wanted)) in pairs().flat_map(|one| pairs().map(move |other| (one, other))) {
        let mut database = database();
        let numbers = database.numbers();
        assert!(marks::lift(&mut database, &numbers, 0, 50).unwrap());
        database.timeline += 1;
        let (identity, order) = (numbers.identity().unwrap(), Order { high_water, size_min, size_wanted, cap });
        let request =
            protocol::Request::Reserve(Reservation { identity, period: 0, order, instance_id: String::new() });
        let reply = authority::serve(&mut database, &request).unwrap();
        assert!(request.admits(&reply), "{reply:?} answers {order:?}");
        assert!(!matches!(reply, protocol::Reply::Range(Some((..=50, _)))), "{reply:?} answers {order:?}");
    }
}

#[test]
fn a_hand_over_ends_all_grants_and_has_one_taker() {
    use id_gen_core::authority::cutover::HandOver;
    use id_gen_core::protocol::take_over::Step;
    let state = |database: &mut Database, request: &protocol::Request| {
        authority::serve(database.at(NOW_MS), request).err().map(|error| error.state)
    };
    let finish = |taker: &str, id: &str| protocol::Request::TakeOver {
        taker: taker.into(),
        step: Step::Finish { hand_over_id: id.into() },
    };
    let hand_over =
        |successor: &str| Some(HandOver { id: "2".into(), successor: Some(successor.into()), taken_by: None });
    let lease = protocol::Request::Lease { ring: ring(), request: LeaseRequest::Acquire(acquisition(1, NOW_MS)) };
    let (mut database, refused) = (database(), Some(SqlState::WRONG_STATE));
    assert_eq!([state(&mut database, &lease), state(&mut database, &finish("a", "2"))], [None, refused]);

    database.tables.hand_over = hand_over("another");
    assert_eq!(state(&mut database, &finish("a", "2")), Some(SqlState::NO_PRIVILEGE));
    database.tables.hand_over = hand_over("member");
    for (request, expected) in [
        (lease, refused),
        (finish("b", "1"), refused),
        (finish("a", "2"), None),
        (finish("b", "2"), refused),
        (finish("a", "2"), None),
        (protocol::Request::Namespaces, refused),
    ] {
        assert_eq!(state(&mut database, &request), expected, "{request:?}");
    }
}
