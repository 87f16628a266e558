//! Setting a host up.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use moonkeep_plugins::{Authority, DeploymentNames, Environment, PackageLimits, Root};
use moonkeep_runtime::Limits;
use moonkeep_settings::AppLayer;
use moonkeep_store::{Entry, Home, SecretStore};

use super::{Host, Snapshot, new_loader};
use crate::catalog::Catalog;
use crate::error::Error;
use crate::pass::{Layout, Loader, STATE, SYSTEM, State, View};

/// The options of a [`Host`].
#[derive(Debug, Clone)]
#[must_use]
pub struct HostBuilder {
    loader: Loader,
    home: PathBuf,
    entries: Vec<Entry>,
    roots: Vec<Root>,
    layers: Vec<AppLayer>,
    secret_store: Option<Arc<dyn SecretStore>>,
}

impl HostBuilder {
    pub(super) fn new(catalog: Catalog, home: PathBuf) -> Self {
        Self {
            loader: new_loader(catalog),
            home,
            entries: Vec::new(),
            roots: Vec::new(),
            layers: Vec::new(),
            secret_store: None,
        }
    }

    /// Bounds each plugin's run.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.loader.limits = limits;
        self
    }

    /// Bounds each archive that is installed or downloaded.
    pub fn package_limits(mut self, limits: PackageLimits) -> Self {
        self.loader.package_limits = limits;
        self
    }

    /// Looks for the administrators' policy in `environment`, and not in this machine's own.
    pub fn environment(mut self, environment: Environment) -> Self {
        self.loader.environment = environment;
        self
    }

    /// Also searches `path`, whose plugins count as deployed. The stored state knows the folder by
    /// its `name`, so keep that when the path changes. A host that does not search the folder
    /// withdraws nothing that came from it. The name `plugins` is taken by the home's own folder.
    ///
    /// If the folder is missing, the host has the warning `missing-folder`.
    pub fn deployed_folder(mut self, name: &str, path: impl Into<PathBuf>) -> Self {
        self.roots.push(named_root(name, path.into(), Authority::Deployed));
        self
    }

    /// Takes `path` as the system folder, whose plugins outrank all that is in the home. It must
    /// come from nothing that the user controls, such as a variable or a flag. If it is missing,
    /// the host has the warning `missing-folder`.
    ///
    /// The default is `<app>/plugins` in `/etc`, `%ProgramFiles%` or `/Library/Application Support`,
    /// and may be missing. `<app>` is the name in the catalog's [`DeploymentNames`], or else the
    /// catalog's own, as in `team-notes`. A made-up [`environment`](Self::environment) has no default.
    pub fn system_folder(mut self, path: impl Into<PathBuf>) -> Self {
        self.roots.retain(|root| root.authority() != Authority::System);
        self.roots.push(named_root(SYSTEM, path.into(), Authority::System));
        self
    }

    /// Lays one of the app's own layers over the user's values, and over the layers before it.
    pub fn layer(mut self, layer: AppLayer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Lists a file or folder of the app's own in the home, which makes it part of backups.
    pub fn home_entry(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }

    /// Keeps the user's secrets in the store that `open` makes for the home: `FileSecrets::new`, or
    /// `|home| KeyringSecrets::new(home, "notes")`. Without one, the user can store no secret.
    pub fn secret_store<S: SecretStore + 'static>(mut self, open: impl FnOnce(&Home) -> S) -> Self {
        self.secret_store = Some(Arc::new(open(&Home::new(self.home.clone(), []))));
        self
    }

    /// Opens the home, creating it if need be, and reconciles it with its plugins.
    ///
    /// If the disk is full or read-only, the plugins are in force all the same, and the host has the
    /// finding `not-saved`.
    ///
    /// # Errors
    /// Two searched folders have one name, the home cannot be created, or the stored state cannot
    /// be read.
    pub fn open(self) -> Result<Host, Error> {
        let host = self.assemble()?;
        host.reload().map(drop).or_else(|error| host.carry_on_unsaved(error))?;
        Ok(host)
    }

    /// Like [`open`](Self::open), for a host that is about to [`restore`](Host::restore) a backup.
    /// It also opens a home whose `settings.json` is malformed or another program's. Until the
    /// restore, the host then has the plugins' values and none of the user's, and can save nothing.
    ///
    /// # Errors
    /// As for `open`, apart from those two.
    pub fn open_for_restore(self) -> Result<Host, Error> {
        let host = self.assemble()?;
        host.reload().map(drop).or_else(|error| host.carry_on_for_restore(error))?;
        Ok(host)
    }

    /// A host that shows the stored state as it is. It has run no plugin and written nothing, so
    /// it can [`plan`](Host::plan), or report what its first [`reload`](Host::reload) changes.
    ///
    /// # Errors
    /// Two searched folders have one name, or the stored state cannot be read.
    pub fn build(self) -> Result<Host, Error> {
        let host = self.assemble()?;
        let view = View::new(host.catalog(), STATE.peek(host.home())?.value, Some(&host.layout));
        Ok(Host { current: Snapshot::before_any_pass(view), ..host })
    }

    fn assemble(self) -> Result<Host, Error> {
        let Self { loader, home, entries, mut roots, layers, secret_store } = self;
        roots.extend(default_system_root(&loader, &roots));
        let layout = Layout::new(&loader.catalog, home, entries, roots)?;
        *layout.layers() = layers.into();
        // Nobody sees this view: a host is handed out only once it has a real one.
        let view = View::new(&Catalog::empty(), State::default(), None);
        Ok(Host {
            layout,
            loader,
            secret_store,
            current: Snapshot::before_any_pass(view),
            subscribers: Mutex::default(),
        })
    }
}

fn named_root(name: &str, path: PathBuf, authority: Authority) -> Root {
    Root::new(name, std::path::absolute(&path).unwrap_or(path), authority).expected()
}

/// There is none if the app has named a system folder, or searches that path as a deployed one.
fn default_system_root(loader: &Loader, named: &[Root]) -> Option<Root> {
    let words = loader.catalog.name().split_whitespace().collect::<Vec<_>>();
    let usual = DeploymentNames::new(&words.join("-").to_lowercase());
    let path = loader.catalog.role().unwrap_or(&usual).system_folder(&loader.environment)?;
    let is_taken = named.iter().any(|it| it.authority() == Authority::System || it.path() == path);
    (!is_taken).then(|| Root::new(SYSTEM, path, Authority::System))
}
