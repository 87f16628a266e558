//! Definitions, the reference and examples, for a small app that has one of everything.

#![expect(dead_code, reason = "only the schemas of these types matter")]

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::outline::{Outline, Table};
use moonkeep_contract::policy::*;
use moonkeep_contract::{Contract, Id, Mode, PluginPath, Reader, Ref, Secret, Target, Text};
use moonkeep_value::{KeyPath, Value};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

/// A page of the app.
#[derive(Default, Serialize, JsonSchema)]
enum Page {
    /// The unread notes.
    #[default]
    #[schemars(transform = formerly("Start", "1.0.0"))]
    Inbox,
    /// Older notes.
    Archive,
    /// Notes by date.
    #[schemars(transform = added_after("1.0.0"))]
    Calendar,
}

/// How notes are edited.
#[derive(Default, Serialize, JsonSchema)]
#[serde(default)]
struct Editor {
    /// The page shown
    /// at start.
    #[schemars(transform = formerly("App.page", "1.0.0"))]
    start_page: Page,
    #[schemars(transform = additive, transform = except("Inbox"))]
    hidden: BTreeSet<Page>,
    /// Either | or.
    #[schemars(transform = advisory(8, 72), transform = added_after("1.0.0"))]
    font_size: Option<u8>,
    #[schemars(transform = keyed_by::<Page>)]
    columns: BTreeMap<String, f64>,
    #[schemars(example = json!({ "2": "a \"b\"\n`c`" }))]
    labels: BTreeMap<u8, String>,
    server: Option<Ref<Server>>,
    #[schemars(transform = user_only)]
    nickname: String,
    #[schemars(transform = organization_only)]
    key: Option<Secret>,
}

/// Where notes are kept.
#[derive(JsonSchema)]
#[schemars(example = json!({ "name": "Office" }))]
struct Server {
    name: Text,
    #[schemars(length(min = 2), inner(length(max = 5)))]
    regions: BTreeSet<String>,
    login: Option<Login>,
    #[schemars(transform = inside_plugin, transform = file_of("svg", 1024))]
    icon: Option<PluginPath>,
    #[serde(default)]
    anonymous: bool,
}

/// How to sign in.
#[derive(JsonSchema)]
#[schemars(transform = shorthand("user"))]
struct Login {
    user: String,
    password: Option<Secret>,
}

#[derive(JsonSchema)]
#[schemars(transform = added_after("1.0.0"))]
struct Banner {
    text: Text,
}

#[derive(JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
struct Manifest {
    /// The plugin's identity.
    id: Id,
    #[serde(default)]
    priority: i64,
}

/// Changes the colours.
#[derive(JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
struct Theme {
    pages: Vec<Page>,
}

fn with_outline<T>(target: &str, read: impl FnOnce(&Outline<'_>) -> T) -> T {
    let [manifest, theme, editor, server, banner] = [
        Contract::of::<Manifest>(),
        Contract::of::<Theme>(),
        Contract::of::<Editor>(),
        Contract::of::<Server>(),
        Contract::of::<Banner>(),
    ]
    .map(Result::unwrap);
    let has_not_both = |table: &Value| {
        table.as_list().unwrap().iter().all(|it| it["login"].is_nil() || it["anonymous"].is_nil())
    };
    let servers = Table::objects("SERVERS", "Server", &server).judged_by(has_not_both);
    let outline = Outline::new("notes", target.parse().unwrap())
        .manifest(&manifest)
        .plugin_type("THEME", &theme)
        .settings("Editor", &editor)
        .table(servers.note("It cannot be imported.".to_owned()))
        .table(Table::live_single("BANNER", &banner));
    read(&outline)
}

/// `CONFIG`, once every example is uncommented.
fn uncommented(source: &str) -> Value {
    let lines: Vec<_> = source.lines().map(|it| it.strip_prefix("-- ").unwrap_or(it)).collect();
    let lua = mlua::Lua::new();
    lua.load(lines.join("\n")).exec().unwrap();
    copied(lua.globals().get("CONFIG").unwrap())
}

fn copied(value: mlua::Value) -> Value {
    let entry = |pair: mlua::Result<(mlua::Value, mlua::Value)>| match pair.unwrap() {
        (mlua::Value::Integer(index), value) => (index.into(), copied(value)),
        (name, value) => (name.to_string().unwrap().as_str().into(), copied(value)),
    };
    match value {
        mlua::Value::Table(table) => Value::table(table.pairs().map(entry).collect()),
        mlua::Value::Boolean(flag) => flag.into(),
        mlua::Value::Integer(number) => number.into(),
        mlua::Value::Number(number) => number.into(),
        text => text.to_string().unwrap().into(),
    }
}

#[test]
fn definitions() {
    insta::assert_snapshot!(with_outline("latest", |it| it.definitions()));
}

#[test]
fn reference() {
    insta::assert_snapshot!(with_outline("latest", |it| it.reference()));
}

#[test]
fn a_new_plugin() {
    let source = with_outline("latest", |outline| {
        assert_eq!(outline.globals("FONT", &json!({})), None);
        outline.globals("THEME", &json!({ "ID": Id::NIL })).unwrap()
            + "\n"
            + &outline.configuration()
    });
    let id = source.split('"').filter_map(|it| it.parse::<Id>().ok()).find(|it| *it != Id::NIL);
    insta::assert_snapshot!(source.replace(&id.unwrap().to_string(), "(the server's ID)"));
}

#[test]
fn an_earlier_release_gets_its_own_names_and_nothing_newer() {
    let texts = with_outline("1.0.0", |it| [it.definitions(), it.reference(), it.configuration()]);
    for text in texts {
        assert!(text.contains("App.page") && text.contains("\"Start\""), "{text}");
        for newer in ["start_page", "Inbox", "Calendar", "font_size", "BANNER"] {
            assert!(!text.contains(newer), "{newer} in {text}");
        }
    }
}

#[test]
fn every_example_is_valid_in_its_release() {
    for (target, count) in [("1.0.0", 6), ("latest", 7)] {
        let config = uncommented(&with_outline(target, |it| it.configuration()));
        assert_eq!(config["SETTINGS"].as_map().unwrap().len(), count);
        let target: Target = target.parse().unwrap();
        let mut reader = Reader::new(Mode::UserInput).for_target(target);
        for field in Contract::of::<Editor>().unwrap().fields() {
            let key = format!("Editor.{}", field.name());
            let Some(key) = field.history().name_in(&key, target) else { continue };
            if !config["SETTINGS"][key].is_nil() {
                reader.normalize(field.contract(), &config["SETTINGS"][key], &key.into());
            }
        }
        let mut server = config["SERVERS"].as_list().unwrap()[0].as_map().unwrap().clone();
        assert_eq!(server.remove("Id").unwrap(), config["SETTINGS"]["Editor.server"]);
        reader.normalize(&Contract::of::<Server>().unwrap(), &Value::Map(server), &KeyPath::root());
        assert_eq!(reader.findings(), []);
    }
}
