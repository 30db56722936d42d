//! PostgreSQL's own errors pass through id_gen's functions and its keeper as they are.

use id_gen_tests::{Cluster, Failure, Session, Signal, run, server_command, signal};
use std::ffi::OsStr;
use std::process::{Child, Stdio};
use std::thread;

/// A table, and a call that writes it in the caller's own transaction.
const OWN_WRITES: [(&str, &str); 3] = [
    ("id_claim_record", "SELECT id_claim('ulid', 'key')"),
    ("id_consumed_event", "SELECT id_consume_once('mail', 'event')"),
    ("id_counter", "SELECT id_next_int64('gapless')"),
];

/// A table, and a call that has the keeper write it.
const KEEPERS_WRITES: [(&str, &str); 3] = [
    ("id_segment", "SELECT id_next_int64('segment')"),
    ("id_worker", "SELECT id_next_int64('snowflake')"),
    ("id_issue_log", "SELECT id_next_string('audited')"),
];

/// A cluster's server, started again with one more environment variable. It stops when this is dropped.
struct Restarted(Child);

impl Restarted {
    fn with(cluster: &Cluster, variable: &str, value: impl AsRef<OsStr>) -> Self {
        cluster.stop();
        let mut command = cluster.tool("postgres");
        command.arg("-D").arg(cluster.data()).env(variable, value);
        let server = Self(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        cluster.wait_until_ready();
        server
    }
}

impl Drop for Restarted {
    fn drop(&mut self) {
        signal(self.0.id() as i32, Signal::SIGQUIT);
        self.0.wait().unwrap();
    }
}

fn database_in(cluster: &Cluster, encoding: &str) -> Session {
    let mut session =
        cluster.new_database(&encoding.to_lowercase(), &format!("TEMPLATE template0 ENCODING '{encoding}'"));
    session.run("CREATE EXTENSION id_gen").register_every_generator();
    session.run("SELECT id_gen.register('audited', 'ULID', audit => true)");
    session
}

/// What a call gives while `statement` fails in each write of a table, and what that statement gives by itself.
fn errors(session: &mut Session, statement: &str, (table, call): (&str, &str)) -> (Failure, Failure) {
    let original = session.try_run(&format!("DO $$ BEGIN {statement}; END $$")).unwrap_err();
    session.run(&format!(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; END $$;
         CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON id_gen.{table} FOR EACH ROW EXECUTE FUNCTION refuse();
         ALTER TABLE id_gen.{table} ENABLE ALWAYS TRIGGER refuse"
    ));
    session.run("SET id_gen.wait_timeout = '300ms'");
    // On a busy machine a call may give up before the keeper has tried.
    let has_tried = |failure: &Failure| !failure.detail.contains("has not");
    let passed = (0..20).map(|_| session.try_run(call).unwrap_err()).find(has_tried).expect("the keeper never tried");
    session.run("RESET id_gen.wait_timeout; DROP FUNCTION refuse CASCADE").run(call);
    (passed, original)
}

fn assert_reaches_the_caller(session: &mut Session, statement: &str) {
    for write in OWN_WRITES {
        let (passed, original) = errors(session, statement, write);
        assert_eq!(format!("{passed:?}"), format!("{original:?}"), "{write:?}");
    }
}

fn assert_passes_the_keeper(session: &mut Session, statement: &str) {
    for write in KEEPERS_WRITES {
        let (passed, original) = errors(session, statement, write);
        passed.says(&original.message);
    }
}

const TEXTS: [(&str, &str); 2] = [("LATIN1", "échec à Zürich"), ("EUC_CN", "订单已关闭")];

fn raise(text: &str) -> String {
    format!("RAISE '{text}' USING ERRCODE = 'ZX123', DETAIL = '{text}.', HINT = '{text}!'")
}

#[test]
fn an_error_keeps_its_state_and_text_in_any_encoding() {
    let cluster = Cluster::builder().set("fsync", "off").start();
    for (encoding, text) in TEXTS {
        assert_reaches_the_caller(&mut database_in(&cluster, encoding), &raise(text));
    }
}

#[test]
fn an_error_in_the_keeper_keeps_its_text_in_any_encoding() {
    let cluster = Cluster::builder().set("fsync", "off").start();
    for (encoding, text) in TEXTS {
        assert_passes_the_keeper(&mut database_in(&cluster, encoding), &raise(text));
    }
}

#[test]
fn a_translated_error_keeps_its_text() {
    const LOCALE: &str = "de_DE.ISO-8859-1";
    let cluster = Cluster::builder().set("fsync", "off").start();
    run(server_command("localedef").args(["-i", "de_DE", "-f", "ISO-8859-1"]).arg(cluster.directory().join(LOCALE)));
    let _server = Restarted::with(&cluster, "LOCPATH", cluster.directory());
    let mut session = database_in(&cluster, "LATIN1");
    // For the keeper, which starts later.
    session.run(&format!("ALTER DATABASE latin1 SET lc_messages = '{LOCALE}'; SET lc_messages = '{LOCALE}'"));
    session.terminate_keepers();
    assert!(!session.postgres_refuses("SELECT 'x'::integer", "22P02").message.is_ascii());
    assert_reaches_the_caller(&mut session, "PERFORM 'x'::integer");
    assert_passes_the_keeper(&mut session, "PERFORM 'x'::integer");
}

#[test]
fn a_cancelled_call_sends_no_backtrace() {
    let cluster = Cluster::start();
    let _server = Restarted::with(&cluster, "RUST_BACKTRACE", "1");
    let (mut holder, mut session) = (cluster.session(), cluster.session());
    let pid = session.register_every_generator().pid();
    for (_, call) in OWN_WRITES {
        holder.run("BEGIN").run(call);
        let failure = thread::scope(|scope| {
            let waiter = scope.spawn(|| session.postgres_refuses(call, "57014"));
            holder.wait_for_blocked(1).run(&format!("SELECT pg_cancel_backend({pid})"));
            waiter.join().unwrap()
        });
        assert_eq!(failure.says("user request").detail, "", "{call}");
        holder.run("ROLLBACK");
    }
}
