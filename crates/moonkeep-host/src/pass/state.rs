//! What `settings.json` holds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use moonkeep_contract::{Id, Version};
use moonkeep_objects::{Acceptances, Numbers, Tables};
use moonkeep_plugins::{Authority, Folder};
use moonkeep_settings::{Author, Claims, UserSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value as Json};

use super::DEPLOYED;
use crate::catalog::{DataOwner, SettingDeclarations};
use crate::error::Origin;
use crate::pass::PluginChoices;

/// The user's own data and, apart from it, each plugin's last good contribution.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct State {
    pub(crate) user: UserData,
    pub(crate) numbers: Numbers,
    pub(crate) plugins: Vec<Record>,
    /// What another build wrote.
    #[serde(flatten)]
    pub(crate) unknown: Map<String, Json>,
}

/// What belongs to the user. No plugin changes it.
#[derive(Clone, Default, PartialEq, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct UserData {
    #[serde(flatten)]
    pub(crate) settings: UserSettings,
    pub(crate) objects: Tables,
    pub(crate) acceptances: Acceptances,
    pub(crate) disabled_plugins: BTreeSet<Id>,
    /// The names of the plugins that are gone and have left something behind, by `ID`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) absent_plugins: BTreeMap<Id, String>,
    /// What the user has granted and set for the plugins that run inside the app.
    #[serde(skip_serializing_if = "PluginChoices::is_empty")]
    pub(crate) plugin_choices: PluginChoices,
    /// What another build wrote.
    #[serde(flatten)]
    pub(crate) unknown: Map<String, Json>,
}

/// serde cannot say where in a flattened struct a fault lies, and this is the part that people edit.
impl<'de> Deserialize<'de> for UserData {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Flat {
            settings: BTreeMap<String, Json>,
            overrides: BTreeSet<String>,
            objects: Tables,
            acceptances: Acceptances,
            disabled_plugins: BTreeSet<Id>,
            absent_plugins: BTreeMap<Id, String>,
            plugin_choices: PluginChoices,
            #[serde(flatten)]
            unknown: Map<String, Json>,
        }
        let flat = Flat::deserialize(deserializer)?;
        Ok(Self {
            settings: UserSettings::new(flat.settings, flat.overrides),
            objects: flat.objects,
            acceptances: flat.acceptances,
            disabled_plugins: flat.disabled_plugins,
            absent_plugins: flat.absent_plugins,
            plugin_choices: flat.plugin_choices,
            unknown: flat.unknown,
        })
    }
}

/// A plugin as it last loaded, and what it contributes.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "PluginRecord")]
pub(crate) struct Record {
    pub(crate) id: Id,
    pub(crate) name: String,
    pub(crate) version: Version,
    #[serde(rename = "type")]
    pub(crate) plugin_type: String,
    #[serde(default)]
    pub(crate) priority: i64,
    #[serde(default)]
    pub(crate) contact: Option<String>,
    #[serde(flatten)]
    pub(crate) place: Place,
    /// Where the root is, if that is outside the home.
    #[serde(default)]
    pub(crate) root_path: Option<String>,
    /// The record is kept, but has no effect.
    #[serde(default)]
    pub(crate) dormant: bool,
    /// It is a local plugin that says that it is for an organization to deliver.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) managed: bool,
    /// It is of a system plugin that does not load now, so only this file vouches for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unconfirmed: bool,
    /// It is a system plugin that makes the home's staged and hand-deployed plugins count as local.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unsynced_are_local: bool,
    #[serde(default)]
    pub(crate) settings: Claims,
    #[serde(default)]
    pub(crate) objects: Tables,
    /// The entries whose terms it asks the user to accept.
    #[serde(default)]
    pub(crate) terms: BTreeSet<Id>,
    /// The settings of its own that it declares, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) declared_settings: SettingDeclarations,
    /// A digest of its Lua files, if it runs inside the app and is not broken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) code: Option<String>,
    /// What another build wrote.
    #[serde(flatten)]
    pub(crate) unknown: Map<String, Json>,
}

