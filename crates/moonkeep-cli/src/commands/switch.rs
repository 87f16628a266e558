//! `plugin enable` and `plugin disable`.

use std::fmt::Write as _;

use anyhow::Result;
use moonkeep_contract::Id;
use moonkeep_host::{Error, Host};

use crate::context::Context;
use crate::render;

/// Use a disabled plugin again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin enable Deutsch")]
pub(crate) struct Enable {
    /// The plugin's ID or name
    #[arg(value_name = "ID")]
    plugin: String,
}

/// Keep a plugin, but do not use it. Configurations cannot be disabled
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin disable Deutsch")]
pub(crate) struct Disable {
    /// The plugin's ID or name
    #[arg(value_name = "ID")]
    plugin: String,
}

impl Enable {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        switch(context, &self.plugin, Host::enable_plugin)
    }
}

impl Disable {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        switch(context, &self.plugin, Host::disable_plugin)
    }
}

fn switch(context: &Context, wanted: &str, flip: fn(&Host, Id) -> Result<(), Error>) -> Result<()> {
    let host = context.open()?;
    let id = host.find_plugin(wanted)?;
    flip(&host, id)?;
    let plugin = host.plugin(id)?;
    context.emit(&plugin, |out| {
        writeln!(out, "{}: {}.", render::plugin_title(&plugin), render::plugin_state(&plugin))
    })
}
