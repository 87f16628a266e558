//! Nested structs, merged maps, enums with data, and types that change between releases.

use std::collections::BTreeMap;

use moonkeep_contract::policy::{converted, merged};
use moonkeep_host::{Catalog, Host, HostBuilder};
use moonkeep_settings::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::support::{Scratch, findings};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Editor {
    pub(crate) font: Font,
    pub(crate) terminal_font: Font,
    #[schemars(transform = merged)]
    pub(crate) keys: BTreeMap<String, String>,
    pub(crate) indent: Indent,
    #[schemars(transform = converted("1.4.0", |wraps: bool| Some(if wraps { 80 } else { 0 })))]
    pub(crate) wrap: u16,
    pub(crate) line_height: f32,
}

impl Default for Editor {
    fn default() -> Self {
        Self {
            font: Font { family: "Serif".into(), size: 11 },
            terminal_font: Font { family: "Mono".into(), size: 10 },
            keys: [("ctrl+s".into(), "save".into())].into(),
            indent: Indent::Tabs,
            wrap: 0,
            line_height: 1.2,
        }
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Font {
    pub(crate) family: String,
    pub(crate) size: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Indent {
    Tabs,
    Spaces(u8),
}

pub(crate) fn editor(home: &Scratch) -> HostBuilder {
    let catalog = Catalog::builder("editor").settings::<Editor>("Editor").build().unwrap();
    Host::builder(catalog, home.path(""))
}

fn value(host: &Host, key: &str) -> Json {
    host.get(key).unwrap().value
}

#[test]
fn a_lock_on_one_field_leaves_the_others_and_the_same_struct_elsewhere() {
    let home = Scratch::new();
    home.deploy(1, "S['Editor.Font.Size'] = 12");
    let host = editor(&home).open().unwrap();
    host.set("Editor.Font.Family", "Fira").unwrap();
    host.set("Editor.TerminalFont.Size", 9).unwrap();
    assert_eq!(findings(&host), "");
    assert_eq!(value(&host, "Editor.Font"), json!({"Family": "Fira", "Size": 12}));
    assert_eq!(value(&host, "Editor.TerminalFont"), json!({"Family": "Mono", "Size": 9}));

    let refusal = r#"`Editor.Font.Size` is locked by "P1""#;
    assert_eq!(host.set("Editor.Font.Size", 14).unwrap_err().to_string(), refusal);
    let whole = host.set("Editor.Font", json!({"Family": "Other", "Size": 14}));
    assert!(whole.unwrap_err().to_string().contains("is locked by \"P1\""));
    assert_eq!(host.settings::<Editor>().font.family, "Fira");

    let font = host.describe().remove(0);
    let parts: Vec<_> = font.parts.iter().map(|it| (it.state.key.as_str(), it.editable)).collect();
    assert_eq!(parts, [("Editor.Font.Family", true), ("Editor.Font.Size", false)]);
    let sources =
        host.explain("Editor.Font.Family").unwrap().layers.into_iter().map(|it| it.source);
    assert_eq!(sources.collect::<Vec<_>>(), [Source::User, Source::Default]);

    host.reset("Editor.Font.Family").unwrap();
    assert_eq!(host.settings::<Editor>().font, Font { family: "Serif".into(), size: 12 });
}

#[test]
fn a_claim_on_the_whole_struct_sets_every_field_and_says_so() {
    let home = Scratch::new();
    home.deploy(1, "S['Editor.Font'] = { Size = 12 }\nS['Editor.Font.Sise'] = 1");
    let host = editor(&home).open().unwrap();
    assert_eq!(value(&host, "Editor.Font"), json!({"Family": "", "Size": 12}));
    assert!(host.set("Editor.Font.Family", "Fira").is_err());
    let advice: Vec<_> = host
        .findings()
        .into_iter()
        .map(|it| format!("{}; {}", it.message, it.help.unwrap()))
        .collect();
    insta::assert_snapshot!(advice.join("\n"));
}

#[test]
fn a_whole_value_that_release_0_1_stored_keeps_its_meaning() {
    let home = Scratch::new();
    let user = json!({"settings": {"Editor.Font": {"Family": "Fira", "Size": 14}}, "overrides": ["Editor.Font"]});
    home.write("settings.json", &json!({"version": 1, "user": user}).to_string());
    home.deploy(
        1,
        "S['Editor.Font'], S['Editor.Font.AllowUserOverride'] = { Family = 'IT', Size = 9 }, true",
    );
    let host = editor(&home).open().unwrap();
    assert_eq!(findings(&host), "");
    assert_eq!(host.settings::<Editor>().font, Font { family: "Fira".into(), size: 14 });

    host.reset("Editor.Font.Size").unwrap();
    assert_eq!(host.settings::<Editor>().font, Font { family: "Fira".into(), size: 9 });
}

#[test]
fn a_merged_map_takes_each_entry_from_its_strongest_layer() {
    let home = Scratch::new();
    let host = editor(&home).open().unwrap();
    host.set("Editor.Keys.ctrl+.", "fix").unwrap();
    host.set("Editor.Keys.ctrl+t", "terminal").unwrap();
    host.set("Editor.Keys.f1", "mine").unwrap();
    home.deploy(1, "S['Editor.Keys.f1'] = 'help desk'\nS['Editor.Keys.ctrl+t.Forbidden'] = true");
    assert_eq!(host.reload().unwrap().changes.len(), 2);
    assert_eq!(
        value(&host, "Editor.Keys"),
        json!({"ctrl+.": "fix", "ctrl+s": "save", "f1": "help desk"})
    );
    assert!(host.set("Editor.Keys.ctrl+t", "shell").is_err());

    host.set("Editor.Keys.ctrl+s", Json::Null).unwrap();
    home.remove("plugins/.config/p1");
    host.reload().unwrap();
    assert_eq!(
        value(&host, "Editor.Keys"),
        json!({"ctrl+.": "fix", "ctrl+t": "terminal", "f1": "mine"})
    );
    host.reset("Editor.Keys").unwrap();
    assert_eq!(host.settings::<Editor>().keys, Editor::default().keys);
}

#[test]
fn too_many_entries_are_refused_and_withdraw_nothing() {
    let home = Scratch::new();
    home.deploy(1, "S['Editor.Wrap'] = 72");
    let host = editor(&home).open().unwrap();
    home.deploy(1, "for n = 1, 10001 do S['Editor.Keys.k' .. n] = 'x' end");
    host.reload().unwrap();
    assert!(findings(&host).contains("more than 10000 entries"), "{}", findings(&host));
    assert_eq!(host.settings::<Editor>().wrap, 72);
}

#[test]
fn an_enum_with_data_is_one_setting() {
    let home = Scratch::new();
    let host = editor(&home).open().unwrap();
    host.set("Editor.Indent", Indent::Spaces(2)).unwrap();
    assert_eq!(host.settings::<Editor>().indent, Indent::Spaces(2));
    home.deploy(1, "S['Editor.Indent'] = { Spaces = 4 }");
    host.reload().unwrap();
    assert_eq!(host.settings::<Editor>().indent, Indent::Spaces(4));
}

#[test]
fn a_value_of_a_former_type_is_converted() {
    let home = Scratch::new();
    let user = json!({"settings": {"Editor.Wrap": true, "Editor.LineHeight": "tall"}});
    home.write("settings.json", &json!({"version": 1, "user": user}).to_string());
    let host = editor(&home).open().unwrap();
    assert_eq!(host.settings::<Editor>().wrap, 80);

    home.deploy(1, "S['Editor.Wrap'] = false");
    host.reload().unwrap();
    assert_eq!(host.settings::<Editor>().wrap, 0);
    insta::assert_snapshot!(findings(&host));
    assert!(home.stored().contains("tall"), "a value without a conversion is lost");
}

#[test]
fn an_f32_keeps_its_digits() {
    let home = Scratch::new();
    let host = editor(&home).open().unwrap();
    assert_eq!(value(&host, "Editor.LineHeight"), json!(1.2));
    host.set("Editor.LineHeight", 1.1_f32).unwrap();
    home.deploy(1, "S['Editor.LineHeight'] = 1.3");
    assert_eq!(value(&host, "Editor.LineHeight"), json!(1.1));
    host.reload().unwrap();
    let stored: Json = serde_json::from_str(&home.stored()).unwrap();
    assert_eq!(stored["user"]["settings"]["Editor.LineHeight"], json!(1.1));
    assert_eq!(value(&host, "Editor.LineHeight"), json!(1.3));
}
