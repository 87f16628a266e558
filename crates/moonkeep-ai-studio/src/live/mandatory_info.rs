use moonkeep_contract::{Markdown, Text};
use moonkeep_objects::{LiveContent, Terms};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A text that the user must accept, and accept again when its title, version or wording changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct MandatoryInfo {
    /// The heading.
    pub title: Text,
    /// The author's name for this version.
    pub version: Text,
    /// The text.
    pub markdown: Markdown,
    /// The label of the button that accepts it.
    pub accept_button_text: Text,
    /// The label of the button that rejects it and ends the app.
    pub reject_button_text: Text,
}

impl LiveContent for MandatoryInfo {
    const TABLE: &str = "MANDATORY_INFOS";

    fn terms(&self) -> Option<Terms> {
        Some(Terms::new(&self.title, &self.version, self.markdown.as_str()))
    }
}
