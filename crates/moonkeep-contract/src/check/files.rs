//! Committed files against generated ones.

use std::collections::BTreeMap;

use super::{Faults, Place};

/// Checks that the `committed` files are the `generated` ones, line endings aside. Both map a
/// file's name to its text.
///
/// # Errors
/// Names each file that is stale, missing or left over, and the `command` that rewrites them.
pub fn fresh(
    generated: &BTreeMap<String, String>,
    committed: &BTreeMap<String, String>,
    command: &str,
) -> Result<(), Faults> {
    let outdated = generated.iter().filter_map(|(name, text)| {
        let cause = match committed.get(name) {
            Some(old) => format!("it is stale from line {}", first_difference(old, text)?),
            None => "it is missing".to_owned(),
        };
        Some(Place::root(name).fault(cause))
    });
    let left_over = committed.keys().filter(|name| !generated.contains_key(*name));
    let left_over = left_over.map(|name| Place::root(name).fault("nothing generates it any more"));
    let remedy = format!("run `{command}`, and review the difference");
    Faults::verdict(outdated.chain(left_over).collect(), remedy)
}

fn first_difference(old: &str, new: &str) -> Option<usize> {
    let shared = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    old.lines().ne(new.lines()).then_some(shared + 1)
}
