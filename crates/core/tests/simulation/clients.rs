//! Clients lease, renew, end and vanish beside servers, while the clock steps and promotions lose grants.

use crate::Rng;
use crate::database::{Database, SetAside};
use id_gen_core::authority::storage::ClientStorage;
use id_gen_core::authority::{client_leases, leases};
use id_gen_core::layout::Layout;
use id_gen_core::lease::client::{ClientReply, ClientRequest, DURATION_MS_MAX, Lease};
use id_gen_core::lease::{self, Acquire, ClockPolicy, Ring};
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;
use std::ops::Range;
use uuid::Uuid;

const START_MS: i64 = 1_800_000_000_000;

#[derive(Default)]
struct Outcome {
    grants: usize,
    refusals_in_doubt: usize,
    overlaps: usize,
}

/// `notes_promotions` is false only to show that the wait is needed.
fn run(seed: u64, notes_promotions: bool, outcome: &mut Outcome) {
    let (mut rng, mut database) = (Rng::seed_from_u64(seed), Database::new("authority", None, 0, seed));
    let ring = Ring { layout: Layout::parse(["default", "sonyflake"][seed as usize % 2]).unwrap(), datacenter_code: 0 };
    let first_worker_id = ring.layout.worker_count() - 3;
    database.tables.set_aside =
        Some(SetAside { first_worker_id, timeline: database.timeline, doubt_until_ms: 0, ring });
    // What each holder may use, whatever the tables say now.
    let mut windows = BTreeMap::<Uuid, (i32, Range<i64>)>::new();
    let (mut tokens, mut replayed, mut true_ms, mut behind_ms) = ([None; 5], database.tables.clone(), START_MS, 0);
    for _ in 0..300 {
        true_ms += rng.random_range(0..DURATION_MS_MAX / 20);
        let (now_ms, client, new_token) = (true_ms - behind_ms, rng.random_range(0..5), Uuid::from_u128(rng.random()));
        database.at(now_ms);
        match rng.random_range(0..50) {
            0 => {
                // The standby's clock is right, and its keeper notes the promotion.
                (database.tables, database.timeline, behind_ms) = (replayed.clone(), database.timeline + 1, 0);
                database
                    .tables
                    .set_aside
                    .iter_mut()
                    .filter(|_| !notes_promotions)
                    .for_each(|it| it.timeline = database.timeline);
                database.doubt_until(&ring, true_ms + DURATION_MS_MAX).unwrap();
            }
            1..6 => replayed = database.tables.clone(),
            6..9 => behind_ms = rng.random_range(0..2) * rng.random_range(0..DURATION_MS_MAX),
            9..12 => tokens[client] = None,
            12..18 => {
                let Some(token) = tokens[client].take() else { continue };
                let (_, window) = windows.get_mut(&token).unwrap();
                let last_used_ms = ring.layout.round_down(rng.random_range(window.start - 1..window.end));
                window.end = last_used_ms + 1;
                client_leases::serve(&mut database, &ClientRequest::End { token, last_used_ms }).unwrap();
            }
            18 if seed.is_multiple_of(2) => {
                let (instance_id, region_code) = (format!("server{}", rng.random::<u8>()), String::new());
                let (policy, spent) = (ClockPolicy::SwitchWorker, Vec::new());
                let acquire = Acquire {
                    token: new_token,
                    instance_id,
                    region_code,
                    clock_ms: now_ms,
                    ttl_ms: 10_000,
                    policy,
                    last_used_ms: 0,
                    switch: false,
                    spent,
                };
                let reply = leases::serve(&mut database, &ring, &lease::LeaseRequest::Acquire(acquire)).unwrap();
                assert!(
                    matches!(reply, lease::LeaseReply::Granted { worker_id, .. } if i64::from(worker_id) < first_worker_id),
                    "{reply:?}"
                );
            }
            _ => {
                let (namespace, holder, duration_ms) =
                    ("n".into(), "same name".into(), rng.random_range(1000..=DURATION_MS_MAX));
                let lease = Lease {
                    ring,
                    namespace,
                    holder,
                    duration_ms,
                    token: tokens[client],
                    new_token,
                    allowed_ms: 0..i64::MAX,
                };
                match client_leases::serve(&mut database, &ClientRequest::Lease(lease)) {
                    Ok(ClientReply::Granted { token, worker_id, from_ms, until_ms }) => {
                        let end = windows.get(&token).map_or(0, |(_, window)| window.end).max(until_ms);
                        windows.insert(token, (worker_id, from_ms..end));
                        (tokens[client], outcome.grants) = (Some(token), outcome.grants + 1);
                    }
                    reply => outcome.refusals_in_doubt += usize::from(reply.is_ok()),
                }
            }
        }
    }
    let mut windows: Vec<_> = windows.into_values().filter(|(_, window)| !window.is_empty()).collect();
    windows.sort_by_key(|(worker_id, window)| (*worker_id, window.start));
    outcome.overlaps +=
        windows.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1.end > pair[1].1.start).count();
}

#[test]
fn no_two_clients_share_a_time_unless_a_promotion_goes_unnoted() {
    for notes_promotions in [true, false] {
        let mut outcome = Outcome::default();
        (0..200).for_each(|seed| run(seed, notes_promotions, &mut outcome));
        assert!(outcome.grants > 5000, "{}", outcome.grants);
        assert_eq!(outcome.overlaps == 0, notes_promotions);
        assert!(outcome.refusals_in_doubt > 0 || !notes_promotions);
    }
}
