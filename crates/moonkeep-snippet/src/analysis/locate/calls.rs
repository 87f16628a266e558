//! Follows calls: of the program's functions, of the library, and of `require`.

use super::heap::{Callee, Known, TableId};
use super::trace::{Exit, Frame, GLOBALS, Tracer};
use super::values::Slot;
use crate::analysis::syntax::{Expression, Function, Local, Statement};
use crate::tokens::Span;

/// The library functions that can change a table. Any other at most calls what it is given.
const GLOBAL_FUNCTIONS: [(&str, Callee); 4] = [
    ("require", Callee::Require),
    ("rawset", Callee::Rearrange),
    ("load", Callee::Untraceable),
    ("setmetatable", Callee::Untraceable),
];
const TABLE_FUNCTIONS: [(&str, Callee); 4] = [
    ("insert", Callee::Insert),
    ("move", Callee::Rearrange),
    ("remove", Callee::Rearrange),
    ("sort", Callee::Rearrange),
];

#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    function: &'a Function,
    file: usize,
}

#[derive(Clone)]
pub(super) enum Module {
    Unloaded,
    Loading,
    PerhapsLoaded,
    Loaded(Known),
}

impl<'a> Tracer<'a> {
    pub(super) fn add_library(&mut self) {
        let (globals, library) = (self.heap.new_table(), self.heap.new_table());
        for (table, functions) in [(globals, GLOBAL_FUNCTIONS), (library, TABLE_FUNCTIONS)] {
            for (name, callee) in functions {
                self.heap.set(table, name.into(), Known::Function(callee), None);
            }
        }
        self.heap.open(library);
        // Any string leads to this table, through its methods.
        let methods = self.heap.new_table();
        self.heap.open(methods);
        self.heap.lose(Known::Table(methods));
        let tables = [("_G", globals), ("_ENV", globals), ("table", library), ("string", methods)];
        for (name, table) in tables {
            self.heap.set(globals, name.into(), Known::Table(table), None);
        }
    }

    pub(super) fn closure(&mut self, function: &'a Function) -> Known {
        let address = std::ptr::from_ref(function).addr();
        let code = Code { function, file: self.frame.file };
        self.code.entry(address).or_insert(code);
        Known::Function(Callee::Closure(address, self.frame.scope))
    }

    /// The first result of a call.
    pub(super) fn call(
        &mut self,
        callee: Known,
        receiver: Option<Known>,
        list: &'a [Expression],
    ) -> Known {
        let values = receiver.into_iter().chain(self.values(list, 0)).collect();
        let last = list.last();
        let arguments = Arguments {
            values,
            last: last.map(|last| last.span),
            has_more: last.is_some_and(Expression::spreads),
        };
        match callee {
            Known::Function(callee) => self.invoke(callee, arguments),
            _ => self.call_unknown(arguments.values),
        }
    }

    fn invoke(&mut self, callee: Callee, arguments: Arguments) -> Known {
        match (callee, &arguments.values[..]) {
            (Callee::Closure(code, scope), _) => return self.enter(code, scope, arguments),
            (Callee::Require, [Known::Text(name), ..]) => {
                return self.files.get(&**name).copied().map_or(Known::Unknown, |n| self.load(n));
            }
            (Callee::Require, _) => self.perhaps(|tracer| {
                tracer.heap.spend(tracer.modules.len());
                (1..tracer.modules.len()).for_each(|file| {
                    let value = tracer.load(file);
                    tracer.heap.lose(value);
                });
            }),
            // If further values may follow, the second argument could be a position.
            (Callee::Insert, [list, item])
                if !arguments.has_more || matches!(item, Known::Table(_) | Known::Text(_)) =>
            {
                let slot =
                    if let Known::Table(list) = list { self.end_of(*list) } else { Slot::End };
                let place = arguments.last.and_then(|span| self.place(Some(span), span));
                self.write(list.clone(), slot, item.clone(), place);
            }
            (Callee::Insert | Callee::Rearrange, values) => {
                // `table.move` writes to its fifth argument.
                let fifth = values.get(4).or(arguments.has_more.then_some(&Known::Unknown));
                let fifth = fifth.filter(|_| callee == Callee::Rearrange);
                for table in values.first().into_iter().chain(fifth) {
                    self.write(table.clone(), Slot::Any, Known::Nil, None);
                }
                return self.call_unknown(arguments.values);
            }
            (Callee::Untraceable, _) => self.heap.give_up(),
        }
        Known::Unknown
    }

