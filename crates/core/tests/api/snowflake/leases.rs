//! Which worker ID the authority picks, and when the holder asks. The simulation covers their safety.

use id_gen_core::authority::worker::{Status, Worker, acquire, release, renew};
use id_gen_core::layout::Layout;
use id_gen_core::lease::holder::{Holder, Situation};
use id_gen_core::lease::{Acquire, ClockPolicy, LeaseReply, LeaseRequest, Release, Renew, Ring};
use id_gen_core::snowflake::Counter;
use uuid::Uuid;

const NOW_MS: i64 = 1_800_000_000_000;
const TTL_MS: i64 = 9000;
const TOKEN: Uuid = Uuid::from_u128(1);

fn ring(worker_bits: u32) -> Ring {
    Ring { layout: Layout::parse(&format!("time=41 worker={worker_bits} sequence=4")).unwrap(), datacenter_code: 0 }
}

fn situation(clock_ms: i64) -> Situation<'static> {
    Situation {
        clock_ms,
        ttl_ms: TTL_MS,
        policy: ClockPolicy::Wait,
        instance_id: "east",
        region_code: "default",
        wanted: true,
        switch: false,
        fresh_token: Uuid::from_u64_pair(1, clock_ms as u64),
    }
}

/// What a server asks when it has just started.
fn after_restart(clock_ms: i64) -> Acquire {
    match Holder::default().next_request(&ring(1), &Counter::default(), &situation(clock_ms)) {
        Some(LeaseRequest::Acquire(request)) => request,
        other => panic!("{other:?}"),
    }
}

fn held(ring: &Ring) -> Worker {
    acquire(ring, &[], &Acquire { token: TOKEN, ..after_restart(NOW_MS) }, NOW_MS).unwrap()
}

#[test]
fn a_clean_restart_keeps_its_worker_id_and_a_crash_takes_another() {
    let row = held(&ring(1));
    let worker_id = row.worker_id;
    let released = release(&row, &Release { worker_id, token: TOKEN, last_used_ms: NOW_MS + 5 }).unwrap();
    assert_eq!((released.status, released.until_ms), (Status::Expired, NOW_MS + 6));
    let restart = |row| acquire(&ring(1), &[row], &after_restart(NOW_MS + 50), NOW_MS + 50).unwrap().grant();
    let granted = |worker_id| LeaseReply::Granted { worker_id, from_ms: NOW_MS + 50, until_ms: NOW_MS + 50 + TTL_MS };
    assert_eq!((restart(released), restart(row)), (granted(worker_id), granted(1 - worker_id)));
}

#[test]
fn each_policy_meets_a_restart_with_the_clock_behind() {
    let row = held(&ring(1));
    let restart = |policy| {
        let request = Acquire { policy, ..after_restart(NOW_MS - 1000) };
        let worker = acquire(&ring(1), std::slice::from_ref(&row), &request, NOW_MS - 1000);
        worker.map(|worker| (worker.worker_id, worker.from_ms))
    };
    assert_eq!(restart(ClockPolicy::Wait), Err(LeaseReply::ClockBehind { by_ms: 1000 }));
    assert_eq!(restart(ClockPolicy::SwitchWorker), Ok((1 - row.worker_id, NOW_MS - 1000)));
    assert_eq!(restart(ClockPolicy::Monotonic), Ok((row.worker_id, row.until_ms)));
}

#[test]
fn the_authority_s_clock_alone_judges_expiry() {
    let rows = [held(&ring(0))];
    let end_ms = rows[0].until_ms;
    let stranger = Acquire { instance_id: "west".into(), ..after_restart(end_ms + 10) };
    assert_eq!(acquire(&ring(0), &rows, &stranger, end_ms - 1), Err(LeaseReply::NoneFree));
    assert_eq!(acquire(&ring(0), &rows, &stranger, end_ms).unwrap().instance_id, "west");
}

