//! Installing, removing and syncing, stopped at each of their file-system steps.

use std::fs;

use moonkeep_host::{Catalog, Error, Host, SyncOutcome};
use moonkeep_plugins::{DeploymentNames, Environment};
use moonkeep_store::fault::at_every_step;
use moonkeep_tests::{Answer, Server, configuration, id, zip};
use tempfile::TempDir;

/// In memory where the system offers that, since each test flushes thousands of files.
fn scratch() -> TempDir {
    TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap()
}

/// Plugin 1 in two files, which loads only if both have this name.
fn version(name: &str) -> [(&'static str, String); 2] {
    let source = configuration(1, name, "assert(require('lib/a') == NAME)");
    [("plugin.lua", source), ("lib/a.lua", format!("return '{name}'"))]
}

fn archive(name: &str) -> Vec<u8> {
    zip(&version(name).each_ref().map(|(file, content)| (*file, content.as_str())))
}

/// An app that declares nothing, since each test opens hundreds of hosts.
fn open(folder: &TempDir, assignments: &str) -> Host {
    let catalog = Catalog::builder("app").role(DeploymentNames::new("app")).build().unwrap();
    let environment = Environment::empty().with_variable("APP_CONFIGS", assignments);
    Host::builder(catalog, folder.path().join("home")).environment(environment).open().unwrap()
}

/// The name of plugin 1 after a restart, which finds nothing wrong and nothing left over.
fn after_restart(folder: &TempDir) -> String {
    let host = open(folder, "");
    assert_eq!(host.findings(), []);
    let staging = folder.path().join("home/.staging").read_dir().into_iter().flatten();
    assert!(staging.map(|entry| entry.unwrap().path()).all(|path| path.ends_with("in-use.lock")));
    let plugin = host.plugins().into_iter().find(|it| it.id == id(1).parse().ok());
    plugin.and_then(|it| it.name).unwrap_or("gone".to_owned())
}

/// Stops `change` at each step. It turns the plugin from `old` to `after`.
fn is_all_or_nothing(after: &str, change: impl Fn(&TempDir, &Host) -> Result<(), Error>) {
    at_every_step(|fault| {
        let folder = scratch();
        let plugin = folder.path().join("home/plugins/mine");
        fs::create_dir_all(plugin.join("lib")).unwrap();
        for (file, content) in version("old") {
            fs::write(plugin.join(file), content).unwrap();
        }
        fs::write(folder.path().join("new.zip"), archive("new")).unwrap();
        let host = open(&folder, "");
        let result = fault.during(|| change(&folder, &host));
        let found = after_restart(&folder);
        match result {
            Ok(()) | Err(Error::Unsettled(_)) => assert_eq!(found, after, "{fault:?}"),
            Err(_) if fault.is_crash() => assert!(found == "old" || found == after, "{fault:?}"),
            Err(_) => assert_eq!(found, "old", "{fault:?}"),
        }
    });
}

#[test]
fn an_update_is_all_or_nothing() {
    is_all_or_nothing("new", |folder, host| {
        host.prepare_install(&folder.path().join("new.zip"))?.commit().map(drop)
    });
}

#[test]
fn a_removal_is_all_or_nothing() {
    is_all_or_nothing("gone", |_, host| host.remove_plugin(host.find_plugin("old")?).map(drop));
}

#[test]
fn a_sync_leaves_a_whole_version_and_the_next_one_mends_the_rest() {
    let server = Server::start();
    server.upload(2, &configuration(2, "Withdrawn", ""));
    at_every_step(|fault| {
        let folder = scratch();
        server.answer(1, Answer::Tagged(archive("old")));
        open(&folder, &server.assigning(&[1, 2])).sync().unwrap();

        server.answer(1, Answer::Tagged(archive("new")));
        let host = open(&folder, &server.assigning(&[1]));
        let outcome = fault.during(|| host.sync()).map(|it| it.configurations[0].outcome);
        let found = after_restart(&folder);
        match outcome {
            Ok(SyncOutcome::Updated) => assert_eq!(found, "new", "{fault:?}"),
            Ok(_) => assert_eq!(found, "old", "{fault:?}"),
            Err(_) => assert!(found == "old" || found == "new", "{fault:?}"),
        }

        // The server goes back, so a stale revision would be answered with 304.
        server.answer(1, Answer::Tagged(archive("old")));
        host.sync().unwrap();
        assert_eq!((after_restart(&folder).as_str(), host.plugins().len()), ("old", 1));
        assert_eq!(host.deployments().findings, []);
    });
}
