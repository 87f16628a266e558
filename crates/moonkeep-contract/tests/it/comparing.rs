//! Which changes to a type break its contract.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::policy::{except, formerly, removed_after, user_only};
use moonkeep_contract::{Id, Registry, Root, check};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::checks::outcome;

trait Data: Serialize + DeserializeOwned + JsonSchema {}
impl<T: Serialize + DeserializeOwned + JsonSchema> Data for T {}

/// The verdict on the change, for a stored root and for a printed one.
fn change<Old: Data, New: Data>() -> String {
    fn schemas<T: Data>() -> BTreeMap<String, Json> {
        Registry::new([Root::stored::<T>("stored"), Root::printed::<T>("printed")])
            .unwrap()
            .schemas()
    }
    check::compatible(&schemas::<Old>(), &schemas::<Old>()).unwrap();
    check::compatible(&schemas::<New>(), &schemas::<New>()).unwrap();
    outcome(check::compatible(&schemas::<Old>(), &schemas::<New>()))
}

macro_rules! data {
    ($($item:item)*) => { $(#[derive(Default, Serialize, Deserialize, JsonSchema)] $item)* };
}

#[test]
fn additions_pass() {
    data! {
        enum OldLevel { #[default] Low, High }
        enum NewLevel {
            /// Documentation turns the schema into a `oneOf`.
            #[default] Low,
            Middle,
            High,
            Exactly(u8),
        }
        #[serde(default)] struct OldInner { a: u8 }
        #[serde(default)] struct NewInner { b: bool, a: u8 }
        #[serde(default)] struct Old { level: OldLevel, inner: OldInner }
        #[serde(default)] struct New { note: Option<String>, inner: NewInner, level: NewLevel }
    }
    let stored = |root| Registry::new([root]).unwrap().schemas();
    check::compatible(&stored(Root::stored::<Old>("a")), &stored(Root::stored::<New>("a")))
        .unwrap();
    // A script that expects a string cannot take the variant that is an object.
    insta::assert_snapshot!(change::<Old, New>(), @"printed: level: its type changed from string to string or object");
    assert_eq!(change::<OldInner, NewInner>(), "ok");
}

#[test]
fn fields_that_go_change_type_or_become_required_are_named_by_path() {
    data! {
        struct OldItem { gone: u8, retyped: u8, tightened: Option<u8>, loosened: u8 }
        struct NewItem { retyped: String, tightened: u8, loosened: Option<u8>, demanded: u8 }
        struct Holder<T> { by_name: BTreeMap<String, Vec<T>> }
    }
    insta::assert_snapshot!(change::<Holder<OldItem>, Holder<NewItem>>(), @r"
    printed: by_name.*[].gone: the field is removed
    printed: by_name.*[].retyped: its type changed from integer to string
    printed: by_name.*[].loosened: its type changed from integer to integer or null
    stored: by_name.*[].gone: the field is removed
    stored: by_name.*[].retyped: its type changed from integer to string
    stored: by_name.*[].tightened: the field is now required
    stored: by_name.*[].tightened: its type changed from integer or null to integer
    stored: by_name.*[].demanded: the field is new, and required
    ");
}

#[test]
fn a_range_may_widen_for_a_file_and_narrow_for_output() {
    data! {
        struct Old { a: u32, b: i32, c: String, d: Vec<u8>, e: String, f: i64, g: (u8, u8) }
        struct New {
            a: u64,
            #[schemars(range(min = 1))] b: i32,
            #[schemars(length(max = 40))] c: String,
            d: BTreeSet<u8>,
            e: Option<Id>,
            f: f64,
            g: (u8, bool),
        }
    }
    insta::assert_snapshot!(change::<Old, New>(), @r#"
    printed: a: `maximum` changed from 4294967295 to 18446744073709551615
    printed: e: its type changed from string to string or null
    printed: f: its type changed from integer to number
    printed: g[1]: its type changed from integer to boolean
    stored: b: `minimum` changed from -2147483648 to 1
    stored: c: `maxLength` changed from none to 40
    stored: d: `uniqueItems` changed from none to true
    stored: e: `x-marker` changed from none to "id"
    stored: g[1]: its type changed from integer to boolean
    "#);
    insta::assert_snapshot!(change::<String, Id>(), @r#"stored: `x-marker` changed from none to "id""#);
    insta::assert_snapshot!(change::<Json, bool>(), @"stored: its type changed from anything to boolean");
    insta::assert_snapshot!(change::<BTreeMap<String, u8>, BTreeMap<u8, u8>>(), @"stored: *: the keys that are allowed have changed");
}

#[test]
fn enum_values_and_variants_that_go_are_named() {
    data! {
        enum Old { #[default] A, B, C, Wrap(u8), Other(u8) }
        enum New { #[default] A, #[schemars(transform = removed_after("1.0.0"))] C, Wrap(bool) }
        #[serde(tag = "kind")] enum OldTagged { #[default] A, B { x: u8 }, C { x: u8 } }
        #[serde(tag = "kind")] enum NewTagged { C { y: Option<u8> }, D, #[default] A }
        enum Plain { #[default] A }
    }
    insta::assert_snapshot!(change::<Old, New>(), @r#"
    printed: the value "B" is gone
    printed: the value "C" is gone
    printed: Wrap: its type changed from integer to boolean
    printed: the variant "Other" is gone
    stored: the value "B" is gone
    stored: the value "C" is gone
    stored: Wrap: its type changed from integer to boolean
    stored: the variant "Other" is gone
    "#);
    insta::assert_snapshot!(change::<OldTagged, NewTagged>(), @r#"
    printed: the variant "B" is gone
    printed: x: the field is removed
    stored: the variant "B" is gone
    stored: x: the field is removed
    "#);
    insta::assert_snapshot!(change::<String, Plain>(), @"stored: it now takes only certain values");
}

#[test]
fn a_changed_default_breaks_files() {
    fn five() -> u8 {
        5
    }
    fn one_entry() -> BTreeMap<String, u8> {
        [("a".to_owned(), 1)].into()
    }
    data! {
        struct Old { #[serde(default)] count: u8, #[serde(default)] map: BTreeMap<String, u8> }
        struct New {
            #[serde(default = "five")] count: u8,
            #[serde(default = "one_entry")] map: BTreeMap<String, u8>,
        }
    }
    insta::assert_snapshot!(change::<Old, New>(), @r#"
    stored: count: `default` changed from 0 to 5
    stored: map: `default` changed from {} to {"a":1}
    "#);
}

#[test]
fn a_former_name_keeps_files_working_and_a_tighter_policy_does_not() {
    data! {
        enum OldPage { #[default] Start, Chat }
        enum NewPage { #[default] #[schemars(transform = formerly("Start", "1.0.0"))] Home, Chat }
        #[serde(default)] struct Old { page: OldPage }
        #[serde(default)] struct Renamed {
            #[schemars(transform = formerly("App.page", "1.0.0"))] start_page: NewPage,
        }
        #[serde(default)] struct Tightened {
            #[schemars(transform = user_only, transform = except("Chat"))] start_page: NewPage,
        }
    }
    insta::assert_snapshot!(change::<Old, Renamed>(), @"printed: page: the field is removed");
    insta::assert_snapshot!(change::<Renamed, Tightened>(), @r#"
    stored: start_page: the field is now `x-user-only`
    stored: start_page: the value "Chat" is gone
    stored: start_page: the former name "App.page" is gone
    "#);
}

#[test]
fn a_type_that_contains_itself_is_compared_to_the_end() {
    data! {
        struct Old { size: u16, children: Vec<Old> }
        struct New { children: Vec<New> }
    }
    insta::assert_snapshot!(change::<Old, New>(), @r"
    printed: size: the field is removed
    printed: children[].size: the field is removed
    stored: size: the field is removed
    stored: children[].size: the field is removed
    ");
}

#[test]
fn a_schema_may_come_but_not_go() {
    let schemas = |names: &[&str]| {
        Registry::new(names.iter().map(|name| Root::printed::<u8>(*name))).unwrap().schemas()
    };
    check::compatible(&schemas(&["a"]), &schemas(&["a", "b"])).unwrap();
    insta::assert_snapshot!(check::compatible(&schemas(&["a"]), &schemas(&[])).unwrap_err(), @r"
    a: the schema is removed
    help: undo these changes, or make them as additions beside what is released
    ");
}
