use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_value::Severity;

use crate::context::Context;
use crate::render;

/// Judge plugins together, as if they were deployed, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep check base departments/research --strict")]
pub(crate) struct Check {
    /// Plugin folders, or trees of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

impl Check {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let check = context.checker().check(&self.paths);
        context.emit(&check, |out| {
            render::findings(out, &check.findings)?;
            let (plugins, target) =
                (render::count(check.plugins.len(), "plugin"), context.target());
            writeln!(
                out,
                "Checked {plugins} for target {target}: {}.",
                render::tally(&check.findings)
            )
        })?;
        let bar = if self.strict { Severity::Warning } else { Severity::Error };
        let fails = check.findings.iter().any(|finding| finding.severity >= bar);
        Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
