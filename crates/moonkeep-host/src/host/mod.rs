//! One home, kept reconciled.

mod backup;
mod builder;
mod edit;
mod export;
mod import;
mod install;
mod leftovers;
mod local;
mod network;
mod pending_secrets;
mod plan;
mod read;
mod reload;
mod secret_slot;
mod secrets;
mod switch;
#[cfg(feature = "sync")]
mod sync;
#[cfg(feature = "watch")]
mod watch;

use std::fmt;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use moonkeep_plugins::Root;
use moonkeep_store::{Home, SecretStore};

pub use self::backup::Restoration;
pub use self::builder::HostBuilder;
pub use self::edit::Edit;
pub use self::export::{Export, ExportOptions};
pub use self::import::{ImportOptions, ImportReport, PendingImport};
pub use self::install::{InstallPreview, Installation};
pub use self::leftovers::Leftover;
pub use self::plan::Scenario;
pub use self::secrets::{SecretEntry, SecretState};
#[cfg(feature = "sync")]
pub(crate) use self::sync::SyncFiles;
#[cfg(feature = "sync")]
pub use self::sync::{
    Deployment, Deployments, SyncOutcome, SyncSchedule, Synced, SyncedConfiguration,
};
use crate::layout::Layout;
use crate::load::Loader;
use crate::pass::Outcome;
use crate::view::View;
use crate::{Catalog, Error, Report, changes};

/// An app's settings, objects and plugins in one home.
///
/// It is `Send + Sync`. Reading never waits for a reload or an edit: it sees the state before or
/// the state after. Any number of hosts, in one process or in several, may share a home.
pub struct Host {
    loader: Loader,
    layout: Layout,
    secret_store: Option<Arc<dyn SecretStore>>,
    current: RwLock<Arc<Snapshot>>,
    subscribers: Mutex<Vec<Sender<Report>>>,
}

/// What readers see. An edit replaces the view, and a pass both.
struct Snapshot {
    view: View,
    outcome: Arc<Outcome>,
}

impl Host {
    /// Opens `home`, creating it if need be, and reconciles it with its plugins.
    ///
    /// # Errors
    /// As for [`HostBuilder::open`].
    pub fn open(catalog: Catalog, home: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::builder(catalog, home).open()
    }

    /// For a host with other limits, further folders, or no pass at its start.
    pub fn builder(catalog: Catalog, home: impl Into<PathBuf>) -> HostBuilder {
        HostBuilder::new(catalog, home.into())
    }

    /// The app's catalog.
    pub fn catalog(&self) -> &Catalog {
        &self.loader.catalog
    }

    /// The home, with the list of everything in it.
    pub fn home(&self) -> &Home {
        &self.layout.home
    }

    /// The folders that are searched for plugins, weakest first.
    #[doc(hidden)]
    pub fn roots(&self) -> &[Root] {
        &self.layout.roots
    }

    /// A channel that gets a report whenever this host's settings, objects, live content,
    /// acceptances, findings or plugin files change, whoever changed them. Drop it to unsubscribe.
    pub fn subscribe(&self) -> Receiver<Report> {
        let (sender, receiver) = channel();
        self.subscribers.lock().unwrap_or_else(PoisonError::into_inner).push(sender);
        receiver
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Shows a state to readers. Whoever has saved it still holds the lock, which keeps the reports
    /// in the order of the saves.
    fn publish(&self, view: View, outcome: Arc<Outcome>) {
        let (old, new) = (self.snapshot(), Arc::new(Snapshot { view, outcome }));
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&new);

        let mut subscribers = self.subscribers.lock().unwrap_or_else(PoisonError::into_inner);
        if subscribers.is_empty() {
            return;
        }
        let report = Report {
            changes: changes::between(self.catalog(), &old.view, &new.view),
            findings: new.outcome.all_findings(&new.view),
        };
        let is_news = !report.changes.is_empty()
            || report.findings != old.outcome.all_findings(&old.view)
            || old.outcome.fingerprint != new.outcome.fingerprint
            || old.outcome.live != new.outcome.live
            || old.view.state != new.view.state;
        if is_news {
            subscribers.retain(|subscriber| subscriber.send(report.clone()).is_ok());
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").field("home", &self.home().root()).finish_non_exhaustive()
    }
}
