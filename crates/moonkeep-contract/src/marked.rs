//! Finding the references, secrets and paths in data that follows a contract.

use std::path::Path;

use moonkeep_value::{Key, KeyPath};
use serde_json::Value as Json;

use crate::shape::Shape;
use crate::union::case_of;
use crate::{Contract, PluginPath, Secret};

/// What a marked string stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marker<'a> {
    /// The ID of an object of one of the types with these schema names.
    Reference(&'a [String]),
    /// A [`Secret`].
    Secret,
    /// A [`PluginPath`].
    Path,
}

/// One marked string in some data.
#[derive(Clone)]
#[non_exhaustive]
pub struct Marked<'a> {
    /// What it stands for.
    pub marker: Marker<'a>,
    /// Where it is, from the root of the data.
    pub path: KeyPath,
    /// The string.
    pub text: &'a str,
}

impl Contract {
    /// Every marked string in `data` that is not empty.
    pub fn marked<'a>(&'a self, data: &'a Json) -> Vec<Marked<'a>> {
        let mut found = Vec::new();
        self.collect_marked(data, &mut KeyPath::root(), &mut found);
        found
    }

    /// Replaces each marked string for which `replacement` gives a value.
    pub fn replace_marked(
        &self,
        data: &mut Json,
        mut replacement: impl FnMut(&Marked<'_>) -> Option<Json>,
    ) {
        let replacements: Vec<(KeyPath, Json)> = (self.marked(data).into_iter())
            .filter_map(|marked| replacement(&marked).map(|value| (marked.path, value)))
            .collect();
        for (path, value) in replacements {
            let slot = path.keys().iter().try_fold(&mut *data, |data, key| match key {
                Key::Index(index) => data.get_mut(usize::try_from(index - 1).ok()?),
                Key::Name(name) => data.get_mut(name),
            });
            if let Some(slot) = slot {
                *slot = value;
            }
        }
    }

    /// Whether [`resolve_paths`](Self::resolve_paths) may find anything. This is quick, and errs
    /// towards yes.
    #[doc(hidden)]
    pub fn may_hold_paths(&self) -> bool {
        self.is_table() || matches!(*self.shape, Shape::Path(_) | Shape::Union(_))
    }

    /// Makes each relative [`PluginPath`] in `data` absolute, starting at `folder`. Returns whether
    /// there was one.
    #[doc(hidden)]
    pub fn resolve_paths(&self, data: &mut Json, folder: &Path) -> bool {
        let mut has_changed = false;
        self.replace_marked(data, |marked| {
            let is_relative = marked.marker == Marker::Path
                && marked.text.parse().is_ok_and(|path: PluginPath| path.is_relative());
            has_changed |= is_relative;
            is_relative.then(|| {
                let mut path = folder.to_owned();
                path.extend(marked.text.split('/').filter(|part| !matches!(*part, "" | ".")));
                path.display().to_string().into()
            })
        });
        has_changed
    }

    /// The markers that the type declares at any depth, each with the name of the nearest field.
    pub fn markers(&self) -> Vec<(Option<&str>, Marker<'_>)> {
        match &*self.shape {
            Shape::List { item, .. } | Shape::Map { value: item, .. } => item.markers(),
            Shape::Union(cases) => cases.iter().flat_map(|it| it.contract.markers()).collect(),
            Shape::Tuple(items) => items.iter().flat_map(Self::markers).collect(),
            Shape::Struct { fields, .. } => (fields.iter())
                .flat_map(|field| {
                    let markers = field.contract.markers().into_iter();
                    markers.map(|(name, marker)| (name.or(Some(field.name())), marker))
                })
                .collect(),
            _ => self.marker().map(|marker| (None, marker)).into_iter().collect(),
        }
    }

    fn marker(&self) -> Option<Marker<'_>> {
        match &*self.shape {
            Shape::String(rules) if !rules.refers_to.is_empty() => {
                Some(Marker::Reference(&rules.refers_to))
            }
            Shape::Secret => Some(Marker::Secret),
            Shape::Path(_) => Some(Marker::Path),
            _ => None,
        }
    }

    fn collect_marked<'a>(
        &'a self,
        data: &'a Json,
        path: &mut KeyPath,
        found: &mut Vec<Marked<'a>>,
    ) {
        if let Shape::Union(cases) = &*self.shape {
            if let Some(case) = case_of(cases, data) {
                case.contract.collect_marked(data, path, found);
            }
            return;
        }
        let mut descend = |contract: &'a Contract, key: Key, data: &'a Json| {
            path.push(key);
            contract.collect_marked(data, path, found);
            path.pop();
        };
        match (&*self.shape, data) {
            (Shape::List { item, .. }, Json::Array(items)) => {
                (1..).zip(items).for_each(|(index, data)| descend(item, Key::Index(index), data));
            }
            (Shape::Tuple(contracts), Json::Array(items)) => {
                for (index, (item, data)) in (1..).zip(contracts.iter().zip(items)) {
                    descend(item, Key::Index(index), data);
                }
            }
            (Shape::Map { value, .. }, Json::Object(entries)) => {
                entries.iter().for_each(|(key, data)| descend(value, key.as_str().into(), data));
            }
            (Shape::Struct { fields, .. }, Json::Object(entries)) => {
                for field in fields {
                    if let Some(data) = entries.get(field.name()) {
                        descend(&field.contract, field.name().into(), data);
                    }
                }
            }
            (_, Json::String(text)) if !text.is_empty() => {
                found.extend(self.marker().map(|marker| Marked {
                    marker,
                    path: path.clone(),
                    text,
                }));
            }
            _ => {}
        }
    }
}

/// A copy of `data` that is fit to show: each encrypted value reads `"<secret>"`.
///
/// It goes by the `ENC:` prefix and not by a contract, so it also covers a secret in a map of plain
/// strings and in a field that this build does not know.
pub fn redact(data: &Json) -> Json {
    match data {
        Json::String(text) if text.trim_start().starts_with(Secret::PREFIX) => "<secret>".into(),
        Json::Array(items) => items.iter().map(redact).collect(),
        Json::Object(map) => map.iter().map(|(key, value)| (key.clone(), redact(value))).collect(),
        other => other.clone(),
    }
}

impl std::fmt::Debug for Marked<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Marked")
            .field("marker", &self.marker)
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
