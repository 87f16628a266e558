//! The folder that configurations are downloaded to, and the ledger of what it holds. A host
//! supplies the lock, the storage and the clock.

#![allow(missing_docs, reason = "a doc comment would change the ledger's published schema")]

mod contents;
mod withdraw;

use std::collections::BTreeMap;
use std::hash::{BuildHasher as _, RandomState};
use std::io;
use std::path::Path;
use std::time::Duration;

use moonkeep_contract::Id;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

pub use self::contents::{Contents, Drift};
pub use self::withdraw::{Withdrawal, withdraw};
pub use crate::revision::Revision;
#[cfg(feature = "sync")]
pub use crate::signature::TrustedKeys;
use crate::{Assignment, PluginHash};

/// A broken upload can have any number of errors, and `check` shows them all.
const MOST_CAUSES: usize = 5;

/// The configurations that this home has been assigned, and how their last syncs went.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ledger {
    pub configurations: BTreeMap<Id, Account>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename = "AssignedConfiguration")]
pub struct Account {
    pub url: String,
    pub installed: Option<Installed>,
    /// The signature of the last download, if that was verified. No older one is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signed>,
    /// When a sync last succeeded.
    pub synced_at: Option<String>,
    /// When the first of the failures since then was.
    pub failing_since: Option<String>,
    /// Why the latest of them failed.
    pub causes: Vec<String>,
    /// What another build wrote.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

/// The download that a configuration's folder holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "InstalledDownload")]
pub struct Installed {
    pub revision: Revision,
    /// The hash of its Lua files, by which an edited folder is noticed.
    pub code: String,
    /// All its files. Absent if release 0.1.0 installed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Contents>,
}

/// Who signed an archive, and when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "AcceptedSignature")]
pub struct Signed {
    /// The ID of the key, as minisign shows it.
    pub key: String,
    /// The seconds since 1970.
    pub timestamp: u64,
}

impl Installed {
    /// Describes the download that has just been unpacked to `folder`.
    pub fn of(revision: Revision, folder: &Path) -> io::Result<Self> {
        let code = PluginHash::of_folder(folder)?.to_string();
        Ok(Self { revision, code, files: Some(Contents::of(folder)?) })
    }

    /// The SHA-256 of the archive, in hexadecimal.
    pub fn archive_hash(&self) -> &str {
        &self.revision.sha256
    }

    /// How `folder` differs from this download, if it does.
    pub fn drift(&self, folder: &Path) -> Option<Drift> {
        match &self.files {
            _ if folder.is_symlink() => Some(Drift::of_link()),
            Some(files) => files.drift(folder),
            None if PluginHash::of_folder(folder).is_ok_and(|it| it.as_str() == self.code) => None,
            None => Some(Drift::of_unknown_code()),
        }
    }
}

impl Ledger {
    fn ids(&self) -> impl Iterator<Item = Id> {
        self.configurations.keys().copied()
    }

    pub fn installed(&self, id: Id) -> Option<&Installed> {
        self.configurations.get(&id)?.installed.as_ref()
    }

    /// Lists an assignment. A folder that is about to be replaced holds no known download.
    pub fn begin(&mut self, assignment: &Assignment, is_replaced: bool) {
        let account = self.account(assignment.id());
        assignment.url().clone_into(&mut account.url);
        account.installed.take_if(|_| is_replaced);
    }

    /// Whether a sync has ever filled the folder of this configuration.
    pub fn has_synced(&self, id: Id) -> bool {
        self.configurations
            .get(&id)
            .is_some_and(|it| it.installed.is_some() || it.synced_at.is_some())
    }

    pub fn set_installed(&mut self, id: Id, installed: Installed, signature: Option<Signed>) {
        let account = self.account(id);
        account.installed = Some(installed);
        account.signature = signature;
    }

    /// Notes a success, or a failure with its `causes`. `now` is the time in RFC 3339.
    pub fn conclude(&mut self, id: Id, causes: Option<&[Finding]>, now: String) {
        let account = self.account(id);
        if causes.is_some() {
            account.failing_since.get_or_insert(now);
        } else {
            (account.synced_at, account.failing_since) = (Some(now), None);
        }
        let causes = causes.unwrap_or_default().iter().take(MOST_CAUSES);
        account.causes = causes.map(Finding::to_string).collect();
    }

    fn account(&mut self, id: Id) -> &mut Account {
        self.configurations.entry(id).or_default()
    }
}

/// `interval`, give or take a random tenth, so that a whole fleet does not ask at once.
pub fn jittered(interval: Duration) -> Duration {
    // Each `RandomState` has keys of its own, which is random enough for this.
    let thousandths = 900 + (RandomState::new().hash_one(()) % 201) as u32;
    (interval / 1000).saturating_mul(thousandths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_spread_over_a_tenth_either_way() {
        let waits: Vec<u64> =
            (0..1000).map(|_| jittered(Duration::from_secs(1000)).as_secs()).collect();
        assert!((900..950).contains(waits.iter().min().unwrap()));
        assert!((1050..=1100).contains(waits.iter().max().unwrap()));
        assert!(jittered(Duration::MAX) > Duration::MAX / 2);
    }
}
