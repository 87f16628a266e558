//! What a call gives back.

use std::borrow::Cow;

use moonkeep_contract::Id;
use moonkeep_guard::injection::Filter;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::{Artifact, text};

/// The most characters that a model gets from one call.
const LONGEST_TEXT: usize = 100_000;

/// The outcome of a call that succeeded, after the injection filter.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename = "ToolAnswer")]
#[non_exhaustive]
pub struct Answer {
    /// What the tool returned.
    pub result: Json,
    /// The plugin that has the tool. Null for a tool of the app's own.
    pub plugin: Option<Id>,
    /// The files that the call saved for the user.
    pub artifacts: Vec<Artifact>,
    /// How many things the injection filter removed from the result.
    pub filtered: usize,
}

impl Answer {
    /// The result for a model, and whether that is all of it. A string stands for itself and all
    /// else is JSON. Past 100,000 characters it is cut, and says so.
    pub fn text(&self) -> (Cow<'_, str>, bool) {
        let whole = self.result.as_str().map_or_else(|| self.result.to_string().into(), Cow::from);
        let Some(head) = text::head(&whole, LONGEST_TEXT) else { return (whole, true) };
        let length = whole.chars().count();
        (format!("{head}\n[cut after {LONGEST_TEXT} of {length} characters]").into(), false)
    }
}

/// Runs a filter over many texts, and counts what it finds.
pub(crate) struct Sieve<'a> {
    filter: &'a dyn Filter,
    pub(crate) found: usize,
}

impl<'a> Sieve<'a> {
    pub(crate) fn new(filter: &'a dyn Filter) -> Self {
        Self { filter, found: 0 }
    }

    pub(crate) fn text(&mut self, text: &mut String) {
        let (filtered, report) = self.filter.filter(text);
        self.found += report.total();
        if let Cow::Owned(filtered) = filtered {
            *text = filtered;
        }
    }

    pub(crate) fn json(&mut self, value: &mut Json) {
        edit_strings(value, &mut |text| self.text(text));
    }
}

/// Edits each string and each key by itself, so that the structure stays whole.
pub(crate) fn edit_strings(value: &mut Json, edit: &mut impl FnMut(&mut String)) {
    match value {
        Json::String(text) => edit(text),
        Json::Array(items) => items.iter_mut().for_each(|item| edit_strings(item, edit)),
        Json::Object(entries) => {
            for (mut key, mut value) in std::mem::take(entries) {
                edit(&mut key);
                edit_strings(&mut value, edit);
                // Two keys may have become the same, and neither value is to be lost.
                if entries.contains_key(&key) {
                    key = format!("{key} ({})", entries.len());
                }
                entries.insert(key, value);
            }
        }
        _ => {}
    }
}
