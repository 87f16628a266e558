//! The sample home of the README.

use moonkeep_tests::{Machine, machine, repository};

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

#[test]
fn the_readme_shows_real_output_and_tested_code() {
    let read = |file: &str| std::fs::read_to_string(repository().join(file)).unwrap();
    let readme = read("README.md");
    let block = |language: &str| {
        let (_, rest) = readme.split_once(&format!("```{language}\n")).unwrap();
        rest.split_once("```").unwrap().0.lines()
    };
    let printed = acme().run(&["apply"]).stdout;
    block("text").for_each(|line| assert!(printed.contains(line), "not printed: {line}"));
    let doctest = read("crates/moonkeep/src/lib.rs");
    block("rust").for_each(|line| assert!(doctest.contains(line), "not in the doctest: {line}"));
}
