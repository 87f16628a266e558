use std::fmt::Write as _;
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_host::codes;
use moonkeep_plugins::{DeploymentNames, Environment};

use crate::context::Context;
use crate::{output, render};

/// Download the configurations that this machine is assigned, and withdraw the others
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep sync")]
pub(crate) struct Sync {
    /// Also exit with 1 if a configuration is installed, but has invalid entries
    #[arg(long)]
    strict: bool,
}

impl Sync {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let host = context.host_builder()?.open()?;
        // The sync names what it repairs.
        let mut of_home = host.home_findings();
        of_home.retain(|finding| finding.code != codes::MODIFIED);
        output::warn(&of_home);
        let mut synced = host.sync()?;
        if self.strict {
            let plugins = synced.configurations.iter().flat_map(|it| host.deployed_plugins(it.id));
            synced.findings.extend(plugins.flat_map(|it| it.findings).filter(|it| it.is_error()));
        }
        context.emit(&synced, |out| {
            render::synced(out, &synced, &host.plugins())?;
            if synced.configurations.is_empty() {
                out.push_str("No configuration is assigned to this machine.\n");
                let names = context.catalog().role::<DeploymentNames>();
                let folders = names.map(|it| it.policy_folders(&Environment::current()));
                for folder in folders.into_iter().flatten() {
                    writeln!(out, "Policy files are read from {}", render::path(&folder))?;
                }
            }
            render::changes_if_any(out, &synced.changes, render::Tense::Applied)
        })?;
        context.note_faulty_plugins(&host);
        Ok(super::verdict(&synced.findings))
    }
}
