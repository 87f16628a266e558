//! Everything that an app declares.

mod api;
mod approvals;
mod builder;
mod declared;
mod loading;
mod outline;
mod permissions;
mod plugin_rules;
mod plugin_type;

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use moonkeep_contract::{Contract, Marker, Target, Version};
use moonkeep_objects::{LiveType, ObjectType};
use moonkeep_settings::{Registry, Setting};
use moonkeep_store::Entry;

pub use self::api::Api;
pub(crate) use self::api::{SETTING_CHANGED, choice};
pub use self::approvals::{Approval, Approvals};
pub use self::builder::{CatalogBuilder, CatalogError};
pub(crate) use self::declared::{
    Declared, SettingDeclarations, registry_of, section_of, split_key, usual_key,
};
pub use self::loading::Loading;
pub(crate) use self::permissions::Names;
pub use self::permissions::{Grants, Permission, PermissionRules};
pub(crate) use self::plugin_rules::PluginRules;
pub(crate) use self::plugin_type::{CONFIGURATION, Content, Registered};
pub use self::plugin_type::{DataOwner, Peer, PluginType, Storage};
use crate::error::{Error, ItemKind};

/// The table below `CONFIG` that holds a plugin's claims on settings.
pub(crate) const SETTINGS: &str = "SETTINGS";

/// The settings, object types, live content, plugin types and roles of one app. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Catalog(Arc<Declarations>);

#[derive(Debug, Default)]
struct Declarations {
    name: String,
    releases: Vec<Version>,
    settings: Registry,
    objects: moonkeep_objects::Registry,
    home_entries: Vec<Entry>,
    plugin_types: Vec<Registered>,
    /// Each with the reason.
    refused_plugin_types: Vec<(&'static str, &'static str)>,
    permissions: Vec<(Action, &'static str)>,
    roles: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
    secret_names: OnceLock<Arc<[String]>>,
}

/// Something that an organization may forbid, through a boolean setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Writing a backup.
    BackUp,
    /// Restoring one.
    Restore,
    /// Installing a plugin of any type.
    InstallPlugin,
    /// Installing a configuration plugin, which needs `InstallPlugin` too.
    InstallConfiguration,
    /// Packing an installed plugin for others.
    SharePlugin,
    /// Exporting an object as a snippet.
    ExportObject,
    /// Importing an object of any type, which may need permissions of its own too.
    ImportObject,
}

impl Catalog {
    /// Starts the catalog of the app with this name. It has the plugin type `CONFIGURATION`.
    pub fn builder(name: &str) -> CatalogBuilder {
        CatalogBuilder::new(name)
    }

    pub(crate) fn empty() -> Self {
        Self(Arc::default())
    }

    /// The app's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its settings.
    pub fn settings(&self) -> &Registry {
        &self.0.settings
    }

    /// Its object types and types of live content.
    pub fn objects(&self) -> &moonkeep_objects::Registry {
        &self.0.objects
    }

    /// Its object types.
    pub fn object_types(&self) -> &[ObjectType] {
        self.objects().object_types()
    }

    /// Its types of live content.
    pub fn live_types(&self) -> &[LiveType] {
        self.objects().live_types()
    }

    /// The value that the app bound as the role `R`.
    pub fn role<R: Any>(&self) -> Option<&R> {
        self.0.roles.get(&TypeId::of::<R>())?.downcast_ref()
    }

    /// The setting that has, or once had, this key.
    ///
    /// # Errors
    /// There is none. The error suggests the nearest key.
    pub fn setting(&self, key: &str) -> Result<&Setting, Error> {
        let keys = self.settings().with_parts().map(Setting::key);
        self.settings().get(key).ok_or_else(|| Error::unknown(ItemKind::Setting, key, keys))
    }

    /// Like [`setting`](Self::setting), but it also finds an entry of a merged map.
    pub(crate) fn find_setting(&self, key: &str) -> Result<Cow<'_, Setting>, Error> {
        self.settings().find(key).map_or_else(|| self.setting(key).map(Cow::Borrowed), Ok)
    }

    /// The object type with this table, in any letter case.
    ///
    /// # Errors
    /// There is none. The error suggests the nearest table.
    pub fn object_type(&self, table: &str) -> Result<&ObjectType, Error> {
        let types = self.object_types().iter();
        let found = types.clone().find(|it| it.table().eq_ignore_ascii_case(table));
        found.ok_or_else(|| Error::unknown(ItemKind::Table, table, types.map(|it| it.table())))
    }

    /// What input can be judged for: the declared releases, oldest first, then the latest.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.0.releases.iter().copied().map(Target::Release).chain([Target::Latest])
    }

    /// Whether any declared field holds a secret.
    #[doc(hidden)]
    pub fn has_secrets(&self) -> bool {
        !self.secret_names().is_empty()
    }

    /// Whether plugins of any type can ask for permissions.
    #[doc(hidden)]
    pub fn has_permissions(&self) -> bool {
        self.plugin_types().iter().any(|it| it.permissions.is_some())
    }

    pub(crate) fn api(&self, plugin_type: &str) -> Option<&Api> {
        self.plugin_type(plugin_type)?.api.as_ref()
    }

    pub(crate) fn apis(&self) -> impl Iterator<Item = &Api> {
        self.plugin_types().iter().filter_map(|it| it.api.as_ref())
    }

    /// What the app and its plugin types keep in the home.
    pub(crate) fn home_entries(&self) -> impl Iterator<Item = Entry> {
        let of_types = self.plugin_types().iter().flat_map(|it| it.home_entries);
        of_types.chain(&self.0.home_entries).copied()
    }

    pub(crate) fn plugin_types(&self) -> &[Registered] {
        &self.0.plugin_types
    }

    pub(crate) fn plugin_type(&self, name: &str) -> Option<&Registered> {
        self.plugin_types().iter().find(|it| it.name == name)
    }

    pub(crate) fn reason_to_refuse(&self, plugin_type: &str) -> Option<&str> {
        let refused = self.0.refused_plugin_types.iter();
        refused.copied().find_map(|(name, reason)| (name == plugin_type).then_some(reason))
    }

    /// The settings that must all be true for `action`.
    pub(crate) fn permissions(&self, action: Action) -> impl Iterator<Item = &'static str> {
        self.0.permissions.iter().filter(move |(it, _)| *it == action).map(|(_, key)| *key)
    }

    /// The names of all fields that hold a secret.
    pub(crate) fn secret_names(&self) -> &Arc<[String]> {
        self.0.secret_names.get_or_init(|| {
            let markers = self.contracts().flat_map(|(_, contract)| contract.markers());
            let secrets = markers.filter(|(_, marker)| *marker == Marker::Secret);
            secrets.filter_map(|(name, _)| name.map(str::to_owned)).collect()
        })
    }

    /// Every declared struct, under the name by which plugins know it.
    fn contracts(&self) -> impl Iterator<Item = (&str, &Contract)> {
        (self.settings().sections().iter().map(|it| (it.name(), it.contract())))
            .chain(self.objects().tables().map(|(table, contract)| (table as &str, contract)))
            .chain(self.plugin_types().iter().map(|it| (it.name, &it.contract)))
    }
}
