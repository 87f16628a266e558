//! Backing up and restoring very many small files.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use moonkeep_store::{Backups, Entry, Home};
use tempfile::TempDir;

use crate::measure::{Probe, race};
use crate::row::{Amount, Row};

const FILES: Entry = Entry::folder("files");
const BUDGET: Amount = Amount::Bytes(100_000_000);

pub(crate) const BACKUP_MEMORY: Probe = Probe {
    name: "backup",
    prepare: |folder| {
        let folder = folder.to_owned();
        Ok(Box::new(move || back_up(&folder)))
    },
};

pub(crate) const RESTORE_MEMORY: Probe = Probe {
    name: "restore",
    prepare: |folder| {
        let folder = folder.to_owned();
        Ok(Box::new(move || restore(&folder)))
    },
};

pub(crate) fn rows() -> Result<Vec<Row>> {
    let (large, small) = (home(20_000)?, home(2_000)?);
    let (large, small) = (large.path(), small.path());
    let backups = race(5, || back_up(large), || back_up(small))?;
    let restores = race(3, || restore(large), || restore(small))?;
    Ok(vec![
        Row::new("A backup of 20,000 small files, against 2,000", backups).at_most(12.0),
        Row::new("Its memory, against the budget", [BACKUP_MEMORY.peak(large)?, BUDGET])
            .at_most(1.0),
        Row::new("Restoring them, against 2,000", restores).at_most(12.0),
        Row::new("Its memory, against the budget", [RESTORE_MEMORY.peak(large)?, BUDGET])
            .at_most(1.0),
    ])
}

/// A folder whose `home` has this many files of 200 bytes.
fn home(files: usize) -> Result<TempDir> {
    let folder = TempDir::new()?;
    fs::create_dir_all(folder.path().join("home/files"))?;
    for number in 0..files {
        fs::write(
            folder.path().join(format!("home/files/{number}.txt")),
            format!("{number:>200}"),
        )?;
    }
    Ok(folder)
}

fn back_up(folder: &Path) -> Result<()> {
    let lock = Home::new(folder.join("home"), [FILES]).lock()?;
    let backup = Backups::new("bench", "1").write(&lock, folder.join("backup.zip"))?;
    ensure!(backup.file_count >= 2_000);
    Ok(())
}

/// Into a new home, so that every file is written.
fn restore(folder: &Path) -> Result<()> {
    let home = Home::new(TempDir::new_in(folder)?.keep(), [FILES]);
    let backups = Backups::new("bench", "1");
    ensure!(backups.open(&home, folder.join("backup.zip"))?.apply(&home.lock()?)?.len() >= 2_000);
    Ok(())
}
