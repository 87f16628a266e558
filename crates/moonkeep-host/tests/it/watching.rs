//! Hot reload.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use moonkeep_host::{Host, Loading, PluginState, PluginType, Report};
use moonkeep_plugins::{Watch, Watcher};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{Prefs, Scratch, app, id};

const QUIET: Duration = Duration::from_millis(300);
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// How often a plugin with each `COUNTER` has loaded. Each test has its own.
static LOADS: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
struct Theme {
    counter: usize,
    colour: String,
}

impl PluginType for Theme {
    const TYPE: &str = "THEME";

    fn finish(&mut self, _: &mut Loading<'_>) {
        LOADS[self.counter].fetch_add(1, Ordering::SeqCst);
    }
}

struct Watched {
    _watcher: Watcher,
    host: Arc<Host>,
    reports: Receiver<Report>,
    counter: usize,
    home: Scratch,
}

fn save_theme(home: &Scratch, counter: usize, colour: &str) {
    let manifest = format!("ID = '{}' NAME = 'T' VERSION = '1.0.0' TYPE = 'THEME'", id(9));
    let source = format!("{manifest} COUNTER = {counter} COLOUR = '{colour}'");
    home.write("plugins/theme/plugin.lua", &source);
}

fn open(home: &Scratch) -> Host {
    Host::open(app().plugin_type::<Theme>().build().unwrap(), home.path("")).unwrap()
}

impl Watched {
    fn new(counter: usize) -> Self {
        let home = Scratch::new();
        save_theme(&home, counter, "red");
        let host = Arc::new(open(&home));
        let _watcher = host.watch_with(Watch::new().with_quiet_period(QUIET)).unwrap();
        Self { _watcher, reports: host.subscribe(), host, counter, home }
    }

    fn next(&self) -> Report {
        self.reports.recv_timeout(PATIENCE).unwrap()
    }

    /// How often the plugin has loaded, once any signal has had time to arrive.
    fn loads(&self) -> usize {
        std::thread::sleep(3 * QUIET);
        LOADS[self.counter].load(Ordering::SeqCst)
    }
}

#[test]
fn a_read_gives_no_reload_and_a_burst_of_saves_gives_one() {
    let watched = Watched::new(0);
    std::fs::read(watched.home.path("plugins/theme/plugin.lua")).unwrap();
    assert_eq!(watched.loads(), 1);
    ["tan", "sky", "ink"].iter().for_each(|colour| save_theme(&watched.home, 0, colour));
    watched.next();
    assert_eq!(watched.host.plugins()[0].content::<Theme>().unwrap().colour, "ink");
    assert_eq!((watched.loads(), watched.reports.try_iter().count()), (2, 0));
}

#[test]
fn the_hosts_own_writes_give_no_reload() {
    let watched = Watched::new(1);
    watched.host.set("Prefs.Width", 7).unwrap();
    assert_eq!(watched.loads(), 1);
    let theme = watched.home.path("plugins/theme");
    watched.host.prepare_install(&theme).unwrap().commit().unwrap();
    let after_install = LOADS[1].load(Ordering::SeqCst);
    assert_eq!(watched.loads(), after_install);
}

#[test]
fn another_hosts_changes_arrive() {
    let watched = Watched::new(2);
    let other = open(&watched.home);
    other.set("Prefs.Width", 7).unwrap();
    assert_eq!(watched.next().changes.len(), 1);
    assert_eq!(watched.host.settings::<Prefs>().width, 7);

    other.disable_plugin(id(9)).unwrap();
    watched.next();
    let plugin = &watched.host.plugins()[0];
    assert_eq!(plugin.state, PluginState::Disabled);
    assert!(plugin.content::<Theme>().is_none() && plugin.start(|it| it).is_err());
}

#[test]
fn trouble_with_the_stored_state_is_reported_and_so_is_its_end() {
    let watched = Watched::new(3);
    let sound = watched.home.stored();
    let codes = |text: &str| {
        watched.home.write("settings.json", text);
        watched.next().findings.iter().map(|it| it.code.as_str()).collect::<Vec<_>>()
    };
    assert_eq!(codes(&format!("{sound},")), ["malformed-file"]);
    assert_eq!(codes(&sound), [""; 0]);
    assert_eq!(codes(r#"{"format": 99}"#), ["reload-failed"]);
    assert_eq!(codes(&sound), [""; 0]);
}
