//! Settings without a host, and an app's own layers.

use std::collections::BTreeMap;
use std::process::ExitCode;

use moonkeep::AppLayer;
use moonkeep::contract::{Mode, Reader};
use moonkeep::policy::merged;
use moonkeep::settings::{Author, Claim, Claims, RefusalKind, Registry, Resolver, UserSettings};
use moonkeep_cli::App;
use moonkeep_tests::Machine;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::json;

use crate::notes;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct View {
    zoom: u8,
    columns: Range,
    #[schemars(transform = merged)]
    keys: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase", remote = "Self")]
struct Range {
    min: u8,
    max: u8,
}

impl Default for Range {
    fn default() -> Self {
        Self { min: 0, max: 100 }
    }
}

impl Serialize for Range {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Range {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let range = Self::deserialize(deserializer)?;
        (range.min <= range.max).then_some(range).ok_or(de::Error::custom("`Min` exceeds `Max`"))
    }
}

fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add::<View>("View").unwrap();
    registry.add::<Range>("Rows").unwrap();
    registry
}

#[test]
fn a_registry_lists_sections_parts_and_entries() {
    let registry = registry();
    assert_eq!(registry.sections()[0].name(), "View");
    let parts = registry.get("View.Columns").unwrap().parts().iter().map(|it| it.key());
    assert_eq!(Vec::from_iter(parts), ["View.Columns.Min", "View.Columns.Max"]);
    assert!(registry.get("View.Keys.ctrl+s").is_none() && registry.find("View.Zoom.x").is_none());
    assert_eq!(registry.find("View.Keys.ctrl+s").unwrap().key(), "View.Keys.ctrl+s");
}

#[test]
fn a_layer_gives_way_to_a_lock_and_to_a_rule_across_fields() {
    let (registry, user) = (registry(), UserSettings::default());
    let policy = Claims::from_iter([
        ("View.Zoom", Claim::Lock(100.into())),
        ("Rows.Max", Claim::Lock(5.into())),
    ]);
    let flags = AppLayer::new("flags", json!({ "View": { "Zoom": 50 }, "Rows": { "Min": 9 } }));
    let resolver = Resolver::new(&registry, &user).plugin("IT", Author::Organization, &policy);
    let resolution = resolver.layer(&flags).resolve();

    assert_eq!(resolution.section::<View>().unwrap().zoom, 100);
    assert_eq!(resolution.section::<Range>().unwrap().min, 0);
    let findings = resolution.layer_findings(|name| format!("the {name} policy"));
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| &it.message)),
        ["`View.Zoom` is locked by the IT policy, so this value has no effect"]
    );
    let [conflict] = resolution.conflicts() else { panic!("there is one conflict") };
    assert_eq!((&*conflict.key, &conflict.refused.value), ("Rows.Min", &json!(9)));
}

#[test]
fn the_user_clears_a_value_unless_it_is_locked() {
    let (registry, mut user) = (registry(), UserSettings::default());
    let zoom = |user: &UserSettings, policy: &Claims| {
        let resolver = Resolver::new(&registry, user).plugin("IT", Author::Organization, policy);
        resolver.effective(registry.get("View.Zoom").unwrap())
    };
    let (open, lock) =
        (Claims::default(), Claims::from_iter([("View.Zoom", Claim::Lock(1.into()))]));
    user.choose(&zoom(&user, &open), &50.into(), &mut Reader::new(Mode::UserInput)).unwrap();
    assert_eq!(user.clear(&zoom(&user, &lock)).unwrap_err().kind(), RefusalKind::Locked);
    assert_eq!(zoom(&user, &open).resolved.value, 50);
    user.clear(&zoom(&user, &open)).unwrap();
    assert_eq!(zoom(&user, &open).resolved.value, 0);
}

/// An `App` reads the arguments of its process, so this test starts itself again. The test harness
/// takes the command as a filter, which matches only this test's name.
#[test]
fn explain_shows_the_layers_of_an_app() {
    if std::env::var_os("NOTES_HOME").is_some_and(|it| it == "home-with-layers") {
        let layer = |label, width| AppLayer::new(label, json!({ "Editor": { "Width": width } }));
        let app = App::new(notes()).layer(layer("notes.toml", 72)).layer(layer("flags", 90));
        return assert_eq!(app.run(), ExitCode::SUCCESS);
    }
    let mut machine = Machine::new(std::env::current_exe().unwrap().to_str().unwrap());
    machine.set_variable("NOTES_HOME", "home-with-layers");
    machine.set_variable("NOTES_SECRETS", "file");
    machine.set_variable("RUST_TEST_NOCAPTURE", "1");
    let run = machine.run(&["explain", "Editor.Width"]);
    assert!(run.code == 0 && run.stdout.contains("Editor.Width = 90"), "{run}");
    assert!(run.stdout.lines().any(|it| it.contains("notes.toml") && it.contains("72")), "{run}");
}
