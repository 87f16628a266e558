//! Laying the objects of any number of plugins over the user's.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use moonkeep_contract::{Id, redact};
use serde_json::Value as Json;

use crate::{Numbers, ObjectType, Stored, Tables, in_force};

type FolderOf<'a, P> = Box<dyn Fn(Option<&P>) -> Option<PathBuf> + 'a>;

/// Collects everyone who has objects, and works out which are in force.
///
/// A *plugin* here is any owner other than the user. `P` is whatever identifies one to you, such
/// as its name. When a plugin is gone, leave it out, and the objects that it hid are back.
#[must_use]
pub struct Resolver<'a, P> {
    user: &'a Tables,
    numbers: &'a Numbers,
    /// Strongest first.
    plugins: Vec<(P, &'a Tables)>,
    folder_of: FolderOf<'a, P>,
}

/// The entries of one table that are in force, and the ones that have no effect.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merged<T, P> {
    /// The strongest usable entry of each `Id`.
    pub entries: Vec<T>,
    /// What to warn of.
    pub unusable: Vec<Unusable<P>>,
}

/// An object that is in force.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolved<P> {
    /// Its identity within its table.
    pub id: Id,
    /// Its running number, or 0 before [`Numbers::settle`] has seen it.
    pub number: u64,
    /// What people call it.
    pub name: String,
    /// The plugin that manages it, unless it is the user's.
    pub plugin: Option<P>,
    /// Its complete fields, from which its descriptor can be deserialized.
    pub fields: Json,
}

/// An entry that is kept, but has no effect and hides no other.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unusable<P> {
    /// Its `Id`.
    pub id: Id,
    /// The plugin that has it, unless it is the user's.
    pub plugin: Option<P>,
    /// Why its fields are not valid in this build. There is no reason if its fault is only that an
    /// earlier object of the user's has the same `Id`, which an edit by hand can cause.
    pub reason: Option<String>,
}

/// Why the user may not change or remove an object.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal<P> {
    /// Nobody has an object with this `Id`.
    #[error("there is no object {0}")]
    Unknown(Id),
    /// A plugin manages it.
    #[error("{name:?} is managed by a plugin; ask whoever provides that")]
    #[non_exhaustive]
    Managed {
        /// The object's name.
        name: String,
        /// The plugin.
        plugin: P,
    },
}

/// The kinds of [`Refusal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RefusalKind {
    /// There is no such object.
    Unknown,
    /// A plugin manages it.
    Managed,
}

impl<P> Refusal<P> {
    /// What kind of refusal this is.
    pub fn kind(&self) -> RefusalKind {
        match self {
            Self::Unknown(_) => RefusalKind::Unknown,
            Self::Managed { .. } => RefusalKind::Managed,
        }
    }
}

impl<'a, P: Clone> Resolver<'a, P> {
    /// Starts with the user's objects, and the running numbers of everyone's.
    pub fn new(user: &'a Tables, numbers: &'a Numbers) -> Self {
        Self { user, numbers, plugins: Vec::new(), folder_of: Box::new(|_| None) }
    }

    /// Adds the objects of a plugin, which is weaker than those that were added before.
    pub fn plugin(mut self, plugin: P, objects: &'a Tables) -> Self {
        self.plugins.push((plugin, objects));
        self
    }

    /// Makes each relative [`PluginPath`](moonkeep_contract::PluginPath) absolute. `folder_of` gives
    /// the folder at which a plugin's paths start, and for `None` that of the user.
    pub fn relative_to(self, folder_of: impl Fn(Option<&P>) -> Option<PathBuf> + 'a) -> Self {
        Self { folder_of: Box::new(folder_of), ..self }
    }

    /// The objects of one type that are in force, by number.
    pub fn objects(&self, object_type: &ObjectType) -> Merged<Resolved<P>, P> {
        let table = object_type.table();
        let mut seen = HashSet::new();
        let repeated = self.user.get(table).iter().filter(|object| !seen.insert(object.id));
        let mut unusable: Vec<_> =
            repeated.map(|object| Unusable { id: object.id, plugin: None, reason: None }).collect();

        let owners = self
            .owners()
            .map(|(plugin, tables)| ((plugin, (self.folder_of)(plugin)), tables.get(table)));
        let mut entries = in_force(owners, |(plugin, folder), stored| {
            let (id, plugin) = (stored.id, plugin.cloned());
            match read(object_type, stored, folder.as_ref()) {
                Ok((name, fields)) => {
                    let number = self.numbers.get(table, id).unwrap_or_default();
                    Some(Resolved { id, number, name, plugin, fields })
                }
                Err(reason) => {
                    unusable.push(Unusable { id, plugin, reason: Some(reason) });
                    None
                }
            }
        });
        entries.sort_by_key(|object| object.number);
        Merged { entries, unusable }
    }

    /// Whether anyone has an object with this `Id` in `table`, valid or not.
    #[doc(hidden)]
    pub fn contains(&self, table: &str, id: Id) -> bool {
        self.owners().flat_map(|(_, tables)| tables.get(table)).any(|object| object.id == id)
    }

    /// The object with this `Id`, if the user may change or remove it. It need not be valid.
    ///
    /// # Errors
    /// A plugin's object hides it, or there is none.
    pub fn own(&self, object_type: &ObjectType, id: Id) -> Result<&'a Stored, Refusal<P>> {
        let find =
            |tables: &'a Tables| tables.get(object_type.table()).iter().find(|it| it.id == id);
        for (plugin, tables) in &self.plugins {
            if let Some(Ok((name, _))) = find(tables).map(|it| object_type.read_stored(&it.fields))
            {
                return Err(Refusal::Managed { name, plugin: plugin.clone() });
            }
        }
        find(self.user).ok_or(Refusal::Unknown(id))
    }

    fn owners(&self) -> impl Iterator<Item = (Option<&P>, &'a Tables)> {
        let plugins = self.plugins.iter().map(|(plugin, tables)| (Some(plugin), *tables));
        plugins.chain([(None, self.user)])
    }
}

/// The name and the fields of an object, once it is certain that its struct takes those fields.
fn read(
    object_type: &ObjectType,
    stored: &Stored,
    folder: Option<&PathBuf>,
) -> Result<(String, Json), String> {
    let (name, mut fields) = object_type.read_stored(&stored.fields)?;
    if let Some(folder) = folder {
        object_type.contract().resolve_paths(&mut fields, folder);
    }
    // The struct has just taken the stored fields, so only changed ones need another try.
    match (fields != stored.fields).then(|| (object_type.objection)(&fields)).flatten() {
        Some(objection) => Err(objection),
        None => Ok((name, fields)),
    }
}

impl<P: fmt::Debug> fmt::Debug for Resolved<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolved");
        fields.field("id", &self.id).field("number", &self.number).field("name", &self.name);
        fields.field("plugin", &self.plugin).field("fields", &redact(&self.fields)).finish()
    }
}

impl<P: fmt::Debug> fmt::Debug for Resolver<'_, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolver");
        fields.field("user", self.user).field("plugins", &self.plugins).finish_non_exhaustive()
    }
}
