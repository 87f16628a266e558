//! The rules in force, and the provider that they judge.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    ConfidenceLevel, ConfidenceScheme, OutboundRestriction, Profile, ProviderFamily, Restrictions,
    SecurityPolicy,
};

/// The rules in force. Fill it from your settings; the default forbids nothing.
///
/// Wherever it names a tool, a member's ID stands for its whole collection.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// No tool is offered at all.
    pub tools_switched_off: bool,
    /// The tools that the organization has switched off.
    pub disabled_tools: BTreeSet<String>,
    /// The tools that the user has switched off.
    pub user_disabled_tools: BTreeSet<String>,
    /// Minimums that replace those the tools declare, upwards or downwards.
    pub tool_minimums: BTreeMap<String, ConfidenceLevel>,
    /// How provider families are rated.
    pub scheme: ConfidenceScheme,
    /// The ratings of [`ConfidenceScheme::Custom`].
    pub custom_scheme: BTreeMap<ProviderFamily, ConfidenceLevel>,
    /// A provider below this level gets neither tools nor text.
    pub global_minimum: ConfidenceLevel,
    /// Providers that count as self-hosted, in any letter case. Their confidence stays as it is.
    pub trusted_providers: BTreeSet<String>,
    /// The least outbound restriction of every data source.
    pub minimum_outbound: OutboundRestriction,
}

impl Policy {
    /// How far `provider` is trusted.
    pub fn confidence(&self, provider: &Provider) -> ConfidenceLevel {
        let rated = provider.family().and_then(|family| match family {
            ProviderFamily::None => Some(ConfidenceLevel::None),
            _ => self.scheme.rate(family).or_else(|| self.custom_scheme.get(&family).copied()),
        });
        rated.unwrap_or(ConfidenceLevel::Unknown)
    }

    /// Whether data under these restrictions may go to `provider`. Ask before each request, since
    /// a conversation's provider and the policy can both change.
    ///
    /// # Errors
    /// The provider's confidence is too low, or it must be self-hosted and is not.
    pub fn admit(&self, provider: &Provider, restrictions: &Restrictions) -> Result<(), Refusal> {
        let level = self.confidence(provider);
        let required = restrictions.confidence().max(self.global_minimum);
        if level < required {
            return Err(Refusal::ConfidenceTooLow { level, required });
        }
        if restrictions.security() == SecurityPolicy::SelfHosted && !self.is_in_house(provider) {
            return Err(Refusal::NotSelfHosted);
        }
        Ok(())
    }

    fn is_in_house(&self, provider: &Provider) -> bool {
        let is_listed =
            |id: &str| self.trusted_providers.iter().any(|it| it.eq_ignore_ascii_case(id));
        provider.family() == Some(ProviderFamily::SelfHosted)
            || provider.id().is_some_and(is_listed)
    }
}

/// Who receives a request, and what its model can do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Provider {
    identity: Option<(String, ProviderFamily)>,
    profile: Profile,
}

impl Provider {
    /// A configured provider, of whose model nothing is known yet.
    pub fn new(id: impl Into<String>, family: ProviderFamily) -> Self {
        Self { identity: Some((id.into(), family)), profile: Profile::default() }
    }

    /// A provider that nobody has named. Its confidence is `Unknown` under every scheme.
    pub fn unknown() -> Self {
        Self { identity: None, profile: Profile::default() }
    }

    /// Says what its model can do.
    #[must_use]
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Its ID, unless it is unknown.
    pub fn id(&self) -> Option<&str> {
        self.identity.as_ref().map(|(id, _)| id.as_str())
    }

    /// Its family, unless it is unknown.
    pub fn family(&self) -> Option<ProviderFamily> {
        self.identity.as_ref().map(|(_, family)| *family)
    }

    /// What its model can do.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }
}

/// Why data may not go to a provider.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The provider is not trusted enough.
    #[error("the provider's confidence is {level}; choose one with at least {required}")]
    #[non_exhaustive]
    ConfidenceTooLow {
        /// The provider's level.
        level: ConfidenceLevel,
        /// What the data or the policy demands.
        required: ConfidenceLevel,
    },
    /// The data is for self-hosted and trusted providers only.
    #[error("the data must stay in house; choose a self-hosted or trusted provider")]
    NotSelfHosted,
    /// A data source has no security policy.
    #[error(
        "the data source {data_source:?} does not say who may see it; give it a security policy"
    )]
    #[non_exhaustive]
    SecurityNotSpecified {
        /// The source's ID.
        data_source: String,
    },
}

/// The kinds of [`Refusal`]. Each is described at the variant of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each would repeat the variant of `Refusal`")]
pub enum RefusalKind {
    ConfidenceTooLow,
    NotSelfHosted,
    SecurityNotSpecified,
}

impl Refusal {
    /// What kind of refusal this is.
    pub fn kind(&self) -> RefusalKind {
        match self {
            Self::ConfidenceTooLow { .. } => RefusalKind::ConfidenceTooLow,
            Self::NotSelfHosted => RefusalKind::NotSelfHosted,
            Self::SecurityNotSpecified { .. } => RefusalKind::SecurityNotSpecified,
        }
    }
}
