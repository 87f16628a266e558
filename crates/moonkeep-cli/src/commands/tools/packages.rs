//! Telling the user which Python packages the tools lack.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use moonkeep_contract::Id;
use moonkeep_host::{Host, Plugin};
use moonkeep_tools::Toolbox;

use crate::context::Context;
use crate::output;

/// Notes how to install what is missing, and returns that for each plugin.
pub(super) fn note_missing(toolbox: &Toolbox, plugins: &[Plugin]) -> BTreeMap<Id, Vec<String>> {
    let missing = toolbox.missing_packages(plugins).unwrap_or_else(|error| {
        output::note(&format!("the Python packages cannot be checked: {error}"));
        BTreeMap::new()
    });
    for plugin in plugins {
        let packages = plugin.id.and_then(|id| missing.get(&id)).filter(|it| !it.is_empty());
        if let Some(packages) = packages {
            let quoted = Vec::from_iter(packages.iter().map(|it| format!("\"{it}\""))).join(" ");
            output::note(&format!(
                "{:?} lacks Python packages; run `\"{}\" -m pip install {quoted}`, or name an \
                 environment that has them with `--python`",
                plugin.name.as_deref().unwrap_or_default(),
                toolbox.python().unwrap_or_default().display(),
            ));
        }
    }
    missing
}

/// The same for a plugin that has just been installed.
pub(crate) fn note_needs(context: &Context, host: &Arc<Host>, plugin: &Plugin) -> Result<()> {
    if moonkeep_tools::is_registered(context.catalog()) {
        let installed = Vec::from_iter(plugin.id.and_then(|id| host.plugin(id).ok()));
        note_missing(&super::toolbox(context, Arc::clone(host))?, &installed);
    }
    Ok(())
}
