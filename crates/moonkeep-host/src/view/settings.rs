//! Settings, as an app shows them.

use moonkeep_contract::redact;
use moonkeep_plugins::Authority;
use moonkeep_settings::{Fate, Layer, Setting, Source};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Origin, Resolver, View};
use crate::layout::Layout;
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
    /// If it is outranked, what decided for the strongest valid layer.
    pub outranked_on: Option<Precedence>,
    /// The plugin that gives it.
    #[serde(flatten)]
    pub origin: Origin,
    /// That plugin's location.
    pub authority: Option<Authority>,
    /// That plugin's priority.
    pub priority: Option<i64>,
}

/// What decides between two plugins. The first of these in which they differ does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Precedence {
    /// The stronger location wins.
    Authority,
    /// The higher `PRIORITY` wins.
    Priority,
    /// The path that sorts later wins.
    Path,
}

impl Precedence {
    fn between(one: &Record, other: &Record) -> Self {
        if one.place.authority != other.place.authority {
            Self::Authority
        } else if one.priority != other.priority {
            Self::Priority
        } else {
            Self::Path
        }
    }
}

impl SettingState {
    pub(crate) fn redacted(&self) -> Self {
        Self { value: redact(&self.value), ..self.clone() }
    }
}

impl View {
    pub(crate) fn describe(&self, setting: &Setting) -> SettingDescription {
        let (contract, state) = (setting.field().contract(), self.setting(setting));
        let is_locked = self.set_aside(setting).unwrap_or(state).source == Source::Lock;
        SettingDescription {
            state: state.redacted(),
            editable: !is_locked && !setting.field().is_organization_only(),
            description: contract.description().map(str::to_owned),
            schema: contract.schema().clone(),
        }
    }

    pub(crate) fn explain(&self, setting: &Setting, layout: &Layout) -> Explanation {
        let layers = Resolver::new(&self.state, Some(layout)).layers(setting);
        let winner = layers.iter().find(|it| it.fate != Fate::Invalid).and_then(|it| it.plugin);
        let is_set_aside = self.set_aside(setting).is_some();
        let layers = layers.iter().map(|layer| ExplainedLayer {
            source: layer.source,
            value: redact(&layer.value),
            fate: match (layer.source, layer.fate) {
                (Source::Default, _) if is_set_aside => Fate::Applies,
                (_, Fate::Applies) if is_set_aside => Fate::Incompatible,
                (_, fate) => fate,
            },
            outranked_on: (layer.plugin.zip(winner))
                .filter(|_| layer.fate == Fate::Outranked)
                .map(|(loser, winner)| Precedence::between(loser, winner)),
            origin: Origin::of(layer.plugin),
            authority: layer.plugin.map(|record| record.place.authority),
            priority: layer.plugin.map(|record| record.priority),
        });
        Explanation { state: self.setting(setting).redacted(), layers: layers.collect() }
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
}
