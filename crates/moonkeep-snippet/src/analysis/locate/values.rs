//! Follows expressions and assignments.

use moonkeep_value::Key;

use super::heap::{Known, Place, TableId};
use super::trace::{GLOBALS, Tracer, local_key};
use crate::analysis::syntax::{Expression, Field, Form, Operator, Suffix};
use crate::tokens::Span;

/// A longer key counts as unknown, so that each step takes bounded time and memory.
const LONGEST_KEY: usize = 1024;

/// Which entry of a table is meant.
pub(super) enum Slot {
    Key(Key),
    /// The one after its last item, wherever that is.
    End,
    Any,
}

/// The left side of an assignment.
struct Target {
    table: Known,
    slot: Slot,
    /// Where the key is written, unless it is computed.
    key: Option<Span>,
}

impl<'a> Tracer<'a> {
    pub(super) fn value(&mut self, expression: &'a Expression) -> Known {
        self.step(|tracer| tracer.form(&expression.form)).unwrap_or(Known::Unknown)
    }

    /// The values of a list, filled up to at least `count`.
    pub(super) fn values(&mut self, list: &'a [Expression], count: usize) -> Vec<Known> {
        let mut values: Vec<_> = list.iter().map(|expression| self.value(expression)).collect();
        let spreads = list.last().is_some_and(Expression::spreads);
        values.resize(count.max(list.len()), if spreads { Known::Unknown } else { Known::Nil });
        self.heap.spend(count);
        values
    }

    fn form(&mut self, form: &'a Form) -> Known {
        match form {
            Form::Nil => Known::Nil,
            Form::Integer(number) => Known::Integer(*number),
            Form::Text(text) => Known::Text(text.clone()),
            Form::Scalar => Known::Scalar,
            Form::Varying => Known::Unknown,
            Form::Local(local) => {
                let scope = self.scope_of(*local);
                self.heap.get(scope, &local_key(*local))
            }
            Form::Global(name) => self.index(Known::Table(GLOBALS), &Known::Text(name.clone())),
            Form::Table(fields) => Known::Table(self.construct(fields)),
            Form::Function(function) => self.closure(function),
            Form::Parenthesized(inner) => self.value(inner),
            Form::Suffixed(chain) => {
                let first = self.value(&chain.0);
                chain.1.iter().fold(first, |value, suffix| self.suffix(value, suffix))
            }
            Form::NextIndex(list) => {
                let list = self.value(list);
                self.next_index(&list)
            }
            Form::Operation(Operator::Or, operands) => self.first_of(operands),
            Form::Operation(Operator::Choose, operands) => self.any_of(operands),
            Form::Operation(Operator::Concatenate, operands) => self.concatenate(operands),
            Form::Operation(Operator::Compute, operands) => {
                self.values(operands, 0);
                Known::Scalar
            }
        }
    }

    fn suffix(&mut self, value: Known, suffix: &'a Suffix) -> Known {
        self.heap.spend(1);
        match suffix {
            Suffix::Index(key) => {
                let key = self.value(key);
                self.index(value, &key)
            }
            Suffix::Call { method: None, arguments } => self.call(value, None, arguments),
            Suffix::Call { method: Some(name), arguments } => {
                let method = self.index(value.clone(), &Known::Text(name.clone()));
                self.call(method, Some(value), arguments)
            }
        }
    }

    fn index(&mut self, table: Known, key: &Known) -> Known {
        if let (Known::Table(table), Slot::Key(key)) = (&table, self.slot(key)) {
            return self.heap.get(*table, &key);
        }
        self.heap.lose(table);
        Known::Unknown
    }

    fn slot(&mut self, key: &Known) -> Slot {
        match key {
            Known::Integer(index) => Slot::Key(Key::Index(*index)),
            Known::Text(name) if name.len() <= LONGEST_KEY => Slot::Key(Key::from(&**name)),
            // `pairs` can hand out a table that is used as a key.
            other => {
                self.heap.lose(other.clone());
                Slot::Any
            }
        }
    }

    fn next_index(&self, list: &Known) -> Known {
        let Known::Table(list) = list else { return Known::Scalar };
        self.heap.length(*list).map_or(Known::Scalar, |length| Known::Integer(length + 1))
    }

    /// `a or b`, as in `CONFIG = CONFIG or {}`.
    fn first_of(&mut self, operands: &'a [Expression]) -> Known {
        for (position, operand) in operands.iter().enumerate() {
            match self.value(operand) {
                Known::Nil => {}
                Known::Unknown | Known::Scalar => return self.any_of(&operands[position + 1..]),
                truthy => return truthy,
            }
        }
        Known::Nil
    }

    fn any_of(&mut self, operands: &'a [Expression]) -> Known {
        for value in self.perhaps(|tracer| tracer.values(operands, 0)) {
            self.heap.lose(value);
        }
        Known::Unknown
    }

    fn concatenate(&mut self, operands: &'a [Expression]) -> Known {
        let mut joined = String::new();
        for value in self.values(operands, 0) {
            match value {
                Known::Text(text) if joined.len() + text.len() <= LONGEST_KEY => joined += &text,
                _ => return Known::Scalar,
            }
        }
        Known::Text(joined.into())
    }

