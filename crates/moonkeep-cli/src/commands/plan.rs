use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_host::Scenario;

use crate::context::Context;
use crate::render;

/// Show what `apply` would change, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep plan --with next/base --without \"Research\"\n  \
                        moonkeep plan --from main/plugins --to branch/plugins --format markdown")]
pub(crate) struct Plan {
    /// Count these plugins as deployed, each in place of any with its ID
    #[arg(long, value_name = "PATH", num_args = 1..)]
    with: Vec<PathBuf>,
    /// Count the plugin with this ID or name as gone
    #[arg(long, value_name = "ID")]
    without: Vec<String>,
    /// Start from these plugins, and use no home
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "to", conflicts_with_all = ["with", "without"])]
    from: Vec<PathBuf>,
    /// The plugins that replace those of --from
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "from")]
    to: Vec<PathBuf>,
    /// How to show the plan
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For a comment on a pull request
    Markdown,
}

impl Plan {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let report = if self.from.is_empty() {
            let scenario = Scenario::default().target(context.target());
            let scenario = self.with.into_iter().fold(scenario, Scenario::with);
            let scenario = self.without.into_iter().fold(scenario, Scenario::without);
            context.host_builder()?.build()?.plan(&scenario)?
        } else {
            context.checker().compare(&self.from, &self.to)
        };
        context.emit(&report, |out| {
            if self.format == Format::Markdown {
                let sides = [&*self.from, &self.to];
                return render::markdown::plan(out, &report, sides, context.target());
            }
            render::findings(out, &report.findings)?;
            render::report(out, &report, render::Tense::Planned)?;
            writeln!(out, " {} for target {}.", render::tally(&report.findings), context.target())
        })?;
        Ok(super::verdict(&report.findings))
    }
}
