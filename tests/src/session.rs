//! A client session whose methods fail the test on any surprise.

use postgres::error::DbError;
use postgres::types::FromSqlOwned;
use postgres::{Client, Config, NoTls, SimpleQueryMessage};
use std::sync::{Arc, Mutex};

/// A condition on `pg_stat_activity`.
pub const IS_KEEPER: &str = "backend_type = 'id_gen keeper'";

pub struct Session {
    pub client: Client,
    notices: Arc<Mutex<Vec<DbError>>>,
}

/// A statement's error. The state is empty if the connection broke.
#[derive(Clone, Debug, Default)]
pub struct Failure {
    pub state: String,
    pub message: String,
    pub detail: String,
    pub hint: String,
}

impl From<postgres::Error> for Failure {
    fn from(error: postgres::Error) -> Self {
        match error.as_db_error() {
            Some(error) => Self {
                state: error.code().code().into(),
                message: error.message().into(),
                detail: error.detail().unwrap_or_default().into(),
                hint: error.hint().unwrap_or_default().into(),
            },
            None => Self { message: format!("{error:?}"), ..Self::default() },
        }
    }
}

impl Failure {
    /// Asserts that the message, detail or hint holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            [&self.message, &self.detail, &self.hint].iter().any(|part| part.contains(text)),
            "no {text:?} in {self:?}"
        );
        self
    }
}

impl Session {
    pub fn connect(conninfo: &str) -> Result<Self, Failure> {
        let notices = Arc::new(Mutex::new(Vec::new()));
        let sink = notices.clone();
        let client = conninfo
            .parse::<Config>()?
            .notice_callback(move |notice| sink.lock().unwrap().push(notice))
            .connect(NoTls)?;
        Ok(Self { client, notices })
    }

    /// Runs one statement or several.
    #[track_caller]
    pub fn run(&mut self, sql: &str) -> &mut Self {
        expect(self.try_run(sql), sql);
        self
    }

    pub fn try_run(&mut self, sql: &str) -> Result<(), Failure> {
        Ok(self.client.batch_execute(sql)?)
    }

    /// The first column of the only row.
    #[track_caller]
    pub fn one<T: FromSqlOwned>(&mut self, sql: &str) -> T {
        expect(self.try_one(sql), sql)
    }

    pub fn try_one<T: FromSqlOwned>(&mut self, sql: &str) -> Result<T, Failure> {
        Ok(self.client.query_one(sql, &[])?.get(0))
    }

    /// The first column of every row.
    #[track_caller]
    pub fn all<T: FromSqlOwned>(&mut self, sql: &str) -> Vec<T> {
        expect(self.try_all(sql), sql)
    }

    pub fn try_all<T: FromSqlOwned>(&mut self, sql: &str) -> Result<Vec<T>, Failure> {
        Ok(self.client.query(sql, &[])?.iter().map(|row| row.get(0)).collect())
    }

    /// The result as `psql -At` prints it: `|` between columns, a newline between rows, NULL as nothing.
    #[track_caller]
    pub fn text(&mut self, sql: &str) -> String {
        expect(self.try_text(sql), sql)
    }

    pub fn try_text(&mut self, sql: &str) -> Result<String, Failure> {
        let messages = self.client.simple_query(sql)?;
        let rows = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|column| row.get(column).unwrap_or_default()).collect::<Vec<_>>().join("|"))
            }
            _ => None,
        });
        Ok(rows.collect::<Vec<_>>().join("\n"))
    }

    #[track_caller]
    pub fn next(&mut self, namespace: &str) -> i64 {
        expect(self.try_next(namespace), namespace)
    }

    pub fn try_next(&mut self, namespace: &str) -> Result<i64, Failure> {
        self.try_one(&format!("SELECT id_next_int64('{namespace}')"))
    }

    /// Asserts that a statement fails with `state` and gives a hint, as all of id_gen's errors do.
    #[track_caller]
    pub fn fails(&mut self, sql: &str, state: &str) -> Failure {
        let failure = self.postgres_refuses(sql, state);
        assert!(!failure.hint.is_empty(), "{sql}: no hint in {failure:?}");
        failure
    }

    /// Asserts that a statement fails with `state`, for errors that PostgreSQL itself raises.
    #[track_caller]
    pub fn postgres_refuses(&mut self, sql: &str, state: &str) -> Failure {
        let Err(failure) = self.try_run(sql) else { panic!("{sql}: succeeded, and should have failed with {state}") };
        assert_eq!(failure.state, state, "{sql}: {failure:?}");
        failure
    }

    /// Makes the planner use parallel workers wherever a query allows them.
    #[track_caller]
    pub fn force_parallel_plans(&mut self) -> &mut Self {
        self.run(
            "SELECT set_config(name, 'on', false) FROM pg_settings
             WHERE name IN ('force_parallel_mode', 'debug_parallel_query')",
        )
    }

    pub fn pid(&mut self) -> i32 {
        self.one("SELECT pg_backend_pid()")
    }

    /// The process of this database's keeper, if one runs.
    pub fn keeper_pid(&mut self) -> Option<i32> {
        self.one(&format!("SELECT min(pid) FROM pg_stat_activity WHERE {IS_KEEPER} AND datname = current_database()"))
    }

    /// Returns once every keeper has left.
    pub fn terminate_keepers(&mut self) -> &mut Self {
        self.run(&format!("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {IS_KEEPER}"))
    }

    /// The notices since the last call, each as `WARNING: text`.
    pub fn take_notices(&mut self) -> Vec<String> {
        let mut notices = self.notices.lock().unwrap();
        notices.drain(..).map(|notice| format!("{}: {}", notice.severity(), notice.message())).collect()
    }

    /// As `take_notices`, with each one's detail, hint and context on further lines.
    pub fn take_whole_notices(&mut self) -> Vec<String> {
        let whole = |notice: DbError| format!("{notice}\n{}", notice.where_().unwrap_or_default());
        self.notices.lock().unwrap().drain(..).map(whole).collect()
    }

    /// The warnings among the notices since the last call, each with its detail and hint.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let mut notices = self.notices.lock().unwrap();
        notices.drain(..).filter(|notice| notice.severity() == "WARNING").map(|notice| notice.to_string()).collect()
    }

    /// Takes the warnings, and asserts that one of them holds all of `texts`. Returns them all as one text.
    #[track_caller]
    pub fn was_warned(&mut self, texts: &[&str]) -> String {
        let warnings = self.take_warnings();
        let holds_all = |warning: &String| texts.iter().all(|text| warning.contains(text));
        assert!(warnings.iter().any(holds_all), "no warning with {texts:?} among {warnings:?}");
        warnings.join("\n")
    }

    /// Takes the warnings, and asserts that there are none.
    #[track_caller]
    pub fn was_not_warned(&mut self) -> &mut Self {
        assert_eq!(self.take_warnings(), [""; 0]);
        self
    }
}

/// Any text as an SQL literal.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

#[track_caller]
fn expect<T>(result: Result<T, Failure>, sql: &str) -> T {
    match result {
        Ok(value) => value,
        Err(failure) => panic!("{sql}: {failure:?}"),
    }
}
