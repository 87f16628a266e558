//! The app's own layers: a file, the environment and flags.

use moonkeep_host::{Change, Reason};
use moonkeep_settings::{AppLayer, Fate, Source};
use serde_json::json;

use crate::nested::{Editor, Font, Indent, editor};
use crate::support::{Scratch, app};

#[test]
fn later_layers_win_key_by_key_and_nothing_is_saved() {
    let home = Scratch::new();
    let file = json!({"font": {"family": "Fira", "size": 13}, "keys": {"F2": "rename"}, "line-height": 1.5});
    let variables = [("ED_FONT_SIZE", "14"), ("ED_INDENT", r#"{"Spaces": 2}"#), ("PATH", "/bin")];
    let host = editor(&home)
        .layer(AppLayer::new("editor.toml", file).under("Editor"))
        .layer(AppLayer::from_variables("environment", "ED_", variables).under("Editor"))
        .layer(AppLayer::new("flags", json!({"Editor.Wrap": 72, "Editor.Font.Size": null})))
        .open()
        .unwrap();
    assert_eq!(host.findings(), []);
    let now = host.settings::<Editor>();
    assert_eq!(now.font, Font { family: "Fira".into(), size: 14 });
    assert_eq!((now.indent, now.wrap, now.line_height), (Indent::Spaces(2), 72, 1.5));
    assert_eq!(Vec::from_iter(now.keys.keys()), ["F2", "ctrl+s"]);

    let layers = host.explain("Editor.Font.Size").unwrap().layers;
    let layers: Vec<_> = layers.iter().map(|it| (it.layer.as_deref(), it.fate)).collect();
    let expected = [
        (Some("environment"), Fate::Applies),
        (Some("editor.toml"), Fate::UnderLayer),
        (None, Fate::Unused),
    ];
    assert_eq!(layers, expected);
    assert_eq!(host.describe()[0].parts[0].state.layer.as_deref(), Some("editor.toml"));

    host.set("Editor.TerminalFont.Size", 8).unwrap();
    assert!(!home.stored().contains("Fira"));
}

#[test]
fn each_fault_names_its_layer_and_key_and_the_rest_applies() {
    let home = Scratch::new();
    home.deploy(1, "S['Editor.Font.Size'] = 12");
    let file = json!({"font": {"size": 20, "famly": "Fira"}, "wrap": "wide", "line_height": 2});
    let host = editor(&home)
        .layer(AppLayer::new("editor.toml", file).under("Editor"))
        .layer(AppLayer::new("flags", ["--wrap"]))
        .open()
        .unwrap();
    let now = host.settings::<Editor>();
    assert_eq!((now.font.size, now.wrap, now.line_height), (12, 0, 2.0));
    let lines =
        host.findings().into_iter().map(|it| format!("{}[{}] {it}\n", it.severity, it.code));
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn a_layer_has_only_the_rights_of_the_user() {
    let home = Scratch::new();
    let host = moonkeep_host::Host::builder(app().build().unwrap(), home.path(""))
        .layer(AppLayer::new("flags", json!({"Prefs.Audited": true})))
        .open()
        .unwrap();
    assert_eq!(host.get("Prefs.Audited").unwrap().value, false);
    assert_eq!(host.findings()[0].message, "only the organization may set `Prefs.Audited`");
}

#[test]
fn a_value_that_is_set_under_a_layer_shows_when_the_layer_goes() {
    let home = Scratch::new();
    let host =
        editor(&home).layer(AppLayer::new("flags", json!({"Editor.Wrap": 72}))).open().unwrap();
    let warnings =
        host.edit(|edit| edit.set("Editor.Wrap", 100).map(|()| edit.warnings().to_vec())).unwrap();
    assert_eq!(warnings[0].message, r#"`Editor.Wrap` is saved, but the layer "flags" hides it"#);
    assert_eq!(host.cached_settings::<Editor>().wrap, 72);

    let reports = host.subscribe();
    host.set_layers([]);
    assert_eq!(host.cached_settings::<Editor>().wrap, 100);
    let changes = reports.try_recv().unwrap().changes;
    let [Change::Setting(change)] = &changes[..] else { panic!("{changes:?}") };
    assert_eq!((change.new.source, change.cause.reason), (Source::User, Reason::AppLayer));
}

#[test]
fn setting_a_whole_value_saves_nothing_that_a_layer_gives() {
    let home = Scratch::new();
    let host = editor(&home).open().unwrap();
    host.set("Editor.Font.Size", 10).unwrap();
    host.set_layers([AppLayer::new(
        "flags",
        json!({"editor.font.size": 40, "editor.keys.f9": "run"}),
    )]);
    let mut now = host.settings::<Editor>();
    now.font.family = "Fira".into();
    host.set("Editor.Font", now.font).unwrap();
    host.set("Editor.Keys", now.keys).unwrap();
    host.set_layers([]);
    let now = host.settings::<Editor>();
    assert_eq!(now.font, Font { family: "Fira".into(), size: 10 });
    assert!(!now.keys.contains_key("f9"));
}

#[test]
fn a_layer_may_spell_the_key_of_a_map_loosely() {
    let home = Scratch::new();
    let variables = [("ED_EDITOR_KEYS__f1", "help"), ("ED_editor.keys.page_up", "back")];
    let layer = AppLayer::from_variables("environment", "ED_", variables);
    let keys = editor(&home).layer(layer).open().unwrap().settings::<Editor>().keys;
    assert_eq!(Vec::from_iter(keys.keys()), ["ctrl+s", "f1", "page_up"]);
}
