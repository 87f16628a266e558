use moonkeep_host::PluginChangeKind::{self, *};

use super::*;

#[test]
fn only_the_plugin_that_has_changed_restarts() {
    let app = App::new();
    app.home.write("plugins/e2/word.lua", "return 'old'");
    app.install(1, "", &counting("a"));
    app.install(2, "", "app.on('ping', function() return require('word') end)");
    assert_eq!(app.ping(), ["a1", "old"]);
    app.notices();

    app.home.write("plugins/e2/word.lua", "return 'new'");
    app.home.write("plugins/e1/notes.txt", "This is no code.");
    app.host.reload().unwrap();
    assert_eq!(app.ping(), ["a2", "new"]);
    assert_eq!(app.notices(), "\"E2\" has started\n");
}

#[test]
fn a_disabled_or_removed_plugin_stops() {
    let app = App::new();
    app.install(1, "", &counting("a"));
    app.install(2, "", &counting("b"));
    app.ping();
    app.notices();
    app.host.disable_plugin(id(1)).unwrap();
    app.home.remove("plugins/e2");
    app.host.reload().unwrap();
    assert_eq!(app.ping(), [""; 0]);
    assert_eq!(app.notices(), "\"E1\" has stopped\n\"E2\" has stopped\n");
    app.host.enable_plugin(id(1)).unwrap();
    assert_eq!(app.ping(), ["a1"]);
}

#[test]
fn a_plugin_that_breaks_keeps_its_last_good_version() {
    let app = App::new();
    app.install(1, "", &counting("good"));
    let mut notices = app.notices();
    let versions = [("", "app.on("), ("", "app.on('pign', print)"), ("NAME =", "")];
    for (count, (manifest, main)) in (1..).zip(versions) {
        app.install(1, manifest, main);
        assert_eq!(app.ping(), [format!("good{count}")]);
        notices += &app.notices();
        app.host.reload().unwrap();
        assert_eq!(app.notices(), "", "the same fault is told twice");
    }
    app.install(1, "", &counting("mended"));
    assert_eq!(app.ping(), ["mended1"]);
    insta::assert_snapshot!(notices + &app.notices());
}

#[test]
fn reports_tell_what_has_happened_to_each_plugin() {
    let app = App::new();
    let reports = app.host.subscribe();
    let expect = |kind: PluginChangeKind| {
        let changes =
            reports.try_iter().flat_map(|report| report.plugins).filter(|it| it.id == Some(id(1)));
        assert_eq!(
            Vec::from_iter(changes.map(|it| (it.kind, it.name.unwrap()))),
            [(kind, "E1".to_owned())]
        );
    };
    app.install(1, "", "");
    expect(Came);
    write_plugin(&app.home, "plugins", 1, "", "-- An edit.");
    assert_eq!(app.host.reload().unwrap().plugins[0].kind, Changed);
    expect(Changed);
    app.home.write("plugins/e1/plugin.lua", "<html>");
    app.host.reload().unwrap();
    expect(Broke);
    app.install(1, "", "");
    expect(Changed);
    app.host.disable_plugin(id(1)).unwrap();
    expect(Disabled);
    app.host.enable_plugin(id(1)).unwrap();
    expect(Enabled);
    app.configure("S['Plugins.Allowed'] = {}");
    expect(Blocked);
    assert_eq!(app.host.reload().unwrap().plugins, []);

    app.home.remove("plugins/e1");
    let restarted = Host::builder(catalog(), app.home.path("")).build().unwrap();
    assert_eq!(restarted.reload().unwrap().plugins[0].kind, Went);
    app.host.reload().unwrap();
    expect(Went);
}
