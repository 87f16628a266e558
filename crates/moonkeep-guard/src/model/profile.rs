//! The layers of knowledge about a model, merged.

use super::name::Name;
use super::{Capability, CapabilityOverrides, ModelEntry, ModelKind, Reasoning, TokenizerKind};
use crate::ProviderFamily;

/// The entries of one model plugin, and its standing among the others.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelPlugin {
    id: String,
    entries: Vec<ModelEntry>,
    is_from_organization: bool,
    priority: i64,
}

impl ModelPlugin {
    /// A local plugin of priority 0.
    pub fn new(id: impl Into<String>, entries: Vec<ModelEntry>) -> Self {
        Self { id: id.into(), entries, is_from_organization: false, priority: 0 }
    }

    /// Says whether the organization deployed it. If so, it beats local plugins of any priority.
    #[must_use]
    pub fn with_organization(self, is_from_organization: bool) -> Self {
        Self { is_from_organization, ..self }
    }

    /// Sets its priority. The higher one wins.
    #[must_use]
    pub fn with_priority(self, priority: i64) -> Self {
        Self { priority, ..self }
    }
}

/// A model as one provider serves it.
#[derive(Debug, Clone)]
pub struct Model<'a> {
    id: &'a str,
    family: ProviderFamily,
    vendor: Option<&'a str>,
    overrides: CapabilityOverrides,
    reported_context_window: Option<u32>,
}

impl<'a> Model<'a> {
    /// The model that a provider of this family knows by this ID.
    pub fn new(id: &'a str, family: ProviderFamily) -> Self {
        let overrides = CapabilityOverrides::default();
        Self { id, family, vendor: None, overrides, reported_context_window: None }
    }

    /// Names who made it. Otherwise the prefix of its ID and the provider's family stand for that.
    #[must_use]
    pub fn with_vendor(self, vendor: &'a str) -> Self {
        Self { vendor: Some(vendor), ..self }
    }

    /// Adds the corrections from the provider's settings.
    #[must_use]
    pub fn with_overrides(self, overrides: CapabilityOverrides) -> Self {
        Self { overrides, ..self }
    }

    /// Adds the context window from the provider's model list. Zero says nothing.
    #[must_use]
    pub fn with_reported_context_window(self, tokens: u32) -> Self {
        Self { reported_context_window: Some(tokens).filter(|&tokens| tokens > 0), ..self }
    }
}

/// What is known about a model. `None` means unknown, never "no" or zero.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Profile {
    overrides: CapabilityOverrides,
    reported_context_window: Option<u32>,
    /// The winning entry, then those that tie with it.
    sources: Vec<ProfileSource>,
}

/// A plugin's entry that describes a model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProfileSource {
    plugin: String,
    entry: ModelEntry,
}

impl ProfileSource {
    /// The plugin's ID.
    pub fn plugin(&self) -> &str {
        &self.plugin
    }

    /// The entry's pattern.
    pub fn pattern(&self) -> &str {
        &self.entry.pattern
    }

    /// Where its facts come from.
    pub fn url(&self) -> &str {
        &self.entry.source_url
    }

    /// When they were checked, as `YYYY-MM-DD`.
    pub fn checked_on(&self) -> &str {
        self.entry.source_checked_on.trim()
    }

    /// Its author's note.
    pub fn note(&self) -> Option<&str> {
        self.entry.source_note.as_deref()
    }
}

impl Profile {
    /// For each detail, the first of these that has an answer: the provider's overrides, what the
    /// provider reported, and the most specific entry of the `plugins`.
    ///
    /// Among equally specific entries the organization's wins, then the higher priority, then the
    /// later one.
    pub fn of<'p>(model: &Model<'_>, plugins: impl IntoIterator<Item = &'p ModelPlugin>) -> Self {
        let name = Name::new(model.id, model.family, model.vendor);
        let mut candidates: Vec<_> = plugins
            .into_iter()
            .flat_map(|plugin| plugin.entries.iter().map(move |entry| (plugin, entry)))
            .filter(|(_, entry)| entry.matches(&name, model.family))
            .map(|(plugin, entry)| (entry.conditions(), plugin, entry))
            .collect();
        candidates.sort_by_key(|(conditions, plugin, _)| {
            (conditions.specificity(), plugin.is_from_organization, plugin.priority)
        });

        let mut sources = Vec::new();
        if let Some((best, winner, _)) = candidates.last() {
            let standing = |plugin: &ModelPlugin| (plugin.is_from_organization, plugin.priority);
            for (conditions, plugin, entry) in candidates.iter().rev() {
                // Outranking an entry with the same conditions is what standing is for: no tie.
                let is_replaced = conditions == best && standing(plugin) < standing(winner);
                if conditions.specificity() == best.specificity() && !is_replaced {
                    sources
                        .push(ProfileSource { plugin: plugin.id.clone(), entry: (*entry).clone() });
                }
            }
        }
        Self {
            overrides: model.overrides.clone(),
            reported_context_window: model.reported_context_window,
            sources,
        }
    }

    /// Whether the model has this capability.
    pub fn supports(&self, capability: Capability) -> Option<bool> {
        let described = self.entry().map(|entry| entry.capabilities.contains(&capability));
        self.overrides.supports(capability).or(described)
    }

    /// Whether it reasons.
    pub fn reasoning(&self) -> Option<Reasoning> {
        self.overrides.reasoning(self.entry().map(|entry| entry.reasoning))
    }

    /// What it is for.
    pub fn kind(&self) -> Option<ModelKind> {
        self.entry().map(|entry| entry.kind)
    }

    /// Its context window, in tokens.
    pub fn context_window(&self) -> Option<u32> {
        self.actual_context_window().or_else(|| self.entry()?.context_window)
    }

    /// The window that an operator can raise it to. Unknown once the provider's own is known.
    pub fn context_window_raisable_to(&self) -> Option<u32> {
        self.entry()?.context_window_raisable_to.filter(|_| self.actual_context_window().is_none())
    }

    /// The kind and the name of its tokenizer.
    pub fn tokenizer(&self) -> Option<(TokenizerKind, &str)> {
        self.entry().and_then(|entry| entry.tokenizer_kind.zip(entry.tokenizer_id.as_deref()))
    }

    /// The most images in one message.
    pub fn max_images_per_message(&self) -> Option<u32> {
        self.overrides.max_images_per_message.or_else(|| self.entry()?.max_images_per_message)
    }

    /// The most images in one request.
    pub fn max_images_per_request(&self) -> Option<u32> {
        self.overrides.max_images_per_request.or_else(|| self.entry()?.max_images_per_request)
    }

    /// The entry that describes the model.
    pub fn source(&self) -> Option<&ProfileSource> {
        self.sources.first()
    }

    /// The entries that are as specific as the [`source`](Self::source) and lost to it.
    pub fn ties(&self) -> &[ProfileSource] {
        self.sources.get(1..).unwrap_or_default()
    }

    fn entry(&self) -> Option<&ModelEntry> {
        self.source().map(|source| &source.entry)
    }

    fn actual_context_window(&self) -> Option<u32> {
        self.overrides.context_window.or(self.reported_context_window)
    }
}