#[test]
fn a_disabled_or_spent_worker_id_is_passed_over() {
    let disabled = Worker { status: Status::Disabled, ..held(&ring(1)) };
    let (worker_id, later_ms) = (disabled.worker_id, NOW_MS + 2 * TTL_MS);
    let renewal = Renew { worker_id, token: TOKEN, clock_ms: NOW_MS, ttl_ms: TTL_MS, last_used_ms: NOW_MS };
    assert_eq!(renew(&disabled, &renewal, NOW_MS), None);
    let pick = |spent| {
        let request = Acquire { spent, ..after_restart(later_ms) };
        acquire(&ring(1), std::slice::from_ref(&disabled), &request, later_ms).map(|worker| worker.worker_id)
    };
    assert_eq!(pick(vec![(1 - worker_id, later_ms)]), Ok(1 - worker_id));
    assert_eq!(pick(vec![(1 - worker_id, later_ms + 1)]), Err(LeaseReply::NoneFree));
}

#[test]
fn a_holder_asks_again_with_its_token_renews_early_and_replaces_a_lost_lease() {
    let (ring, counter, mut holder) = (ring(1), Counter::default(), Holder::default());
    let idle = |clock_ms| Situation { wanted: false, ..situation(clock_ms) };
    assert!(holder.next_request(&ring, &counter, &idle(NOW_MS)).is_none());

    let mut ask = |rows: &[Worker], clock_ms| match holder.next_request(&ring, &counter, &situation(clock_ms)) {
        Some(LeaseRequest::Acquire(request)) => (acquire(&ring, rows, &request, clock_ms).unwrap(), request),
        other => panic!("{other:?}"),
    };
    let (unheard, _) = ask(&[], NOW_MS - 1);
    let (row, request) = ask(std::slice::from_ref(&unheard), NOW_MS);
    assert_eq!((row.worker_id, row.from_ms), (unheard.worker_id, unheard.from_ms));
    holder.apply(&ring, &counter, &LeaseRequest::Acquire(request), row.grant(), NOW_MS);

    assert!(holder.next_request(&ring, &counter, &idle(NOW_MS + TTL_MS / 3 - 1)).is_none());
    let renewal = holder.next_request(&ring, &counter, &idle(NOW_MS + TTL_MS / 3)).unwrap();
    assert_eq!(holder.apply(&ring, &counter, &renewal, LeaseReply::Lost, NOW_MS), Some(row.worker_id));
    let next = [(); 2].map(|()| holder.next_request(&ring, &counter, &idle(NOW_MS)));
    assert!(matches!(next, [Some(LeaseRequest::Release(_)), Some(LeaseRequest::Acquire(_))]), "{next:?}");
}

/// Too rare for a few thousand random schedules to find.
#[test]
fn a_token_granted_twice_does_not_span_the_lease_between() {
    let (ring, counter, mut holder) = (ring(0), Counter::default(), Holder::default());
    let Some(LeaseRequest::Acquire(request)) = holder.next_request(&ring, &counter, &situation(NOW_MS)) else {
        panic!()
    };
    let follow = |row: &Worker, request: Acquire| {
        acquire(&ring, std::slice::from_ref(row), &Acquire { clock_ms: row.until_ms, ..request }, row.until_ms).unwrap()
    };
    let first = acquire(&ring, &[], &request, NOW_MS).unwrap();
    let between = follow(&first, Acquire { instance_id: "west".into(), ..after_restart(0) });
    let second = follow(&between, request.clone());

    // Only now does the first reply arrive.
    holder.apply(&ring, &counter, &LeaseRequest::Acquire(request), first.grant(), NOW_MS);
    let renewal = holder.next_request(&ring, &counter, &situation(between.from_ms)).unwrap();
    assert_eq!(holder.apply(&ring, &counter, &renewal, second.grant(), between.from_ms), Some(0));
    assert!(counter.take(&ring.layout, 1, false, || between.from_ms).is_err());

    let Some(LeaseRequest::Release(rest)) = holder.next_request(&ring, &counter, &situation(NOW_MS)) else { panic!() };
    assert_eq!(release(&second, &rest).unwrap().until_ms, between.until_ms);
}
