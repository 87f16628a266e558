//! The sample home of the README.

use moonkeep_tests::{Machine, machine};

fn acme() -> Machine {
    let machine = machine!();
    machine.copy_in("fixtures/acme/plugins", "home/plugins");
    machine
}

#[test]
fn the_first_apply_shows_every_change_and_the_second_none() {
    let machine = acme();
    insta::assert_snapshot!(machine.run(&["apply"]));
    assert_eq!(machine.json(&["apply"])["changes"], serde_json::json!([]));
}

#[test]
fn status_names_each_folder_and_plugin() {
    insta::assert_snapshot!(acme().run(&["status"]));
}

#[test]
fn plugins_are_listed() {
    insta::assert_snapshot!(acme().run(&["plugin", "list"]));
}
