use moonkeep_host::{Change, DataOwner, ErrorKind, PluginState};
use moonkeep_settings::{AppLayer, Source};
use serde_json::json;

use super::*;
use crate::support::findings;

const WIDTH: &str =
    "SETTINGS = { Width = { Type = 'integer', Default = 80, Min = 20, Description = 'Columns.' } }";

const TELLING: &str = "local heard = ''
    app.on('setting_changed', function(name, value) heard = heard .. ' ' .. name .. '=' .. value end)
    app.on('ping', function() return app.setting('Width') .. heard end)";

fn key() -> String {
    format!("Plugins.{}.Width", id(1))
}

#[test]
fn a_declared_setting_is_like_any_other_and_the_plugin_hears_of_changes() {
    let app = App::new();
    app.install(1, WIDTH, TELLING);
    assert_eq!(app.ping(), ["80"]);
    let reports = app.host.subscribe();
    app.host.set(&key(), 100).unwrap();
    assert_eq!(app.ping(), ["100 Width=100"]);
    assert!(
        matches!(&reports.try_recv().unwrap().changes[..], [Change::Setting(it)] if it.key == key())
    );
    assert_eq!(app.host.set(&key(), 5).unwrap_err().kind(), ErrorKind::Invalid);
    let slip = app.host.get(&key().replace("Width", "Widht")).unwrap_err();
    assert_eq!(slip.hint().unwrap(), format!("did you mean `{}`?", key()));

    app.configure(&format!("S['{}'] = 72", key()));
    assert_eq!(app.ping(), ["72 Width=100 Width=72"]);
    assert_eq!(app.host.set(&key(), 90).unwrap_err().kind(), ErrorKind::Locked);
    let sources = app.host.explain(&key()).unwrap().layers.into_iter().map(|it| it.source);
    assert_eq!(Vec::from_iter(sources), [Source::Lock, Source::User, Source::Default]);
    let described = app.host.describe().pop().unwrap();
    assert_eq!((described.description.as_deref(), described.editable), (Some("Columns."), false));

    app.configure(&format!("S['{0}'], S['{0}.AllowUserOverride'] = 60, true", key()));
    assert_eq!(app.host.get(&key()).unwrap().value, 60);
    app.host.set(&key(), 90).unwrap();
    app.host.set_layers([AppLayer::new("flags", json!({ key(): 33 }))]);
    assert_eq!(app.host.get(&key()).unwrap().value, 33);
    assert_eq!(findings(&app.host), "");
    app.host.set_layers([]);
    app.host.reset(&key()).unwrap();
    assert_eq!(app.host.get(&key()).unwrap().value, 60);
}

#[test]
fn an_id_may_be_written_in_any_letter_case() {
    let app = App::new();
    app.install(171, WIDTH, TELLING);
    let key = format!("Plugins.{}.Width", id(171).to_string().to_uppercase());
    app.configure(&format!("S['{key}'] = 72"));
    assert_eq!((app.ping(), findings(&app.host)), (vec!["72".to_owned()], String::new()));
    assert_eq!(app.host.get(&key).unwrap().value, 72);
}

#[test]
fn the_values_outlast_an_update_and_an_absence_and_stay_on_their_side() {
    let app = App::new();
    app.install(1, WIDTH, TELLING);
    app.host.set(&key(), 100).unwrap();
    app.install(1, "", "");
    app.home.remove("plugins/e1");
    app.host.reload().unwrap();
    let leftover = app.host.leftovers().remove(0);
    assert_eq!((leftover.name.as_deref(), leftover.holds), (Some("E1"), vec!["settings"]));

    write_plugin(&app.home, "plugins/.config", 1, WIDTH, TELLING);
    app.host.reload().unwrap();
    assert_eq!(app.ping(), ["80"]);
    app.home.remove("plugins/.config");
    app.install(1, WIDTH, TELLING);
    assert_eq!(app.ping(), ["100"]);

    app.home.remove("plugins/e1");
    app.host.clear_leftover(DataOwner::new(id(1), false)).unwrap();
    assert!(!app.home.stored().contains("Width"));
}

