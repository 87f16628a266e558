//! The files of a download, and how its folder has come to differ from them.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{MAIN_SEPARATOR, Path};
use std::{fmt, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::layout;
use crate::package::printable;

/// A message names this many files, and counts the rest.
const MOST_NAMES: usize = 10;

/// Each file of a folder, by its path with `/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "InstalledFiles")]
pub struct Contents(BTreeMap<String, Summary>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "InstalledFile")]
struct Summary {
    bytes: u64,
    sha256: String,
}

/// How a folder differs from what was downloaded. It displays as a list of the files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Drift {
    /// Empty if only a hash of the code was known.
    files: BTreeMap<String, Difference>,
    /// Whether Lua is affected, and not only attachments.
    pub touches_code: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Difference {
    Changed,
    Missing,
    Added,
    Linked,
}

impl Contents {
    /// Reads every file below `folder`.
    pub fn of(folder: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in entries(folder) {
            let (name, entry) = entry?;
            if entry.file_type().is_file() {
                files.insert(name, Summary::of(entry.path())?);
            }
        }
        Ok(Self(files))
    }

    /// One SHA-256 of all names and contents, in hexadecimal.
    pub fn hash(&self) -> String {
        let lines = self.0.iter().map(|(name, file)| format!("{}  {name}\n", file.sha256));
        format!("{:x}", Sha256::digest(lines.collect::<String>()))
    }

    /// A file that cannot be read counts as changed or missing.
    pub(super) fn drift(&self, folder: &Path) -> Option<Drift> {
        let mut files: BTreeMap<_, _> =
            self.0.keys().map(|name| (name.clone(), Difference::Missing)).collect();
        // A link may lead to any Lua.
        let mut has_link = false;
        for (name, entry) in entries(folder).flatten() {
            has_link |= entry.path_is_symlink();
            match self.0.get(&name) {
                Some(known) if known.matches(&entry) => files.remove(&name),
                Some(_) => files.insert(name, Difference::Changed),
                None => files.insert(name, Difference::Added),
            };
        }
        let has_lua = files.keys().any(|name| name.to_ascii_lowercase().ends_with(".lua"));
        (!files.is_empty()).then_some(Drift { files, touches_code: has_link || has_lua })
    }
}

/// All but the folders, and what file managers leave there.
fn entries(folder: &Path) -> impl Iterator<Item = io::Result<(String, DirEntry)>> {
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    let walk = walk.filter_entry(|it| !layout::is_litter(&it.file_name().to_string_lossy()));
    walk.filter(|entry| !entry.as_ref().is_ok_and(|it| it.file_type().is_dir())).map(move |entry| {
        let entry = entry?;
        let inside = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
        Ok((inside.to_string_lossy().replace(MAIN_SEPARATOR, "/"), entry))
    })
}

impl Summary {
    fn of(path: &Path) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let bytes = io::copy(&mut File::open(path)?, &mut hasher)?;
        Ok(Self { bytes, sha256: format!("{:x}", hasher.finalize()) })
    }

    /// The size is compared first, so that a huge file in its place is never read.
    fn matches(&self, entry: &DirEntry) -> bool {
        entry.metadata().is_ok_and(|it| it.is_file() && it.len() == self.bytes)
            && Self::of(entry.path()).is_ok_and(|it| it == *self)
    }
}

impl Drift {
    /// The folder itself is a link now. Where that leads decides whose the plugin seems to be.
    pub(super) fn of_link() -> Self {
        Self { files: [(".".to_owned(), Difference::Linked)].into(), touches_code: true }
    }

    pub(super) fn of_unknown_code() -> Self {
        Self { files: BTreeMap::new(), touches_code: true }
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.files.iter().take(MOST_NAMES).map(|(name, difference)| {
            let verb = match difference {
                Difference::Changed => "changed",
                Difference::Missing => "deleted",
                Difference::Added => "added",
                Difference::Linked => "replaced by a link",
            };
            format!("`{}` was {verb}", printable(name))
        });
        let mut parts: Vec<String> = named.collect();
        match self.files.len() {
            0 => parts.push("its Lua files were changed".to_owned()),
            all if all > MOST_NAMES => parts.push(format!("and {} more", all - MOST_NAMES)),
            _ => {}
        }
        formatter.write_str(&parts.join(", "))
    }
}
