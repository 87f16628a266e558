use moonkeep_contract::policy::{added_after, read_apart, unsure_until};
use moonkeep_guard::ModelEntry;
use moonkeep_host::{Loading, PluginType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Metadata;

pub(crate) const MODELS: &str = "MODELS";

/// A plugin that says what models can do, in its list `MODELS`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
#[non_exhaustive]
pub struct Models {
    /// What it says about itself.
    #[serde(flatten)]
    pub metadata: Metadata,
    /// Its valid entries. They are read apart from the other globals, where a bad optional field
    /// takes its default: here it rejects its entry.
    #[serde(skip)]
    #[schemars(!skip, rename = "MODELS", transform = read_apart)]
    #[schemars(description = "What the models can do. A bad field rejects its entry.")]
    pub entries: Vec<ModelEntry>,
}

impl PluginType for Models {
    const TYPE: &str = "MODEL";

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.metadata.finish(loading);
        let list = loading.global(MODELS);
        let (entries, findings) = ModelEntry::read_list(&list, &MODELS.into());
        self.entries = entries;
        let report = if list.as_list().is_some() { Loading::report } else { Loading::refuse };
        findings.into_iter().for_each(|finding| report(loading, finding));
    }
}
