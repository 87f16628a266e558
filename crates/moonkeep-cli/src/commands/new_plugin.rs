//! `plugin new`.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;

use crate::context::Context;
use crate::render;

/// Start a plugin, with its editor set-up and commented examples
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin new CONFIGURATION base")]
pub(crate) struct New {
    /// Its type, such as CONFIGURATION
    #[arg(value_name = "TYPE")]
    plugin_type: String,
    /// Its folder, which also gives it its name
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl New {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let plugin =
            context.catalog().new_plugin(&self.plugin_type, context.target(), &self.folder)?;
        #[cfg(feature = "tools")]
        let plugin = super::tools::test::add_first_test(plugin, &self.folder)?;
        context.emit(&plugin, |out| {
            let path = |file: &String| render::path(&self.folder.join(file));
            plugin.files.iter().try_for_each(|file| writeln!(out, "Wrote {}", path(file)))?;
            let (id, program) = (plugin.id, context.program());
            writeln!(out, "Its ID is {id}. Edit it, then run `{program} check` on its folder.")
        })
    }
}
