//! Who has a say in one setting, and who wins.

use std::collections::HashSet;
use std::fmt;

use moonkeep_contract::redact;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::{Author, Claim, Claims, Setting, UserSettings};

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
    /// The user's value waits under a lock.
    UnderLock,
    /// The user's value waits under an editable default, because it was not chosen over one.
    UnderDefault,
    /// The app's default is not needed.
    Unused,
    /// The stored value is not valid in this build. It is kept, and has no effect.
    Invalid,
    /// It wins, but its section's type refuses it beside stronger values. The app's default applies.
    Incompatible,
}

/// One party's value for a setting. `P` is whatever identifies a plugin to the caller.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layer<P> {
    /// What kind of value it is.
    pub source: Source,
    /// The plugin that gives it.
    pub plugin: Option<P>,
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
}

impl<P> Layer<P> {
    /// Whether it wins its setting, even if its section then refuses it.
    pub(crate) fn wins(&self) -> bool {
        matches!(self.fate, Fate::Applies | Fate::Incompatible)
    }
}

impl<P: fmt::Debug> fmt::Debug for Layer<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Layer");
        fields.field("source", &self.source).field("plugin", &self.plugin);
        fields.field("value", &redact(&self.value)).field("fate", &self.fate).finish()
    }
}

impl<P: fmt::Debug> fmt::Debug for Resolved<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolved");
        fields.field("value", &redact(&self.value));
        fields.field("source", &self.source).field("plugin", &self.plugin).finish()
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
        let field = self.field();
        let mut layers = Vec::new();
        for (plugin, author, claims) in plugins {
            let Some(claim) = claims.get(self) else { continue };
            // The declaration decides, in case it has changed since the claim was stored.
            let source = match claim {
                _ if field.is_additive() => Source::Added,
                Claim::EditableDefault(_) if field.allows_override() => Source::EditableDefault,
                _ => Source::Lock,
            };
            let has_say = !field.is_user_only()
                && (author == Author::Organization || !field.is_organization_only());
            layers.push(self.layer(source, Some(plugin), claim.value(), has_say));
        }
        if let Some(value) = user.get(self) {
            layers.push(self.layer(Source::User, None, value, !field.is_organization_only()));
        }
        let value = self.default().clone();
        layers.push(Layer { source: Source::Default, plugin: None, value, fate: Fate::Applies });
        decide_fates(&mut layers, user.overrides_defaults(self));
        layers
    }

    fn layer<P>(
        &self,
        source: Source,
        plugin: Option<P>,
        stored: &Json,
        has_say: bool,
    ) -> Layer<P> {
        match self.revalidate(stored).filter(|_| has_say) {
            Some(value) => Layer { source, plugin, value, fate: Fate::Applies },
            None => Layer { source, plugin, value: stored.clone(), fate: Fate::Invalid },
        }
    }

    /// The value that results from this setting's [`layers`](Self::layers).
    pub fn resolve<P: Clone>(&self, layers: &[Layer<P>]) -> Resolved<P> {
        let applying = layers.iter().filter(|layer| layer.fate == Fate::Applies);
        let adds_nothing =
            |it: &Layer<P>| it.source == Source::Added && entries(&it.value).is_empty();
        let Some(top) = applying.clone().find(|layer| !adds_nothing(layer)) else {
            return Resolved {
                value: self.default().clone(),
                source: Source::Default,
                plugin: None,
            };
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
        Resolved { value, source: top.source, plugin: top.plugin.clone() }
    }
}

fn decide_fates<P>(layers: &mut [Layer<P>], user_overrides: bool) {
    let mut valid: Vec<_> = layers.iter_mut().filter(|it| it.fate != Fate::Invalid).collect();
    let has_user_value = valid.iter().any(|layer| layer.source == Source::User);
    let user_overrides = user_overrides && has_user_value;
    let strongest = valid.first().map_or(Source::Default, |layer| layer.source);
    for (rank, layer) in valid.iter_mut().enumerate() {
        layer.fate = match (layer.source, strongest) {
            (Source::Lock | Source::EditableDefault, _) if rank > 0 => Fate::Outranked,
            (Source::EditableDefault, _) if user_overrides => Fate::Overridden,
            (Source::User, Source::Lock) => Fate::UnderLock,
            (Source::User, Source::EditableDefault) if !user_overrides => Fate::UnderDefault,
            (Source::Default, Source::Added) if !has_user_value => Fate::Applies,
            (Source::Default, _) if rank > 0 => Fate::Unused,
            _ => Fate::Applies,
        };
    }
}

pub(crate) fn entries(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}
