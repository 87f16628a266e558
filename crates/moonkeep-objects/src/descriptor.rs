//! The types of stored objects.

use std::any::TypeId;

use moonkeep_contract::{Contract, Field, Mode, Reader, Root};
use moonkeep_value::{KeyPath, Value};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::table::{EntryType, conclude, objection, reasons};
use crate::{DeclarationError, Exporting, Importing, Owner, Reading, Rules, export, import};

/// A type of object that both plugins and the user can own.
///
/// The struct holds the object's fields under their Lua names. It leaves out `Id`, which every
/// object has.
pub trait Descriptor: Serialize + DeserializeOwned + JsonSchema + 'static {
    /// The list below `CONFIG` that holds these objects, such as `PROFILES`.
    const TABLE: &'static str;

    /// Whether the user may import one from a snippet. It has no default, so that someone decides.
    const IMPORT: Import;

    /// The boolean settings that must all be true for the user to add one, by hand or by import.
    const ADD_PERMISSIONS: &'static [&'static str] = &[];

    /// What people call this object.
    fn name(&self) -> &str;

    /// Applies the rules across fields, once each field is valid on its own. It may tidy values.
    fn check(&mut self, rules: &mut Rules<'_>) {
        let _ = rules;
    }

    /// Turns the user's object into what a plugin would write. Its secret fields hold what the
    /// user has asked to share, encrypted.
    fn export(&mut self, exporting: &mut Exporting) {
        let _ = exporting;
    }

    /// Turns a plugin's valid object into one that the user can own. Its secrets are taken out
    /// before, and its paths and references are judged afterwards.
    fn import(&mut self, importing: &mut Importing<'_>) {
        let _ = importing;
    }

    /// Whether the user may have a secret of their own in `field`, where a plugin manages this
    /// object and leaves that field empty.
    fn user_secret(&self, field: &str) -> UserSecret {
        let _ = field;
        UserSecret::Forbidden
    }
}

/// Whether the user may have a secret of their own for a plugin's object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum UserSecret {
    /// They may not.
    Forbidden,
    /// They may.
    Allowed,
    /// They may, and one secret serves this field in all of the plugin's objects that say so.
    Shared,
}

/// Whether objects of a type may be imported from snippets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Import {
    /// They may not.
    Never,
    /// They may, while these boolean settings and the type's add permissions are all true.
    /// `Allowed(&[])` asks for no setting of its own.
    Allowed(&'static [&'static str]),
}

/// A [`Descriptor`], for code that handles every type alike.
#[derive(Debug, Clone)]
pub struct ObjectType {
    entry: EntryType,
    root: Root,
    pub(crate) type_id: TypeId,
    import: Import,
    add_permissions: &'static [&'static str],
    /// Gives an object's name, and its fields as its struct writes them.
    through_type: fn(&Json, &mut Reader<'_>) -> Option<(String, Json)>,
    pub(crate) objection: fn(&Json) -> Option<String>,
    user_secret: fn(&Json, &str) -> Option<UserSecret>,
    pub(crate) export: fn(&Json, &mut Exporting) -> Option<Json>,
    pub(crate) make_local: fn(&Json, &mut Importing<'_>) -> Option<Json>,
}

impl ObjectType {
    /// The type that `T` describes.
    ///
    /// # Errors
    /// Names the field of `T` that cannot be read from Lua.
    pub fn of<T: Descriptor>() -> Result<Self, DeclarationError> {
        Ok(Self {
            entry: EntryType::of::<T>(T::TABLE, |data, path, owner, reader| {
                conclude(data, path, owner, reader, T::check)
            })?,
            root: Root::stored::<T>(format!("object/{}", T::TABLE)),
            type_id: TypeId::of::<T>(),
            import: T::IMPORT,
            add_permissions: T::ADD_PERMISSIONS,
            objection: objection::<T>,
            through_type: |data, reader| {
                let object: T = reader.deserialize(data, &KeyPath::root())?;
                Some((object.name().to_owned(), serde_json::to_value(object).ok()?))
            },
            user_secret: |data, field| Some(T::deserialize(data).ok()?.user_secret(field)),
            export: export::prepare::<T>,
            make_local: |fields, importing| import::change(fields, importing, T::import),
        })
    }

    /// See [`Descriptor::TABLE`].
    pub fn table(&self) -> &'static str {
        self.entry.table
    }

    /// The name by which a reference knows this type.
    pub fn schema_name(&self) -> &str {
        &self.entry.schema_name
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

    /// See [`Descriptor::IMPORT`].
    pub fn import_rule(&self) -> Import {
        self.import
    }

    /// The settings that must all be true for the user to import one.
    pub fn import_permissions(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own = if let Import::Allowed(keys) = self.import { keys } else { &[] };
        own.iter().chain(self.add_permissions).copied()
    }

    /// See [`Descriptor::ADD_PERMISSIONS`].
    pub fn add_permissions(&self) -> &'static [&'static str] {
        self.add_permissions
    }

    /// The names of the fields that hold a [`Secret`](moonkeep_contract::Secret).
    pub fn secret_fields(&self) -> impl Iterator<Item = &str> + Clone {
        self.contract().fields().iter().filter(|it| it.contract().is_secret()).map(Field::name)
    }

    /// What [`Descriptor::user_secret`] says of the object with these `fields`.
    pub fn user_secret(&self, fields: &Json, field: &str) -> UserSecret {
        (self.user_secret)(fields, field).unwrap_or(UserSecret::Forbidden)
    }

    /// Reads a plugin's list of these objects, which lies at `path`. `nil` counts as empty.
    pub fn read_table(&self, table: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Reading {
        self.entry.read_list(table, path, reader)
    }

    /// Reads the fields of one object, without its `Id`, and gives their stored form.
    pub(crate) fn read_fields(
        &self,
        fields: &Value,
        path: &KeyPath,
        owner: Owner,
        reader: &mut Reader<'_>,
    ) -> Option<Json> {
        self.entry.read_fields(fields, path, owner, reader)
    }

    /// The name and the complete fields of a stored object, which may have been edited by hand or
    /// written by another build.
    /// The error says why this build cannot use it.
    pub(crate) fn read_stored(&self, stored: &Json) -> Result<(String, Json), String> {
        // Most stored objects are just as they were written, and serde alone reads those. In any
        // other it would overlook a field that has a former name.
        let through_type = |data: &Json, reader: &mut Reader<'_>| {
            (self.through_type)(data, reader).map(|(name, it)| (name, self.contract().tidied(it)))
        };
        let by_serde = match through_type(stored, &mut Reader::new(Mode::Strict)) {
            Some((name, fields)) if fields == *stored => return Ok((name, fields)),
            other => other,
        };
        let read = |reader: &mut Reader<'_>| {
            let data = reader.normalize(self.contract(), &stored.into(), &KeyPath::root())?;
            through_type(&data, reader)
        };
        let mut reader = Reader::new(Mode::Strict);
        let by_contract = read(&mut Reader::new(Mode::Stored)).or_else(|| read(&mut reader));
        by_contract.or(by_serde).ok_or_else(|| reasons(reader))
    }
}
