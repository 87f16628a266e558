//! Installing, removing and syncing, stopped at each of their file-system steps.

use moonkeep_host::{Error, Host, SyncOutcome};
use moonkeep_plugins::Environment;
use moonkeep_store::fault::at_every_step;
use moonkeep_tests::{Answer, CONFIGS, Machine, Server, configuration, machine, zip};

/// A plugin in two files, which loads only if both are of one version.
fn version(number: u32, page: &str) -> [(&'static str, String); 2] {
    let body = format!("assert(require('lib/a') == '{page}') S['DataApp.StartPage'] = '{page}'");
    [("plugin.lua", configuration(number, "P", &body)), ("lib/a.lua", format!("return '{page}'"))]
}

fn archive(number: u32, page: &str) -> Vec<u8> {
    zip(&version(number, page).each_ref().map(|(name, content)| (*name, content.as_str())))
}

fn open(machine: &Machine, assignments: &str) -> Host {
    let environment = Environment::empty().with_variable(CONFIGS, assignments);
    let builder = Host::builder(moonkeep_ai_studio::catalog(), machine.path("home"));
    builder.environment(environment).open().unwrap()
}

/// The page after a restart, which finds nothing wrong and nothing left over.
fn page_after_restart(machine: &Machine) -> String {
    let host = open(machine, "");
    assert_eq!(host.findings(), []);
    let staging = machine.path("home/.staging").read_dir().into_iter().flatten();
    assert!(staging.map(|entry| entry.unwrap().path()).all(|path| path.ends_with("in-use.lock")));
    host.get("DataApp.StartPage").unwrap().value.as_str().unwrap().to_owned()
}

/// Stops `change` at each step. It turns the page from `CHAT` to `after`.
fn is_all_or_nothing(after: &str, change: impl Fn(&Machine, &Host) -> Result<(), Error>) {
    at_every_step(|fault| {
        let machine = machine!();
        for (name, content) in version(1, "CHAT") {
            machine.write(&format!("home/plugins/mine/{name}"), content);
        }
        machine.write("new.zip", archive(1, "PLUGINS"));
        let host = open(&machine, "");
        let result = fault.during(|| change(&machine, &host));
        let page = page_after_restart(&machine);
        match result {
            Ok(()) | Err(Error::Unsettled(_)) => assert_eq!(page, after, "{fault:?}"),
            Err(_) if fault.is_crash() => assert!(page == "CHAT" || page == after, "{fault:?}"),
            Err(_) => assert_eq!(page, "CHAT", "{fault:?}"),
        }
    });
}

#[test]
fn an_update_is_all_or_nothing() {
    is_all_or_nothing("PLUGINS", |machine, host| {
        host.prepare_install(&machine.path("new.zip"))?.commit().map(drop)
    });
}

#[test]
fn a_removal_is_all_or_nothing() {
    is_all_or_nothing("HOME", |_, host| host.remove_plugin(host.find_plugin("P")?).map(drop));
}

#[test]
fn a_sync_leaves_a_whole_version_and_the_next_one_mends_the_rest() {
    let server = Server::start();
    server.upload(2, &configuration(2, "Old", ""));
    at_every_step(|fault| {
        let machine = machine!();
        server.answer(1, Answer::Tagged(archive(1, "CHAT")));
        open(&machine, &server.assigning(&[1, 2])).sync().unwrap();

        server.answer(1, Answer::Tagged(archive(1, "PLUGINS")));
        let host = open(&machine, &server.assigning(&[1]));
        let outcome = fault.during(|| host.sync()).map(|it| it.configurations[0].outcome);
        let page = page_after_restart(&machine);
        match outcome {
            Ok(SyncOutcome::Updated) => assert_eq!(page, "PLUGINS", "{fault:?}"),
            Ok(_) => assert_eq!(page, "CHAT", "{fault:?}"),
            Err(_) => assert!(page == "CHAT" || page == "PLUGINS", "{fault:?}"),
        }

        // The server goes back, so a stale revision would be answered with 304.
        server.answer(1, Answer::Tagged(archive(1, "CHAT")));
        host.sync().unwrap();
        assert_eq!((page_after_restart(&machine).as_str(), host.plugins().len()), ("CHAT", 1));
        assert_eq!(host.deployments().findings, []);
    });
}
