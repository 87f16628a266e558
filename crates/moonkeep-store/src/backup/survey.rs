//! What some entries of the home hold right now.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::manifest::is_plain_name;
use crate::database::Database;
use crate::error::Context;
use crate::{Entry, Error, Home, disk};

pub(super) enum Node {
    File(Metadata),
    Folder(Metadata),
    /// What no backup can hold, and why.
    Other(&'static str),
}

impl Node {
    fn new(metadata: Metadata) -> Self {
        match metadata.file_type() {
            kind if kind.is_file() => Self::File(metadata),
            kind if kind.is_dir() => Self::Folder(metadata),
            kind if kind.is_symlink() => Self::Other("it is a link"),
            _ => Self::Other("it is neither a file nor a folder"),
        }
    }
}

/// By name relative to the home, so that a folder comes before what it holds.
pub(super) type Survey = BTreeMap<String, (Entry, Node)>;

/// Follows an entry that is a link, but no link inside one: that could lead to anything.
pub(super) fn survey(home: &Home, entries: &[Entry]) -> Result<Survey, Error> {
    let mut nodes = Survey::new();
    for entry in entries {
        let root = home.path(entry);
        // A journal can outlast its database, and lies outside an entry that is a file.
        let database = entry.database(entry.name()).filter(|_| !entry.is_folder());
        for suffix in database.map_or(&[][..], Database::sidecars) {
            let sidecar = disk::with_suffix(&disk::follow_links(&root), suffix);
            let found = disk::found(sidecar.symlink_metadata()).cannot("read", &sidecar)?;
            nodes.extend(
                found.map(|it| (format!("{}{suffix}", entry.name()), (*entry, Node::new(it)))),
            );
        }
        let Some(metadata) = disk::found(root.metadata()).cannot("read", &root)? else { continue };
        if metadata.is_dir() != entry.is_folder() {
            let kind = if entry.is_folder() { "a folder" } else { "a file" };
            return Err(io::Error::other(format!("it should be {kind}"))).cannot("read", &root);
        }
        if !entry.is_folder() {
            nodes.insert(entry.name().to_owned(), (*entry, Node::new(metadata)));
            continue;
        }
        let name_of = |item: &walkdir::DirEntry| {
            let inside = item.path().strip_prefix(&root).unwrap_or(item.path()).iter();
            inside.fold(entry.name().to_owned(), |name, part| format!("{name}/{}", part.display()))
        };
        let walk = WalkDir::new(&root).min_depth(1).into_iter();
        for item in walk.filter_entry(|item| home.entry_of(&name_of(item)) == Some(entry)) {
            let Some(item) = unless_vanished(item, &root)? else { continue };
            let name = name_of(&item);
            let is_unicode =
                item.path().iter().rev().take(item.depth()).all(|p| p.to_str().is_some());
            let node = if is_unicode && is_plain_name(&name) {
                let Some(metadata) = unless_vanished(item.metadata(), &root)? else { continue };
                Node::new(metadata)
            } else {
                Node::Other("other systems cannot have its name")
            };
            nodes.insert(name, (*entry, node));
        }
    }
    Ok(nodes)
}

/// Not every writer takes the home's lock, so a file can go while its folder is being listed.
fn unless_vanished<T>(result: walkdir::Result<T>, root: &Path) -> Result<Option<T>, Error> {
    result.map(Some).or_else(|error| {
        let path = error.path().unwrap_or(root).to_owned();
        let cause = error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
        disk::found(Err(cause)).cannot("read", &path)
    })
}
