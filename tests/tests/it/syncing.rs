//! `sync` and `watch`, against a server on loopback.

use std::io::{BufRead as _, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use insta::assert_snapshot;
use moonkeep_tests::{Answer, CONFIGS, Machine, Server, configuration, id, machine, plugin, zip};
use serde_json::Value as Json;

pub(crate) const PAGE: &str = "DataApp.StartPage";

pub(crate) fn locking(number: u32, page: &str) -> String {
    configuration(number, &format!("Config {number}"), &format!("S['{PAGE}'] = '{page}'"))
}

/// A machine that is assigned configuration 1, which locks the page to `CHAT`.
pub(crate) fn assigned() -> (Machine, Server) {
    let (mut machine, server) = (machine!(), Server::start());
    server.upload(1, &locking(1, "CHAT"));
    machine.set_variable(CONFIGS, &server.assigning(&[1]));
    (machine, server)
}

/// Syncs, and gives each configuration's number and outcome.
pub(crate) fn sync(machine: &Machine) -> String {
    let run = machine.run(&["sync", "--json"]);
    let synced = run.json();
    let outcomes = synced["configurations"].as_array().unwrap().iter().map(|it| {
        format!("{} {}", &it["id"].as_str().unwrap()[35..], it["outcome"].as_str().unwrap())
    });
    format!("{} (exit {})", outcomes.collect::<Vec<_>>().join(", "), run.code)
}

/// What a command prints, without the port and the time.
pub(crate) fn printed(machine: &Machine, server: &Server, command: &str) -> String {
    let text = machine.run(&[command]).to_string().replace(server.url(), "http://server");
    let timeless = text.split(' ').map(|word| match word.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..] => format!("[time]{}", &word[20..]),
        _ => word.to_owned(),
    });
    let text = timeless.collect::<Vec<_>>().join(" ");
    // The width of a column depends on the port.
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn a_configuration_survives_bad_connections_and_goes_with_its_assignment() {
    let (mut machine, server) = assigned();
    let mut story = printed(&machine, &server, "sync");
    let whole = zip(&[("plugin.lua", &locking(1, "PLUGINS"))]);
    for failure in [Answer::Status(500), Answer::Tagged(whole[..whole.len() / 2].to_vec())] {
        server.answer(1, failure);
        story += &printed(&machine, &server, "sync");
        let installed = machine.read(&format!("home/plugins/.config/{}/plugin.lua", id(1)));
        assert_eq!(installed, locking(1, "CHAT"));
    }
    story += &printed(&machine, &server, "status");

    server.upload(2, &locking(2, "ASSISTANTS"));
    machine.set_variable(CONFIGS, &server.assigning(&[2]));
    story += &printed(&machine, &server, "sync");
    story += &printed(&machine, &server, "status");
    assert_snapshot!(story);
}

