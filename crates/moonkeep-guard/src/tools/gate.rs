//! The one decision behind listing and calling.

use std::collections::BTreeSet;

use super::{Block, Collection, Readiness, Registry, Tool};
use crate::{
    Capability, ConfidenceLevel, OutboundRestriction, Policy, Provider, Restrictions, RetrievalMode,
};

/// A registry under a policy. It keeps no state, so make one whenever there is a question.
#[derive(Debug, Clone, Copy)]
pub struct Gate<'a> {
    registry: &'a Registry,
    policy: &'a Policy,
}

/// The situation in which a model is offered tools, or calls one.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    part: &'a str,
    provider: &'a Provider,
    conversation: &'a Restrictions,
    selection: Option<&'a BTreeSet<String>>,
}

impl<'a> Request<'a> {
    /// A request from a named part of the app, for a conversation under these restrictions. Every
    /// tool counts as selected.
    pub fn new(part: &'a str, provider: &'a Provider, conversation: &'a Restrictions) -> Self {
        Self { part, provider, conversation, selection: None }
    }

    /// Limits the request to a selection, and to context-activated tools.
    #[must_use]
    pub fn selecting(self, selection: &'a BTreeSet<String>) -> Self {
        Self { selection: Some(selection), ..self }
    }
}

/// One line of a tool picker.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CatalogEntry<'a> {
    /// What the line selects.
    pub collection: &'a Collection,
    /// The confidence that a provider needs for it.
    pub minimum: ConfidenceLevel,
    /// Why no provider would be offered any of its tools.
    pub block: Option<Block>,
}

impl<'a> Gate<'a> {
    /// Judges the tools of `registry` by `policy`.
    pub fn new(registry: &'a Registry, policy: &'a Policy) -> Self {
        Self { registry, policy }
    }

    /// Whether the model may call `tool`. Ask right before each call: an earlier result may have
    /// restricted the conversation.
    ///
    /// # Errors
    /// The first reason that applies, in the order of [`Block`]'s variants.
    pub fn check(&self, tool: &str, request: &Request<'_>) -> Result<&'a Tool, Block> {
        self.decide(tool, request, self.selection(request).as_ref())
    }

    /// The tools to list: exactly those that [`check`](Self::check) lets through.
    pub fn offered(&self, request: &Request<'_>) -> Vec<&'a Tool> {
        let selection = self.selection(request);
        let decide = |tool: &Tool| self.decide(&tool.id, request, selection.as_ref()).ok();
        self.registry.tools().filter_map(decide).collect()
    }

    /// Whether some provider could be offered some tool from the collection of `id`.
    ///
    /// # Errors
    /// The reason that holds back the first of its tools in `part`.
    pub fn availability(&self, id: &str, part: &str) -> Result<(), Block> {
        self.tools_on()?;
        let members = self.registry.members(id).filter(|tool| tool.is_in(part));
        let verdicts = members.map(|tool| self.available(&tool.id, part).map(drop));
        verdicts.min_by_key(Result::is_err).unwrap_or(Err(Block::NotAvailableHere))
    }

    /// What a picker shows in `part`. A collection that the organization switched off is there,
    /// with that reason; one that only the user switched off is not.
    pub fn catalog(&self, part: &str) -> Vec<CatalogEntry<'a>> {
        let is_shown = |tool: &Tool| {
            tool.is_in(part)
                && !tool.is_context_activated
                && tool.readiness != Readiness::Unavailable
        };
        self.registry
            .collections()
            .filter(|it| self.registry.members(&it.id).any(is_shown) && !self.is_hidden(&it.id))
            .map(|collection| CatalogEntry {
                collection,
                minimum: self.minimum(&collection.id),
                block: self.availability(&collection.id, part).err(),
            })
            .collect()
    }

    /// The confidence that the collection of `id` needs: the highest that the policy gives it or a
    /// member, else the declared one.
    pub fn minimum(&self, id: &str) -> ConfidenceLevel {
        let entries = self.names(id).filter_map(|name| self.policy.tool_minimums.get(name));
        let declared = self.registry.collection(id).map(|collection| collection.minimum);
        entries.max().copied().or(declared).unwrap_or_default()
    }

    /// A stored selection as a picker shows it: without what the user has switched off.
    pub fn hide(&self, stored: impl IntoIterator<Item: AsRef<str>>) -> BTreeSet<String> {
        let mut shown = self.registry.normalize(stored);
        shown.retain(|id| !self.is_hidden(id));
        shown
    }

    /// The selection to store after an edit: the `edited` one, and all that [`hide`](Self::hide)
    /// took out of the `stored` one.
    pub fn keep(
        &self,
        stored: impl IntoIterator<Item: AsRef<str>>,
        edited: impl IntoIterator<Item: AsRef<str>>,
    ) -> BTreeSet<String> {
        let hidden = self.registry.normalize(stored).into_iter().filter(|id| self.is_hidden(id));
        self.registry.normalize(hidden.chain(self.registry.normalize(edited)))
    }

    /// The mode in which data sources are searched, and what blocks `search_tool`, if anything. A
    /// conversation whose search tool is blocked searches for every message.
    pub fn retrieval_mode(
        &self,
        preferred: RetrievalMode,
        search_tool: &str,
        request: &Request<'_>,
    ) -> (RetrievalMode, Option<Block>) {
        match self.check(search_tool, request) {
            Ok(_) => (preferred, None),
            Err(block) => (RetrievalMode::EveryMessage, Some(block)),
        }
    }

    fn decide(
        &self,
        id: &str,
        request: &Request<'_>,
        selection: Option<&BTreeSet<String>>,
    ) -> Result<&'a Tool, Block> {
        self.tools_on()?;
        if request.provider.profile().supports(Capability::FunctionCalling) == Some(false) {
            return Err(Block::ModelCannotUseTools);
        }
        let tool = self.available(id, request.part)?;

        let level = self.policy.confidence(request.provider);
        let required = self.minimum(id).max(self.policy.global_minimum);
        if level < required {
            return Err(Block::ProviderConfidenceTooLow { level, required });
        }
        let restriction = request.conversation.outbound();
        if restriction != OutboundRestriction::Unrestricted && tool.can_leak() {
            let data_source = request.conversation.outbound_source().map(str::to_owned);
            return Err(Block::OutboundDataRestricted { restriction, data_source });
        }
        if !tool.is_context_activated && selection.is_some_and(|it| !self.is_listed(id, it)) {
            return Err(Block::NotSelected);
        }
        Ok(tool)
    }

