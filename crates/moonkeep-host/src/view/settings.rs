//! Settings, as an app shows them.

use moonkeep_contract::redact;
use moonkeep_plugins::Authority;
use moonkeep_settings::{Fate, Layer, Setting, Source};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Origin, Resolver};
use crate::state::Record;

/// A setting's value, and where it comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SettingState {
    /// The setting.
    pub key: String,
    /// Its value. An encrypted value reads `<secret>`.
    pub value: Json,
    /// What kind of value that is.
    pub source: Source,
    /// The plugin that gives it; for additions, the strongest of them.
    #[serde(flatten)]
    pub origin: Origin,
}

/// All that a settings page needs to show one setting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SettingDescription {
    /// Its value now.
    #[serde(flatten)]
    pub state: SettingState,
    /// Whether the user can change it.
    pub editable: bool,
    /// Its doc comment.
    pub description: Option<String>,
    /// The JSON Schema of its values.
    pub schema: Json,
}

/// Why a setting has its value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// The value that results.
    #[serde(flatten)]
    pub state: SettingState,
    /// The plugins' values, strongest first, then the user's, then the app's default.
    pub layers: Vec<ExplainedLayer>,
}

/// One party's value for a setting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedLayer {
    /// What kind of value it is.
    pub source: Source,
    /// The value. An encrypted value reads `<secret>`.
    pub value: Json,
    /// Whether it applies, or why not.
    pub fate: Fate,
    /// The plugin that gives it.
    #[serde(flatten)]
    pub origin: Origin,
    /// That plugin's location.
    pub authority: Option<Authority>,
    /// That plugin's priority.
    pub priority: Option<i64>,
}

impl SettingState {
    pub(crate) fn redacted(&self) -> Self {
        Self { value: redact(&self.value), ..self.clone() }
    }

    pub(crate) fn describe(&self, setting: &Setting) -> SettingDescription {
        let contract = setting.field().contract();
        SettingDescription {
            state: self.redacted(),
            editable: self.source != Source::Lock && !setting.field().is_organization_only(),
            description: contract.description().map(str::to_owned),
            schema: contract.schema().clone(),
        }
    }
}

impl<'a> Resolver<'a> {
    pub(crate) fn layers(&self, setting: &Setting) -> Vec<Layer<&'a Record>> {
        let claims = self.records.iter().map(|it| (*it, it.place.author(), &it.settings));
        let mut layers = setting.layers(&self.state.user.settings, claims);
        for layer in &mut layers {
            self.resolve_paths(setting.field().contract(), &mut layer.value, layer.plugin);
        }
        layers
    }

    pub(crate) fn setting(&self, setting: &Setting, warnings: &mut Vec<Finding>) -> SettingState {
        let (key, layers) = (setting.key().to_owned(), self.layers(setting));
        for layer in layers.iter().filter(|layer| layer.fate == Fate::Invalid) {
            let owner = Origin::of(layer.plugin);
            warnings.push(
                self.unusable(format!("the value of `{key}` stored for {owner} is not valid")),
            );
        }
        let resolved = setting.resolve(&layers);
        let origin = Origin::of(resolved.plugin);
        SettingState { key, value: resolved.value, source: resolved.source, origin }
    }

    pub(crate) fn explain(&self, setting: &Setting) -> Explanation {
        let layers = self.layers(setting).into_iter().map(|layer| ExplainedLayer {
            source: layer.source,
            value: redact(&layer.value),
            fate: layer.fate,
            origin: Origin::of(layer.plugin),
            authority: layer.plugin.map(|record| record.place.authority),
            priority: layer.plugin.map(|record| record.priority),
        });
        Explanation {
            state: self.setting(setting, &mut Vec::new()).redacted(),
            layers: layers.collect(),
        }
    }
}
