//! The list of what a home holds.

use schemars::JsonSchema;
use serde::Serialize;

use crate::database::Database;

/// A file or folder of the home, either part of a backup or left out for a stated reason.
///
/// Entries may nest, and the innermost decides.
///
/// ```
/// use moonkeep_store::Entry;
///
/// const PLUGINS: Entry = Entry::folder("plugins");
/// const DEPLOYED: Entry = Entry::folder("plugins/.config").left_out("deployed again");
/// assert!(PLUGINS.is_included() && !DEPLOYED.is_included());
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[schemars(description = "A file or folder of the home.", rename = "HomeEntry")]
pub struct Entry {
    /// Relative to the home, with `/`.
    #[serde(rename = "path")]
    name: &'static str,
    /// Whether it is a folder.
    folder: bool,
    /// Why backups leave it out. Null if they include it.
    left_out: Option<&'static str>,
    /// The kind of its databases, and how the name of each ends.
    #[serde(skip)]
    databases: Option<(Database, &'static str)>,
}

pub(crate) const LOCK: Entry = Entry::file(".lock").left_out("only serves running processes");
pub(crate) const STAGING: Entry = Entry::folder(".staging").left_out("unfinished work");
pub(crate) const LAST_GOOD: Entry =
    Entry::folder(".last-good").left_out("copies of the last good saves");
pub(crate) const DAMAGED: Entry =
    Entry::folder("damaged").left_out("unreadable files, kept for you to look at");
pub(crate) const SECRETS: Entry =
    Entry::file("secrets.json").left_out("secrets never enter a backup");
pub(crate) const SECRETS_LOCK: Entry =
    Entry::file(".secrets.lock").left_out("only serves running processes");
pub(crate) const KEYRING: Entry =
    Entry::file("keyring.json").left_out("names entries of this machine's keyring");

/// The entries that the store itself keeps in every home.
pub(crate) const OWN: [Entry; 7] =
    [LOCK, STAGING, LAST_GOOD, DAMAGED, SECRETS, SECRETS_LOCK, KEYRING];

impl Entry {
    /// A file that backups include. `name` is relative to the home, with `/`.
    ///
    /// # Panics
    /// If `name` could lead out of the home. In a `const`, that is a compile error.
    pub const fn file(name: &'static str) -> Self {
        assert!(stays_inside(name), "an entry's name is relative, with `/` and without `..`");
        Self { name, folder: false, left_out: None, databases: None }
    }

    /// A folder that backups include.
    ///
    /// # Panics
    /// As [`Entry::file`].
    pub const fn folder(name: &'static str) -> Self {
        Self { folder: true, ..Self::file(name) }
    }

    /// A SQLite database that backups include.
    ///
    /// A backup takes it through SQLite, and so gets its last commit while others write to it and
    /// after a crash. A restore checks the backup's copy first, waits for a running transaction,
    /// and removes the old database's journal with it. A connection that is open during a restore
    /// keeps the old file, so open it again afterwards.
    ///
    /// # Panics
    /// As [`Entry::file`].
    #[cfg(feature = "sqlite")]
    pub const fn sqlite_file(name: &'static str) -> Self {
        Self { databases: Some((Database::Sqlite, name)), ..Self::file(name) }
    }

    /// A folder in which each file whose name ends in `suffix`, such as `".sqlite"`, is treated as
    /// an [`Entry::sqlite_file`] is.
    ///
    /// # Panics
    /// As [`Entry::file`].
    #[cfg(feature = "sqlite")]
    pub const fn sqlite_folder(name: &'static str, suffix: &'static str) -> Self {
        Self { databases: Some((Database::Sqlite, suffix)), ..Self::folder(name) }
    }

    /// Keeps the entry out of backups. A restore does not touch it.
    #[must_use]
    pub const fn left_out(self, reason: &'static str) -> Self {
        Self { left_out: Some(reason), ..self }
    }

    /// The path relative to the home, with `/`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether this is a folder.
    pub const fn is_folder(&self) -> bool {
        self.folder
    }

    /// Whether backups include it.
    pub const fn is_included(&self) -> bool {
        self.left_out.is_none()
    }

    /// Why backups leave it out, if they do.
    pub const fn left_out_reason(&self) -> Option<&'static str> {
        self.left_out
    }

    /// The kind of database that this entry's file `name` is, if it is one.
    pub(crate) fn database(&self, name: &str) -> Option<Database> {
        let (database, suffix) = self.databases.filter(|_| !self.is_sidecar(name))?;
        name.ends_with(suffix).then_some(database)
    }

    /// Whether `name` is a file that one of this entry's databases keeps beside itself.
    pub(crate) fn is_sidecar(&self, name: &str) -> bool {
        self.databases.is_some_and(|(database, suffix)| {
            let mut stems = database.sidecars().iter().filter_map(|it| name.strip_suffix(it));
            stems.any(|stem| stem.ends_with(suffix))
        })
    }
}

/// Whether `name` is `folder` or lies in it. Letter case does not count, as on most desktops.
pub(crate) fn is_within(name: &str, folder: &str) -> bool {
    name.split_at_checked(folder.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(folder) && (rest.is_empty() || rest.starts_with('/'))
    })
}

/// Whether `name`, joined to a folder, names something below that folder on every system.
pub(crate) const fn stays_inside(name: &str) -> bool {
    let mut rest = name.as_bytes();
    if matches!(rest, [_, b':', ..]) {
        return false;
    }
    // Windows drops the dots and spaces that end a name, so a part needs something else.
    let mut part_has_substance = false;
    while let [byte, tail @ ..] = rest {
        match byte {
            b'\\' | 0 => return false,
            b':' if cfg!(windows) => return false,
            b'/' if !part_has_substance => return false,
            b'/' => part_has_substance = false,
            b'.' | b' ' => {}
            _ => part_has_substance = true,
        }
        rest = tail;
    }
    part_has_substance
}
