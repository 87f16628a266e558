use moonkeep_host::{Loading, PluginType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Metadata;

/// A plugin that adds an assistant. Only its metadata is read.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Assistant {
    /// What it says about itself.
    #[serde(flatten)]
    pub metadata: Metadata,
}

impl PluginType for Assistant {
    const TYPE: &str = "ASSISTANT";
    const TEMPLATE: &str = "\
--- The assistant's form and prompt go here, as AI Studio's own documentation describes them.
--- They are not checked, so try the plugin in AI Studio before you approve it.
";

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.metadata.finish(loading);
    }
}
