//! Runs each page's SQL on servers of its own.

use super::page::Page;
use super::script::{self, Shown, Statement, Step};
use id_gen_tests::{Cluster, Session};

/// Returns how many statements ran.
fn run_page(page: &Page) -> Result<usize, String> {
    let steps = script::steps(page)?;
    if steps.is_empty() {
        return Ok(0);
    }
    let server = start_for(&steps);
    let mut session = patient_session(&server);
    let mut others = Vec::new();
    let mut elsewhere = None;
    let mut count = 0;
    for step in &steps {
        match step {
            Step::Setup(sql) => session.try_run(sql).map_err(|failure| format!("{sql}\n{failure:?}"))?,
            Step::Clock(offset) => server.set_clock(offset),
            Step::On(kind) => {
                others.push(start_beside(&server, kind)?);
                elsewhere = others.last().map(patient_session);
            }
            Step::Block(statements) => {
                let mut elsewhere = elsewhere.take();
                let session = elsewhere.as_mut().unwrap_or(&mut session);
                statements.iter().try_for_each(|statement| check(session, statement))?;
                count += statements.len();
            }
        }
    }
    Ok(count)
}

fn start_for(steps: &[Step]) -> Cluster {
    let creates_extension = |statement: &Statement| statement.sql.starts_with("CREATE EXTENSION");
    let builder = steps.iter().fold(Cluster::builder(), |builder, step| match step {
        Step::Clock(_) => builder.fake_clock(),
        Step::Block(statements) if statements.iter().any(creates_extension) => builder.without_extension(),
        _ => builder,
    });
    builder.start()
}

fn start_beside(server: &Cluster, kind: &str) -> Result<Cluster, String> {
    let coordinator = format!("hostaddr=127.0.0.1 port={} user=shard", server.port());
    let builder = Cluster::builder().set("id_gen.coordinator", &coordinator);
    match kind {
        "shard" => Ok(builder.without_extension().start()),
        "standby" => Ok(builder.standby_of(server)),
        _ => Err(format!("unknown server {kind}")),
    }
}

/// No example is about timeouts, so a loaded machine must not cause one.
fn patient_session(server: &Cluster) -> Session {
    let mut session = server.session();
    session.run("SET id_gen.wait_timeout = '60s'");
    session
}

fn check(session: &mut Session, Statement { sql, shown }: &Statement) -> Result<(), String> {
    let punctuation = |text: &str| text.replace(char::is_alphanumeric, "");
    let outcome = session.try_text(sql);
    let is_as_shown = match (shown, &outcome) {
        (Shown::Nothing, Ok(_)) => true,
        (Shown::Rows(shown), Ok(rows)) => shown == rows,
        (Shown::Sample(sample), Ok(rows)) => !rows.is_empty() && punctuation(sample) == punctuation(rows),
        (Shown::Error(state), Err(failure)) => *state == failure.state,
        _ => false,
    };
    if is_as_shown { Ok(()) } else { Err(format!("{sql}\ngave {outcome:?}")) }
}

#[test]
fn every_example_gives_what_its_page_shows() {
    let mut faults = Vec::new();
    let mut total = 0;
    for page in Page::all() {
        match run_page(&page) {
            Ok(count) => total += count,
            Err(fault) => faults.push(format!("{}: {fault}", page.path.display())),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(total >= 100, "only {total} statements ran");
}

#[test]
fn an_example_that_differs_from_its_result_fails() {
    let server = Cluster::builder().without_extension().start();
    let passes = |code: &str| {
        let steps = script::steps(&Page::invented(&format!("```sql\n{code}\n```"))).unwrap();
        let [Step::Block(statements)] = &steps[..] else { panic!("{code} is not one block") };
        check(&mut server.session(), &statements[0]).is_ok()
    };
    assert!(passes("VALUES (1, true), (2, NULL);\n-- => 1|t\n-- => 2|"));
    for code in [
        "SELECT 1; -- => 2",
        "SELECT 1 / 0;",
        "SELECT 1; -- => ERROR 22012",
        "SELECT 1 / 0; -- => ERROR 22023",
        "SELECT 'sku1'; -- e.g. sku_2",
        "SELECT NULL; -- e.g. 42",
    ] {
        assert!(!passes(code), "{code}");
    }
}
