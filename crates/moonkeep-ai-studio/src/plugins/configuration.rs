use moonkeep_contract::Id;
use moonkeep_host::{Loading, PluginType};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Metadata;
use crate::codes;

/// A plugin that manages settings and objects through its table `CONFIG`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Configuration {
    /// What it says about itself.
    #[serde(flatten)]
    pub metadata: Metadata,
}

impl PluginType for Configuration {
    const TYPE: &str = "CONFIGURATION";

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.metadata.finish(loading);
        if let (Some(assigned), Some(manifest)) = (assigned_id(loading), loading.manifest())
            && assigned != manifest.id
        {
            let message = format!("`ID` is not {assigned}, under which the plugin is deployed");
            let finding = Finding::warning(codes::MISPLACED_CONFIGURATION, message).at("ID".into());
            loading.report(finding.with_help("give the plugin and its deployment the same ID"));
        }
    }
}

/// The ID in the name of a plugin's folder, if that is `.config/<ID>` or the archive `<ID>.zip`.
fn assigned_id(loading: &Loading<'_>) -> Option<Id> {
    let folder = &loading.folder().shown;
    let name = folder.file_name()?.to_str()?;
    if let Some(stem) = name.strip_suffix(".zip") {
        return stem.parse().ok();
    }
    let id = name.parse().ok()?;
    folder.parent()?.ends_with(".config").then_some(id)
}
