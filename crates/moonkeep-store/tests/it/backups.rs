use std::cell::RefCell;

use moonkeep_store::{ErrorKind, FileChange, FileSecrets, SecretName, SecretStore, fault};

use super::*;

fn laptop() -> Fixture {
    Fixture::with(&[
        ("settings.json", r#"{"user": {"zoom": 1}, "policy": ["laptop"], "future": true}"#),
        ("plugins/same/plugin.lua", "same"),
        ("plugins/changed/plugin.lua", "laptop"),
        ("plugins/only laptop/lib/Büro.lua", "laptop"),
        ("plugins/shape", "a file"),
        ("plugins/.config/org/plugin.lua", "laptop's policy"),
        ("unlisted.txt", "laptop"),
    ])
}

fn office() -> Fixture {
    Fixture::with(&[
        ("settings.json", r#"{"user": {"zoom": 2}, "policy": ["office"]}"#),
        ("plugins/same/plugin.lua", "same"),
        ("plugins/changed/plugin.lua", "office"),
        ("plugins/only office/plugin.lua", "office"),
        ("plugins/shape/inner", "a folder"),
        ("plugins/.config/org/plugin.lua", "office's policy"),
        ("unlisted.txt", "office"),
    ])
}

fn lines(changes: &[FileChange]) -> String {
    changes.iter().map(|change| format!("{:?} {}\n", change.kind, change.name)).collect()
}

#[test]
fn a_restore_does_what_it_previews_and_keeps_this_machines_policy() {
    let (laptop, office) = (laptop(), office());
    let (backups, before) = (backups(), files(office.home.root()));
    let restore = backups.open(&office.home, laptop.back_up()).unwrap();
    assert_eq!(restore.app_version(), "1.2.0");
    assert!(restore.created().parse::<jiff::Timestamp>().is_ok() && restore.warnings().is_empty());
    let preview = restore.preview().unwrap();
    insta::assert_snapshot!(lines(&preview), @"
    Replaced plugins/changed/plugin.lua
    Added plugins/only laptop/lib/Büro.lua
    Removed plugins/only office/plugin.lua
    Added plugins/shape
    Removed plugins/shape/inner
    Replaced settings.json
    ");
    assert_eq!(files(office.home.root()), before);

    office.save(&State { policy: vec!["arrived after the preview".into()], ..state(2) });
    assert_eq!(restore.apply(&office.home.lock().unwrap()).unwrap(), preview);
    let restored = office.restart();
    let shown = restored.iter().map(|(name, text)| format!("{name}: {}\n", text.trim_end()));
    insta::assert_snapshot!(shown.collect::<String>(), @r#"
    plugins/.config/org/plugin.lua: office's policy
    plugins/changed/plugin.lua: laptop
    plugins/only laptop/lib/Büro.lua: laptop
    plugins/same/plugin.lua: same
    plugins/shape: a file
    settings.json: {
      "format": 1,
      "user": {
        "zoom": 1
      },
      "policy": [
        "arrived after the preview"
      ],
      "future": true
    }
    unlisted.txt: office
    "#);
    assert_eq!(files(&office.path(".last-good"))["settings.json"], restored["settings.json"]);
    assert_eq!(office.restore(&laptop.back_up()).unwrap(), []);
}

#[test]
fn a_backup_holds_no_secret_no_policy_and_no_deployed_plugin() {
    let laptop = laptop();
    FileSecrets::new(&laptop.home).set(&SecretName::new("A", "1", "Key"), "sk-test").unwrap();
    let mut zip = zip::ZipArchive::new(fs::File::open(laptop.back_up()).unwrap()).unwrap();
    insta::assert_snapshot!(Vec::from_iter(zip.file_names()).join("\n"), @"
    home/plugins/changed/plugin.lua
    home/plugins/only laptop/lib/Büro.lua
    home/plugins/same/plugin.lua
    home/plugins/shape
    home/settings.json
    manifest.json
    ");
    let settings = std::io::read_to_string(zip.by_name("home/settings.json").unwrap()).unwrap();
    assert_eq!(DOCUMENT.decode(settings.as_bytes()).unwrap(), state(1));
}

#[test]
fn a_new_home_gets_everything_and_an_empty_backup_lifts_no_policy() {
    let (laptop, new, office) = (laptop(), Fixture::new(), office());
    fs::create_dir(laptop.path("plugins/empty")).unwrap();
    let empty = new.folder.path().join("empty.zip");
    Backups::new("notes", "1").write(&new.home.lock().unwrap(), &empty).unwrap();

    assert_eq!(new.restore(&laptop.back_up()).unwrap().len(), 5);
    assert!(new.path("plugins/empty").is_dir());
    office.restore(&empty).unwrap();
    assert_eq!(office.load(), State { policy: vec!["office".into()], ..State::default() });
    assert_eq!(Vec::from_iter(files(&office.path("plugins")).into_values()), ["office's policy"]);
}

#[test]
fn this_homes_list_decides_what_is_restored() {
    const NOTES: Entry = Entry::folder("notes");
    let old = laptop();
    old.write("plugins/.CONFIG/other/plugin.lua", "x");
    let everything = Home::new(old.home.root(), [PLUGINS, Entry::file("unlisted.txt")]);
    let file = old.folder.path().join("old.zip");
    Backups::new("notes", "0.1").write(&everything.lock().unwrap(), &file).unwrap();

    let office = office();
    office.write("notes/a.txt", "newer than the backup");
    let before = office.restart();
    let (home, backups) =
        (Home::new(office.home.root(), [SETTINGS, PLUGINS, DEPLOYED, NOTES]), backups());
    let restore = backups.open(&home, file).unwrap();
    assert_eq!(restore.warnings().len(), 3);
    restore.apply(&home.lock().unwrap()).unwrap();

    let is_spared = |(name, _): &(String, String)| {
        !name.starts_with("plugins/") || name.to_lowercase().contains(".config")
    };
    assert!(
        office.restart().into_iter().filter(is_spared).eq(before.into_iter().filter(is_spared))
    );
    assert_eq!(office.restart()["plugins/changed/plugin.lua"], "laptop");
}

#[test]
fn a_stopped_restore_leaves_the_old_or_the_new_home() {
    let laptop = laptop();
    let (file, reference) = (laptop.back_up(), office());
    let old = reference.restart();
    reference.restore(&file).unwrap();
    let new = reference.restart();

    fault::at_every_step(|fault| {
        let office = office();
        let outcome = fault.during(|| office.restore(&file));
        let policy = files(&office.path("plugins/.config"));
        assert_eq!(policy, listing(&[("org/plugin.lua", "office's policy")]));
        let found = office.restart();
        let expected = if outcome.is_ok() { &new } else { &old };
        assert!(found == *expected || (fault.is_crash() && found == new), "{fault:?}: {found:?}");
    });
}

#[test]
fn a_stopped_backup_leaves_a_whole_one() {
    let laptop = laptop();
    let file = laptop.back_up();
    let lock = laptop.home.lock().unwrap();
    fault::at_every_step(|fault| {
        let _ = fault.during(|| backups().write(&lock, &file));
        backups().open(&laptop.home, &file).unwrap();
    });
}

#[test]
fn an_unreadable_document_is_neither_backed_up_nor_lost_in_a_restore() {
    let fixture = Fixture::new();
    fixture.save(&state(1));
    fixture.write("settings.json", "{,}");
    let file = fixture.folder.path().join("backup.zip");
    let backup = backups().write(&fixture.home.lock().unwrap(), &file).unwrap();
    assert_eq!(backup.findings[0].code.as_str(), "malformed-file");
    fixture.restore(&file).unwrap();
    assert_eq!(DOCUMENT.decode(fixture.restart()["settings.json"].as_bytes()).unwrap(), state(1));
    assert_eq!(Vec::from_iter(files(&fixture.path("damaged")).into_values()), ["{,}"]);
}

#[test]
fn a_backup_is_not_written_into_an_entry() {
    let laptop = laptop();
    let before = laptop.restart();
    for name in ["settings.json", "plugins/new/backup.zip", "plugins/same/../backup.zip"] {
        let error = backups().write(&laptop.home.lock().unwrap(), laptop.path(name)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidPath, "{name}");
    }
    assert_eq!(laptop.restart(), before);
}

#[test]
fn a_backup_replaces_only_a_backup() {
    let (laptop, folder) = (laptop(), tempfile::tempdir().unwrap());
    let file = folder.path().join("thesis.zip");
    let write = || backups().write(&laptop.home.lock().unwrap(), &file);
    write().unwrap();
    write().unwrap();
    std::fs::write(&file, "my thesis").unwrap();
    assert_eq!(write().unwrap_err().kind(), ErrorKind::InvalidBackup);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "my thesis");
}

#[test]
fn every_phase_reports_progress_up_to_its_total() {
    let (laptop, office) = (laptop(), office());
    laptop.write("plugins/large", vec![7; 200_000]);
    let reports = RefCell::new(Vec::new());
    let backups = backups().with_progress(|progress| reports.borrow_mut().push(progress));
    let file = laptop.folder.path().join("backup.zip");
    let backup = backups.write(&laptop.home.lock().unwrap(), &file).unwrap();
    backups.open(&office.home, &file).unwrap().apply(&office.home.lock().unwrap()).unwrap();

    let reports = reports.borrow();
    assert_eq!((backup.file_count, backup.bytes), (6, reports[0].total));
    let phases = reports.chunk_by(|one, next| one.phase == next.phase).map(|phase| {
        assert!(phase.is_sorted_by_key(|progress| progress.done));
        assert_eq!(phase.last().unwrap().done, phase[0].total);
        format!("{:?}", phase[0].phase)
    });
    assert_eq!(Vec::from_iter(phases), ["Packing", "Verifying", "Comparing", "Unpacking"]);
}

#[cfg(unix)]
#[test]
fn a_link_inside_an_entry_is_reported_not_followed_and_survives_a_restore() {
    let laptop = laptop();
    std::os::unix::fs::symlink("../unlisted.txt", laptop.path("plugins/link")).unwrap();
    let file = laptop.folder.path().join("backup.zip");
    let backup = backups().write(&laptop.home.lock().unwrap(), &file).unwrap();
    insta::assert_snapshot!(backup.findings[0], @r#""plugins/link" is not in the backup, because it is a link; copy it yourself if you need it"#);
    laptop.restore(&file).unwrap();
    assert!(backup.file_count == 5 && laptop.path("plugins/link").is_symlink());
}

#[cfg(unix)]
#[test]
fn a_restore_never_writes_through_a_link_inside_an_entry() {
    let (laptop, new) = (laptop(), Fixture::new());
    let source = new.folder.path().join("source");
    write(&source.join("plugin.lua"), "mine");
    fs::create_dir_all(new.path("plugins")).unwrap();
    std::os::unix::fs::symlink(&source, new.path("plugins/changed")).unwrap();
    new.restore(&laptop.back_up()).unwrap();
    assert_eq!(new.restart()["plugins/changed/plugin.lua"], "laptop");
    assert_eq!(files(&source), listing(&[("plugin.lua", "mine")]));
}

#[cfg(target_os = "linux")]
#[test]
fn linked_entries_and_permissions_survive_a_restore() {
    let (laptop, new) = (laptop(), Fixture::new());
    set_mode(&laptop.path("plugins/shape"), 0o4700);
    let disk = other_disk(&new);
    write(&disk.path().join("settings.json"), "{}");
    write(&disk.path().join("plugins/old.lua"), "");
    set_mode(&disk.path().join("settings.json"), 0o640);
    fs::create_dir(new.home.root()).unwrap();
    for name in ["settings.json", "plugins"] {
        std::os::unix::fs::symlink(disk.path().join(name), new.path(name)).unwrap();
    }
    new.restore(&laptop.back_up()).unwrap();
    assert!(new.path("settings.json").is_symlink() && new.path("plugins").is_symlink());
    assert_eq!((new.restart(), new.load()), (files(disk.path()), state(1)));
    assert_eq!(
        [mode(&new.path("settings.json")), mode(&new.path("plugins/shape"))],
        [0o640, 0o700]
    );
}

#[test]
fn a_file_that_is_written_during_a_backup_is_named() {
    let fixture = Fixture::with(&[("plugins/busy.sqlite", "old"), ("plugins/quiet.lua", "")]);
    let backups = backups().with_progress(|_| fixture.write("plugins/busy.sqlite", "longer"));
    let file = fixture.folder.path().join("backup.zip");
    let backup = backups.write(&fixture.home.lock().unwrap(), file).unwrap();
    let messages = Vec::from_iter(backup.findings.iter().map(|it| it.message.as_str()));
    assert_eq!(
        messages,
        [r#""plugins/busy.sqlite" changed during the backup, so its copy may be unusable"#]
    );
}
