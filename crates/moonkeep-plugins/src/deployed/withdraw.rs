//! Deleting what no longer belongs among the downloaded configurations.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use moonkeep_contract::Id;

use super::Ledger;
use crate::Policy;

/// What became of a configuration's folders. `E` is the error of deleting one.
#[derive(Debug)]
pub enum Withdrawal<E> {
    /// It is no longer assigned, and its folders are gone.
    Done,
    /// It is no longer assigned, but a folder stays.
    Failed(E),
    /// It is still assigned, and what an earlier download left stays.
    Untidy(E),
}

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
///
/// `remove` deletes the folder with the given name inside `parent`.
pub fn withdraw<E>(
    parent: &Path,
    policy: &Policy,
    ledger: &mut Ledger,
    mut remove: impl FnMut(&str) -> Result<(), E>,
) -> Vec<(Id, Withdrawal<E>)> {
    let mut results = Vec::new();
    let Some(mut folders) = folders(parent) else { return results };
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
        let removed = doomed.try_for_each(|(name, _)| remove(name));
        let was_there = folders.iter().any(|(_, kind)| *kind != Kind::Staging);
        match removed {
            Ok(()) if is_withdrawn => {
                results.extend(was_there.then_some((id, Withdrawal::Done)));
                ledger.configurations.remove(&id);
            }
            Err(error) if is_withdrawn => results.push((id, Withdrawal::Failed(error))),
            Err(error) => results.push((id, Withdrawal::Untidy(error))),
            Ok(()) => {}
        }
    }
    results
}

fn has_fresh_copy(id: Id, folders: &[(String, Kind)], ledger: &Ledger) -> bool {
    ledger.installed(id).is_some() && folders.iter().any(|(_, kind)| *kind == Kind::Current)
}

/// The folders by configuration. `None` if they cannot be listed, which the reload reports.
fn folders(path: &Path) -> Option<BTreeMap<Id, Vec<(String, Kind)>>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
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
