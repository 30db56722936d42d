//! COMPOSITE: a key that follows from the caller's parts.

use crate::generator::{Description, Generator, Results};
use crate::options::{Options, bad_value};
use crate::text::{Domain, Form, Identified, Shape};
use crate::{Error, Result, quoted};
use serde_json::{Value, json};

const SEPARATOR_BYTES_MAX: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Composite {
    separator: String,
}

impl Generator for Composite {
    const DESCRIPTION: Description = Description::new("COMPOSITE", Results::Composed);

    fn new(options: &mut Options) -> Result<Self> {
        let separator = options.text("separator", ":")?;
        let is_punctuation = separator.bytes().all(|byte| byte.is_ascii_punctuation());
        if is_punctuation && (1..=SEPARATOR_BYTES_MAX).contains(&separator.len()) {
            return Ok(Self { separator: separator.into() });
        }
        Err(bad_value("separator", separator, format!("Give 1 to {SEPARATOR_BYTES_MAX} ASCII punctuation characters.")))
    }

    fn options(&self) -> Vec<(&'static str, Value)> {
        vec![("separator", json!(self.separator))]
    }

    fn length_max(&self, _id_max: i64, _is_hidden: bool) -> Option<usize> {
        None
    }

    fn shape(&self, prefix: &str, _hidden: Option<Domain>) -> Option<Shape> {
        Some(Shape::default().literal(prefix).literal(&self.separator).anything())
    }

    /// Joins the parts so that no other list of parts gives the same text.
    fn compose(&self, prefix: Option<&str>, parts: &[Option<&str>]) -> Result<String> {
        let separator = self.separator.as_str();
        let refuse = |cause: String| {
            let hint = format!("Pass one or more parts, each with some text and none with {}.", quoted(separator));
            Err(Error::bad_argument(cause, hint))
        };
        // With "::" between them, ("a:", "b") would read as ("a", ":b").
        let in_separator = |character| separator.contains(character);
        let mut joined = Vec::new();
        for (number, part) in (1..).zip(parts.iter().copied()) {
            match part {
                None => return refuse(format!("part {number} is NULL")),
                Some("") => return refuse(format!("part {number} is empty")),
                Some(part) if part.contains(separator) => {
                    return refuse(format!("part {number}, {}, holds the separator", quoted(part)));
                }
                Some(part) if part.starts_with(in_separator) || part.ends_with(in_separator) => {
                    return refuse(format!("part {number}, {}, runs into the separator", quoted(part)));
                }
                Some(part) => joined.push(part),
            }
        }
        if joined.is_empty() {
            return refuse("there are no parts".into());
        }
        joined.splice(..0, prefix);
        Ok(joined.join(separator))
    }

    fn identify(&self, text: &str, form: &Form) -> Option<Identified> {
        // Without a prefix, nearly any text would be a key.
        let prefix = form.prefix().strip_suffix('_')?;
        let parts = text.strip_prefix(prefix)?.strip_prefix(&self.separator)?.split(&self.separator);
        self.compose(None, &parts.map(Some).collect::<Vec<_>>()).ok().map(|_| Identified::default())
    }
}
