//! The values that the settings of `DataApp` choose from.

use moonkeep_contract::policy::{added_after, unsure_until};

use crate::choices::choices;

choices! {
    /// How often the app looks for an update.
    #[derive(Default)]
    pub enum UpdateInterval {
        NoCheck, DisableUpdates, OnceStartup, #[default] Hourly, Daily, Weekly,
    }

    /// Who starts the installation of an update.
    #[derive(Default)]
    pub enum UpdateInstallation { #[default] Manual, Automatic }

    /// A page that the app can open at start.
    #[derive(Default)]
    pub enum StartPage {
        #[default] Home, Chat, Assistants, Information, Plugins, Supporters, Settings,
    }

    /// How a text addresses its reader, such as German "Sie" and "du".
    #[derive(Default)]
    pub enum AddressForm { #[default] Formal, Informal }

    /// The format of an encrypted value: `ENC:v1:` or `ENC:v2:`.
    #[derive(Default)]
    pub enum EncryptionFormat { V1, #[default] V2 }

    /// A stage of preview features, from none to the least mature.
    #[derive(Default)]
    pub enum PreviewVisibility {
        #[default] None, ReleaseCandidate, Beta, Alpha, Prototype, Experimental,
    }

    /// A feature that is, or once was, a preview.
    pub enum PreviewFeature {
        None,
        #[serde(rename = "PRE_WRITER_MODE_2024")]
        PreWriterMode2024,
        #[serde(rename = "PRE_RAG_2024")]
        PreRag2024,
        #[serde(rename = "PRE_PLUGINS_2025")]
        PrePlugins2025,
        #[serde(rename = "PRE_READ_PDF_2025")]
        PreReadPdf2025,
        #[serde(rename = "PRE_DOCUMENT_ANALYSIS_2025")]
        PreDocumentAnalysis2025,
        #[serde(rename = "PRE_SPEECH_TO_TEXT_2026")]
        PreSpeechToText2026,
        PreMetaAssistantV1,
        #[serde(rename = "PRE_VISUAL_BRIEFING_ASSISTANT_2026")]
        PreVisualBriefingAssistant2026,
        #[serde(rename = "PRE_MAILBOXES_2026")]
        #[schemars(transform = added_after("26.9.1"))]
        PreMailboxes2026,
        #[serde(rename = "PRE_MATHEMATICS_2026")]
        #[schemars(transform = added_after("26.10.1"))]
        PreMathematics2026,
        #[serde(rename = "PRE_BEYOND_FACTS_LAB_2026")]
        #[schemars(transform = added_after("26.11.1"))]
        PreBeyondFactsLab2026,
    }

    /// An assistant that comes with the app.
    pub enum BuiltInAssistant {
        None, Unknown, GrammarSpellingAssistant, IconFinderAssistant, RewriteAssistant,
        PromptOptimizerAssistant, TranslationAssistant, AgendaAssistant, CodingAssistant,
        TextSummarizerAssistant, EmailAssistant, LegalCheckAssistant, SynonymsAssistant,
        MyTasksAssistant, JobPostingAssistant, BiasDayAssistant, EriAssistant,
        DocumentAnalysisAssistant, SlideBuilderAssistant, LogViewerAssistant,
        VisualBriefingAssistant, BatchProcessingAssistant, I18nAssistant,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        SwotAnalysisAssistant,
        #[schemars(transform = added_after("26.11.1"))]
        BeyondFactsLabAssistant,
        #[schemars(transform = added_after("26.11.1"))]
        ModelComparisonAssistant,
    }

    /// A bitrate of Opus audio, in kilobits per second.
    #[derive(Default)]
    pub enum OpusBitrate {
        #[serde(rename = "KBPS_32")]
        Kbps32,
        #[serde(rename = "KBPS_64")]
        Kbps64,
        #[default]
        #[serde(rename = "KBPS_128")]
        Kbps128,
        #[serde(rename = "KBPS_256")]
        Kbps256,
    }
}
