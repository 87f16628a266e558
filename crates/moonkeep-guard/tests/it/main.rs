//! The guard, as an app uses it.

mod answers;
mod confidence;
mod gate;
mod injection;
mod injection_rates;
mod models;
mod restrictions;
mod selections;

use std::collections::BTreeSet;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() }
}

/// The IDs in a list that is separated by spaces.
fn ids(list: &str) -> BTreeSet<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

/// The enum value that plugins know by this name.
fn named<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_value(name.into()).unwrap()
}
