//! From [`Data`] into Lua.

use mlua::{IntoLua, Table, Value};
use moonkeep_value::Key;

use super::Context;
use crate::data::Data;
use crate::host::Item;
use crate::{Error, HostTable};

impl Context {
    /// Makes a Lua value. Runs no script.
    pub(super) fn to_lua(&self, data: &Data) -> Result<Value, Error> {
        let lua = &self.handles().lua;
        let string = |bytes: &[u8]| lua.create_string(bytes).map_err(Error::from_mlua);
        Ok(match data {
            Data::Nil | Data::Opaque(_) => Value::Nil,
            Data::Bool(flag) => Value::Boolean(*flag),
            Data::Integer(number) => Value::Integer(*number),
            Data::Float(number) => Value::Number(*number),
            Data::String(text) => Value::String(string(text.as_bytes())?),
            Data::Bytes(bytes) => Value::String(string(bytes)?),
            Data::List(items) => {
                let list = self.new_table(items.len(), 0)?;
                for (index, item) in (1_i64..).zip(items) {
                    self.set(&list, index, item)?;
                }
                self.note_gaps(&list, items).map_err(Error::from_mlua)?;
                let mark = self.handles().list_mark.clone();
                list.set_metatable(Some(mark)).map_err(Error::from_mlua)?;
                Value::Table(list)
            }
            Data::Map(entries) => {
                let map = self.new_table(0, entries.len())?;
                for (name, entry) in entries {
                    self.set(&map, name.as_str(), entry)?;
                }
                Value::Table(map)
            }
            Data::Irregular(entries) => {
                let table = self.new_table(0, entries.len())?;
                for (key, entry) in entries {
                    match key {
                        Key::Index(index) => self.set(&table, *index, entry)?,
                        Key::Name(name) => self.set(&table, name.as_str(), entry)?,
                    }
                }
                Value::Table(table)
            }
            Data::Function(kept) => {
                lua.registry_value(self.key_of(kept)?).map_err(Error::from_mlua)?
            }
            Data::Object(object) => self.host_object(object)?,
            Data::HostTable(declared) => {
                let table = self.new_table(0, 0)?;
                self.fill(&table, declared)?;
                Value::Table(table)
            }
        })
    }

    /// Writes what the host has declared into a table.
    pub(super) fn fill(&self, table: &Table, declared: &HostTable) -> Result<(), Error> {
        for class in declared.classes() {
            self.add_class(class)?;
        }
        for entry in declared.entries() {
            let mut parts = entry.name.split('.');
            let last = parts.next_back().unwrap_or_default();
            let parent =
                parts.try_fold(table.clone(), |table, part| self.subtable(&table, part))?;
            let value = match &entry.item {
                Item::Function(function) => Value::Function(self.host_function(function)?),
                Item::Value(data) => self.to_lua(data.as_ref().map_err(Error::clone)?)?,
            };
            parent.raw_set(last, value).map_err(Error::from_mlua)?;
        }
        Ok(())
    }

    /// The table under `name`, which is made if need be.
    fn subtable(&self, parent: &Table, name: &str) -> Result<Table, Error> {
        if let Value::Table(table) = parent.raw_get(name).map_err(Error::from_mlua)? {
            return Ok(table);
        }
        let table = self.new_table(0, 0)?;
        parent.raw_set(name, &table).map_err(Error::from_mlua)?;
        Ok(table)
    }

    fn new_table(&self, items: usize, fields: usize) -> Result<Table, Error> {
        self.handles().lua.create_table_with_capacity(items, fields).map_err(Error::from_mlua)
    }

    fn set(&self, table: &Table, key: impl IntoLua, value: &Data) -> Result<(), Error> {
        table.raw_set(key, self.to_lua(value)?).map_err(Error::from_mlua)
    }
}
