//! What only a library user can do about an installation.

use moonkeep_host::{Error, Host, ItemKind};
use moonkeep_plugins::{Authority, PackageLimits};

use crate::support::{Prefs, Scratch, app, configuration, id};

fn with_source() -> Scratch {
    let home = Scratch::new();
    home.write("source/plugin.lua", &configuration(1, "S['Prefs.Width'] = 7"));
    home
}

#[test]
fn the_rules_are_applied_again_after_consent() {
    let home = with_source();
    let host = home.open();
    let installation = host.prepare_install(&home.path("source")).unwrap();
    assert_eq!(installation.preview().changes.len(), 1);
    home.deploy(1, "S['Prefs.Width'] = 9");
    let refusal = installation.commit().unwrap_err().to_string();
    assert!(refusal.ends_with("is for the organization to deliver"), "{refusal}");
    assert_eq!((host.plugins().len(), host.settings::<Prefs>().width), (1, 9));
}

#[test]
fn the_plugin_that_counts_need_not_be_the_one_that_can_be_removed() {
    let home = Scratch::new();
    home.write("plugins/own/plugin.lua", &configuration(1, ""));
    home.deploy(1, "");
    let host = home.open();
    assert_eq!(host.plugin(id(1)).unwrap().authority, Authority::Deployed);
    assert_eq!(host.removable_plugin(id(1)).unwrap().authority, Authority::Local);

    host.remove_plugin(id(1)).unwrap();
    assert!(matches!(host.removable_plugin(id(1)), Err(Error::Refused(_))));
    assert!(matches!(host.plugin(id(2)), Err(Error::Unknown { kind: ItemKind::Plugin, .. })));
}

#[test]
fn a_further_deployed_folder_is_never_written_to() {
    let home = with_source();
    let builder = Host::builder(app().build().unwrap(), home.path(""));
    let host = builder.deployed_folder("site", home.path("plugins/configurations")).open().unwrap();
    let refusal = host.prepare_install(&home.path("source")).unwrap_err();
    assert!(refusal.to_string().ends_with("the user's own plugin folders"), "{refusal}");
}

#[test]
fn a_further_folder_needs_a_name_of_its_own() {
    let home = Scratch::new();
    let builder = Host::builder(app().build().unwrap(), home.path("home"));
    let refusal = builder.deployed_folder("plugins", home.path("site")).open().unwrap_err();
    assert_eq!(refusal.to_string(), "two searched folders are called `plugins`");
}

#[test]
fn the_limits_can_be_changed() {
    let home = with_source();
    let builder = Host::builder(app().build().unwrap(), home.path(""));
    let host = builder.package_limits(PackageLimits::default().with_bytes(10)).open().unwrap();
    assert_eq!(
        host.prepare_install(&home.path("source")).unwrap_err().to_string(),
        "`plugin.lua`: the files pass the limit of 10 bytes unpacked"
    );
}
