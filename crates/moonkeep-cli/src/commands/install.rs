//! `plugin install`.

use std::fmt::{self, Write as _};
use std::path::PathBuf;

use anyhow::Result;
use moonkeep_host::InstallPreview;

use crate::context::Context;
use crate::output;
use crate::render::{self, Plain, Tense};

/// Install a plugin for yourself, or update one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin install german.mwplugin")]
pub(crate) struct Install {
    /// An archive or a folder with one plugin
    path: PathBuf,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Install {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = std::sync::Arc::new(context.open()?);
        let installation = host.prepare_install(&self.path)?;
        let mut result = installation.preview().clone();
        output::warn(&result.findings);
        super::grant::note_requests(context, &result.plugin);
        let mut preview = String::new();
        describe(&mut preview, &result, Tense::Planned)?;
        context.confirm(self.yes, &preview, "Install it?")?;
        result.changes = installation.commit()?.changes;
        #[cfg(feature = "tools")]
        super::tools::packages::note_needs(context, &host, &result.plugin)?;
        context.emit(&result, |out| describe(out, &result, Tense::Applied))
    }
}

fn describe(out: &mut String, install: &InstallPreview, tense: Tense) -> fmt::Result {
    let verb = match tense {
        Tense::Planned => "This installs",
        Tense::Applied => "Installed",
    };
    let plugin = &install.plugin;
    let plugin_type = Plain(plugin.plugin_type.as_deref().unwrap_or_default());
    write!(out, "{verb} the {plugin_type} plugin {}", render::plugin_title(plugin))?;
    match install.old_version {
        Some(old) => write!(out, ", in place of {old}")?,
        None if install.is_update => write!(out, ", in place of a broken version")?,
        None => {}
    }
    writeln!(out, ".\n  folder: {}", render::path(&plugin.folder))?;
    writeln!(out, "  state: {}", render::plugin_state(plugin))?;
    render::changes_if_any(out, &install.changes, tense)
}
