//! What the user has granted and set for each tool plugin: the file `tools.json`.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::Id;
use moonkeep_store::{Document, Entry, Error, Home, Lock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::Permission;
use crate::identity::Identity;

pub(crate) const ENTRY: Entry = Entry::file("tools.json");
const DOCUMENT: Document<Choices> = Document::new(ENTRY, 1);

/// What the user has granted and set for each tool plugin.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename = "ToolChoices")]
pub(crate) struct Choices {
    /// For the local plugins, by `ID`.
    plugins: BTreeMap<Id, PluginChoices>,
    /// For the organization's plugins, by `ID`.
    organization_plugins: BTreeMap<Id, PluginChoices>,
}

/// What the user has granted and set for one tool plugin.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct PluginChoices {
    /// Permissions. One that this release does not know is kept, and grants nothing.
    pub(crate) granted: BTreeSet<String>,
    /// Values, keyed `toolId.fieldName`.
    pub(crate) settings: BTreeMap<String, String>,
    /// The keys whose values are in the secret store.
    pub(crate) secrets: BTreeSet<String>,
    /// What another build wrote.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

impl Choices {
    pub(crate) fn of(&self, plugin: Identity) -> Option<&PluginChoices> {
        let side = if plugin.is_organizations { &self.organization_plugins } else { &self.plugins };
        side.get(&plugin.id)
    }

    /// Each plugin that has an entry, with that entry.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Identity, &PluginChoices)> {
        let sides = [(false, &self.plugins), (true, &self.organization_plugins)];
        sides.into_iter().flat_map(|(is_organizations, side)| {
            side.iter().map(move |(&id, own)| (Identity { id, is_organizations }, own))
        })
    }

    /// The user's grants to the local plugin with this ID.
    pub(crate) fn granted(&self, plugin: Id) -> BTreeSet<Permission> {
        let texts = self.plugins.get(&plugin).into_iter().flat_map(|own| &own.granted);
        texts.filter_map(|text| text.parse().ok()).collect()
    }
}

/// Reads the file anew, so that a revocation by another process counts at once.
pub(crate) fn read(home: &Home) -> Result<Choices, Error> {
    let loaded = DOCUMENT.peek(home)?;
    loaded.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    Ok(loaded.value)
}

pub(crate) fn change(
    plugin: Identity,
    lock: &Lock,
    change: impl FnOnce(&mut PluginChoices),
) -> Result<(), Error> {
    let mut choices = DOCUMENT.load(lock)?.value;
    let side = if plugin.is_organizations {
        &mut choices.organization_plugins
    } else {
        &mut choices.plugins
    };
    change(side.entry(plugin.id).or_default());
    side.retain(|_, it| *it != PluginChoices::default());
    DOCUMENT.save(lock, &choices).map(drop)
}

pub(crate) fn forget(plugin: Identity, lock: &Lock) -> Result<(), Error> {
    change(plugin, lock, |choices| *choices = PluginChoices::default())
}
