//! Adding text and Markdown files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};

use moonkeep_value::decode_text;
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Index, Ingested, Owner, Progress};

const EXTENSIONS: [&str; 4] = ["txt", "text", "md", "markdown"];

/// What became of each file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Addition {
    /// The documents that were stored.
    pub added: Vec<Ingested>,
    /// The files and folders that were not.
    pub skipped: Vec<Skipped>,
}

/// A file or folder that was not added.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// Where it is.
    pub path: String,
    /// Why not.
    pub cause: String,
}

struct File {
    path: PathBuf,
    bytes: u64,
}

impl Index {
    /// Stores text and Markdown files, and those in folders, as the user's documents. `progress`
    /// hears of bytes.
    ///
    /// A file's document has the file's name. In a folder, it has its path from the folder's name
    /// on, such as `handbook/leave.md`.
    ///
    /// # Errors
    /// One of `paths` does not exist, and nothing is added. Or the embedder or the database fails,
    /// and the files before that one stay added.
    pub fn add_files(
        &self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        progress: Progress<'_>,
    ) -> Result<Addition, Error> {
        let (mut addition, mut files) = (Addition::default(), BTreeMap::new());
        for path in paths {
            addition.find(path.as_ref(), &mut files)?;
        }
        let (mut done, total) = (0, files.values().map(|file| file.bytes).sum());
        for (name, file) in files {
            let mut within = |part, whole| progress(done + file.bytes * part / whole, total);
            let ingested = self
                .read(&file)
                .map(|text| self.ingest_with_progress(&Owner::User, &name, &text, &mut within));
            match ingested {
                Ok(Ok(ingested)) => addition.added.push(ingested),
                Ok(Err(error @ (Error::BlankDocument { .. } | Error::InvalidName))) => {
                    addition.skip(&file.path, error);
                }
                Ok(Err(error)) => return Err(error),
                Err(cause) => addition.skip(&file.path, cause),
            }
            done += file.bytes;
            progress(done, total);
        }
        Ok(addition)
    }

    fn read(&self, file: &File) -> Result<String, String> {
        if file.bytes > self.max_document_bytes {
            return Err(format!(
                "it passes the limit of {} bytes; split it",
                self.max_document_bytes
            ));
        }
        let bytes = fs::read(&file.path).map_err(|error| error.to_string())?;
        let text = decode_text(&bytes).map_err(|error| error.to_string())?;
        if text.contains('\0') {
            return Err("it holds binary data; save it as UTF-8 text".to_owned());
        }
        // One kind of line end, so that a file gives the same chunks wherever it was saved.
        Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

impl Addition {
    fn find(&mut self, root: &Path, files: &mut BTreeMap<String, File>) -> Result<(), Error> {
        let resolved = root.canonicalize().map_err(Error::file(root))?;
        // `.` and `..` have a name only once they are resolved.
        let root_name = root.file_name().or(resolved.file_name());
        let mut walk = WalkDir::new(root).follow_links(false).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.skip(error.path().unwrap_or(root), &error);
                    continue;
                }
            };
            if let Some(cause) = why_not(&entry) {
                self.skip(entry.path(), cause);
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            } else if !entry.path().is_dir() {
                let below = entry.path().strip_prefix(root).unwrap_or(entry.path());
                let parts: Vec<_> =
                    root_name.into_iter().chain(below).map(|it| it.to_string_lossy()).collect();
                self.claim(files.entry(parts.join("/")), entry.into_path());
            }
        }
        Ok(())
    }

    fn claim(&mut self, name: Entry<'_, String, File>, path: PathBuf) {
        match name {
            Entry::Vacant(free) => {
                // Reading it will name the cause of a failure.
                let bytes = path.metadata().map_or(0, |metadata| metadata.len());
                free.insert(File { path, bytes });
            }
            Entry::Occupied(taken) => {
                let other = taken.get().path.display();
                self.skip(&path, format!("{other} has the same name; add the folder above them"));
            }
        }
    }

    fn skip(&mut self, path: &Path, cause: impl ToString) {
        self.skipped.push(Skipped { path: path.display().to_string(), cause: cause.to_string() });
    }
}

/// What the user names is taken even if it is hidden or a link.
fn why_not(entry: &DirEntry) -> Option<&'static str> {
    let (path, is_named) = (entry.path(), entry.depth() == 0);
    let is_text = path.extension().is_some_and(|found| {
        EXTENSIONS.iter().any(|extension| found.eq_ignore_ascii_case(extension))
    });
    if !is_named && entry.file_name().as_encoded_bytes().starts_with(b".") {
        Some("it is hidden")
    } else if !is_named && entry.path_is_symlink() {
        Some("it is a link")
    } else if path.is_dir() || (path.is_file() && is_text) {
        None
    } else {
        Some("it is not a .txt or .md file")
    }
}
