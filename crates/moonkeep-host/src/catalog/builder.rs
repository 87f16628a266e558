//! Putting a catalog together, and refusing one that could not work.

use std::any::{Any, TypeId};
use std::collections::HashSet;
use std::sync::Arc;

use moonkeep_objects::{Descriptor, LiveContent};
use moonkeep_settings::Settings;
use moonkeep_store::Entry;

use super::plugin_type::{Configuration, Extension};
use super::{
    Action, Api, CONFIGURATION, Catalog, Declarations, PluginRules, PluginType, Registered,
    SETTINGS, usual_key,
};

/// Collects an app's declarations. A fault in one is reported by [`build`](Self::build).
#[derive(Debug)]
#[must_use]
pub struct CatalogBuilder {
    declarations: Declarations,
    apis: Vec<Api>,
    first_fault: Option<CatalogError>,
}

/// A declaration cannot work. The message names it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CatalogError(String);

impl CatalogBuilder {
    pub(super) fn new(name: &str) -> Self {
        let declarations = Declarations { name: name.to_owned(), ..Declarations::default() };
        Self { declarations, apis: Vec::new(), first_fault: None }.plugin_type::<Configuration>()
    }

    /// Makes each field of `T` the setting `section.field`.
    pub fn settings<T: Settings>(self, section: &str) -> Self {
        self.declare(|all| all.settings.add::<T>(section))
    }

    /// Adds an object type.
    pub fn objects<T: Descriptor>(self) -> Self {
        self.declare(|all| all.objects.add::<T>())
    }

    /// Adds a type of live content.
    pub fn live<T: LiveContent>(self) -> Self {
        self.declare(|all| all.objects.add_live::<T>())
    }

    /// Adds a plugin type. One whose `TYPE` is `CONFIGURATION` adds metadata to the built-in type.
    pub fn plugin_type<T: PluginType>(self) -> Self {
        self.declare(|all| {
            all.plugin_types.retain(|it| it.name != CONFIGURATION || T::TYPE != CONFIGURATION);
            Registered::of::<T>().map(|it| all.plugin_types.push(it))
        })
    }

    /// Lets plugins of one type run inside the app, with this API. The type needs no
    /// [`plugin_type`](Self::plugin_type) unless it has further globals. This also adds the section
    /// `Plugins`, in which an organization rules such plugins.
    pub fn api(mut self, api: Api) -> Self {
        self.apis.push(api);
        if self.apis.len() > 1 {
            return self;
        }
        self.declarations.settings.leave_open(usual_key);
        self.settings::<PluginRules>(PluginRules::SECTION)
    }

    /// Lists a file or folder that every host of this catalog keeps in its home, and so backs up.
    pub fn home_entry(mut self, entry: Entry) -> Self {
        self.declarations.home_entries.push(entry);
        self
    }

    /// Names a `TYPE` that the app knows of and does not run, with the reason to give.
    pub fn refused_plugin_type(mut self, name: &'static str, reason: &'static str) -> Self {
        self.declarations.refused_plugin_types.push((name, reason));
        self
    }

    /// Names an earlier release of the app that plugins can be judged for.
    pub fn release(self, release: &str) -> Self {
        self.declare(|all| {
            let version =
                release.parse().map_err(|error| format!("release `{release}`: {error}"))?;
            all.releases.push(version);
            all.releases.sort();
            Ok::<(), String>(())
        })
    }

    /// Permits `action` only while the boolean setting `key` is true.
    pub fn permission(mut self, action: Action, key: &'static str) -> Self {
        self.declarations.permissions.push((action, key));
        self
    }

    /// Binds a role: a value that tells a feature how this app does something. The feature finds it
    /// by its type, with [`Catalog::role`].
    pub fn role<R: Any + Send + Sync>(mut self, role: R) -> Self {
        self.declarations.roles.insert(TypeId::of::<R>(), Box::new(role));
        self
    }

    /// Finishes the catalog.
    ///
    /// # Errors
    /// A field has an unsupported shape, a name is taken twice, a reference is to a type that is
    /// not registered, or a permission is not a boolean setting.
    pub fn build(mut self) -> Result<Catalog, CatalogError> {
        self.first_fault.map_or(Ok(()), Err)?;
        for api in self.apis {
            attach(api, &mut self.declarations.plugin_types).map_err(CatalogError)?;
        }
        let catalog = Catalog(Arc::new(self.declarations));
        let fault = (name_taken_twice(&catalog))
            .or_else(|| reference_to_nowhere(&catalog))
            .or_else(|| unusable_permission(&catalog));
        fault.map_or(Ok(catalog), |fault| Err(CatalogError(fault)))
    }

    /// Takes a role back, to add to it.
    pub(crate) fn take_role<R: Any>(&mut self) -> Option<R> {
        Some(*self.declarations.roles.remove(&TypeId::of::<R>())?.downcast().ok()?)
    }

    fn declare<E: ToString>(
        mut self,
        add: impl FnOnce(&mut Declarations) -> Result<(), E>,
    ) -> Self {
        if let Err(fault) = add(&mut self.declarations) {
            self.first_fault.get_or_insert(CatalogError(fault.to_string()));
        }
        self
    }
}

fn attach(api: Api, plugin_types: &mut Vec<Registered>) -> Result<(), String> {
    api.fault().map_or(Ok(()), Err)?;
    let name = api.plugin_type;
    let position = plugin_types.iter().position(|it| it.name == name);
    let plugin_type = match position {
        Some(position) => &mut plugin_types[position],
        None => plugin_types.push_mut(Registered {
            name,
            ..Registered::of::<Extension>().map_err(|it| it.to_string())?
        }),
    };
    if plugin_type.permissions.replace(api.permission_rules()).is_some() {
        return Err(format!("`{name}` has an API or rules for permissions already; keep one"));
    }
    plugin_type.api = Some(api);
    Ok(())
}

fn name_taken_twice(catalog: &Catalog) -> Option<String> {
    let names = ([("table", SETTINGS)].into_iter())
        .chain(catalog.objects().tables().map(|(table, _)| ("table", table)))
        .chain(catalog.plugin_types().iter().map(|it| ("plugin type", it.name)));
    let mut taken = HashSet::new();
    let (kind, name) = names.into_iter().find(|name| !taken.insert(*name))?;
    Some(format!("the {kind} `{name}` is declared twice; rename or remove one"))
}

fn reference_to_nowhere(catalog: &Catalog) -> Option<String> {
    catalog.contracts().find_map(|(owner, contract)| {
        let (field, name) = catalog.objects().unregistered_reference(contract)?;
        Some(format!("`{owner}.{field}` refers to `{name}`; add it with `.objects::<{name}>()`"))
    })
}

fn unusable_permission(catalog: &Catalog) -> Option<String> {
    let of_objects = catalog.object_types().iter().flat_map(|it| it.import_permissions());
    let mut keys = catalog.0.permissions.iter().map(|(_, key)| *key).chain(of_objects);
    let is_flag = |key: &str| catalog.setting(key).is_ok_and(|it| it.field().contract().is_bool());
    let key = keys.find(|key| !is_flag(key))?;
    Some(format!("the permission `{key}` is not a boolean setting; declare it as one"))
}
