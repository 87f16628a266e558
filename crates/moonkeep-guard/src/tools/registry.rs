//! The tools that exist, and what a selection of them means.

use std::collections::{BTreeMap, BTreeSet};

use super::{Collection, Tool};
use crate::ConfidenceLevel;

/// The longest function name that model APIs take.
const LONGEST_ID: usize = 64;

/// An app's tools and their collections. A tool outside any collection is one under its own ID.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    tools: BTreeMap<String, Tool>,
    collections: BTreeMap<String, Collection>,
    /// From each tool of a declared collection to that collection.
    owners: BTreeMap<String, String>,
    rejections: Vec<Rejection>,
}

/// Something that a [`Registry`] left out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// Model APIs would refuse this tool's ID.
    #[error("{0:?} is no tool ID; use 1 to {LONGEST_ID} ASCII letters, digits, `_` or `-`")]
    InvalidId(String),
    /// A tool or an earlier collection has this ID.
    #[error("the ID {0:?} is taken; choose another")]
    IdTaken(String),
    /// The member of a collection is no tool.
    #[error("{0:?} is no tool; register it, or take it out of its collection")]
    UnknownMember(String),
    /// The tool is already in a collection.
    #[error("{0:?} is already in a collection; list it once")]
    ClaimedMember(String),
    /// The member of a collection cannot be selected.
    #[error("{0:?} is activated by context; take it out of its collection")]
    ContextMember(String),
    /// No member of this collection is left.
    #[error("the collection {0:?} has no tools; give it one, or remove it")]
    EmptyCollection(String),
}

impl Registry {
    /// Registers what is valid, and lists the rest in [`rejections`](Self::rejections). Of two
    /// claims to an ID or a member, the first wins.
    pub fn new(
        tools: impl IntoIterator<Item = Tool>,
        collections: impl IntoIterator<Item = Collection>,
    ) -> Self {
        let mut registry = Self::default();
        for tool in tools {
            let rejection = registry.add_tool(tool).err();
            registry.rejections.extend(rejection);
        }
        for collection in collections {
            let rejection = registry.add_collection(collection).err();
            registry.rejections.extend(rejection);
        }
        for (id, tool) in registry.tools.iter().filter(|(id, _)| !registry.owners.contains_key(*id))
        {
            let alone = Collection::new(id, [id]).with_minimum(tool.minimum);
            registry.collections.insert(id.clone(), alone);
        }
        registry
    }

    fn add_tool(&mut self, tool: Tool) -> Result<(), Rejection> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if !(1..=LONGEST_ID).contains(&tool.id.len()) || !tool.id.bytes().all(is_allowed) {
            return Err(Rejection::InvalidId(tool.id));
        }
        if self.tools.contains_key(&tool.id) {
            return Err(Rejection::IdTaken(tool.id));
        }
        self.tools.insert(tool.id.clone(), tool);
        Ok(())
    }

    fn add_collection(&mut self, mut collection: Collection) -> Result<(), Rejection> {
        if self.tools.contains_key(&collection.id) || self.collections.contains_key(&collection.id)
        {
            return Err(Rejection::IdTaken(collection.id));
        }
        collection.members.retain(|member| {
            let rejection = match self.tools.get(member) {
                None => Rejection::UnknownMember,
                Some(tool) if tool.is_context_activated => Rejection::ContextMember,
                Some(_) if self.owners.contains_key(member) => Rejection::ClaimedMember,
                Some(_) => {
                    self.owners.insert(member.clone(), collection.id.clone());
                    return true;
                }
            };
            self.rejections.push(rejection(member.clone()));
            false
        });
        if collection.members.is_empty() {
            return Err(Rejection::EmptyCollection(collection.id));
        }
        self.collections.insert(collection.id.clone(), collection);
        Ok(())
    }

    /// What was left out, and why.
    pub fn rejections(&self) -> &[Rejection] {
        &self.rejections
    }

    /// Every tool, by ID.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.values()
    }

    /// The tool with this ID.
    pub fn tool(&self, id: &str) -> Option<&Tool> {
        self.tools.get(id)
    }

    /// Every collection, by ID.
    pub fn collections(&self) -> impl Iterator<Item = &Collection> {
        self.collections.values()
    }

    /// The collection that has this ID, or a member with it.
    pub fn collection(&self, id: &str) -> Option<&Collection> {
        self.collections.get(self.canonical(id))
    }

    /// A selection as it should be stored: collections in place of their members, with companions
    /// and without context-activated tools. Unknown IDs stay, since their tools may come back.
    pub fn normalize(&self, selection: impl IntoIterator<Item: AsRef<str>>) -> BTreeSet<String> {
        let mut normal = BTreeSet::new();
        for id in selection {
            let mut pending = vec![id.as_ref()];
            while let Some(id) = pending.pop() {
                let is_selectable = self.tool(id).is_none_or(|tool| !tool.is_context_activated);
                if is_selectable && normal.insert(self.canonical(id).to_owned()) {
                    let companions = self.members(id).flat_map(|tool| &tool.companions);
                    pending.extend(companions.filter_map(|it| Some(self.collection(it)?.id())));
                }
            }
        }
        normal
    }

    /// The tools that a selection stands for, whatever the policy says of them.
    pub fn expand(&self, selection: impl IntoIterator<Item: AsRef<str>>) -> Vec<&Tool> {
        self.normalize(selection).iter().flat_map(|id| self.members(id)).collect()
    }

    /// Adds the collection of `id` to a list of switched-off tools.
    pub fn switch_off(&self, disabled: &mut BTreeSet<String>, id: &str) {
        self.switch_on(disabled, id);
        disabled.insert(self.canonical(id).to_owned());
    }

    /// Takes the collection of `id` and all its members off a list of switched-off tools.
    pub fn switch_on(&self, disabled: &mut BTreeSet<String>, id: &str) {
        disabled.retain(|entry| self.canonical(entry) != self.canonical(id));
    }

    /// Makes `level` the minimum of the collection of `id` in a table like
    /// [`Policy::tool_minimums`](crate::Policy::tool_minimums). The declared level needs no entry.
    pub fn choose_minimum(
        &self,
        minimums: &mut BTreeMap<String, ConfidenceLevel>,
        id: &str,
        level: ConfidenceLevel,
    ) {
        minimums.retain(|entry, _| self.canonical(entry) != self.canonical(id));
        if self.collection(id).is_none_or(|collection| collection.minimum != level) {
            minimums.insert(self.canonical(id).to_owned(), level);
        }
    }

    /// The tools in the collection of `id`.
    pub(super) fn members<'r>(&'r self, id: &str) -> impl Iterator<Item = &'r Tool> + use<'r> {
        self.collection(id).into_iter().flat_map(|it| &it.members).filter_map(|id| self.tool(id))
    }

    fn canonical<'a>(&'a self, id: &'a str) -> &'a str {
        self.owners.get(id).map_or(id, String::as_str)
    }
}
