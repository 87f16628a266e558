//! Finds assignments that undo a program's other work on a table.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use moonkeep_value::{Key, KeyPath, Location, Source};

use crate::analysis::syntax::{Expression, Form, Local, Statement, Suffix, outline};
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
    let lines = Lines::new(source);
    let mut walk = Walk { global, aliases: HashSet::new(), writes: BTreeMap::new() };
    let mut found = Vec::new();
    for statement in outline(source.text()).body.iter().flatten() {
        match statement {
            Statement::Declare(locals, values) => {
                for (local, value) in locals.iter().zip(values) {
                    walk.declare(*local, value);
                }
            }
            Statement::Assign(targets, values) => {
                for (target, value) in targets.iter().zip(values) {
                    let loss = walk.assign(target, value, source.text());
                    found.extend(loss.map(|(names, earlier)| {
                        Overwrite {
                            path: [global]
                                .into_iter()
                                .chain(names.iter().map(|it| &**it))
                                .map(Key::from)
                                .collect(),
                            location: lines.locate(target.span),
                            earlier: earlier.map(|span| lines.locate(span)),
                        }
                    }));
                }
            }
            Statement::Evaluate(call) => walk.call(call),
            Statement::SwapGlobals => break,
            _ => {}
        }
    }
    found
}

/// The literal keys that lead from the global to a value.
type Names = Vec<Arc<str>>;

struct Walk<'a> {
    global: &'a str,
    /// The locals that hold the global itself.
    aliases: HashSet<Local>,
    /// The first write with any content, at or below each place.
    writes: BTreeMap<Names, Span>,
}

impl Walk<'_> {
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

    /// The place and the discarded write, if this assignment is an overwrite.
    fn assign(
        &mut self,
        target: &Expression,
        value: &Expression,
        text: &str,
    ) -> Option<(Names, Option<Span>)> {
        let (names, is_exact) = self.place(target)?;
        if let Form::Local(local) = &target.form {
            let is_detached = is_literal(value) && self.aliases.remove(local);
            return (is_detached && target.span.of(text) == self.global).then_some((names, None));
        }
        let earlier = (is_exact && is_literal(value)).then(|| self.discard(&names)).flatten();
        if !is_exact || has_content(value) {
            self.writes.entry(names.clone()).or_insert(target.span);
        }
        earlier.map(|span| (names, Some(span)))
    }

    /// Forgets the writes at and below a place, and gives the first of them.
    fn discard(&mut self, names: &Names) -> Option<Span> {
        let within = self.writes.range(names.clone()..).map(|(place, _)| place);
        let within: Vec<Names> = within.take_while(|it| it.starts_with(names)).cloned().collect();
        within.iter().filter_map(|place| self.writes.remove(place)).min_by_key(|span| span.start)
    }

    /// Of all calls, only `table.insert` is known to write.
    fn call(&mut self, call: &Expression) {
        if let Form::Suffixed(chain) = &call.form
            && matches!(&chain.0.form, Form::Global(name) if &**name == "table")
            && let [function, Suffix::Call { arguments, .. }] = &chain.1[..]
            && literal_key(function).as_deref() == Some("insert")
            && let Some((names, _)) = arguments.first().and_then(|list| self.place(list))
        {
            self.writes.entry(names).or_insert(call.span);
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
