//! The commands for tool plugins, and the options that they share.

pub(crate) mod mcp;
pub(super) mod packages;
pub(crate) mod signals;
pub(super) mod storage;
pub(crate) mod test;
pub(crate) mod tool;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use moonkeep_guard::Provider;
use moonkeep_host::{Checker, Host};
use moonkeep_tools::{Conversation, Permission, Toolbox};

use crate::context::Context;
use crate::output;

/// Who gets the results.
#[derive(Clone, clap::Args)]
pub(crate) struct Recipient {
    /// The ID or name of the provider whose model gets the results [default: an unknown one]
    #[arg(long, value_name = "ID")]
    provider: Option<String>,
}

/// Plugins that are being written.
#[derive(Clone, clap::Args)]
pub(crate) struct Trial {
    /// Also serve the tool plugin in this folder, without installing it. Can be repeated
    #[arg(long, value_name = "DIR")]
    plugin: Vec<PathBuf>,
    /// Give those plugins a permission that they ask for, for this run
    #[arg(long, value_name = "PERMISSION", requires = "plugin", value_delimiter = ',')]
    allow: Vec<Permission>,
}

impl Recipient {
    /// Says how to name a provider, if a tool is held back because none is named.
    fn explain<'a>(&self, mut codes: impl Iterator<Item = &'a str>) {
        if self.provider.is_none() && codes.any(|code| code == "PROVIDER_CONFIDENCE_TOO_LOW") {
            output::note("the provider counts as unknown; name yours with `--provider`");
        }
    }

    fn conversation(&self) -> Conversation {
        match &self.provider {
            Some(provider) => Conversation::with_configured(provider),
            None => Conversation::new(Provider::unknown()),
        }
    }
}

impl Trial {
    /// The home's tools, with those of these plugins.
    fn open(&self, context: &Context) -> Result<Toolbox> {
        let toolbox = toolbox(context, context.open()?)?;
        self.load(&toolbox, &context.checker())?;
        Ok(toolbox)
    }

    fn load(&self, toolbox: &Toolbox, checker: &Checker) -> Result<()> {
        if !self.plugin.is_empty() {
            let allowed = self.allow.iter().cloned().collect();
            output::warn(&toolbox.try_folders(checker, &self.plugin, &allowed)?);
        }
        Ok(())
    }
}

/// Every command's toolbox is made here.
pub(crate) fn toolbox(context: &Context, host: impl Into<Arc<Host>>) -> Result<Toolbox> {
    ensure!(
        moonkeep_tools::is_registered(context.catalog()),
        "{} has no tool plugins",
        context.catalog().name()
    );
    let toolbox = Toolbox::new(host).with_grant_hint(|plugin, missing| match plugin {
        Some(plugin) => format!("the user can give it with `plugin grant {plugin} {missing}`"),
        None => format!("the user can give it with `--allow {missing}`"),
    });
    #[cfg(feature = "knowledge")]
    let toolbox = match moonkeep_tools::knowledge::is_registered(context.catalog()) {
        true => super::knowledge::search().equip(toolbox),
        false => toolbox,
    };
    let toolbox = context.python()?.into_iter().fold(toolbox, Toolbox::with_python);
    Ok(std::env::current_dir().into_iter().fold(toolbox, Toolbox::with_working_directory))
}

/// The cause and the remedy as one text.
fn explain(error: &moonkeep_tools::Error) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"))
}
