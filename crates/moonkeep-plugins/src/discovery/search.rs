//! The walk through the roots.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use moonkeep_value::Finding;

use super::fingerprint::Fingerprinter;
use super::{Discovery, Folder, Root, findings};
use crate::{Authority, ENTRY_FILE, layout, system};

pub(super) fn run(roots: &[Root]) -> Discovery {
    let mut search = Search::default();
    // The user can make any other root a link, and so could take a folder away from a system root
    // that was searched together with it.
    search.walk(roots.iter().filter(|root| root.authority == Authority::System));
    search.refuse_exposed_plugins();
    search.walk(roots.iter().filter(|root| root.authority != Authority::System));
    search.finish()
}

/// A folder that is yet to be listed.
struct Visit {
    folder: Folder,
    /// Its path with every link resolved.
    real: PathBuf,
    inside_plugin: bool,
}

/// A file or folder in a listing. For a link, `real` and `metadata` describe the target.
struct Entry {
    name: OsString,
    real: PathBuf,
    metadata: Metadata,
}

#[derive(Default)]
struct Search {
    /// The resolved path and the authority of each root that exists.
    roots: Vec<(PathBuf, Authority)>,
    visited: HashSet<PathBuf>,
    folders: Vec<Folder>,
    unreadable: Vec<Folder>,
    /// The files and folders of system roots that others than administrators can change.
    exposed: Vec<Folder>,
    findings: Vec<Finding>,
    fingerprinter: Fingerprinter,
}

