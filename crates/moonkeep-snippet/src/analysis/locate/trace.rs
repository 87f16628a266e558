//! Follows statements.

use std::collections::{BTreeMap, HashMap};

use moonkeep_value::Key;

use super::calls::{Code, Module};
use super::heap::{Heap, Known, TableId};
use crate::analysis::syntax::{Expression, Local, Outline, Statement};

/// The table of globals.
pub(super) const GLOBALS: TableId = 0;

/// How deep blocks, expressions, calls and modules may nest in all.
const MAX_DEPTH: usize = 250;

/// Straight code needs about one step for each token. The rest is for loops and functions.
const STEPS_PER_TOKEN: usize = 4;
const SPARE_STEPS: usize = 200_000;

/// What is certain after the first file has run, and the table in which paths start.
pub(super) fn run<'a>(
    names: impl Iterator<Item = &'a str>,
    outlines: &'a [Outline],
) -> (Heap, Option<TableId>) {
    let tokens: usize = outlines.iter().map(|outline| outline.tokens).sum();
    let mut tracer = Tracer {
        heap: Heap::new(tokens * STEPS_PER_TOKEN + SPARE_STEPS),
        outlines,
        files: names
            .zip(0..)
            .filter_map(|(name, n)| Some((name.strip_suffix(".lua")?, n)))
            .collect(),
        modules: vec![Module::Unloaded; outlines.len()],
        code: BTreeMap::new(),
        running: Vec::new(),
        in_unknown_call: false,
        outer_scopes: HashMap::new(),
        frame: Frame { file: 0, scope: GLOBALS, is_certain: true, exit: Exit::NotYet },
        depth: 0,
    };
    tracer.add_library();
    let root = match tracer.load(0) {
        Known::Table(table) if outlines[0].is_table => table,
        _ => GLOBALS,
    };
    let is_complete = tracer.heap.spend(0);
    (tracer.heap, is_complete.then_some(root))
}

pub(super) struct Tracer<'a> {
    pub(super) heap: Heap,
    pub(super) outlines: &'a [Outline],
    /// The file behind each name that `require` takes.
    pub(super) files: BTreeMap<&'a str, usize>,
    pub(super) modules: Vec<Module>,
    /// The functions met so far, by their address.
    pub(super) code: BTreeMap<usize, Code<'a>>,
    /// The addresses of the functions that have been entered and not left.
    pub(super) running: Vec<usize>,
    pub(super) in_unknown_call: bool,
    /// A scope is a table of locals. This gives the scope around each.
    outer_scopes: HashMap<TableId, TableId>,
    pub(super) frame: Frame,
    depth: usize,
}

/// The function or file that is being followed.
pub(super) struct Frame {
    pub(super) file: usize,
    pub(super) scope: TableId,
    /// Whether the current statement runs exactly once.
    pub(super) is_certain: bool,
    pub(super) exit: Exit,
}

/// Whether a function has returned.
pub(super) enum Exit {
    NotYet,
    Perhaps,
    With(Known),
}

impl<'a> Tracer<'a> {
    /// Every recursion passes through here. Does nothing once the tracer has given up.
    pub(super) fn step<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MAX_DEPTH {
            self.heap.give_up();
        }
        self.heap.spend(1).then(|| {
            self.depth += 1;
            let result = follow(self);
            self.depth -= 1;
            result
        })
    }

    pub(super) fn block(&mut self, block: &'a [Statement]) {
        for statement in block {
            if matches!(self.frame.exit, Exit::With(_))
                || self.step(|tracer| tracer.statement(statement)).is_none()
            {
                break;
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Declare(locals, values) => {
                let values = self.values(values, locals.len());
                self.declare(locals, values);
            }
            Statement::Assign(targets, values) => self.assign(targets, values),
            Statement::Evaluate(expression) => drop(self.value(expression)),
            Statement::Return(values) => self.leave(values),
            Statement::Do(block) => self.block(block),
            Statement::Branch(block) => self.perhaps(|tracer| tracer.block(block)),
            Statement::Loop(block) => self.repeatedly(|tracer| tracer.block(block)),
            Statement::SwapGlobals => self.heap.give_up(),
        }
    }

    fn leave(&mut self, expressions: &'a [Expression]) {
        // Only the first result is tracked; the others reach the caller as unknown values.
        let mut values = self.values(expressions, expressions.len().max(1)).into_iter();
        if self.frame.is_certain {
            self.frame.exit = Exit::With(values.next().unwrap_or(Known::Nil));
        } else {
            self.frame.exit = Exit::Perhaps;
        }
        values.for_each(|value| self.heap.lose(value));
    }

    /// Follows code that may not run.
    pub(super) fn perhaps<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        let was_certain = std::mem::replace(&mut self.frame.is_certain, false);
        let result = follow(self);
        self.frame.is_certain = was_certain && matches!(self.frame.exit, Exit::NotYet);
        result
    }

    /// Follows code that may run any number of times, until a round takes back nothing that the
    /// next one could see.
    pub(super) fn repeatedly(&mut self, follow: impl Fn(&mut Self)) {
        let outer = self.frame.scope;
        let mut oldest_change = self.heap.oldest_change;
        let first_table = self.heap.next_table();
        let mut was_quiet = false;
        loop {
            let functions = self.heap.count_loose_functions();
            self.heap.oldest_change = TableId::MAX;
            self.frame.scope = self.new_scope(outer);
            self.perhaps(&follow);
            oldest_change = oldest_change.min(self.heap.oldest_change);
            let is_quiet = self.heap.oldest_change >= first_table;
            // The next round could call a closure that this one let loose.
            let has_news = self.heap.count_loose_functions() > functions && !was_quiet;
            if (is_quiet && !has_news) || !self.heap.spend(1) {
                break;
            }
            was_quiet = is_quiet;
        }
        self.frame.scope = outer;
        self.heap.oldest_change = oldest_change;
    }

    pub(super) fn new_scope(&mut self, outer: TableId) -> TableId {
        let scope = self.heap.new_table();
        self.outer_scopes.insert(scope, outer);
        scope
    }

    pub(super) fn declare(&mut self, locals: &[Local], values: Vec<Known>) {
        for (local, value) in locals.iter().zip(values) {
            self.heap.set(self.frame.scope, local_key(*local), value, None);
        }
    }

    /// The scope that holds a local.
    pub(super) fn scope_of(&mut self, local: Local) -> TableId {
        let key = local_key(local);
        let mut scope = self.frame.scope;
        while self.heap.entry(scope, &key).is_none() {
            // An `until` can name a local whose scope ended here with a labelled block.
            let Some(outer) = self.outer_scopes.get(&scope) else {
                self.heap.give_up();
                break;
            };
            scope = *outer;
        }
        scope
    }
}

/// Negative, so that a scope does not count as a list.
pub(super) fn local_key(local: Local) -> Key {
    Key::Index(-i64::from(local))
}
