//! The pass from folders to a view, which `check`, `plan` and `apply` share.

use std::sync::Arc;

use moonkeep_plugins::{Discovery, Fingerprint, Folder, Root, discover};
use moonkeep_value::Finding;
use serde_json::Value as Json;

use crate::layout::{HANGS, Layout};
use crate::load::{Candidate, Disabled, Loader};
use crate::reconcile::reconcile;
use crate::review::Review;
use crate::state::{Record, State};
use crate::view::{Live, View, live_entries};
use crate::{Approvals, Catalog, Distribution, Plugin, PluginState};

/// The first half of a pass: every plugin below some roots, loaded.
#[derive(Clone)]
pub(crate) struct Survey {
    pub(crate) candidates: Vec<Arc<Candidate>>,
    pub(crate) unreadable: Vec<Folder>,
    /// About folders, not about any one plugin.
    pub(crate) findings: Vec<Finding>,
    pub(crate) fingerprint: Fingerprint,
}

/// What a pass learnt beyond the state.
#[derive(Default)]
pub(crate) struct Outcome {
    /// Weakest location first, and within one by path.
    pub(crate) plugins: Vec<Plugin>,
    /// By type, in the catalog's order.
    pub(crate) live: Vec<Vec<Live<Json>>>,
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
        let (catalog, discovery) = (&loader.catalog, discover(&layout.roots));
        loader.hangs.set_stored(HANGS.peek(&layout.home).map(|it| it.value).unwrap_or_default());
        let essential = catalog.role::<Distribution>().map_or(&[][..], |it| &it.essential);
        let mut survey = Self::of_discovery(loader, &discovery, &Disabled::new(stored, essential));

        // An approval can require a disabled plugin, and only the other plugins tell if one does.
        if survey.candidates.iter().any(|it| it.is_skipped && it.hash.is_some()) {
            let (view, _) = survey.reconcile(catalog, stored.clone(), Some(layout), |_, _| ());
            let approvals = Approvals::in_force(catalog, &view);
            for (candidate, folder) in survey.candidates.iter_mut().zip(discovery.folders) {
                let approval = candidate.hash.as_ref().and_then(|it| approvals.get(it.as_str()));
                if candidate.is_skipped && approval.is_some_and(|it| it.required) {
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
        }
    }

    /// The second half of a pass. It changes nothing but the `state` that it is given. Without a
    /// `layout`, the survey counts as having searched everywhere.
    pub(crate) fn reconcile(
        &self,
        catalog: &Catalog,
        mut state: State,
        layout: Option<&Layout>,
        settle_removals: impl FnOnce(&mut State, &mut Vec<Finding>),
    ) -> (View, Outcome) {
        let is_out_of_sight = |record: &Record| {
            let (root, folder) = (&record.place.root, &record.place.folder);
            layout.is_some_and(|layout| layout.root(root).is_none())
                || self.unreadable.iter().any(|it| it.contains(root, folder))
        };
        let standings = reconcile(catalog, &state.plugins, &self.candidates, is_out_of_sight);
        state.plugins = standings.iter().filter_map(|standing| standing.record.clone()).collect();
        for record in &mut state.plugins {
            if let Some(layout) = layout.filter(|it| it.root(&record.place.root).is_some()) {
                record.root_path = layout.path_to_store(&record.place.root);
            }
        }
        state.clean_up();
        let mut findings = self.findings.clone();
        settle_removals(&mut state, &mut findings);

        let view = View::new(catalog, state, layout);
        let review = Review::new(catalog, &view, &standings);
        let mut plugins: Vec<Plugin> = (standings.iter())
            .map(|standing| {
                let folder =
                    layout.zip(standing.record.as_ref()).and_then(|(it, r)| it.folder_of(r));
                Plugin::new(standing, folder, review.findings(standing))
            })
            .collect();
        apply_switches(catalog, &view, &mut plugins);
        plugins.sort_by_key(|plugin| plugin.authority);
        for plugin_type in catalog.plugin_types() {
            for (position, finding) in (plugin_type.review)(&plugins) {
                plugins.get_mut(position).into_iter().for_each(|it| it.report(finding.clone()));
            }
        }
        let outcome = Outcome {
            plugins,
            live: live_entries(catalog, &standings),
            findings,
            fingerprint: Some(self.fingerprint),
            state_was_unreadable: false,
        };
        (view, outcome)
    }
}

/// Gives each plugin its approval, and disables what the user has disabled and may disable.
fn apply_switches(catalog: &Catalog, view: &View, plugins: &mut [Plugin]) {
    let approvals = Approvals::in_force(catalog, view);
    for plugin in plugins {
        plugin.approval = plugin.hash.as_ref().and_then(|it| approvals.get(it.as_str())).cloned();
        if let Some(id) = plugin.id.filter(|id| view.state.user.disabled_plugins.contains(id))
            && plugin.state == PluginState::Active
            && plugin.may_be_disabled(id, catalog.role()).is_ok()
        {
            plugin.state = PluginState::Disabled;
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