impl Search {
    fn walk<'a>(&mut self, roots: impl Iterator<Item = &'a Root>) {
        let mut starts: Vec<Visit> = roots.filter_map(|root| self.open(root)).collect();
        // Weakest first, so that a root which is a link can be held against the weaker ones.
        starts.sort_by_cached_key(|start| start.folder.sort_key());
        starts.retain(|start| self.admit(start));
        // The strongest goes first, and so gets a folder that several roots name or link to.
        starts.sort_by_key(|start| Reverse(start.folder.authority));
        for start in starts {
            let mut pending = vec![start];
            while let Some(visit) = pending.pop() {
                if self.visited.insert(visit.real.clone()) {
                    pending.extend(self.visit(visit).into_iter().rev());
                }
            }
        }
    }

    fn open(&mut self, root: &Root) -> Option<Visit> {
        let folder = Folder::of_root(root);
        if root.authority == Authority::System
            && let Some(refusal) = system::check_path(&root.path)
        {
            self.expose(folder, refusal);
            return None;
        }
        match fs::canonicalize(&root.path) {
            Ok(real) => return Some(Visit { folder, real, inside_plugin: false }),
            Err(error) if crate::absence::is_absent(&root.path, &error) => {
                self.findings.extend(root.is_expected.then(|| findings::missing(&root.shown)));
            }
            Err(error) => self.give_up(folder, &error),
        }
        None
    }

    /// Registers a root, unless it is a link into a weaker one.
    fn admit(&mut self, start: &Visit) -> bool {
        let Folder { path, authority, .. } = &start.folder;
        if path.is_symlink() && self.refuses_link(path, &start.real, *authority) {
            return false;
        }
        self.roots.push((start.real.clone(), *authority));
        true
    }

    /// Looks at one folder, and returns those below it.
    fn visit(&mut self, visit: Visit) -> Vec<Visit> {
        let entries = match self.list(&visit) {
            Ok(entries) => entries,
            Err(error) => {
                self.give_up(visit.folder, &error);
                return Vec::new();
            }
        };
        let is_plugin =
            entries.iter().any(|entry| entry.name == ENTRY_FILE && entry.metadata.is_file());
        let inside_plugin = visit.inside_plugin || is_plugin;

        let mut below = Vec::new();
        for Entry { name, real, metadata } in entries {
            let folder = visit.folder.child(&name);
            let name = name.to_string_lossy();
            if folder.authority == Authority::System {
                let refusal = match folder.path.is_symlink() {
                    true => system::check_path(&folder.path),
                    false => system::check_entry(&folder.shown, &metadata),
                };
                if let Some(refusal) = refusal {
                    self.expose(folder, refusal);
                    continue;
                }
            }
            if !inside_plugin && layout::resembles_entry_file(&name) {
                self.findings.push(findings::near_miss(&folder.shown, metadata.is_file()));
            }
            if !metadata.is_dir() {
                if inside_plugin {
                    self.fingerprinter.add_file(&folder.path, &metadata);
                }
            } else if !layout::is_leftover(&name) && !self.is_root(&real) {
                below.push(Visit { folder, real, inside_plugin });
            }
        }
        if is_plugin {
            self.folders.push(visit.folder);
        }
        below
    }

    /// The entries of a folder by name, without litter and links that are not to be followed.
    fn list(&mut self, visit: &Visit) -> io::Result<Vec<Entry>> {
        let mut names = fs::read_dir(&visit.folder.path)?
            .map(|entry| entry.map(|entry| entry.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| !layout::is_litter(&name.to_string_lossy()));
        names.sort();

        let mut entries = Vec::new();
        for name in names {
            match self.inspect(visit, name.clone()) {
                Ok(entry) => entries.extend(entry),
                Err(error) if name == ENTRY_FILE => return Err(error),
                Err(error) => self.give_up(visit.folder.child(&name), &error),
            }
        }
        Ok(entries)
    }

    fn inspect(&mut self, parent: &Visit, name: OsString) -> io::Result<Option<Entry>> {
        let path = parent.folder.path.join(&name);
        let metadata = match fs::symlink_metadata(&path) {
            // Renamed since the listing, as editors do with their temporary files.
            Err(error) if error.kind() == io::ErrorKind::NotFound && name != ENTRY_FILE => {
                return Ok(None);
            }
            metadata => metadata?,
        };
        if !metadata.is_symlink() {
            return Ok(Some(Entry { real: parent.real.join(&name), name, metadata }));
        }
        let real = fs::canonicalize(&path)?;
        let metadata = fs::metadata(&real)?;
        let could_be_plugin = metadata.is_dir() || name == ENTRY_FILE;
        if could_be_plugin && self.refuses_link(&path, &real, parent.folder.authority) {
            return Ok(None);
        }
        let is_loop = parent.real.starts_with(&real);
        let is_found_elsewhere = metadata.is_dir() && self.authority_at(&real).is_some();
        Ok((!is_loop && !is_found_elsewhere).then_some(Entry { name, real, metadata }))
    }

    /// Whether `link` would lift `target` to an authority that its own place does not give it.
    fn refuses_link(&mut self, link: &Path, target: &Path, wanted: Authority) -> bool {
        let weaker = self.authority_at(target).filter(|&own| own < wanted);
        self.findings.extend(weaker.map(|own| findings::borrowed_authority(link, own, wanted)));
        weaker.is_some()
    }

    /// The authority of the innermost root around a resolved path.
    fn authority_at(&self, real: &Path) -> Option<Authority> {
        let around = self.roots.iter().filter(|(root, _)| real.starts_with(root));
        around
            .max_by_key(|(root, authority)| (root.as_os_str().len(), *authority))
            .map(|root| root.1)
    }

    fn is_root(&self, real: &Path) -> bool {
        self.roots.iter().any(|(root, _)| root == real)
    }

    fn give_up(&mut self, folder: Folder, error: &io::Error) {
        self.findings.push(findings::unreadable(&folder.shown, error));
        self.unreadable.push(folder);
    }

    /// A copy with the wrong mode exposes every file, so only a folder's first one gets a finding.
    fn expose(&mut self, entry: Folder, refusal: Finding) {
        if self.exposed.last().is_none_or(|last| last.path.parent() != entry.path.parent()) {
            self.findings.push(refusal);
        }
        self.exposed.push(entry);
    }

    /// A plugin with an exposed file counts as unreadable, so that the refusal withdraws nothing.
    fn refuse_exposed_plugins(&mut self) {
        let exposed = std::mem::take(&mut self.exposed);
        let is_exposed =
            |plugin: &mut Folder| exposed.iter().any(|it| plugin.contains(&it.root, &it.key));
        self.unreadable.extend(self.folders.extract_if(.., is_exposed));
        self.unreadable.extend(exposed.into_iter().filter(|it| it.path.is_dir()));
    }

    fn finish(self) -> Discovery {
        let Self { mut folders, mut unreadable, mut findings, mut fingerprinter, .. } = self;
        folders.sort_by_cached_key(Folder::sort_key);
        unreadable.sort_by_cached_key(Folder::sort_key);
        findings.sort_by(|a, b| a.location.cmp(&b.location));
        // A nested root is also an entry of the root around it, and one report is enough.
        findings.dedup();
        fingerprinter.add((&folders, &unreadable));
        findings.iter().for_each(|finding| fingerprinter.add(finding.to_string()));
        Discovery { folders, unreadable, findings, fingerprint: fingerprinter.finish() }
    }
}
