//! Backups and restores of SQLite databases that are in use, or were when their writer died.

use std::sync::atomic::{AtomicBool, Ordering};

use moonkeep_store::{ErrorKind, fault};
use rusqlite::Connection;

use super::*;

const INDEX: Entry = Entry::sqlite_file("index.db");
const SHARDS: Entry = Entry::sqlite_folder("shards", ".db");
const NAMES: [&str; 2] = ["index.db", "shards/a.db"];

fn fixture() -> Fixture {
    let fixture = Fixture::new();
    fs::create_dir_all(fixture.path("shards")).unwrap();
    Fixture { home: Home::new(fixture.home.root(), [SETTINGS, INDEX, SHARDS]), ..fixture }
}

/// A database of several pages, all of whose rows hold `value`.
fn create(path: &Path, value: i64) -> Connection {
    let sql = Connection::open(path).unwrap();
    sql.execute_batch(&format!(
        "PRAGMA synchronous = OFF;
         CREATE TABLE rows (value, padding);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
         INSERT INTO rows SELECT {value}, zeroblob(3000) FROM n"
    ))
    .unwrap();
    sql
}

/// Leaves at `path` what a writer leaves that dies in the middle of changing `committed`.
fn crash(path: &Path, committed: i64) {
    let elsewhere = tempfile::tempdir().unwrap();
    let live = elsewhere.path().join("live");
    let sql = create(&live, committed);
    sql.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE rows SET value = -1").unwrap();
    for suffix in ["", "-journal"] {
        fs::copy(format!("{}{suffix}", live.display()), format!("{}{suffix}", path.display()))
            .unwrap();
    }
}

fn crashed(committed: i64) -> Fixture {
    let fixture = fixture();
    NAMES.iter().for_each(|name| crash(&fixture.path(name), committed));
    fixture
}

/// The one value of a sound database.
fn value(path: &Path) -> i64 {
    let sql = Connection::open(path).unwrap();
    let verdict: String = sql.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    let query = "SELECT min(value), max(value), count(*) FROM rows";
    let (least, most, count): (i64, i64, i64) =
        sql.query_row(query, [], |row| row.try_into()).unwrap();
    assert_eq!((verdict.as_str(), least, count), ("ok", most, 30));
    most
}

fn values(fixture: &Fixture) -> [i64; 2] {
    NAMES.map(|name| value(&fixture.path(name)))
}

/// A backup that holds the databases as plain files, as release 0.1.0 made them.
fn plain_backup(fixture: &Fixture) -> PathBuf {
    let home = Home::new(
        fixture.home.root(),
        [SETTINGS, Entry::file("index.db"), Entry::folder("shards")],
    );
    let file = fixture.folder.path().join("plain.zip");
    backups().write(&home.lock().unwrap(), &file).unwrap();
    file
}

#[test]
fn a_backup_after_a_crash_has_the_last_commit_and_a_restore_leaves_no_journal() {
    let (source, target) = (crashed(1), crashed(2));
    let changes = target.restore(&source.back_up()).unwrap();
    let changed = Vec::from_iter(changes.iter().map(|change| change.name.as_str()));
    assert_eq!(changed, ["index.db", "settings.json", "shards/a.db"]);
    assert_eq!(Vec::from_iter(target.restart().into_keys()), changed);
    assert_eq!(values(&target), [1, 1]);
    assert_eq!(fs::read_dir(source.folder.path()).unwrap().count(), 2, "a snapshot is left");
}

#[test]
fn a_journal_without_its_database_does_not_meet_the_restored_one() {
    let (source, target) = (crashed(1), crashed(2));
    NAMES.iter().for_each(|name| fs::remove_file(target.path(name)).unwrap());
    target.restore(&source.back_up()).unwrap();
    assert_eq!(values(&target), [1, 1]);
}

#[cfg(unix)]
#[test]
fn a_linked_database_loses_the_journal_beside_its_real_file() {
    let (source, target) = (crashed(1), fixture());
    let real = target.folder.path().join("real.db");
    crash(&real, 2);
    fs::write(&real, "damaged, so that SQLite leaves the journal alone").unwrap();
    std::os::unix::fs::symlink(&real, target.path("index.db")).unwrap();
    target.restore(&source.back_up()).unwrap();
    assert!(target.path("index.db").is_symlink() && !real.with_extension("db-journal").exists());
    assert_eq!(value(&real), 1);
}

