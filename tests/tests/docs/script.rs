//! What a page asks to have run. docs/development.md describes the marks.

use super::page::Page;
use pulldown_cmark::{CodeBlockKind, Event, Tag};

const OTHER_LANGUAGES: [&str; 10] =
    ["python", "java", "xml", "properties", "sh", "rust", "go", "ini", "text", "mermaid"];
const SQL_VERBS: [&str; 5] = ["SELECT ", "INSERT ", "UPDATE ", "CREATE ", "ALTER "];

pub enum Step {
    Block(Vec<Statement>),
    Setup(String),
    /// The server of the next block.
    On(String),
    Clock(String),
}

pub struct Statement {
    pub sql: String,
    pub shown: Shown,
}

pub enum Shown {
    Nothing,
    Rows(String),
    Sample(String),
    Error(String),
}

/// Fails on anything that would let SQL go unrun, or a result unchecked.
pub fn steps(page: &Page) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    let mut events = page.events();
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::HtmlBlock) => steps.push(directive(&contents(&mut events))?),
            Event::Start(Tag::CodeBlock(kind)) => {
                let code = contents(&mut events);
                let has_sql = code.lines().any(|line| SQL_VERBS.iter().any(|verb| line.trim().starts_with(verb)));
                match kind {
                    CodeBlockKind::Fenced(language) if &*language == "sql" => steps.push(Step::Block(block(&code)?)),
                    CodeBlockKind::Fenced(language) if OTHER_LANGUAGES.contains(&&*language) && !has_sql => {}
                    _ => return Err(format!("this block would be skipped:\n{code}")),
                }
            }
            _ => {}
        }
    }
    let fences = page.text.matches("```sql").count();
    match steps.iter().filter(|step| matches!(step, Step::Block(_))).count() {
        blocks if blocks == fences => Ok(steps),
        blocks => Err(format!("{blocks} of {fences} sql blocks were found")),
    }
}

fn contents<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let text = |event| match event {
        Event::Text(text) | Event::Html(text) => Some(text.into_string()),
        _ => None,
    };
    events.map_while(text).collect()
}

fn directive(html: &str) -> Result<Step, String> {
    let comment = html.trim().strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
    match comment.and_then(|comment| comment.trim().split_once(':')) {
        Some(("setup", sql)) => Ok(Step::Setup(sql.into())),
        Some(("on", server)) => Ok(Step::On(server.trim().into())),
        Some(("clock", offset)) => Ok(Step::Clock(offset.trim().into())),
        _ => Err(format!("unknown mark {html}")),
    }
}

fn block(code: &str) -> Result<Vec<Statement>, String> {
    let mut statements = Vec::new();
    let mut pending = String::new();
    for line in code.lines() {
        let (sql, comment) = line.split_once("--").unwrap_or((line, ""));
        pending.extend([sql, "\n"]);
        if sql.trim_end().ends_with(';') {
            statements.push(Statement { sql: std::mem::take(&mut pending).trim().into(), shown: Shown::Nothing });
        }
        if !comment.is_empty() {
            let statement = statements.last_mut().filter(|_| pending.trim().is_empty());
            let shown = &mut statement.ok_or(format!("this result follows no statement: {line}"))?.shown;
            *shown = match (comment.trim().split_once(' '), &*shown) {
                (Some(("e.g.", sample)), Shown::Nothing) => Shown::Sample(sample.into()),
                (Some(("=>", row)), Shown::Nothing) => {
                    row.strip_prefix("ERROR ").map_or(Shown::Rows(row.into()), |state| Shown::Error(state.into()))
                }
                (Some(("=>", row)), Shown::Rows(rows)) => Shown::Rows(format!("{rows}\n{row}")),
                _ => return Err(format!("this comment would go unchecked: {line}")),
            };
        }
    }
    if statements.is_empty() || !pending.trim().is_empty() {
        return Err(format!("this block does not end in a semicolon:\n{code}"));
    }
    Ok(statements)
}

#[test]
fn sql_that_would_go_unrun_or_unchecked_is_refused() {
    assert_eq!(steps(&Page::invented("```sql\nSELECT 1;  -- => 1\n```")).map(|steps| steps.len()), Ok(1));
    for text in [
        "```psql\nTABLE sku;\n```",
        "```text\nSELECT 1;\n```",
        "    SELECT 1;",
        "```sql\nSELECT 1;\nSELECT 2\n```",
        "```sql\nSELECT 1;  -- 2\n```",
        "<!-- skip -->\n```sql\nSELECT 1;\n```",
        "````text\n```sql\nTABLE sku;\n```\n````",
    ] {
        assert!(steps(&Page::invented(text)).is_err(), "{text}");
    }
}
