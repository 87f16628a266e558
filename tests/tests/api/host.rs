//! An app with a plugin type and files of its own.

use std::time::Duration;

use moonkeep::host::{Permission, PermissionRules, PluginState};
use moonkeep::plugins::Authority;
use moonkeep::runtime::{ErrorKind, Limits};
use moonkeep::store::{Backups, Entry, Home};
use moonkeep::value::Code;
use moonkeep::{Catalog, Finding, Loading, PluginType};
use moonkeep_tests::machine;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Editor, builder, id, notes, plugin, width};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Macros {
    allowed: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
struct Macro {
    keys: String,
    #[serde(skip)]
    writes: bool,
}

impl PluginType for Macro {
    const TYPE: &str = "MACRO";

    fn permission_rules() -> Option<PermissionRules> {
        Some(PermissionRules::new("Macros.Allowed", |text| match text {
            "read" | "write" => Ok(text.to_owned()),
            _ => Err("write `read` or `write`".to_owned()),
        }))
    }

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.writes = loading.permissions().any(|it| it == "write");
    }
}

#[test]
fn a_plugin_type_has_its_own_permissions_and_findings() {
    let machine = machine!();
    let body = "PERMISSIONS = { 'read', 'write' }\nKEYS = 'ctrl+q'";
    machine.install("quit", plugin(1, "MACRO", body));
    let catalog = Catalog::builder("notes").settings::<Macros>("Macros").plugin_type::<Macro>();
    let host = builder(catalog.build().unwrap(), &machine).open().unwrap();

    let plugin = host.plugin(id(1)).unwrap();
    let content = plugin.content::<Macro>().unwrap();
    assert_eq!((&*content.keys, content.writes), ("ctrl+q", true));
    assert_eq!(Vec::from_iter(plugin.permissions()), ["read", "write"]);
    let grants = host.grant(id(1), &["read"]).unwrap();
    assert_eq!((grants.held, grants.ungranted), (["read".into()].into(), ["write".into()].into()));
    let [read, write] = ["read", "write"].map(String::from);
    assert!(read.covers(&read) && !read.covers(&write));

    let taken = Finding::warning(Code::new("taken"), "the app uses these keys").at("KEYS".into());
    assert_eq!(plugin.locate(taken).location.unwrap().line, Some(3));
}

#[test]
fn a_plugin_type_needs_no_hook() {
    #[derive(Deserialize, JsonSchema)]
    struct Theme {}

    impl PluginType for Theme {
        const TYPE: &str = "THEME";
        const TEMPLATE: &str = "--- Pick your colours.";
        const DEFINITIONS: &[&str] = &["---@alias Colour string"];
    }

    assert_eq!(Theme::template(), Theme::TEMPLATE);
    assert_eq!(Theme::definitions(), Theme::DEFINITIONS);
    assert!(Theme::reference().is_empty() && Theme::roots().is_empty());
    assert!(Theme::permission_rules().is_none() && Theme::review(&[]).is_empty());

    // Loading runs `finish`, and the removal runs the hooks that clean up.
    let machine = machine!();
    machine.install("dark", plugin(1, "THEME", ""));
    let catalog = Catalog::builder("notes").plugin_type::<Theme>().build().unwrap();
    let host = builder(catalog, &machine).open().unwrap();
    let plugin = host.plugin(id(1)).unwrap();
    assert_eq!((plugin.state, plugin.findings), (PluginState::Active, vec![]));
    host.disable_plugin(id(1)).unwrap();
    std::fs::remove_dir_all(plugin.folder).unwrap();
    assert_eq!(host.reload().unwrap().findings, []);
    host.clear_leftover(host.leftovers()[0].owner).unwrap();
    assert!(host.leftovers().is_empty());
}

#[test]
fn a_broken_plugin_is_removed_by_its_folder() {
    let machine = machine!();
    machine.install("broken", "this is no Lua");
    let host = builder(notes(), &machine).open().unwrap();
    let local = host.roots().iter().find(|it| it.authority() == Authority::Local).unwrap();
    assert_eq!(local.path(), machine.path("home/plugins"));

    let broken = host.plugins().remove(0);
    assert_eq!(broken.id, None);
    host.remove_plugin_in(&broken.folder).unwrap();
    assert!(host.plugins().is_empty() && !broken.folder.exists());
}

#[test]
fn only_a_retry_runs_a_plugin_that_was_given_up() {
    let machine = machine!();
    let hang = "if not pcall(require, 'helper') then
        local big = table.pack(table.unpack({}, 1, 900000))
        local t = {} setmetatable(t, { __call = t }) t()
    end";
    machine.deploy("base", width(1, 80) + hang);
    let limits = Limits::default().with_time(Duration::from_secs(1));
    let host = builder(notes(), &machine).limits(limits).open().unwrap();
    assert_eq!(host.plugins()[0].findings[0].code, ErrorKind::Abandoned.code());

    machine.write("home/plugins/.config/base/helper.lua", "return {}");
    host.reload().unwrap();
    assert_eq!(host.settings::<Editor>().width, 0);
    host.retry().unwrap();
    assert_eq!(host.settings::<Editor>().width, 80);
}

#[test]
fn a_search_finds_a_setting_by_its_description() {
    let machine = machine!();
    let host = builder(notes(), &machine).open().unwrap();
    assert_eq!(host.search("WRAP column").settings[0].key, "Editor.Width");
    assert!(host.search("wrap colour").settings.is_empty());
}

#[test]
fn a_backup_mends_a_damaged_home_and_has_the_apps_own_files() {
    let machine = machine!();
    let catalog = Catalog::builder("notes").settings::<Editor>("Editor");
    let catalog = catalog.home_entry(Entry::file("words.txt")).build().unwrap();
    let host = builder(catalog.clone(), &machine).open().unwrap();
    host.set("Editor.Width", 100).unwrap();
    machine.write("home/words.txt", "moonkeep");
    host.back_up(machine.path("backup.zip"), |_| {}).unwrap();

    // With the rest of the home gone, there is no last good save to fall back on.
    std::fs::remove_dir_all(machine.path("home")).unwrap();
    machine.write("home/settings.json", "{ torn");
    assert!(builder(catalog.clone(), &machine).open().is_err());
    let host = builder(catalog, &machine).open_for_restore().unwrap();
    assert!(host.restore(machine.path("backup.zip"), |_| {}, |_| true).unwrap().restored);
    assert_eq!(host.settings::<Editor>().width, 100);
    assert_eq!(machine.read("home/words.txt"), "moonkeep");
}

#[test]
fn a_backup_without_the_lock_writes_nothing_into_the_home() {
    let machine = machine!();
    machine.write("home/words.txt", "moonkeep");
    let home = Home::new(machine.path("home"), [Entry::file("words.txt")]);
    let backups = Backups::new("notes", "1.0.0");
    let backup = backups.write_without_lock(&home, machine.path("backup.zip")).unwrap();
    assert_eq!((backup.file_count, backup.bytes), (1, 8));
    assert_eq!(home.root().read_dir().unwrap().count(), 1);
}
