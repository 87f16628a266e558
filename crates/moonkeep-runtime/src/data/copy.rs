//! From Lua into a [`Value`]. Nothing here runs Lua code or raises.

use std::collections::HashMap;
use std::ffi::c_void;

use moonkeep_value::{Key, Opaque, Value};

use super::fault::{Fault, Subject};
use super::is_list;
use crate::limits::Size;
use crate::vm::{Slot, Stack, Type};
use crate::{Error, ErrorKind};

/// What a copy takes for each value or key, beside the bytes of a string.
const ENTRY: usize = size_of::<Value>();

/// What it takes for a table with any keys but 1 to n: the first node of a B-tree.
const MAP: usize = 640;

/// A copy that grows past this is measured before it goes on. Measuring visits a shared table only
/// once, so it refuses in a moment what copying would take long to.
const UNMEASURED: usize = 4 << 20;

/// Copies the values from the slot `first` to the top.
pub(crate) fn copy_out(
    lua: Stack<'_>,
    first: Slot,
    subject: Subject<'_>,
) -> Result<Vec<Value>, Error> {
    let (top, limit) = (lua.top(), lua.context().limits.data_size());
    let walk = |most: usize, sizes| {
        let mut walker = Walker { lua, open: Vec::new(), size: 0, most, sizes };
        let copy = |(position, slot)| walker.value(slot).map_err(|it| it.in_position(position));
        let values = (1..).zip(first..=top).map(copy).collect::<Result<Vec<_>, _>>();
        lua.set_top(top);
        (values, walker.size > most)
    };
    let values = match walk(limit.min(UNMEASURED), None) {
        (_, true) => walk(limit, Some(HashMap::new())).0.and_then(|_| walk(limit, None).0),
        (values, false) => values,
    };
    values.map_err(|fault| fault.about(subject))
}

struct Walker<'a> {
    lua: Stack<'a>,
    /// The tables around the current value.
    open: Vec<*const c_void>,
    size: usize,
    most: usize,
    /// Present when only measuring: the sizes of the tables so far.
    sizes: Option<HashMap<*const c_void, usize>>,
}

impl Walker<'_> {
    fn value(&mut self, slot: Slot) -> Result<Value, Fault> {
        let lua = self.lua;
        if let Some(bytes) = lua.bytes(slot) {
            self.count(ENTRY + bytes.len())?;
            let kept = if self.sizes.is_some() { &[] } else { bytes };
            return Ok(str::from_utf8(kept).map_or_else(|_| Value::Bytes(kept.into()), Value::from));
        }
        self.count(ENTRY)?;
        Ok(match lua.type_of(slot) {
            Type::Absent | Type::Nil => Value::Nil,
            Type::Boolean => lua.is_truthy(slot).into(),
            Type::Number => lua.integer(slot).map_or_else(|| lua.number(slot).into(), Value::from),
            Type::Table => self.table(slot)?,
            Type::Function => Value::Opaque(Opaque::Function),
            Type::Coroutine => Value::Opaque(Opaque::Coroutine),
            _ => Value::Opaque(Opaque::Userdata),
        })
    }

    fn table(&mut self, slot: Slot) -> Result<Value, Fault> {
        let (identity, depth) = (self.lua.identity(slot), self.lua.context().limits.data_depth());
        if self.open.contains(&identity) {
            return Ok(Value::Opaque(Opaque::Cycle));
        }
        if self.open.len() >= depth || !self.lua.reserve(4) {
            let cause = format_args!("tables are nested deeper than the limit of {depth} levels");
            return Err(Fault::new(ErrorKind::DataLimit, cause));
        }
        if let Some(&size) = self.sizes.as_ref().and_then(|sizes| sizes.get(&identity)) {
            return self.count(size).map(|()| Value::Nil);
        }
        let before = self.size;
        self.open.push(identity);
        let table = self.entries(slot)?;
        self.open.pop();
        if let Some(sizes) = &mut self.sizes {
            sizes.insert(identity, self.size - before);
        }
        Ok(table)
    }

    fn entries(&mut self, table: Slot) -> Result<Value, Fault> {
        let lua = self.lua;
        let (mut items, mut others) = (Vec::new(), Vec::new());
        let (mut length, mut is_map) = (0, false);
        let (key_slot, value_slot) = (lua.top() + 1, lua.top() + 2);
        lua.push_nil();
        while lua.next(table) {
            let key = match self.key(key_slot)? {
                Some(key) => key,
                None => {
                    lua.pop(2);
                    return Ok(Value::Opaque(Opaque::OddKey));
                }
            };
            let value = self.value(value_slot).map_err(|fault| fault.inside(key.clone()))?;
            lua.pop(1);
            let is_item = key == Key::Index(length + 1);
            if is_item {
                length += 1;
            } else {
                self.count(if is_map { ENTRY } else { ENTRY + MAP })?;
                is_map = true;
            }
            match self.sizes {
                Some(_) => {}
                None if is_item => items.push(value),
                None => others.push((key, value)),
            }
        }
        Ok(assemble(items, others).unwrap_or_else(|| match is_list(lua, table) {
            true => Value::List(Vec::new()),
            false => Value::Map([].into()),
        }))
    }

    fn key(&mut self, slot: Slot) -> Result<Option<Key>, Fault> {
        let Some(bytes) = self.lua.bytes(slot) else {
            return Ok(self.lua.integer(slot).map(Key::Index));
        };
        self.count(bytes.len())?;
        Ok(str::from_utf8(bytes).ok().map(Key::from))
    }

    fn count(&mut self, bytes: usize) -> Result<(), Fault> {
        self.size = self.size.saturating_add(bytes);
        if self.size > self.most {
            let cause = format_args!("the data is larger than the limit of {}", Size(self.most));
            return Err(Fault::new(ErrorKind::DataLimit, cause));
        }
        // The size is no measure of time: an emptied table is small, but keeps its slots to walk.
        if self.lua.is_stopped_after_step() {
            // The run's own stop takes this error's place.
            return Err(Fault::new(ErrorKind::Cancelled, "stopped"));
        }
        Ok(())
    }
}

/// The table of `items`, under the keys 1 to n, and of `others`. `None` if it is empty.
fn assemble(mut items: Vec<Value>, others: Vec<(Key, Value)>) -> Option<Value> {
    if others.is_empty() {
        items.shrink_to_fit();
        return (!items.is_empty()).then_some(Value::List(items));
    }
    if items.is_empty() && others.iter().all(|(key, _)| matches!(key, Key::Name(_))) {
        return Some(Value::map(others.into_iter().filter_map(|(key, value)| match key {
            Key::Name(name) => Some((name, value)),
            Key::Index(_) => None,
        })));
    }
    Some(Value::table((1..).map(Key::Index).zip(items).chain(others).collect()))
}
