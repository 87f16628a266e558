//! Which code runs, and which does not.

use std::sync::atomic::{AtomicUsize, Ordering};

use moonkeep_host::{Catalog, DataOwner, Host, Loading, PluginState, PluginType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{Scratch, id};

/// How often the plugin with each number has run to its end.
static RUNS: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

#[derive(Deserialize, JsonSchema)]
struct Macro {}

impl PluginType for Macro {
    const TYPE: &str = "MACRO";

    fn finish(&mut self, loading: &mut Loading<'_>) {
        let number = (0..4).find(|&it| id(it) == loading.manifest().unwrap().id).unwrap();
        RUNS[usize::from(number)].fetch_add(1, Ordering::Relaxed);
    }
}

fn source(number: u8, version: &str, body: &str) -> String {
    format!("ID, NAME, VERSION, TYPE = '{}', 'M', '{version}', 'MACRO'\n{body}", id(number))
}

fn open(home: &Scratch) -> Host {
    let catalog = Catalog::builder("notes").plugin_type::<Macro>().build().unwrap();
    Host::open(catalog, home.path("")).unwrap()
}

#[test]
fn a_module_that_is_required_late_is_the_one_that_was_loaded() {
    let home = Scratch::new();
    home.write(
        "plugins/m/plugin.lua",
        &source(1, "1.0.0", "function run() return require 'late' end"),
    );
    home.write("plugins/m/late.lua", "return 'judged'");
    let host = open(&home);
    let run =
        || host.plugin(id(1)).unwrap().start(|it| it).unwrap().call::<String>("run", ()).unwrap();
    home.write("plugins/m/late.lua", "return 'edited'");
    assert_eq!(run(), "judged");
    host.reload().unwrap();
    assert_eq!(run(), "edited");
}

#[test]
fn a_disabled_plugin_is_not_run_through_updates_moves_and_absence() {
    let home = Scratch::new();
    home.write("plugins/m/plugin.lua", &source(2, "1.0.0", ""));
    open(&home).disable_plugin(id(2)).unwrap();
    let runs = RUNS[2].load(Ordering::Relaxed);
    let shown = || {
        let plugin = open(&home).plugin(id(2)).unwrap();
        assert_eq!((plugin.state, plugin.findings), (PluginState::Disabled, vec![]));
        format!("{} {}", plugin.name.unwrap(), plugin.version.unwrap())
    };
    home.write("plugins/m/plugin.lua", &source(2, "2.0.0", ""));
    assert_eq!(shown(), "M 2.0.0");

    home.remove("plugins/m");
    let leftover = open(&home).leftovers().remove(0);
    assert_eq!(
        (leftover.name.as_deref(), leftover.holds),
        (Some("M"), vec!["the choice to disable it"])
    );
    home.write("plugins/moved/plugin.lua", &source(2, "3.0.0", ""));
    assert_eq!(shown(), "M 3.0.0");
    assert_eq!(RUNS[2].load(Ordering::Relaxed), runs);

    let host = open(&home);
    host.enable_plugin(id(2)).unwrap();
    assert!(host.plugin(id(2)).unwrap().content::<Macro>().is_some());
}

#[test]
fn the_choice_to_disable_goes_with_a_removal_or_a_clearing() {
    for is_removed in [true, false] {
        let home = Scratch::new();
        home.write("plugins/m/plugin.lua", &source(3, "1.0.0", ""));
        let host = open(&home);
        host.disable_plugin(id(3)).unwrap();
        if is_removed {
            host.remove_plugin(id(3)).unwrap();
        } else {
            home.remove("plugins/m");
            host.clear_leftover(DataOwner::new(id(3), false)).unwrap();
        }
        assert_eq!(host.leftovers(), []);
        assert!(!home.stored().contains(&id(3).to_string()), "{}", home.stored());
    }
}

#[test]
fn another_plugin_or_a_configuration_in_a_disabled_plugins_folder_runs() {
    let home = Scratch::new();
    home.write("plugins/m/plugin.lua", &source(1, "1.0.0", ""));
    let host = open(&home);
    host.disable_plugin(id(1)).unwrap();
    for other in [crate::support::configuration(1, ""), source(3, "1.0.0", "")] {
        home.write("plugins/m/plugin.lua", &other);
        host.reload().unwrap();
        assert_eq!(host.plugins()[0].state, PluginState::Active);
    }
}
