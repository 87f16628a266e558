//! What a device tells its organization about the policy on it.

use std::path::{MAIN_SEPARATOR, Path};

use moonkeep_contract::{Id, Version};
use moonkeep_plugins::Authority;
use moonkeep_plugins::deployed::{Account, Contents, TrustedKeys};
use moonkeep_value::{Finding, Severity};
use schemars::JsonSchema;
use serde::Serialize;

use super::pack::main_plugin;
use crate::catalog::CONFIGURATION;
use crate::codes;
use crate::host::Host;
use crate::pass::{LEDGER, Plugin, PluginState};

/// The state of the organization's policy on one device. It holds nothing of the user's: no value,
/// no object, no local plugin and no path of the home.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The name under which the organization knows the device.
    pub device: String,
    /// When the report was made, in RFC 3339.
    pub time: String,
    /// Whether nothing is modified, failing or undecryptable, and there are no problems.
    pub healthy: bool,
    /// The assigned configurations, then the others that have the organization's authority.
    pub configurations: Vec<ReportedConfiguration>,
    /// Whether some encrypted value of the organization's does not open on this device.
    pub undecryptable: bool,
    /// What is wrong beyond any one configuration.
    pub problems: Vec<String>,
}

/// One configuration in a [`DeviceReport`].
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReportedConfiguration {
    /// The ID under which it is assigned, or else its own `ID`.
    pub id: Id,
    /// The `NAME` that is in force.
    pub name: Option<String>,
    /// The `VERSION` that is in force.
    pub version: Option<Version>,
    /// The SHA-256 of the archive that a sync installed. For any other folder, one of all its files.
    pub hash: Option<String>,
    /// Whether its signature was verified with a key that the device still trusts.
    pub signed: bool,
    /// Whether its folder differs from what was downloaded.
    pub modified: bool,
    /// Why it fails to sync, or does not apply in full.
    pub error: Option<String>,
    /// Where it lies.
    pub location: Authority,
    /// When a sync of it last succeeded, in RFC 3339. Null for one that is not assigned.
    pub synced_at: Option<String>,
}

impl Host {
    /// Describes the policy as of the last pass, for the organization's device management to
    /// collect. This asks no server, and sends nothing. [`Fleet`](crate::Fleet) sums reports up.
    pub fn report(&self, device: &str) -> DeviceReport {
        let mut problems = self.folder_problems();
        let policy = self.loader.policy();
        let faults = policy.iter().flat_map(|it| it.findings()).filter(|it| it.is_error());
        problems.extend(faults.map(Finding::to_string));
        let keys = self.trusted_keys().unwrap_or_else(|fault| {
            problems.push(fault.to_string());
            None
        });
        let mut accounts =
            LEDGER.peek(self.home()).map(|it| it.value.configurations).unwrap_or_else(|error| {
                problems.push(error.to_string());
                Default::default()
            });

        let (mut configurations, mut others) = (Vec::new(), self.plugins());
        for id in self.deployments().configurations.into_iter().map(|it| it.id) {
            let account = accounts.remove(&id).unwrap_or_default();
            configurations.push(self.report_assigned(id, account, keys.as_ref()));
            others.retain(|plugin| !plugin.folder.starts_with(self.deployed_path(id)));
        }
        for plugin in others.iter().filter(|it| it.authority.is_organization()) {
            if plugin.authority == Authority::Staged {
                problems.push("a staged plugin outranks what is deployed".to_owned());
            }
            match plugin.id.filter(|_| plugin.plugin_type.as_deref() == Some(CONFIGURATION)) {
                Some(id) => configurations.push(report_unassigned(id, plugin)),
                None => problems.extend(first_error([plugin])),
            }
        }
        let undecryptable =
            !self.undecryptable(|it| it.place.authority.is_organization()).is_empty();
        problems.dedup();

        let home = format!("{}{MAIN_SEPARATOR}", self.home().root().display());
        for text in
            configurations.iter_mut().filter_map(|it| it.error.as_mut()).chain(&mut problems)
        {
            *text = text.replace(&home, "");
        }
        let is_sound = |it: &ReportedConfiguration| it.error.is_none() && !it.modified;
        DeviceReport {
            device: device.to_owned(),
            time: format!("{:.0}", jiff::Timestamp::now()),
            healthy: problems.is_empty() && !undecryptable && configurations.iter().all(is_sound),
            configurations,
            undecryptable,
            problems,
        }
    }

