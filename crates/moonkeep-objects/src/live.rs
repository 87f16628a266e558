//! The types of content that only a running plugin shows.

use std::any::TypeId;

use moonkeep_contract::{Contract, Reader, Root};
use moonkeep_value::{KeyPath, Value};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::table::{EntryType, conclude};
use crate::{DeclarationError, Reading, Rules, Terms};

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
#[doc(hidden)]
pub struct LiveType {
    entry: EntryType,
    root: Root,
    type_id: TypeId,
    is_single: bool,
    terms: fn(&Json) -> Option<Terms>,
}

impl LiveType {
    /// The type that `T` describes.
    ///
    /// # Errors
    /// Names the field of `T` that cannot be read from Lua.
    pub fn of<T: LiveContent>() -> Result<Self, DeclarationError> {
        Ok(Self {
            entry: EntryType::of::<T>(T::TABLE, |data, path, owner, reader| {
                conclude(data, path, owner, reader, T::check)
            })?,
            root: Root::stored::<T>(format!("live/{}", T::TABLE)),
            type_id: TypeId::of::<T>(),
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
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Whether `T` describes it.
    pub fn is<T: 'static>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    /// See [`LiveContent::SINGLE`].
    pub fn is_single(&self) -> bool {
        self.is_single
    }

    /// Reads a plugin's table, which lies at `path`. A single entry gets the nil `Id`.
    pub fn read_table(&self, table: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Reading {
        if self.is_single {
            self.entry.read_single(table, path, reader)
        } else {
            self.entry.read_list(table, path, reader)
        }
    }

    /// See [`LiveContent::terms`].
    pub fn terms(&self, fields: &Json) -> Option<Terms> {
        (self.terms)(fields)
    }
}
