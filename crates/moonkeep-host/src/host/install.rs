//! Installing a plugin for the user, all or nothing.

use std::path::Path;
use std::sync::Arc;

use moonkeep_contract::Version;
use moonkeep_plugins::{Authority, Manifest, Root};
use moonkeep_store::Staging;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use super::read::require_true;
use crate::catalog::CONFIGURATION;
use crate::layout::{LOCAL, STATE};
use crate::load::Candidate;
use crate::pass::Survey;
use crate::refusal::Ground;
use crate::view::View;
use crate::{Action, Change, DataOwner, Distribution, Error, Plugin, Report, changes, unpack};

const LONGEST_SLUG: usize = 80;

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
        let (old, before) = survey.reconcile(catalog, stored, layout, |_, _| ());
        self.require_in(&old, Action::InstallPlugin)?;

        let source = unpack::folder_of_entry_file(source);
        let (package, shown) = unpack::read_single(&self.loader, source)?;
        let staging = self.home().stage(&LOCAL)?;
        package.write_to(staging.path()).map_err(unpack::refused(source))?;
        let (mut incoming, manifest) = self.load_staged(&staging, &shown)?;
        let (folder, replaced) = self.destination(&manifest, &old, &before.plugins)?;

        incoming.place.folder.clone_from(&folder);
        let incoming = Arc::new(incoming);
        survey.candidates.retain(|candidate| candidate.place != incoming.place);
        survey.candidates.push(Arc::clone(&incoming));
        let (new, after) = survey.reconcile(catalog, old.state.clone(), layout, |_, _| ());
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
                unpack::warnings(&package, source),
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
            Some(manifest) if candidate.is_managed => Err(Ground::Managed(manifest.id).into()),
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
        self.require_in(view, Action::InstallPlugin)?;
        let plugin_type = manifest.plugin_type.as_str();
        if plugin_type == CONFIGURATION {
            self.require_in(view, Action::InstallConfiguration)?;
        }
        let rules = self.catalog().role::<Distribution>();
        if rules.is_some_and(|rules| rules.deployed_only.contains(&plugin_type)) {
            return Err(Ground::DeployedOnly(plugin_type.to_owned()).into());
        }
        self.refuse_if_organizations(manifest.id, plugins)?;
        if let Some((installed, folder)) = self.own_plugin(manifest.id, plugins)? {
            return match &installed.plugin_type {
                Some(other) if other != plugin_type => {
                    Err(Ground::OtherType(manifest.id, other.clone()).into())
                }
                _ => Ok((folder.to_owned(), Some(installed))),
            };
        }
        let folder = new_folder(manifest);
        self.refuse_if_foreign(&folder)?;
        match self.local_path(&folder) {
            path if path.symlink_metadata().is_ok() => Err(Ground::Occupied(path).into()),
            _ => Ok((folder, None)),
        }
    }

    fn require_in(&self, view: &View, action: Action) -> Result<(), Error> {
        let mut keys = self.catalog().permissions(action);
        keys.try_for_each(|key| require_true(view.setting(self.catalog().setting(key)?).clone()))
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

/// `<type>s/<name>-<ID>`, where AI Studio would put the plugin.
fn new_folder(manifest: &Manifest) -> String {
    let (kind, id) =
        (slug(manifest.plugin_type.as_str()), manifest.id.to_string().replace('-', ""));
    match slug(manifest.name.as_str()) {
        name if name.is_empty() => format!("{kind}s/{id}"),
        name => format!("{kind}s/{name}-{id}"),
    }
}

fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    slug[..slug.floor_char_boundary(LONGEST_SLUG)].trim_end_matches('-').to_owned()
}
