use std::fmt::Write as _;
use std::process::ExitCode;

use anyhow::Result;

use crate::context::Context;
use crate::render::{self, Tense};

/// Reconcile the home with its plugins, and show what changed. Plugins that hung are run again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep apply")]
pub(crate) struct Apply;

impl Apply {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let report = context.host_builder()?.build()?.retry()?;
        context.emit(&report, |out| {
            render::findings(out, &report.findings)?;
            render::report(out, &report, Tense::Applied)?;
            writeln!(out, " {}.", render::tally(&report.findings))
        })?;
        Ok(super::verdict(&report.findings))
    }
}
