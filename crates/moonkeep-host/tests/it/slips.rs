//! Slips in plugins and in the stored state, none of which may lift a lock or lose any data.

use moonkeep_contract::Id;
use moonkeep_contract::policy::formerly;
use moonkeep_host::{Host, PluginType};
use moonkeep_objects::{Descriptor, Import, Rules};
use moonkeep_store::{Entry, Lock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::support::{Note, Prefs, Scratch, app, configuration, findings, id};

fn edit_by_hand(home: &Scratch, change: impl FnOnce(&mut Json)) {
    let mut stored: Json = serde_json::from_str(&home.stored()).unwrap();
    change(&mut stored);
    home.write("settings.json", &format!("{stored:#}"));
}

#[test]
fn a_setting_without_a_key_lifts_no_lock() {
    let home = Scratch::new();
    home.deploy(1, "S['Prefs.Width'] = 1 S['Prefs.Height'] = 1");
    home.open();
    let size = |body: &str| {
        home.deploy(1, body);
        let prefs = home.open().settings::<Prefs>();
        (prefs.width, prefs.height)
    };
    assert_eq!(size("CONFIG.SETTINGS = { 'Prefs.Width', 2 }"), (1, 1));
    assert_eq!(size("S[#S+1] = { ['Prefs.Width'] = 2 } S['Prefs.Height'] = 2"), (1, 2));
    insta::assert_snapshot!(findings(&home.open()), @r#"error[wrong-type] plugins/.config/p1/plugin.lua:2:11: `CONFIG.SETTINGS[1]` has no key, so it sets nothing; write each setting as `["Section.Name"] = value`, without further braces"#);
    assert_eq!(size("S['Prefs.Height'] = 2"), (0, 2));
}

#[test]
fn what_an_editor_or_a_clipboard_slips_in_is_named() {
    let home = Scratch::new();
    let remedy = |body: &str| {
        home.deploy(1, body);
        home.open().findings()[0].help.clone().unwrap()
    };
    let bodies = [
        "S[\"a – b\"] = “x”",
        "X = \"x”",
        "– a comment",
        "X\u{a0}= 1",
        "\u{feff}X = 1",
        "X\0 \0=\0",
        r#"X = "C:\Users\me""#,
        "X = \"“x”\" = 1",
        "S['Prefs.Width\u{200b}'] = 1",
    ];
    insta::assert_snapshot!(bodies.map(remedy).join("\n"), @r"
    replace the typographic quote “ with a straight one
    replace the typographic quote ” with a straight one
    replace the dash – with `-`, or with `--` before a comment
    delete the invisible character U+00A0
    delete the invisible character U+FEFF
    the file has NUL bytes, as UTF-16 does; save it as UTF-8
    a backslash starts an escape; in a path, double it or write `/`
    look for a missing comma, quote, bracket or `end`, here or just above
    did you mean `Prefs.Width`?
    ");
}

#[test]
fn no_finding_shows_the_value_of_a_misspelt_secret() {
    let home = Scratch::new();
    for name in ["Pasword", "PASS_WORD", "['Pass word']"] {
        let note = format!("{{ Id = '{}', Colour = 1, {name} = 'hunter2' }}", id(9));
        home.deploy(1, &format!("CONFIG.NOTES = {{ {note} }}"));
        let excerpts: Vec<_> =
            home.open().findings().into_iter().filter_map(|it| it.excerpt).collect();
        assert_eq!(excerpts.len(), 3);
        for excerpt in excerpts {
            assert!(excerpt.contains("Colour = 1") && !excerpt.contains("hunter2"), "{excerpt}");
        }
    }
}

#[test]
fn an_object_that_was_copied_by_hand_is_reported_and_outlives_its_original() {
    let home = Scratch::new();
    home.open().set("Prefs.Width", 1).unwrap();
    let note = |name: &str| json!({"id": id(9), "fields": {"Name": name}});
    edit_by_hand(&home, |it| it["user"]["objects"]["NOTES"] = json!([note("a"), note("b")]));
    let host = home.open();
    let names = || host.objects::<Note>().into_iter().map(|it| it.name).collect::<Vec<_>>();
    assert_eq!(names(), ["a"]);
    insta::assert_snapshot!(findings(&host), @"warning[invalid-stored-value] settings.json: a further object of `NOTES` has the `id` 00000000-0000-0000-0000-000000000009; correct or remove it");

    host.edit(|edit| edit.remove_object("NOTES", id(9))).unwrap();
    assert_eq!(names(), ["b"]);
}

#[test]
fn a_slip_in_the_user_s_part_gets_its_own_line() {
    let slips = [("settings", json!([])), ("overrides", json!("Prefs.Width"))];
    let shown = slips.map(|(key, slip)| {
        let home = Scratch::new();
        home.open().set("Prefs.Width", 1).unwrap();
        edit_by_hand(&home, |it| it["user"][key] = slip);
        findings(&home.open())
    });
    insta::assert_snapshot!(shown.concat(), @r"
    warning[malformed-file] settings.json:4:17: `user.settings` must be an object; the last good save applies meanwhile; correct the file at that place
    warning[malformed-file] settings.json:7:18: `user.overrides` must be a list; the last good save applies meanwhile; correct the file at that place
    ");
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Card {
    name: String,
    #[serde(default)]
    #[schemars(transform = formerly("Body", "1.0.0"))]
    text: String,
    password: Option<moonkeep_contract::Secret>,
}

impl Descriptor for Card {
    const TABLE: &str = "CARDS";
    const IMPORT: Import = Import::Never;

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        assert!(!format!("{rules:?}").contains("ENC:"), "{rules:?}");
    }
}

#[test]
fn a_field_that_was_stored_under_its_former_name_keeps_its_value() {
    let home = Scratch::new();
    home.open().set("Prefs.Width", 1).unwrap();
    let after = |patch: Option<Json>| {
        let card = json!({"id": id(9), "fields": {"Name": "a", "Body": "mine"}});
        edit_by_hand(&home, |it| it["user"]["objects"]["CARDS"] = json!([card]));
        let host = Host::open(app().objects::<Card>().build().unwrap(), home.path("")).unwrap();
        if let Some(patch) = patch {
            host.edit(|edit| edit.update_object("CARDS", id(9), patch)).unwrap();
        }
        host.objects::<Card>().remove(0).fields.text
    };
    assert_eq!(after(None), "mine");
    assert_eq!(after(Some(json!({"Name": "b"}))), "mine");
    assert_eq!(after(Some(json!({"Text": null}))), "");
}

#[test]
fn the_rules_of_a_check_show_no_secret() {
    let home = Scratch::new();
    let sealed = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=";
    let card = format!("{{ Id = '{}', Name = 'a', Password = '{sealed}' }}", id(9));
    home.deploy(1, &format!("CONFIG.CARDS = {{ {card} }}"));
    let host = Host::open(app().objects::<Card>().build().unwrap(), home.path("")).unwrap();
    assert_eq!(host.objects::<Card>().len(), 1);
}

#[derive(Deserialize, JsonSchema)]
struct Cache {}

impl PluginType for Cache {
    const TYPE: &str = "CACHE";
    const HOME_ENTRIES: &[Entry] = &[Entry::folder("caches").left_out("is made again")];

    fn removed(plugin: Id, lock: &Lock) -> std::io::Result<()> {
        std::fs::remove_file(lock.home().path(&Self::HOME_ENTRIES[0]).join(plugin.to_string()))
    }
}

fn cache_plugin(number: u8) -> String {
    configuration(number, "").replace("CONFIGURATION", "CACHE")
}

fn open_with_caches(home: &Scratch) -> Host {
    Host::open(app().plugin_type::<Cache>().build().unwrap(), home.path("")).unwrap()
}

#[test]
fn a_plugin_that_changes_its_type_keeps_no_object() {
    let home = Scratch::new();
    home.deploy(1, &format!("CONFIG.NOTES = {{ {{ Id = '{}', Name = 'a' }} }}", id(9)));
    assert_eq!(open_with_caches(&home).objects::<Note>().len(), 1);
    home.write("plugins/.config/p1/plugin.lua", &cache_plugin(1));
    assert_eq!(open_with_caches(&home).objects::<Note>().len(), 0);
}

#[test]
fn a_broken_plugin_is_not_taken_for_its_folder_s_predecessor() {
    let home = Scratch::new();
    let width_with = |source: &str| {
        home.write("plugins/a/plugin.lua", source);
        open_with_caches(&home).settings::<Prefs>().width
    };
    // It has no cache to remove, so its hook fails and its record lingers.
    assert_eq!(width_with(&cache_plugin(1)), 0);
    assert_eq!(width_with(&configuration(2, "S['Prefs.Width'] = 2")), 2);
    assert_eq!(width_with("<html>"), 2);
}

#[test]
fn a_restore_clears_up_after_the_plugins_that_it_removes() {
    let (home, elsewhere) = (Scratch::new(), Scratch::new());
    let cache = |number| format!("caches/{}", id(number));
    let install = |number, folder: &str| {
        home.write(&format!("plugins/{folder}/plugin.lua"), &cache_plugin(number));
        home.write(&cache(number), "");
    };
    install(1, "a");
    install(2, "b");
    let host = open_with_caches(&home);
    host.back_up(elsewhere.path("backup.zip"), |_| ()).unwrap();

    install(3, "b");
    install(4, "c");
    host.restore(elsewhere.path("backup.zip"), |_| (), |_| true).unwrap();
    assert_eq!([1, 3, 4].map(|number| home.path(&cache(number)).exists()), [true, false, false]);
    assert_eq!(host.plugins().iter().filter_map(|it| it.id).collect::<Vec<_>>(), [id(1), id(2)]);
}

#[test]
fn a_key_in_another_letter_case_is_named() {
    let home = Scratch::new();
    home.open().set("Prefs.Width", 1).unwrap();
    edit_by_hand(&home, |it| {
        it["User"] = json!({});
        it["user"]["Settings"] = json!({});
        it["user"]["settings"] = json!({"prefs.width ": 2, "Prefs.Height": 2, "Later.Key": 3});
        it["user"]["objects"]["notes"] = json!([{"id": id(9), "fields": {"Name": "a"}}]);
    });
    let messages = Vec::from_iter(home.open().findings().into_iter().map(|it| it.message));
    assert_eq!(
        messages,
        [
            r#"the key "User" must be written "user""#,
            r#"the key "Settings" must be written "settings""#,
            r#"the key "prefs.width " must be written "Prefs.Width""#,
            r#"the key "notes" must be written "NOTES""#,
        ]
    );
}
