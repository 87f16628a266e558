use moonkeep_host::{Checker, ErrorKind, RefusalKind};

use super::*;
use crate::support::findings;

const ASKING: &str = "PERMISSIONS = { 'clipboard' }";
const PASTING: &str = "app.on('ping', function() return app.clipboard() end)";

#[test]
fn a_function_needs_a_permission_that_is_declared_granted_and_allowed() {
    let app = App::new();
    app.install(1, ASKING, PASTING);
    app.install(2, "", &counting("other"));
    assert_eq!(app.ping(), ["not-permitted", "other1"]);
    assert!(app.notices().contains("`app.clipboard` needs the permission `clipboard`"));
    assert_eq!(Vec::from_iter(app.host.grants(id(1)).unwrap().ungranted), ["clipboard"]);

    let refusals = [
        app.host.grant(id(1), &["text:write"]),
        app.host.grant(id(1), &["clipbord"]),
        app.host.grant(id(2), &["clipboard"]),
    ];
    let refusals = refusals
        .map(Result::unwrap_err)
        .map(|it| [it.to_string()].into_iter().chain(it.hint()).collect::<Vec<_>>().join("; "));
    insta::assert_snapshot!(refusals.join("\n"));

    app.host.grant(id(1), &["Clipboard"]).unwrap();
    assert_eq!(app.ping(), ["copied", "other2"]);
    app.configure("S['Plugins.AllowedPermissions'] = { 'text:write' }");
    assert_eq!(app.ping(), ["not-permitted", "other3"]);
    let refusal = app.host.grant(id(1), &["clipboard"]).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Refused(RefusalKind::Permission));
    app.configure("S['Plugins.AllowedPermissions'] = { 'clipbord' }");
    assert!(findings(&app.host).contains("did you mean `clipboard`?"));
}

#[test]
fn revoking_and_forbidding_reach_a_last_good_version() {
    let app = App::new();
    app.install(1, ASKING, PASTING);
    app.host.grant(id(1), &["clipboard"]).unwrap();
    let hash = Checker::new(catalog()).hash(&app.home.path("plugins/e1")).unwrap().hash;
    app.ping();
    app.install(1, ASKING, "app.on(");
    assert_eq!(app.ping(), ["copied"]);
    app.host.revoke(id(1), &["clipboard"]).unwrap();
    assert_eq!(app.ping(), ["not-permitted"]);
    app.configure(&format!("S['Plugins.Forbidden'] = {{ '{hash}' }}"));
    assert_eq!(app.ping(), [""; 0]);
}

#[test]
fn grants_lapse_when_the_plugin_goes() {
    let app = App::new();
    app.install(1, ASKING, PASTING);
    app.host.grant(id(1), &["clipboard"]).unwrap();
    app.home.remove("plugins/e1");
    app.host.reload().unwrap();
    assert!(findings(&app.host).contains("its permissions lapse: `clipboard`"));
    app.install(1, ASKING, PASTING);
    assert_eq!(app.ping(), ["not-permitted"]);
}

#[test]
fn the_organization_allows_and_forbids_local_plugins() {
    let app = App::new();
    write_plugin(
        &app.home,
        "plugins/.config",
        4,
        "",
        "app.on('ping', function() return 'own' end)",
    );
    for number in 1..=3 {
        app.install(number, "", &format!("app.on('ping', function() return '{number}' end)"));
    }
    let hash = Checker::new(catalog()).hash(&app.home.path("plugins/e1")).unwrap().hash;
    let allowed =
        format!("S['Plugins.Allowed'] = {{ '{}', '{}' }}", hash.as_str().to_lowercase(), id(2));
    app.configure(&allowed);
    assert_eq!(app.ping(), ["own", "1", "2"]);

    app.install(1, "", "app.on('ping', function() return 'edited' end)");
    app.configure(&format!("{allowed}\nS['Plugins.Forbidden'] = {{ '{}', '{}' }}", id(2), id(4)));
    assert_eq!(app.ping(), ["own"]);
    assert_eq!(app.host.set("Plugins.Allowed", [""; 0]).unwrap_err().kind(), ErrorKind::Locked);
    insta::assert_snapshot!(findings(&app.host));

    app.configure("S['Plugins.Allowed'] = { 'Trim' }");
    assert!(findings(&app.host).contains("expected a plugin's ID, or its hash"));
    assert_eq!(app.ping(), ["own", "2"]);
}

#[test]
fn the_organization_keeps_its_own_plugins_from_being_disabled() {
    let app = App::new();
    write_plugin(&app.home, "plugins/.config", 1, ASKING, PASTING);
    app.install(2, "", &counting("local"));
    for number in [1, 2] {
        app.host.disable_plugin(id(number)).unwrap();
    }
    app.configure(&format!("S['Plugins.Required'] = {{ '{}', '{}' }}", id(1), id(2)));
    assert_eq!(app.ping(), ["copied"]);
    assert_eq!(
        app.host.disable_plugin(id(1)).unwrap_err().kind(),
        ErrorKind::Refused(RefusalKind::Required)
    );
}

#[test]
fn a_lock_in_the_home_does_not_keep_a_system_plugin_from_running() {
    let (home, etc) = (Scratch::new(), Scratch::new());
    write_plugin(
        &etc,
        "plugins",
        1,
        "SETTINGS = { Width = { Type = 'integer', Default = 2 } }",
        "",
    );
    let lock = format!("S['Plugins.{}.Width'] = 'wide'", id(1));
    let state = || {
        etc.protect();
        let builder = Host::builder(catalog(), home.path("")).system_folder(etc.path("plugins"));
        builder.open().unwrap().plugin(id(1)).unwrap().state
    };
    home.deploy(2, &lock);
    assert_eq!(state(), moonkeep_host::PluginState::Active);
    etc.write("plugins/p3/plugin.lua", &crate::support::configuration(3, &lock));
    assert_eq!(state(), moonkeep_host::PluginState::Blocked);
}

#[test]
fn the_user_cannot_stop_the_organizations_plugin_by_a_lock_or_a_cap() {
    let app = App::new();
    let manifest = format!("{ASKING} SETTINGS = {{ N = {{ Type = 'integer', Default = 1 }} }}");
    write_plugin(&app.home, "plugins/.config", 1, &manifest, PASTING);
    let local = format!("S['Plugins.{}.N'] = 'x' S['Plugins.AllowedPermissions'] = {{}}", id(1));
    app.home.write("plugins/c/plugin.lua", &crate::support::configuration(2, &local));
    app.host.reload().unwrap();
    assert!(app.host.set("Plugins.AllowedPermissions", [""; 0]).is_err());
    assert_eq!(app.ping(), ["copied"]);
}

#[test]
#[cfg(unix)]
fn a_plugin_without_a_hash_is_blocked_only_where_hashes_are_forbidden() {
    let app = App::new();
    app.install(1, "", &counting("a"));
    std::os::unix::fs::symlink("nowhere", app.home.path("plugins/e1/.#main.lua")).unwrap();
    app.configure(&format!("S['Plugins.Forbidden'] = {{ '{}' }}", id(2)));
    assert_eq!(app.ping(), ["a1"]);
    app.configure("S['Plugins.Forbidden'] = { ('A'):rep(64) }");
    assert_eq!(app.ping(), [""; 0]);
    assert!(findings(&app.host).contains("it has no hash"));
}
