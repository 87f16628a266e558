//! Which tools a conversation is offered, and why not the others.

use moonkeep_contract::Id;
use moonkeep_guard::{Block, Destination};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::inventory::Owner;
use super::{ToolSetting, Toolbox};
use crate::{Annotations, Conversation, Error, Grants};

/// One tool, as it stands for one conversation.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tool {
    /// The name by which models and settings know it.
    pub id: String,
    /// What the model is told about it. Empty if the tool is invalid.
    pub description: String,
    /// The JSON Schema of its arguments, whose root is an object. Null if the tool is invalid.
    pub parameters: Json,
    /// The JSON Schema of its result, if it has one.
    pub output_schema: Option<Json>,
    /// What people see in place of its name.
    pub title: Option<String>,
    /// What its author says of its effects.
    pub annotations: Annotations,
    /// Whether its permissions let it reach the network. Null for a tool of the app's own.
    pub open_world: Option<bool>,
    /// The collection with which it is switched on and off.
    pub collection: Option<String>,
    /// Its plugin's `ID`. Null for a tool of the app's own.
    pub plugin: Option<Id>,
    /// Its plugin's `NAME`.
    pub plugin_name: Option<String>,
    /// Its plugin's permissions.
    pub permissions: Grants,
    /// Its settings.
    pub settings: Vec<ToolSetting>,
    /// Why the model is not offered it. Null if it is.
    pub held_back: Option<HeldBack>,
}

/// Why a tool is not offered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HeldBack {
    /// A stable name, such as `TOOL_SWITCHED_OFF` or `INVALID_TOOL`.
    pub code: &'static str,
    /// The cause.
    pub reason: String,
    /// The remedy.
    pub help: Option<String>,
}

impl Toolbox {
    /// Every tool by name, those that are held back included. Show a model only the others.
    ///
    /// # Errors
    /// The conversation's provider is gone, or the user's grants cannot be read.
    pub fn list(&self, conversation: &Conversation) -> Result<Vec<Tool>, Error> {
        let (provider, restrictions) =
            (conversation.provider(&self.host)?, conversation.restrictions());
        let inventory = self.inventory()?;
        let valid = inventory.tools.iter().map(|(id, entry)| Tool {
            description: entry.definition.description.clone(),
            parameters: entry.definition.parameters.published().clone(),
            output_schema: entry.definition.output.as_ref().map(|it| it.published().clone()),
            title: entry.definition.title.clone(),
            annotations: entry.definition.annotations,
            collection: entry.definition.collection.clone(),
            settings: entry.settings.iter().map(|it| it.shown.clone()).collect(),
            ..Tool::bare(
                id,
                entry.owner(),
                inventory.admit(&self.host, entry, &provider, &restrictions).err().as_ref(),
            )
        });
        let invalid = inventory
            .withheld
            .iter()
            .map(|(id, owner, why)| Tool::bare(id, Some(owner), Some(why)));
        let mut tools: Vec<Tool> = valid.chain(invalid).collect();
        // An app's own tool that has nothing to work on here is not worth a line.
        let is_absent = |why: &HeldBack| why.code == Block::NotAvailableHere.code();
        tools.retain(|it| it.plugin.is_some() || !it.held_back.as_ref().is_some_and(is_absent));
        tools.sort_by(|left, right| left.id.cmp(&right.id));
        Ok(tools)
    }
}

impl Tool {
    fn bare(id: &str, owner: Option<&Owner>, why: Option<&Error>) -> Self {
        Self {
            id: id.to_owned(),
            description: String::new(),
            parameters: Json::Null,
            output_schema: None,
            title: None,
            annotations: Annotations::default(),
            open_world: owner.map(|it| it.destination() != Destination::None),
            collection: None,
            plugin: owner.map(|it| it.identity.id),
            plugin_name: owner.and_then(|it| it.plugin.name.clone()),
            permissions: owner.map(|it| it.grants.clone()).unwrap_or_default(),
            settings: Vec::new(),
            held_back: why.map(|error| HeldBack {
                code: error.kind().code(),
                reason: error.to_string(),
                help: error.hint().map(str::to_owned),
            }),
        }
    }
}
