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
    expect(Added);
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
    assert_eq!(restarted.reload().unwrap().plugins[0].kind, Removed);
    app.host.reload().unwrap();
    expect(Removed);
}

#[test]
fn a_first_pass_tells_of_edits_and_breakage_too() {
    let home = Scratch::new();
    let kinds = ["", "", "-- An edit.", "app.on(", "app.on(", ""].map(|main| {
        write_plugin(&home, "plugins", 1, "", main);
        let host = Host::builder(catalog(), home.path("")).build().unwrap();
        host.reload().unwrap().plugins.pop().map(|it| it.kind)
    });
    assert_eq!(kinds, [Some(Added), None, Some(Changed), Some(Broke), None, Some(Changed)]);
}

#[test]
fn disabling_reaches_the_last_good_version_of_a_broken_plugin() {
    let app = App::new();
    app.install(1, "", &counting("a"));
    app.ping();
    app.home.write("plugins/e1/plugin.lua", &format!("ID = '{}' NAME =", id(2)));
    app.host.reload().unwrap();
    assert_eq!(app.ping(), ["a2"]);
    app.host.disable_plugin(id(1)).unwrap();
    assert_eq!(app.ping(), [""; 0]);
}

#[test]
fn disabling_ends_a_call_in_a_version_that_was_replaced() {
    let (started, has_started) = std::sync::mpsc::channel();
    let app = App::with(|runner| {
        runner.equip(move |_, sandbox| {
            let started = started.clone();
            sandbox.globals(HostTable::new().function("started", move |()| Ok(started.send(())?)))
        })
    });
    app.install(1, "", "app.command('long', function() started() while true do end end)");
    std::thread::scope(|scope| {
        let call = scope.spawn(|| app.runner.call::<()>("long", ()));
        has_started.recv().unwrap();
        app.install(1, "", "");
        app.runner.refresh();
        app.host.disable_plugin(id(1)).unwrap();
        app.runner.refresh();
        let error = call.join().unwrap().unwrap_err().to_string();
        assert!(error.contains("cancel"), "{error}");
    });
}

#[test]
fn a_host_function_may_restart_a_plugin_while_another_starts() {
    let cell = Arc::new(std::sync::OnceLock::<std::sync::Weak<App>>::new());
    let seen = Arc::clone(&cell);
    let restart = HostTable::new().function("restart", move |()| {
        seen.get().unwrap().upgrade().unwrap().runner.restart(id(1));
        Ok(())
    });
    let app = Arc::new(App::with(|it| it.equip(move |_, it| it.globals(restart.clone()))));
    cell.set(Arc::downgrade(&app)).unwrap();
    app.install(1, "", &counting("a"));
    app.ping();
    app.install(2, "", "restart()");
    assert_eq!([app.ping(), app.ping(), app.ping()], [["a2"], ["a1"], ["a2"]]);
}

#[test]
fn the_entry_module_may_be_in_a_folder() {
    let home = Scratch::new();
    write_plugin(&home, "plugins", 1, "", "");
    home.write("plugins/e1/lua/init.lua", &counting("a"));
    let catalog = Catalog::builder("ed").api(api().entry("lua.init")).build().unwrap();
    let runner = Runner::new(Host::open(catalog, home.path("")).unwrap(), TYPE).unwrap();
    assert_eq!(runner.emit::<String>("ping", ()).unwrap().remove(0).result.unwrap(), "a1");
}
