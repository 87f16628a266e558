use std::io::Write;

use moonkeep_store::ErrorKind;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::*;

/// A manifest of the first format, for `files`.
fn manifest(files: &[(&str, &str)]) -> Json {
    let item = |(name, text): &(&str, &str)| {
        let content = json!({"size": text.len(), "sha256": format!("{:x}", Sha256::digest(text))});
        (name.to_string(), json!({"mode": 0o644, "content": content}))
    };
    json!({
        "format": 1, "app": "notes", "app_version": "0.1.0", "created": "2026-01-01T00:00:00Z",
        "entries": ["plugins"], "items": Json::Object(files.iter().map(item).collect()),
    })
}

/// Restores a ZIP of `files` and `manifest` to a home that has one plugin.
fn restore(files: &[(&str, &str)], manifest: &Json) -> String {
    let old = [("plugins/old.lua", "old")];
    let fixture = Fixture::with(&old);
    let file = fixture.folder.path().join("backup.zip");
    let mut zip = zip::ZipWriter::new(fs::File::create(&file).unwrap());
    let members = files.iter().map(|(name, text)| (format!("home/{name}"), text.to_string()));
    for (name, text) in members.chain([("manifest.json".to_owned(), manifest.to_string())]) {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    match fixture.restore(&file) {
        Ok(_) => format!("{:?}", fixture.restart()),
        Err(error) => {
            assert_eq!(super::files(fixture.home.root()), listing(&old));
            assert_eq!(fs::read_dir(fixture.folder.path()).unwrap().count(), 2);
            format!("{:?}: {}", error.kind(), fixture.portable(&error))
        }
    }
}

fn restore_as_listed(files: &[(&str, &str)]) -> String {
    restore(files, &manifest(files))
}

#[test]
fn a_backup_of_the_first_format_is_restored() {
    assert_eq!(restore_as_listed(&[("plugins/a/b.lua", "new")]), r#"{"plugins/a/b.lua": "new"}"#);
}

#[test]
fn an_unsound_backup_is_refused_with_nothing_changed() {
    let one = [("plugins/a", "text")];
    let edited = |pointer: &str, value: Json| {
        let mut manifest = manifest(&one);
        *manifest.pointer_mut(pointer).unwrap() = value;
        restore(&one, &manifest)
    };
    let outcomes = [
        restore(&[], &manifest(&one)),
        restore(&one, &manifest(&[])),
        restore(&[("../escaped", "")], &manifest(&[])),
        restore(&[("plugins/a", "test")], &manifest(&one)),
        restore(&[("plugins/a", &"text".repeat(100_000))], &manifest(&one)),
        restore_as_listed(&[("plugins/../../escaped", "")]),
        restore_as_listed(&[(r"plugins\..\..\escaped", "")]),
        restore_as_listed(&[("C:/escaped", "")]),
        restore_as_listed(&[("plugins/\u{1b}[2J", "")]),
        restore_as_listed(&[("plugins/a", ""), ("plugins/a/b/c", "")]),
        restore_as_listed(&[("settings.json", r#"{"user": "sk-test"}"#)]),
        restore_as_listed(&[("settings.json", r#"{"format": 2}"#)]),
        edited("/format", json!(2)),
        edited("/app", json!("paint")),
        edited("/app_version", json!("\u{1b}[2J")),
        edited("/items/plugins~1a/content/size", json!(u64::MAX)),
        restore(&[], &json!({"format_version": 1})),
    ];
    insta::assert_snapshot!(outcomes.join("\n"), @r#"
    InvalidBackup: backup.zip cannot be restored: "plugins/a" is missing
    InvalidBackup: backup.zip cannot be restored: its manifest does not list "home/plugins/a"
    InvalidBackup: backup.zip cannot be restored: its manifest does not list "home/../escaped"
    InvalidBackup: backup.zip cannot be restored: "plugins/a" is not as it was written
    InvalidBackup: backup.zip cannot be restored: "plugins/a" is not as it was written
    InvalidBackup: backup.zip cannot be restored: "plugins/../../escaped" is not a name inside a home
    InvalidBackup: backup.zip cannot be restored: "plugins\\..\\..\\escaped" is not a name inside a home
    InvalidBackup: backup.zip cannot be restored: "C:/escaped" is not a name inside a home
    InvalidBackup: backup.zip cannot be restored: "plugins/\u{1b}[2J" is not a name inside a home
    InvalidBackup: backup.zip cannot be restored: "plugins/a" is both a file and a folder
    InvalidBackup: backup.zip cannot be restored: settings.json:1:10: `user` must be an object
    NewerFormat: in backup.zip, settings.json has format 2, and this release reads formats up to 1
    NewerFormat: in backup.zip, manifest.json has format 2, and this release reads formats up to 1
    InvalidBackup: backup.zip cannot be restored: it is a backup of "paint"
    InvalidBackup: backup.zip cannot be restored: its manifest has control characters
    TooLarge: a backup of 18446744073709551615 bytes is past the limit of 17179869184
    InvalidBackup: backup.zip cannot be restored: manifest.json:1:1: the file lacks the key `app`
    "#);
}

#[test]
fn any_flipped_byte_and_any_cut_is_refused() {
    let fixture = Fixture::with(&[("plugins/a.lua", "return 1")]);
    let (file, backups) = (fixture.back_up(), backups());
    let good = fs::read(&file).unwrap();
    for place in 0..good.len() {
        let mut flipped = good.clone();
        flipped[place] ^= 1 << (place % 8);
        for bad in [&flipped, &good[..place]] {
            fs::write(&file, bad).unwrap();
            let kind = backups.open(&fixture.home, &file).err().map(|error| error.kind());
            assert_eq!(kind, Some(ErrorKind::InvalidBackup), "{place} of {}", bad.len());
        }
    }
}

#[test]
fn a_backup_that_changes_after_its_preview_is_refused() {
    let (source, target) = (Fixture::with(&[("plugins/a.lua", "return 1")]), Fixture::new());
    let (file, backups) = (source.back_up(), backups());
    let restore = backups.open(&target.home, &file).unwrap();
    fs::write(&file, [0; 2000]).unwrap();
    let error = restore.apply(&target.home.lock().unwrap()).unwrap_err();
    assert_eq!((error.kind(), target.restart()), (ErrorKind::InvalidBackup, Files::new()));
}

#[test]
fn the_limits_hold_for_writing_and_for_restoring() {
    let fixture = Fixture::with(&[("plugins/a/plugin.lua", "return 1")]);
    let file = fixture.back_up();
    let messages = [backups().with_max_bytes(20), backups().with_max_items(2)].map(|strict| {
        let written = strict.write(&fixture.home.lock().unwrap(), &file).unwrap_err();
        let opened = strict.open(&fixture.home, &file).unwrap_err();
        assert_eq!(
            (written.kind(), written.to_string()),
            (ErrorKind::TooLarge, opened.to_string())
        );
        fixture.explain(&written)
    });
    insta::assert_snapshot!(messages.join("\n"), @"
    a backup of 56 bytes is past the limit of 20; remove what is not needed from the home, or copy its folder with another tool
    a backup of 3 files and folders is past the limit of 2; remove what is not needed from the home, or copy its folder with another tool
    ");
}
