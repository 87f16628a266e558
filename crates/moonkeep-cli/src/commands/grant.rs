//! `plugin grant` and `plugin revoke`.

use std::collections::BTreeSet;
use std::fmt::{self, Write as _};

use anyhow::Result;
use moonkeep_contract::Id;
use moonkeep_host::{Error, Grants, Host, Plugin};

use crate::context::Context;
use crate::output;

/// Let a plugin do what it asks for
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin grant Weather net:api.example.org")]
pub(crate) struct Grant {
    #[command(flatten)]
    which: Which,
}

/// Take permissions back from a plugin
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
    /// As in the plugin's PERMISSIONS, or a narrower one
    #[arg(value_name = "PERMISSION", required = true)]
    permissions: Vec<String>,
}

impl Grant {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        self.which.change(context, Host::grant)?;
        #[cfg(feature = "tools")]
        for permission in self.which.permissions.iter().filter_map(|it| it.parse().ok()) {
            match permission {
                moonkeep_tools::Permission::Read(None) => {
                    output::note("a tool's `read` opens nothing by itself; grant `read:FOLDER`");
                }
                moonkeep_tools::Permission::Read(Some(folder))
                    if !folder.resolve().is_some_and(|it| it.is_dir()) =>
                {
                    output::note(&format!("there is no folder {folder} now"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Revoke {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        self.which.change(context, Host::revoke)
    }
}

impl Which {
    fn change(
        &self,
        context: &Context,
        change: fn(&Host, Id, &[String]) -> Result<Grants, Error>,
    ) -> Result<()> {
        let host = context.open()?;
        let grants = change(&host, host.find_plugin(&self.plugin)?, &self.permissions)?;
        context.emit(&grants, |out| {
            writeln!(out, "The plugin's permissions are now:")?;
            if grants == Grants::default() {
                writeln!(out, "  none")
            } else {
                write_grants(out, [&grants.held, &grants.ungranted, &grants.forbidden])
            }
        })
    }
}

/// Writes what is held, what is not granted, and what is forbidden.
pub(super) fn write_grants(
    out: &mut String,
    sets: [&BTreeSet<impl fmt::Display>; 3],
) -> fmt::Result {
    let lines = ["holds", "not granted", "not allowed here"].into_iter().zip(sets);
    let mut lines = lines.filter(|(_, permissions)| !permissions.is_empty());
    lines.try_for_each(|(label, permissions)| writeln!(out, "  {label}: {}", spaced(permissions)))
}

/// Tells what a plugin that is being installed asks for. Installing grants nothing.
pub(super) fn note_requests(context: &Context, plugin: &Plugin) {
    let declared = plugin.permissions().map(|it| if it == "read" { "read:FOLDER" } else { it });
    let (program, declared) = (context.program(), spaced(declared));
    if let Some(id) = plugin.id.filter(|_| !declared.is_empty()) {
        output::note(&format!(
            "it asks for permissions; give any that it lacks with `{program} plugin grant {id} {declared}`"
        ));
    }
}

fn spaced(permissions: impl IntoIterator<Item: fmt::Display>) -> String {
    permissions.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join(" ")
}
