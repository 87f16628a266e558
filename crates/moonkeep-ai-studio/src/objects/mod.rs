//! The objects that plugins and the user can own, one file for each type.

mod chat_template;
mod connection;
mod data_source;
mod document_analysis_policy;
mod embedding_provider;
mod llm_provider;
mod profile;
mod transcription_provider;

pub use chat_template::{ChatTemplate, DataSourceOptions, ExampleMessage, Role};
pub use connection::{Connection, InferenceProvider, Model, ModelServer};
pub use data_source::{AuthMethod, DataSource, DataSourceType, UsernamePasswordMode};
pub use document_analysis_policy::DocumentAnalysisPolicy;
pub use embedding_provider::EmbeddingProvider;
pub use llm_provider::LlmProvider;
use moonkeep_objects::Rules;
pub use profile::Profile;
pub use transcription_provider::TranscriptionProvider;

fn refuse_users_secret(field: &str, rules: &mut Rules<'_>) {
    rules.refuse(
        field,
        format!("`{field}` is a secret, which the user's own object does not hold"),
        "leave it out, and put it in the secret store with `secret set`",
    );
}
