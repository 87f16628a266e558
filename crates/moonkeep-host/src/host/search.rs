//! Finding settings and objects by plain words.

use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use crate::pass::{Object, SettingDescription, SettingState};

/// The settings and objects that some words stand for.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Matches {
    /// The settings whose key has every word. If there are none, a description may supply words too.
    pub settings: Vec<SettingState>,
    /// The objects whose name has every word, or that have this `Id`.
    pub objects: Vec<MatchingObject>,
}

/// An object with its table.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct MatchingObject {
    /// Its table.
    pub table: &'static str,
    /// The object.
    #[serde(flatten)]
    pub object: Object,
}

impl Host {
    /// Looks for `words` in any order and letter case, also as parts of longer words.
    pub fn search(&self, words: &str) -> Matches {
        let words = words.to_lowercase();
        let has_all = |text: &str| {
            let text = text.to_lowercase();
            !words.trim().is_empty() && words.split_whitespace().all(|word| text.contains(word))
        };
        let mut pending = self.describe();
        let mut all: Vec<SettingDescription> = Vec::new();
        while let Some(mut next) = pending.pop() {
            pending.append(&mut next.parts);
            all.push(next);
        }
        let is_in_a_key = all.iter().any(|it| has_all(&it.state.key));
        all.retain(|it| match &it.description {
            Some(description) if !is_in_a_key => {
                has_all(&format!("{} {description}", it.state.key))
            }
            _ => has_all(&it.state.key),
        });

        let view = &self.snapshot().view;
        let objects = self.catalog().object_types().iter().flat_map(|object_type| {
            let found = view
                .objects(object_type)
                .iter()
                .filter(|it| has_all(&it.name) || words.trim().parse() == Ok(it.id));
            found.map(|it| MatchingObject { table: object_type.table(), object: it.redacted() })
        });
        Matches {
            settings: all.into_iter().rev().map(|it| it.state).collect(),
            objects: objects.collect(),
        }
    }
}