impl Record {
    pub(crate) fn owner(&self) -> DataOwner {
        DataOwner::new(self.id, self.place.authority.is_organization())
    }

    pub(crate) fn origin(&self) -> Origin {
        let (plugin_name, contact) = (Some(self.name.clone()), self.contact.clone());
        Origin { plugin: Some(self.id), plugin_name, contact }
    }

    /// The strength of its location. An unconfirmed record lies just below the system's plugins.
    pub(crate) fn location(&self) -> (Authority, bool) {
        (self.place.authority, !self.unconfirmed)
    }
}

/// Where a plugin is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Place {
    pub(crate) authority: Authority,
    /// The name of the searched folder that it is in.
    pub(crate) root: String,
    /// The path from there to its own folder, with `/`.
    pub(crate) folder: String,
}

impl Place {
    pub(crate) fn of(folder: &Folder) -> Self {
        Self { authority: folder.authority, root: folder.root.clone(), folder: folder.key.clone() }
    }

    pub(crate) fn path(&self) -> String {
        match self.folder.as_str() {
            "" => self.root.clone(),
            folder => format!("{}/{folder}", self.root.trim_end_matches('/')),
        }
    }

    /// Orders paths ignoring case, and by case where that is all they differ in.
    pub(crate) fn path_order(&self) -> (String, String) {
        (self.path().to_uppercase(), self.path())
    }

    /// The one definition of precedence: location, then priority, then the later path.
    pub(crate) fn strength(&self, priority: i64) -> impl Ord + use<> {
        (self.authority, priority, self.path_order())
    }

    pub(crate) fn author(&self) -> Author {
        match self.authority {
            Authority::Local => Author::Local,
            Authority::System => Author::System,
            _ => Author::Organization,
        }
    }

    /// The configuration in whose download folder it lies.
    pub(crate) fn configuration(&self) -> Option<Id> {
        let name = self.folder.split('/').next().filter(|_| self.root == DEPLOYED.name())?;
        name.parse().ok().filter(|id: &Id| id.to_string() == name)
    }
}

impl State {
    /// The top-level keys of the file.
    pub(crate) const KEYS: &[&str] = &["user", "numbers", "plugins"];

    /// The records that have an effect, strongest first.
    pub(crate) fn in_force(&self) -> Vec<&Record> {
        self.ranking().into_iter().map(|position| &self.plugins[position]).collect()
    }

    /// The positions in `plugins` of the records that are [in force](Self::in_force).
    pub(crate) fn ranking(&self) -> Vec<usize> {
        let records = &self.plugins;
        let mut ranking: Vec<_> = (0..records.len()).filter(|it| !records[*it].dormant).collect();
        ranking.sort_by_cached_key(|position| {
            let record = &records[*position];
            Reverse((record.location(), record.place.strength(record.priority)))
        });
        ranking
    }

    /// The plugin at this position, or else the user.
    pub(crate) fn origin(&self, position: Option<usize>) -> Origin {
        position.map(|position| self.plugins[position].origin()).unwrap_or_default()
    }

    /// Numbers new objects, and drops the numbers and acceptances of what nobody holds any more.
    /// Everything else that a plugin brought goes with its record.
    pub(crate) fn clean_up(&mut self) {
        // The organization's objects get the first numbers, a base's before a department's.
        let mut records: Vec<&Record> = self.plugins.iter().collect();
        records.sort_by_cached_key(|record| {
            (!record.place.authority.is_organization(), record.place.strength(record.priority))
        });
        let managed = records.iter().map(|record| &record.objects);
        self.numbers.settle(managed.chain([&self.user.objects]));

        let asked_for: HashSet<&Id> = records.iter().flat_map(|record| &record.terms).collect();
        self.user.acceptances.retain(|id| asked_for.contains(&id));
        let present: HashSet<Id> = records.iter().map(|record| record.id).collect();
        self.user.absent_plugins.retain(|id, _| !present.contains(id));
        self.user.plugin_choices.drop_empty();
    }
}
