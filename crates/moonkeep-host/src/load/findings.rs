//! Keeping a plugin's findings to a number that people can read and a host can afford.

use std::cmp::Reverse;

use moonkeep_value::Finding;

use crate::codes::TOO_MANY_FINDINGS;

/// The most findings that one plugin keeps.
const MOST_FINDINGS: usize = 200;

/// Adds `new` findings to the `known` ones of a plugin, and sorts them by file and line.
///
/// Past the limit the least severe are dropped, and a last finding says so. It is as severe as the
/// worst that was dropped, so that no verdict changes. Only what is kept goes through `locate`.
pub(super) fn merge(
    known: &mut Vec<Finding>,
    new: Vec<Finding>,
    locate: impl Fn(Finding) -> Finding,
) {
    let mut dropped = known.pop_if(|it| it.code == TOO_MANY_FINDINGS).map(|it| it.severity);
    let (located, unlocated) =
        (known.drain(..).map(|it| (it, true)), new.into_iter().map(|it| (it, false)));
    let mut all: Vec<(Finding, bool)> = located.chain(unlocated).collect();
    if all.len() > MOST_FINDINGS {
        all.sort_by_key(|(finding, _)| Reverse(finding.severity));
        dropped = dropped.max(Some(all[MOST_FINDINGS].0.severity));
        all.truncate(MOST_FINDINGS);
    }
    known.extend(all.into_iter().map(|(it, is_located)| if is_located { it } else { locate(it) }));
    known.sort_by(|left, right| left.location.cmp(&right.location));
    known.extend(dropped.map(|severity| {
        let message =
            format!("the plugin has more than {MOST_FINDINGS} findings; the rest are not shown");
        locate(
            Finding::new(severity, TOO_MANY_FINDINGS, message)
                .with_help("mend these, and look again"),
        )
    }));
}
