//! Reading a plugin's list of entries, whether objects or live content.

use std::collections::{HashMap, HashSet};

use moonkeep_contract::codes::{LIMIT_PASSED, MISSING_FIELD, WRONG_TYPE};
use moonkeep_contract::{Contract, Id, Mode, Reader, Unsupported};
use moonkeep_value::{Finding, KeyPath, Value};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::{Owner, Rules, Stored, codes};

pub(crate) const ID: &str = "Id";

/// The most entries that one plugin may have in one table.
const MOST_ENTRIES: usize = 100_000;

/// A struct cannot describe the entries of a table.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeclarationError {
    /// A field's type cannot be read from Lua.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// The type of this table is not a struct with fields.
    #[error("the type of `{0}` must be a struct with named fields")]
    NotAStruct(&'static str),
    /// The type of this table has a field `Id`.
    #[error("the type of `{0}` declares `Id`, which every entry has already; remove the field")]
    DeclaresId(&'static str),
    /// Two types have this table.
    #[error("the table `{0}` is declared twice; rename or remove one")]
    DuplicateTable(&'static str),
    /// Two types have this name, by which references know them.
    #[error("the object type `{0}` is declared twice; rename or remove one")]
    DuplicateType(String),
}

/// What a plugin's table says today.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    valid: Vec<(Stored, KeyPath)>,
    invalid: HashSet<Id>,
    /// The table or an `Id` in it is unreadable, so any entry may still be meant.
    has_unidentified: bool,
}

impl Reading {
    /// The valid entries, each with the place where the plugin writes it.
    pub fn entries(&self) -> &[(Stored, KeyPath)] {
        &self.valid
    }

    /// Whether the plugin still means to have this entry, but has no valid version of it.
    pub(crate) fn may_still_mean(&self, id: Id) -> bool {
        self.has_unidentified || self.invalid.contains(&id)
    }

    /// The plugin's objects from now on, given its `previous` ones. An invalid object keeps its
    /// last good version.
    pub fn succeeding(&self, previous: &[Stored]) -> Vec<Stored> {
        let fresh = self.valid.iter().map(|(object, _)| object);
        let fresh_ids: HashSet<Id> = fresh.clone().map(|object| object.id).collect();
        let kept =
            previous.iter().filter(|it| !fresh_ids.contains(&it.id) && self.may_still_mean(it.id));
        let extended = previous.iter().filter(|it| !it.unknown.is_empty());
        let mut unknown: HashMap<_, _> = extended.map(|it| (it.id, it.unknown.clone())).collect();
        let renewed = fresh
            .map(|it| Stored { unknown: unknown.remove(&it.id).unwrap_or_default(), ..it.clone() });
        renewed.chain(kept.cloned()).collect()
    }
}

type Conclude = fn(&Json, &KeyPath, Owner, &mut Reader<'_>) -> Option<Json>;

/// What object types and live content have in common.
#[derive(Debug, Clone)]
pub(crate) struct EntryType {
    pub(crate) table: &'static str,
    pub(crate) schema_name: String,
    pub(crate) contract: Contract,
    id_contract: Contract,
    conclude: Conclude,
}

/// Builds a `T` from valid fields, lets it check itself, and gives its stored form.
pub(crate) fn conclude<T: Serialize + DeserializeOwned>(
    written: &Json,
    path: &KeyPath,
    owner: Owner,
    reader: &mut Reader<'_>,
    check: fn(&mut T, &mut Rules<'_>),
) -> Option<Json> {
    let mut entry: T = reader.deserialize(written, path)?;
    let mut rules = Rules { owner, target: reader.target(), path, written, findings: Vec::new() };
    check(&mut entry, &mut rules);
    let is_refused = rules.findings.iter().any(Finding::is_error);
    for finding in rules.findings {
        reader.report(finding);
    }
    serde_json::to_value(entry).ok().filter(|_| !is_refused)
}

impl EntryType {
    pub(crate) fn of<T: JsonSchema>(
        table: &'static str,
        conclude: Conclude,
    ) -> Result<Self, DeclarationError> {
        let contract = Contract::of::<T>()?;
        if contract.fields().is_empty() {
            return Err(DeclarationError::NotAStruct(table));
        }
        if contract.fields().iter().any(|field| field.name() == ID) {
            return Err(DeclarationError::DeclaresId(table));
        }
        let schema_name = T::schema_name().into_owned();
        Ok(Self { table, schema_name, contract, id_contract: Contract::of::<Id>()?, conclude })
    }

    pub(crate) fn read_fields(
        &self,
        fields: &Value,
        path: &KeyPath,
        owner: Owner,
        reader: &mut Reader<'_>,
    ) -> Option<Json> {
        let written = reader.normalize(&self.contract, fields, path)?;
        (self.conclude)(&written, path, owner, reader).map(|it| self.contract.tidied(it))
    }

    /// Reads a table that is one entry and has no `Id`.
    pub(crate) fn read_single(
        &self,
        table: &Value,
        path: &KeyPath,
        reader: &mut Reader<'_>,
    ) -> Reading {
        if table.is_nil() {
            return Reading::default();
        }
        let fields = (self.is_in_release(path, reader))
            .then(|| self.read_fields(table, path, Owner::Plugin, reader))
            .flatten();
        let valid = Vec::from_iter(fields.map(|it| (Stored::new(Id::NIL, it), path.clone())));
        Reading { has_unidentified: valid.is_empty(), valid, invalid: HashSet::new() }
    }

    pub(crate) fn read_list(
        &self,
        table: &Value,
        path: &KeyPath,
        reader: &mut Reader<'_>,
    ) -> Reading {
        let unreadable = Reading { has_unidentified: true, ..Reading::default() };
        // An empty table has no effect in any release, whether that knows the table or not.
        if table.is_nil() || table.as_list().is_some_and(<[_]>::is_empty) {
            return Reading::default();
        }
        if !self.is_in_release(path, reader) {
            return unreadable;
        }
        let Some(entries) = table.as_list() else {
            let message = format!("`{path}` must be a list of tables, found {}", table.kind());
            let help = format!("add each entry with `{path}[#{path}+1] = {{ … }}`");
            reader.report(Finding::error(WRONG_TYPE, message).with_help(help).at(path.clone()));
            return unreadable;
        };
        if entries.len() > MOST_ENTRIES {
            let count = entries.len();
            let message = format!("`{path}` has {count} entries, and the limit is {MOST_ENTRIES}");
            let finding = Finding::error(LIMIT_PASSED, message).at(path.clone());
            reader.report(
                finding.with_help("look for a loop that adds too many, or split the plugin"),
            );
            return unreadable;
        }

        let mut reading = Reading::default();
        let mut positions = HashMap::new();
        for (index, entry) in (1..).zip(entries) {
            let path = path.join(index);
            let id = self.read_id(entry, &path, reader);
            match (id, self.read_fields(&without_id(entry), &path, Owner::Plugin, reader)) {
                (None, _) => reading.has_unidentified = true,
                (Some(id), None) => _ = reading.invalid.insert(id),
                (Some(id), Some(fields)) => {
                    let position = *positions.entry(id).or_insert(reading.valid.len());
                    let entry = (Stored::new(id, fields), path);
                    match reading.valid.get_mut(position) {
                        Some(earlier) => {
                            reader.report(duplicate(&earlier.1, &entry.1));
                            *earlier = entry;
                        }
                        None => reading.valid.push(entry),
                    }
                }
            }
        }
        reading
    }

    fn is_in_release(&self, path: &KeyPath, reader: &mut Reader<'_>) -> bool {
        reader.admit(self.contract.history().judge(self.table, self.table, reader.target(), path))
    }

    fn read_id(&self, entry: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Option<Id> {
        if !entry[ID].is_nil() {
            return reader.read(&self.id_contract, &entry[ID], &path.join(ID));
        }
        // What is no table at all is reported with its fields.
        if entry.as_map().is_some() {
            let finding = Finding::error(MISSING_FIELD, format!("`{path}` lacks the field `{ID}`"));
            reader.report(
                finding.with_help("set `Id` to a fresh GUID, and keep it").at(path.clone()),
            );
        }
        None
    }
}

/// The messages of the errors that `reader` has found.
pub(crate) fn reasons(reader: Reader<'_>) -> String {
    let errors = reader.into_findings().into_iter().filter(Finding::is_error);
    errors.map(|finding| finding.message).collect::<Vec<_>>().join("; ")
}

/// Why `T` refuses `fields`, if it does.
pub(crate) fn objection<T: DeserializeOwned>(fields: &Json) -> Option<String> {
    let mut reader = Reader::new(Mode::Strict);
    reader.deserialize::<T>(fields, &KeyPath::root()).is_none().then(|| reasons(reader))
}

fn without_id(entry: &Value) -> Value {
    let mut fields = entry.clone();
    if let Value::Map(fields) = &mut fields {
        fields.remove(ID);
    }
    fields
}

fn duplicate(earlier: &KeyPath, later: &KeyPath) -> Finding {
    Finding::warning(
        codes::DUPLICATE_ENTRY,
        format!("`{later}` has the `Id` of `{earlier}`, and replaces it"),
    )
    .with_help("give each entry an `Id` of its own")
    .at(later.join(ID))
}