    /// A call that may be of any loose function, or may call them in turn, as `pcall` does.
    fn call_unknown(&mut self, arguments: Vec<Known>) -> Known {
        arguments.into_iter().for_each(|argument| self.heap.lose(argument));
        if !self.in_unknown_call && !self.heap.loose_functions().is_empty() {
            self.in_unknown_call = true;
            let running = std::mem::take(&mut self.running);
            self.repeatedly(|tracer| {
                for callee in tracer.heap.loose_functions() {
                    let values = vec![Known::Unknown];
                    let result =
                        tracer.invoke(callee, Arguments { values, last: None, has_more: true });
                    tracer.heap.lose(result);
                }
            });
            self.running = running;
            self.in_unknown_call = false;
        }
        Known::Unknown
    }

    fn enter(&mut self, address: usize, scope: TableId, arguments: Arguments) -> Known {
        let code = self.code[&address];
        let Arguments { mut values, has_more, .. } = arguments;
        // A function that calls itself is followed as one that anything may call.
        if self.running.contains(&address) {
            values.push(Known::Function(Callee::Closure(address, scope)));
            return self.call_unknown(values);
        }
        let Function { parameters, body } = code.function;
        let extra = values.split_off(parameters.len().min(values.len()));
        extra.into_iter().for_each(|value| self.heap.lose(value));
        values.resize(parameters.len(), if has_more { Known::Unknown } else { Known::Nil });
        self.running.push(address);
        let result = self.run_body(code.file, scope, (parameters, values), body);
        self.running.pop();
        result
    }

    /// The value that a file returns. As in Lua, it runs only the first time.
    pub(super) fn load(&mut self, file: usize) -> Known {
        let was_tried = match &self.modules[file] {
            Module::Loaded(value) => return value.clone(),
            Module::Loading => return Known::Unknown,
            Module::PerhapsLoaded => true,
            Module::Unloaded => false,
        };
        let Some(body) = &self.outlines[file].body else {
            self.heap.give_up();
            return Known::Unknown;
        };
        self.modules[file] = Module::Loading;
        let run = |tracer: &mut Self| tracer.run_body(file, GLOBALS, (&[], Vec::new()), body);
        if was_tried || !self.frame.is_certain {
            let value = self.perhaps(run);
            self.heap.lose(value);
            self.modules[file] = Module::PerhapsLoaded;
            return Known::Unknown;
        }
        let value = match run(self) {
            Known::Nil => Known::Scalar,
            value => value,
        };
        self.modules[file] = Module::Loaded(value.clone());
        value
    }

    fn run_body(
        &mut self,
        file: usize,
        outer: TableId,
        (parameters, values): (&[Local], Vec<Known>),
        body: &'a [Statement],
    ) -> Known {
        self.heap.spend(1 + parameters.len());
        let scope = self.new_scope(outer);
        let frame = Frame { file, scope, is_certain: self.frame.is_certain, exit: Exit::NotYet };
        let caller = std::mem::replace(&mut self.frame, frame);
        self.declare(parameters, values);
        self.block(body);
        match std::mem::replace(&mut self.frame, caller).exit {
            Exit::NotYet => Known::Nil,
            Exit::Perhaps => Known::Unknown,
            Exit::With(value) => value,
        }
    }
}

struct Arguments {
    values: Vec<Known>,
    /// Where the last one is written.
    last: Option<Span>,
    /// Whether unknown ones may follow.
    has_more: bool,
}
