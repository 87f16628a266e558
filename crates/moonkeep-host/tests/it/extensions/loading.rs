use moonkeep_contract::Target;
use moonkeep_host::PluginState;

use super::*;
use crate::support::findings;

#[test]
fn each_slip_in_a_plugin_names_its_cause_and_remedy() {
    let slips = [
        ("app.on('ping', print)", ""),
        ("", "\napp.on('ping', function() end"),
        ("MIN_API_VERSION = '1.3.0'", ""),
        ("MIN_API_VERSION = 2", ""),
        ("SETTINGS = { 'Width' }", ""),
        ("SETTINGS = { Width = 80 }", ""),
        ("SETTINGS = { Width = { Type = 'intger', Default = 1 } }", ""),
        ("SETTINGS = { Width = { Type = 'integer' } }", ""),
        ("SETTINGS = { Width = { Type = 'integer', Default = 1, Min = 2 } }", ""),
        ("SETTINGS = { Width = { Type = 'boolean', Default = true, Max = 2 } }", ""),
        ("SETTINGS = { Mode = { Type = 'string', Default = 'a', Values = {} } }", ""),
        ("SETTINGS = { ['a.b'] = { Type = 'boolean', Default = true } }", ""),
        ("SETTINGS = {} for n = 1, 1001 do SETTINGS['s' .. n] = 1 end", ""),
    ];
    let (app, mut all) = (App::new(), String::new());
    for (manifest, main) in slips {
        app.install(1, manifest, main);
        assert_eq!(app.host.plugin(id(1)).unwrap().state, PluginState::Broken, "{manifest}");
        all += &findings(&app.host);
    }
    app.install(1, "MIN_API_VERSION = '1.2.0' PERMISSIONS = { 'clipbord' }", "");
    assert_eq!(app.host.plugin(id(1)).unwrap().state, PluginState::Active);
    all += &findings(&app.host);
    std::fs::remove_file(app.home.path("plugins/e1/main.lua")).unwrap();
    app.host.reload().unwrap();
    insta::assert_snapshot!(all + &findings(&app.host));
}

#[test]
fn a_pass_never_runs_the_entry_module() {
    let app = App::new();
    app.install(1, "", "error('started')");
    assert_eq!(findings(&app.host), "");
    assert!(app.notices().contains("does not start: plugins/e1/main.lua:1"));
}

#[test]
fn an_api_that_cannot_work_is_refused() {
    let refusal = |api| Catalog::builder("ed").api(api).build().unwrap_err().to_string();
    let function = |name| HostTable::new().function(name, |()| Ok(()));
    let refusals = [
        refusal(Api::new("CONFIGURATION", HostTable::new())),
        refusal(Api::new(TYPE, function("app.on"))),
        refusal(Api::new(TYPE, function("run").needs("shell"))),
        refusal(api().event("two words", "function")),
        Catalog::builder("ed").api(api()).api(api()).build().unwrap_err().to_string(),
    ];
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn a_new_plugin_runs_and_has_definitions_of_the_api() {
    for (api, entry) in [(api(), "main.lua"), (api().entry("init").namespace("ed"), "init.lua")] {
        let (home, catalog) = (Scratch::new(), Catalog::builder("ed").api(api).build().unwrap());
        let new =
            catalog.new_plugin("extension", Target::Latest, &home.path("plugins/new")).unwrap();
        assert_eq!(new.files[..2], ["plugin.lua", entry]);
        let host = Host::open(catalog, home.path("")).unwrap();
        assert_eq!(findings(&host), "");
        assert_eq!(Runner::new(host, TYPE).unwrap().call::<String>("greet", ()).unwrap(), "Hello");
    }
    let definitions = catalog().outline(Target::Latest).definitions();
    for expected in [
        "---| \"clipboard\" # Read the clipboard.",
        "---@param handler fun(text: Text)",
        "Needs the permission `text:write`",
        "function app.clipboard()",
        "SETTINGS = nil",
    ] {
        assert!(definitions.contains(expected), "{expected}");
    }
}
