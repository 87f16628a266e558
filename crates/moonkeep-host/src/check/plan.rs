//! The pass that saves nothing.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use moonkeep_contract::{Id, Target};
use moonkeep_plugins::Authority;

use super::{files, lints, secrets, survey_paths};
use crate::error::{Error, ItemKind, identify};
use crate::host::Host;
use crate::pass::{
    Candidate, DEPLOYED, Loader, Place, Report, STATE, State, Survey, View, changes,
};

/// How the plugins of a [`plan`](Host::plan) differ from those in the home. The default is: not.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Scenario {
    with: Vec<PathBuf>,
    without: Vec<String>,
    target: Target,
}

impl Scenario {
    /// The plugins of a folder or an archive are deployed, each in place of any that has its `ID`.
    pub fn with(mut self, path: impl Into<PathBuf>) -> Self {
        self.with.push(path.into());
        self
    }

    /// The plugin with this ID or unique name is gone.
    pub fn without(mut self, plugin: impl Into<String>) -> Self {
        self.without.push(plugin.into());
        self
    }

    /// The plugins are judged for this release.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }
}

impl Host {
    /// What a [`reload`](Self::reload) would report in `scenario`, with the advice of the catalog's
    /// [`Lints`](crate::Lints). Nothing is written.
    ///
    /// # Errors
    /// The stored state cannot be read, or the scenario does without a plugin that is not there.
    pub fn plan(&self, scenario: &Scenario) -> Result<Report, Error> {
        let (catalog, layout) = (self.catalog(), Some(&self.layout));
        let loader = Loader { target: scenario.target, keeps_globals: true, ..self.loader.clone() };
        let stored = STATE.peek(self.home())?;
        let mut state = stored.value.clone();
        let mut survey = Survey::of_home(&loader, &self.layout, &state);
        let present = survey.candidates.clone();
        let mut added = survey_paths(&loader, &scenario.with);

        let gone = scenario.without.iter().map(|wanted| find_plugin(wanted, &state, &survey));
        let gone: HashSet<Id> = gone.collect::<Result<_, _>>()?;
        let replaced: HashSet<Id> =
            added.candidates.iter().filter_map(|it| it.claimed_id).collect();
        let recorded: HashMap<Place, Id> =
            state.plugins.iter().map(|it| (it.place.clone(), it.id)).collect();
        survey.candidates.retain(|candidate| {
            let by_folder = recorded.get(&candidate.place).filter(|_| candidate.loaded().is_none());
            let id = by_folder.copied().or(candidate.claimed_id);
            !id.is_some_and(|id| gone.contains(&id) || replaced.contains(&id))
        });
        state.plugins.retain(|record| !gone.contains(&record.id));
        deploy(&mut added.candidates, &state);
        survey.candidates.append(&mut added.candidates);
        survey.findings.splice(..0, stored.warnings.into_iter().chain(added.findings));

        let old = View::new(catalog, stored.value, layout);
        let (new, mut outcome) = survey.reconcile(&loader, state, layout, |state, findings| {
            findings.extend(self.see_off(&old.state.plugins, state, None));
        });
        let mut changes = changes::between(catalog, &old, &new);
        lints::advise(&loader, &new, &mut outcome, &mut changes);
        secrets::annotate(&loader, [&old, &new], &mut changes);
        let mut findings = outcome.all_findings(&new);
        findings.extend(files::differences(&present, &survey.candidates));
        Ok(Report { changes, findings, plugins: new.state.plugins_since(&old.state) })
    }
}

fn find_plugin(wanted: &str, state: &State, survey: &Survey) -> Result<Id, Error> {
    let recorded = state.plugins.iter().map(|record| (record.id, record.name.as_str()));
    let found = survey.candidates.iter().filter_map(|candidate| {
        Some((candidate.claimed_id?, candidate.manifest.as_ref().map_or("", |it| it.name.as_str())))
    });
    identify(ItemKind::Plugin, wanted, recorded.chain(found))
}

/// Gives each plugin the place that it would have once deployed: that of the version it replaces,
/// or else the one that a configuration server fills.
fn deploy(candidates: &mut [Arc<Candidate>], state: &State) {
    let deployed = state.plugins.iter().filter(|it| it.place.authority == Authority::Deployed);
    let mut places: HashMap<Id, &Place> = deployed.rev().map(|it| (it.id, &it.place)).collect();
    let mut placed = HashSet::new();
    for candidate in candidates.iter_mut().filter_map(Arc::get_mut) {
        let Some(id) = candidate.claimed_id.filter(|id| placed.insert(*id)) else { continue };
        candidate.place = places.remove(&id).cloned().unwrap_or_else(|| Place {
            authority: Authority::Deployed,
            root: DEPLOYED.name().to_owned(),
            folder: id.to_string(),
        });
    }
}
