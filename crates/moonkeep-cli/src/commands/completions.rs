use std::fmt::Write as _;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use moonkeep_host::Catalog;

use super::contract::Generated;
use crate::args::Args;
use crate::context::Context;
use crate::help;

/// The commands whose `KEY` is a setting of the catalog.
const TAKE_A_SETTING: [&str; 4] = ["get", "set", "reset", "explain"];

/// Print the script with which a shell completes commands, options, tables and settings
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep completions bash > completions.bash\n  \
                        moonkeep completions fish | source")]
pub(crate) struct Completions {
    /// The shell that reads it
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let catalog = context.catalog();
        let keys = catalog.settings().with_parts().map(|it| it.key().to_owned());
        let keys = PossibleValuesParser::new(keys);
        let mut offered = offered(&Args::parser(context.app()), catalog);
        for name in TAKE_A_SETTING {
            let offer = |key: clap::Arg| match key.get_id() == "key" {
                true => key.value_parser(keys.clone()),
                false => key,
            };
            offered = offered.mut_subcommand(name, |command| command.mut_args(offer));
        }
        let script = Generated { text: script(self.shell, offered, context.program())? };
        context.emit(&script, |out| out.write_str(&script.text))
    }
}

fn script(shell: Shell, mut command: clap::Command, program: &str) -> Result<String> {
    // With a hyphen in the name, `clap_complete`'s script for bash completes only the first word. It
    // needs the true name only at the end of the lines that register its function.
    let name = if shell == Shell::Bash { program.replace('-', "_") } else { program.to_owned() };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, &name, &mut script);
    Ok(String::from_utf8(script)?.replace(&format!(" {name}\n"), &format!(" {program}\n")))
}

/// A copy without what the help hides, which `clap_complete` would offer too.
fn offered(command: &clap::Command, catalog: &Catalog) -> clap::Command {
    let arguments =
        command.get_arguments().filter(|it| !it.is_hide_set()).map(|argument| match help::choices(
            argument, catalog,
        ) {
            choices if choices.is_empty() => argument.clone(),
            choices => argument.clone().value_parser(PossibleValuesParser::new(choices)),
        });
    let commands = command.get_subcommands().filter(|it| !it.is_hide_set());
    let mut copy = clap::Command::new(command.get_name().to_owned())
        .args(arguments)
        .subcommands(commands.map(|it| offered(it, catalog)));
    if let Some(about) = command.get_about() {
        copy = copy.about(about.clone());
    }
    if let Some(version) = command.get_version() {
        copy = copy.version(version.to_owned());
    }
    copy
}
