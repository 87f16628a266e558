//! From an assignment to a staged folder that has loaded. Nothing here needs the home's lock.

use std::path::Path;

use moonkeep_contract::Id;
use moonkeep_plugins::deployed::Installed;
use moonkeep_plugins::{Assignment, Client, Package, PackageError, PluginHash, Revision, disk};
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
    pub(super) revision: Revision,
    pub(super) code: String,
}

impl Host {
    pub(super) fn fetch(
        &self,
        client: &Client,
        assignment: &Assignment,
        installed: Option<&Installed>,
    ) -> Result<Fetched, Vec<Finding>> {
        // A folder that was edited or deleted is no longer what the server sent.
        let code = code_in(&self.deployed_path(assignment.id()));
        let intact = installed.filter(|it| it.code == code).map(|it| &it.revision);
        let download = client.download(assignment, intact).map_err(|error| vec![error.into()])?;
        let staging =
            download.archive.map(|it| self.stage_download(assignment, &it)).transpose()?;
        let code = staging.as_ref().map_or(code, |staging| code_in(staging.path()));
        Ok(Fetched { staging, revision: download.revision, code })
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

/// Empty if there is no folder, or it cannot be read.
fn code_in(folder: &Path) -> String {
    PluginHash::of_folder(folder).map(|hash| hash.to_string()).unwrap_or_default()
}
