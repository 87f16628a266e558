//! Synced configurations whose folders no longer hold what was downloaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_plugins::deployed::{Drift, Ledger};
use moonkeep_plugins::disk;
use moonkeep_value::{Finding, Severity};

use super::{DEPLOYED, Layout, Loader, Place, Survey};
use crate::codes;

/// Each modified configuration of a home.
#[derive(Clone, Default)]
pub(super) struct Modified(Vec<Configuration>);

#[derive(Clone)]
struct Configuration {
    id: Id,
    folder: PathBuf,
    drift: Drift,
}

impl Modified {
    pub(super) fn find(loader: &Loader, layout: &Layout, ledger: &Ledger) -> Self {
        let modified = ledger.configurations.iter().filter_map(|(&id, account)| {
            let folder = layout.home.path(&DEPLOYED).join(id.to_string());
            // Whoever deletes what is no longer assigned only does the work of the next sync.
            if !folder.exists() && loader.policy().is_none_or(|policy| policy.withdraws(id)) {
                return None;
            }
            let drift = account.installed.as_ref()?.drift(&folder)?;
            Some(Configuration { id, folder, drift })
        });
        Self(modified.collect())
    }

    /// Whether a plugin that is missing from `place` may have been deleted by hand. Its record then
    /// stays in force.
    pub(super) fn hides(&self, place: &Place) -> bool {
        self.0.iter().any(|it| it.breaks(place))
    }
}

impl Configuration {
    fn breaks(&self, place: &Place) -> bool {
        self.drift.touches_code && place.configuration() == Some(self.id)
    }

    fn finding(&self, folder: &Path) -> Finding {
        let Self { id, drift, .. } = self;
        let severity = if drift.touches_code { Severity::Error } else { Severity::Warning };
        let message = format!("configuration {id} is not as it was downloaded: {drift}");
        let finding = Finding::new(severity, codes::MODIFIED, message);
        disk::at(folder, finding.with_help("the next sync restores it"))
    }
}

impl Survey {
    /// Breaks each plugin of a configuration whose Lua is modified, so that nobody takes what it
    /// says now for the organization's. Other changes are only reported.
    pub(super) fn distrust(&mut self, modified: Modified) {
        for configuration in &modified.0 {
            let candidates = self.candidates.iter_mut().filter_map(Arc::get_mut);
            let mut is_reported = false;
            for candidate in candidates.filter(|it| configuration.breaks(&it.place)) {
                candidate.yielded = None;
                // Otherwise a pass would load it after all, if the organization requires it.
                candidate.is_skipped = false;
                candidate.findings = vec![configuration.finding(&candidate.path)];
                is_reported = true;
            }
            self.findings
                .extend((!is_reported).then(|| configuration.finding(&configuration.folder)));
        }
        self.modified = modified;
    }
}
