//! How the syncs have gone, which `deployments.json` records.

use std::collections::BTreeMap;

use moonkeep_contract::Id;
use moonkeep_plugins::deployed::Account;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use crate::codes;
use crate::host::Host;
use crate::pass::{LEDGER, Plugin};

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
            findings.extend(failure(&account, id, installed));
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

    /// The plugins in the folder of the configuration that is assigned under `id`, each with its
    /// findings. A sync installs a plugin that loads, even if some of its entries are invalid.
    pub fn deployed_plugins(&self, id: Id) -> Vec<Plugin> {
        let (mut plugins, folder) = (self.plugins(), self.deployed_path(id));
        plugins.retain(|plugin| plugin.folder.starts_with(&folder));
        plugins
    }
}

fn failure(account: &Account, id: Id, is_installed: bool) -> Option<Finding> {
    let since = account.failing_since.as_ref()?;
    let meanwhile =
        if is_installed { "the installed version stays" } else { "it is not installed" };
    let message = format!("configuration {id} has failed to sync since {since}; {meanwhile}");
    Some(
        account.causes.iter().fold(Finding::error(codes::SYNC_FAILED, message), Finding::with_note),
    )
}
