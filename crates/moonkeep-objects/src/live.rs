//! The types of content that only a running plugin shows.

use std::any::TypeId;
use std::collections::HashSet;
use std::path::Path;

use moonkeep_contract::{Contract, Reader, Root};
use moonkeep_value::{KeyPath, Value};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::table::{EntryType, conclude, objection};
use crate::{DeclarationError, Merged, Reading, Readings, Rules, Stored, Terms, Unusable};

/// A type of content that is read from running plugins and never stored.
///
/// As with a [`Descriptor`](crate::Descriptor), the struct leaves out `Id`.
pub trait LiveContent: Serialize + DeserializeOwned + JsonSchema + 'static {
    /// The table below `CONFIG` that holds this content, such as `INTRODUCTIONS`.
    const TABLE: &'static str;

    /// Whether that table is itself the one entry, without an `Id`, and not a list of entries.
    const SINGLE: bool = false;

    /// Applies the rules across fields, once each field is valid on its own. It may tidy values.
    fn check(&mut self, rules: &mut Rules<'_>) {
        let _ = rules;
    }

    /// Entries are shown in ascending order of this, then of their `Id`.
    fn position(&self) -> i64 {
        0
    }

    /// What the user has to accept, if this entry asks for that.
    fn terms(&self) -> Option<Terms> {
        None
    }
}

/// A type of [`LiveContent`], for code that handles every type alike.
#[derive(Debug, Clone)]
pub struct LiveType {
    entry: EntryType,
    root: Root,
    pub(crate) type_id: TypeId,
    objection: fn(&Json) -> Option<String>,
    is_single: bool,
    terms: fn(&Json) -> Option<Terms>,
}

impl LiveType {
    /// The type that `T` describes.
    ///
    /// # Errors
    /// Names the field of `T` that cannot be read from Lua.
    pub(crate) fn of<T: LiveContent>() -> Result<Self, DeclarationError> {
        Ok(Self {
            entry: EntryType::of::<T>(T::TABLE, |data, path, owner, reader| {
                conclude(data, path, owner, reader, T::check)
            })?,
            root: Root::stored::<T>(format!("live/{}", T::TABLE)),
            type_id: TypeId::of::<T>(),
            objection: objection::<T>,
            is_single: T::SINGLE,
            terms: |fields| T::deserialize(fields).ok()?.terms(),
        })
    }

    /// See [`LiveContent::TABLE`].
    pub fn table(&self) -> &'static str {
        self.entry.table
    }

    /// The contract of its fields, without `Id`.
    pub fn contract(&self) -> &Contract {
        &self.entry.contract
    }

    /// The root that publishes the schema of those fields.
    #[doc(hidden)]
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// See [`LiveContent::SINGLE`].
    pub fn is_single(&self) -> bool {
        self.is_single
    }

    /// Reads a plugin's table, which lies at `path`. A single entry gets the nil `Id`.
    #[doc(hidden)]
    pub fn read_table(&self, table: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Reading {
        if self.is_single {
            self.entry.read_single(table, path, reader)
        } else {
            self.entry.read_list(table, path, reader)
        }
    }

    /// The strongest entry of each `Id` among `plugins`, which come strongest first. Each has the
    /// folder at which its relative paths start.
    pub fn merge<'a, P: Clone>(
        &self,
        plugins: impl IntoIterator<Item = (P, &'a Readings, &'a Path)>,
    ) -> Merged<(P, Stored), P> {
        let mut merged = Merged { entries: Vec::new(), unusable: Vec::new() };
        let mut taken = HashSet::new();
        for (plugin, readings, folder) in plugins {
            let written = readings.get(self.table()).into_iter().flat_map(Reading::entries);
            for (entry, _) in written.filter(|(entry, _)| taken.insert(entry.id)) {
                let (plugin, mut entry) = (plugin.clone(), entry.clone());
                self.contract().resolve_paths(&mut entry.fields, folder);
                match (self.objection)(&entry.fields) {
                    None => merged.entries.push((plugin, entry)),
                    reason => merged.unusable.push(Unusable {
                        id: entry.id,
                        plugin: Some(plugin),
                        reason,
                    }),
                }
            }
        }
        merged
    }

    /// What [`LiveContent::terms`] says of the entry with these `fields`.
    pub fn terms(&self, fields: &Json) -> Option<Terms> {
        (self.terms)(fields)
    }
}
