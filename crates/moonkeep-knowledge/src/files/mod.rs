//! Adding files and folders.

mod walk;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::extract::Format;
use crate::index::Origin;
use crate::{Error, Index, Ingested, Owner, Progress};

/// What became of each file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Addition {
    /// The documents that were stored.
    pub added: Vec<Ingested>,
    /// The files and folders that were not.
    pub skipped: Vec<Skipped>,
    /// The names of the documents whose file has not changed since they were stored.
    pub unchanged: Vec<String>,
    /// The names of the documents from these folders whose file is gone, or is now ignored.
    pub gone: Vec<String>,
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

impl Skipped {
    fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.display().to_string(), cause: cause.to_string() }
    }
}

struct File {
    path: PathBuf,
    source: String,
    format: Format,
    bytes: u64,
    /// Where the stored document of its name came from.
    stored: Option<Origin>,
}

/// The files of one addition, by the names of their documents.
type Files = BTreeMap<String, File>;

impl Index {
    /// Stores the files that an [`Extractor`](crate::Extractor) reads, and those in folders, as the
    /// user's documents. In a folder, `.gitignore` and `.ignore` count. `progress` hears of bytes.
    ///
    /// A file's document has the file's name. In a folder, it has its path from the folder's name
    /// on, such as `handbook/leave.md`. If another file or folder that still exists has that name,
    /// the name starts further up. What is [gone](Addition::gone) stays until it is removed.
    ///
    /// # Errors
    /// One of `paths` does not exist, and nothing is added. Or the embedder or the database fails,
    /// and the files before that one stay added.
    pub fn add_files(
        &self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        progress: Progress<'_>,
    ) -> Result<Addition, Error> {
        let (mut addition, mut files) = (Addition::default(), Files::new());
        for path in paths {
            self.find(path.as_ref(), &mut files, &mut addition)?;
        }
        addition.gone.retain(|name| !files.contains_key(name));
        let (mut done, total) = (0, files.values().map(|file| file.bytes).sum());
        for (name, file) in files {
            let mut within = |part, whole| progress(done + file.bytes * part / whole, total);
            match self.add_file(&name, &file, &mut within) {
                Ok(Some(ingested)) => addition.added.push(ingested),
                Ok(None) => addition.unchanged.push(name),
                Err(Error::Unreadable { cause, .. }) => {
                    addition.skipped.push(Skipped::new(&file.path, cause));
                }
                Err(error @ (Error::BlankDocument { .. } | Error::InvalidName)) => {
                    addition.skipped.push(Skipped::new(&file.path, error));
                }
                Err(error) => return Err(error),
            }
            done += file.bytes;
            progress(done, total);
        }
        Ok(addition)
    }

    /// `None` if the file has not changed.
    fn add_file(
        &self,
        name: &str,
        file: &File,
        progress: Progress<'_>,
    ) -> Result<Option<Ingested>, Error> {
        let unreadable = |cause| Error::Unreadable { name: name.to_owned(), cause };
        file.format.check_size(file.bytes, self.max_document_bytes).map_err(unreadable)?;
        let content = fs::read(&file.path).map_err(|error| unreadable(error.to_string()))?;
        let origin =
            Origin { source: file.source.clone(), digest: Sha256::digest(&content).to_vec() };
        if file.stored.as_ref() == Some(&origin) {
            return Ok(None);
        }
        let sections = self.extractor.read(file.format, &content, self.max_document_bytes);
        self.store(&Owner::User, name, &sections.map_err(unreadable)?, Some(&origin), progress)
            .map(Some)
    }

    fn find(&self, root: &Path, files: &mut Files, addition: &mut Addition) -> Result<(), Error> {
        let resolved = root.canonicalize().map_err(Error::file(root))?;
        let Some(root_name) = self.name_for(root, &resolved, files)? else {
            let cause = "other documents have each name that it could get; remove those first";
            addition.skipped.push(Skipped::new(root, cause));
            return Ok(());
        };
        let (mut stored, found) = (self.origins_below(&root_name)?, walk::walk(root, &resolved));
        for (path, format) in found.files {
            let below = path.strip_prefix(root).unwrap_or(&path);
            let name = extended(&root_name, below);
            let source = resolved.iter().chain(below).collect::<PathBuf>().display().to_string();
            // Reading it will name the cause of a failure.
            let bytes = path.metadata().map_or(0, |metadata| metadata.len());
            let stored = stored.remove(&name).flatten();
            files.insert(name, File { path, source, format, bytes, stored });
        }
        addition.skipped.extend(found.skipped);
        if resolved.is_dir() && !found.is_incomplete {
            // Another folder's documents can have a name that starts like this one's.
            let is_elsewhere = |source: &Path| source.exists() && !source.starts_with(&resolved);
            stored.retain(|_, it| !it.as_ref().is_some_and(|it| is_elsewhere(it.source.as_ref())));
            addition.gone.extend(stored.into_keys());
        }
        Ok(())
    }

    /// The name under which `root` was added before, or else the shortest that nothing else has.
    fn name_for(
        &self,
        root: &Path,
        resolved: &Path,
        files: &Files,
    ) -> Result<Option<String>, Error> {
        // `.` and `..` have a name only once they are resolved.
        let own = root.file_name().or(resolved.file_name()).unwrap_or("root".as_ref());
        let mut name = own.to_string_lossy().into_owned();
        let mut above = resolved.components().rev().skip(1);
        let mut free = None;
        loop {
            let stored = self.origins_below(&name)?;
            let listed = files.range(name.clone()..format!("{name}0"));
            let listed = listed.filter(|(it, _)| Path::new(it).starts_with(&name));
            let sources = stored.iter().filter_map(|(name, it)| Some((name, &it.as_ref()?.source)));
            let (ours, others): (Vec<_>, Vec<_>) = (sources
                .chain(listed.map(|(name, it)| (name, &it.source))))
            .partition(|(document, source)| {
                let below = Path::new(source).strip_prefix(resolved);
                below.is_ok_and(|below| extended(&name, below) == **document)
            });
            if !ours.is_empty() {
                return Ok(Some(name));
            }
            // The documents of a folder that has moved are there to be replaced.
            if !others.iter().any(|(_, source)| Path::new(source).exists()) {
                free.get_or_insert(name.clone());
            }
            let Some(Component::Normal(folder)) = above.next() else { return Ok(free) };
            name = format!("{}/{name}", folder.to_string_lossy());
        }
    }
}

/// A document's name has slashes on every system.
fn extended(name: &str, below: &Path) -> String {
    below.iter().fold(name.to_owned(), |name, part| name + "/" + &part.to_string_lossy())
}
