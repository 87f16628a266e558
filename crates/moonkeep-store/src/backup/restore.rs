//! Verifying a backup, previewing it, and putting it in place.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use moonkeep_value::{Code, Finding};

use super::Backups;
use super::archive::{Archive, refusal};
use super::manifest::{Item, Manifest, parent};
use super::plan::{FileChange, Plan, Wanted};
use super::survey::Node;
use super::transfer::{Content, Meter, Phase};
use crate::database::Damage;
use crate::disk::{self, Access};
use crate::document::last_good;
use crate::error::Context;
use crate::workspace::Workspace;
use crate::{Entry, Error, Home, Lock, journal};

/// The bytes of documents, by the name of their entry.
type Documents = BTreeMap<&'static str, Vec<u8>>;

/// A backup that has been verified. Nothing has been written yet.
pub struct Restore<'a> {
    backups: &'a Backups<'a>,
    home: Home,
    archive: Archive,
    manifest: Manifest,
    /// The entries that this home includes and the backup covers. No other is touched.
    entries: Vec<Entry>,
    wanted: Wanted,
    documents: Documents,
    warnings: Vec<Finding>,
}

impl Backups<'_> {
    /// Verifies every byte of the backup in `file`. Takes no lock and writes nothing.
    ///
    /// # Errors
    /// The backup is damaged, another app's, past a limit, or in a newer format.
    pub fn open(&self, home: &Home, file: impl AsRef<Path>) -> Result<Restore<'_>, Error> {
        let (mut archive, manifest) = Archive::open(file.as_ref(), self)?;
        let (wanted, mut warnings) = select(home, &manifest, &archive.path)?;
        let holders: BTreeSet<&str> = wanted.values().map(|(entry, _)| entry.name()).collect();
        let mut entries = home.entries().to_vec();
        entries.retain(|entry| {
            let name = entry.name();
            entry.is_included() && (manifest.entries.contains(name) || holders.contains(name))
        });

        let mut meter = Meter::new(&self.progress, Phase::Verifying, manifest.bytes());
        let mut documents = Documents::new();
        for file @ (name, _) in manifest.files() {
            match wanted.get(name).and_then(|(entry, _)| self.document(entry)) {
                None => archive.unpack(file, &mut meter, io::sink())?,
                Some(document) => {
                    let bytes = documents.entry(document.entry().name()).or_default();
                    archive.unpack(file, &mut meter, &mut *bytes)?;
                    document.check(bytes).map_err(|error| archive.blame(error))?;
                }
            }
        }
        archive.check_seal()?;
        for document in entries.iter().filter_map(|entry| self.document(entry)) {
            warnings.extend(document.unreadable_warning(home)?);
        }
        let home = home.clone();
        Ok(Restore { backups: self, home, archive, manifest, entries, wanted, documents, warnings })
    }
}

/// The items that this home takes. Its own list decides, never the backup's.
fn select(home: &Home, manifest: &Manifest, file: &Path) -> Result<(Wanted, Vec<Finding>), Error> {
    let (mut wanted, mut warnings) = (Wanted::new(), Vec::new());
    for (name, item) in &manifest.items {
        let is_file = item.content.is_some();
        let entry = home.entry_of(name).filter(|entry| {
            let is_inside = name.starts_with(entry.name()) && !home.leads_to_entry(name);
            entry.is_included()
                && if entry.is_folder() { is_inside } else { is_file && name == entry.name() }
        });
        let Some(entry) = entry else {
            if is_file {
                let message = format!("{name:?} is not restored: this home's backups leave it out");
                let warning = Finding::warning(Code::new("not-restored"), message);
                warnings.push(warning.with_help("if you need it, take it from the ZIP yourself"));
            }
            continue;
        };
        let mut folder = parent(name);
        while !folder.is_empty() && !home.leads_to_entry(folder) && !wanted.contains_key(folder) {
            wanted.insert(folder.to_owned(), (*entry, Item { mode: None, content: None }));
            folder = parent(folder);
        }
        if wanted.get(folder).is_some_and(|(_, item)| item.content.is_some()) {
            return Err(refusal(file, &format!("{folder:?} is both a file and a folder")));
        }
        wanted.insert(name.clone(), (*entry, item.clone()));
    }
    Ok((wanted, warnings))
}

