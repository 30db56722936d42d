//! Steps that tests of the text forms and of the DBA's functions repeat.

use crate::cluster::Cluster;
use crate::session::Session;
use std::sync::Barrier;
use std::time::{Duration, Instant, SystemTime};

/// Every generator, in lower case, and which of `id_next_int64`, `id_next_string` and `id_next_uuid` it has.
pub const GENERATORS: [(&str, &[&str]); 12] = [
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
    ("composite", &[]),
];

/// Any text as an SQL literal.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

impl Session {
    /// Asserts what a query prints, in the form of `Session::text`.
    #[track_caller]
    pub fn prints(&mut self, sql: &str, expected: &str) -> &mut Self {
        assert_eq!(self.text(sql), expected, "{sql}");
        self
    }

    /// Polls until a query prints `expected`, for a minute at most.
    #[track_caller]
    pub fn comes_to_print(&mut self, sql: &str, expected: &str) -> &mut Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let printed = self.text(sql);
            if printed == expected {
                return self;
            }
            assert!(Instant::now() < deadline, "{sql}: still {printed:?}, not {expected:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Polls until `count` sessions wait for a lock.
    #[track_caller]
    pub fn wait_for_blocked(&mut self, count: usize) -> &mut Self {
        self.comes_to_print("SELECT count(*) FROM pg_locks WHERE NOT granted", &count.to_string())
    }

    /// Registers a namespace for each of `GENERATORS`, named after it.
    #[track_caller]
    pub fn register_every_generator(&mut self) -> &mut Self {
        for (name, _) in GENERATORS {
            self.confirm(&format!("SELECT id_gen.register('{name}', '{name}')"));
        }
        self
    }

    /// Makes the planner use parallel workers wherever a query allows them.
    #[track_caller]
    pub fn force_parallel_plans(&mut self) -> &mut Self {
        self.run(
            "SELECT set_config(name, 'on', false) FROM pg_settings
             WHERE name IN ('force_parallel_mode', 'debug_parallel_query')",
        )
    }
}

impl Cluster {
    /// Runs `work` in `count` numbered sessions that start together.
    pub fn all_at_once<T: Send>(&self, count: usize, work: impl Fn(usize, &mut Session) -> T + Sync) -> Vec<T> {
        let sessions: Vec<Session> = (0..count).map(|_| self.session()).collect();
        let (start, work) = (&Barrier::new(count), &work);
        std::thread::scope(|scope| {
            let spawn = |(number, mut session)| {
                scope.spawn(move || {
                    start.wait();
                    work(number, &mut session)
                })
            };
            let threads: Vec<_> = sessions.into_iter().enumerate().map(spawn).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    /// Moves a fake clock to a `timestamptz`, from where it runs on.
    pub fn move_clock_to(&self, instant: &str) {
        let target: SystemTime = self.session().one(&format!("SELECT '{instant}'::timestamptz"));
        let seconds = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs_f64();
        self.set_clock(&format!("{:+.3}", seconds(target) - seconds(SystemTime::now())));
    }
}
