//! `plugin remove`.

use std::fmt::Write as _;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use moonkeep_contract::Id;
#[cfg(feature = "tools")]
use moonkeep_host::PluginType as _;
use moonkeep_host::codes::DATA_KEPT;
use moonkeep_host::{DataOwner, Host, Leftover, Plugin, Report};

use crate::context::Context;
use crate::failure::Refusal;
use crate::output;
use crate::render::{self, Tense};

/// Delete a plugin that you installed, or what a plugin that is gone has left behind
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep plugin remove Deutsch")]
pub(crate) struct Remove {
    /// The plugin's ID or name, or the folder of one that has neither
    #[arg(value_name = "ID")]
    plugin: String,
    /// First save a tool plugin's storage as JSON, in this new file
    #[cfg(feature = "tools")]
    #[arg(long, value_name = "FILE")]
    export: Option<std::path::PathBuf>,
    /// Clear the plugin's data without asking
    #[arg(long, short)]
    yes: bool,
}

impl Remove {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = Arc::new(context.open()?);
        let by_name = host.find_plugin(&self.plugin).and_then(|id| host.removable_plugin(id));
        let refusal = match by_name.or_else(|error| self.find_by_folder(&host).ok_or(error)) {
            Ok(plugin) => return self.remove(context, &host, &plugin),
            Err(refusal) => refusal,
        };
        // Only a plugin that is not there at all, or is the organization's, can mean its leftovers.
        let is_own = |id| {
            host.plugins().iter().any(|it| it.id == Some(id) && !it.authority.is_organization())
        };
        match host.find_leftovers(&self.plugin) {
            Ok(leftovers) if leftovers.iter().all(|it| !is_own(it.owner.id)) => {
                self.clear(context, &host, &leftovers)
            }
            Err(ambiguous @ moonkeep_host::Error::Ambiguous { .. }) => Err(ambiguous.into()),
            _ => Err(refusal.into()),
        }
    }

    fn find_by_folder(&self, host: &Host) -> Option<Plugin> {
        let wanted = std::path::absolute(Path::new(&self.plugin)).ok()?;
        host.plugins().into_iter().find(|plugin| plugin.folder == wanted && plugin.id.is_none())
    }

    fn remove(&self, context: &Context, host: &Arc<Host>, plugin: &Plugin) -> Result<()> {
        let report = match plugin.id {
            Some(id) => self.remove_with_data(context, host, id, plugin)?,
            None => host.remove_plugin_in(&plugin.folder)?,
        };
        context.emit(&report, |out| {
            writeln!(out, "Removed {}.", render::plugin_title(plugin))?;
            render::changes_if_any(out, &report.changes, Tense::Applied)
        })
    }

    fn remove_with_data(
        &self,
        context: &Context,
        host: &Arc<Host>,
        id: Id,
        plugin: &Plugin,
    ) -> Result<Report> {
        let owner = DataOwner::new(id, false);
        let data = host.data_of(owner);
        let valuables = match plugin.plugin_type.as_deref() {
            #[cfg(feature = "tools")]
            Some(moonkeep_tools::ToolPlugin::TYPE) => {
                super::tools::storage::valuables(context, host, id)
            }
            _ => (!data.is_empty()).then(|| data.join(", ")),
        };
        if let Some(valuables) = &valuables {
            let warning = format!("This clears the plugin's {valuables}.{}\n", self.how_to_keep());
            context.confirm(self.yes, &warning, "Remove it?")?;
        }
        self.export(context, host, id)?;
        let mut report = host.remove_plugin(id)?;
        host.clear_leftover(owner)?;
        report.findings.retain(|finding| finding.code != DATA_KEPT);
        if let Some(valuables) = valuables {
            output::note(&format!("its {valuables} are cleared"));
        }
        Ok(report)
    }

    fn clear(&self, context: &Context, host: &Arc<Host>, leftovers: &[Leftover]) -> Result<()> {
        let lines: String =
            leftovers.iter().map(|it| format!("  {}\n", render::leftover(it))).collect();
        let is_local = leftovers.iter().all(|it| !it.owner.organization);
        if self.exports() && !is_local {
            let cause = "`--export` saves only the storage of a plugin of your own";
            bail!(Refusal::new(cause, "make a backup instead, and leave the option out"));
        }
        let advice = if is_local { self.how_to_keep() } else { "" };
        let warning = format!("The plugin is gone. This deletes what it left.{advice}\n{lines}");
        context.confirm(self.yes, &warning, "Delete it?")?;
        for leftover in leftovers {
            self.export(context, host, leftover.owner.id)?;
            host.clear_leftover(leftover.owner)?;
        }
        context.emit(&Report::default(), |out| write!(out, "Deleted what was left by:\n{lines}"))
    }
}

#[cfg(feature = "tools")]
impl Remove {
    fn exports(&self) -> bool {
        self.export.is_some()
    }

    fn how_to_keep(&self) -> &'static str {
        if self.exports() { "" } else { " To keep its storage, add `--export FILE`." }
    }

    fn export(&self, context: &Context, host: &Arc<Host>, id: Id) -> Result<()> {
        self.export
            .iter()
            .try_for_each(|path| super::tools::storage::export(context, host, id, path))
    }
}

#[cfg(not(feature = "tools"))]
impl Remove {
    fn exports(&self) -> bool {
        false
    }

    fn how_to_keep(&self) -> &'static str {
        ""
    }

    fn export(&self, _: &Context, _: &Arc<Host>, _: Id) -> Result<()> {
        Ok(())
    }
}