    fn tools_on(&self) -> Result<(), Block> {
        if self.policy.tools_switched_off { Err(Block::ToolsSwitchedOff) } else { Ok(()) }
    }

    /// The reasons that hold for every provider and conversation.
    fn available(&self, id: &str, part: &str) -> Result<&'a Tool, Block> {
        let tool = self.registry.tool(id).filter(|tool| tool.is_in(part));
        let tool = tool.ok_or(Block::NotAvailableHere)?;
        match (self.switched_off(id), tool.readiness) {
            (Some(block), _) => Err(block),
            (None, Readiness::Unavailable) => Err(Block::NotAvailableHere),
            (None, Readiness::NotConfigured) => Err(Block::NotConfigured),
            (None, Readiness::Ready) => Ok(tool),
        }
    }

    fn switched_off(&self, id: &str) -> Option<Block> {
        if self.is_listed(id, &self.policy.disabled_tools) {
            return Some(Block::ToolSwitchedOff);
        }
        self.is_listed(id, &self.policy.user_disabled_tools).then_some(Block::ToolSwitchedOffByUser)
    }

    fn is_hidden(&self, id: &str) -> bool {
        self.switched_off(id) == Some(Block::ToolSwitchedOffByUser)
    }

    fn selection(&self, request: &Request<'_>) -> Option<BTreeSet<String>> {
        request.selection.map(|selection| self.registry.normalize(selection))
    }

    fn is_listed(&self, id: &str, list: &BTreeSet<String>) -> bool {
        self.names(id).any(|name| list.contains(name))
    }

    /// Every ID that means the same as `id`, which may be unknown.
    fn names<'n>(&'n self, id: &'n str) -> impl Iterator<Item = &'n str> {
        let known = self.registry.collection(id).into_iter().flat_map(Collection::names);
        known.map(String::as_str).chain([id])
    }
}
