//! Assigned configurations, and their syncs.

use std::fmt::{self, Write as _};

use moonkeep_host::{Deployment, Plugin, SyncOutcome, Synced};
use moonkeep_plugins::{Authority, SignedArchive};

use super::{findings, path, plugin_title, table};

/// The findings, then a line for each configuration. `plugins` supply the names.
pub(crate) fn synced(out: &mut String, synced: &Synced, plugins: &[Plugin]) -> fmt::Result {
    findings(out, &synced.findings)?;
    synced.configurations.iter().try_for_each(|configuration| {
        let plugin = (plugins.iter())
            .find(|it| it.id == Some(configuration.id) && it.authority == Authority::Deployed);
        let title = plugin.map(|it| format!(", {} is installed", plugin_title(it)));
        let outcome = match configuration.outcome {
            SyncOutcome::Unchanged => "up to date",
            SyncOutcome::Updated => "downloaded",
            SyncOutcome::Withdrawn => "withdrawn",
            _ => "failed",
        };
        writeln!(out, "{}: {outcome}{}", configuration.id, title.unwrap_or_default())
    })
}

/// Nothing if there are none.
pub(crate) fn deployments(out: &mut String, deployments: &[Deployment]) -> fmt::Result {
    if deployments.is_empty() {
        return Ok(());
    }
    let rows = deployments.iter().map(|deployment| {
        let last_sync = match (&deployment.failing_since, &deployment.synced_at) {
            (Some(_), _) => "failed",
            (None, Some(time)) => time,
            (None, None) => "never",
        };
        let assigned_by = deployment.assigned_by.as_deref().unwrap_or("nothing any more");
        [deployment.url.as_str(), last_sync, assigned_by].map(str::to_owned)
    });
    table(out, ["CONFIGURATION", "LAST SYNC", "ASSIGNED BY"], rows)?;
    writeln!(out)
}

pub(crate) fn signed(out: &mut String, signed: &SignedArchive) -> fmt::Result {
    writeln!(out, "Signed with the key {} in {}", signed.key_id, path(signed.signature.as_ref()))
}
