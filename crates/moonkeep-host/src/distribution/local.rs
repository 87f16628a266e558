//! The user's own plugins: which they are, and removing and sharing them.

use std::path::{Path, PathBuf};

use moonkeep_contract::Id;
use moonkeep_plugins::{Authority, Policy, Root};

use crate::catalog::Action;
use crate::error::{Error, ItemKind, Refusal, RefusalKind};
use crate::host::Host;
use crate::pass::{DEPLOYED, LOCAL, Plugin, Report, STATE};

impl Host {
    /// Deletes a local plugin's folder in one step, and reloads. Of a folder that is a link, only
    /// the link goes.
    ///
    /// What the plugin has stored stays as a [leftover](Self::leftovers), and the report says so
    /// with a finding `data-kept`. [`clear_leftover`](Self::clear_leftover) deletes it.
    ///
    /// # Errors
    /// There is no such plugin, it is the organization's, its folder holds other plugins, or the
    /// disk fails. It then stays, unless the error is [`Error::Unsettled`].
    pub fn remove_plugin(&self, id: Id) -> Result<Report, Error> {
        self.remove_found(|| self.removable_plugin(id))
    }

    /// Like [`remove_plugin`](Self::remove_plugin), for the plugin with this [`folder`](Plugin::folder).
    /// A broken plugin may have no `ID` to name it by.
    ///
    /// # Errors
    /// As for `remove_plugin`.
    pub fn remove_plugin_in(&self, folder: &Path) -> Result<Report, Error> {
        self.remove_found(|| {
            let plugin = self.plugins().into_iter().find(|plugin| plugin.folder == folder);
            plugin
                .ok_or_else(|| Error::unknown(ItemKind::Plugin, &folder.display().to_string(), []))
        })
    }

    fn remove_found(&self, find: impl FnOnce() -> Result<Plugin, Error>) -> Result<Report, Error> {
        let lock = self.home().lock()?;
        self.reload_under(&lock)?;
        let (plugin, now) = (find()?, self.snapshot());
        let plugins = &now.outcome.plugins;
        lock.remove_folder(&LOCAL, self.own_folder(&plugin, plugins)?)?;

        let mut state = now.view.state.clone();
        let is_last = plugins.iter().filter(|other| other.id == plugin.id).count() == 1;
        if is_last && plugin.id.is_some_and(|id| state.user.disabled_plugins.remove(&id)) {
            STATE.save(&lock, &state).map_err(|error| Error::Unsettled(Box::new(error.into())))?;
        }
        self.settle(&lock)
    }

    /// The plugin that [`remove_plugin`](Self::remove_plugin) would delete, to show it first. It is
    /// the user's own, even where one of the organization's supersedes it.
    ///
    /// # Errors
    /// There is no such plugin, it is the organization's, or its folder holds other plugins.
    pub fn removable_plugin(&self, id: Id) -> Result<Plugin, Error> {
        let now = self.snapshot();
        let own = self.own_plugin(id, &now.outcome.plugins)?;
        own.map(|(plugin, _)| plugin.clone()).ok_or_else(|| self.not_the_users(id))
    }

    /// The folder of a local plugin that the user may [pack](crate::Checker::pack) for others.
    ///
    /// # Errors
    /// The user may not share plugins, there is no such plugin, or it is the organization's.
    pub fn shareable_plugin(&self, id: Id) -> Result<PathBuf, Error> {
        self.require(Action::SharePlugin)?;
        Ok(self.removable_plugin(id)?.folder)
    }

