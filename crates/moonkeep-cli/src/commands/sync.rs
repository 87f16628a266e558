use std::fmt::Write as _;
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_plugins::{DeploymentNames, Environment};

use crate::context::Context;
use crate::{output, render};

/// Download the configurations that this machine is assigned, and withdraw the others
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep sync")]
pub(crate) struct Sync;

impl Sync {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let host = context.host_builder()?.open()?;
        output::warn(&host.home_findings());
        let synced = host.sync()?;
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
