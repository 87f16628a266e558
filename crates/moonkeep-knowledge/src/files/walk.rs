//! Finding the files of a folder.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder};

use super::Skipped;
use crate::extract::Format;

#[derive(Default)]
pub(super) struct Found {
    pub(super) files: Vec<(PathBuf, Format)>,
    pub(super) skipped: Vec<Skipped>,
    /// Whether a part of the folder could not be read, so that its files may still be there.
    pub(super) is_incomplete: bool,
}

/// What the user names is taken even if it is hidden, ignored or a link.
pub(super) fn walk(root: &Path, resolved: &Path) -> Found {
    // Outside a repository, an ignore file above the folder is not about it.
    let is_in_repository = resolved.ancestors().any(|it| it.join(".git").exists());
    let (sender, passed_over) = mpsc::channel();
    let is_wanted = move |entry: &DirEntry| {
        why_not(entry).map(|cause| _ = sender.send(Skipped::new(entry.path(), cause))).is_none()
    };
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false).git_global(false).parents(is_in_repository).require_git(is_in_repository);
    walk.sort_by_file_name(Ord::cmp).filter_entry(is_wanted);

    let mut found = Found::default();
    for entry in walk.build() {
        found.skipped.extend(passed_over.try_iter());
        match entry {
            Ok(entry) if entry.path().is_dir() => {}
            Ok(entry) => match Format::of(&entry.file_name().to_string_lossy()) {
                Ok(format) if entry.path().is_file() => {
                    found.files.push((entry.into_path(), format))
                }
                Ok(_) => found.skipped.push(Skipped::new(entry.path(), "it is no ordinary file")),
                Err(cause) => found.skipped.push(Skipped::new(entry.path(), cause)),
            },
            Err(error) => {
                found.is_incomplete |= error.is_io();
                found.skipped.push(Skipped::new(root, error));
            }
        }
    }
    found.skipped.extend(passed_over.try_iter());
    found
}

fn why_not(entry: &DirEntry) -> Option<&'static str> {
    match entry.file_name().as_encoded_bytes() {
        _ if entry.depth() == 0 => None,
        [b'.', ..] => Some("it is hidden"),
        [b'~', b'$', ..] => Some("it is Word's mark of an open document"),
        _ => entry.path_is_symlink().then_some("it is a link"),
    }
}
