use moonkeep_contract::PluginPath;
use moonkeep_contract::policy::{added_after, existing_file, inside_plugin, unsure_until};
use moonkeep_guard::CapabilityOverrides;
use moonkeep_objects::{Descriptor, Exporting, Import, Importing, Rules, UserSecret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::connection::{TOKENIZERS, export_tokenizer};
use super::{Connection, InferenceProvider, ModelServer};

/// A language model to chat with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct LlmProvider {
    /// The name that the user sees.
    pub instance_name: String,
    /// Where the model runs, and how to sign in there.
    #[serde(flatten)]
    pub connection: Connection,
    /// Where Hugging Face passes the requests.
    #[serde(default, rename = "HFInferenceProvider")]
    pub inference_provider: InferenceProvider,
    /// The model's tokenizer, as a file inside the plugin.
    #[serde(default)]
    #[schemars(transform = inside_plugin, transform = existing_file)]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub tokenizer_path: PluginPath,
    /// JSON members to add to each request, without the braces around them.
    #[serde(default)]
    #[schemars(example = &r#""temperature": 0.2"#)]
    pub additional_json_api_parameters: String,
    /// Corrections to what the app believes the model can do.
    pub capability_overrides: Option<CapabilityOverrides>,
}

impl Descriptor for LlmProvider {
    const TABLE: &str = "LLM_PROVIDERS";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportLLMProvider"]);
    const ADD_PERMISSIONS: &[&str] =
        &["DataApp.AllowUserToAddProvider", "DataApp.AllowUserToAddLLMProvider"];

    fn name(&self) -> &str {
        &self.instance_name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        self.connection.check_key(rules);
        if self.connection.host == ModelServer::WhisperCpp {
            rules.warn(
                "Host",
                "this host serves no chat models",
                "choose another, or move the entry to `TRANSCRIPTION_PROVIDERS`",
            );
        }
    }

    fn user_secret(&self, _: &str) -> UserSecret {
        self.connection.user_secret()
    }

    fn export(&mut self, exporting: &mut Exporting) {
        self.connection.export(self.inference_provider, exporting);
        export_tokenizer(&mut self.tokenizer_path, "chat", exporting);
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        self.connection.import(importing);
        importing.allow_home_folder("TokenizerPath", TOKENIZERS);
    }
}
