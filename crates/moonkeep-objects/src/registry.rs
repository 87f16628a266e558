//! The types that an app declares, and reading all of a plugin's tables through them.

use std::any::TypeId;
use std::collections::BTreeSet;

use moonkeep_contract::{Contract, Id, Marker, Reader};
use moonkeep_value::{Finding, Key, KeyPath, Value};
use serde_json::Value as Json;

use crate::{
    DeclarationError, Descriptor, LiveContent, LiveType, ObjectType, Reading, Tables, codes,
};

/// All the object types and types of live content of an app.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    objects: Vec<ObjectType>,
    live: Vec<LiveType>,
}

/// What all the tables of one plugin say today.
#[derive(Debug, Clone, Default)]
pub struct Readings {
    objects: Vec<(&'static str, Reading)>,
    live: Vec<(&'static str, Reading)>,
    /// The valid live entries that have terms to accept.
    terms: BTreeSet<Id>,
}

impl Registry {
    /// Adds an object type.
    ///
    /// # Errors
    /// A field cannot be read from Lua, or the table or the struct's name is taken.
    pub fn add<T: Descriptor>(&mut self) -> Result<(), DeclarationError> {
        let new = ObjectType::of::<T>()?;
        self.require_free(T::TABLE)?;
        if self.objects.iter().any(|it| it.schema_name() == new.schema_name()) {
            return Err(DeclarationError::DuplicateType(new.schema_name().to_owned()));
        }
        self.objects.push(new);
        Ok(())
    }

    /// Adds a type of live content.
    ///
    /// # Errors
    /// A field cannot be read from Lua, or the table is taken.
    pub fn add_live<T: LiveContent>(&mut self) -> Result<(), DeclarationError> {
        let new = LiveType::of::<T>()?;
        self.require_free(T::TABLE)?;
        self.live.push(new);
        Ok(())
    }

    /// The object types, in the order of declaration.
    pub fn object_types(&self) -> &[ObjectType] {
        &self.objects
    }

    /// The types of live content, in the order of declaration.
    pub fn live_types(&self) -> &[LiveType] {
        &self.live
    }

    /// The object type that `T` describes, if it was added.
    pub fn object_type<T: Descriptor>(&self) -> Option<&ObjectType> {
        self.objects.iter().find(|it| it.type_id == TypeId::of::<T>())
    }

    /// The type of live content that `T` describes, if it was added.
    pub fn live_type<T: LiveContent>(&self) -> Option<&LiveType> {
        self.live.iter().find(|it| it.type_id == TypeId::of::<T>())
    }

    /// Each table with the contract of its entries: those of objects, then those of live content.
    #[doc(hidden)]
    pub fn tables(&self) -> impl Iterator<Item = (&'static str, &Contract)> + Clone {
        let objects = self.objects.iter().map(|it| (it.table(), it.contract()));
        objects.chain(self.live.iter().map(|it| (it.table(), it.contract())))
    }

    /// Reads a plugin's tables. They are the entries of `config`, which lies at `path`. Other
    /// entries are not looked at.
    pub fn read(&self, config: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Readings {
        let mut readings = Readings::default();
        for object_type in &self.objects {
            let table = object_type.table();
            let reading = object_type.read_table(&config[table], &path.join(table), reader);
            readings.objects.push((table, reading));
        }
        for live_type in &self.live {
            let table = live_type.table();
            let reading = live_type.read_table(&config[table], &path.join(table), reader);
            let entries = reading.entries().iter().map(|(entry, _)| entry);
            let asking = entries.filter(|it| live_type.terms(&it.fields).is_some());
            readings.terms.extend(asking.map(|it| it.id));
            readings.live.push((table, reading));
        }
        readings
    }

    /// A warning for each reference in `value` whose object does not exist. `value` follows
    /// `contract` and lies at `path`. `exists` is asked with a table and an `Id`.
    #[doc(hidden)]
    pub fn dangling_references(
        &self,
        contract: &Contract,
        value: &Json,
        path: &KeyPath,
        exists: impl Fn(&str, Id) -> bool,
    ) -> Vec<Finding> {
        let findings = contract.marked(value).into_iter().filter_map(|marked| {
            let Marker::Reference(names) = marked.marker else { return None };
            let referred =
                self.objects.iter().filter(|it| names.iter().any(|name| name == it.schema_name()));
            let tables: Vec<&str> = referred.map(ObjectType::table).collect();
            let target = match marked.text.parse() {
                Ok(id) if id == Id::NIL || tables.iter().any(|it| exists(it, id)) => return None,
                Ok(id) => format!("refers to {id}, which is"),
                Err(_) => "is no GUID, and so".to_owned(),
            };
            // A set is stored in its own order, so an item's index would point at the wrong line.
            let named = marked.path.keys().iter().take_while(|it| matches!(it, Key::Name(_)));
            let path: KeyPath = path.keys().iter().chain(named).cloned().collect();
            let message = format!("`{path}` {target} not in {}", tables.join(" or "));
            let help = "correct the ID, or add that object; until then it has no effect";
            Some(Finding::warning(codes::DANGLING_REFERENCE, message).at(path).with_help(help))
        });
        findings.collect()
    }

    /// The first field of `contract` that refers to a type which was not added, and that type's name.
    pub fn unregistered_reference<'c>(&self, contract: &'c Contract) -> Option<(&'c str, &'c str)> {
        let is_registered = |name: &str| self.objects.iter().any(|it| it.schema_name() == name);
        contract.markers().into_iter().find_map(|(field, marker)| {
            let Marker::Reference(names) = marker else { return None };
            Some((field?, names.iter().find(|name| !is_registered(name))?.as_str()))
        })
    }

    fn require_free(&self, table: &'static str) -> Result<(), DeclarationError> {
        match self.tables().any(|(taken, _)| taken == table) {
            true => Err(DeclarationError::DuplicateTable(table)),
            false => Ok(()),
        }
    }
}

impl Readings {
    /// What one table says, whether of objects or of live content.
    pub fn get(&self, table: &str) -> Option<&Reading> {
        let mut all = self.objects.iter().chain(&self.live);
        all.find(|(name, _)| *name == table).map(|(_, reading)| reading)
    }

    /// The plugin's objects from now on, given its `previous` ones. An invalid object keeps its
    /// last good version, and a table that this build does not know stays as it is.
    pub fn succeeding(&self, mut previous: Tables) -> Tables {
        for (table, reading) in &self.objects {
            previous.replace(table, reading.succeeding(previous.get(table)));
        }
        previous
    }

    /// The entries whose [`Terms`](crate::Terms) the plugin asks the user to accept from now on,
    /// given the `previous` ones. A slip in an entry does not cost the user their acceptance.
    pub fn succeeding_terms(&self, mut previous: BTreeSet<Id>) -> BTreeSet<Id> {
        previous.retain(|id| self.live.iter().any(|(_, reading)| reading.may_still_mean(*id)));
        previous.extend(&self.terms);
        previous
    }
}
