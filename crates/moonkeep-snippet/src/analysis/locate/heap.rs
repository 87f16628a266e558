//! What is certain about a program's tables.
//!
//! **Invariant:** an entry holds for every way that the program could have run so far. A table or
//! function that a [`Known::Unknown`] could stand for is marked as *loose*, so that a write through
//! an unknown value can take back whatever it might have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use moonkeep_value::Key;

use crate::tokens::Span;

/// Tables are numbered in the order of their creation.
pub(super) type TableId = usize;

/// What is known about a value.
#[derive(Clone)]
pub(super) enum Known {
    /// Anything, `nil` included.
    Unknown,
    Nil,
    /// Some boolean, number or string.
    Scalar,
    Integer(i64),
    Text(Arc<str>),
    Table(TableId),
    Function(Callee),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Callee {
    /// One of the program's functions: the number of its code, and the scope it was made in.
    Closure(usize, TableId),
    Require,
    Insert,
    /// A library function that moves or overwrites the entries of a table.
    Rearrange,
    /// A library function after which plain code no longer means what it says.
    Untraceable,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) file: usize,
    pub(super) key: Span,
    pub(super) value: Span,
}

pub(super) struct Entry {
    pub(super) value: Known,
    pub(super) place: Option<Place>,
}

#[derive(Default)]
struct Table {
    /// Whether it may have further entries.
    is_open: bool,
    is_loose: bool,
    /// The result of `#`, unless `has_gaps`.
    length: i64,
    has_gaps: bool,
    /// Items that may be `nil`, and so may be where a later append lands.
    doubtful: Vec<i64>,
}

pub(super) struct Heap {
    tables: Vec<Table>,
    /// One map for all tables, since a map of its own would cost each small table a kilobyte.
    entries: BTreeMap<(TableId, Key), Entry>,
    loose_tables: Vec<TableId>,
    loose_functions: BTreeSet<Callee>,
    /// The oldest table about which something was taken back since this was last reset.
    pub(super) oldest_change: TableId,
    /// The steps that are left. This keeps the time linear, whatever the program does.
    fuel: usize,
}

impl Heap {
    pub(super) fn new(fuel: usize) -> Self {
        Self {
            tables: Vec::new(),
            entries: BTreeMap::new(),
            loose_tables: Vec::new(),
            loose_functions: BTreeSet::new(),
            oldest_change: TableId::MAX,
            fuel,
        }
    }

    /// Whether there is fuel left after these steps.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(steps);
        self.fuel > 0
    }

    pub(super) fn give_up(&mut self) {
        self.fuel = 0;
    }

    pub(super) fn next_table(&self) -> TableId {
        self.tables.len()
    }

    pub(super) fn new_table(&mut self) -> TableId {
        self.tables.push(Table::default());
        self.tables.len() - 1
    }

    pub(super) fn entry(&self, table: TableId, key: &Key) -> Option<&Entry> {
        self.entries.get(&(table, key.clone()))
    }

    pub(super) fn get(&self, table: TableId, key: &Key) -> Known {
        match self.entry(table, key) {
            Some(entry) => entry.value.clone(),
            None if self.tables[table].is_open => Known::Unknown,
            None => Known::Nil,
        }
    }

    pub(super) fn length(&self, table: TableId) -> Option<i64> {
        let table = &self.tables[table];
        (!table.has_gaps).then_some(table.length)
    }

    /// A write that certainly happens.
    pub(super) fn set(&mut self, id: TableId, key: Key, value: Known, place: Option<Place>) {
        if self.tables[id].is_loose {
            self.lose(value.clone());
        }
        let table = &mut self.tables[id];
        if let Key::Index(index @ 1..) = key {
            if matches!(value, Known::Nil | Known::Unknown) {
                table.has_gaps = true;
                table.doubtful.push(index);
            } else if index == table.length + 1 {
                table.length = index;
            } else if index > table.length {
                table.has_gaps = true;
            }
        }
        self.entries.insert((id, key), Entry { value, place });
    }

    /// A write that may or may not happen.
    pub(super) fn forget(&mut self, id: TableId, key: &Key) {
        let unknown = Entry { value: Known::Unknown, place: None };
        let table = &mut self.tables[id];
        table.has_gaps |= matches!(key, Key::Index(_));
        match self.entries.insert((id, key.clone()), unknown) {
            Some(Entry { value: Known::Unknown, .. }) => {}
            None if table.is_open => {}
            old => {
                self.note_change(id);
                self.lose(old.map_or(Known::Nil, |entry| entry.value));
            }
        }
    }

    /// Allows for entries besides the known ones.
    pub(super) fn open(&mut self, id: TableId) {
        let table = &mut self.tables[id];
        table.has_gaps = true;
        if !std::mem::replace(&mut table.is_open, true) {
            self.note_change(id);
        }
    }

    /// An append at an unknown position. It leaves the items that are certainly there.
    pub(super) fn forget_end(&mut self, id: TableId) {
        self.open(id);
        let doubtful = std::mem::take(&mut self.tables[id].doubtful);
        doubtful.into_iter().for_each(|index| self.forget(id, &index.into()));
    }

    /// A write under an unknown key.
    pub(super) fn forget_all(&mut self, id: TableId) {
        self.forget_end(id);
        let entries: Vec<_> = self.entries.extract_if(keys_of(id), |_, _| true).collect();
        for (_, entry) in entries {
            if !matches!(entry.value, Known::Unknown) {
                self.note_change(id);
                self.lose(entry.value);
            }
        }
    }

    /// The tables that an unknown value could stand for.
    pub(super) fn loose_tables(&mut self) -> Vec<TableId> {
        if self.spend(self.loose_tables.len()) { self.loose_tables.clone() } else { Vec::new() }
    }

    /// The functions that an unknown value could stand for.
    pub(super) fn loose_functions(&mut self) -> Vec<Callee> {
        let has_fuel = self.spend(self.loose_functions.len());
        self.loose_functions.iter().copied().take_while(|_| has_fuel).collect()
    }

    pub(super) fn count_loose_functions(&self) -> usize {
        self.loose_functions.len()
    }

    /// Marks a value, and all that it holds, as loose.
    pub(super) fn lose(&mut self, value: Known) {
        let mut pending = Vec::new();
        let mut next = Some(value);
        while let Some(value) = next {
            match value {
                Known::Table(id) if !self.tables[id].is_loose => {
                    self.note_change(id);
                    self.loose_tables.push(id);
                    self.tables[id].is_loose = true;
                    let entries = self.entries.range(keys_of(id));
                    pending.extend(entries.map(|(_, entry)| entry.value.clone()));
                }
                Known::Function(callee) => self.lose_function(callee),
                _ => {}
            }
            next = pending.pop();
        }
    }

    fn lose_function(&mut self, callee: Callee) {
        // Each round of a loop makes its closures anew. Only the first of them is news.
        let age = match callee {
            Callee::Closure(code, scope) => {
                let siblings = Callee::Closure(code, 0)..Callee::Closure(code + 1, 0);
                let is_first = self.loose_functions.range(siblings).next().is_none();
                if is_first { 0 } else { scope }
            }
            _ => 0,
        };
        if self.loose_functions.insert(callee) {
            self.note_change(age);
        }
    }

    fn note_change(&mut self, id: TableId) {
        self.oldest_change = self.oldest_change.min(id);
    }
}

fn keys_of(table: TableId) -> Range<(TableId, Key)> {
    (table, Key::Index(i64::MIN))..(table + 1, Key::Index(i64::MIN))
}
