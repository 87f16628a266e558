//! What an app declares about its tools.

use crate::ConfidenceLevel;

/// Where a tool sends what the model gives it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Destination {
    /// Nowhere.
    None,
    /// To a service that the user or the organization has set up.
    ConfiguredService,
    /// To a third party, such as a search engine.
    ThirdPartyQueries,
    /// To any address that the model names. Assumed of a tool that does not say.
    #[default]
    ModelChosenAddresses,
}

/// Whether a tool could run, policy aside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Readiness {
    /// It could.
    #[default]
    Ready,
    /// It lacks a setting or a grant that the user can give.
    NotConfigured,
    /// This build lacks it, or its preview is off.
    Unavailable,
}

/// One function that a model can call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tool {
    pub(super) id: String,
    pub(super) minimum: ConfidenceLevel,
    pub(super) readiness: Readiness,
    pub(super) companions: Vec<String>,
    pub(super) is_context_activated: bool,
    destination: Destination,
    polices_itself: bool,
    parts: Option<Vec<String>>,
}

impl Tool {
    /// A tool that is ready, in every part of the app and for every provider, and that may send
    /// data anywhere.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            minimum: ConfidenceLevel::None,
            readiness: Readiness::default(),
            companions: Vec::new(),
            is_context_activated: false,
            destination: Destination::default(),
            polices_itself: false,
            parts: None,
        }
    }

    /// The name by which models, selections and settings know it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Declares the confidence that a provider needs. Inside a collection, the collection's counts.
    #[must_use]
    pub fn with_minimum(self, minimum: ConfidenceLevel) -> Self {
        Self { minimum, ..self }
    }

    /// Declares where it sends data.
    #[must_use]
    pub fn with_destination(self, destination: Destination) -> Self {
        Self { destination, ..self }
    }

    /// Says whether it could run.
    #[must_use]
    pub fn with_readiness(self, readiness: Readiness) -> Self {
        Self { readiness, ..self }
    }

    /// Selecting this tool also selects `companion`.
    #[must_use]
    pub fn with_companion(mut self, companion: impl Into<String>) -> Self {
        self.companions.push(companion.into());
        self
    }

    /// Offers it in these parts of the app only.
    #[must_use]
    pub fn only_in(self, parts: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { parts: Some(parts.into_iter().map(Into::into).collect()), ..self }
    }

    /// The app offers it when the situation calls for it. It is in no selection and no catalog.
    #[must_use]
    pub fn context_activated(self) -> Self {
        Self { is_context_activated: true, ..self }
    }

    /// The tool itself obeys [`Restrictions::outbound`](crate::Restrictions::outbound) on every
    /// call, so it stays on offer in a restricted conversation.
    #[must_use]
    pub fn policing_itself(self) -> Self {
        Self { polices_itself: true, ..self }
    }

    pub(super) fn is_in(&self, part: &str) -> bool {
        self.parts.as_ref().is_none_or(|parts| parts.iter().any(|it| it == part))
    }

    pub(super) fn can_leak(&self) -> bool {
        !self.polices_itself
            && !matches!(self.destination, Destination::None | Destination::ConfiguredService)
    }
}

/// Tools that people select, switch off and trust as one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Collection {
    pub(super) id: String,
    pub(super) members: Vec<String>,
    pub(super) minimum: ConfidenceLevel,
}

impl Collection {
    /// A collection of the tools with these IDs, for every provider.
    pub fn new(id: impl Into<String>, members: impl IntoIterator<Item: Into<String>>) -> Self {
        let members = members.into_iter().map(Into::into).collect();
        Self { id: id.into(), members, minimum: ConfidenceLevel::None }
    }

    /// Declares the confidence that a provider needs for any member.
    #[must_use]
    pub fn with_minimum(self, minimum: ConfidenceLevel) -> Self {
        Self { minimum, ..self }
    }

    /// The name by which selections and settings know it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The IDs of its tools.
    pub fn members(&self) -> &[String] {
        &self.members
    }

    /// Every ID that stands for it.
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).chain(&self.members)
    }
}
