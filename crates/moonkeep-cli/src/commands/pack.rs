//! `plugin pack` and `plugin hash`.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::{Result, bail};
use moonkeep_host::{Packed, codes};
use moonkeep_plugins::SignedArchive;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::failure::Refusal;
use crate::{output, render};

/// Check a plugin, and make the archive that a configuration server hands out
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep plugin pack base --output /var/www/configs\n  \
                        moonkeep plugin pack base legal --output /var/www/configs --sign it.key\n  \
                        moonkeep plugin pack --installed Deutsch --output german.mwplugin")]
pub(crate) struct Pack {
    /// The plugin's folder, which may hold further plugins. Each folder gets an archive of its own
    #[arg(required_unless_present = "installed")]
    path: Vec<PathBuf>,
    /// Pack the plugin of your home that has this ID or name, to share it
    #[arg(long, value_name = "ID", conflicts_with = "path")]
    installed: Option<String>,
    /// The folder that gets ID.zip, or a file that ends in .zip or .mwplugin
    #[arg(long, short, value_name = "PATH", default_value = ".")]
    output: PathBuf,
    /// Sign each archive with the secret key in this file
    #[arg(long, value_name = "FILE")]
    sign: Option<PathBuf>,
}

/// An archive that has been written.
#[derive(Serialize, JsonSchema)]
pub(crate) struct PackedArchive {
    #[serde(flatten)]
    packed: Packed,
    /// Its signature, if that was asked for.
    signed: Option<SignedArchive>,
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
        let sources = match &self.installed {
            Some(wanted) => {
                let host = context.open()?;
                vec![host.shareable_plugin(host.find_plugin(wanted)?)?]
            }
            None => self.path,
        };
        // First, so that a wrong key or password leaves no archive without its signature.
        let key = self.sign.as_deref().map(super::sign::open_key).transpose()?;
        let mut archives = Vec::new();
        for mut packed in context.checker().pack_all(&sources, &self.output)? {
            let signed = key.as_ref().map(|key| key.sign(&packed.archive)).transpose()?;
            if let Some(signed) = &signed {
                packed.check.findings.retain(|it| it.code != codes::STALE_SIGNATURE);
                output::warn(&signed.findings);
            }
            output::warn(&packed.check.findings);
            archives.push(PackedArchive { packed, signed });
        }
        let text = |out: &mut String| archives.iter().try_for_each(|it| it.write(out, context));
        match archives.as_slice() {
            [only] => context.emit(only, text),
            _ => context.emit(&archives, text),
        }
    }
}

impl PackedArchive {
    fn write(&self, out: &mut String, context: &Context) -> std::fmt::Result {
        let plugins = render::count(self.packed.check.plugins.len(), "plugin");
        let (target, archive) = (context.target(), render::path(&self.packed.archive));
        writeln!(out, "Packed {plugins} for target {target} into {archive}")?;
        self.signed.iter().try_for_each(|signed| render::signed(out, signed))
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
