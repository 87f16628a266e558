use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_value::Severity;

use crate::context::Context;
use crate::render;

/// Judge plugins together, as if they were deployed, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep check base departments/research\n  \
                        moonkeep check base --each departments/* --strict --format github")]
pub(crate) struct Check {
    /// Plugin folders, trees of them, or archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Judge each of these alone beside the PATHs, as the devices that get it would
    #[arg(long, value_name = "PATH", num_args = 1..)]
    each: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Fail unless every encrypted value decrypts with the organization's secret
    #[arg(long)]
    decrypt: bool,
    /// How to show the findings
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    /// With excerpts, for a terminal
    #[default]
    Text,
    /// As annotations, for GitHub Actions
    Github,
}

impl Check {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let check =
            context.checker().demand_decryption(self.decrypt).check_each(&self.paths, &self.each);
        context.emit(&check, |out| {
            match self.format {
                Format::Text => render::findings(out, &check.findings)?,
                Format::Github => render::github::annotations(out, &check.findings)?,
            }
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
