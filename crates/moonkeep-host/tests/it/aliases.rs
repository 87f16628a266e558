//! Values that an earlier build stored under a name which is now a `#[serde(alias)]`.

use moonkeep_host::{Catalog, Host};
use moonkeep_objects::{Descriptor, Import};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Scratch, findings, id};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Editor {
    #[serde(alias = "tabs", alias = "indent")]
    tab_width: u8,
    theme: Theme,
    font: Font,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Theme {
    #[default]
    Light,
    #[serde(alias = "Night")]
    Dark,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Font {
    #[serde(alias = "points")]
    #[schemars(range(max = 72))]
    size: u8,
    family: String,
}

impl Descriptor for Font {
    const TABLE: &str = "FONTS";
    const IMPORT: Import = Import::Never;

    fn name(&self) -> &str {
        &self.family
    }
}

fn open(home: &Scratch, user: serde_json::Value) -> Host {
    home.write("settings.json", &json!({ "user": user }).to_string());
    let catalog = Catalog::builder("notes").settings::<Editor>("Editor").objects::<Font>();
    Host::open(catalog.build().unwrap(), home.path("")).unwrap()
}

#[test]
fn a_setting_is_read_under_an_alias_at_any_depth() {
    let home = Scratch::new();
    let stored =
        json!({ "Editor.tabs": 4, "Editor.theme": "Night", "Editor.font": { "points": 9 } });
    let host = open(&home, json!({ "settings": stored }));
    let font = Font { size: 9, family: String::new() };
    assert_eq!(host.settings::<Editor>(), Editor { tab_width: 4, theme: Theme::Dark, font });
    assert_eq!(findings(&host), "");

    host.set("Editor.tab_width", 2).unwrap();
    assert!(!home.stored().contains("Editor.tabs"));
    home.deploy(1, "S['Editor.indent'] = 8");
    host.reload().unwrap();
    assert_eq!((host.settings::<Editor>().tab_width, findings(&host)), (8, String::new()));
}

#[test]
fn an_alias_is_no_way_around_a_range() {
    let host = open(&Scratch::new(), json!({ "settings": { "Editor.font": { "points": 99 } } }));
    assert_eq!(host.settings::<Editor>().font.size, 0);
}

#[test]
fn an_objects_aliased_field_is_read_and_outlasts_an_edit() {
    let home = Scratch::new();
    let fonts = json!([{ "id": id(1), "fields": { "points": 9, "family": "Serif" } }]);
    let host = open(&home, json!({ "objects": { "FONTS": fonts } }));
    assert_eq!(host.objects::<Font>()[0].fields.size, 9);
    host.edit(|edit| edit.update_object("FONTS", id(1), json!({ "family": "Sans" }))).unwrap();
    assert_eq!(host.objects::<Font>()[0].fields, Font { size: 9, family: "Sans".into() });
}
