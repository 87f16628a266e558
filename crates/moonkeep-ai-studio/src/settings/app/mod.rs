//! The section `DataApp`.

mod values;

use std::collections::BTreeSet;

use moonkeep_contract::Ref;
use moonkeep_contract::policy::{added_after, additive, advisory, no_override, unsure_until};
use moonkeep_guard::ProviderFamily;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub use self::values::*;
use crate::objects::{LlmProvider, Profile, TranscriptionProvider};
use crate::plugins::Category;

/// What concerns the whole app: updates, start-up, and what the user may do.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct App {
    /// How often the app looks for an update.
    pub update_interval: UpdateInterval,
    /// Whether an update waits for the user or installs itself.
    pub update_installation: UpdateInstallation,
    /// The page that opens at start.
    pub start_page: StartPage,
    /// Saves energy by redrawing a streamed answer less often.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub is_saving_energy: bool,
    /// How the app addresses the user, in languages that have two forms.
    #[schemars(transform = added_after("26.11.1"))]
    pub address_form: AddressForm,
    /// Alerts the user when a prompt injection was filtered out.
    #[schemars(transform = added_after("26.8.1"))]
    #[default(true)]
    pub show_prompt_injection_alert: bool,
    /// Shows the app's own introduction on the home page.
    #[default(true)]
    pub show_introduction: bool,
    /// Shows the quick start guide on the home page.
    #[default(true)]
    pub show_quick_start_guide: bool,
    /// Shows the latest release notes on the home page.
    #[default(true)]
    pub show_last_changelog: bool,
    /// Shows the project's vision on the home page.
    #[default(true)]
    pub show_vision: bool,
    /// Lets the user add providers. Each kind also has a switch of its own.
    #[default(true)]
    pub allow_user_to_add_provider: bool,
    /// Lets the user add LLM providers.
    #[serde(rename = "AllowUserToAddLLMProvider")]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub allow_user_to_add_llm_provider: bool,
    /// Lets the user add embedding providers.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub allow_user_to_add_embedding_provider: bool,
    /// Lets the user add transcription providers.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub allow_user_to_add_transcription_provider: bool,
    /// Lets the user add mailboxes.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_add_mailbox: bool,
    /// Lets the user import snippets. Each type also has a switch of its own.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_configuration_snippets: bool,
    /// Lets the user import a profile from a snippet.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_profile: bool,
    /// Lets the user import an LLM provider from a snippet.
    #[serde(rename = "AllowUserToImportLLMProvider")]
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_llm_provider: bool,
    /// Lets the user import an embedding provider from a snippet.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_embedding_provider: bool,
    /// Lets the user import a transcription provider from a snippet.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_transcription_provider: bool,
    /// Lets the user import a chat template from a snippet.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_chat_template: bool,
    /// Lets the user import an ERI data source from a snippet.
    #[serde(rename = "AllowUserToImportERIDataSource")]
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_eri_data_source: bool,
    /// Lets the user import a document analysis policy from a snippet.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_import_document_analysis_policy: bool,
    /// Lets the user install plugins from archives.
    #[default(true)]
    pub allow_user_to_import_plugins: bool,
    /// Lets the user install configuration plugins, where installing is allowed at all.
    #[default(true)]
    pub allow_user_to_import_configuration_plugins: bool,
    /// Lets the user pack a local plugin into an archive.
    #[default(true)]
    pub allow_user_to_share_plugins: bool,
    /// Lets the user make a backup.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_back_up_data: bool,
    /// Lets the user restore a backup.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(true)]
    pub allow_user_to_restore_data: bool,
    /// Shows the administrator's tools, such as exporting an object as a snippet.
    pub show_admin_settings: bool,
    /// The format in which an export encrypts secrets.
    #[schemars(transform = added_after("26.9.1"))]
    pub enterprise_encryption_export_format: EncryptionFormat,
    /// Adds a notice to generated content which says that an AI made it.
    #[serde(rename = "AddAIGeneratedContentDisclosure")]
    #[schemars(transform = added_after("26.9.1"))]
    pub add_ai_generated_content_disclosure: bool,
    /// The least mature stage of preview features that the user is offered.
    pub preview_visibility: PreviewVisibility,
    /// The preview features that are switched on.
    #[schemars(transform = additive)]
    pub enabled_preview_features: BTreeSet<PreviewFeature>,
    /// The built-in assistants that are not offered.
    #[schemars(transform = no_override)]
    pub hidden_assistants: BTreeSet<BuiltInAssistant>,
    /// The categories whose assistants are switched off.
    #[schemars(transform = no_override, transform = added_after("26.11.1"))]
    pub disabled_assistant_categories: BTreeSet<Category>,
    /// The names of custom categories whose assistants are switched off.
    #[schemars(transform = no_override, transform = added_after("26.11.1"))]
    pub disabled_custom_assistant_categories: BTreeSet<String>,
    /// The provider families that must not be used.
    #[schemars(transform = no_override, transform = added_after("26.9.1"))]
    pub prohibited_providers: BTreeSet<ProviderFamily>,
    /// The keyboard shortcut that starts and stops a voice recording.
    pub shortcut_voice_recording: String,
    /// How many seconds a request may take. AI Studio clamps it to the bounds.
    #[schemars(transform = advisory(120, 3600))]
    #[default(3600)]
    pub http_client_timeout_seconds: i32,
    /// Tells a self-hosted server which feature a request comes from.
    #[schemars(transform = added_after("26.9.1"))]
    pub share_feature_usage_with_self_hosted_server_operators: bool,
    /// Trusts the root certificates of the bundle, for the allowed hosts.
    pub external_http_custom_root_certificates_enabled: bool,
    /// The file that holds the additional root certificates.
    pub external_http_custom_root_certificate_bundle_path: String,
    /// The hosts for which the additional root certificates count.
    #[schemars(transform = no_override)]
    pub external_http_custom_root_certificate_allowed_hosts: BTreeSet<String>,
    /// The LLM provider that is selected wherever no other one is.
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The profile that is selected wherever no other one is.
    pub preselected_profile: Option<Ref<Profile>>,
    /// The provider that turns speech into text.
    pub use_transcription_provider: Option<Ref<TranscriptionProvider>>,
    /// The bitrate at which audio is encoded for transcription.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub opus_bitrate: OpusBitrate,
}
