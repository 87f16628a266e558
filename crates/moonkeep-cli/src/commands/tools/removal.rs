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

#[derive(clap::Args)]
pub(crate) struct Removal {
    /// First save a tool plugin's storage as JSON, in this new file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Clear a tool plugin's storage and files without asking
    #[arg(long, short)]
    yes: bool,
}

impl Removal {
    /// Removes the plugin with this ID, which is `local` if the user has installed it.
    pub(in crate::commands) fn remove(
        &self,
        context: &Context,
        host: Host,
        id: Id,
        local: Option<&Plugin>,
    ) -> Result<Report> {
        if local.is_none_or(|it| it.plugin_type.as_deref() != Some(ToolPlugin::TYPE)) {
            return Ok(host.remove_plugin(id)?);
        }
        let toolbox = super::toolbox(context, Arc::new(host))?;
        if toolbox.has_data(id) {
            let mut warning = "This clears the plugin's storage, files and artifacts.".to_owned();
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
        let had_data = toolbox.has_data(id);
        let report = toolbox.remove_plugin(id)?;
        if had_data && !toolbox.has_data(id) {
            output::note("its storage, files and artifacts are cleared");
        }
        Ok(report)
    }
}
