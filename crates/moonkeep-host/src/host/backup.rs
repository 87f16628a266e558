//! Backing the user's data up, and restoring it under this machine's policy.

use std::collections::HashSet;
use std::path::Path;

use moonkeep_contract::Id;
use moonkeep_store::{Backup, Backups, FileChange, Progress};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use crate::layout::{LOCAL, STATE};
use crate::state::State;
use crate::{Action, Error};

/// What restoring a backup does to the home.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restoration {
    /// When the backup was made, in RFC 3339.
    pub created: String,
    /// The files that differ from the backup's.
    pub files: Vec<FileChange>,
    /// About the backup's files that this home does not take, and the home's that cannot be read.
    pub findings: Vec<Finding>,
    /// Whether it has been done, and not only previewed.
    pub restored: bool,
}

impl Host {
    /// Writes a ZIP of the home's included entries. It holds no secret store, and nothing that the
    /// organization deployed. This works when the home's disk is full or read-only.
    ///
    /// # Errors
    /// It is not permitted, or a file cannot be read or written. An earlier `file` then stays.
    pub fn back_up(
        &self,
        file: impl AsRef<Path>,
        progress: impl Fn(Progress),
    ) -> Result<Backup, Error> {
        // A backup is needed most when the home's disk is failing.
        let lock = self.home().lock().map_err(Error::from).and_then(|lock| {
            self.reload_under(&lock).map(drop).or_else(|error| self.carry_on_unsaved(error))?;
            Ok(Some(lock))
        });
        let _lock = lock.or_else(|error| self.carry_on_unsaved(error).map(|()| None))?;
        self.require(Action::BackUp)?;
        Ok(self.backups(progress).write_without_lock(self.home(), file)?)
    }

    /// Verifies all of a backup, shows `consent` what would change, and restores it if that agrees.
    /// The organization's contributions on this machine stay, and so do its running numbers.
    ///
    /// See [`HostBuilder::open_for_restore`](crate::HostBuilder::open_for_restore) for a home that
    /// does not open.
    ///
    /// # Errors
    /// It is not permitted, the backup is damaged or too new, or the disk fails. The home then has
    /// all of its old state, or all of the backup's.
    pub fn restore(
        &self,
        file: impl AsRef<Path>,
        progress: impl Fn(Progress),
        consent: impl FnOnce(&Restoration) -> bool,
    ) -> Result<Restoration, Error> {
        self.require(Action::Restore)?;
        let backups = self.backups(progress);
        let restore = backups.open(self.home(), file)?;
        let preview = Restoration {
            created: restore.created().to_owned(),
            files: restore.preview()?,
            findings: restore.warnings().to_vec(),
            restored: false,
        };
        if !consent(&preview) {
            return Ok(preview);
        }
        // The policy may have changed while the user was thinking.
        let lock = self.home().lock()?;
        self.reload_under(&lock).map(drop).or_else(|error| self.carry_on_for_restore(error))?;
        self.require(Action::Restore)?;
        let files = restore.apply(&lock)?;
        self.reload_under(&lock)?;
        Ok(Restoration { files, restored: true, ..preview })
    }

    fn backups<'a>(&self, progress: impl Fn(Progress) + 'a) -> Backups<'a> {
        Backups::new(self.catalog().name(), env!("CARGO_PKG_VERSION"))
            .with_document(STATE, without_policy, under_current_policy)
            .with_progress(progress)
    }
}

/// A local plugin's record goes along, as its folder does, so that it has a last good version.
fn without_policy(mut state: State) -> State {
    state.plugins.retain(|record| !record.place.authority.is_organization());
    State { user: state.user, numbers: state.numbers, plugins: state.plugins, ..State::default() }
}

/// Only the user's part is taken from a backup, since anyone can write one.
fn under_current_policy(restored: State, mut state: State) -> State {
    let restored = without_policy(restored);
    let mut local = restored.plugins;
    local.retain(|record| record.place.root == LOCAL.name());
    let returning: HashSet<Id> = local.iter().map(|record| record.id).collect();
    state.plugins.retain(|it| it.place.authority.is_organization() || !returning.contains(&it.id));
    // The next pass finds the other local plugins gone, and only then clears what they left behind.
    for record in state.plugins.iter_mut().filter(|it| !it.place.authority.is_organization()) {
        record.dormant = true;
    }
    state.plugins.extend(local);
    state.user = restored.user;
    state.numbers.adopt(&restored.numbers);
    state
}
