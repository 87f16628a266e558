//! Settings, as an app shows them.

use std::collections::BTreeMap;

use moonkeep_contract::redact;
use moonkeep_plugins::Authority;
use moonkeep_settings::{Conflict, Effective, Fate, Resolution, Resolved, Setting, Source};
use moonkeep_value::{Finding, Severity};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::View;
use crate::catalog::{Action, Approval, Approvals, Catalog, split_key};
use crate::codes;
use crate::error::{Error, Origin};
use crate::pass::{Record, State};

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
    /// The label of the app's layer that gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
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
    /// The fields of its struct, or the entries of its merged map, which are settings of their own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<SettingDescription>,
}

/// Why a setting has its value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// The value that results.
    #[serde(flatten)]
    pub state: SettingState,
    /// The plugins' values, strongest first, then those of the app's layers, then the user's, then
    /// the app's default. Where a struct or map is set part by part, these follow for each part.
    pub layers: Vec<ExplainedLayer>,
}

/// One party's value for a setting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedLayer {
    /// The part of the setting that it is for, unless it is for all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The label of the app's layer that gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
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
        if one.location() != other.location() {
            Self::Authority
        } else if one.priority != other.priority {
            Self::Priority
        } else {
            Self::Path
        }
    }
}

impl SettingState {
    pub(crate) fn new(effective: &Effective<usize>, state: &State) -> Self {
        let Resolved { value, source, plugin, label, .. } = effective.resolved.clone();
        let (key, layer) = (effective.key().to_owned(), label.as_deref().map(str::to_owned));
        Self { key, value, source, origin: state.origin(plugin), layer }
    }

    /// An entry of a merged map that nobody mentions.
    pub(crate) fn absent(key: &str) -> Self {
        let (value, origin, layer) = Default::default();
        Self { key: key.to_owned(), value, source: Source::Default, origin, layer }
    }

    pub(crate) fn redacted(&self) -> Self {
        Self { value: redact(&self.value), ..self.clone() }
    }

    /// Refuses whatever this boolean setting permits, unless it is true.
    pub(crate) fn require_true(self) -> Result<(), Error> {
        if self.value == true {
            return Ok(());
        }
        let locked_by = (self.source == Source::Lock).then(|| self.origin.into());
        Err(Error::NotPermitted { key: self.key, locked_by })
    }
}

impl View {
    /// Demands that these boolean settings are all true.
    pub(crate) fn require<'k>(
        &self,
        catalog: &Catalog,
        keys: impl IntoIterator<Item = &'k str>,
    ) -> Result<(), Error> {
        keys.into_iter().try_for_each(|key| {
            SettingState::new(self.effective(catalog.setting(key)?), &self.state).require_true()
        })
    }

    /// Says whether the user may do `action`.
    pub(crate) fn permit(&self, catalog: &Catalog, action: Action) -> Result<(), Error> {
        self.require(catalog, catalog.permissions(action))
    }

    /// The organization's approvals, by hash in upper case.
    pub(crate) fn approvals(&self, catalog: &Catalog) -> BTreeMap<String, Approval> {
        let approvals = catalog.role::<Approvals>().and_then(|role| {
            Some(role.listed_in(&self.effective(catalog.settings().get(role.key)?).resolved.value))
        });
        approvals.unwrap_or_default()
    }

    pub(crate) fn describe(&self, effective: &Effective<usize>) -> SettingDescription {
        let contract = effective.setting.field().contract();
        SettingDescription {
            state: SettingState::new(effective, &self.state).redacted(),
            editable: effective.editable,
            description: contract.description().map(str::to_owned),
            schema: contract.schema().clone(),
            parts: effective.parts.iter().map(|part| self.describe(part)).collect(),
        }
    }

    pub(crate) fn explain(&self, effective: &Effective<usize>) -> Explanation {
        let record = |position: Option<usize>| Some(&self.state.plugins[position?]);
        let layers = effective.units().into_iter().flat_map(|unit| {
            unit.layers.iter().map(move |layer| ExplainedLayer {
                part: effective.is_split.then(|| unit.key().to_owned()),
                layer: layer.label.as_deref().map(str::to_owned),
                source: layer.source,
                value: redact(&layer.value),
                fate: layer.fate,
                outranked_on: (record(layer.plugin).zip(record(unit.strongest_plugin().copied())))
                    .filter(|_| layer.fate == Fate::Outranked)
                    .map(|(loser, winner)| Precedence::between(loser, winner)),
                origin: self.state.origin(layer.plugin),
                authority: record(layer.plugin).map(|record| record.place.authority),
                priority: record(layer.plugin).map(|record| record.priority),
            })
        });
        Explanation {
            state: SettingState::new(effective, &self.state).redacted(),
            layers: layers.collect(),
        }
    }

    fn effective(&self, setting: &Setting) -> &Effective<usize> {
        self.settings.get(setting.key()).expect("a view has every setting of its catalog")
    }
}

/// A message for each stored value that is not valid in this build.
pub(super) fn invalid(state: &State, settings: &Resolution<usize>) -> impl Iterator<Item = String> {
    settings.settings().iter().flat_map(Effective::with_parts).flat_map(move |setting| {
        let key = setting.key();
        // A configuration's fault about another plugin's setting is reported at its own line.
        let is_of_app = split_key(key).is_none();
        let invalid = setting.layers.iter().filter(move |layer| {
            layer.fate == Fate::Invalid && (is_of_app || layer.plugin.is_none())
        });
        let owners = invalid.map(|layer| state.origin(layer.plugin));
        owners.map(move |owner| format!("the value of `{key}` stored for {owner} is not valid"))
    })
}

/// A finding for each value that its section refuses beside the others.
pub(super) fn incompatible(
    state: &State,
    settings: &Resolution<usize>,
) -> impl Iterator<Item = Finding> {
    let conflicts =
        settings.conflicts().iter().map(|Conflict { key, refused, objection, .. }| {
            let of_layer = refused.label.as_ref().map(|label| format!("the layer {label:?}"));
            let origin = of_layer.unwrap_or_else(|| state.origin(refused.plugin).to_string());
            let message =
                format!("the value that {origin} gives `{key}` does not go with the others");
            let is_policy = matches!(refused.source, Source::Lock | Source::Added);
            let severity = if is_policy { Severity::Error } else { Severity::Warning };
            Finding::new(severity, codes::INCOMPATIBLE_SETTINGS, message)
                .with_help("change one of the values")
                .with_note(objection)
                .with_note("until then, the app's default takes its place")
        });
    let refused =
        settings.errors().map(|it| Finding::error(codes::INCOMPATIBLE_SETTINGS, it.to_string()));
    conflicts.chain(refused)
}
