use moonkeep_host::{Loading, PluginType};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Metadata;
use crate::assistant::{self, ASSISTANT, Definition};

/// A plugin that adds an assistant, in its table `ASSISTANT`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Assistant {
    /// What it says about itself.
    #[serde(flatten)]
    pub metadata: Metadata,
    #[serde(skip)]
    definition: Option<Definition>,
}

impl Assistant {
    /// Its form or its launcher. There is none if the table has an error, which the plugin's findings
    /// name. The plugin then still loads, but cannot be used.
    pub fn definition(&self) -> Option<&Definition> {
        self.definition.as_ref()
    }
}

impl PluginType for Assistant {
    const TYPE: &str = "ASSISTANT";

    fn template() -> String {
        assistant::outline::template()
    }

    fn definitions() -> Vec<String> {
        vec![assistant::outline::definitions()]
    }

    fn reference() -> String {
        assistant::outline::reference()
    }

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.metadata.finish(loading);
        let (definition, findings) = Definition::read(&loading.global(ASSISTANT), loading.target());
        self.definition = definition.filter(|_| !findings.iter().any(Finding::is_error));
        for finding in findings {
            let is_error = finding.is_error();
            loading.report(if is_error {
                finding.with_note("the assistant cannot be used")
            } else {
                finding
            });
        }
    }
}
