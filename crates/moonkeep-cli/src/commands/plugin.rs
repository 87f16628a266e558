use std::process::ExitCode;

use anyhow::Result;

use super::{install, pack, remove, sign, switch};
use crate::context::Context;
use crate::render;

/// Start, test, pack, sign, install and switch plugins
#[derive(clap::Subcommand)]
pub(crate) enum Plugin {
    New(super::new_plugin::New),
    #[cfg(feature = "tools")]
    Test(super::tools::test::Test),
    /// List the plugins of the home
    #[command(after_help = "Example:\n  moonkeep plugin list")]
    List,
    Install(install::Install),
    Remove(remove::Remove),
    Enable(switch::Enable),
    Disable(switch::Disable),
    Grant(super::grant::Grant),
    Revoke(super::grant::Revoke),
    Pack(pack::Pack),
    Hash(pack::Hash),
    Keygen(sign::Keygen),
    Sign(sign::Sign),
}

impl Plugin {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let done = match self {
            #[cfg(feature = "tools")]
            Self::Test(command) => return command.run(context),
            Self::New(command) => command.run(context),
            Self::List => {
                let plugins = context.open()?.plugins();
                context.emit(&plugins, |out| render::plugins(out, &plugins))
            }
            Self::Install(command) => command.run(context),
            Self::Remove(command) => command.run(context),
            Self::Enable(command) => command.run(context),
            Self::Disable(command) => command.run(context),
            Self::Grant(command) => command.run(context),
            Self::Revoke(command) => command.run(context),
            Self::Pack(command) => command.run(context),
            Self::Hash(command) => command.run(context),
            Self::Keygen(command) => command.run(context),
            Self::Sign(command) => command.run(context),
        };
        done.map(super::done)
    }
}
