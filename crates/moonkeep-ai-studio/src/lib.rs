//! MindWork AI Studio's plugin formats, declared for Moonkeep.
//!
//! [`catalog`] lists AI Studio's [`settings`], [`objects`], [`live`] content and types of
//! [`plugins`]. With it, a host or a checker reads the plugins that are written for AI Studio.
//!
//! [`assistant`] fills in an assistant's form, and [`adoption`] takes over a user's own data.
//!
//! **Invariant:** this crate knows only AI Studio's formats. Precedence and clean-up belong to the
//! engine, which treats this catalog like that of any other app.
//!
//! The types follow AI Studio as it grows. Any struct may gain a field, a fractional number too, so
//! none is `Eq`. Any enum may gain a value at any position, so store names and never discriminants.
//!
//! ```
//! use moonkeep_ai_studio::settings::{App, StartPage};
//! use moonkeep_host::Host;
//!
//! let home = tempfile::tempdir()?;
//! let host = Host::open(moonkeep_ai_studio::catalog(), home.path())?;
//! assert_eq!(host.settings::<App>().start_page, StartPage::Home);
//!
//! host.set("DataApp.StartPage", "chat")?;
//! assert_eq!(host.settings::<App>().start_page, StartPage::Chat);
//! assert!(host.set("DataApp.StartPage", "INBOX").is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
pub mod adoption;
pub mod assistant;
mod choices;
pub mod codes;
mod deployment;
mod distribution;
mod encryption;
pub mod guard;
mod lints;
pub mod live;
pub mod objects;
pub mod plugins;
mod search;
pub mod settings;

use moonkeep_contract::Version;
use moonkeep_host::{Action, Catalog, CatalogBuilder, EncryptionChoice};

/// The earliest release that plugins can be judged for.
const V26_8_1: Version = Version::new(26, 8, 1);
const V26_9_1: Version = Version::new(26, 9, 1);
const V26_10_1: Version = Version::new(26, 10, 1);
const V26_11_1: Version = Version::new(26, 11, 1);

/// Everything that AI Studio declares.
pub fn catalog() -> Catalog {
    builder().build().expect("the declarations are fixed, and every test builds them")
}

/// Whether `catalog` has started from [`builder`].
pub fn is_registered(catalog: &Catalog) -> bool {
    catalog.settings().get("DataAssistantPluginAudit.MinimumLevel").is_some()
}

/// The declarations of [`catalog`], for a binary that adds its own.
pub fn builder() -> CatalogBuilder {
    Catalog::builder("AI Studio")
        .release("26.8.1")
        .release("26.8.2")
        .release("26.9.1")
        .release("26.10.1")
        .release("26.11.1")
        .release("26.11.2")
        .settings::<settings::App>("DataApp")
        .settings::<settings::AssistantsPage>("DataAssistantsPage")
        .settings::<settings::Tools>("DataTools")
        .settings::<settings::Confidence>("DataConfidence")
        .settings::<settings::DataSourceSecurity>("DataSourceSecuritySettings")
        .settings::<settings::Mailboxes>("DataMailboxes")
        .settings::<settings::DataSourceIndexing>("DataDataSourceIndexing")
        .settings::<settings::TextContentCleaner>("DataTextContentCleaner")
        .settings::<settings::DataSourceSelection>("DataDataSourceSelection")
        .settings::<settings::RetrievalContextValidation>("DataRetrievalContextValidation")
        .settings::<settings::AssistantPluginAudit>("DataAssistantPluginAudit")
        .settings::<settings::ChatCompression>("DataChatCompression")
        .settings::<settings::Chat>("DataChat")
        .settings::<settings::SlideBuilder>("DataSlideBuilder")
        .settings::<settings::BatchProcessing>("DataBatchProcessing")
        .settings::<settings::VisualBriefing>("DataVisualBriefing")
        .settings::<settings::BeyondFactsLab>("DataBeyondFactsLab")
        .settings::<settings::ModelComparison>("DataModelComparison")
        .settings::<settings::AssistantBuilder>("DataAssistantBuilder")
        .settings::<settings::PromptOptimizer>("DataPromptOptimizer")
        .objects::<objects::LlmProvider>()
        .objects::<objects::EmbeddingProvider>()
        .objects::<objects::TranscriptionProvider>()
        .objects::<objects::DataSource>()
        .objects::<objects::ChatTemplate>()
        .objects::<objects::Profile>()
        .objects::<objects::DocumentAnalysisPolicy>()
        .review_import(objects::review_chat_template)
        .review_import(objects::review_policy)
        .live::<live::Introduction>()
        .live::<live::MandatoryInfo>()
        .live::<live::MailboxProvider>()
        .live::<live::ApiKeyPrompt>()
        .plugin_type::<plugins::Configuration>()
        .plugin_type::<plugins::Language>()
        .plugin_type::<plugins::Assistant>()
        .plugin_type::<plugins::Models>()
        .lints(lints::StudioLints)
        .refused_plugin_type("THEME", "AI Studio reserves this type, but has no themes")
        .role(deployment::names())
        .role(distribution::rules())
        .role(distribution::approvals())
        .role(EncryptionChoice::new(encryption::format))
        .role(guard::binding())
        .role(search::services())
        .permission(Action::BackUp, "DataApp.AllowUserToBackUpData")
        .permission(Action::Restore, "DataApp.AllowUserToRestoreData")
        .permission(Action::InstallPlugin, "DataApp.AllowUserToImportPlugins")
        .permission(Action::InstallConfiguration, "DataApp.AllowUserToImportConfigurationPlugins")
        .permission(Action::SharePlugin, "DataApp.AllowUserToSharePlugins")
        .permission(Action::ExportObject, "DataApp.ShowAdminSettings")
        .permission(Action::ImportObject, "DataApp.AllowUserToImportConfigurationSnippets")
}
