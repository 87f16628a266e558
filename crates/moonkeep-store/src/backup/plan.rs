//! The difference between the home and a backup.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;

use schemars::JsonSchema;
use serde::Serialize;

use super::manifest::{Item, parent};
use super::survey::{Node, Survey, survey};
use super::transfer::{Meter, Phase, Progress};
use crate::disk::{self, Readers};
use crate::entry::DAMAGED;
use crate::error::Context;
use crate::home::join;
use crate::journal::{Direction, Move};
use crate::{Entry, Error, Home};

/// What a restore does to one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FileChange {
    /// Relative to the home, with `/`.
    pub name: String,
    /// What happens to it.
    pub kind: FileChangeKind,
}

/// What can happen to a file in a restore.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileChangeKind {
    /// Only the backup has it.
    Added,
    /// The backup has other content for it.
    Replaced,
    /// The backup does not have it.
    Removed,
}

/// What the restored entries shall hold, by name. Folders on the way to an entry are not in it.
pub(super) type Wanted = BTreeMap<String, (Entry, Item)>;

/// Only what differs is moved, so left-out entries and unchanged files are never touched.
pub(super) struct Plan {
    pub(super) current: Survey,
    pub(super) leaving: BTreeMap<String, Entry>,
    pub(super) coming: Wanted,
}

impl Plan {
    pub(super) fn new(
        home: &Home,
        entries: &[Entry],
        mut wanted: Wanted,
        progress: &dyn Fn(Progress),
    ) -> Result<Self, Error> {
        let mut current = survey(home, entries)?;
        current.retain(|name, (entry, _)| name == entry.name() || !home.leads_to_entry(name));
        let unchanged = unchanged(home, &current, &wanted, progress)?;

        let mut leaving = BTreeMap::new();
        for (name, (entry, node)) in &current {
            // What a backup cannot hold, such as a link, stays unless it is in the way.
            let is_spared = matches!(node, Node::Other(_))
                && !wanted.contains_key(name)
                && !leaving.contains_key(parent(name));
            if !is_spared && !unchanged.contains(name) {
                leaving.insert(name.clone(), *entry);
            }
        }
        wanted.retain(|name, _| !unchanged.contains(name));
        Ok(Self { current, leaving, coming: wanted })
    }

    pub(super) fn changes(&self) -> Vec<FileChange> {
        let is_folder = |name: &String| matches!(self.current[name], (_, Node::Folder(_)));
        let leaving = self.leaving.iter().filter(|(name, entry)| !entry.is_sidecar(name));
        let removed = leaving.map(|(name, _)| name).filter(|name| !is_folder(name));
        let mut kinds: BTreeMap<_, _> =
            removed.map(|name| (name, FileChangeKind::Removed)).collect();
        for (name, _) in self.arriving().filter(|(_, (_, item))| item.content.is_some()) {
            let kind = kinds.entry(name).and_modify(|kind| *kind = FileChangeKind::Replaced);
            kind.or_insert(FileChangeKind::Added);
        }
        kinds.into_iter().map(|(name, kind)| FileChange { name: name.clone(), kind }).collect()
    }

    /// A folder moves as a whole, with what it holds.
    pub(super) fn moves(&self) -> Vec<Move> {
        let out = self.leaving.iter().filter(|(name, _)| !self.leaving.contains_key(parent(name)));
        let into = self.arriving().filter(|(name, _)| !self.coming.contains_key(parent(name)));
        out.map(|(name, entry)| Move::new(Direction::Out, entry, name))
            .chain(into.map(|(name, (entry, _))| Move::new(Direction::In, entry, name)))
            .collect()
    }

    /// A backup of release 0.1.0 can hold a database's journal. That is unpacked, but it is used up
    /// before the database goes into the home.
    fn arriving(&self) -> impl Iterator<Item = (&String, &(Entry, Item))> {
        self.coming.iter().filter(|(name, (entry, _))| !entry.is_sidecar(name))
    }

    /// Copies each damaged database that leaves to the folder `damaged`, since no backup holds it.
    pub(super) fn set_damaged_aside(&self, home: &Home) -> Result<(), Error> {
        for (name, entry) in &self.leaving {
            let (Some(kind), (_, Node::File(_))) = (entry.database(name), &self.current[name])
            else {
                continue;
            };
            let file = join(home.root(), name);
            if kind.check(&file)?.is_ok() {
                continue;
            }
            let now = jiff::Timestamp::now().as_millisecond();
            let copy = join(&home.path(&DAMAGED), &format!("{name}.{now}"));
            for suffix in [""].iter().chain(kind.sidecars()) {
                let (from, to) =
                    (disk::with_suffix(&file, suffix), disk::with_suffix(&copy, suffix));
                if let Some(mut source) = disk::found(File::open(&from)).cannot("read", &from)? {
                    disk::write_with(&to, Readers::Owner, |draft| {
                        io::copy(&mut source, draft).map(drop).cannot("write", &to)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Keeps everyone from writing to the databases that leave, and brings the list of their
    /// journals up to date, which until now could come and go.
    pub(super) fn hold_databases(&mut self, home: &Home) -> Result<Vec<Box<dyn Any>>, Error> {
        let (mut holds, mut entries) = (Vec::new(), Vec::new());
        for (name, entry) in &self.leaving {
            if let (Some(kind), (_, Node::File(_))) = (entry.database(name), &self.current[name]) {
                holds.push(kind.hold(&join(home.root(), name))?);
            }
            let has_database = entry.database(name).is_some() || entry.is_sidecar(name);
            if has_database && !entries.contains(entry) {
                entries.push(*entry);
            }
        }
        self.leaving.retain(|name, entry| !entry.is_sidecar(name));
        for (name, (entry, node)) in survey(home, &entries)? {
            if entry.is_sidecar(&name) {
                self.leaving.insert(name.clone(), entry);
                self.current.insert(name, (entry, node));
            }
        }
        Ok(holds)
    }
}

/// The names under which the home has what is wanted.
fn unchanged(
    home: &Home,
    current: &Survey,
    wanted: &Wanted,
    progress: &dyn Fn(Progress),
) -> Result<BTreeSet<String>, Error> {
    let (mut same, mut same_size) = (BTreeSet::new(), Vec::new());
    for (name, (entry, item)) in wanted {
        match (current.get(name), &item.content) {
            // The bytes of a live database do not tell what it holds.
            (_, Some(_)) if entry.database(name).is_some() || entry.is_sidecar(name) => {}
            (Some((_, Node::Folder(_))), None) => drop(same.insert(name.clone())),
            (Some((_, Node::File(file))), Some(content)) if file.len() == content.size => {
                same_size.push((name, content));
            }
            _ => {}
        }
    }
    let bytes = same_size.iter().map(|(_, content)| content.size).sum();
    let mut meter = Meter::new(progress, Phase::Comparing, bytes);
    for (name, content) in same_size {
        let path = join(home.root(), name);
        if File::open(&path).and_then(|file| meter.measure(file)).cannot("read", &path)? == *content
        {
            same.insert(name.clone());
        }
    }
    Ok(same)
}
