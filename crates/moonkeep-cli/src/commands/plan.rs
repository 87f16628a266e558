use std::fmt::{self, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_host::{Report, Scenario};

use crate::context::Context;
use crate::render;

/// Show what `apply` would change, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep plan --with next/base --without \"Research\"\n  \
                        moonkeep plan --from main/plugins --to branch/plugins --format markdown\n  \
                        moonkeep plan --from before/base --to base --each departments/*")]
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
    /// Plan for each of these alone beside those, as for the devices that get it. A path on either
    /// side stands for its counterpart too
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "from")]
    each: Vec<PathBuf>,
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
        if !self.each.is_empty() {
            return self.run_each(context);
        }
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
            write(out, &report, context)
        })?;
        Ok(super::verdict(&report.findings))
    }

    fn run_each(self, context: &Context) -> Result<ExitCode> {
        let plans = context.checker().compare_each(&self.from, &self.to, &self.each);
        context.emit(&plans, |out| {
            if self.format == Format::Markdown {
                return render::markdown::plans(out, &plans, context.target());
            }
            plans.iter().enumerate().try_for_each(|(position, plan)| {
                let gap = if position == 0 { "" } else { "\n" };
                writeln!(
                    out,
                    "{gap}{0}For {1}:{0:#}",
                    render::style::BOLD,
                    render::path(&plan.path)
                )?;
                write(out, &plan.report, context)
            })
        })?;
        Ok(super::verdict(&Vec::from_iter(plans.into_iter().flat_map(|it| it.report.findings))))
    }
}

fn write(out: &mut String, report: &Report, context: &Context) -> fmt::Result {
    render::findings(out, &report.findings)?;
    render::report(out, report, render::Tense::Planned)?;
    writeln!(out, " {} for target {}.", render::tally(&report.findings), context.target())
}
