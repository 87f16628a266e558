//! What data demands of the conversation that it enters.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ConfidenceLevel, Policy, Refusal};

/// Where tools may send data once this data is in a conversation, loosest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "OutboundDataRestriction", rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum OutboundRestriction {
    /// Anywhere.
    #[default]
    Unrestricted,
    /// To configured services, and to addresses that the model did not write.
    OnlyLinksFromChat,
    /// To configured services only.
    OnlyConfiguredServices,
}

/// Which providers may see data, loosest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum SecurityPolicy {
    /// Nothing has been demanded.
    #[default]
    NotSpecified,
    /// Any provider.
    AllowAny,
    /// Self-hosted providers, and those that the organization lists as trusted.
    SelfHosted,
}

display_as_serialized!(OutboundRestriction, SecurityPolicy);

/// What data demands of every provider and tool that comes after it. The default demands nothing.
///
/// No method loosens a value. Store it with its conversation, so that it outlives the settings that
/// gave rise to it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Restrictions {
    confidence: ConfidenceLevel,
    security: SecurityPolicy,
    outbound: OutboundRestriction,
    outbound_source: Option<SourceName>,
}

/// Ordered as ties are settled: by number, then by ID.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
struct SourceName {
    number: u64,
    id: String,
}

impl Restrictions {
    /// The least confidence that a provider needs.
    pub fn confidence(&self) -> ConfidenceLevel {
        self.confidence
    }

    /// Which providers may see the data.
    pub fn security(&self) -> SecurityPolicy {
        self.security
    }

    /// Where tools may send data.
    pub fn outbound(&self) -> OutboundRestriction {
        self.outbound
    }

    /// The ID of the data source that demands [`outbound`](Self::outbound).
    pub fn outbound_source(&self) -> Option<&str> {
        self.outbound_source.as_ref().map(|source| source.id.as_str())
    }

    /// Demands at least this confidence.
    #[must_use]
    pub fn requiring_confidence(self, confidence: ConfidenceLevel) -> Self {
        self.merge(&Self { confidence, ..Self::default() })
    }

    /// Demands at least this security.
    #[must_use]
    pub fn requiring_security(self, security: SecurityPolicy) -> Self {
        self.merge(&Self { security, ..Self::default() })
    }

    /// Demands at least this outbound restriction.
    #[must_use]
    pub fn requiring_outbound(self, outbound: OutboundRestriction) -> Self {
        self.merge(&Self { outbound, ..Self::default() })
    }

    /// The stricter value of each part. The order of merging does not matter.
    #[must_use]
    pub fn merge(&self, other: &Self) -> Self {
        let outbound = self.outbound.max(other.outbound);
        let demanding = [self, other].into_iter().filter(|side| side.outbound == outbound);
        Self {
            confidence: self.confidence.max(other.confidence),
            security: self.security.max(other.security),
            outbound,
            outbound_source: demanding.filter_map(|it| it.outbound_source.as_ref()).min().cloned(),
        }
    }
}

/// A source of passages, as far as restrictions go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataSource {
    name: SourceName,
    confidence: ConfidenceLevel,
    security: SecurityPolicy,
    outbound: OutboundRestriction,
}

impl DataSource {
    /// A source on this machine, for providers of at least this confidence. Of two equally strict
    /// sources, a refusal names the one with the lower `number`.
    pub fn local(id: impl Into<String>, number: u64, confidence: ConfidenceLevel) -> Self {
        Self { confidence, ..Self::external(id, number, SecurityPolicy::AllowAny) }
    }

    /// A source on a server, for the providers that `security` admits.
    pub fn external(id: impl Into<String>, number: u64, security: SecurityPolicy) -> Self {
        Self {
            name: SourceName { number, id: id.into() },
            confidence: ConfidenceLevel::None,
            security,
            outbound: OutboundRestriction::OnlyLinksFromChat,
        }
    }

    /// Sets the source's own outbound restriction, which is `OnlyLinksFromChat` otherwise.
    #[must_use]
    pub fn with_outbound(self, outbound: OutboundRestriction) -> Self {
        Self { outbound, ..self }
    }

    /// The source once its own server demands self-hosted providers.
    #[must_use]
    pub fn kept_in_house(self) -> Self {
        Self { security: SecurityPolicy::SelfHosted, ..self }
    }

    /// What a passage from this source demands under `policy`.
    ///
    /// # Errors
    /// The source does not say which providers may see it.
    pub fn restrictions(&self, policy: &Policy) -> Result<Restrictions, Refusal> {
        let outbound = match self.security {
            SecurityPolicy::NotSpecified => {
                return Err(Refusal::SecurityNotSpecified { data_source: self.name.id.clone() });
            }
            SecurityPolicy::AllowAny => self.outbound.max(policy.minimum_outbound),
            SecurityPolicy::SelfHosted => OutboundRestriction::OnlyConfiguredServices,
        };
        let restricts = outbound != OutboundRestriction::Unrestricted;
        Ok(Restrictions {
            confidence: self.confidence,
            security: self.security,
            outbound,
            outbound_source: restricts.then(|| self.name.clone()),
        })
    }
}
