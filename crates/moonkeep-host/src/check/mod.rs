//! Judging plugins without changing a home: checks, lints, plans and new plugins.

mod each;
mod files;
mod lints;
mod live;
mod new_plugin;
mod plan;
mod secrets;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use moonkeep_contract::Target;
use moonkeep_plugins::{ENTRY_FILE, Environment, PackageLimits, Root, disk};
use moonkeep_runtime::Limits;
use moonkeep_value::{Finding, Location};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::each::VariantPlan;
pub use self::lints::{Lints, PluginSet, SettingClaim, Subject, TableEntry};
pub use self::new_plugin::NewPlugin;
pub use self::plan::Scenario;
use crate::catalog::Catalog;
use crate::codes;
use crate::host::new_loader;
use crate::pass::{Decryption, Loader, Plugin, Report, State, Survey, changes};

/// Judges plugin folders, trees of them or archives, together and as if they were deployed. It
/// needs no home, and judges exactly as a [`Host`](crate::Host) does, but adds the catalog's
/// [`Lints`](crate::Lints).
#[derive(Debug, Clone)]
pub struct Checker {
    pub(crate) loader: Loader,
}

/// What a [`Checker`] found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// The plugins, by path.
    pub plugins: Vec<Plugin>,
    /// Everything that is wrong with them and their folders.
    pub findings: Vec<Finding>,
}

impl Checker {
    /// A checker for the latest release of the catalog's app, with the default limits.
    pub fn new(catalog: Catalog) -> Self {
        let decryption = Decryption::WherePossible;
        Self { loader: Loader { decryption, keeps_globals: true, ..new_loader(catalog) } }
    }

    /// Bounds each plugin's run.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.loader.limits = limits;
        self
    }

    /// Bounds each archive.
    #[must_use]
    pub fn package_limits(mut self, limits: PackageLimits) -> Self {
        self.loader.package_limits = limits;
        self
    }

    /// Looks for the administrators' policy in `environment`, and not in this machine's own.
    #[must_use]
    pub fn environment(mut self, environment: Environment) -> Self {
        self.loader.environment = environment;
        self
    }

    /// Makes it an error, and not a note, that encrypted values cannot be tried because this
    /// machine lacks the organization's secret. With the secret, they are always tried.
    #[must_use]
    pub fn demand_decryption(mut self, is_demanded: bool) -> Self {
        self.loader.decryption =
            if is_demanded { Decryption::Demanded } else { Decryption::WherePossible };
        self
    }

    /// Judges for this release.
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.loader.target = target;
        self
    }

    /// Judges the plugins at and below `paths`.
    pub fn check(&self, paths: &[impl AsRef<Path>]) -> Check {
        self.judge(&survey_paths(&self.loader, paths))
    }

    /// What changes for a user who has the plugins of `from`, has chosen nothing, and gets those of
    /// `to` instead. The findings are those of `to`, those about the paths of `from`, and a note
    /// for each file and each entry of live content that differs.
    pub fn compare(&self, from: &[impl AsRef<Path>], to: &[impl AsRef<Path>]) -> Report {
        self.compare_surveys(&survey_paths(&self.loader, from), &survey_paths(&self.loader, to))
    }

    fn compare_surveys(&self, from: &Survey, to: &Survey) -> Report {
        let catalog = &self.loader.catalog;
        let pass = |survey: &Survey, state| survey.reconcile(&self.loader, state, None, |_, _| ());
        let (old, before) = pass(from, State::default());
        let (new, mut after) = pass(to, old.state.clone());
        let mut changes = changes::between(catalog, &old, &new);
        lints::advise(&self.loader, &new, &mut after, &mut changes);
        secrets::annotate(&self.loader, [&old, &new], &mut changes);
        let mut notes = live::differences(catalog, &before, &after);
        notes.extend(files::differences(&from.candidates, &to.candidates));
        let plugins = after.plugins_since(&before);
        let findings = before.findings.into_iter().chain(after.all_findings(&new));
        Report { changes, findings: findings.chain(notes).collect(), plugins }
    }

    pub(crate) fn judge(&self, survey: &Survey) -> Check {
        let (view, mut outcome) = survey.reconcile(&self.loader, State::default(), None, |_, _| ());
        lints::advise(&self.loader, &view, &mut outcome, &mut []);
        Check { findings: outcome.all_findings(&view), plugins: outcome.plugins }
    }
}

/// Loads the plugins at and below `paths` as deployed ones. A path without any is an error, so that
/// a slip in a CI script cannot pass for a clean check.
fn survey_paths(loader: &Loader, paths: &[impl AsRef<Path>]) -> Survey {
    let (mut roots, mut copies, mut findings) = (Vec::<Root>::new(), Vec::new(), Vec::new());
    let mut archives = HashSet::new();
    for path in paths.iter().map(|path| disk::folder_of_entry_file(path.as_ref())) {
        if !path.is_file() {
            roots.push(disk::deployed_root(path, path));
        } else if archives.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            let copy = disk::read(path, loader.package_limits).and_then(|package| {
                findings.extend(disk::warnings(&package, path));
                disk::copy(&package, path)
            });
            match copy {
                Ok(copy) => copies.push((disk::deployed_root(path, copy.path()), Arc::new(copy))),
                Err(fault) => findings.push(*fault),
            }
        }
    }
    let all: Vec<Root> = roots.iter().chain(copies.iter().map(|(root, _)| root)).cloned().collect();
    let mut survey = Survey::of(loader, &all);
    survey.findings.append(&mut findings);
    for candidate in survey.candidates.iter_mut().filter_map(Arc::get_mut) {
        let copy = copies.iter().find(|(root, _)| root.name() == candidate.place.root);
        candidate.copy = copy.map(|(_, copy)| Arc::clone(copy));
    }

    let real = |path: &Path| path.canonicalize().ok();
    let found: Vec<_> =
        survey.candidates.iter().filter_map(|candidate| real(&candidate.path)).collect();
    for root in &roots {
        // A plugin that two paths lead to is found under only one of them.
        let has_plugin = survey.candidates.iter().any(|it| it.place.root == root.name())
            || real(root.path()).is_some_and(|root| found.iter().any(|it| it.starts_with(&root)));
        if !has_plugin {
            let cause = if root.path().exists() { "holds no plugin" } else { "does not exist" };
            let finding = Finding::error(codes::NO_PLUGIN, format!("`{}` {cause}", root.name()))
                .with_help(format!(
                    "name an archive, or a folder with a `{ENTRY_FILE}` in it or below it"
                ));
            survey.findings.push(finding.located(Location::file(root.name())));
        }
    }
    survey
}
