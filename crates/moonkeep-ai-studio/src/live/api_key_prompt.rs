use moonkeep_contract::Markdown;
use moonkeep_contract::policy::{added_after, unsure_until};
use moonkeep_objects::LiveContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the user reads when a provider with `PromptForUserAPIKey` asks for a key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
#[non_exhaustive]
pub struct ApiKeyPrompt {
    /// The heading. Empty means the app's own.
    #[serde(default)]
    pub title: String,
    /// The text, which should say where to get a key.
    pub markdown: Markdown,
}

impl LiveContent for ApiKeyPrompt {
    const TABLE: &str = "USER_API_KEY_PROMPT";
    const SINGLE: bool = true;
}
