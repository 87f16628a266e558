//! The pass that saves.

use std::collections::HashSet;
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_plugins::discover;
use moonkeep_store::Lock;
use moonkeep_value::Finding;

use super::Host;
use crate::layout::{STAGED, STATE};
use crate::pass::Survey;
use crate::state::{Record, State};
use crate::view::{Origin, View};
use crate::{Error, Report, changes, codes};

/// How often a pass starts over because the folders changed under it.
const PATIENCE: usize = 3;

impl Host {
    /// Runs every plugin again, reconciles the stored state with them, and saves it. The report has
    /// the changes to the stored state.
    ///
    /// # Errors
    /// The stored state cannot be read or saved. It is then as it was, on disk and in this host.
    pub fn reload(&self) -> Result<Report, Error> {
        // Plugins run before the lock is taken, so that a slow one holds up no other process.
        for _ in 0..PATIENCE {
            let survey = Survey::of(&self.loader, self.roots());
            let lock = self.home().lock()?;
            if discover(self.roots()).fingerprint == survey.fingerprint {
                return self.apply(&lock, &survey);
            }
        }
        self.reload_under(&self.home().lock()?)
    }

    /// Deletes the staged plugins and reloads. An app calls this at its start, so that a test
    /// configuration cannot outlive the test.
    ///
    /// # Errors
    /// They cannot be deleted, or as for [`reload`](Self::reload).
    pub fn clear_staged(&self) -> Result<Report, Error> {
        let lock = self.home().lock()?;
        lock.empty_folder(&STAGED)?;
        self.reload_under(&lock)
    }

    pub(super) fn reload_under(&self, lock: &Lock) -> Result<Report, Error> {
        self.apply(lock, &Survey::of(&self.loader, self.roots()))
    }

    fn apply(&self, lock: &Lock, survey: &Survey) -> Result<Report, Error> {
        let (catalog, layout) = (self.catalog(), Some(&self.layout));
        let stored = STATE.load(lock)?;
        let old = stored.value;
        let (new, mut outcome) =
            survey.reconcile(catalog, old.clone(), layout, |state, findings| {
                self.run_removal_hooks(lock, &old.plugins, state, findings);
            });
        // Most passes change nothing, and need neither a save nor the old state resolved.
        let mut changes = Vec::new();
        if new.state != old {
            STATE.save(lock, &new.state)?;
            changes = changes::between(catalog, &View::new(catalog, old, layout), &new);
        }

        outcome.state_was_unreadable = !stored.warnings.is_empty();
        outcome.findings.splice(..0, stored.warnings);
        let report = Report { changes, findings: outcome.all_findings(&new) };
        self.publish(lock, new, Arc::new(outcome));
        Ok(report)
    }

    /// The hooks run before the save, so a crash between the two only makes them run again.
    fn run_removal_hooks(
        &self,
        lock: &Lock,
        before: &[Record],
        state: &mut State,
        findings: &mut Vec<Finding>,
    ) {
        let remaining: HashSet<(Id, &str)> =
            state.plugins.iter().map(|record| (record.id, record.plugin_type.as_str())).collect();
        let mut to_retry = Vec::new();
        for record in before.iter().filter(|it| !remaining.contains(&(it.id, &it.plugin_type))) {
            let hook = self.catalog().plugin_type(&record.plugin_type).map(|it| it.removed);
            if let Some(Err(error)) = hook.map(|hook| hook(record.id, lock)) {
                let message =
                    format!("cannot clear what {} left behind: {error}", Origin::of(Some(record)));
                let finding = Finding::warning(codes::REMOVAL_FAILED, message);
                findings.push(finding.with_help("remove the cause; the next pass tries again"));
                to_retry.push(Record { dormant: true, ..record.clone() });
            }
        }
        state.plugins.extend(to_retry);
    }
}
