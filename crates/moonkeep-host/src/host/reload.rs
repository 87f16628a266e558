//! The pass that saves.

use std::sync::Arc;

use moonkeep_plugins::discover;
use moonkeep_store::{ErrorKind, Loaded, Lock};
use moonkeep_value::Finding;

use super::Host;
use crate::codes;
use crate::error::Error;
use crate::pass::{HANGS, HangList, Report, STAGED, STATE, State, Survey, View, changes};

/// How often a pass starts over because the folders changed under it.
const MOST_TRIES: usize = 3;

impl Host {
    /// Runs the plugins again, reconciles the stored state with them, and saves it. The report has
    /// the changes to the stored state.
    ///
    /// Disabled plugins are not run. Nor are those that could not be stopped earlier, until their
    /// code changes or [`retry`](Self::retry) is called.
    ///
    /// # Errors
    /// The stored state cannot be read or saved. It is then as it was, on disk and in this host.
    pub fn reload(&self) -> Result<Report, Error> {
        // Plugins run before the lock is taken, so that a slow one holds up no other process.
        for _ in 0..MOST_TRIES {
            // If the state cannot be read, loading it under the lock says why.
            let seen = STATE.peek(self.home()).map(|it| it.value).unwrap_or_default();
            let (survey, disabled) = (self.survey(&seen), seen.user.disabled_plugins);
            let lock = self.home().lock()?;
            self.save_hangs(&lock);
            if discover(self.roots()).fingerprint == survey.fingerprint {
                let stored = STATE.load(&lock)?;
                let is_current = stored.value.user.disabled_plugins == disabled;
                let survey = if is_current { survey } else { self.survey(&stored.value) };
                return self.apply(&lock, stored, &survey);
            }
        }
        self.reload_under(&self.home().lock()?)
    }

    /// Like [`reload`](Self::reload), but it also runs the plugins that could not be stopped earlier.
    /// Call it when the user asks, since each of those may take its whole time limit again.
    ///
    /// # Errors
    /// As for `reload`.
    pub fn retry(&self) -> Result<Report, Error> {
        self.loader.hangs.forget();
        if HANGS.peek(self.home()).is_ok_and(|stored| !stored.value.hangs.is_empty()) {
            HANGS.save(&self.home().lock()?, &HangList::default())?;
        }
        self.reload()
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

    pub(crate) fn reload_under(&self, lock: &Lock) -> Result<Report, Error> {
        let stored = STATE.load(lock)?;
        let survey = self.survey(&stored.value);
        self.apply(lock, stored, &survey)
    }

    /// Reloads after a change to the plugin folders, which an error here does not undo.
    pub(crate) fn settle(&self, lock: &Lock) -> Result<Report, Error> {
        self.reload_under(lock).map_err(|error| Error::Unsettled(Box::new(error)))
    }

    /// Answers the `error` of a pass that could not write, by putting the plugins in force without
    /// saving. Any other error is returned.
    pub(crate) fn carry_on_unsaved(&self, error: Error) -> Result<(), Error> {
        match &error {
            Error::Store(cause) if is_disk_failure(cause) && self.home().root().is_dir() => {
                let Loaded { value, mut warnings, .. } = STATE.peek(self.home())?;
                let warning =
                    Finding::warning(codes::NOT_SAVED, format!("nothing could be saved: {cause}"));
                warnings.push(warning.with_help(cause.hint()));
                self.publish_unsaved(value, warnings);
                Ok(())
            }
            _ => Err(error),
        }
    }

    /// Like [`carry_on_unsaved`](Self::carry_on_unsaved), and also without a stored state that can
    /// be read, which a restore is about to replace.
    pub(crate) fn carry_on_for_restore(&self, error: Error) -> Result<(), Error> {
        match &error {
            Error::Store(it) if matches!(it.kind(), ErrorKind::Malformed | ErrorKind::Foreign) => {
                self.publish_unsaved(State::default(), Vec::new());
                Ok(())
            }
            _ => self.carry_on_unsaved(error),
        }
    }

    pub(crate) fn survey(&self, stored: &State) -> Survey {
        Survey::of_home(&self.loader, &self.layout, stored)
    }

    fn publish_unsaved(&self, state: State, warnings: Vec<Finding>) {
        let survey = self.survey(&state);
        let (view, mut outcome) =
            survey.reconcile(&self.loader, state, Some(&self.layout), |_, _| ());
        outcome.state_was_unreadable = true;
        outcome.findings.splice(..0, warnings);
        self.publish(view, Arc::new(outcome));
    }

    fn apply(&self, lock: &Lock, stored: Loaded<State>, survey: &Survey) -> Result<Report, Error> {
        let (catalog, layout) = (self.catalog(), Some(&self.layout));
        self.save_hangs(lock);
        let old = stored.value;
        let (new, mut outcome) =
            survey.reconcile(&self.loader, old.clone(), layout, |state, findings| {
                findings.extend(self.see_off(&old.plugins, state, Some(lock)));
            });
        let plugins = match &self.snapshot().outcome {
            earlier if earlier.fingerprint.is_some() => outcome.plugins_since(earlier),
            _ => new.state.plugins_since(&old),
        };
        // Most passes change nothing, and need neither a save nor the old state resolved.
        let mut changes = Vec::new();
        if new.state != old {
            STATE.save(lock, &new.state)?;
            changes = changes::between(catalog, &View::new(catalog, old, layout), &new);
        }

        outcome.state_was_unreadable = !stored.warnings.is_empty();
        outcome.findings.splice(..0, stored.warnings);
        let report = Report { changes, findings: outcome.all_findings(&new), plugins };
        self.publish(new, Arc::new(outcome));
        Ok(report)
    }

    /// A failure only makes the next process wait again, so it does not fail the pass.
    fn save_hangs(&self, lock: &Lock) {
        let saved = self.loader.hangs.save(|new| {
            let mut list = HANGS.load(lock)?.value;
            list.add(new);
            HANGS.save(lock, &list).map(drop)
        });
        if let Err(error) = saved {
            log::warn!("cannot note which plugins hang: {error}");
        }
    }
}

/// Whether the disk is to blame, as when it is full or read-only, and not what is stored on it.
fn is_disk_failure(error: &moonkeep_store::Error) -> bool {
    matches!(error.kind(), ErrorKind::DiskFull | ErrorKind::Denied | ErrorKind::Io)
}
