use moonkeep_contract::policy::{added_after, unsure_until};
use moonkeep_objects::{Descriptor, Exporting, Import, Importing, Rules, UserSecret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Connection, InferenceProvider, ModelServer};

/// A model that turns speech into text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct TranscriptionProvider {
    /// The name that the user sees.
    pub name: String,
    /// Where the model runs, and how to sign in there.
    #[serde(flatten)]
    pub connection: Connection,
    /// Where Hugging Face passes the requests.
    #[serde(default, rename = "HFInferenceProvider")]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub inference_provider: InferenceProvider,
}

impl Descriptor for TranscriptionProvider {
    const TABLE: &str = "TRANSCRIPTION_PROVIDERS";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportTranscriptionProvider"]);
    const ADD_PERMISSIONS: &[&str] =
        &["DataApp.AllowUserToAddProvider", "DataApp.AllowUserToAddTranscriptionProvider"];

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        self.connection.check_key(rules);
        self.connection.check_route_beyond_chat(self.inference_provider, rules);
        if matches!(self.connection.host, ModelServer::LmStudio | ModelServer::LlamaCpp) {
            rules.warn(
                "Host",
                "this host is not supported for transcription",
                "choose OLLAMA, VLLM, WHISPER_CPP or LLMMAN",
            );
        }
    }

    fn user_secret(&self, _: &str) -> UserSecret {
        self.connection.user_secret()
    }

    fn export(&mut self, exporting: &mut Exporting) {
        self.connection.export(self.inference_provider, exporting);
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        self.connection.import(importing);
    }
}
