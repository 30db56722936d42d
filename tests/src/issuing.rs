//! Registering namespaces, and issuing from them.

use crate::checks::eventually;
use crate::session::{Failure, Session};

/// Every generator, in lower case, and which of `id_next_int64`, `id_next_string` and `id_next_uuid` it has.
pub const GENERATORS: [(&str, &[&str]); 13] = [
    ("segment", &["int64", "string"]),
    ("snowflake", &["int64", "string"]),
    ("business", &["int64", "string"]),
    ("code", &["int64", "string"]),
    ("serial", &["int64", "string"]),
    ("gapless", &["int64", "string"]),
    ("ulid", &["string", "uuid"]),
    ("uuidv7", &["string", "uuid"]),
    ("uuidv4", &["string", "uuid"]),
    ("typeid", &["string", "uuid"]),
    ("ksuid", &["string"]),
    ("nanoid", &["string"]),
    ("composite", &[]),
];

impl Session {
    /// Registers a namespace for each of `GENERATORS`, named after it.
    #[track_caller]
    pub fn register_every_generator(&mut self) -> &mut Self {
        for (name, _) in GENERATORS {
            self.confirm(&format!("SELECT id_gen.register('{name}', '{name}')"));
        }
        self
    }

    /// `count` IDs, from a call each.
    #[track_caller]
    pub fn next_many(&mut self, namespace: &str, count: usize) -> Vec<i64> {
        self.all(&format!("SELECT id_next_int64('{namespace}') FROM generate_series(1, {count})"))
    }

    #[track_caller]
    pub fn next_batch(&mut self, namespace: &str, size: usize) -> Vec<i64> {
        self.one(&format!("SELECT id_next_batch_int64('{namespace}', {size})"))
    }

    #[track_caller]
    pub fn next_fails(&mut self, namespace: &str, state: &str) -> Failure {
        self.fails(&format!("SELECT id_next_int64('{namespace}')"), state)
    }

    /// Retries the errors that are worth a retry.
    #[track_caller]
    pub fn next_with_retries(&mut self, namespace: &str) -> i64 {
        let mut id = None;
        eventually("an ID is issued", || {
            let is_passing = |failure: &Failure| ["55P03", "58000"].contains(&failure.state.as_str());
            id = self.try_next(namespace).inspect_err(|failure| assert!(is_passing(failure), "{failure:?}")).ok();
            id.is_some()
        });
        id.unwrap()
    }

    /// A SEGMENT's `max_id`.
    #[track_caller]
    pub fn mark(&mut self, namespace: &str) -> i64 {
        self.one(&format!("SELECT max_id FROM id_gen.id_segment WHERE namespace = '{namespace}'"))
    }
}
