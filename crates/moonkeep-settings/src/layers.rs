//! Who has a say in one setting, and who wins.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use moonkeep_contract::redact;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::parties::{Parties, Party};
use crate::{Author, Claims, Setting, UserSettings};

/// Where a value comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The app's default.
    Default,
    /// The user's own value.
    User,
    /// A plugin's value, which the user cannot change.
    Lock,
    /// A plugin's value, which the user can change.
    EditableDefault,
    /// Entries that a plugin adds.
    Added,
    /// One of the app's own layers, such as a file, the environment or flags.
    AppLayer,
}

/// What becomes of one party's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// It is the value, or a part of it.
    Applies,
    /// A stronger plugin claims the setting too.
    Outranked,
    /// The user chose another value than this editable default.
    Overridden,
    /// The user's value, or that of one of the app's layers, waits under a lock.
    UnderLock,
    /// The user's value waits under an editable default, because it was not chosen over one.
    UnderDefault,
    /// The app's default is not needed.
    Unused,
    /// The stored value is not valid in this build. It is kept, and has no effect.
    Invalid,
    /// It wins, but its section's type refuses it beside stronger values. The app's default applies.
    Incompatible,
    /// One of the app's own layers hides it.
    UnderLayer,
}

/// One party's value for a setting. `P` is whatever identifies a plugin to the caller.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layer<P> {
    /// What kind of value it is.
    pub source: Source,
    /// The plugin that gives it.
    pub plugin: Option<P>,
    /// The label of the app's layer that gives it.
    pub label: Option<Arc<str>>,
    /// The value.
    pub value: Json,
    /// Whether it applies, or why not.
    pub fate: Fate,
}

/// The value of a setting.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolved<P> {
    /// The value.
    pub value: Json,
    /// Where it comes from.
    pub source: Source,
    /// The plugin that gives it; for additions, the strongest of them.
    pub plugin: Option<P>,
    /// The label of the app's layer that gives it.
    pub label: Option<Arc<str>>,
}

impl<P> Resolved<P> {
    pub(crate) fn default_of(value: Json) -> Self {
        Self { value, source: Source::Default, plugin: None, label: None }
    }
}

impl<P> Layer<P> {
    /// Whether it wins among what is stored, even if its section or an app's layer then has its way.
    pub(crate) fn wins(&self) -> bool {
        matches!(self.fate, Fate::Applies | Fate::Incompatible | Fate::UnderLayer)
    }
}

impl<P: fmt::Debug> fmt::Debug for Layer<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Layer");
        fields
            .field("source", &self.source)
            .field("plugin", &self.plugin)
            .field("label", &self.label);
        fields.field("value", &redact(&self.value)).field("fate", &self.fate).finish()
    }
}

impl<P: fmt::Debug> fmt::Debug for Resolved<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolved");
        fields.field("value", &redact(&self.value));
        fields.field("source", &self.source).field("plugin", &self.plugin);
        fields.field("label", &self.label).finish()
    }
}

impl Setting {
    /// Every value for this setting: the claims of `plugins`, which come strongest first, then the
    /// user's value, then the app's default.
    pub fn layers<'a, P>(
        &self,
        user: &UserSettings,
        plugins: impl IntoIterator<Item = (P, Author, &'a Claims)>,
    ) -> Vec<Layer<P>> {
        let (mut names, claims): (Vec<_>, Vec<_>) = plugins
            .into_iter()
            .map(|(plugin, author, claims)| (Some(plugin), (author, claims)))
            .unzip();
        let parties = Parties { plugins: claims, app: Vec::new(), user };
        let mut name = |party| if let Party::Plugin(it) = party { names[it].take() } else { None };
        parties.layers(self, parties.said(self), |said| name(said.party))
    }

    /// The value that results from this setting's [`layers`](Self::layers).
    pub fn resolve<P: Clone>(&self, layers: &[Layer<P>]) -> Resolved<P> {
        let applying = layers.iter().filter(|layer| layer.fate == Fate::Applies);
        let adds_nothing =
            |it: &Layer<P>| it.source == Source::Added && entries(&it.value).is_empty();
        let Some(top) = applying.clone().find(|layer| !adds_nothing(layer)) else {
            return Resolved::default_of(self.default().clone());
        };
        let value = if top.source == Source::Added {
            let mut seen = HashSet::new();
            let all = applying.rev().flat_map(|layer| entries(&layer.value));
            let union = all.filter(|entry| seen.insert(*entry)).cloned().collect();
            // The setting's own type puts a set in order.
            self.revalidate(&union).unwrap_or(union)
        } else {
            top.value.clone()
        };
        Resolved { value, source: top.source, plugin: top.plugin.clone(), label: top.label.clone() }
    }
}

/// Decides among valid `layers`, which come strongest first. The stored ones rank as if the app had
/// no layers. The strongest of those then hides all but a lock and additions.
pub(crate) fn decide_fates<P>(layers: &mut [Layer<P>], user_overrides: bool) {
    let is_stored = |it: &Layer<P>| it.fate != Fate::Invalid && it.source != Source::AppLayer;
    let has_user_value = layers.iter().any(|it| it.source == Source::User && is_stored(it));
    let user_overrides = user_overrides && has_user_value;
    let strongest = layers.iter().find(|it| is_stored(it)).map_or(Source::Default, |it| it.source);
    for (rank, layer) in layers.iter_mut().filter(|it| is_stored(it)).enumerate() {
        layer.fate = match (layer.source, strongest) {
            (Source::Lock | Source::EditableDefault, _) if rank > 0 => Fate::Outranked,
            // A stronger plugin has claimed the whole struct that this list is in.
            (Source::Added, Source::Lock | Source::EditableDefault) => Fate::Outranked,
            (Source::EditableDefault, _) if user_overrides => Fate::Overridden,
            (Source::User, Source::Lock) => Fate::UnderLock,
            (Source::User, Source::EditableDefault) if !user_overrides => Fate::UnderDefault,
            (Source::Default, Source::Added) if !has_user_value => Fate::Applies,
            (Source::Default, _) if rank > 0 => Fate::Unused,
            _ => Fate::Applies,
        };
    }

    let Some(top) = layers.iter().position(|it| it.source == Source::AppLayer) else { return };
    for (position, layer) in
        layers.iter_mut().enumerate().filter(|(_, it)| it.fate == Fate::Applies)
    {
        layer.fate = match layer.source {
            Source::Lock | Source::Added => continue,
            _ if strongest == Source::Lock => Fate::UnderLock,
            Source::Default => Fate::Unused,
            _ if position == top => continue,
            _ => Fate::UnderLayer,
        };
    }
}

pub(crate) fn entries(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}
