//! What the user has granted and set for the plugins that run inside the app.

use std::collections::BTreeMap;

use moonkeep_contract::Id;
use moonkeep_settings::UserSettings;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::catalog::{DataOwner, Names};

/// The user's choices for each plugin. They outlast its updates and its absence.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct PluginChoices {
    /// For the local plugins, by `ID`.
    local: BTreeMap<Id, Choices>,
    /// For the organization's plugins, by `ID`.
    organization: BTreeMap<Id, Choices>,
}

/// The user's choices for one plugin.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Choices {
    /// Permissions. One that this release does not know is kept, and grants nothing.
    pub(crate) granted: Names,
    #[serde(flatten)]
    pub(crate) settings: UserSettings,
    /// What another build wrote.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

impl PluginChoices {
    pub(crate) fn is_empty(&self) -> bool {
        self.local.is_empty() && self.organization.is_empty()
    }

    pub(crate) fn of(&self, owner: DataOwner) -> Option<&Choices> {
        if owner.organization { &self.organization } else { &self.local }.get(&owner.id)
    }

    pub(crate) fn of_mut(&mut self, owner: DataOwner) -> &mut Choices {
        let side = if owner.organization { &mut self.organization } else { &mut self.local };
        side.entry(owner.id).or_default()
    }

    pub(crate) fn forget(&mut self, owner: DataOwner) {
        *self.of_mut(owner) = Choices::default();
        self.drop_empty();
    }

    pub(crate) fn drop_empty(&mut self) {
        for side in [&mut self.local, &mut self.organization] {
            side.retain(|_, choices| *choices != Choices::default());
        }
    }

    /// Each plugin for which something is kept, with a word for what.
    pub(crate) fn kept(&self) -> Vec<(DataOwner, &'static str)> {
        let mut kept = Vec::new();
        for (organization, side) in [(false, &self.local), (true, &self.organization)] {
            for (id, choices) in side {
                let owner = DataOwner::new(*id, organization);
                kept.extend(choices.settings.keys().next().map(|_| (owner, "settings")));
                kept.extend(choices.granted.first().map(|_| (owner, "permissions")));
            }
        }
        kept
    }
}