impl Restore<'_> {
    /// The version of the app that made the backup.
    pub fn app_version(&self) -> &str {
        &self.manifest.app_version
    }

    /// When the backup was made, in RFC 3339.
    pub fn created(&self) -> &str {
        &self.manifest.created
    }

    /// The backup's files that this home does not take, and the home's documents that cannot be read.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }

    /// What [`Restore::apply`] would do now. Takes no lock and writes nothing.
    ///
    /// # Errors
    /// The home cannot be read.
    pub fn preview(&self) -> Result<Vec<FileChange>, Error> {
        Ok(self.plan()?.0.changes())
    }

    /// Makes the included entries what the backup has, all or nothing, and says what changed.
    ///
    /// # Errors
    /// The disk fails, a database of the backup is damaged, or the backup has changed since it was
    /// opened. The home is then as it was.
    ///
    /// # Panics
    /// If `lock` belongs to another home.
    pub fn apply(mut self, lock: &Lock) -> Result<Vec<FileChange>, Error> {
        journal::roll_back(lock)?;
        let backups = self.backups;
        let preserve = || backups.documents.iter().try_for_each(|it| it.preserve(lock));
        preserve()?;
        let (mut plan, merged) = self.plan()?;
        if !plan.moves().is_empty() {
            let workspace = Workspace::new(&self.home)?;
            self.prepare(&plan, &merged, &workspace)?;
            plan.set_damaged_aside(&self.home)?;
            let holds = plan.hold_databases(&self.home)?;
            journal::commit(lock, workspace, plan.moves())?;
            drop(holds);
            // The last good saves are those of the replaced files. If this fails, a load mends it.
            for (name, entry) in plan.leaving.iter().filter(|(_, entry)| !entry.is_folder()) {
                if !merged.contains_key(name.as_str()) {
                    let _ = disk::remove(&last_good(&self.home, entry));
                }
            }
            let _ = preserve();
        }
        Ok(plan.changes())
    }

    fn plan(&self) -> Result<(Plan, Documents), Error> {
        let (mut wanted, mut merged) = (self.wanted.clone(), Documents::new());
        for entry in &self.entries {
            let Some(document) = self.backups.document(entry) else { continue };
            let restored = self.documents.get(entry.name()).map(Vec::as_slice);
            let bytes = document.import(&self.home, restored)?;
            let item = Item { mode: None, content: Some(Content::of(&bytes)) };
            wanted.insert(entry.name().to_owned(), (*entry, item));
            merged.insert(entry.name(), bytes);
        }
        Ok((Plan::new(&self.home, &self.entries, wanted, &self.backups.progress)?, merged))
    }

    /// Puts all that is coming into the workspace, durably, and checks the databases there.
    fn prepare(&mut self, plan: &Plan, merged: &Documents, space: &Workspace) -> Result<(), Error> {
        let packed = plan.coming.iter().filter(|(name, _)| !merged.contains_key(name.as_str()));
        let bytes =
            packed.filter_map(|(_, (_, item))| item.content.as_ref()).map(|it| it.size).sum();
        let mut meter = Meter::new(&self.backups.progress, Phase::Unpacking, bytes);
        let mut folders = BTreeSet::new();
        for (name, (entry, item)) in &plan.coming {
            let path = space.incoming(entry, name);
            disk::create_folders(disk::parent(&path))?;
            folders.insert(disk::parent(&path).to_owned());
            let Some(content) = &item.content else {
                disk::create_folder(&path, item.safe_mode())?;
                continue;
            };
            let access = match plan.current.get(name) {
                Some((_, Node::File(replaced))) => Access::Like(replaced),
                _ => Access::Mode(item.safe_mode()),
            };
            disk::create(&path, access, |file| match merged.get(name.as_str()) {
                Some(bytes) => file.write_all(bytes).cannot("write", &path),
                None => self.archive.unpack((name, content), &mut meter, file),
            })?;
        }
        for (name, (entry, item)) in &plan.coming {
            if let (Some(kind), Some(_)) = (entry.database(name), &item.content) {
                kind.recover_and_check(&space.incoming(entry, name))?.map_err(
                    |Damage(reason)| {
                        refusal(&self.archive.path, &format!("{name:?} is damaged: {reason}"))
                    },
                )?;
            }
        }
        folders.iter().try_for_each(|folder| disk::sync_folder(folder))
    }
}

impl std::fmt::Debug for Restore<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Restore").field("file", &self.archive.path).finish_non_exhaustive()
    }
}
