//! What `deployments.json` holds: each configuration that this home has been assigned.

use std::collections::BTreeMap;

use jiff::Timestamp;
use moonkeep_contract::Id;
use moonkeep_plugins::{Assignment, Revision};
use moonkeep_store::Document;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::layout::DEPLOYMENTS;
use crate::{Host, codes};

moonkeep_contract::roots! {
    pub(crate) enum SyncFiles {
        /// `deployments.json`: each configuration that the home has been assigned, and its last sync.
        stored_or_default "file/deployments" => Ledger,
    }
}

pub(super) const LEDGER: Document<Ledger> = Document::new(DEPLOYMENTS, 1);

/// A broken upload can have any number of errors, and `check` shows them all.
const MOST_CAUSES: usize = 5;

/// The configurations that this home has been assigned, and how their last syncs went.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Ledger {
    configurations: BTreeMap<Id, Account>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename = "AssignedConfiguration")]
struct Account {
    url: String,
    installed: Option<Installed>,
    /// When a sync last succeeded.
    synced_at: Option<String>,
    /// When the first of the failures since then was.
    failing_since: Option<String>,
    /// Why the latest of them failed.
    causes: Vec<String>,
    /// What another build wrote.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

/// The download that a configuration's folder holds.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "InstalledDownload")]
pub(super) struct Installed {
    pub(super) revision: Revision,
    /// The hash of its Lua files, by which an edited folder is noticed.
    pub(super) code: String,
}

/// What the machine is assigned, and how the syncs have gone.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Deployments {
    /// The assigned configurations in their order, then those that no longer are.
    pub configurations: Vec<Deployment>,
    /// What is wrong with the machine's policy, and the failure of each configuration's last sync.
    pub findings: Vec<Finding>,
}

/// A configuration that is assigned, or was at the last sync.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Deployment {
    /// The ID under which it is assigned.
    pub id: Id,
    /// The address of its archive.
    pub url: String,
    /// The file, variable or registry value that assigns it. Null if none does now.
    pub assigned_by: Option<String>,
    /// Whether its folder exists.
    pub installed: bool,
    /// When a sync of it last succeeded, in RFC 3339.
    pub synced_at: Option<String>,
    /// If its last sync failed: since when they have, in RFC 3339.
    pub failing_since: Option<String>,
}

impl Host {
    /// Reads what the machine is assigned, and how the last [`sync`](Self::sync) of any process
    /// went. It asks no server.
    pub fn deployments(&self) -> Deployments {
        let Some(policy) = self.loader.policy() else { return Deployments::default() };
        let mut findings = policy.findings().to_vec();
        let mut accounts = match LEDGER.peek(self.home()) {
            Ok(stored) => stored.value.configurations,
            Err(error) => {
                findings.extend(super::disk_failure(error));
                BTreeMap::new()
            }
        };
        let mut listed: Vec<_> = (policy.assignments().iter())
            .map(|it| (it.id(), Some(it), accounts.remove(&it.id()).unwrap_or_default()))
            .collect();
        listed.extend(accounts.into_iter().map(|(id, account)| (id, None, account)));

        let mut configurations = Vec::new();
        for (id, assignment, account) in listed {
            let installed = self.deployed_path(id).is_dir();
            findings.extend(account.failure(id, installed));
            configurations.push(Deployment {
                id,
                url: assignment.map_or(account.url, |it| it.url().to_owned()),
                assigned_by: assignment.map(|it| it.origin().to_owned()),
                installed,
                synced_at: account.synced_at,
                failing_since: account.failing_since,
            });
        }
        Deployments { configurations, findings }
    }
}

impl Account {
    fn failure(&self, id: Id, is_installed: bool) -> Option<Finding> {
        let since = self.failing_since.as_ref()?;
        let meanwhile =
            if is_installed { "the installed version stays" } else { "it is not installed" };
        let message = format!("configuration {id} has failed to sync since {since}; {meanwhile}");
        let finding = Finding::error(codes::SYNC_FAILED, message);
        Some(self.causes.iter().fold(finding, Finding::with_note))
    }
}

impl Ledger {
    pub(super) fn ids(&self) -> impl Iterator<Item = Id> {
        self.configurations.keys().copied()
    }

    pub(super) fn installed(&self, id: Id) -> Option<&Installed> {
        self.configurations.get(&id)?.installed.as_ref()
    }

    /// Lists an assignment. A folder that is about to be replaced holds no known download.
    pub(super) fn begin(&mut self, assignment: &Assignment, is_replaced: bool) {
        let account = self.account(assignment.id());
        assignment.url().clone_into(&mut account.url);
        account.installed.take_if(|_| is_replaced);
    }

    pub(super) fn set_installed(&mut self, id: Id, installed: Installed) {
        self.account(id).installed = Some(installed);
    }

    /// Notes a success, or a failure with its `causes`.
    pub(super) fn conclude(&mut self, id: Id, causes: Option<&[Finding]>) {
        let (account, now) = (self.account(id), format!("{:.0}", Timestamp::now()));
        if causes.is_some() {
            account.failing_since.get_or_insert(now);
        } else {
            (account.synced_at, account.failing_since) = (Some(now), None);
        }
        let causes = causes.unwrap_or_default().iter().take(MOST_CAUSES);
        account.causes = causes.map(Finding::to_string).collect();
    }

    pub(super) fn forget(&mut self, id: Id) {
        self.configurations.remove(&id);
    }

    fn account(&mut self, id: Id) -> &mut Account {
        self.configurations.entry(id).or_default()
    }
}
