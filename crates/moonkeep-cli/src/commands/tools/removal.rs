//! What `plugin remove` does for a tool plugin.

use std::fs::File;
use std::io::Write as _;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use moonkeep_contract::Id;
use moonkeep_host::{Host, Plugin, PluginType as _, Report};
use moonkeep_tools::ToolPlugin;

use crate::context::Context;
use crate::output;

const DATA: &str = "storage, files, artifacts and documents";

#[derive(clap::Args)]
pub(crate) struct Removal {
    /// First save a tool plugin's storage as JSON, in this new file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Clear a tool plugin's storage, files and documents without asking
    #[arg(long, short)]
    yes: bool,
}

impl Removal {
    /// Removes the user's `plugin`, which has this ID.
    pub(in crate::commands) fn remove(
        &self,
        context: &Context,
        host: Host,
        id: Id,
        plugin: &Plugin,
    ) -> Result<Report> {
        if plugin.plugin_type.as_deref() != Some(ToolPlugin::TYPE) {
            return Ok(host.remove_plugin(id)?);
        }
        let toolbox = super::toolbox(context, Arc::new(host))?;
        let has_data = toolbox.has_data(id);
        if has_data {
            let mut warning = format!("This clears the plugin's {DATA}.");
            if self.export.is_none() {
                warning += " To keep its storage, add `--export FILE`.";
            }
            context.confirm(self.yes, &(warning + "\n"), "Remove it?")?;
        }
        if let Some(path) = &self.export {
            let json = serde_json::to_string_pretty(&toolbox.export_storage(id)?)?;
            File::create_new(path)
                .and_then(|mut file| writeln!(file, "{json}").and_then(|()| file.sync_all()))
                .with_context(|| {
                    format!("nothing was removed: cannot create {}", path.display())
                })?;
        }
        let report = toolbox.remove_plugin(id)?;
        if has_data && !toolbox.has_data(id) {
            output::note(&format!("its {DATA} are cleared"));
        }
        Ok(report)
    }
}
