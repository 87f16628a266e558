//! Backups of a home, and the way back.

mod archive;
mod manifest;
mod plan;
mod restore;
mod survey;
mod transfer;
mod write;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::manifest::Manifest;
pub use self::plan::{FileChange, FileChangeKind};
pub use self::restore::Restore;
pub use self::transfer::{Phase, Progress};
pub use self::write::Backup;
use crate::document::{Edited, Portable};
use crate::{Document, Entry, Error, ErrorKind};

/// How an app makes and restores backups.
///
/// A backup is a ZIP of the included entries, with a manifest of sizes and hashes.
///
/// ```
/// use moonkeep_store::{Backups, Document, Entry, Home};
///
/// #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct State { user: u32, policy: u32 }
/// # moonkeep_contract::roots! { enum Files { stored "settings" => State, } }
///
/// const SETTINGS: Entry = Entry::file("settings.json");
/// const STATE: Document<State> = Document::new(SETTINGS, 1);
/// let backups = Backups::new("notes", "1.0.0").with_document(
///     STATE,
///     |state| State { policy: 0, ..state },
///     |restored, current| State { policy: current.policy, ..restored },
/// );
/// # let folder = tempfile::tempdir()?;
/// # let (home, file) = (Home::new(folder.path(), [SETTINGS]), folder.path().join("notes.zip"));
/// STATE.save(&home.lock()?, &State { user: 1, policy: 1 })?;
/// backups.write(&home.lock()?, &file)?;
/// STATE.save(&home.lock()?, &State { user: 2, policy: 2 })?;
///
/// let restore = backups.open(&home, &file)?;
/// assert_eq!(restore.preview()?[0].name, "settings.json");
/// restore.apply(&home.lock()?)?;
/// let state = STATE.peek(&home)?.value;
/// assert_eq!((state.user, state.policy), (1, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Backups<'a> {
    app: String,
    version: String,
    max_bytes: u64,
    max_items: usize,
    documents: Vec<Box<dyn Portable + 'a>>,
    progress: Box<dyn Fn(Progress) + 'a>,
}

impl<'a> Backups<'a> {
    /// Backups of `app`, which is at `version`. Those of another app are refused.
    pub fn new(app: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            app: app.into(),
            version: version.into(),
            max_bytes: 16 << 30,
            max_items: 200_000,
            documents: Vec::new(),
            progress: Box::new(|_| {}),
        }
    }

    /// Passes a document through the app on its way into a backup and back.
    ///
    /// `for_backup` takes out what must not leave this machine. `merge` gets the restored value
    /// and the current one, and returns what to store; a restore calls it under the lock.
    #[must_use]
    pub fn with_document<T: Serialize + DeserializeOwned + Default + 'a>(
        mut self,
        document: Document<T>,
        for_backup: impl Fn(T) -> T + 'a,
        merge: impl Fn(T, T) -> T + 'a,
    ) -> Self {
        self.documents.push(Box::new(Edited { document, for_backup, merge }));
        self
    }

    /// The most that a backup may hold, unpacked. The default is 16 GiB.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// The most files and folders that a backup may hold. The default is 200,000.
    #[must_use]
    pub fn with_max_items(self, max_items: usize) -> Self {
        Self { max_items, ..self }
    }

    /// Calls `progress` after every 64 KiB at most.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(Progress) + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    fn document(&self, entry: &Entry) -> Option<&dyn Portable> {
        let document = self.documents.iter().find(|it| it.entry().name() == entry.name())?;
        Some(document.as_ref())
    }

    /// Writing checks this too, so that no backup is made that could not be restored.
    fn check_limits(&self, items: usize, bytes: u64) -> Result<(), Error> {
        let (found, limit) = if items > self.max_items {
            (format!("{items} files and folders"), self.max_items.to_string())
        } else if bytes > self.max_bytes {
            (format!("{bytes} bytes"), self.max_bytes.to_string())
        } else {
            return Ok(());
        };
        Err(Error::new(
            ErrorKind::TooLarge,
            format!("a backup of {found} is past the limit of {limit}"),
            "remove what is not needed from the home, or copy its folder with another tool",
        ))
    }
}

impl fmt::Debug for Backups<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Backups").field("app", &self.app).finish_non_exhaustive()
    }
}