#[test]
fn an_unchanged_archive_is_not_installed_again_with_or_without_an_etag() {
    let (machine, server) = assigned();
    assert_eq!([sync(&machine), sync(&machine)], ["1 updated (exit 0)", "1 unchanged (exit 0)"]);
    assert_eq!(server.statuses(), [200, 304]);

    server.answer(1, Answer::Untagged(zip(&[("plugin.lua", &locking(1, "PLUGINS"))])));
    assert_eq!([sync(&machine), sync(&machine)], ["1 updated (exit 0)", "1 unchanged (exit 0)"]);
    assert_eq!(machine.get(PAGE), r#""PLUGINS" lock"#);
}

#[test]
fn an_edited_or_deleted_folder_is_downloaded_again() {
    let (machine, _server) = assigned();
    sync(&machine);
    machine.deploy(&id(1), locking(1, "PLUGINS"));
    assert_eq!(sync(&machine), "1 updated (exit 0)");
    machine.withdraw(&id(1));
    assert_eq!(sync(&machine), "1 updated (exit 0)");
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
}

#[test]
fn an_upload_that_does_not_load_harms_neither_its_configuration_nor_another() {
    let (mut machine, server) = assigned();
    sync(&machine);
    machine.set_variable(CONFIGS, &server.assigning(&[1, 2]));
    server.upload(1, &configuration(1, "Config 1", "S[ = 1"));
    server.upload(2, &configuration(2, "Config 2", ""));
    assert_snapshot!(printed(&machine, &server, "sync"));
    assert_eq!(machine.json(&["plugin", "list"])[0]["state"], "active");

    server.upload(1, &locking(1, "CHAT"));
    assert_eq!(sync(&machine), "1 unchanged, 2 unchanged (exit 0)");
    assert_eq!(machine.json(&["status"])["findings"], serde_json::json!([]));
}

#[test]
fn an_archive_under_the_wrong_name_does_not_replace_the_assigned_plugin() {
    let (machine, server) = assigned();
    sync(&machine);
    server.upload(1, &locking(2, "PLUGINS"));
    assert_eq!(sync(&machine), "1 failed (exit 1)");
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
    assert!(machine.run(&["status"]).stdout.contains("the archive lacks the plugin"));
}

#[test]
fn a_server_whose_plugin_always_had_another_id_can_update_it() {
    let (machine, server) = assigned();
    for page in ["CHAT", "PLUGINS"] {
        server.upload(1, &locking(2, page));
        assert_eq!(sync(&machine), "1 updated (exit 0)");
    }
    assert_eq!(machine.get(PAGE), r#""PLUGINS" lock"#);
}

#[test]
fn invalid_entries_fail_only_a_strict_sync() {
    let (machine, server) = assigned();
    machine.install("mine", locking(2, "NOWHERE"));
    assert_eq!(machine.run(&["sync", "--strict"]).code, 0, "the user's plugins do not count");
    server.upload(1, &locking(1, "NOWHERE"));
    assert_eq!(sync(&machine), "1 updated (exit 0)");
    let strict = machine.run(&["sync", "--strict", "--json"]);
    assert_eq!((strict.code, &strict.json()["findings"][0]["code"]), (1, &"invalid-value".into()));
}

#[test]
fn a_sync_that_finds_nothing_says_where_it_looked() {
    let (mut machine, server) = (machine!(), Server::start());
    assert!(printed(&machine, &server, "sync").contains("read from etc/mindwork-ai-studio\n"));
    machine.set_variable(CONFIGS, &format!("{0}@{1}/{0}.zip", id(1), server.url()));
    assert_eq!(machine.run(&["sync", "--json"]).json()["findings"][0]["code"], "archive-in-url");
}

#[test]
fn a_side_plugin_holds_an_update_back_only_if_it_is_of_a_known_type() {
    let (machine, server) = assigned();
    for (plugin_type, outcome) in
        [("LANGUAGE", "1 failed (exit 1)"), ("LATER", "1 updated (exit 0)")]
    {
        let side = plugin(2, "Side", plugin_type, "");
        let archive = zip(&[("plugin.lua", &locking(1, "CHAT")), ("side/plugin.lua", &side)]);
        server.answer(1, Answer::Tagged(archive));
        assert_eq!(sync(&machine), outcome);
    }
    server.upload(1, &plugin(1, "Config 1", "CONFIGURATON", ""));
    assert_eq!(sync(&machine), "1 failed (exit 1)");
}

#[test]
fn a_malformed_policy_file_withdraws_nothing_and_a_deleted_one_does() {
    let (mut machine, server) = assigned();
    machine.set_variable(CONFIGS, "");
    let file = "etc/mindwork-ai-studio/config_1.yaml";
    machine.write(file, format!("id: {}\nserver_url: {}/\n", id(1), server.url()));
    assert_eq!(sync(&machine), "1 updated (exit 0)");

    machine.write(file, "id = oops");
    assert_eq!(sync(&machine), " (exit 1)");
    assert!(machine.run(&["status"]).stdout.contains("config_1.yaml"));
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);

    std::fs::remove_file(machine.path(file)).unwrap();
    assert_eq!(sync(&machine), "1 withdrawn (exit 0)");
    assert_eq!(machine.get(PAGE), r#""HOME" default"#);
}

#[test]
fn a_folder_put_there_by_hand_goes_only_if_an_id_names_it_and_others_are_assigned() {
    let (mut machine, server) = assigned();
    machine.deploy("base", configuration(3, "Base", ""));
    machine.deploy(&id(2), configuration(2, "Old", ""));
    machine.set_variable(CONFIGS, "");
    assert_eq!(sync(&machine), " (exit 0)");
    assert!(!machine.path("home/deployments.json").exists());

    machine.set_variable(CONFIGS, &server.assigning(&[1]));
    assert_eq!(sync(&machine), "1 updated, 2 withdrawn (exit 0)");
    assert!(machine.path("home/plugins/.config/base").exists());
}

#[test]
fn ai_studios_leftovers_are_never_loaded_and_a_backup_stays_while_it_is_the_only_copy() {
    let (machine, server) = assigned();
    let folders = || machine.path("home/plugins/.config").read_dir().unwrap().count();
    machine.deploy(&format!("{}.staging-1", id(1)), locking(1, "PLUGINS"));
    machine.deploy(&format!("{}.backup-1", id(1)), locking(1, "PLUGINS"));
    server.answer(1, Answer::Status(503));
    sync(&machine);
    assert_eq!((machine.get(PAGE).as_str(), folders()), (r#""HOME" default"#, 1));

    server.upload(1, &locking(1, "CHAT"));
    sync(&machine);
    assert_eq!((machine.get(PAGE).as_str(), folders()), (r#""CHAT" lock"#, 1));
}

struct Watching {
    child: Child,
    events: Receiver<Json>,
}

impl Watching {
    fn start(machine: &Machine) -> Self {
        let mut command = machine.command(&["watch", "--json", "--interval", "1"]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, events) = channel();
        let mut parsed = lines.map(|line| serde_json::from_str(&line).unwrap());
        std::thread::spawn(move || parsed.all(|event| sender.send(event).is_ok()));
        Self { child, events }
    }

    fn next(&self, kind: &str) -> Json {
        let next = || self.events.recv_timeout(Duration::from_secs(60)).unwrap();
        std::iter::repeat_with(next).find(|event| event["event"] == kind).unwrap()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn watch_shows_uploads_failures_and_what_another_process_sets() {
    let (machine, server) = assigned();
    let watching = Watching::start(&machine);
    let next_value = || watching.next("reload")["changes"][0]["new"]["value"].clone();
    watching.next("start");
    assert_eq!(next_value(), "CHAT");
    server.upload(1, &locking(1, "PLUGINS"));
    assert_eq!(next_value(), "PLUGINS");
    machine.json(&["set", "DataApp.ShowAdminSettings", "true"]);
    assert_eq!(next_value(), true);

    server.answer(1, Answer::Status(500));
    assert_eq!(watching.next("sync")["findings"][0]["code"], "download-failed");
}
