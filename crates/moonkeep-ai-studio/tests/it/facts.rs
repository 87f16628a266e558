//! The settings, against the facts in `fixtures/ai-studio`.

use std::collections::BTreeSet;

use moonkeep_ai_studio::plugins::{Category, TargetGroup};
use moonkeep_contract::Contract;
use serde_json::{Value as Json, json};

use crate::support::{CATALOG, Home};

/// Declared, though no plugin can manage them.
const EXTRAS: &[&str] = &["DataTools.UserDisabledToolIds"];

/// Facts that are about the facts, or that Moonkeep knowingly departs from.
const NOT_DECLARED: &[&str] = &["default_from", "invalid_rejects_plugin"];

fn confirmed() -> Vec<Json> {
    let text = include_str!("../../../../fixtures/ai-studio/settings.json");
    let all: Vec<Json> = serde_json::from_str(text).unwrap();
    all.into_iter().filter(|facts| facts["unconfirmed"] != true).collect()
}

fn values_of(name: &str) -> BTreeSet<String> {
    let text = include_str!("../../../../fixtures/ai-studio/enums.json");
    let mut enums: Json = serde_json::from_str(text).unwrap();
    serde_json::from_value(enums[name].take()).unwrap()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn names_in(schema: &Json) -> BTreeSet<String> {
    let plain = items(&schema["enum"]).chain([&schema["const"]]).filter_map(Json::as_str);
    plain.map(str::to_owned).chain(items(&schema["oneOf"]).flat_map(names_in)).collect()
}

fn kind_of(schema: &Json) -> &'static str {
    match schema["type"].as_str() {
        _ if schema["x-marker"] == "id" => "id",
        _ if !names_in(schema).is_empty() => "enum",
        Some("boolean") => "bool",
        Some("integer") => "integer",
        Some("string") => "string",
        Some("object") => "map",
        Some("array") if schema["items"]["type"] == "object" => "records",
        Some("array") if schema["uniqueItems"] == true => "set",
        Some("array") => "list",
        _ => panic!("no kind for {schema}"),
    }
}

/// The facts of a setting, with each enum's values in place of its name.
fn expected(mut facts: Json) -> Json {
    for key in ["enum", "key_enum"] {
        if let Some(name) = facts[key].as_str() {
            facts[key] = json!(values_of(name));
        }
    }
    // Both leave a value outside the bounds in force.
    if facts["out_of_range"] == "clamp" {
        facts["out_of_range"] = "accept".into();
    }
    facts.as_object_mut().unwrap().retain(|key, _| !NOT_DECLARED.contains(&key.as_str()));
    facts
}

/// The same facts, as the catalog states them.
fn declared(key: &str) -> Json {
    let setting = CATALOG.setting(key).unwrap();
    let (field, schema) = (setting.field(), setting.field().contract().schema());
    let since = match field.history().added_after() {
        None => "26.8.1",
        Some(_) => "later",
    };
    let tables = items(&schema["x-refers-to"]).map(|name| {
        CATALOG.object_types().iter().find(|it| it.schema_name() == name).unwrap().table()
    });
    let mut facts = json!({
        "key": setting.key(),
        "kind": kind_of(schema),
        "default": if setting.default().is_null() { json!("") } else { setting.default().clone() },
        "user_override": field.allows_override(),
        "merge": if field.is_additive() { "add" } else { "replace" },
        "organization_only": field.is_organization_only(),
        "former_keys": field.history().former_names().collect::<Vec<_>>(),
        "since": since,
        "refers_to": tables.map(str::to_owned).reduce(|all, table| format!("{all}|{table}")),
        "excluded": schema["x-except"],
        "path": schema["x-existing"],
        "max_length": schema["maxLength"],
    });
    describe_values(schema, &mut facts);
    facts.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    facts
}

