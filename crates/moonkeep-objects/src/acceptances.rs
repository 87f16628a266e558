//! What the user had to accept, and did.

use std::collections::BTreeMap;

use moonkeep_contract::Id;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

/// A text that the user has to accept, and accept again whenever any part of it changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Terms {
    /// The heading.
    pub title: String,
    /// The author's name for this version.
    pub version: String,
    /// The text.
    pub markdown: String,
}

impl Terms {
    /// Terms with these parts.
    pub fn new(title: &str, version: &str, markdown: &str) -> Self {
        Self { title: title.to_owned(), version: version.to_owned(), markdown: markdown.to_owned() }
    }

    /// The SHA-256 of all three parts, in upper-case hexadecimal.
    pub fn hash(&self) -> String {
        let Self { title, version, markdown } = self;
        format!(
            "{:X}",
            Sha256::digest(format!("Version:{version}\nTitle:{title}\nMarkdown:{markdown}"))
        )
    }
}

/// The record that the user accepted some terms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Acceptance {
    /// The version that was accepted.
    pub version: String,
    /// The hash of the terms that were accepted.
    pub hash: String,
    /// When, in RFC 3339 and UTC.
    pub accepted_at: String,
    /// The plugin that asked.
    pub plugin: Id,
}

/// The user's acceptances, by the `Id` of the entry that asked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Acceptances(BTreeMap<Id, StoredAcceptance>);

/// The record that the user accepted some terms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct StoredAcceptance {
    #[serde(flatten)]
    known: Acceptance,
    /// What another build wrote.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

impl Acceptances {
    /// The acceptance of exactly these terms.
    pub fn get(&self, id: Id, terms: &Terms) -> Option<&Acceptance> {
        self.0.get(&id).map(|it| &it.known).filter(|acceptance| acceptance.hash == terms.hash())
    }

    /// Records that the user accepts the `terms` of the entry `id`, which `plugin` shows, unless
    /// they have already. `accepted_at` is the time in RFC 3339.
    pub fn accept(&mut self, id: Id, terms: &Terms, plugin: Id, accepted_at: String) {
        if self.get(id, terms).is_none() {
            let (version, hash) = (terms.version.clone(), terms.hash());
            let known = Acceptance { version, hash, accepted_at, plugin };
            self.0.insert(id, StoredAcceptance { known, unknown: Map::new() });
        }
    }

    /// Forgets the acceptances that no plugin asks for any more.
    pub fn retain(&mut self, mut is_asked_for: impl FnMut(Id) -> bool) {
        self.0.retain(|id, _| is_asked_for(*id));
    }
}
