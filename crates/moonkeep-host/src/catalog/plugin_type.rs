//! The kinds of plugin that an app runs.

use std::any::Any;
use std::io;
use std::sync::OnceLock;

use moonkeep_contract::{Contract, Id, Root, Unsupported};
use moonkeep_plugins::Authority;
use moonkeep_store::{Entry, Home, Lock, SecretStore};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Api, Loading, PermissionRules};

pub(crate) const CONFIGURATION: &str = "CONFIGURATION";

/// A kind of plugin. The struct's fields are the globals that such a plugin sets beyond the base
/// [`Manifest`](moonkeep_plugins::Manifest).
///
/// A bad optional global takes its default with a warning, and a bad required one breaks the
/// plugin. The app gets the value from [`Plugin::content`](crate::Plugin::content).
pub trait PluginType: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// What such a plugin writes as its `TYPE`.
    const TYPE: &'static str;

    /// The files and folders that plugins of this type keep in the home.
    const HOME_ENTRIES: &'static [Entry] = &[];

    /// The Lua that a new plugin of this type has after its globals: whatever
    /// [`finish`](Self::finish) needs. Start prose with `--- `, and an example with `-- `.
    const TEMPLATE: &'static str = "";

    /// LuaLS definitions of what the fields cannot describe, such as host functions.
    const DEFINITIONS: &'static [&'static str] = &[];

    /// Like [`TEMPLATE`](Self::TEMPLATE), for a text that is generated.
    fn template() -> String {
        Self::TEMPLATE.to_owned()
    }

    /// Like [`DEFINITIONS`](Self::DEFINITIONS), for texts that are generated.
    fn definitions() -> Vec<String> {
        Self::DEFINITIONS.iter().map(|&it| it.to_owned()).collect()
    }

    /// Markdown about what the fields cannot describe, for the reference.
    fn reference() -> String {
        String::new()
    }

    /// The roots of the JSON that is stored for plugins of this type, to publish their schemas.
    fn roots() -> Vec<Root> {
        Vec::new()
    }

    /// Lets plugins of this type declare `PERMISSIONS`, which the user then
    /// [grants](crate::Host::grant). The grants lapse when the plugin goes.
    fn permission_rules() -> Option<PermissionRules> {
        None
    }

    /// Reads and checks what the fields cannot describe.
    fn finish(&mut self, loading: &mut Loading<'_>) {
        let _ = loading;
    }

    /// Says what is wrong with the active `plugins` of this type only because of each other, such
    /// as a name that two of them claim. Each finding comes with its plugin's position. Give it a
    /// path, and it gets its line.
    fn review(plugins: &[Peer<'_, Self>]) -> Vec<(usize, Finding)> {
        let _ = plugins;
        Vec::new()
    }

    /// Ends what must not outlast a plugin, once no folder has its `ID`.
    /// It runs under the home's lock, and may run again for the same plugin.
    ///
    /// The folder may be missing by a slip, and nobody was asked. So leave what the user would miss
    /// to [`clear_data`](Self::clear_data).
    ///
    /// # Errors
    /// A failure becomes a warning, and the next pass tries again.
    fn removed(plugin: Id, lock: &Lock) -> io::Result<()> {
        let _ = (plugin, lock);
        Ok(())
    }

    /// What is kept for plugins of this type, whether they are present or not: each owner with a
    /// noun such as "files", or "permissions" for grants. The host
    /// lists as [leftovers](crate::Host::leftovers) those whose plugin is gone.
    fn stored_data(storage: &Storage<'_>) -> Vec<(DataOwner, &'static str)> {
        let _ = storage;
        Vec::new()
    }

    /// Deletes all that is kept for a plugin that is gone, because the user has asked for that. It
    /// runs under the home's lock.
    ///
    /// # Errors
    /// Something could not be deleted. The user can ask again.
    fn clear_data(owner: DataOwner, storage: &Storage<'_>, lock: &Lock) -> io::Result<()> {
        let _ = (owner, storage, lock);
        Ok(())
    }
}

