use anyhow::Result;

use crate::context::Context;
use crate::render;

/// Work with plugins
#[derive(clap::Subcommand)]
pub(crate) enum Plugin {
    /// List the plugins of the home
    #[command(after_help = "Example:\n  moonkeep plugin list")]
    List,
}

impl Plugin {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::List => {
                let plugins = context.open()?.plugins();
                context.emit(&plugins, |out| render::plugins(out, &plugins))
            }
        }
    }
}
