//! What this crate adds to a catalog, and what it looks for there.

use moonkeep_guard::Binding;
use moonkeep_host::{Catalog, CatalogBuilder, Host};

use crate::ToolPlugin;
use crate::grants::{CAP, SECTION, ToolPlugins};

/// Adds the plugin type `TOOL` and the setting `ToolPlugins.AllowedPermissions` to a catalog.
///
/// The policy, the providers and the managed settings of tools come from the catalog's role
/// [`Binding<Host, moonkeep_host::Error>`](Binding). Without it, no policy holds a tool back.
pub fn register(catalog: CatalogBuilder) -> CatalogBuilder {
    catalog.settings::<ToolPlugins>(SECTION).plugin_type::<ToolPlugin>()
}

/// Whether the catalog went through [`register`].
pub fn is_registered(catalog: &Catalog) -> bool {
    catalog.settings().get(CAP).is_some()
}

pub(crate) fn binding(host: &Host) -> Option<&Binding<Host, moonkeep_host::Error>> {
    host.catalog().role()
}
