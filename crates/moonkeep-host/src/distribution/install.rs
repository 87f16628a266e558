//! Installing a plugin for the user, all or nothing.

use std::path::Path;
use std::sync::Arc;

use moonkeep_contract::Version;
use moonkeep_plugins::{Authority, Manifest, Root, disk};
use moonkeep_store::Staging;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::{Action, CONFIGURATION, DataOwner};
use crate::error::{Error, Refusal, RefusalKind, invalid};
use crate::host::{Distribution, Host};
use crate::pass::{Candidate, Change, LOCAL, Plugin, Report, STATE, Survey, View, changes};

/// A plugin that has loaded in staging, and waits for consent. Dropping it leaves nothing behind.
#[derive(Debug)]
#[must_use = "nothing is installed before `commit`"]
pub struct Installation<'a> {
    host: &'a Host,
    staging: Staging,
    manifest: Manifest,
    preview: InstallPreview,
}

/// What installing a plugin does.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InstallPreview {
    /// The plugin, with the folder that it gets.
    pub plugin: Plugin,
    /// Whether it takes the place of an installed plugin.
    pub is_update: bool,
    /// The version of that plugin, if it is known.
    pub old_version: Option<Version>,
    /// One for each setting or object.
    pub changes: Vec<Change>,
    /// What is wrong with the plugin or its archive, though it loads.
    pub findings: Vec<Finding>,
}

impl Host {
    /// Unpacks the plugin in a folder or an archive, runs it, and shows what installing it would
    /// change. It becomes a local plugin, in place of any that has its `ID`.
    ///
    /// # Errors
    /// The user may not install it, the archive is refused, the plugin does not load, or its `ID`
    /// belongs to the organization or to a plugin of another type.
    pub fn prepare_install(&self, source: &Path) -> Result<Installation<'_>, Error> {
        let (catalog, layout) = (self.catalog(), Some(&self.layout));
        let stored = STATE.peek(self.home())?.value;
        let mut survey = self.survey(&stored);
        let (old, before) = survey.reconcile(&self.loader, stored, layout, |_, _| ());
        old.permit(self.catalog(), Action::InstallPlugin)?;

        let source = disk::folder_of_entry_file(source);
        let (package, shown) =
            disk::read_single(source, self.loader.package_limits).map_err(invalid)?;
        let staging = self.home().stage(&LOCAL)?;
        package.write_to(staging.path()).map_err(|it| invalid(disk::at(source, it)))?;
        let (mut incoming, manifest) = self.load_staged(&staging, &shown)?;
        let (folder, replaced) = self.destination(&manifest, &old, &before.plugins)?;

        incoming.place.folder.clone_from(&folder);
        let incoming = Arc::new(incoming);
        survey.candidates.retain(|candidate| candidate.place != incoming.place);
        survey.candidates.push(Arc::clone(&incoming));
        let (new, after) = survey.reconcile(&self.loader, old.state.clone(), layout, |_, _| ());
        let mut plugin = (after.plugins.into_iter())
            .find(|it| it.candidate.as_ref().is_some_and(|it| Arc::ptr_eq(it, &incoming)))
            .expect("a pass has a plugin for each candidate");
        plugin.folder = self.local_path(&folder);
        let inherited =
            self.inheritance(DataOwner::new(manifest.id, false)).filter(|_| replaced.is_none());
        let preview = InstallPreview {
            is_update: replaced.is_some(),
            old_version: replaced.and_then(|it| it.version),
            changes: changes::between(catalog, &old, &new),
            findings: [
                disk::warnings(&package, source),
                Vec::from_iter(inherited),
                plugin.findings.clone(),
            ]
            .concat(),
            plugin,
        };
        Ok(Installation { host: self, staging, manifest, preview })
    }

    fn load_staged(&self, staging: &Staging, shown: &Path) -> Result<(Candidate, Manifest), Error> {
        let root = Root::new(LOCAL.name(), staging.path(), Authority::Local).shown_as(shown);
        let Survey { mut candidates, findings, .. } = Survey::of(&self.loader, &[root]);
        let candidate =
            candidates.pop().and_then(Arc::into_inner).ok_or(Error::Invalid(findings))?;
        match candidate.loaded().map(|(manifest, _)| manifest.clone()) {
            None => Err(Error::Invalid(candidate.findings)),
            Some(manifest) if candidate.is_managed => Err(Refusal::managed(manifest.id).into()),
            Some(manifest) => Ok((candidate, manifest)),
        }
    }

    /// The folder below `plugins` that a plugin may have, and the plugin that has it now.
    fn destination<'a>(
        &self,
        manifest: &Manifest,
        view: &View,
        plugins: &'a [Plugin],
    ) -> Result<(String, Option<&'a Plugin>), Error> {
        view.permit(self.catalog(), Action::InstallPlugin)?;
        let plugin_type = manifest.plugin_type.as_str();
        if plugin_type == CONFIGURATION {
            view.permit(self.catalog(), Action::InstallConfiguration)?;
        }
        let rules = self.catalog().role::<Distribution>();
        if rules.is_some_and(|rules| rules.deployed_only.contains(&plugin_type)) {
            let message = format!("{plugin_type} plugins are for the organization to deliver");
            return Err(Refusal::new(RefusalKind::DeployedOnly, message).into());
        }
        self.refuse_if_organizations(manifest.id, plugins)?;
        if let Some((installed, folder)) = self.own_plugin(manifest.id, plugins)? {
            return match &installed.plugin_type {
                Some(other) if other != plugin_type => {
                    let message =
                        format!("the installed plugin {} is of the type {other}", manifest.id);
                    Err(Refusal::new(RefusalKind::OtherType, message).into())
                }
                _ => Ok((folder.to_owned(), Some(installed))),
            };
        }
        let folder = disk::new_folder(manifest);
        self.refuse_if_foreign(&folder)?;
        match self.local_path(&folder) {
            path if path.symlink_metadata().is_ok() => Err(Refusal::new(
                RefusalKind::Occupied,
                format!("{} is in the way", path.display()),
            )
            .into()),
            _ => Ok((folder, None)),
        }
    }
}

impl Installation<'_> {
    /// What [`commit`](Self::commit) will do.
    pub fn preview(&self) -> &InstallPreview {
        &self.preview
    }

    /// Puts the plugin in place in one step, and reloads.
    ///
    /// # Errors
    /// The rules, which are applied again, now forbid it, or the disk fails. The version that was
    /// installed then stays, unless the error is [`Error::Unsettled`].
    pub fn commit(self) -> Result<Report, Error> {
        let Self { host, staging, manifest, .. } = self;
        let lock = host.home().lock()?;
        host.reload_under(&lock)?;
        let now = host.snapshot();
        let (folder, _) = host.destination(&manifest, &now.view, &now.outcome.plugins)?;
        staging.commit(&lock, folder)?;
        host.settle(&lock)
    }
}
