//! The kinds of plugin that an app runs.

use std::any::Any;
use std::io;

use moonkeep_contract::{Contract, Id, Root, Unsupported};
use moonkeep_store::{Entry, Lock};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Loading, Plugin};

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

    /// The roots of the JSON that is stored for plugins of this type, to publish their schemas.
    fn roots() -> Vec<Root> {
        Vec::new()
    }

    /// Reads and checks what the fields cannot describe.
    fn finish(&mut self, loading: &mut Loading<'_>) {
        let _ = loading;
    }

    /// Says what is wrong with plugins of this type only because of each other, such as a name
    /// that two of them claim. Each finding comes with its plugin's position in `plugins`, which
    /// holds those of every type. Give it a path, and it gets its line.
    #[doc(hidden)]
    fn review(plugins: &[Plugin]) -> Vec<(usize, Finding)> {
        let _ = plugins;
        Vec::new()
    }

    /// Clears what a plugin kept in the home, now that it is gone. It runs under the home's lock,
    /// and may run again for the same plugin.
    ///
    /// # Errors
    /// A failure becomes a warning, and the next pass tries again.
    fn removed(plugin: Id, lock: &Lock) -> io::Result<()> {
        let _ = (plugin, lock);
        Ok(())
    }
}

/// A plugin that manages the app's settings and objects.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Configuration {}

impl PluginType for Configuration {
    const TYPE: &'static str = CONFIGURATION;
}

/// The value of some [`PluginType`].
pub(crate) type Content = Box<dyn Any + Send + Sync>;

type Review = fn(&[Plugin]) -> Vec<(usize, Finding)>;

/// A [`PluginType`], for code that handles every type alike.
#[derive(Debug)]
pub(crate) struct Registered {
    pub(crate) name: &'static str,
    pub(crate) contract: Contract,
    pub(crate) home_entries: &'static [Entry],
    pub(crate) template: &'static str,
    pub(crate) definitions: &'static [&'static str],
    pub(crate) roots: fn() -> Vec<Root>,
    pub(crate) read: fn(&Contract, &mut Loading<'_>) -> Option<Content>,
    pub(crate) review: Review,
    pub(crate) removed: fn(Id, &Lock) -> io::Result<()>,
}

impl Registered {
    pub(super) fn of<T: PluginType>() -> Result<Self, Unsupported> {
        Ok(Self {
            name: T::TYPE,
            contract: Contract::of::<T>()?,
            home_entries: T::HOME_ENTRIES,
            template: T::TEMPLATE,
            definitions: T::DEFINITIONS,
            roots: T::roots,
            read: |contract, loading| {
                let mut content: T = loading.read_globals(contract)?;
                content.finish(loading);
                Some(Box::new(content))
            },
            review: T::review,
            removed: T::removed,
        })
    }
}
