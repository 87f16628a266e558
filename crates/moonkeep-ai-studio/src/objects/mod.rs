//! The objects that plugins and the user can own, one file for each type.

mod chat_template;
mod connection;
mod data_source;
mod document_analysis_policy;
mod embedding_provider;
mod import_hints;
mod llm_provider;
mod profile;
mod transcription_provider;

use moonkeep_objects::Rules;
use moonkeep_value::Remedy;

pub use self::chat_template::{ChatTemplate, DataSourceOptions, ExampleMessage, Role};
pub use self::connection::{Connection, InferenceProvider, Model, ModelServer};
pub use self::data_source::{AuthMethod, DataSource, DataSourceType, UsernamePasswordMode};
pub use self::document_analysis_policy::DocumentAnalysisPolicy;
pub use self::embedding_provider::EmbeddingProvider;
pub use self::import_hints::InstalledTools;
pub(crate) use self::import_hints::{review_chat_template, review_policy};
pub use self::llm_provider::LlmProvider;
pub use self::profile::Profile;
pub use self::transcription_provider::TranscriptionProvider;

fn refuse_users_secret(field: &str, rules: &mut Rules<'_>) {
    rules.refuse(
        field,
        format!("`{field}` is a secret, which the user's own object does not hold"),
        "leave it out, and put it in the secret store",
    );
    rules.offer(Remedy::StoreSecret);
}
