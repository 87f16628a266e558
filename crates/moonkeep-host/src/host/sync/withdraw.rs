//! Deleting what no longer belongs in `plugins/.config`.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::Id;
use moonkeep_plugins::Policy;
use moonkeep_store::Lock;

use super::ledger::Ledger;
use super::{SyncOutcome, Synced, disk_failure};
use crate::layout::DEPLOYED;

/// What a folder is to the configuration whose ID starts its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// `<ID>`, in lower case.
    Current,
    /// AI Studio's `<ID>.staging-…`, of a download that was cut short.
    Staging,
    /// AI Studio's `<ID>.backup-…`, or the ID in another spelling. It may be the only copy.
    Spare,
}

/// Withdraws each configuration that is known to be no longer assigned, and clears leftovers.
///
/// Folders are also put there by hand or by an installer. So one counts as withdrawn only if its
/// name is an ID, and either it has been assigned to this home or the machine has other assignments.
pub(super) fn run(lock: &Lock, policy: &Policy, ledger: &mut Ledger, synced: &mut Synced) {
    let Some(mut folders) = folders(lock) else { return };
    let once_assigned: BTreeSet<Id> = ledger.ids().collect();
    for id in &once_assigned {
        folders.entry(*id).or_default();
    }
    for (id, folders) in folders {
        let is_withdrawn = policy.withdraws(id)
            && (once_assigned.contains(&id) || !policy.assignments().is_empty());
        let is_doomed = |kind| match kind {
            Kind::Current => is_withdrawn,
            Kind::Staging => true,
            Kind::Spare => is_withdrawn || has_fresh_copy(id, &folders, ledger),
        };
        let mut doomed = folders.iter().filter(|(_, kind)| is_doomed(*kind));
        let removed =
            doomed.try_for_each(|(name, _)| lock.remove_folder(&DEPLOYED, name).map(drop));
        let was_there = folders.iter().any(|(_, kind)| *kind != Kind::Staging);
        match removed {
            Ok(()) if is_withdrawn => {
                if was_there {
                    synced.record(id, Ok(SyncOutcome::Withdrawn), ledger);
                }
                ledger.forget(id);
            }
            Err(error) if is_withdrawn => synced.record(id, Err(disk_failure(error)), ledger),
            Err(error) => log::warn!("a leftover of {id} stays: {error}"),
            Ok(()) => {}
        }
    }
}

fn has_fresh_copy(id: Id, folders: &[(String, Kind)], ledger: &Ledger) -> bool {
    ledger.installed(id).is_some() && folders.iter().any(|(_, kind)| *kind == Kind::Current)
}

/// The folders by configuration. `None` if they cannot be listed, which the reload reports.
fn folders(lock: &Lock) -> Option<BTreeMap<Id, Vec<(String, Kind)>>> {
    let (path, mut folders) = (lock.home().path(&DEPLOYED), BTreeMap::<_, Vec<_>>::new());
    let entries = match path.read_dir() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound && !path.is_symlink() => {
            return Some(folders);
        }
        entries => entries.ok()?,
    };
    for entry in entries {
        if let Ok(name) = entry.ok()?.file_name().into_string()
            && let Some((id, kind)) = classify(&name)
        {
            folders.entry(id).or_default().push((name, kind));
        }
    }
    Some(folders)
}

fn classify(name: &str) -> Option<(Id, Kind)> {
    let (stem, suffix) = name.split_at(name.find('.').unwrap_or(name.len()));
    let id: Id = stem.parse().ok()?;
    let kind = match suffix {
        "" if stem == id.to_string() => Kind::Current,
        _ if suffix.starts_with(".staging-") => Kind::Staging,
        _ if suffix.is_empty() || suffix.starts_with(".backup-") => Kind::Spare,
        _ => return None,
    };
    Some((id, kind))
}
