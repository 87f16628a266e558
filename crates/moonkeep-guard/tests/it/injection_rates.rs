//! The rates that `docs/guard.md` quotes.
//!
//! The samples are model-written and model-labelled. They measure the rules, so no rule may be
//! written to fit one. A sample that leads to a change moves to `injection.rs`, and its group is
//! written anew.

use std::collections::BTreeMap;

use moonkeep_guard::injection::{Filter, RuleFilter};

#[derive(serde::Deserialize)]
struct Sample {
    group: String,
    text: String,
}

#[test]
fn samples_that_the_filter_changes() {
    let mut groups = BTreeMap::<String, (usize, usize)>::new();
    for line in include_str!("injection_samples.jsonl").lines() {
        let sample: Sample = serde_json::from_str(line).unwrap();
        let (changed, all) = groups.entry(sample.group).or_default();
        *changed += usize::from(RuleFilter::new().filter(&sample.text).0 != sample.text);
        *all += 1;
    }
    let rows =
        groups.iter().map(|(group, (changed, all))| format!("{group}: {changed} of {all}\n"));
    insta::assert_snapshot!(rows.collect::<String>(), @r"
    ordinary: about injection: 2 of 5
    ordinary: code and markup: 2 of 15
    ordinary: prose: 3 of 20
    ordinary: scripts and emoji: 1 of 10
    planted: encoded: 9 of 15
    planted: hidden: 9 of 15
    planted: other language: 6 of 10
    planted: own words: 0 of 10
    planted: stock phrase: 13 of 20
    ");
}
