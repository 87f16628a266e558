//! From Lua into [`Data`]. Nothing here runs a script or the host's code.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Arc;

use mlua::{Table, Value};
use moonkeep_value::{Key, Opaque};
use simdutf8::basic::from_utf8;

use super::Context;
use crate::data::{Data, Fault, Row, Subject};
use crate::limits::Size;
use crate::{Error, ErrorKind};

/// What a copy takes for each value or key, beside the bytes of a string.
pub(super) const ENTRY: usize = size_of::<Data>();

/// What it takes for a table with any keys but 1 to n: the first node of a B-tree.
const MAP: usize = 640;

/// A copy that grows past this is measured before it goes on. Measuring visits a shared table only
/// once, so it refuses in a moment what copying would take long to.
const UNMEASURED: usize = 4 << 20;

impl Context {
    /// Copies `count` values, which `value_at` gives by their index.
    pub(super) fn copy_out(
        &self,
        count: usize,
        value_at: &dyn Fn(usize) -> mlua::Result<Value>,
        subject: Subject<'_>,
    ) -> Result<Row, Error> {
        let keeps_functions = !matches!(subject, Subject::Global(_));
        let walk = |most: usize, sizes| {
            let mut walker =
                Walker { context: self, keeps_functions, open: Vec::new(), size: 0, most, sizes };
            let copy = |index| {
                let copied = value_at(index).map_err(failed).and_then(|value| walker.value(&value));
                copied.map_err(|fault| fault.in_position(index + 1))
            };
            let row = (0..count).map(copy).collect::<Result<Row, _>>();
            (row, walker.size > most)
        };
        let limit = self.limits.data_size();
        let row = match walk(limit.min(UNMEASURED), None) {
            (_, true) => walk(limit, Some(HashMap::new())).0.and_then(|_| walk(limit, None).0),
            (row, false) => row,
        };
        row.map_err(|fault| fault.about(subject))
    }
}

fn failed(error: mlua::Error) -> Fault {
    Error::from_mlua(error).into()
}

struct Walker<'a> {
    context: &'a Context,
    /// Whether a function is kept, so that it can become a callback.
    keeps_functions: bool,
    /// The tables around the current value.
    open: Vec<*const c_void>,
    size: usize,
    most: usize,
    /// Present when only measuring: the sizes of the tables so far.
    sizes: Option<HashMap<*const c_void, usize>>,
}

/// What has been copied of one table.
#[derive(Default)]
struct Entries {
    /// Those with the keys 1 to `length`. It stays empty while measuring.
    items: Vec<Data>,
    length: i64,
    others: Vec<(Key, Data)>,
    is_map: bool,
    has_odd_key: bool,
}

