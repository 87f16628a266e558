//! The settings section `Knowledge`.

use moonkeep_guard::{ConfidenceLevel, DataSource, OutboundRestriction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the knowledge base is searched, and who may see it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Knowledge", default, rename_all = "PascalCase")]
pub(crate) struct Settings {
    /// Uses no embedder, whatever is set up.
    pub(crate) keywords_only: bool,
    /// The `Id` or name of the embedding provider that gets the documents and queries. Without it
    /// and `LocalModel`, the first self-hosted or trusted one does.
    pub(crate) embedding_provider: String,
    /// A sentence-transformers model to run on this machine, unless `EmbeddingProvider` is set: its
    /// name on the Hugging Face Hub, or the absolute path of its folder.
    pub(crate) local_model: String,
    /// The confidence that a provider needs to see the documents, an embedding provider too.
    minimum_provider_confidence: ConfidenceLevel,
    /// Where tools may send data once a conversation holds passages of the documents.
    outbound_data_restriction: OutboundRestriction,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            keywords_only: false,
            embedding_provider: String::new(),
            local_model: String::new(),
            minimum_provider_confidence: ConfidenceLevel::None,
            outbound_data_restriction: OutboundRestriction::OnlyLinksFromChat,
        }
    }
}

impl Settings {
    /// What the documents demand, on whichever way they reach a model.
    pub(crate) fn demands(&self) -> DataSource {
        DataSource::local("knowledge", 0, self.minimum_provider_confidence)
            .with_outbound(self.outbound_data_restriction)
    }
}
