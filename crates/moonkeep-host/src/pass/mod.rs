//! The pass from folders to a view, which `check`, `plan` and `apply` share.
//!
//! It has three steps. [`load`] runs each plugin by itself. [`reconcile`] tells which plugin is
//! which, and gives the new [`state`]. A [`view`] has the settings and objects that result from
//! that. Once the plugins have run, nothing here reads or writes a file.

pub(crate) mod changes;
mod choices;
mod drift;
mod layout;
mod load;
mod plugin;
mod plugin_changes;
mod reconcile;
mod review;
mod state;
mod system;
mod view;

use std::sync::Arc;

use moonkeep_plugins::{Discovery, Fingerprint, Folder, Root, discover};
use moonkeep_value::Finding;

pub use self::changes::{Cause, Change, ObjectChange, Reason, Report, SettingChange};
use self::choices::PluginChoices;
use self::drift::Modified;
pub(crate) use self::layout::{
    DEPLOYED, Files, HANGS, LEDGER, LOCAL, Layout, STAGED, STATE, SYSTEM,
};
pub(crate) use self::load::{Candidate, Contribution, Decryption, HangList, Loader, secrets_in};
use self::load::{Disabled, Literals};
pub(crate) use self::plugin::lossily;
pub use self::plugin::{Plugin, PluginState};
pub use self::plugin_changes::{PluginChange, PluginChangeKind};
use self::reconcile::{Identified, Running, reconcile};
use self::review::Review;
pub(crate) use self::state::{Place, Record, State};
use self::system::Demotion;
pub(crate) use self::view::{Admission, LiveTables, PluginSettings, View};
pub use self::view::{
    ExplainedLayer, Explanation, Info, Live, Object, Precedence, SettingDescription, SettingState,
};
use crate::catalog::Catalog;

/// The first half of a pass: every plugin below some roots, loaded.
#[derive(Clone)]
pub(crate) struct Survey {
    pub(crate) candidates: Vec<Arc<Candidate>>,
    pub(crate) unreadable: Vec<Folder>,
    /// About folders, not about any one plugin.
    pub(crate) findings: Vec<Finding>,
    pub(crate) fingerprint: Fingerprint,
    modified: Modified,
    /// Present if a system plugin makes some of the home's plugins count as local.
    demotion: Option<Demotion>,
}

/// What a pass learnt beyond the state.
#[derive(Default)]
pub(crate) struct Outcome {
    /// Weakest location first, and within one by path.
    pub(crate) plugins: Vec<Plugin>,
    pub(crate) live: LiveTables,
    /// About folders and the stored state, not about any one plugin.
    pub(crate) findings: Vec<Finding>,
    /// That of the folders, unless there has been no pass.
    pub(crate) fingerprint: Option<Fingerprint>,
    /// The findings say so, and must go when the file is mended.
    pub(crate) state_was_unreadable: bool,
}

impl Survey {
    /// Runs every plugin below `roots`.
    pub(crate) fn of(loader: &Loader, roots: &[Root]) -> Self {
        Self::of_discovery(loader, &discover(roots), &Disabled::default())
    }

    /// Runs the plugins of a home whose state is `stored`, except for those that are disabled.
    pub(crate) fn of_home(loader: &Loader, layout: &Layout, stored: &State) -> Self {
        let (catalog, mut discovery) = (&loader.catalog, discover(&layout.roots));
        // If it cannot be read, nothing counts as synced, and the state of the deployments says why.
        let ledger = LEDGER.peek(&layout.home).map(|it| it.value).unwrap_or_default();
        let modified = Modified::find(loader, layout, &ledger);
        let system = system::load(loader, &mut discovery, stored, &ledger);
        loader.hangs.set_stored(HANGS.peek(&layout.home).map(|it| it.value).unwrap_or_default());
        let mut survey =
            Self::of_discovery(loader, &discovery, &Disabled::new(stored, &loader.essential));
        survey.distrust(modified);
        survey.add_system(system);

        // The organization can require a disabled plugin, and only the other plugins tell if it does.
        let has_api = catalog.apis().next().is_some();
        let is_listable = |it: &Candidate| has_api && it.place.authority.is_organization();
        if survey
            .candidates
            .iter()
            .any(|it| it.is_skipped && (it.hash.is_some() || is_listable(it)))
        {
            let (view, _) = survey.reconcile(loader, stored.clone(), Some(layout), |_, _| ());
            let (approvals, required) = (view.approvals(catalog), view.admission().rules.required);
            for (candidate, folder) in survey.candidates.iter_mut().zip(discovery.folders) {
                let approval = candidate.hash.as_ref().and_then(|it| approvals.get(it.as_str()));
                let is_listed = is_listable(candidate)
                    && candidate.claimed_id.is_some_and(|id| required.contains(&id));
                if candidate.is_skipped && (is_listed || approval.is_some_and(|it| it.required)) {
                    *candidate = loader.load_all(&[folder], &Disabled::default()).remove(0).into();
                }
            }
        }
        survey
    }

