//! From an assignment to a staged folder that has loaded. Nothing here needs the home's lock.

use std::path::Path;

use moonkeep_contract::Id;
use moonkeep_plugins::deployed::{Account, Drift, Installed, Signed, TrustedKeys};
use moonkeep_plugins::{Assignment, Client, DownloadError, Package, PackageError, disk};
use moonkeep_store::Staging;
use moonkeep_value::Finding;

use super::disk_failure;
use crate::codes;
use crate::host::Host;
use crate::pass::{Candidate, DEPLOYED, Survey};

/// What a server has for an assignment.
pub(super) struct Fetched {
    /// Absent if that is what is installed.
    pub(super) staging: Option<Staging>,
    pub(super) installed: Installed,
    /// Absent on a machine without trusted keys.
    pub(super) signature: Option<Signed>,
    /// How the folder that is to be replaced differs from its own download.
    pub(super) drift: Option<Drift>,
}

impl Host {
    pub(super) fn fetch(
        &self,
        client: &Client,
        assignment: &Assignment,
        account: Option<&Account>,
        keys: Option<&TrustedKeys>,
    ) -> Result<Fetched, Vec<Finding>> {
        let failed = |error: DownloadError| vec![error.into()];
        let refused = |finding: Box<Finding>| vec![*finding];
        let accepted = account.and_then(|it| it.signature.as_ref());
        let signature = keys.map(|keys| {
            let file = client.download_signature(assignment).map_err(failed)?;
            keys.accept(assignment, file.as_deref(), accepted).map_err(refused)
        });
        let signature = signature.transpose()?;
        let claim = signature.as_ref().map(|it| it.claim.clone());

        let folder = self.deployed_path(assignment.id());
        let old = account.and_then(|it| it.installed.as_ref());
        let drift = old.and_then(|it| it.drift(&folder));
        // The server may say "unchanged" only of a folder that is known to be whole, and whose
        // archive has been held against this very signature.
        let is_verified = claim.is_none() || claim.as_ref() == accepted;
        let intact = old.filter(|it| it.files.is_some() && drift.is_none() && is_verified);
        let download =
            client.download(assignment, intact.map(|it| &it.revision)).map_err(failed)?;
        let revision = download.revision;
        if let (None, Some(intact)) = (&download.archive, intact) {
            let installed = Installed { revision, ..intact.clone() };
            return Ok(Fetched { staging: None, installed, signature: claim, drift });
        }

        // Nothing is unpacked or run before this.
        let archive = download.archive.unwrap_or_default();
        signature.map_or(Ok(()), |it| it.verify(assignment, &archive)).map_err(refused)?;
        let staging = self.stage_download(assignment, &archive)?;
        let installed = Installed::of(revision, staging.path()).map_err(|cause| {
            let message = format!("cannot read what was unpacked: {cause}");
            vec![Finding::error(codes::SYNC_FAILED, message).with_help("check the disk")]
        })?;
        // It may have been fetched only for its signature, or because release 0.1.0 listed no files.
        let is_same = old.is_some_and(|it| it.archive_hash() == installed.archive_hash());
        let drift = if is_same { installed.drift(&folder) } else { drift };
        let staging = (!is_same || drift.is_some()).then_some(staging);
        Ok(Fetched { staging, installed, signature: claim, drift })
    }

    fn stage_download(
        &self,
        assignment: &Assignment,
        archive: &[u8],
    ) -> Result<Staging, Vec<Finding>> {
        let source = Path::new(assignment.url());
        let refused = |error: PackageError| vec![disk::at(source, error)];
        let package = Package::from_zip(archive, self.loader.package_limits).map_err(refused)?;
        let staging = self.home().stage(&DEPLOYED).map_err(disk_failure)?;
        package.write_to(staging.path()).map_err(refused)?;

        let survey = Survey::of(&self.loader, &[disk::deployed_root(source, staging.path())]);
        let (sound, mut broken): (Vec<&Candidate>, Vec<_>) =
            survey.candidates.iter().map(AsRef::as_ref).partition(|it| it.loaded().is_some());
        // A side plugin for a newer release must not hold every older one back for good.
        broken.retain(|candidate| {
            let is_side_plugin = !sound.is_empty()
                && !candidate.place.folder.is_empty()
                && candidate.claimed_id != Some(assignment.id());
            !(is_side_plugin && candidate.findings.iter().any(|it| it.code == codes::UNKNOWN_TYPE))
        });
        if broken.is_empty() && survey.unreadable.is_empty() {
            return match self.is_mixed_up(assignment.id(), &survey) {
                true => Err(vec![disk::at(source, mixed_up(assignment.id()))]),
                false => Ok(staging),
            };
        }
        let findings = broken.iter().flat_map(|it| &it.findings).chain(&survey.findings);
        Err(findings.filter(|finding| finding.is_error()).cloned().collect())
    }

    /// Whether `download` would take the assigned plugin away, as one that was uploaded under the
    /// wrong name does. Some servers have always used other IDs than their plugins, and may go on.
    fn is_mixed_up(&self, id: Id, download: &Survey) -> bool {
        let has_plugin = |it: &Survey| it.candidates.iter().any(|it| it.claimed_id == Some(id));
        let installed = self.deployed_path(id);
        !has_plugin(download)
            && has_plugin(&Survey::of(&self.loader, &[disk::deployed_root(&installed, &installed)]))
    }
}

fn mixed_up(id: Id) -> Finding {
    let message = format!("the archive lacks the plugin {id}, which the installed version has");
    Finding::error(codes::SYNC_FAILED, message)
        .with_help("upload that plugin's archive, or assign the other plugin under its own `ID`")
}
