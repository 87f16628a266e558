//! Finds assignments that undo a program's other work on a table.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use moonkeep_value::{Key, KeyPath, Location, Source};

use crate::analysis::syntax::{Expression, Form, Local, Statement, Suffix, visit_top_level};
use crate::lines::Lines;
use crate::tokens::Span;

/// Keys below this depth are not told apart, which bounds the work for each statement.
const MAX_DEPTH: usize = 8;

/// An assignment of a literal, because of which other statements have no effect.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overwrite {
    /// The place that is assigned to. The first key is the name of the global.
    pub path: KeyPath,
    /// Where the left side of the assignment is written.
    pub location: Location,
    /// The first write that it discards. If there is none, it assigns to a local that has the
    /// global's own name, so that later writes miss the global.
    pub earlier: Option<Location>,
}

/// Where a program overwrites what it has put into the table `global`.
///
/// Only statements at the top level count, because only those are sure to run.
///
/// ```
/// # use moonkeep_snippet::Source;
/// let source = Source::new("a.lua", "T = {}\nT.list = {}\nT.list[1] = 5\nT.list = {}");
/// let [only] = &moonkeep_snippet::overwrites(&source, "T")[..] else { panic!() };
/// assert_eq!(format!("{}: {}", only.location, only.path), "a.lua:4:1: T.list");
/// ```
pub fn overwrites(source: &Source, global: &str) -> Vec<Overwrite> {
    let mut walk = Walk {
        global,
        text: source.text(),
        lines: Lines::new(source),
        aliases: HashSet::new(),
        writes: Writes::default(),
        has_other_globals: false,
        found: Vec::new(),
    };
    let runs_in_order = visit_top_level(source.text(), |statement| walk.statement(&statement));
    if runs_in_order { walk.found } else { Vec::new() }
}

/// The literal keys that lead from the global to a value.
type Names = Vec<Arc<str>>;

/// The writes with any content to one place, and to the places below it.
#[derive(Default)]
struct Writes {
    /// The first write to this place, or to an unknown place below it.
    first: Option<Span>,
    below: HashMap<Arc<str>, Box<Writes>>,
}

impl Writes {
    fn at(&mut self, names: &[Arc<str>]) -> &mut Self {
        names.iter().fold(self, |place, name| place.below.entry(name.clone()).or_default())
    }

    /// The first write at or below this place.
    fn earliest(&self) -> Option<Span> {
        let below = self.below.values().filter_map(|place| place.earliest());
        below.chain(self.first).min_by_key(|span| span.start)
    }
}

struct Walk<'a> {
    global: &'a str,
    text: &'a str,
    lines: Lines,
    /// The locals that hold the global itself.
    aliases: HashSet<Local>,
    writes: Writes,
    /// Whether the program has changed `_ENV`, after which a name says nothing.
    has_other_globals: bool,
    found: Vec<Overwrite>,
}

impl Walk<'_> {
    fn statement(&mut self, statement: &Statement) {
        match statement {
            _ if self.has_other_globals => {}
            Statement::Declare(locals, values) => {
                for (local, value) in locals.iter().zip(values) {
                    self.declare(*local, value);
                }
            }
            Statement::Assign(targets, values) => {
                for (target, value) in targets.iter().zip(values) {
                    self.assign(target, value);
                }
            }
            Statement::Evaluate(call) => self.call(call),
            Statement::SwapGlobals => self.has_other_globals = true,
            _ => {}
        }
    }

    fn declare(&mut self, local: Local, value: &Expression) {
        if self.is_global(value) {
            self.aliases.insert(local);
        }
    }

    fn is_global(&self, expression: &Expression) -> bool {
        match &expression.form {
            Form::Global(name) => **name == *self.global,
            Form::Local(local) => self.aliases.contains(local),
            _ => false,
        }
    }

    /// The literal keys that `expression` starts with, and whether those are all of its keys.
    fn place(&self, expression: &Expression) -> Option<(Names, bool)> {
        let (start, suffixes) = match &expression.form {
            Form::Suffixed(chain) => (&chain.0, &chain.1[..]),
            _ => (expression, &[][..]),
        };
        let names: Names = suffixes.iter().take(MAX_DEPTH).map_while(literal_key).collect();
        let is_exact = names.len() == suffixes.len();
        self.is_global(start).then_some((names, is_exact))
    }

    fn assign(&mut self, target: &Expression, value: &Expression) {
        let Some((names, is_exact)) = self.place(target) else { return };
        if let Form::Local(local) = &target.form {
            let is_detached = is_literal(value) && self.aliases.remove(local);
            if is_detached && target.span.of(self.text) == self.global {
                self.report(&names, target.span, None);
            }
            return;
        }
        let place = self.writes.at(&names);
        let discarded = (is_exact && is_literal(value)).then(|| std::mem::take(place));
        if !is_exact || has_content(value) {
            place.first.get_or_insert(target.span);
        }
        if let Some(earlier) = discarded.and_then(|writes| writes.earliest()) {
            self.report(&names, target.span, Some(earlier));
        }
    }

    fn report(&mut self, names: &Names, target: Span, earlier: Option<Span>) {
        let names = std::iter::once(self.global).chain(names.iter().map(|name| &**name));
        self.found.push(Overwrite {
            path: names.map(Key::from).collect(),
            location: self.lines.locate(target),
            earlier: earlier.map(|span| self.lines.locate(span)),
        });
    }

    /// Of all calls, only `table.insert` is known to write.
    fn call(&mut self, call: &Expression) {
        if let Form::Suffixed(chain) = &call.form
            && matches!(&chain.0.form, Form::Global(name) if &**name == "table")
            && let [function, Suffix::Call { arguments, .. }] = &chain.1[..]
            && literal_key(function).as_deref() == Some("insert")
            && let Some((names, _)) = arguments.first().and_then(|list| self.place(list))
        {
            self.writes.at(&names).first.get_or_insert(call.span);
        }
    }
}

fn literal_key(suffix: &Suffix) -> Option<Arc<str>> {
    match suffix {
        Suffix::Index(Expression { form: Form::Text(key), .. }) => Some(key.clone()),
        _ => None,
    }
}

/// Any other value may be built from the old one, and `nil` removes on purpose.
fn is_literal(value: &Expression) -> bool {
    match &value.form {
        Form::Table(fields) => fields.iter().all(|field| is_literal(&field.value)),
        form => matches!(form, Form::Integer(_) | Form::Text(_) | Form::Scalar),
    }
}

/// Whether it holds a literal, and not only empty tables or what is computed.
fn has_content(value: &Expression) -> bool {
    match &value.form {
        Form::Table(fields) => fields.iter().any(|field| has_content(&field.value)),
        _ => is_literal(value),
    }
}