    fn construct(&mut self, fields: &'a [Field]) -> TableId {
        let table = self.heap.new_table();
        let mut items = Vec::new();
        for Field { key, value } in fields {
            let Some(key) = key else {
                items.push((self.value(value), value.span));
                continue;
            };
            let Target { slot, key, .. } = self.keyed(Known::Table(table), key);
            let known = self.value(value);
            match slot {
                Slot::Key(name) => self.heap.set(table, name, known, self.place(key, value.span)),
                Slot::End | Slot::Any => self.write(Known::Table(table), Slot::Any, known, None),
            }
        }
        for (index, (item, span)) in (1..).map(Key::Index).zip(items) {
            // Lua does not say whether an item or an explicit key wins.
            if matches!(self.heap.get(table, &index), Known::Nil) {
                self.heap.set(table, index, item, self.place(Some(span), span));
            } else {
                self.heap.forget(table, &index);
                self.heap.lose(item);
            }
        }
        if let Some(Field { key: None, value }) = fields.last()
            && value.spreads()
        {
            // Its further results follow it, and could replace an item with an explicit key.
            let is_index = |key: &Expression| !matches!(key.form, Form::Text(_));
            if fields.iter().filter_map(|field| field.key.as_ref()).any(is_index) {
                self.heap.forget_all(table);
            }
            self.heap.open(table);
        }
        table
    }

    pub(super) fn assign(&mut self, targets: &'a [Expression], sources: &'a [Expression]) {
        let targets: Vec<_> = targets.iter().map(|target| self.target(target)).collect();
        let values = self.values(sources, targets.len());
        // Lua does not say in which order `a, a = 1, 2` assigns; in practice the first wins.
        for (position, (target, value)) in targets.into_iter().zip(values).enumerate().rev() {
            let source = sources.get(position).or(sources.last());
            let place = source.and_then(|source| self.place(target.key, source.span));
            self.write(target.table, target.slot, value, place);
        }
    }

    fn target(&mut self, target: &'a Expression) -> Target {
        match &target.form {
            Form::Global(name) => Target {
                table: Known::Table(GLOBALS),
                slot: self.slot(&Known::Text(name.clone())),
                key: Some(target.span),
            },
            Form::Local(local) => Target {
                table: Known::Table(self.scope_of(*local)),
                slot: Slot::Key(local_key(*local)),
                key: None,
            },
            Form::Suffixed(chain) if let [path @ .., Suffix::Index(key)] = &chain.1[..] => {
                self.provide_tables(&chain.0, path);
                let first = self.value(&chain.0);
                let table = path.iter().fold(first, |value, suffix| self.suffix(value, suffix));
                self.keyed(table, key)
            }
            _ => Target { table: Known::Unknown, slot: Slot::Any, key: None },
        }
    }

    /// Creates the tables that a fragment such as a snippet writes to without creating them.
    fn provide_tables(&mut self, first: &Expression, path: &[Suffix]) {
        let Form::Global(global) = &first.form else { return };
        let names = path.iter().map_while(|suffix| match suffix {
            Suffix::Index(Expression { form: Form::Text(name), .. }) => Some(name),
            _ => None,
        });
        let mut table = GLOBALS;
        for name in std::iter::once(global).chain(names) {
            let Slot::Key(key) = self.slot(&Known::Text(name.clone())) else { return };
            table = match self.heap.get(table, &key) {
                Known::Table(inner) => inner,
                Known::Nil if self.frame.is_certain => {
                    let inner = self.heap.new_table();
                    self.heap.set(table, key, Known::Table(inner), None);
                    inner
                }
                _ => return,
            };
        }
    }

    fn keyed(&mut self, table: Known, key: &'a Expression) -> Target {
        let slot = if let Form::NextIndex(list) = &key.form {
            match (self.value(list), &table) {
                (Known::Table(list), Known::Table(table)) if list == *table => self.end_of(list),
                (list, _) => self.slot(&self.next_index(&list)),
            }
        } else {
            let known = self.value(key);
            self.slot(&known)
        };
        let is_written = matches!(key.form, Form::Text(_) | Form::Integer(_) | Form::NextIndex(_));
        Target { table, slot, key: is_written.then_some(key.span) }
    }

    pub(super) fn end_of(&self, list: TableId) -> Slot {
        self.heap.length(list).map_or(Slot::End, |length| Slot::Key(Key::Index(length + 1)))
    }

    pub(super) fn place(&self, key: Option<Span>, value: Span) -> Option<Place> {
        Some(Place { file: self.frame.file, key: key?, value })
    }

    pub(super) fn write(&mut self, table: Known, slot: Slot, value: Known, place: Option<Place>) {
        let tables = match (table, &slot) {
            (Known::Table(table), Slot::Key(key)) if self.frame.is_certain => {
                return self.heap.set(table, key.clone(), value, place);
            }
            (Known::Table(table), _) => vec![table],
            _ => self.heap.loose_tables(),
        };
        self.heap.lose(value);
        for table in tables {
            match &slot {
                Slot::Key(key) => self.heap.forget(table, key),
                Slot::End => self.heap.forget_end(table),
                Slot::Any => self.heap.forget_all(table),
            }
        }
    }
}
