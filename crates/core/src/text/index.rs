//! Finds the few namespaces that a typed text may belong to, by what their texts start with.

use super::{Form, typed};
use crate::Result;
use crate::definition::Definition;
use crate::error::check_input_size;
use std::collections::{BTreeSet, HashMap};

/// It needs no keys, and leaves the last word to `Form::identify`.
pub struct Index<T> {
    by_start: HashMap<String, Vec<T>>,
    /// Of the starts, in bytes. A search costs one look-up for each, however many namespaces there are.
    lengths: BTreeSet<usize>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { by_start: HashMap::new(), lengths: BTreeSet::new() }
    }
}

impl<T> Index<T> {
    pub fn insert(&mut self, definition: &Definition, value: T) {
        let start: String = essence(Form::new(definition, None).prefix()).collect();
        self.lengths.insert(start.len());
        self.by_start.entry(start).or_default().push(value);
    }

    /// Every namespace whose form the text has, and some others: all without a prefix, for one.
    pub fn candidates(&self, text: &str) -> Result<Vec<&T>> {
        check_input_size("the ID", text.len())?;
        let start: String = essence(text).take(self.lengths.last().copied().unwrap_or(0)).collect();
        Ok(self.lengths.iter().filter_map(|length| self.by_start.get(start.get(..*length)?)).flatten().collect())
    }
}

/// What is left of a text under the most lenient reading of any form.
fn essence(text: &str) -> impl Iterator<Item = char> {
    let is_kept = |character: &char| !typed::is_filler(*character) && !character.is_ascii_punctuation();
    text.chars().map(typed::capital).filter(is_kept).map(typed::fold_lookalike)
}
