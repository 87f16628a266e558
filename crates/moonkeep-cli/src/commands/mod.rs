//! The commands, one file for each or for a few that belong together.

#[cfg(feature = "ai-studio")]
mod adopt;
mod apply;
#[cfg(feature = "ai-studio")]
pub(crate) mod assistant;
mod backup;
mod check;
mod completions;
pub(crate) mod contract;
pub(crate) mod explain;
mod fleet;
mod grant;
mod info;
mod install;
#[cfg(feature = "knowledge")]
pub(crate) mod knowledge;
mod new_plugin;
mod object;
pub(crate) mod pack;
mod plan;
mod plugin;
mod remove;
mod report;
mod rotate;
pub(crate) mod secret;
mod settings;
mod share;
mod sign;
pub(crate) mod status;
mod switch;
mod sync;
#[cfg(feature = "tools")]
pub(crate) mod tools;
pub(crate) mod watch;

use std::process::ExitCode;

use anyhow::Result;
use moonkeep_host::Catalog;
use moonkeep_plugins::DeploymentNames;
use moonkeep_value::Finding;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Check(check::Check),
    Plan(plan::Plan),
    Apply(apply::Apply),
    Status(status::Status),
    Sync(sync::Sync),
    Watch(watch::Watch),
    Report(report::Report),
    Fleet(fleet::Fleet),
    #[cfg(feature = "ui")]
    Ui(crate::ui::Ui),
    Backup(backup::Backup),
    Restore(backup::Restore),

    Explain(explain::Explain),
    Get(settings::Get),
    Set(settings::Set),
    Reset(settings::Reset),

    #[command(subcommand)]
    #[command(after_help = "Example:\n  moonkeep object list PROFILES")]
    Object(object::Object),
    Export(share::Export),
    Import(share::Import),
    #[cfg(feature = "ai-studio")]
    Adopt(adopt::Adopt),
    #[command(subcommand)]
    #[command(after_help = "Example:\n  moonkeep secret list")]
    Secret(secret::Secret),
    #[command(subcommand)]
    #[command(after_help = "Example:\n  moonkeep info list")]
    Info(info::Info),
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  moonkeep plugin new CONFIGURATION base\n  moonkeep plugin list"
    )]
    Plugin(plugin::Plugin),
    #[cfg(feature = "ai-studio")]
    #[command(subcommand)]
    #[command(after_help = "Example:\n  moonkeep assistant list")]
    Assistant(assistant::Assistant),
    #[cfg(feature = "tools")]
    #[command(subcommand)]
    #[command(after_help = "Example:\n  moonkeep tool list")]
    Tool(tools::tool::Tool),
    #[cfg(feature = "tools")]
    Mcp(tools::mcp::Mcp),
    #[cfg(feature = "knowledge")]
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  moonkeep knowledge add handbook/\n  moonkeep knowledge search paid vacation"
    )]
    Knowledge(knowledge::Knowledge),
    #[command(subcommand)]
    #[command(after_help = "Example:\n  moonkeep contract schema --list")]
    Contract(contract::Contract),
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Check(command) => command.run(context),
            Self::Plan(command) => command.run(context),
            Self::Apply(command) => command.run(context),
            Self::Status(command) => command.run(context).map(done),
            Self::Sync(command) => command.run(context),
            Self::Watch(command) => command.run(context).map(done),
            Self::Report(command) => command.run(context),
            Self::Fleet(command) => command.run(context),
            #[cfg(feature = "ui")]
            Self::Ui(command) => command.run(context).map(done),
            Self::Backup(command) => command.run(context).map(done),
            Self::Restore(command) => command.run(context).map(done),

            Self::Explain(command) => command.run(context).map(done),
            Self::Get(command) => command.run(context).map(done),
            Self::Set(command) => command.run(context).map(done),
            Self::Reset(command) => command.run(context).map(done),

            Self::Object(command) => command.run(context).map(done),
            Self::Export(command) => command.run(context).map(done),
            Self::Import(command) => command.run(context),
            #[cfg(feature = "ai-studio")]
            Self::Adopt(command) => command.run(context).map(done),
            #[cfg(feature = "ai-studio")]
            Self::Assistant(command) => command.run(context),
            Self::Secret(command) => command.run(context).map(done),
            Self::Info(command) => command.run(context).map(done),
            Self::Plugin(command) => command.run(context),
            #[cfg(feature = "tools")]
            Self::Tool(command) => command.run(context).map(done),
            #[cfg(feature = "tools")]
            Self::Mcp(command) => command.run(context).map(done),
            #[cfg(feature = "knowledge")]
            Self::Knowledge(command) => command.run(context).map(done),
            Self::Contract(command) => command.run(context).map(done),
            Self::Completions(command) => command.run(context).map(done),
        }
    }

    /// Whether `--format` asks for something other than text.
    pub(crate) fn names_a_format(&self) -> bool {
        match self {
            Self::Check(command) => command.format != check::Format::Text,
            Self::Plan(command) => command.format != plan::Format::Text,
            _ => false,
        }
    }

    /// The commands that have nothing to work on in this catalog, and are left out of the help.
    pub(crate) fn unbound(catalog: &Catalog) -> impl Iterator<Item = &'static str> {
        let needs = [
            ("sync", catalog.role::<DeploymentNames>().is_some()),
            ("plugin keygen", catalog.role::<DeploymentNames>().is_some()),
            ("plugin sign", catalog.role::<DeploymentNames>().is_some()),
            ("object", !catalog.object_types().is_empty()),
            ("export", !catalog.object_types().is_empty()),
            (
                "import",
                catalog
                    .object_types()
                    .iter()
                    .any(|it| it.import_rule() != moonkeep_objects::Import::Never),
            ),
            #[cfg(feature = "ai-studio")]
            ("adopt", moonkeep_ai_studio::is_registered(catalog)),
            #[cfg(feature = "ai-studio")]
            ("assistant", moonkeep_ai_studio::is_registered(catalog)),
            ("secret", catalog.has_secrets()),
            ("info", !catalog.live_types().is_empty()),
            #[cfg(feature = "tools")]
            ("tool", moonkeep_tools::is_registered(catalog)),
            #[cfg(feature = "tools")]
            ("mcp", moonkeep_tools::is_registered(catalog)),
            #[cfg(feature = "tools")]
            ("plugin test", moonkeep_tools::is_registered(catalog)),
            ("plugin grant", catalog.has_permissions()),
            ("plugin revoke", catalog.has_permissions()),
            #[cfg(feature = "knowledge")]
            ("knowledge", moonkeep_tools::knowledge::is_registered(catalog)),
        ];
        needs.into_iter().filter(|(_, is_bound)| !is_bound).map(|(name, _)| name)
    }
}

fn done((): ()) -> ExitCode {
    ExitCode::SUCCESS
}

/// How a command ends that judges plugins.
fn verdict(findings: &[Finding]) -> ExitCode {
    if findings.iter().any(Finding::is_error) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