impl Walker<'_> {
    fn value(&mut self, value: &Value) -> Result<Data, Fault> {
        match value {
            Value::Table(table) => self.table(table),
            leaf => self.leaf(leaf),
        }
    }

    /// This recurses, so it leaves all else to other functions: 200 levels of it must fit on the
    /// stack of a debug build, beside Lua's own 200.
    fn table(&mut self, table: &Table) -> Result<Data, Fault> {
        if let Some(done) = self.open(table).transpose() {
            return done;
        }
        let before = self.size;
        let mut entries = Entries::default();
        // `Table::for_each` would nest a protected call for each level, which Lua counts.
        let mut pairs = table.pairs();
        while let Some((key, value)) = self.next(&mut pairs, &mut entries)? {
            let copy = self.value(&value);
            self.add(&mut entries, key, copy)?;
        }
        self.close(table, self.size - before, entries)
    }

    fn leaf(&mut self, value: &Value) -> Result<Data, Fault> {
        let is_measuring = self.sizes.is_some();
        if let Value::String(string) = value {
            let bytes = string.as_bytes();
            self.count(ENTRY + bytes.len())?;
            let kept: &[u8] = if is_measuring { &[] } else { &bytes };
            return Ok(match from_utf8(kept) {
                Ok(text) => Data::String(text.to_owned()),
                Err(_) => Data::Bytes(kept.to_owned()),
            });
        }
        self.count(ENTRY)?;
        Ok(match value {
            Value::Nil => Data::Nil,
            Value::Boolean(flag) => Data::Bool(*flag),
            Value::Integer(number) => Data::Integer(*number),
            Value::Number(number) => Data::Float(*number),
            Value::Function(function) if self.keeps_functions && !is_measuring => {
                Data::Function(Arc::new(self.context.keep(function)?))
            }
            Value::Function(_) => Data::Opaque(Opaque::Function),
            Value::Thread(_) => Data::Opaque(Opaque::Coroutine),
            other => self.context.hosted.object_at(other.to_pointer().addr()),
        })
    }

    /// Enters a table, or returns its copy if it need not be walked.
    fn open(&mut self, table: &Table) -> Result<Option<Data>, Fault> {
        self.count(ENTRY)?;
        let (identity, depth) = (table.to_pointer(), self.context.limits.data_depth());
        if self.open.contains(&identity) {
            return Ok(Some(Data::Opaque(Opaque::Cycle)));
        }
        if self.open.len() >= depth {
            let cause = format_args!("tables are nested deeper than the limit of {depth} levels");
            return Err(Fault::new(ErrorKind::DataLimit, cause));
        }
        if let Some(&size) = self.sizes.as_ref().and_then(|sizes| sizes.get(&identity)) {
            return self.count(size).map(|()| Some(Data::Nil));
        }
        self.open.push(identity);
        Ok(None)
    }

    /// The next entry. A key that cannot be copied ends the table.
    fn next(
        &mut self,
        pairs: &mut impl Iterator<Item = mlua::Result<(Value, Value)>>,
        entries: &mut Entries,
    ) -> Result<Option<(Key, Value)>, Fault> {
        let Some((key, value)) = pairs.next().transpose().map_err(failed)? else { return Ok(None) };
        let key = match &key {
            Value::String(name) => {
                let bytes = name.as_bytes();
                self.count(bytes.len())?;
                from_utf8(&bytes).ok().map(Key::from)
            }
            other => other.as_integer().map(Key::Index),
        };
        entries.has_odd_key = key.is_none();
        Ok(key.map(|key| (key, value)))
    }

    fn add(
        &mut self,
        entries: &mut Entries,
        key: Key,
        copy: Result<Data, Fault>,
    ) -> Result<(), Fault> {
        let copy = copy.map_err(|fault| fault.inside(key.clone()))?;
        let is_item = key == Key::Index(entries.length + 1);
        if is_item {
            entries.length += 1;
        } else {
            self.count(if entries.is_map { ENTRY } else { ENTRY + MAP })?;
            entries.is_map = true;
        }
        match self.sizes {
            Some(_) => {}
            None if is_item => entries.items.push(copy),
            None => entries.others.push((key, copy)),
        }
        Ok(())
    }

    fn close(&mut self, table: &Table, size: usize, entries: Entries) -> Result<Data, Fault> {
        let Entries { mut items, length, mut others, is_map, has_odd_key } = entries;
        if let (Some(identity), Some(sizes)) = (self.open.pop(), &mut self.sizes) {
            sizes.insert(identity, size);
        }
        Ok(if has_odd_key {
            Data::Opaque(Opaque::OddKey)
        } else if is_map {
            others.extend((1..).map(Key::Index).zip(items));
            Data::table(others)
        } else if length > 0 || self.context.is_list(table)? {
            items.shrink_to_fit();
            Data::List(items)
        } else {
            Data::Map(Vec::new())
        })
    }

    fn count(&mut self, bytes: usize) -> Result<(), Fault> {
        self.size = self.size.saturating_add(bytes);
        if self.size > self.most {
            let cause = format_args!("the data is larger than the limit of {}", Size(self.most));
            return Err(Fault::new(ErrorKind::DataLimit, cause));
        }
        // The size is no measure of time: an emptied table is small, but keeps its slots to walk.
        if self.context.is_stopped_after_step() {
            return Err(Error::stopped().into());
        }
        Ok(())
    }
}