/// An active plugin of the type `T`, as [`PluginType::review`] sees it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Peer<'a, T: ?Sized> {
    /// What it declares.
    pub content: &'a T,
    /// Its `NAME`.
    pub name: &'a str,
    /// What its location entitles it to.
    pub authority: Authority,
    /// Its `PRIORITY`.
    pub priority: i64,
}

/// Whose data something is. An `ID` alone is not enough, since any local plugin can write that of
/// one of the organization's. A staged plugin is the next version of a deployed one, so those two
/// are one owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DataOwner {
    /// The plugin's `ID`.
    pub id: Id,
    /// Whether the plugin is the organization's.
    pub organization: bool,
}

impl DataOwner {
    /// The plugin with this `ID` among the organization's, or else among the user's own.
    pub const fn new(id: Id, organization: bool) -> Self {
        Self { id, organization }
    }
}

/// The places where a host keeps data for its plugins.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Storage<'a> {
    /// The home.
    pub home: &'a Home,
    /// The store of the user's secrets, if the host has one.
    pub secrets: Option<&'a dyn SecretStore>,
}

/// A plugin that runs inside the app.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Extension {}

/// It stands in where an [`Api`] names a type that has no struct, and then gets that name.
impl PluginType for Extension {
    const TYPE: &'static str = "";
}

/// A plugin that manages the app's settings and objects.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Configuration {}

impl PluginType for Configuration {
    const TYPE: &'static str = CONFIGURATION;
}

/// The value of some [`PluginType`].
pub(crate) type Content = Box<dyn Any + Send + Sync>;

/// It gets only plugins whose content the same type has read.
type Review = fn(&[Peer<'_, Content>]) -> Vec<(usize, Finding)>;

/// A [`PluginType`], for code that handles every type alike.
#[derive(Debug)]
pub(crate) struct Registered {
    pub(crate) name: &'static str,
    pub(crate) contract: Contract,
    pub(crate) home_entries: &'static [Entry],
    pub(super) texts: fn() -> Texts,
    pub(super) generated: OnceLock<Texts>,
    pub(crate) permissions: Option<PermissionRules>,
    /// Present if such plugins run inside the app.
    pub(crate) api: Option<Api>,
    pub(crate) roots: fn() -> Vec<Root>,
    pub(crate) read: fn(&Contract, &mut Loading<'_>) -> Option<Content>,
    pub(crate) review: Review,
    pub(crate) removed: fn(Id, &Lock) -> io::Result<()>,
    pub(crate) stored_data: fn(&Storage<'_>) -> Vec<(DataOwner, &'static str)>,
    pub(crate) clear_data: fn(DataOwner, &Storage<'_>, &Lock) -> io::Result<()>,
}

/// What a plugin type has written out for authors.
#[derive(Debug)]
pub(crate) struct Texts {
    pub(crate) template: String,
    pub(crate) definitions: Vec<String>,
    pub(crate) reference: String,
}

impl Registered {
    /// They are made on first use, since an app's start never needs them.
    pub(crate) fn texts(&self) -> &Texts {
        self.generated.get_or_init(|| {
            let mut texts = (self.texts)();
            texts.definitions.extend(self.api.as_ref().map(Api::definitions));
            texts
        })
    }

    pub(super) fn of<T: PluginType>() -> Result<Self, Unsupported> {
        Ok(Self {
            name: T::TYPE,
            contract: Contract::of::<T>()?,
            home_entries: T::HOME_ENTRIES,
            texts: || Texts {
                template: T::template(),
                definitions: T::definitions(),
                reference: T::reference(),
            },
            generated: OnceLock::new(),
            permissions: T::permission_rules(),
            api: None,
            roots: T::roots,
            read: |contract, loading| {
                let mut content: T = loading.read_globals(contract)?;
                content.finish(loading);
                Some(Box::new(content))
            },
            review: |plugins| {
                let typed = plugins.iter().map(|&Peer { content, name, authority, priority }| {
                    let content = content.downcast_ref().expect("`read` has made it");
                    Peer { content, name, authority, priority }
                });
                T::review(&typed.collect::<Vec<_>>())
            },
            removed: T::removed,
            stored_data: T::stored_data,
            clear_data: T::clear_data,
        })
    }
}
