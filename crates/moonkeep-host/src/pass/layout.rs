//! Where things are in a home.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use moonkeep_contract::{Contract, Marker};
use moonkeep_plugins::deployed::Ledger;
use moonkeep_plugins::{Authority, Root};
use moonkeep_settings::AppLayer;
use moonkeep_store::{Document, Entry, Home, HomePath};
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::error::{Refusal, RefusalKind};
use crate::pass::{HangList, Record, State};

moonkeep_contract::roots! {
    pub(crate) enum Files {
        /// `settings.json`: the user's own data and, apart from it, each plugin's last good
        /// contribution. The values of settings and the fields of objects have schemas of their own.
        stored_or_default "file/settings" => State,
        /// `hung-plugins.json`: the plugins that could not be stopped, and are not run again.
        stored_or_default "file/hung-plugins" => HangList,
        /// `deployments.json`: each configuration that the home has been assigned, and its last sync.
        stored_or_default "file/deployments" => Ledger,
    }
}

pub(crate) const STATE: Document<State> =
    Document::new(Entry::file("settings.json"), 1).with_keys(State::KEYS);
pub(crate) const HANGS: Document<HangList> =
    Document::new(Entry::file("hung-plugins.json").left_out("this machine's own experience"), 1);
pub(crate) const LOCAL: Entry = Entry::folder("plugins");
pub(crate) const DEPLOYED: Entry =
    Entry::folder("plugins/.config").left_out("the organization deploys it again");
pub(crate) const STAGED: Entry =
    Entry::folder("plugins/.config-tests").left_out("an app empties it at each start");
pub(crate) const LEDGER: Document<Ledger> = Document::new(
    Entry::file("deployments.json").left_out("describes this machine's downloads"),
    1,
);
/// The name of the system folder's root. It is none that an app would give a folder of its own.
pub(crate) const SYSTEM: &str = "<system>";

/// A home, the folders that are searched for its plugins, and what the app lays over it.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) home: Home,
    pub(crate) roots: Vec<Root>,
    /// The app's own layers, weakest first.
    layers: Mutex<Arc<[AppLayer]>>,
}

impl Layout {
    pub(crate) fn new(
        catalog: &Catalog,
        home: PathBuf,
        entries: Vec<Entry>,
        further: Vec<Root>,
    ) -> Result<Self, Refusal> {
        let own = [*STATE.entry(), *HANGS.entry(), LOCAL, DEPLOYED, STAGED, *LEDGER.entry()];
        let home = Home::new(home, own.into_iter().chain(catalog.home_entries()).chain(entries));
        let root = |entry: Entry, authority| Root::new(entry.name(), home.path(&entry), authority);
        let mut roots = vec![root(LOCAL, Authority::Local), root(DEPLOYED, Authority::Deployed)];
        roots.extend(further);
        roots.push(root(STAGED, Authority::Staged));
        roots.sort_by_key(Root::authority);
        // A record knows its root only by name.
        let mut names = HashSet::new();
        match roots.iter().find(|root| !names.insert(root.name())) {
            Some(twin) => {
                let message = format!("two searched folders are called `{}`", twin.name());
                Err(Refusal::new(RefusalKind::FolderName, message))
            }
            None => Ok(Self { home, roots, layers: Mutex::default() }),
        }
    }

    pub(crate) fn layers(&self) -> MutexGuard<'_, Arc<[AppLayer]>> {
        self.layers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn root(&self, name: &str) -> Option<&Root> {
        self.roots.iter().find(|root| root.name() == name)
    }

    /// The path to store for a root, so that a process which does not search it can still resolve
    /// its plugins' paths. The home's own roots have none, because the home may move.
    pub(crate) fn path_to_store(&self, root: &str) -> Option<String> {
        let is_own = [LOCAL, DEPLOYED, STAGED].iter().any(|entry| entry.name() == root);
        Some(self.root(root).filter(|_| !is_own)?.path().display().to_string())
    }

    pub(crate) fn folder_of(&self, record: &Record) -> Option<PathBuf> {
        let searched = self.root(&record.place.root).map(Root::path);
        let root = searched.or(record.root_path.as_deref().map(Path::new))?;
        Some(root.iter().chain(Path::new(&record.place.folder)).collect())
    }

    /// Makes the paths in a user's value relative where they lie in the home, so that it can move.
    pub(crate) fn make_relative(&self, contract: &Contract, value: &mut Json) {
        contract.replace_marked(value, |marked| {
            let is_local = marked.marker == Marker::Path && Path::new(marked.text).is_absolute();
            let stored = is_local.then(|| HomePath::new(&self.home, marked.text))?;
            serde_json::to_value(stored.ok()?).ok()
        });
    }
}
