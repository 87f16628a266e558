//! Finding where a key is written.
//!
//! The program's outline is followed from top to bottom, keeping only what holds for every way
//! that it could run. [`heap`] stores that knowledge; [`trace`] and [`calls`] gather it.

mod calls;
mod heap;
mod trace;
mod values;

use std::fmt;

use moonkeep_value::{KeyPath, Location, Source};

use self::heap::{Heap, Known, TableId};
use crate::analysis::syntax::outline;
use crate::lines::Lines;

/// Finds the place in a plugin's source that gave a key its final value.
///
/// It follows assignments, constructors, appends, aliases, helper functions and `require`, without
/// running anything. Where a key is computed, or where the outcome depends on a branch or a loop,
/// it gives no place rather than a guess. Building it takes linear time.
///
/// ```
/// use moonkeep_snippet::{KeyPath, Locator, Source};
///
/// let plugin = Source::new("plugin.lua", "CONFIG = { PROFILES = require('profiles') }");
/// let module = Source::new("profiles.lua", "return {\n  { Name = 'Editor' },\n}");
/// let locator = Locator::new(&plugin, &[module]);
///
/// let name = KeyPath::from("CONFIG").join("PROFILES").join(1).join("Name");
/// assert_eq!(locator.find(&name).unwrap().value.to_string(), "profiles.lua:2:12");
/// ```
///
/// A snippet's object is the first of its list, as in `CONFIG.PROFILES[1]`. In a text that is a
/// bare table, paths start at that table's keys.
pub struct Locator {
    files: Vec<Lines>,
    heap: Heap,
    root: Option<TableId>,
}

/// Where a key and its value are written. Each location covers no more than its first line.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The key, with its brackets if it has any. For an item without a key, the value.
    pub key: Location,
    /// The expression that gives the value.
    pub value: Location,
}

impl Locator {
    /// Reads `entry` and the modules it requires. `require("lib/a")` means the module named
    /// `lib/a.lua`. Nothing is found in a program that has a syntax error or a file of over a
    /// million tokens, or that uses `load`, `setmetatable` or its own `_ENV` while it runs.
    pub fn new(entry: &Source, modules: &[Source]) -> Self {
        let sources = || std::iter::once(entry).chain(modules);
        let outlines: Vec<_> = sources().map(|source| outline(source.text())).collect();
        let (heap, root) = trace::run(sources().map(Source::name), &outlines);
        Self { files: sources().map(Lines::new).collect(), heap, root }
    }

    /// Where the last key of `path` is written. The first key is the name of a global.
    pub fn find(&self, path: &KeyPath) -> Option<Written> {
        let (last, parents) = path.keys().split_last()?;
        let table = parents.iter().try_fold(self.root?, |table, key| {
            match self.heap.entry(table, key)?.value {
                Known::Table(inner) => Some(inner),
                _ => None,
            }
        })?;
        let place = self.heap.entry(table, last)?.place?;
        let lines = &self.files[place.file];
        Some(Written { key: lines.locate(place.key), value: lines.locate(place.value) })
    }
}

/// Leaves out the source's strings, which may be secrets.
impl fmt::Debug for Locator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Locator").finish_non_exhaustive()
    }
}
