//! `plugin grant` and `plugin revoke`.

use std::fmt::{self, Write as _};

use anyhow::Result;
use moonkeep_contract::Id;
use moonkeep_host::Plugin;
use moonkeep_tools::{Error, Grants, Permission, ToolPlugin, Toolbox};

use crate::context::Context;
use crate::output;

/// Let a tool plugin do what it asks for
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin grant Weather net:api.example.org")]
pub(crate) struct Grant {
    #[command(flatten)]
    which: Which,
}

/// Take permissions back from a tool plugin
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin revoke Weather net:api.example.org")]
pub(crate) struct Revoke {
    #[command(flatten)]
    which: Which,
}

#[derive(clap::Args)]
struct Which {
    /// The plugin's ID or name
    #[arg(value_name = "ID")]
    plugin: String,
    /// rag, net:HOST, shell, shell:network, shell:unconfined, workdir or env:NAME
    #[arg(value_name = "PERMISSION", required = true)]
    permissions: Vec<Permission>,
}

impl Grant {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<()> {
        self.which.change(context, Toolbox::grant)
    }
}

impl Revoke {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<()> {
        self.which.change(context, Toolbox::revoke)
    }
}

impl Which {
    fn change(
        &self,
        context: &Context,
        change: fn(&Toolbox, Id, &[Permission]) -> Result<Grants, Error>,
    ) -> Result<()> {
        let toolbox = super::toolbox(context, context.open()?)?;
        let grants =
            change(&toolbox, toolbox.host().find_plugin(&self.plugin)?, &self.permissions)?;
        context.emit(&grants, |out| {
            writeln!(out, "The plugin's permissions are now:")?;
            if grants == Grants::default() {
                writeln!(out, "  none")
            } else {
                write_grants(out, &grants)
            }
        })
    }
}

pub(super) fn write_grants(out: &mut String, grants: &Grants) -> fmt::Result {
    let lines = [
        ("holds", &grants.held),
        ("not granted", &grants.ungranted),
        ("not allowed here", &grants.forbidden),
    ];
    let mut lines = lines.into_iter().filter(|(_, permissions)| !permissions.is_empty());
    lines.try_for_each(|(label, permissions)| writeln!(out, "  {label}: {}", spaced(permissions)))
}

/// Tells what a plugin that is being installed asks for. Installing grants nothing.
pub(in crate::commands) fn note_requests(context: &Context, plugin: &Plugin) {
    let declared = plugin.content::<ToolPlugin>().map(ToolPlugin::permissions);
    if let Some((id, declared)) = plugin.id.zip(declared).filter(|(_, it)| !it.is_empty()) {
        let (program, declared) = (context.program(), spaced(declared));
        output::note(&format!(
            "it asks for permissions; give any that it lacks with `{program} plugin grant {id} {declared}`"
        ));
    }
}

fn spaced<'a>(permissions: impl IntoIterator<Item = &'a Permission>) -> String {
    permissions.into_iter().map(Permission::to_string).collect::<Vec<_>>().join(" ")
}