    fn report_assigned(
        &self,
        id: Id,
        account: Account,
        keys: Option<&TrustedKeys>,
    ) -> ReportedConfiguration {
        let plugins = self.deployed_plugins(id);
        let with_id = |id| plugins.iter().find(|it| it.id == Some(id));
        let main = with_id(id).or_else(|| with_id(main_plugin(&plugins)?));
        let installed = account.installed.as_ref();
        // Release 0.1.0 lists no files and verifies nothing, but keeps the note of an earlier signature.
        let signature =
            account.signature.filter(|_| installed.is_some_and(|it| it.files.is_some()));
        let signed = keys.zip(signature).is_some_and(|(keys, it)| keys.has(&it.key));
        let error = if let Some(since) = &account.failing_since {
            Some(format!("it has failed to sync since {since}: {}", account.causes.join("; ")))
        } else if installed.is_none() {
            Some("it has not been synced".to_owned())
        } else if keys.is_some() && !signed {
            Some("no trusted key has signed the installed version".to_owned())
        } else if plugins.is_empty() {
            Some("none of its plugins is in force".to_owned())
        } else if main.is_some_and(|it| it.state == PluginState::Superseded) {
            Some("another plugin with its ID supersedes it".to_owned())
        } else {
            first_error(&plugins)
        };
        ReportedConfiguration {
            id,
            name: main.and_then(|it| it.name.clone()),
            version: main.and_then(|it| it.version),
            hash: installed.map(|it| it.archive_hash().to_owned()),
            signed,
            modified: installed.is_some_and(|it| it.drift(&self.deployed_path(id)).is_some()),
            error,
            location: main.map_or(Authority::Deployed, |it| it.authority),
            synced_at: account.synced_at,
        }
    }

    /// The folders of the organization's plugins that are missing, unreadable or refused.
    fn folder_problems(&self) -> Vec<String> {
        let is_organizations = |finding: &Finding| {
            let place = finding.location.as_ref().map(|it| Path::new(&it.file));
            let mut roots = self.roots().iter().filter(|it| it.authority().is_organization());
            place.is_some_and(|place| {
                // A system folder is also refused for a folder above it.
                let is_outside = !place.starts_with(self.home().root());
                is_outside || roots.any(|root| place.starts_with(root.path()))
            })
        };
        let now = self.snapshot();
        let findings = now.outcome.findings.iter();
        let findings =
            findings.filter(|it| it.severity >= Severity::Warning && it.code != codes::MODIFIED);
        findings.filter(|it| is_organizations(it)).map(Finding::to_string).collect()
    }
}

fn report_unassigned(id: Id, plugin: &Plugin) -> ReportedConfiguration {
    let is_unreachable = plugin.candidate.is_none();
    // Any other folder may only be one that this host does not search.
    let is_refused = is_unreachable && plugin.authority == Authority::System;
    let refused = "its folder is refused or unreadable, so its last good version applies";
    ReportedConfiguration {
        id,
        name: plugin.name.clone(),
        version: plugin.version,
        hash: Contents::of(&plugin.folder).ok().filter(|_| !is_unreachable).map(|it| it.hash()),
        signed: false,
        modified: false,
        error: first_error([plugin]).or(is_refused.then(|| refused.to_owned())),
        location: plugin.authority,
        synced_at: None,
    }
}

/// A modification has a key of its own, and its finding names files that may be the user's.
fn first_error<'a>(plugins: impl IntoIterator<Item = &'a Plugin>) -> Option<String> {
    let mut findings = plugins.into_iter().flat_map(|plugin| &plugin.findings);
    findings.find(|it| it.is_error() && it.code != codes::MODIFIED).map(Finding::to_string)
}
