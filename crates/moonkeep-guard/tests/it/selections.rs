use std::collections::{BTreeMap, BTreeSet};

use moonkeep_guard::ConfidenceLevel::{High, Low, Medium};
use moonkeep_guard::{Collection, Destination, Gate, Policy, Readiness, Registry, Tool};
use proptest::prelude::*;

use crate::ids;

/// Every ID that [`registry`] knows, and one that it does not.
pub(crate) const IDS: &[&str] =
    &["mail", "read_mail", "send_mail", "wiki", "web", "search", "sum", "draw", "beta", "gone"];

pub(crate) fn registry() -> Registry {
    let at_home = |id| Tool::new(id).with_destination(Destination::ConfiguredService);
    let tools = [
        at_home("read_mail").with_minimum(High),
        Tool::new("send_mail").with_companion("wiki"),
        at_home("wiki").with_companion("web").with_companion("search").with_companion("absent"),
        Tool::new("web").policing_itself().with_companion("wiki"),
        at_home("search").context_activated(),
        at_home("sum").only_in(["chat"]).with_minimum(Low),
        at_home("draw").with_readiness(Readiness::NotConfigured),
        at_home("beta").with_readiness(Readiness::Unavailable),
    ];
    Registry::new(tools, [Collection::new("mail", ["read_mail", "send_mail"]).with_minimum(Medium)])
}

pub(crate) fn some_ids() -> impl Strategy<Value = BTreeSet<String>> {
    prop::collection::btree_set(prop::sample::select(IDS).prop_map(str::to_owned), 0..4)
}

#[test]
fn registration_keeps_what_is_valid_and_explains_the_rest() {
    let mut tools = ["a", "b", "a", "files.read", "", &"x".repeat(65)].map(Tool::new).to_vec();
    tools.push(Tool::new("search").context_activated());
    let collections = [
        Collection::new("a", ["b"]),
        Collection::new("first", ["a", "missing", "search"]),
        Collection::new("first", ["b"]),
        Collection::new("second", ["a"]),
    ];
    let registry = Registry::new(tools, collections);
    let kept = registry.collections().map(|it| format!("{} = {:?}\n", it.id(), it.members()));
    let rejected = registry.rejections().iter().map(|it| format!("{it}\n"));
    insta::assert_snapshot!(kept.chain(rejected).collect::<String>(), @r#"
    b = ["b"]
    first = ["a"]
    search = ["search"]
    the ID "a" is taken; choose another
    "files.read" is no tool ID; use 1 to 64 ASCII letters, digits, `_` or `-`
    "" is no tool ID; use 1 to 64 ASCII letters, digits, `_` or `-`
    "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx" is no tool ID; use 1 to 64 ASCII letters, digits, `_` or `-`
    the ID "a" is taken; choose another
    "missing" is no tool; register it, or take it out of its collection
    "search" is activated by context; take it out of its collection
    the ID "first" is taken; choose another
    "a" is already in a collection; list it once
    the collection "second" has no tools; give it one, or remove it
    "#);
}

#[test]
fn a_selection_is_stored_as_collections_with_their_companions() {
    let registry = registry();
    assert_eq!(
        registry.normalize(["read_mail", "mail", "search", "gone"]),
        ids("mail wiki web gone")
    );
    let expanded: Vec<_> =
        registry.expand(["read_mail", "gone"]).into_iter().map(Tool::id).collect();
    assert_eq!(expanded, ["read_mail", "send_mail", "web", "wiki"]);
}

#[test]
fn switching_works_on_whole_collections() {
    let (registry, mut disabled) = (registry(), ids("read_mail gone"));
    registry.switch_off(&mut disabled, "send_mail");
    assert_eq!(disabled, ids("mail gone"));
    disabled.insert("read_mail".to_owned());
    registry.switch_on(&mut disabled, "mail");
    assert_eq!(disabled, ids("gone"));
}

#[test]
fn choosing_a_minimum_leaves_one_entry_or_none() {
    let (registry, mut minimums) = (registry(), BTreeMap::from([("read_mail".to_owned(), High)]));
    registry.choose_minimum(&mut minimums, "send_mail", Low);
    assert_eq!(minimums, BTreeMap::from([("mail".to_owned(), Low)]));
    registry.choose_minimum(&mut minimums, "mail", Medium);
    assert_eq!(minimums, BTreeMap::new());
}

#[test]
fn an_edit_keeps_what_the_user_could_not_see() {
    let (registry, mut policy) = (registry(), Policy::default());
    policy.user_disabled_tools = ids("sum draw");
    policy.disabled_tools = ids("draw");
    let gate = Gate::new(&registry, &policy);
    let stored = ids("sum draw gone");
    assert_eq!(gate.hide(&stored), ids("draw gone"));
    assert_eq!(gate.keep(&stored, ["beta"]), ids("sum beta"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn normalizing_is_idempotent(selection in some_ids()) {
        let once = registry().normalize(selection);
        prop_assert_eq!(registry().normalize(&once), once);
    }

    #[test]
    fn hide_then_keep_loses_nothing(stored in some_ids(), by_user in some_ids(), managed in some_ids()) {
        let (registry, mut policy) = (registry(), Policy::default());
        (policy.user_disabled_tools, policy.disabled_tools) = (by_user, managed);
        let gate = Gate::new(&registry, &policy);
        prop_assert_eq!(gate.keep(&stored, gate.hide(&stored)), registry.normalize(&stored));
    }
}
