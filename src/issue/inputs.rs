//! The clock and the random bits of the generators that need no grant.

use crate::pg::time;
use crate::shmem;
use id_gen_core::generator::Inputs;
use id_gen_core::{Result, ordered};
use rand::Rng;
use rand::rngs::ThreadRng;

pub struct ServerInputs {
    /// ChaCha, seeded from the system when a backend first uses it.
    rng: ThreadRng,
    ordered_counter: &'static ordered::Counter,
}

impl ServerInputs {
    #[inline]
    pub fn new() -> Result<Self> {
        Ok(Self { ordered_counter: &shmem::server().ok_or_else(shmem::not_preloaded)?.ordered.0, rng: rand::rng() })
    }
}

impl Inputs for ServerInputs {
    #[inline]
    fn now_ms(&self) -> i64 {
        time::now_ms()
    }

    #[inline]
    fn random(&mut self) -> u64 {
        self.rng.next_u64()
    }

    #[inline]
    fn ordered_counter(&self) -> &ordered::Counter {
        self.ordered_counter
    }
}
