//! Plugins that run inside the app: starting them, following reloads, and calling them.

mod calls;
mod follow;
mod instance;
mod notice;
mod threads;

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use moonkeep_contract::Id;
use moonkeep_runtime::SandboxBuilder;

pub use self::calls::Answer;
use self::follow::{Roster, Slot};
pub use self::notice::{Notice, NoticeKind};
use self::threads::Threads;
use super::Host;
use crate::catalog::{Api, DataOwner};
use crate::error::{Error, ItemKind};
use crate::pass::Plugin;

type Equip = Arc<dyn Fn(&Plugin, SandboxBuilder) -> SandboxBuilder + Send + Sync>;

/// Keeps the active plugins of one type running, each in a sandbox of its own with the type's [`Api`].
///
/// It follows its host. Before each event or command it starts what is new, restarts what has other
/// code or permissions, and stops what is disabled, forbidden or gone. A plugin whose new version
/// does not load or start keeps running in its last good one.
///
/// Plugins come in a fixed order: the organization's first, then by falling `PRIORITY`, then by path.
/// A runner is `Send + Sync`, and a host function may use it.
///
/// ```
/// use moonkeep_host::{Api, Catalog, Host, Runner};
/// use moonkeep_runtime::HostTable;
///
/// # let folder = tempfile::tempdir()?;
/// # let (home, plugin) = (folder.path(), folder.path().join("plugins/count"));
/// # std::fs::create_dir_all(&plugin)?;
/// # std::fs::write(plugin.join("plugin.lua"), "ID, NAME, VERSION, TYPE =
/// #     '7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01', 'Count', '1.0.0', 'EXTENSION'")?;
/// std::fs::write(plugin.join("main.lua"), "app.on('save', function(text) return #text end)")?;
///
/// let api = Api::new("EXTENSION", HostTable::new()).event("save", "fun(text: string): integer");
/// let host = Host::open(Catalog::builder("notes").api(api).build()?, home)?;
/// let runner = Runner::new(host, "EXTENSION")?;
/// for answer in runner.emit::<usize>("save", "Dear Ada,")? {
///     assert_eq!(answer.result?, 9);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Runner {
    host: Arc<Host>,
    api: Arc<Api>,
    equip: Equip,
    listener: Box<dyn Fn(Notice) + Send + Sync>,
    most_failures: u32,
    threads: Threads,
    /// Whoever catches up with the host holds this lock.
    slots: Mutex<HashMap<DataOwner, Slot>>,
    roster: Mutex<Arc<Roster>>,
    /// The plugins that are to start anew in the next round of catching up.
    restarts: Mutex<Vec<Id>>,
    /// How many handlers the plugins have added so far.
    additions: Arc<AtomicU64>,
}

impl Runner {
    /// A runner for the plugins of this `TYPE`. They start with its first use, or with
    /// [`refresh`](Self::refresh).
    ///
    /// # Errors
    /// The host's catalog has no [`Api`] for that type.
    pub fn new(host: impl Into<Arc<Host>>, plugin_type: &str) -> Result<Self, Error> {
        let host = host.into();
        let known = host.catalog().apis().map(|it| it.plugin_type);
        let api = host
            .catalog()
            .api(plugin_type)
            .ok_or_else(|| Error::unknown(ItemKind::Api, plugin_type, known))?;
        Ok(Self {
            api: Arc::new(api.clone()),
            host,
            equip: Arc::new(|_, sandbox| sandbox),
            listener: Box::new(notice::log),
            most_failures: 3,
            threads: Threads::default(),
            slots: Mutex::default(),
            roster: Mutex::default(),
            restarts: Mutex::default(),
            additions: Arc::default(),
        })
    }

    /// Tells `listener` of each start, stop and failure. Otherwise these go to the `log` crate.
    #[must_use]
    pub fn on_notice(self, listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Lets `equip` change each plugin's sandbox before it starts: to set other limits, to take what
    /// it prints, or to add functions that know which plugin calls them.
    #[must_use]
    pub fn equip(
        self,
        equip: impl Fn(&Plugin, SandboxBuilder) -> SandboxBuilder + Send + Sync + 'static,
    ) -> Self {
        Self { equip: Arc::new(equip), ..self }
    }

    /// Stops a plugin when one of its handlers has failed this many times in a row, or when such runs
    /// of failures hold this many passed time limits together. The default is 3.
    #[must_use]
    pub fn failure_limit(self, failures: u32) -> Self {
        Self { most_failures: failures, ..self }
    }

    /// Runs plugins and host functions on the thread that calls the runner, and not on a
    /// [`Worker`](moonkeep_runtime::Worker). That saves a change of threads for each call. The limits
    /// still hold, but the few loops that Lua cannot interrupt then hang that thread.
    #[must_use]
    pub fn on_calling_thread(self) -> Self {
        Self { threads: Threads::calling(), ..self }
    }

    /// The host.
    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }

    /// The running plugins in their order, each in the version that runs.
    pub fn plugins(&self) -> Vec<Arc<Plugin>> {
        self.roster().running().map(|it| Arc::clone(&it.plugin)).collect()
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Runner");
        fields
            .field("host", &self.host)
            .field("plugin_type", &self.api.plugin_type)
            .finish_non_exhaustive()
    }
}

/// No lock here guards data that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
