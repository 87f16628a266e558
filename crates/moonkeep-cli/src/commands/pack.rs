//! `plugin pack` and `plugin hash`.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::context::Context;
use crate::failure::Refusal;
use crate::{output, render};

/// Check a plugin, and make the archive that a configuration server hands out
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep plugin pack base --output /var/www/configs\n  \
                        moonkeep plugin pack --installed Deutsch --output german.mwplugin")]
pub(crate) struct Pack {
    /// The plugin's folder, which may hold further plugins
    #[arg(required_unless_present = "installed")]
    path: Option<PathBuf>,
    /// Pack the plugin of your home that has this ID or name, to share it
    #[arg(long, value_name = "ID", conflicts_with = "path")]
    installed: Option<String>,
    /// The folder that gets ID.zip, or a file that ends in .zip or .mwplugin
    #[arg(long, short, value_name = "PATH", default_value = ".")]
    output: PathBuf,
}

/// Show the hash by which an organization approves a plugin's code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin hash translator --snippet")]
pub(crate) struct Hash {
    /// The plugin's folder or archive
    path: PathBuf,
    /// Show the Lua that approves it in a configuration
    #[arg(long)]
    snippet: bool,
}

impl Pack {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let source = match &self.installed {
            Some(wanted) => {
                let host = context.open()?;
                host.shareable_plugin(host.find_plugin(wanted)?)?
            }
            None => self.path.unwrap_or_default(),
        };
        let packed = context.checker().pack(&source, &self.output)?;
        output::warn(&packed.check.findings);
        context.emit(&packed, |out| {
            let plugins = render::count(packed.check.plugins.len(), "plugin");
            let (target, archive) = (context.target(), render::path(&packed.archive));
            writeln!(out, "Packed {plugins} for target {target} into {archive}")
        })
    }
}

impl Hash {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let hashed = context.checker().hash(&self.path)?;
        let text = match (self.snippet, &hashed.snippet) {
            (false, _) => hashed.hash.as_str(),
            (true, Some(snippet)) => snippet.trim_end(),
            (true, None) => bail!(Refusal::new(
                format!("{} has no approvals", context.catalog().name()),
                "leave out `--snippet`"
            )),
        };
        context.emit(&hashed, |out| writeln!(out, "{text}"))
    }
}
