//! What the three kinds of provider have in common.

use moonkeep_contract::policy::{added_after, file_of, inside_plugin, removed_after, unsure_until};
use moonkeep_contract::{PluginPath, Secret};
use moonkeep_guard::ProviderFamily;
use moonkeep_objects::{Exporting, Importing, Owner, Rules, UserSecret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::refuse_users_secret;
use crate::V26_8_1;
use crate::address::host_of;
use crate::choices::choices;

/// The folder of tokenizers, in a plugin and in the home.
pub(super) const TOKENIZERS: &str = "tokenizers";

/// Where a provider's model runs, and how to sign in there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Connection {
    /// Who serves the model.
    #[serde(rename = "UsedLLMProvider")]
    #[schemars(example = &"SELF_HOSTED")]
    pub family: ProviderFamily,
    /// The software of a self-hosted server. A cloud provider has `NONE`.
    #[schemars(example = &"VLLM")]
    pub host: ModelServer,
    /// The address of a self-hosted server. A cloud provider leaves it empty.
    #[schemars(example = &"https://models.example.org")]
    pub hostname: String,
    /// The model to use.
    pub model: Model,
    /// The organization's key, encrypted.
    #[serde(rename = "APIKey")]
    pub api_key: Option<Secret>,
    /// Lets the user enter a key of their own, in place of `APIKey`.
    #[serde(default, rename = "AllowUserProvidedAPIKey")]
    pub allow_user_provided_api_key: bool,
    /// Asks the user for one key, which serves all of the plugin's providers that set this.
    #[serde(default, rename = "PromptForUserAPIKey")]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub prompt_for_user_api_key: bool,
    /// An SVG file of at most 32 KiB inside the plugin, shown beside the provider.
    #[schemars(transform = inside_plugin, transform = file_of("svg", 32 * 1024))]
    #[schemars(transform = added_after("26.8.1"))]
    pub icon_path: Option<PluginPath>,
}

/// A model, as its provider and as people name it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Model {
    /// The name that the provider's API takes.
    pub id: String,
    /// The name that the user sees.
    pub display_name: String,
}

choices! {
    /// The software that serves a self-hosted model.
    pub enum ModelServer {
        None, LmStudio, LlamaCpp, WhisperCpp, Ollama, Vllm,
        #[schemars(transform = added_after("26.9.1"))]
        Llmman,
    }

    /// The company to which Hugging Face passes a request, or the rule by which it picks one.
    #[derive(Default)]
    pub enum InferenceProvider {
        #[default]
        None,
        Cerebras, Fireworks, Novita, TogetherAi,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Automatic,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Cheapest,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Preferred,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Baseten,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Cohere,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Deepinfra,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        FeatherlessAi,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Groq,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Nscale,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Ovhcloud,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        PublicAi,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Scaleway,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Zai,
        #[schemars(transform = removed_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Hyperbolic,
        #[schemars(transform = removed_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Sambanova,
        #[schemars(transform = removed_after("26.8.1"), transform = unsure_until("26.11.1"))]
        NebiusAiStudio,
        #[schemars(transform = removed_after("26.8.1"), transform = unsure_until("26.11.1"))]
        HfInferenceApi,
    }
}

impl Connection {
    /// Settles whose key the provider uses.
    pub(super) fn check_key(&mut self, rules: &mut Rules<'_>) {
        self.allow_user_provided_api_key |= self.prompt_for_user_api_key;
        if self.api_key.is_none() {
            return;
        }
        if rules.owner() == Owner::User {
            refuse_users_secret("APIKey", rules);
        } else if self.allow_user_provided_api_key {
            self.api_key = None;
            rules.warn(
                "APIKey",
                "`APIKey` is ignored, because the user provides this provider's key",
                "remove it, or remove `AllowUserProvidedAPIKey` and `PromptForUserAPIKey`",
            );
        }
    }

    pub(super) fn user_secret(&self) -> UserSecret {
        match (self.prompt_for_user_api_key, self.allow_user_provided_api_key) {
            (true, _) => UserSecret::Shared,
            (_, true) => UserSecret::Allowed,
            _ => UserSecret::Forbidden,
        }
    }

    pub(super) fn export(&self, route: InferenceProvider, exporting: &mut Exporting) {
        exporting.quote_all();
        for field in ["IconPath", "AllowUserProvidedAPIKey", "PromptForUserAPIKey"] {
            exporting.omit(field);
        }
        if route == InferenceProvider::None {
            exporting.omit("HFInferenceProvider");
        }
    }

    pub(super) fn import(&mut self, importing: &mut Importing<'_>) {
        self.allow_user_provided_api_key = false;
        self.prompt_for_user_api_key = false;
        // Both are named, so that a harmless `Hostname` cannot hide a cloud provider.
        use ProviderFamily::{LiteLlm, SelfHosted};
        if !matches!(self.family, ProviderFamily::None | SelfHosted | LiteLlm) {
            importing.contacts(format!("the servers of {}", self.family));
        }
        if !self.hostname.trim().is_empty() {
            importing.contacts(host_of(&self.hostname));
        }
    }

    /// Warns of a Hugging Face route that offers chat models only.
    pub(super) fn check_route_beyond_chat(&self, route: InferenceProvider, rules: &mut Rules<'_>) {
        let is_offered =
            matches!(route, InferenceProvider::Deepinfra | InferenceProvider::TogetherAi);
        let has_routes = rules.target().is_after(V26_8_1);
        if self.family == ProviderFamily::Huggingface && has_routes && !is_offered {
            rules.warn(
                "HFInferenceProvider",
                "Hugging Face serves this kind of model through two inference providers only",
                "set `HFInferenceProvider` to DEEPINFRA or TOGETHER_AI",
            );
        }
    }
}

/// A plugin's tokenizer has to lie inside it.
pub(super) fn export_tokenizer(path: &mut PluginPath, kind: &str, exporting: &mut Exporting) {
    if !path.is_empty() && exporting.target().is_after(V26_8_1) {
        exporting.bundle(path, &format!("{TOKENIZERS}/{kind}_{}", exporting.id()));
        exporting.comment("The tokenizer must lie at TokenizerPath, inside the plugin's folder.");
    }
}