    /// The local plugin with this `ID` and its folder below `plugins`, if there is one.
    ///
    /// # Errors
    /// There is one, but it is not for the user to replace or delete as a whole.
    pub(super) fn own_plugin<'a>(
        &self,
        id: Id,
        plugins: &'a [Plugin],
    ) -> Result<Option<(&'a Plugin, &'a str)>, Error> {
        let is_it = |plugin: &Plugin| plugin.id == Some(id) && plugin.authority == Authority::Local;
        let Some(plugin) = plugins.iter().find(|plugin| is_it(plugin)) else { return Ok(None) };
        if let Some(twin) = plugins.iter().filter(|other| is_it(other)).nth(1) {
            return Err(entangled(plugin, twin).into());
        }
        Ok(Some((plugin, self.own_folder(plugin, plugins)?)))
    }

    /// The folder of one of `plugins` below `plugins/`, if the user may replace or delete it.
    fn own_folder<'a>(&self, plugin: &'a Plugin, plugins: &[Plugin]) -> Result<&'a str, Error> {
        let found =
            plugin.candidate.as_ref().ok_or(Error::NotRunning { folder: plugin.folder.clone() })?;
        if found.is_managed || plugin.authority != Authority::Local {
            let by_folder = || foreign(&plugin.folder);
            return Err(plugin.id.map_or_else(by_folder, Refusal::managed).into());
        }
        // A system plugin can make a plugin count as local that lies among the organization's.
        if found.place.root != LOCAL.name() {
            return Err(foreign(&plugin.folder).into());
        }
        let is_inside =
            |it: &&Plugin| it.folder != plugin.folder && it.folder.starts_with(&plugin.folder);
        if let Some(inner) = plugins.iter().find(is_inside) {
            return Err(entangled(plugin, inner).into());
        }
        self.refuse_if_foreign(&found.place.folder)?;
        Ok(&found.place.folder)
    }

    /// An `ID` is the organization's from the moment it is assigned, and even if its plugin is broken.
    pub(super) fn refuse_if_organizations(
        &self,
        id: Id,
        plugins: &[Plugin],
    ) -> Result<(), Refusal> {
        let is_assigned =
            |policy: Policy| policy.assignments().iter().any(|assignment| assignment.id() == id);
        let is_taken = plugins.iter().any(|it| it.id == Some(id) && it.authority.is_organization())
            || self.deployed_path(id).exists()
            || self.loader.policy().is_some_and(is_assigned);
        if is_taken { Err(Refusal::managed(id)) } else { Ok(()) }
    }

    /// Refuses a folder below `plugins` whose change could reach more than one plugin of the user's.
    pub(super) fn refuse_if_foreign(&self, folder: &str) -> Result<(), Refusal> {
        let (top, path) = (self.home().path(&LOCAL), self.local_path(folder));
        let is_behind_link =
            path.ancestors().skip(1).take_while(|above| *above != top).any(Path::is_symlink);
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (real_top, real_path) = (real(&top), real(&top).join(folder));
        let overlaps = |root: &Root| {
            let root = real(root.path());
            root.starts_with(&real_path)
                || (root.starts_with(&real_top) && real_path.starts_with(&root))
        };
        let mut with_authority = self.roots().iter().filter(|it| it.authority().is_organization());
        // An app keeps the plugins that it brings along in a hidden folder.
        let is_apps = folder.is_empty() || folder.starts_with('.');
        if is_apps || is_behind_link || with_authority.any(overlaps) {
            return Err(foreign(&path));
        }
        Ok(())
    }

    /// The folder that the configuration with this ID is downloaded to.
    pub(super) fn deployed_path(&self, id: Id) -> PathBuf {
        self.home().path(&DEPLOYED).join(id.to_string())
    }

    pub(super) fn local_path(&self, folder: &str) -> PathBuf {
        let mut path = self.home().path(&LOCAL);
        path.extend(folder.split_terminator('/'));
        path
    }

    fn not_the_users(&self, id: Id) -> Error {
        self.find_plugin(&id.to_string())
            .map_or_else(|unknown| unknown, |_| Refusal::managed(id).into())
    }
}

fn entangled(plugin: &Plugin, other: &Plugin) -> Refusal {
    let (one, other) = (plugin.folder.display(), other.folder.display());
    Refusal::new(
        RefusalKind::Entangled,
        format!("the plugin in {one} is tied to the one in {other}"),
    )
}

fn foreign(folder: &Path) -> Refusal {
    let message = format!("{} is not among the user's own plugin folders", folder.display());
    Refusal::new(RefusalKind::ForeignFolder, message)
}
