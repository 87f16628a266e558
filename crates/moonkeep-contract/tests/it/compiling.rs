#![expect(dead_code, reason = "only the schemas of these types matter")]

use std::collections::BTreeMap;

use moonkeep_contract::policy::{added_after, additive, except, read_apart};
use moonkeep_contract::{Contract, Mode, Reader};
use moonkeep_value::{KeyPath, Value};
use schemars::JsonSchema;

fn refusal<T: JsonSchema>() -> String {
    Contract::of::<T>().unwrap_err().to_string()
}

#[test]
fn an_unsupported_shape_is_refused_by_field_name() {
    #[derive(JsonSchema)]
    struct Tree {
        children: Vec<Tree>,
    }
    #[derive(JsonSchema)]
    struct Open {
        name: String,
        #[serde(flatten)]
        rest: BTreeMap<String, String>,
    }
    #[derive(JsonSchema)]
    struct Zip {
        #[schemars(pattern(r"^\d{5}$"))]
        code: String,
    }
    insta::assert_snapshot!(refusal::<Tree>(), @"`Tree.children` is not supported: it contains itself; refer to other objects by `Ref`");
    insta::assert_snapshot!(refusal::<Open>(), @"`Open` is not supported: it flattens a map into a struct; give the map a field");
    insta::assert_snapshot!(refusal::<Zip>(), @"`Zip.code` is not supported: patterns are not enforced; use `#[serde(try_from)]`");
}

#[test]
fn a_field_that_is_read_apart_is_documented_but_not_read() {
    #[derive(serde::Deserialize, JsonSchema)]
    struct Theme {
        #[serde(skip)]
        #[schemars(!skip, transform = read_apart)]
        colours: Vec<String>,
    }
    let contract = Contract::of::<Theme>().unwrap();
    assert_eq!(contract.fields()[0].name(), "colours");
    let mut reader = Reader::new(Mode::UserInput);
    let value = Value::map([("colours", 7.into())]);
    assert!(reader.read::<Theme>(&contract, &value, &KeyPath::root()).is_some());
    assert_eq!(reader.findings(), []);
}

#[test]
fn an_attribute_that_cannot_work_is_refused() {
    #[derive(JsonSchema)]
    enum Level {
        Low,
        High,
    }
    #[derive(JsonSchema)]
    struct Added {
        #[schemars(transform = additive)]
        count: u8,
    }
    #[derive(JsonSchema)]
    struct Excepted {
        #[schemars(transform = except("Middle"))]
        level: Level,
    }
    #[derive(JsonSchema)]
    struct Dated {
        #[schemars(transform = added_after("soon"))]
        count: u8,
    }
    insta::assert_snapshot!(refusal::<Added>(), @"`Added.count` is not supported: only a list or a set can be additive");
    insta::assert_snapshot!(refusal::<Excepted>(), @"`Excepted.level` is not supported: it excepts `Middle`, which is no value");
    insta::assert_snapshot!(refusal::<Dated>(), @r#"`Dated.count` is not supported: `soon`: expected three numbers joined by dots, such as "1.0.0""#);
}

#[test]
fn a_nested_field_has_its_own_schema() {
    #[derive(JsonSchema)]
    struct Outer {
        #[serde(rename = "a/~b")]
        inner: Option<Inner>,
    }
    #[derive(JsonSchema)]
    struct Inner {
        port: u8,
    }
    let outer = Contract::of::<Outer>().unwrap();
    assert_eq!(outer.fields()[0].contract().fields()[0].contract().schema()["maximum"], 255);
}
