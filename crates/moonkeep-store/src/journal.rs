//! Several renames as one change.
//!
//! Every move has one end in a workspace, where nothing else happens, so looking at that end tells
//! whether the move was made. The journal therefore lists the moves once, before the first, and
//! its removal is the commit. A journal that is found later is rolled back.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use moonkeep_value::{Code, Finding};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::disk::{self, Readers};
use crate::entry::stays_inside;
use crate::error::Context;
use crate::home::join;
use crate::workspace::{self, Workspace};
use crate::{Document, Entry, Error, ErrorKind, Home, Lock};

/// It lives with the workspaces, so that a copy of the home has both or neither.
const JOURNAL: Document<Journal> = Document::new(Entry::file(".staging/journal.json"), 1);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Journal {
    workspace: String,
    moves: Vec<Move>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Move {
    direction: Direction,
    entry: String,
    /// Relative to the home: the entry, something in it, or the journal of its database.
    name: String,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    /// From the home into the workspace.
    Out,
    /// From [`Workspace::incoming`] into the home.
    In,
}

impl Move {
    pub(crate) fn new(direction: Direction, entry: &Entry, name: &str) -> Self {
        Self { direction, entry: entry.name().to_owned(), name: name.to_owned() }
    }
}

/// A move with its two ends.
struct Rename {
    direction: Direction,
    in_home: PathBuf,
    in_workspace: PathBuf,
}

impl Journal {
    fn renames(&self, home: &Home) -> Vec<Rename> {
        let rename = |(number, Move { direction, entry, name }): (usize, &Move)| {
            // An entry that is a link stays one, and a database's journal lies beside the real
            // file. A link inside an entry moves like a file.
            let in_home = match name.strip_prefix(entry).filter(|it| !it.starts_with('/')) {
                Some(suffix) => {
                    disk::with_suffix(&disk::follow_links(&join(home.root(), entry)), suffix)
                }
                None => join(home.root(), name),
            };
            Rename {
                direction: *direction,
                in_home,
                in_workspace: match direction {
                    Direction::Out => workspace::outgoing(home, &self.workspace, entry, number),
                    Direction::In => workspace::incoming(home, &self.workspace, entry, name),
                },
            }
        };
        self.moves.iter().enumerate().map(rename).collect()
    }
}

fn path(home: &Home) -> PathBuf {
    join(home.root(), JOURNAL.entry().name())
}

/// Makes all `moves` or none. Whatever comes in must be durable already.
pub(crate) fn commit(lock: &Lock, mut workspace: Workspace, moves: Vec<Move>) -> Result<(), Error> {
    let home = lock.home();
    assert_eq!(home.root(), workspace.home.root(), "the lock is another home's");
    roll_back(lock)?;
    let journal = Journal { workspace: workspace.id.clone(), moves };
    let bytes = JOURNAL.encode(&journal)?;
    let record = || disk::write(&path(home), &bytes, Readers::Owner);

    workspace.is_journalled = true;
    let outcome = record().and_then(|()| make(&journal.renames(home))).and_then(|()| {
        // An error promises the old state, and the way back needs the journal.
        close(home).inspect_err(|_| drop(record()))
    });
    workspace.is_journalled = outcome.is_err() && roll_back(lock).is_err();
    outcome
}

fn make(renames: &[Rename]) -> Result<(), Error> {
    for Rename { direction, in_home, in_workspace } in renames {
        match direction {
            Direction::Out => move_to_vacancy(in_home, in_workspace)?,
            Direction::In => move_to_vacancy(in_workspace, in_home)?,
        }
    }
    sync(renames)
}

/// Undoes the change that a journal lists, if there is one. Can be cut off and repeated.
pub(crate) fn roll_back(lock: &Lock) -> Result<(), Error> {
    let home = lock.home();
    let Some(bytes) = disk::read(&path(home))? else { return Ok(()) };
    let journal = JOURNAL.decode(&bytes)?;
    let names = journal.moves.iter().flat_map(|step| [&step.entry, &step.name]);
    if !names.chain([&journal.workspace]).all(|name| stays_inside(name)) {
        let message = format!("{} names a path outside the home", path(home).display());
        return Err(Error::new(ErrorKind::InvalidPath, message, "delete that file"));
    }
    let renames = journal.renames(home);
    for Rename { direction, in_home, in_workspace } in renames.iter().rev() {
        // Without its workspace, a move that was never made would look like one that was.
        if !disk::exists(disk::parent(in_workspace))? {
            continue;
        }
        match (direction, disk::exists(in_workspace)?) {
            (Direction::Out, true) => move_to_vacancy(in_workspace, in_home)?,
            (Direction::In, false) if disk::exists(in_home)? => {
                move_to_vacancy(in_home, in_workspace)?;
            }
            _ => {}
        }
    }
    sync(&renames)?;
    close(home)
}

/// A rename that never replaces anything.
fn move_to_vacancy(from: &Path, to: &Path) -> Result<(), Error> {
    let action = format!("move {} to", from.display());
    if disk::exists(to)? {
        return Err(io::Error::from(io::ErrorKind::AlreadyExists)).cannot(&action, to);
    }
    disk::create_folders(disk::parent(to))?;
    disk::rename(from, to).cannot(&action, to)
}

fn sync(renames: &[Rename]) -> Result<(), Error> {
    let ends = renames.iter().flat_map(|rename| [&rename.in_workspace, &rename.in_home]);
    let folders: BTreeSet<&Path> = ends.map(|end| disk::parent(end)).collect();
    folders.into_iter().filter(|folder| folder.is_dir()).try_for_each(disk::sync_folder)
}

fn close(home: &Home) -> Result<(), Error> {
    let path = path(home);
    disk::remove(&path)?;
    disk::sync_folder(disk::parent(&path))
}

/// For readers without the lock, who may see half a change.
pub(crate) fn warning(home: &Home) -> Option<Finding> {
    path(home).exists().then(|| {
        let message = "a change to the home is under way or was cut off, and may show in part";
        Finding::warning(Code::new("unfinished-change"), message)
            .with_help("the next start of the app settles it")
    })
}
