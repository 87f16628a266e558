//! What is particular to one app about how its plugins travel.

use moonkeep_contract::Id;
use moonkeep_plugins::ExtraRoots;

use super::Host;
use crate::catalog::Catalog;
use crate::pass::Loader;

/// A [role](crate::CatalogBuilder::role) with an app's own rules for installing, removing,
/// disabling and downloading plugins. An app that has none need not bind it.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Distribution {
    managed_flag: Option<&'static str>,
    pub(crate) deployed_only: Vec<&'static str>,
    essential: Vec<Id>,
    pub(super) extra_roots: Option<fn(&Host) -> ExtraRoots>,
}

impl Distribution {
    /// A plugin that sets this global to `true` is for an organization to deliver. A user cannot
    /// install, replace, remove or share it. That gives it no authority.
    pub fn managed_flag(self, global: &'static str) -> Self {
        Self { managed_flag: Some(global), ..self }
    }

    /// A user cannot install plugins of this `TYPE`.
    pub fn deployed_only(mut self, plugin_type: &'static str) -> Self {
        self.deployed_only.push(plugin_type);
        self
    }

    /// The app needs the plugin with this `ID`, so it cannot be disabled.
    pub fn essential(mut self, plugin: Id) -> Self {
        self.essential.push(plugin);
        self
    }

    /// Reads the root certificates that the app's settings add to [`Host::network`]. The machine's
    /// policy overrides them.
    pub fn extra_roots(self, from_settings: fn(&Host) -> ExtraRoots) -> Self {
        Self { extra_roots: Some(from_settings), ..self }
    }
}

/// A loader that follows the app's [`Distribution`].
pub(crate) fn new_loader(catalog: Catalog) -> Loader {
    let rules = catalog.role::<Distribution>().cloned().unwrap_or_default();
    Loader::new(catalog, rules.managed_flag, rules.essential)
}
