//! How far a provider is trusted.

use moonkeep_contract::policy::added_after;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far a provider is trusted, lowest first. A provider meets any minimum up to its level.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ConfidenceLevel {
    /// No provider is selected. As a minimum, it admits every provider.
    #[default]
    None,
    /// Rated, and not trusted.
    Untrusted,
    /// Not rated.
    Unknown,
    /// Very low confidence.
    VeryLow,
    /// Low confidence.
    Low,
    /// Between low and medium.
    Moderate,
    /// Medium confidence.
    Medium,
    /// High confidence.
    High,
}

/// Which provider families are trusted. Every fixed scheme rates self-hosted providers `HIGH`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "ConfidenceSchemes", rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ConfidenceScheme {
    /// Every cloud provider is `MEDIUM`.
    #[default]
    TrustAll,
    /// Asian providers are `LOW`, the others `MEDIUM`.
    TrustUsaEurope,
    /// European and Asian providers are `LOW`, the others `MEDIUM`.
    TrustUsa,
    /// European providers are `MEDIUM`, the others `LOW`.
    TrustEurope,
    /// Asian providers are `MEDIUM`, the others `LOW`.
    TrustAsia,
    /// Every cloud provider is `VERY_LOW`.
    LocalTrustOnly,
    /// A table gives each family its level. One that it leaves out is `UNKNOWN`.
    Custom,
}

/// Who serves a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "LLMProviders", rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ProviderFamily {
    /// No provider.
    #[default]
    None,
    /// OpenAI.
    OpenAi,
    /// Anthropic.
    Anthropic,
    /// Mistral.
    Mistral,
    /// Google.
    Google,
    /// xAI.
    X,
    /// DeepSeek.
    DeepSeek,
    /// Alibaba Cloud.
    AlibabaCloud,
    /// Perplexity.
    Perplexity,
    /// OpenRouter.
    OpenRouter,
    /// Hetzner.
    Hetzner,
    /// Fireworks.
    Fireworks,
    /// Groq.
    Groq,
    /// Hugging Face.
    Huggingface,
    /// A server that the user or the organization runs.
    SelfHosted,
    /// Helmholtz.
    Helmholtz,
    /// GWDG.
    Gwdg,
    /// IONOS.
    #[schemars(transform = added_after("26.8.1"))]
    Ionos,
    /// LiteLLM.
    #[schemars(transform = added_after("26.8.1"))]
    LiteLlm,
    /// Requesty.
    #[schemars(transform = added_after("26.9.1"))]
    Requesty,
}

display_as_serialized!(ConfidenceLevel, ConfidenceScheme, ProviderFamily);

impl ConfidenceScheme {
    /// The level of a family that is not `None`. `Custom` has no answer of its own.
    pub(crate) fn rate(self, family: ProviderFamily) -> Option<ConfidenceLevel> {
        use ConfidenceLevel::{High, Low, Medium, VeryLow};
        use ProviderFamily as Family;

        let (europe, asia, others) = match self {
            Self::TrustAll => (Medium, Medium, Medium),
            Self::TrustUsaEurope => (Medium, Low, Medium),
            Self::TrustUsa => (Low, Low, Medium),
            Self::TrustEurope => (Medium, Low, Low),
            Self::TrustAsia => (Low, Medium, Low),
            Self::LocalTrustOnly => (VeryLow, VeryLow, VeryLow),
            Self::Custom => return None,
        };
        Some(match family {
            Family::SelfHosted => High,
            Family::Mistral
            | Family::Helmholtz
            | Family::Gwdg
            | Family::Hetzner
            | Family::Ionos => europe,
            Family::DeepSeek | Family::AlibabaCloud => asia,
            _ => others,
        })
    }
}
