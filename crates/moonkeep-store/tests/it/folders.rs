use moonkeep_store::{ErrorKind, fault};

use super::*;

const OLD: &[(&str, &str)] = &[("plugins/a/plugin.lua", "old"), ("plugins/a/gone.lua", "old")];
const NEW: &[(&str, &str)] = &[("plugins/a/plugin.lua", "new"), ("plugins/a/lib/b.lua", "new")];

fn install(home: &Home) -> Result<PathBuf, Error> {
    let staging = home.stage(&PLUGINS)?;
    write(&staging.path().join("plugin.lua"), "new");
    write(&staging.path().join("lib/b.lua"), "new");
    staging.commit(&home.lock()?, "a")
}

/// After a success the new files, after a failure the old, and after a crash either.
fn assert_whole<T>(
    fault: &fault::Fault,
    outcome: &Result<T, Error>,
    found: &Files,
    [old, new]: [&[(&str, &str)]; 2],
) {
    let expected = if outcome.is_ok() { new } else { old };
    let is_whole = *found == listing(expected) || (fault.is_crash() && *found == listing(new));
    assert!(is_whole, "{fault:?} left {found:?}");
}

#[test]
fn a_stopped_install_leaves_the_old_or_the_new_folder_and_no_leftovers() {
    for old in [OLD, &[]] {
        fault::at_every_step(|fault| {
            let fixture = Fixture::with(old);
            let outcome = fault.during(|| install(&fixture.home));
            if outcome.is_err() && !fault.is_crash() {
                let mut at_once = files(fixture.folder.path());
                at_once.retain(|name, _| name.starts_with("home/plugins/"));
                assert!(at_once.len() == old.len() && at_once.values().all(|text| text == "old"));
            }
            assert_whole(fault, &outcome, &fixture.restart(), [old, NEW]);
        });
    }
}

#[test]
fn a_stopped_removal_leaves_the_whole_folder_or_nothing() {
    fault::at_every_step(|fault| {
        let fixture = Fixture::with(OLD);
        let outcome = fault.during(|| fixture.home.lock()?.remove_folder(&PLUGINS, "a"));
        assert_whole(fault, &outcome, &fixture.restart(), [OLD, &[]]);
    });
}

#[test]
fn the_recovery_can_be_stopped_too() {
    let mut recoveries = 0;
    fault::at_every_step(|first| {
        let interrupted = || {
            let fixture = Fixture::with(OLD);
            let _ = first.during(|| install(&fixture.home));
            fixture
        };
        if DOCUMENT.peek(&interrupted().home).unwrap().warnings.is_empty() {
            return;
        }
        recoveries += 1;
        fault::at_every_step(|second| {
            let fixture = interrupted();
            let _ = second.during(|| fixture.home.lock());
            assert_eq!(fixture.restart(), listing(OLD), "{first:?}, {second:?}");
        });
    });
    assert!(recoveries > 2);
}

#[test]
fn a_journal_without_its_workspace_removes_nothing() {
    let journal = r#"{"format": 1, "workspace": "0123", "moves": [
        {"direction": "out", "entry": "plugins", "name": "plugins/a"},
        {"direction": "in", "entry": "plugins", "name": "plugins/a"}]}"#;
    let fixture = Fixture::with(&[OLD[0], OLD[1], (".staging/journal.json", journal)]);
    assert_eq!(fixture.restart(), listing(OLD));
}

#[test]
fn a_download_is_invisible_and_survives_other_holders_of_the_lock() {
    let fixture = Fixture::with(OLD);
    let staging = fixture.home.stage(&DEPLOYED).unwrap();
    write(&staging.path().join("plugin.lua"), "deployed");
    assert!(!staging.path().starts_with(fixture.path("plugins")));

    install(&fixture.home).unwrap();
    let path = staging.commit(&fixture.home.lock().unwrap(), "org").unwrap();
    assert_eq!(path, fixture.path("plugins/.config/org"));
    assert_eq!(files(&path), listing(&[("plugin.lua", "deployed")]));
}

#[test]
fn an_abandoned_download_is_removed() {
    let fixture = Fixture::new();
    let path = fixture.home.stage(&PLUGINS).unwrap().path().to_owned();
    assert!(!path.exists());
}

#[test]
fn a_name_must_belong_to_its_entry() {
    let fixture = Fixture::with(&[("plugins/.config/org/plugin.lua", "org")]);
    let before = fixture.restart();
    let lock = fixture.home.lock().unwrap();
    for name in ["", ".", "..", "../x", "a/../..", "/x", ".config", ".config/org", ".CONFIG/x"] {
        let staged = fixture.home.stage(&PLUGINS).unwrap().commit(&lock, name);
        assert_eq!(staged.unwrap_err().kind(), ErrorKind::InvalidPath, "{name}");
        assert_eq!(lock.remove_folder(&PLUGINS, name).unwrap_err().kind(), ErrorKind::InvalidPath);
    }
    assert!(!lock.remove_folder(&PLUGINS, "absent").unwrap());
    drop(lock);
    assert_eq!(fixture.restart(), before);
}

#[test]
fn emptying_spares_nested_entries() {
    let deployed = ("plugins/.config/org/plugin.lua", "org");
    let fixture = Fixture::with(&[OLD[0], ("plugins/note.txt", ""), deployed]);
    assert_eq!(fixture.home.lock().unwrap().empty_folder(&PLUGINS).unwrap(), 2);
    assert_eq!(fixture.restart(), listing(&[deployed]));
}

#[cfg(unix)]
#[test]
fn removing_a_linked_plugin_spares_its_source() {
    let fixture = Fixture::with(OLD);
    let source = fixture.folder.path().join("source");
    write(&source.join("plugin.lua"), "mine");
    std::os::unix::fs::symlink(&source, fixture.path("plugins/b")).unwrap();
    assert!(fixture.home.lock().unwrap().remove_folder(&PLUGINS, "b").unwrap());
    assert_eq!(fixture.restart(), listing(OLD));
    assert_eq!(files(&source), listing(&[("plugin.lua", "mine")]));
}

#[cfg(target_os = "linux")]
#[test]
fn an_entry_may_be_linked_to_another_disk() {
    fault::at_every_step(|fault| {
        let fixture = Fixture::new();
        let disk = other_disk(&fixture);
        OLD.iter().for_each(|(name, text)| write(&disk.path().join(name), text));
        fs::create_dir(fixture.home.root()).unwrap();
        std::os::unix::fs::symlink(disk.path().join("plugins"), fixture.path("plugins")).unwrap();

        let outcome = fault.during(|| install(&fixture.home));
        assert!(outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::DiskFull));
        assert_whole(fault, &outcome, &fixture.restart(), [OLD, NEW]);
        assert_whole(fault, &outcome, &files(disk.path()), [OLD, NEW]);
    });
}