fn describe_values(schema: &Json, facts: &mut Json) {
    let first = |table: &str| schema[table].as_object().and_then(|it| it.values().next());
    let item = match kind_of(schema) {
        "enum" => {
            facts["enum"] = json!(names_in(schema));
            for variant in items(&schema["oneOf"]) {
                for former in items(&variant["x-formerly"]) {
                    facts["former_values"][former[0].as_str().unwrap()] = variant["const"].clone();
                }
            }
            return;
        }
        "integer" => {
            let (handling, min, max) = match &schema["x-advisory"] {
                Json::Null => ("reject", &schema["minimum"], &schema["maximum"]),
                advisory => ("accept", &advisory[0], &advisory[1]),
            };
            (facts["out_of_range"], facts["min"], facts["max"]) =
                (handling.into(), min.clone(), max.clone());
            return;
        }
        "records" => {
            let fields = schema["items"]["properties"].as_object().unwrap().iter();
            facts["fields"] = fields.map(|(name, it)| (name.as_str(), kind_of(it))).collect();
            return;
        }
        "set" | "list" => &schema["items"],
        "map" => {
            if let Some(item) = first("patternProperties") {
                facts["key_kind"] = "integer".into();
                item
            } else if let Some(item) = first("properties") {
                let keys = schema["properties"].as_object().unwrap().keys();
                facts["key_enum"] = json!(keys.collect::<BTreeSet<_>>());
                item
            } else {
                facts["key_enum"] = json!(schema.get("propertyNames").map(names_in));
                &schema["additionalProperties"]
            }
        }
        _ => return,
    };
    facts["item"] = kind_of(item).into();
    describe_values(item, facts);
}

#[test]
fn the_keys_are_the_confirmed_ones_and_the_listed_extras() {
    let facts = confirmed();
    let expected = facts.iter().map(|it| it["key"].as_str().unwrap()).chain(EXTRAS.iter().copied());
    let declared = CATALOG.settings().settings().iter().map(|it| it.key());
    assert_eq!(declared.collect::<BTreeSet<_>>(), expected.collect());
}

#[test]
fn every_setting_is_declared_as_its_facts_say() {
    for facts in confirmed() {
        assert_eq!(declared(facts["key"].as_str().unwrap()), expected(facts));
    }
}

#[test]
fn only_the_extras_are_beyond_the_reach_of_plugins() {
    let settings = CATALOG.settings().settings().iter();
    let user_only = settings.filter(|it| it.field().is_user_only()).map(|it| it.key());
    assert_eq!(user_only.collect::<Vec<_>>(), EXTRAS);
}

#[test]
fn the_enums_of_the_metadata_have_their_values() {
    let names = |contract: Result<Contract, _>| names_in(contract.unwrap().schema());
    assert_eq!(names(Contract::of::<Category>()), values_of("PluginCategory"));
    assert_eq!(names(Contract::of::<TargetGroup>()), values_of("PluginTargetGroup"));
}

#[test]
fn a_plugin_can_write_every_default() {
    let assignment = |facts: Json| {
        let value = &facts["default"];
        let lua = if value.is_array() { "{}".to_owned() } else { value.to_string() };
        format!("CONFIG.SETTINGS[{}] = {lua}\n", facts["key"])
    };
    let home = Home::with(&[&confirmed().into_iter().map(assignment).collect::<String>()]);
    assert_eq!(home.findings_for("latest"), "");
}

#[test]
fn every_setting_and_field_has_a_description() {
    let sections = CATALOG.settings().sections().iter().map(|it| it.contract());
    let objects = CATALOG.object_types().iter().map(|it| it.contract());
    let live = CATALOG.live_types().iter().map(|it| it.contract());
    for field in sections.chain(objects).chain(live).flat_map(Contract::fields) {
        let description = field.contract().description().unwrap_or_default();
        assert!(description.ends_with('.') && !description.contains('\n'), "{}", field.name());
    }
}

#[test]
fn flattened_fields_leave_a_type_its_own_description() {
    let description = |table| CATALOG.object_type(table).unwrap().contract().description();
    assert_eq!(description("LLM_PROVIDERS"), Some("A language model to chat with."));
}

#[test]
fn each_release_is_told_its_own_names() {
    let old = Home::with(&[r#"CONFIG.SETTINGS = {
        ["DataAgentDataSourceSelection.PreselectAgentOptions"] = true,
        ["DataBatchProcessing.OutputMode"] = "MARKDOWN_FILES",
    }"#]);
    assert_eq!(old.findings_for("26.8.1"), "");
    insta::assert_snapshot!(old.findings_for("latest"), @r"
    warning: `DataAgentDataSourceSelection.PreselectAgentOptions` is a former name
    warning: `MARKDOWN_FILES` is a former name
    ");
    assert_eq!(old.open().get("DataDataSourceSelection.PreselectOptions").unwrap().value, true);
}
