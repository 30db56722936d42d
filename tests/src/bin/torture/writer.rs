//! The client that takes GAPLESS numbers and claims keys, on whichever server is the authority.

use crate::client::APPLICATION;
use crate::fleet::Fleet;
use id_gen_tests::{Failure, PASSING_STATES, Session};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub const REGISTER: &str = r#"SELECT id_gen.register('invoice', 'GAPLESS', options => '{"period": "never"}'),
                                     id_gen.register('cart', 'UUIDV4')"#;

pub struct Writer {
    is_over: Arc<AtomicBool>,
    thread: JoinHandle<Result<Records, String>>,
}

/// What the writer has seen committed.
#[derive(Default)]
struct Records {
    invoices: u64,
    last_invoice: i64,
    /// Statements since the last number that may have committed unseen.
    in_doubt: i64,
    claims: HashMap<usize, String>,
    replays: u64,
    servers: HashSet<usize>,
}

impl Writer {
    pub fn start(fleet: &Fleet, seed: u64) -> Self {
        let addresses = fleet.servers.each_ref().map(|server| {
            format!(
                "{} dbname=postgres application_name={APPLICATION} options=-csynchronous_commit=on",
                server.conninfo()
            )
        });
        let (authority, maintenance) = (fleet.authority.clone(), fleet.maintenance.clone());
        let is_over = Arc::new(AtomicBool::new(false));
        let (must_stop, mut random) = (is_over.clone(), StdRng::seed_from_u64(seed));
        let thread = thread::spawn(move || {
            let (mut records, mut connected) = (Records::default(), None::<(usize, Session)>);
            while !must_stop.load(SeqCst) {
                thread::sleep(Duration::from_millis(10));
                let (server, _no_maintenance) = (authority.load(SeqCst), maintenance.read().unwrap());
                match connected.as_mut().filter(|(at, session)| *at == server && !session.client.is_closed()) {
                    Some((_, session)) => records.write(server, session, &mut random)?,
                    None => connected = Session::connect(&addresses[server]).ok().map(|session| (server, session)),
                }
            }
            Ok(records)
        });
        Self { is_over, thread }
    }

    /// The figures, in words.
    pub fn finish(self, statements_min: u64) -> Result<String, String> {
        self.is_over.store(true, SeqCst);
        let Records { invoices, claims, replays, servers, .. } = self.thread.join().unwrap()?;
        let figures = format!(
            "{invoices} GAPLESS numbers with no gap, and {} claims replayed {replays} times, on {} servers",
            claims.len(),
            servers.len()
        );
        if invoices.min(replays) < statements_min {
            Err(format!("too little progress: {figures}"))
        } else {
            Ok(figures)
        }
    }
}

impl Records {
    fn write(&mut self, server: usize, session: &mut Session, random: &mut StdRng) -> Result<(), String> {
        let key = random.random_range(0..2 * self.claims.len() + 1);
        let sql = format!("SELECT id_next_int64('invoice'), value FROM id_claim('cart', '{key}')");
        let rows = match session.client.query_typed(&sql, &[]).map_err(Failure::from) {
            Ok(rows) => rows,
            // A server that has just stopped being the authority refuses.
            Err(failure) if ["25006", "55000"].contains(&failure.state.as_str()) => return Ok(()),
            Err(failure) if PASSING_STATES.contains(&failure.state.as_str()) => {
                self.in_doubt += 1;
                return Ok(());
            }
            Err(failure) => return Err(format!("the writer failed with {failure:?}")),
        };
        let (invoice, claimed): (i64, String) = (rows[0].get(0), rows[0].get(1));
        if !(1..=1 + std::mem::take(&mut self.in_doubt)).contains(&(invoice - self.last_invoice)) {
            return Err(format!("invoice {invoice} followed invoice {}", self.last_invoice));
        }
        (self.last_invoice, self.invoices) = (invoice, self.invoices + 1);
        self.servers.insert(server);
        match self.claims.insert(key, claimed.clone()) {
            Some(first) if first != claimed => {
                return Err(format!("key {key} was claimed as {first}, then as {claimed}"));
            }
            first => self.replays += u64::from(first.is_some()),
        }
        Ok(())
    }
}
