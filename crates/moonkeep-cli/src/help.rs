//! Fits the help to one app: its name, its tables and releases, and the commands it has a use for.

use clap::Arg;
use moonkeep_host::Catalog;

use crate::App;
use crate::commands::Command;

/// How each example starts in the declarations of the commands.
const EXAMPLE: &str = "\n  moonkeep ";

pub(crate) fn adapt(parser: clap::Command, app: &App) -> clap::Command {
    Command::unbound(&app.catalog).fold(describe(parser, app), hide)
}

/// The values that the catalog has for an argument. They are suggestions: the libraries judge what
/// is given, and also take a former name or another letter case.
pub(crate) fn choices(argument: &Arg, catalog: &Catalog) -> Vec<String> {
    match argument.get_id().as_str() {
        "table" => catalog.object_types().iter().map(|it| it.table().to_owned()).collect(),
        "target" => catalog.targets().map(|it| it.to_string()).collect(),
        _ => Vec::new(),
    }
}

fn describe(mut command: clap::Command, app: &App) -> clap::Command {
    if let Some(examples) = command.get_after_help() {
        let examples = examples.to_string().replace(EXAMPLE, &format!("\n  {} ", app.name));
        command = command.after_help(examples);
    }
    let name_choices = |argument: Arg| match (argument.get_help(), choices(&argument, &app.catalog))
    {
        (Some(help), choices) if !choices.is_empty() => {
            let help = format!("{help} [possible values: {}]", choices.join(", "));
            argument.help(help)
        }
        _ => argument,
    };
    command.mut_args(name_choices).mut_subcommands(|it| describe(it, app))
}

/// Leaves a command such as `plugin grant` out of the help.
fn hide(parser: clap::Command, words: &str) -> clap::Command {
    match words.split_once(' ') {
        Some((first, rest)) => parser.mut_subcommand(first, |command| hide(command, rest)),
        None => parser.mut_subcommand(words, |command| command.hide(true)),
    }
}
