//! Enums with data, in each of serde's representations.

use std::fmt::Debug;

use moonkeep_contract::{Contract, Mode, Reader, Secret, redact};
use moonkeep_value::Value;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum External {
    /// No indentation.
    #[default]
    None,
    /// This many spaces.
    Spaces(u8),
    Range(u8, u8),
    Custom {
        text: String,
    },
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type")]
enum Internal {
    #[default]
    Direct,
    Proxy {
        host: String,
        password: Option<Secret>,
    },
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "value")]
enum Adjacent {
    #[default]
    Off,
    After(u16),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Untagged {
    Count(u8),
    Name(String),
    Command { program: String, arguments: Vec<String> },
}

/// The value that is read, and each finding.
fn read<T: DeserializeOwned + JsonSchema>(value: &Json) -> (Option<T>, String) {
    let mut reader = Reader::new(Mode::Forgiving);
    let read = reader.read(&Contract::of::<T>().unwrap(), &Value::from(value), &"Key".into());
    (
        read,
        reader
            .findings()
            .iter()
            .map(|it| format!("{value}\n  {}[{}] {it}\n", it.severity, it.code))
            .collect(),
    )
}

fn comes_back<T: Serialize + DeserializeOwned + JsonSchema + PartialEq + Debug>(
    values: impl IntoIterator<Item = T>,
) {
    for value in values {
        assert_eq!(read(&json!(value)), (Some(value), String::new()));
    }
}

#[test]
fn every_variant_reads_as_serde_writes_it() {
    comes_back([
        External::None,
        External::Spaces(2),
        External::Range(1, 2),
        External::Custom { text: "·".into() },
    ]);
    comes_back([Internal::Direct, Internal::Proxy { host: "proxy".into(), password: None }]);
    comes_back([Adjacent::Off, Adjacent::After(30)]);
    let command = Untagged::Command { program: "fmt".into(), arguments: Vec::new() };
    comes_back([Untagged::Count(4), Untagged::Name("4".into()), command]);
    comes_back([None, Some(Adjacent::After(1))]);
}

#[test]
fn a_bare_name_stands_for_a_table_with_only_the_tag() {
    assert_eq!(read(&json!("Direct")).0, Some(Internal::Direct));
}

#[test]
fn a_finding_is_about_the_variant_that_was_meant() {
    let findings = [
        read::<External>(&json!({"Space": 2})).1,
        read::<External>(&json!({"Spaces": 300})).1,
        read::<External>(&json!({"Range": [1]})).1,
        read::<External>(&json!("Spaces")).1,
        read::<External>(&json!(2)).1,
        read::<Internal>(&json!({"type": "Proxy", "hots": "proxy"})).1,
        read::<Internal>(&json!({"type": "Proxi", "host": "proxy"})).1,
        read::<Internal>(&json!({"host": "proxy"})).1,
        read::<Adjacent>(&json!({"kind": "After", "value": "soon"})).1,
        read::<Untagged>(&json!({"program": "fmt"})).1,
        read::<Untagged>(&json!(true)).1,
    ];
    assert!(findings.iter().all(|it| it.contains("error[")), "{findings:?}");
    insta::assert_snapshot!(findings.concat());
}

#[test]
fn a_secret_in_a_variant_is_checked_and_masked() {
    let proxy = |password| json!({"type": "Proxy", "host": "proxy", "password": password});
    let findings = read::<Internal>(&proxy("hunter2")).1;
    assert!(!findings.lines().nth(1).unwrap().contains("hunter2"), "{findings}");
    let sealed = proxy("ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=");
    assert_eq!(redact(&json!(read::<Internal>(&sealed).0))["password"], "<secret>");
}

#[cfg(feature = "outline")]
#[test]
fn editors_and_readers_get_each_form() {
    use moonkeep_contract::Target;
    use moonkeep_contract::outline::Outline;

    #[derive(Default, Serialize, Deserialize, JsonSchema)]
    #[serde(default)]
    struct Editor {
        indent: External,
        connection: Internal,
        autosave: Adjacent,
        formatter: Option<Untagged>,
        font: Font,
        #[schemars(transform = moonkeep_contract::policy::merged)]
        keys: std::collections::BTreeMap<String, String>,
    }
    #[derive(Default, Serialize, Deserialize, JsonSchema)]
    #[serde(default)]
    struct Font {
        /// In points.
        size: u8,
    }
    let contract = Contract::of::<Editor>().unwrap();
    let outline = Outline::new("editor", Target::default()).settings("Editor", &contract);
    insta::assert_snapshot!(
        [outline.definitions(), outline.reference(), outline.configuration()].join("\n")
    );
}
