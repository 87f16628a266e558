//! The options that every command takes.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use moonkeep_contract::Target;

use crate::commands::Command;
use crate::{App, help};

/// Check, preview and apply the plugins that manage an app.
#[derive(Parser)]
#[command(
    after_help = "Examples:\n  moonkeep check base\n  moonkeep plan --with base\n  moonkeep status"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Options {
    /// The folder with settings.json and plugins/ [default: in the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Stop each Lua run after this many milliseconds [default: 5000]
    #[arg(long, global = true, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) time_limit: Option<u64>,
    /// The release of the app to judge for
    #[arg(long, global = true, value_name = "RELEASE", default_value_t)]
    pub(crate) target: Target,
    /// Where your secrets are kept
    #[arg(long, global = true, value_name = "STORE", default_value = "keyring")]
    pub(crate) secrets: SecretStore,
    /// The interpreter or virtual environment for tools' scripts [default: python3 on the PATH]
    #[cfg(feature = "tools")]
    #[arg(long, global = true, value_name = "PATH")]
    pub(crate) python: Option<PathBuf>,
    /// Show what plugins print
    #[arg(long, short, global = true)]
    pub(crate) verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum SecretStore {
    Keyring,
    File,
}

impl Args {
    /// The commands and options of this app's program.
    pub(crate) fn parser(app: &App) -> clap::Command {
        let mut parser = Self::command().name(app.name.clone()).bin_name(&app.name);
        if let Some(version) = &app.version {
            parser = parser.version(version.clone());
        }
        let with_variable = |option: clap::Arg| match option.get_id().as_str() {
            name @ ("home" | "target" | "secrets" | "python") => {
                let variable = app.variable(name);
                option.env(variable)
            }
            _ => option,
        };
        help::adapt(parser.mut_args(with_variable), app)
    }

    /// Parses this process's arguments. On wrong usage, it says so and exits.
    pub(crate) fn parse_for(app: &App) -> Self {
        let mut parser = Self::parser(app);
        let args = Self::from_arg_matches(&parser.get_matches_mut()).unwrap_or_else(|it| it.exit());

        // clap's `conflicts_with` misses a global option that stands before the command.
        if args.options.json && args.command.names_a_format() {
            let message = "`--json` and `--format` each choose the output; give one of them";
            parser.error(ErrorKind::ArgumentConflict, message).exit();
        }

        let target = args.options.target;
        if !app.catalog.targets().any(|known| known == target) {
            let known: Vec<String> = app.catalog.targets().map(|it| it.to_string()).collect();
            let message =
                format!("cannot judge for release {target}; choose {}", known.join(" or "));
            parser.error(ErrorKind::InvalidValue, message).exit();
        }
        args
    }
}