#[test]
fn a_plugin_that_rejects_a_lock_does_not_run() {
    let app = App::new();
    app.install(1, WIDTH, TELLING);
    app.configure(&format!("S['{0}'], S['{0}.AllowUserOverride'] = 5, true", key()));
    assert_eq!(app.ping(), ["80"]);
    app.configure(&format!(
        "S['{}'] = 5\nS['{}h'] = 1\nS['Plugins.{}.Any'] = 1",
        key(),
        key(),
        id(2)
    ));
    assert_eq!(app.host.plugin(id(1)).unwrap().state, PluginState::Blocked);
    assert_eq!(app.ping(), [""; 0]);
    insta::assert_snapshot!(findings(&app.host));
}

#[test]
fn a_last_good_version_is_held_to_a_new_lock() {
    let app = App::new();
    app.install(1, WIDTH, TELLING);
    app.ping();
    app.install(1, "", "error('no')");
    app.configure(&format!("S['{}'] = 72", key()));
    assert_eq!(app.ping(), ["72 Width=72"]);
    app.configure(&format!("S['{}'] = 5", key()));
    assert_eq!(app.ping(), [""; 0]);
}

#[test]
fn each_type_of_setting_reaches_the_plugin() {
    let app = App::new();
    let manifest = "SETTINGS = {
        On = { Type = 'boolean', Default = false }, Ratio = { Type = 'number', Default = 0.5, Max = 1 },
        Mode = { Type = 'string', Default = 'soft', Values = { 'soft', 'hard' } }, Words = { Type = 'list', Default = {} } }";
    app.install(1, manifest, "app.command('get', app.setting)");
    assert_eq!(findings(&app.host), "");
    let cases = [
        ("On", json!(false), json!(true), json!(3)),
        ("Ratio", json!(0.5), json!(0.25), json!(2)),
        ("Mode", json!("soft"), json!("hard"), json!("odd")),
        ("Words", json!([]), json!(["a"]), json!([{}])),
    ];
    for (name, default, good, bad) in cases {
        let (key, seen) = (format!("Plugins.{}.{name}", id(1)), || {
            app.runner.call::<serde_json::Value>("get", name).unwrap()
        });
        assert_eq!(seen(), default);
        app.host.set(&key, &good).unwrap();
        assert!(app.host.set(&key, bad).is_err(), "{name}");
        assert_eq!(seen(), good);
    }
    assert!(
        app.runner.call::<()>("get", "Mood").unwrap_err().to_string().contains("have no \"Mood\"")
    );
}

#[test]
fn an_update_that_rejects_a_lock_leaves_the_last_good_version_running() {
    let app = App::new();
    app.install(1, WIDTH, TELLING);
    app.configure(&format!("S['{}'] = 72", key()));
    app.ping();
    app.install(1, &WIDTH.replace("Min = 20", "Min = 80"), TELLING);
    assert_eq!(app.ping(), ["72"]);
}

#[test]
fn a_variable_sets_a_plugins_setting() {
    let app = App::new();
    app.install(1, WIDTH, TELLING);
    let name = format!("ED_{}", key().replace(['.', '-'], "_").to_uppercase());
    let layer = |name: &str| [AppLayer::from_variables("environment", "ED_", [(name, "44")])];
    app.host.set_layers(layer(&name));
    assert_eq!((app.ping(), findings(&app.host)), (vec!["44".to_owned()], String::new()));
    app.host.set_layers(layer(&name.replace("WIDTH", "WIDHT")));
    let helps = Vec::from_iter(app.host.findings().into_iter().filter_map(|it| it.help));
    assert_eq!(helps, [format!("did you mean `{}`?", key())]);
}
