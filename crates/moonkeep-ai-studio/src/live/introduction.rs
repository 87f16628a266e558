use moonkeep_contract::policy::strict;
use moonkeep_contract::{Markdown, Text};
use moonkeep_objects::LiveContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A text of the organization on the home page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Introduction {
    /// The heading.
    pub title: Text,
    /// The author's name for this version.
    pub version: Text,
    /// The text.
    pub markdown: Markdown,
    /// Its place among the introductions, lowest first.
    #[serde(default = "default_index")]
    #[schemars(transform = strict)]
    pub index: i64,
}

fn default_index() -> i64 {
    1
}

impl LiveContent for Introduction {
    const TABLE: &str = "INTRODUCTIONS";

    fn position(&self) -> i64 {
        self.index
    }
}
