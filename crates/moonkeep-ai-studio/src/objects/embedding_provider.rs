use moonkeep_contract::PluginPath;
use moonkeep_contract::policy::{added_after, existing_file, inside_plugin, unsure_until};
use moonkeep_objects::{Descriptor, Exporting, Import, Importing, Rules, UserSecret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::connection::{TOKENIZERS, export_tokenizer};
use super::{Connection, InferenceProvider, ModelServer};

/// A model that turns text into vectors, for search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct EmbeddingProvider {
    /// The name that the user sees.
    pub name: String,
    /// Where the model runs, and how to sign in there.
    #[serde(flatten)]
    pub connection: Connection,
    /// Where Hugging Face passes the requests.
    #[serde(default, rename = "HFInferenceProvider")]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub inference_provider: InferenceProvider,
    /// The model's tokenizer, as a file inside the plugin.
    #[serde(default)]
    #[schemars(transform = inside_plugin, transform = existing_file)]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub tokenizer_path: PluginPath,
    /// The most tokens in one text.
    #[serde(default = "default_token_limit")]
    #[schemars(range(min = 1), transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub token_limit: u32,
    /// The most texts in one request.
    #[serde(default = "default_batch_size")]
    #[schemars(range(min = 1), transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub embedding_batch_size: u32,
}

fn default_token_limit() -> u32 {
    8192
}

fn default_batch_size() -> u32 {
    1
}

impl Descriptor for EmbeddingProvider {
    const TABLE: &str = "EMBEDDING_PROVIDERS";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportEmbeddingProvider"]);
    const ADD_PERMISSIONS: &[&str] =
        &["DataApp.AllowUserToAddProvider", "DataApp.AllowUserToAddEmbeddingProvider"];

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        self.connection.check_key(rules);
        self.connection.check_route_beyond_chat(self.inference_provider, rules);
        if matches!(self.connection.host, ModelServer::LlamaCpp | ModelServer::WhisperCpp) {
            rules.warn(
                "Host",
                "this host is not supported for embeddings",
                "choose LM_STUDIO, OLLAMA, VLLM or LLMMAN",
            );
        }
    }

    fn user_secret(&self, _: &str) -> UserSecret {
        self.connection.user_secret()
    }

    fn export(&mut self, exporting: &mut Exporting) {
        self.connection.export(self.inference_provider, exporting);
        export_tokenizer(&mut self.tokenizer_path, "embedding", exporting);
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        self.connection.import(importing);
        importing.allow_home_folder("TokenizerPath", TOKENIZERS);
    }
}
