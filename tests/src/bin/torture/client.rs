//! The clients on every server, which write each ID that they see into the ledger.

use crate::fleet::Fleet;
use crate::ledger::{Calls, Ledger};
use id_gen_tests::{Failure, GRANTED, Session, eventually};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub const APPLICATION: &str = "torture";
const CLIENTS_PER_SERVER: usize = 2;
const PAUSE: Duration = Duration::from_millis(10);
/// Of a client's statements, about this share is a batch.
const BATCH_SHARE: f64 = 0.4;

pub struct Clients {
    is_over: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

struct Client {
    server: usize,
    conninfo: String,
    size_max: u64,
    ledger: Arc<Ledger>,
    random: StdRng,
    maintenance: Option<Arc<RwLock<()>>>,
}

/// Together, the clients ask for about `ids_per_second`.
pub fn start_all(fleet: &Fleet, ledger: &Arc<Ledger>, ids_per_second: f64, seed: u64) -> Clients {
    let count = fleet.servers.len() * CLIENTS_PER_SERVER;
    let size_mean = ids_per_second * PAUSE.as_secs_f64() / (count as f64 * BATCH_SHARE);
    let is_over = Arc::new(AtomicBool::new(false));
    let spawn = |number: usize| {
        let server = number / CLIENTS_PER_SERVER;
        let client = Client {
            server,
            conninfo: format!("{} dbname=postgres application_name={APPLICATION}", fleet.servers[server].conninfo()),
            size_max: ((2.0 * size_mean) as u64).clamp(10, 100_000),
            ledger: ledger.clone(),
            maintenance: (server < 2).then(|| fleet.maintenance.clone()),
            random: StdRng::seed_from_u64(seed.wrapping_add(number as u64)),
        };
        let is_over = is_over.clone();
        thread::spawn(move || client.work_until(&is_over))
    };
    Clients { threads: (0..count).map(spawn).collect(), is_over }
}

impl Clients {
    pub fn finish(mut self) {
        self.is_over.store(true, Relaxed);
        eventually("the clients have stopped", || self.threads.iter().all(JoinHandle::is_finished));
        self.threads.drain(..).for_each(|thread| thread.join().unwrap());
    }
}

impl Drop for Clients {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
    }
}

impl Client {
    fn work_until(mut self, is_over: &AtomicBool) {
        let (mut connected, maintenance) = (None::<Session>, self.maintenance.take());
        while !is_over.load(Relaxed) {
            thread::sleep(PAUSE);
            let _no_maintenance = maintenance.as_ref().map(|lock| lock.read().unwrap());
            match connected.as_mut().filter(|session| !session.client.is_closed()) {
                Some(session) => self.issue(session),
                None => connected = Session::connect(&self.conninfo).ok(),
            }
        }
    }

    fn issue(&mut self, session: &mut Session) {
        let kind = self.random.random_range(0..GRANTED.len());
        let namespace = GRANTED[kind];
        let size = self.random.random_range(1..=self.size_max);
        let (calls, ids) = if self.random.random_bool(0.2) {
            (Calls::One, format!("ARRAY[id_next_int64('{namespace}')]"))
        } else if self.ledger.lacks_single_calls(kind) {
            (
                Calls::Many,
                format!("ARRAY(SELECT id_next_int64('{namespace}') FROM generate_series(1, {}))", size / 8 + 2),
            )
        } else {
            (Calls::Batch, format!("id_next_batch_int64('{namespace}', {size})"))
        };
        // One round trip, where `query` would take three.
        match session.client.query_typed(&format!("SELECT {ids}"), &[]) {
            Ok(rows) => self.ledger.record(self.server, kind, calls, &rows[0].get::<_, Vec<i64>>(0)),
            Err(error) => self.ledger.record_failure(self.server, kind, Failure::from(error)),
        }
    }
}