#[test]
fn each_backup_during_writes_has_one_committed_state() {
    for mode in ["DELETE", "WAL"] {
        let (source, is_done) = (fixture(), AtomicBool::new(false));
        let writers = NAMES.map(|name| create(&source.path(name), 0));
        std::thread::scope(|scope| {
            for sql in writers {
                sql.pragma_update(None, "journal_mode", mode).unwrap();
                sql.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
                let is_done = &is_done;
                scope.spawn(move || {
                    // The bound ends the loop if an assertion below fails.
                    for _ in (0..200_000).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                        sql.execute("UPDATE rows SET value = value + 1", []).unwrap();
                    }
                });
            }
            for _ in 0..10 {
                let (file, target) = (source.folder.path().join("backup.zip"), fixture());
                let backup = backups().write(&source.home.lock().unwrap(), &file).unwrap();
                assert_eq!((backup.file_count, backup.findings), (3, vec![]));
                target.restore(&file).unwrap();
                values(&target);
            }
            is_done.store(true, Ordering::Relaxed);
        });
    }
}

#[cfg(unix)]
#[test]
fn a_connection_that_is_open_during_a_restore_cannot_harm_the_restored_database() {
    let (source, target) = (crashed(1), fixture());
    let stale = create(&target.path("index.db"), 2);
    target.restore(&source.back_up()).unwrap();
    assert!(stale.execute("UPDATE rows SET value = 3", []).is_err());
    assert_eq!(values(&target), [1, 1]);
}

#[test]
fn a_stopped_restore_leaves_the_old_or_the_new_databases() {
    let source = crashed(1);
    let file = source.back_up();
    fault::at_every_step(|fault| {
        let target = crashed(2);
        // Without its database, this journal is not used up before the moves.
        crash(&target.path("shards/b.db"), 3);
        fs::remove_file(target.path("shards/b.db")).unwrap();
        let outcome = fault.during(|| target.restore(&file));
        let has_stray_journal = target.restart().contains_key("shards/b.db-journal");
        let found = (values(&target), has_stray_journal);
        let (old, new) = (([2, 2], true), ([1, 1], false));
        let expected = if outcome.is_ok() { new } else { old };
        assert!(found == expected || (fault.is_crash() && found == new), "{fault:?}: {found:?}");
    });
}

#[test]
fn a_stopped_backup_harms_no_database_and_no_earlier_backup() {
    let file = tempfile::tempdir().unwrap();
    let file = file.path().join("backup.zip");
    fs::copy(crashed(1).back_up(), &file).unwrap();
    fault::at_every_step(|fault| {
        let (source, target) = (crashed(1), fixture());
        let lock = source.home.lock().unwrap();
        let _ = fault.during(|| backups().write(&lock, &file));
        target.restore(&file).unwrap();
        assert_eq!([values(&source), values(&target)], [[1, 1]; 2], "{fault:?}");
    });
}

#[test]
fn a_journal_in_an_older_backup_is_applied_to_its_database() {
    let (source, target) = (fixture(), crashed(2));
    create(&source.path("index.db"), 1);
    crash(&source.path("shards/a.db"), 1);
    target.restore(&plain_backup(&source)).unwrap();
    assert!(!target.path("shards/a.db-journal").exists());
    assert_eq!(values(&target), [1, 1]);
}

#[test]
fn a_damaged_database_is_neither_backed_up_nor_restored() {
    let (source, target) = (fixture(), crashed(2));
    for name in NAMES {
        create(&source.path(name), 1);
    }
    let mut bytes = fs::read(source.path("index.db")).unwrap();
    bytes[8192..16384].fill(0xFF);
    source.write("index.db", bytes);
    source.write("shards/readme.txt", "no database");

    let error = target.restore(&plain_backup(&source)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidBackup);
    insta::assert_snapshot!(source.explain(&error), @r#"plain.zip cannot be restored: "index.db" is damaged: it fails SQLite's integrity check; use another copy, or another backup"#);
    assert_eq!(values(&target), [2, 2]);

    let file = source.folder.path().join("backup.zip");
    let backup = backups().write(&source.home.lock().unwrap(), &file).unwrap();
    insta::assert_snapshot!(backup.findings[0], @r#""index.db" is not in the backup, because it fails SQLite's integrity check; copy it yourself if you need it"#);
    target.restore(&file).unwrap();
    assert_eq!((values(&target), target.path("shards/readme.txt").exists()), ([2, 1], true));
}

#[test]
fn a_restore_keeps_a_copy_of_a_damaged_database_that_it_takes_away() {
    let home = fixture();
    home.write(NAMES[1], "XXXX, and then the user's data");
    home.restore(&home.back_up()).unwrap();
    let folder = home.path(&format!("damaged/{}", NAMES[1])).with_file_name("");
    let copies = fs::read_dir(folder).unwrap().map(|it| fs::read(it.unwrap().path()).unwrap());
    assert_eq!(Vec::from_iter(copies), [b"XXXX, and then the user's data"]);
}
