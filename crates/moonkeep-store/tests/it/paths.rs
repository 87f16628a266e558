use moonkeep_store::{ErrorKind, HomePath};
use proptest::prelude::*;

use super::*;

fn stored(text: &str) -> HomePath {
    serde_json::from_value(text.into()).unwrap()
}

#[test]
fn only_files_of_the_home_follow_it() {
    let (old, new) = (Fixture::new(), Fixture::new());
    let follow = |path: &Path| HomePath::new(&old.home, path).unwrap().resolve(&new.home).unwrap();
    assert_eq!(follow(&old.path("plugins/Büro/a.svg")), new.path("plugins/Büro/a.svg"));
    for own in ["report.pdf", "home-office/report.pdf"].map(|name| old.folder.path().join(name)) {
        assert_eq!(follow(&own), own);
    }
}

#[test]
fn backslashes_typed_on_windows_separate_folders() {
    let fixture = Fixture::new();
    assert_eq!(stored(r"icons\a.svg").resolve(&fixture.home).unwrap(), fixture.path("icons/a.svg"));
}

#[test]
fn escaping_and_foreign_paths_do_not_resolve() {
    let foreign = if cfg!(windows) { "/home/ada/a.pdf" } else { r"C:\Users\ada\a.pdf" };
    for text in ["", "..", "../a", r"a\..\..\b", "C:a", foreign] {
        let error = stored(text).resolve(&Fixture::new().home).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidPath, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_relative_path_never_leaves_the_home(text in r"[aü.][aü./\\: ]{0,8}") {
        // On Windows, `a:/` is a drive.
        prop_assume!(!std::path::Path::new(&text).is_absolute());
        let home = home_at("home");
        if let Ok(path) = stored(&text).resolve(&home) {
            let inside = path.strip_prefix(home.root()).unwrap();
            prop_assert!(inside.components().all(|part| matches!(part, std::path::Component::Normal(_))));
        }
    }
}

#[test]
fn the_list_of_entries_gives_every_reason() {
    let home = Home::new("home", [SETTINGS, PLUGINS, DEPLOYED, Entry::folder("plugins/.config")]);
    let line = |entry: &Entry| {
        format!("{}: {}\n", entry.name(), entry.left_out_reason().unwrap_or("included"))
    };
    insta::assert_snapshot!(home.entries().iter().map(line).collect::<String>(), @"
    .last-good: copies of the last good saves
    .lock: only serves running processes
    .secrets.lock: only serves running processes
    .staging: unfinished work
    damaged: unreadable files, kept for you to look at
    keyring.json: names entries of this machine's keyring
    plugins: included
    plugins/.config: deployed again
    secrets.json: secrets never enter a backup
    settings.json: included
    ");
}

#[test]
#[should_panic(expected = "`cache` is not among the entries")]
fn an_unlisted_entry_has_no_path() {
    home_at("home").path(&Entry::folder("cache"));
}
