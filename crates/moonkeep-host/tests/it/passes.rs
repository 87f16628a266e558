//! What a pass does in the situations that random histories do not reach.

use std::sync::atomic::{AtomicUsize, Ordering};

use moonkeep_contract::Id;
use moonkeep_host::{Checker, Host, Loading, PluginState, PluginType, Scenario};
use moonkeep_store::{Entry, Lock};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{Note, Prefs, Scratch, app, configuration, findings, id};

const SEALED: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=";

fn states(host: &Host) -> Vec<PluginState> {
    host.plugins().iter().map(|plugin| plugin.state).collect()
}

fn of_type(number: u8, plugin_type: &str) -> String {
    configuration(number, "").replace("CONFIGURATION", plugin_type)
}

#[test]
fn plugins_that_do_not_go_together_are_reported() {
    let home = Scratch::new();
    let note = |name: &str| format!("CONFIG.NOTES = {{ {{ Id = '{}', Name = '{name}' }} }}", id(9));
    home.deploy(1, &format!("S['Prefs.Width'] = 1\nS['Prefs.Height'] = 1\n{}", note("a")));
    home.deploy(2, &format!("S['Prefs.Width'] = 2\nS['Prefs.Height'] = 1\n{}", note("b")));
    home.deploy(3, &format!("S['Prefs.Favourite'] = '{}'\nS['Prefs.Nickname'] = 'x'", id(8)));
    home.write("plugins/.config-tests/pilot/plugin.lua", &configuration(5, "S['Old.Width'] = 5"));
    home.deploy(5, "");
    home.write("plugins/copy/plugin.lua", &configuration(1, ""));
    let overreach = "PRIORTY = 9\nS['Prefs.Height'] = 4\nS['Prefs.Audited'] = true";
    home.write("plugins/local/plugin.lua", &configuration(4, overreach));
    home.write("plugins/odd/plugin.lua", &of_type(6, "Configuration"));
    insta::assert_snapshot!(findings(&home.open()), @r#"
    error[duplicate-plugin] plugins/copy/plugin.lua:1:6: the plugin in plugins/.config/p1 has the same `ID`, so this one has no effect; give this plugin a fresh `ID`, or remove one of the two
    warning[unknown-key] plugins/local/plugin.lua:2:1: nothing reads the global `PRIORTY`; did you mean `PRIORITY`?
    warning[overruled] plugins/local/plugin.lua:3:21: `Prefs.Height` is managed by the organization, in "P2"; remove it; a local plugin cannot overrule the organization
    error[not-manageable] plugins/local/plugin.lua:4:22: only the organization may set `Prefs.Audited`; remove it, or have this plugin deployed
    error[unknown-type] plugins/odd/plugin.lua:1:82: notes runs no plugins of the type "Configuration"; did you mean "CONFIGURATION"?
    warning[conflict] plugins/.config/p1/plugin.lua:4:18: the entry `CONFIG.NOTES[1]` differs from that of "P2", at equal priority; give one of the two plugins a higher `PRIORITY`
    warning[dangling-reference] plugins/.config/p3/plugin.lua:2:24: `CONFIG.SETTINGS["Prefs.Favourite"]` refers to 00000000-0000-0000-0000-000000000008, which is not in NOTES; correct the ID, or add that object; until then it has no effect
    error[not-manageable] plugins/.config/p3/plugin.lua:3:23: only the user may set `Prefs.Nickname`; remove it
    warning[duplicate-plugin] plugins/.config/p5/plugin.lua:1:6: the plugin in plugins/.config-tests/pilot has the same `ID`, so this one has no effect; remove the staged copy when its test is over
    warning[former-name] plugins/.config-tests/pilot/plugin.lua:2:2: `Old.Width` is a former name; write `Prefs.Width`
    "#);

    home.open().clear_staged().unwrap();
    assert!(findings(&home.open()).contains("`Prefs.Width` differs from that of \"P2\""));
}

#[test]
fn a_folder_that_is_not_searched_withdraws_nothing() {
    let (home, system) = (Scratch::new(), Scratch::new());
    system.write("base/plugin.lua", &configuration(1, "S['Prefs.Logo'] = 'art\\\\logo.png'"));
    let searching = || {
        let builder = Host::builder(app().build().unwrap(), home.path(""));
        builder.deployed_folder("system", system.path("")).open().unwrap()
    };
    assert_eq!(states(&searching()), [PluginState::Active]);

    let blind = home.open();
    assert_eq!(states(&blind), [PluginState::Unreachable]);
    assert_eq!(blind.settings::<Prefs>().logo.as_ref(), system.path("base/art/logo.png"));

    system.remove("base");
    assert!(searching().settings::<Prefs>().logo.is_empty());
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_withdraws_nothing() {
    let home = Scratch::new();
    home.deploy(1, "S['Prefs.Width'] = 1");
    home.open();
    home.remove("plugins/.config");
    std::os::unix::fs::symlink("unmounted", home.path("plugins/.config")).unwrap();
    let host = home.open();
    assert_eq!(
        (host.settings::<Prefs>().width, states(&host)),
        (1, vec![PluginState::Unreachable])
    );
    assert_eq!(host.home_findings().len(), 1);
}

#[test]
fn paths_follow_a_home_that_moves() {
    let (old, new) = (Scratch::new(), Scratch::new());
    let logo = |host: Host| std::path::PathBuf::from(host.settings::<Prefs>().logo.as_str());
    old.open().set("Prefs.Logo", old.path("art/mine.png")).unwrap();
    old.deploy(1, "S['Prefs.Logo'] = 'ours.png'");
    assert_eq!(logo(old.open()), old.path("plugins/.config/p1/ours.png"));

    new.write("settings.json", &old.stored());
    new.deploy(1, "CONFIG[");
    assert_eq!(logo(new.open()), new.path("plugins/.config/p1/ours.png"));
    new.remove("plugins");
    assert_eq!(logo(new.open()), new.path("art/mine.png"));

    new.open().set("Prefs.Logo", old.path("elsewhere.png")).unwrap();
    assert_eq!(logo(new.open()), old.path("elsewhere.png"));
}

#[test]
fn no_secret_is_shown() {
    let home = Scratch::new();
    let body = format!(
        "local key = 'hunter2'\nCONFIG.NOTES = {{\n\
         {{ Id = '{}', Name = 'a', Password = '{SEALED}', Colour = 1 }},\n\
         {{ Id = '{}', Name = 'b', Password = 'hunter2' }},\n\
         {{ Id = '{}', Name = 'c', Pasword = 'hunter2' }},\n\
         {{ Id = '{}', Name = 'd', Password = key }},\n}}",
        id(11),
        id(12),
        id(13),
        id(14)
    );
    home.deploy(1, &body);
    home.deploy(2, "CONFIG.NOTES = { { Password = 'hunter2 } }");
    home.deploy(3, &format!("S['Prefs.Width'] = '{SEALED}'"));
    let host = Host::builder(app().build().unwrap(), home.path("")).build().unwrap();
    let report = host.reload().unwrap();
    let notes = host.objects::<Note>();

    let shown = format!("{report:?} {:?} {:?} {notes:?}", host.plugins(), host.objects_in("NOTES"));
    assert!(!shown.contains("hunter2") && !shown.contains("6ypy3y"), "{shown}");
    assert_eq!(report.findings.iter().filter(|it| it.excerpt.is_some()).count(), 6);
    assert_eq!(notes[0].fields.password.as_ref().unwrap().sealed(), SEALED);
}

#[test]
fn a_plan_is_the_pass_without_the_save() {
    let (home, next) = (Scratch::new(), Scratch::new());
    home.deploy(1, "S['Prefs.Width'] = 1 S['Prefs.Logo'] = 'logo.png' S['Prefs.Tags'] = { 1, 2 }");
    home.deploy(2, "S['Prefs.Height'] = 2");
    let host = home.open();
    let stored = home.stored();
    let body = "S['Prefs.Width'] = 'x' S['Prefs.Logo'] = 'logo.png' S['Prefs.Tags'] = { 2 }";
    next.write("base/plugin.lua", &configuration(1, body));

    let plan = host.plan(&Scenario::default().with(next.path("base")).without("p2")).unwrap();
    assert_eq!((plan.changes.len(), home.stored()), (2, stored));
    assert!(host.plan(&Scenario::default().without("p3")).is_err());

    home.deploy(1, body);
    home.remove("plugins/.config/p2");
    assert_eq!(host.reload().unwrap().changes, plan.changes);
}

#[test]
fn the_order_of_the_paths_does_not_matter_to_a_check() {
    let folder = Scratch::new();
    for (number, name) in [(1, "a"), (2, "B"), (1, "c")] {
        let source = configuration(number, &format!("S['Prefs.Width'] = {number}"));
        folder.write(&format!("{name}/plugin.lua"), &source);
    }
    let check = |names: [&str; 3]| {
        Checker::new(app().build().unwrap()).check(&names.map(|it| folder.path(it))).findings
    };
    assert_eq!(check(["a", "B", "c"]).len(), 2);
    assert_eq!(check(["a", "B", "c"]), check(["c", "a", "B"]));
}

#[test]
fn a_removal_hook_runs_until_it_succeeds() {
    #[derive(Deserialize, JsonSchema)]
    struct Cache {}

    impl PluginType for Cache {
        const TYPE: &str = "CACHE";
        const HOME_ENTRIES: &[Entry] = &[Entry::folder("caches")];

        fn removed(plugin: Id, lock: &Lock) -> std::io::Result<()> {
            std::fs::remove_dir(lock.home().path(&Self::HOME_ENTRIES[0]).join(plugin.to_string()))
        }
    }

    let home = Scratch::new();
    let open = || Host::open(app().plugin_type::<Cache>().build().unwrap(), home.path("")).unwrap();
    let cache = format!("caches/{}", id(1));
    home.write(&format!("{cache}/busy"), "");
    home.write("plugins/cache/plugin.lua", &of_type(1, "CACHE"));
    assert!(open().plugins()[0].content::<Cache>().is_some());
    assert_eq!(states(&home.open()), [PluginState::Broken], "a build without the type");

    home.remove("plugins");
    assert!(findings(&open()).starts_with("warning[removal-failed]"));
    std::fs::remove_file(home.path(&format!("{cache}/busy"))).unwrap();
    assert_eq!(findings(&open()), "");
    assert!(!home.path(&cache).exists() && !home.stored().contains("CACHE"));
}

#[test]
fn a_pass_repeats_when_the_folders_change_under_it() {
    static LOADS: AtomicUsize = AtomicUsize::new(0);

    /// Stands in for another process, which deploys a plugin while this one is loading.
    #[derive(Deserialize, JsonSchema)]
    struct Meddler {}

    impl PluginType for Meddler {
        const TYPE: &str = "MEDDLER";

        fn finish(&mut self, loading: &mut Loading<'_>) {
            if LOADS.fetch_add(1, Ordering::SeqCst) == 0 {
                let late = loading.folder().path.join("../late");
                std::fs::create_dir(&late).unwrap();
                std::fs::write(late.join("plugin.lua"), configuration(2, "S['Prefs.Width'] = 2"))
                    .unwrap();
            }
        }
    }

    let home = Scratch::new();
    home.write("plugins/meddler/plugin.lua", &of_type(1, "MEDDLER"));
    let host = Host::open(app().plugin_type::<Meddler>().build().unwrap(), home.path("")).unwrap();
    assert_eq!((host.settings::<Prefs>().width, LOADS.load(Ordering::SeqCst)), (2, 2));
}

#[test]
fn an_outranked_layer_says_what_decided() {
    let home = Scratch::new();
    let local = crate::support::configuration(1, "PRIORITY = 9 S['Prefs.Width'] = 1");
    home.write("plugins/own/plugin.lua", &local);
    for (number, priority) in [(2, 0), (3, 1), (4, 1)] {
        home.deploy(number, &format!("PRIORITY = {priority} S['Prefs.Width'] = {number}"));
    }
    let layers = home.open().explain("Prefs.Width").unwrap().layers;
    let reasons: Vec<_> = layers.iter().map(|it| (&it.value, it.outranked_on)).collect();
    assert_eq!(
        serde_json::to_string(&reasons).unwrap(),
        r#"[[4,null],[3,"path"],[2,"priority"],[1,"authority"],[0,null]]"#
    );
}