    fn of_discovery(loader: &Loader, discovery: &Discovery, disabled: &Disabled<'_>) -> Self {
        let candidates = loader.load_all(&discovery.folders, disabled);
        Self {
            candidates: candidates.into_iter().map(Arc::new).collect(),
            unreadable: discovery.unreadable.clone(),
            findings: discovery.findings.clone(),
            fingerprint: discovery.fingerprint,
            modified: Modified::default(),
            demotion: None,
        }
    }

    /// The second half of a pass. It changes nothing but the `state` that it is given. Without a
    /// `layout`, the survey counts as having searched everywhere.
    pub(crate) fn reconcile(
        &self,
        loader: &Loader,
        mut state: State,
        layout: Option<&Layout>,
        settle_removals: impl FnOnce(&mut State, &mut Vec<Finding>),
    ) -> (View, Outcome) {
        let catalog = &loader.catalog;
        let is_out_of_sight = |record: &Record| {
            let (root, folder) = (&record.place.root, &record.place.folder);
            layout.is_some_and(|layout| layout.root(root).is_none())
                || self.unreadable.iter().any(|it| it.contains(root, folder))
                || self.modified.hides(&record.place)
        };
        system::vet(&mut state.plugins, layout, self.demotion.as_ref());
        let identified = reconcile(catalog, &state.plugins, &self.candidates, is_out_of_sight);
        state.plugins = identified.iter().filter_map(|plugin| plugin.record.clone()).collect();
        for record in &mut state.plugins {
            if let Some(layout) = layout.filter(|it| it.root(&record.place.root).is_some()) {
                record.root_path = layout.path_to_store(&record.place.root);
            }
        }
        state.clean_up();
        let mut findings = self.findings.clone();
        settle_removals(&mut state, &mut findings);

        let view = View::new(catalog, state, layout);
        let review = Review::new(catalog, &view, &identified);
        let mut plugins: Vec<Plugin> = (identified.iter())
            .map(|plugin| {
                let folder = layout.zip(plugin.record.as_ref()).and_then(|(it, r)| it.folder_of(r));
                Plugin::new(plugin, folder, review.findings(plugin))
            })
            .collect();
        apply_switches(loader, &view, &mut plugins);
        plugins.sort_by_key(|plugin| plugin.authority);
        review_by_type(catalog, &mut plugins);
        let outcome = Outcome {
            plugins,
            live: LiveTables::new(catalog, &identified, &mut findings),
            findings,
            fingerprint: Some(self.fingerprint),
            state_was_unreadable: false,
        };
        (view, outcome)
    }
}

/// Lets each plugin type say what is wrong with its plugins because of each other.
fn review_by_type(catalog: &Catalog, plugins: &mut [Plugin]) {
    for plugin_type in catalog.plugin_types() {
        let as_peer =
            |(position, plugin)| Some((position, Plugin::as_peer(plugin, plugin_type.name)?));
        let (positions, peers): (Vec<usize>, Vec<_>) =
            plugins.iter().enumerate().filter_map(as_peer).unzip();
        for (peer, finding) in (plugin_type.review)(&peers) {
            if let Some(position) = positions.get(peer) {
                plugins[*position].report(finding);
            }
        }
    }
}

/// Gives each plugin its approval, disables what the user has disabled and may disable, and blocks
/// what may not run.
fn apply_switches(loader: &Loader, view: &View, plugins: &mut [Plugin]) {
    let (approvals, admission) = (view.approvals(&loader.catalog), view.admission());
    for plugin in plugins {
        plugin.is_required = plugin.authority.is_organization()
            && plugin.id.is_some_and(|id| admission.rules.required.contains(&id));
        plugin.approval = plugin.hash.as_ref().and_then(|it| approvals.get(it.as_str())).cloned();
        if let Some(id) = plugin.id.filter(|id| view.state.user.disabled_plugins.contains(id))
            && plugin.state == PluginState::Active
            && plugin.may_be_disabled(id, &loader.essential).is_ok()
        {
            plugin.state = PluginState::Disabled;
        }
        if plugin.state == PluginState::Active
            && plugin.plugin_type.as_ref().is_some_and(|it| loader.catalog.api(it).is_some())
            && let Some((owner, candidate)) = plugin.owner().zip(plugin.candidate.as_ref())
            && let Err(finding) = admission.admit(owner, &candidate.declared)
        {
            plugin.report(*finding);
            plugin.state = PluginState::Blocked;
        }
    }
}

impl Outcome {
    /// Every finding of the pass that gave this outcome and `view`.
    pub(crate) fn all_findings(&self, view: &View) -> Vec<Finding> {
        let of_plugins = self.plugins.iter().flat_map(|plugin| &plugin.findings);
        self.findings.iter().chain(&view.warnings).chain(of_plugins).cloned().collect()
    }
}
