//! One home, kept reconciled: reading, editing, reloading and events.

mod builder;
mod edit;
mod grants;
mod leftovers;
mod network;
pub(crate) mod pending_secrets;
mod read;
mod reload;
mod rules;
mod running;
mod search;
mod switch;
mod typed;
#[cfg(feature = "watch")]
mod watch;

use std::fmt;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use moonkeep_plugins::Root;
use moonkeep_settings::AppLayer;
use moonkeep_store::{Home, SecretStore};

pub use self::builder::HostBuilder;
pub use self::edit::Edit;
pub use self::leftovers::Leftover;
pub use self::rules::Distribution;
pub(crate) use self::rules::new_loader;
pub use self::running::{Answer, Notice, NoticeKind, Runner};
pub use self::search::{Matches, MatchingObject};
use self::typed::Decoded;
use crate::catalog::Catalog;
use crate::error::Error;
use crate::pass::{Layout, Loader, Outcome, Report, View, changes};

/// An app's settings, objects and plugins in one home.
///
/// It is `Send + Sync`. Reading never waits for a reload or an edit: it sees the state before or
/// the state after. Any number of hosts, in one process or in several, may share a home.
pub struct Host {
    pub(crate) loader: Loader,
    pub(crate) layout: Layout,
    pub(crate) secret_store: Option<Arc<dyn SecretStore>>,
    current: RwLock<Arc<Snapshot>>,
    subscribers: Mutex<Vec<Sender<Report>>>,
}

/// What readers see. An edit replaces the view, and a pass both.
pub(crate) struct Snapshot {
    pub(crate) view: View,
    pub(crate) outcome: Arc<Outcome>,
    decoded: Arc<Decoded>,
}

impl Snapshot {
    /// That of a host that has run no plugin yet.
    fn before_any_pass(view: View) -> RwLock<Arc<Self>> {
        RwLock::new(Arc::new(Self { view, outcome: Arc::default(), decoded: Arc::default() }))
    }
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
    pub fn roots(&self) -> &[Root] {
        &self.layout.roots
    }

    /// Replaces the app's own layers, which come weakest first. Nothing is saved, and what is wrong
    /// with them is among the [`findings`](Self::findings).
    pub fn set_layers(&self, layers: impl IntoIterator<Item = AppLayer>) {
        let layers = layers.into_iter().collect();
        *self.layout.layers() = layers;
        self.publish_with(|now| {
            let view = View::new(self.catalog(), now.view.state.clone(), Some(&self.layout));
            (view, Arc::clone(&now.outcome))
        });
    }

    /// A channel that gets a report whenever this host's settings, objects, live content,
    /// acceptances, findings or plugin files change, whoever changed them. Drop it to unsubscribe.
    pub fn subscribe(&self) -> Receiver<Report> {
        let (sender, receiver) = channel();
        self.subscribers.lock().unwrap_or_else(PoisonError::into_inner).push(sender);
        receiver
    }

    /// The store of the user's secrets, for those that belong to no object.
    ///
    /// # Errors
    /// The host was given none. See [`HostBuilder::secret_store`].
    pub fn secret_store(&self) -> Result<&dyn SecretStore, Error> {
        self.secret_store.as_deref().ok_or(Error::NoSecretStore)
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Shows a state to readers. Whoever has saved it still holds the lock, which keeps the reports
    /// in the order of the saves.
    fn publish(&self, view: View, outcome: Arc<Outcome>) {
        self.publish_with(|_| (view, outcome));
    }

    /// Like [`publish`](Self::publish), for what `make` gives from the snapshot of that moment.
    fn publish_with(&self, make: impl FnOnce(&Snapshot) -> (View, Arc<Outcome>)) {
        let mut subscribers = self.subscribers.lock().unwrap_or_else(PoisonError::into_inner);
        let old = self.snapshot();
        let (mut view, outcome) = make(&old);
        // The app may have replaced its layers since the view was made.
        if !Arc::ptr_eq(&view.layers, &self.layout.layers().clone()) {
            view = View::new(self.catalog(), view.state, Some(&self.layout));
        }
        let has_same_data = old.view.state == view.state
            && old.outcome.live == outcome.live
            && Arc::ptr_eq(&old.view.layers, &view.layers);
        let decoded = if has_same_data { Arc::clone(&old.decoded) } else { Arc::default() };
        let new = Arc::new(Snapshot { view, outcome, decoded });
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&new);
        if subscribers.is_empty() {
            return;
        }
        let report = Report {
            changes: changes::between(self.catalog(), &old.view, &new.view),
            findings: new.outcome.all_findings(&new.view),
            plugins: new.outcome.plugins_since(&old.outcome),
        };
        let is_news = !report.changes.is_empty()
            || !report.plugins.is_empty()
            || report.findings != old.outcome.all_findings(&old.view)
            || old.outcome.fingerprint != new.outcome.fingerprint
            || !has_same_data;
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
