//! Turns the paths of interest, which may not exist, into watches on folders that do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use notify::RecursiveMode;
use notify::event::{Event, EventKind, ModifyKind};

use crate::layout;

/// AI Studio holds this file while it writes to its plugins.
pub(super) const LOCK_FILE: &str = ".lock";

/// What an event means, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Impact {
    None,
    /// Something changed inside a target.
    Content,
    /// A target or a folder above it came, went or moved, so the watches may be on the wrong folders.
    Structure,
}

/// The paths of interest with links resolved as of now, since events name them that way.
pub(super) struct Targets(Vec<PathBuf>);

impl Targets {
    /// A path that is itself a link gives two targets: the link, and what it points to.
    pub(super) fn resolve(paths: &[PathBuf]) -> Self {
        let spellings =
            paths.iter().flat_map(|path| [resolve_above(path), path.canonicalize().ok()]);
        Self(spellings.flatten().collect())
    }

    pub(super) fn watches(&self) -> BTreeMap<&Path, RecursiveMode> {
        let mut watches = BTreeMap::new();
        for target in &self.0 {
            // The folder above sees the target appear, vanish or be replaced by a rename.
            if let Some(above) = target.ancestors().skip(1).find(|folder| folder.is_dir()) {
                watches.entry(above).or_insert(RecursiveMode::NonRecursive);
            }
            if target.is_dir() && !target.is_symlink() {
                watches.insert(target.as_path(), RecursiveMode::Recursive);
            }
        }
        watches
    }

    pub(super) fn impact(&self, event: &Event) -> Impact {
        let moves = match event.kind {
            _ if event.need_rescan() => return Impact::Structure,
            EventKind::Access(_) => return Impact::None,
            EventKind::Modify(kind) => matches!(kind, ModifyKind::Name(_)),
            _ => true,
        };
        let pairs =
            event.paths.iter().flat_map(|path| self.0.iter().map(move |target| (path, target)));
        let impacts = pairs.map(|(path, target)| match path.strip_prefix(target) {
            _ if moves && target.starts_with(path) => Impact::Structure,
            Ok(inside) if !is_ignored(inside) => Impact::Content,
            _ => Impact::None,
        });
        impacts.max().unwrap_or(Impact::None)
    }
}

/// Resolves the links in the folders above `path`, as far as those exist.
fn resolve_above(path: &Path) -> Option<PathBuf> {
    let mut folders = path.ancestors().skip(1);
    folders.find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)))
}

fn is_ignored(inside: &Path) -> bool {
    let mut names = inside.iter().map(|name| name.to_string_lossy());
    inside == Path::new(LOCK_FILE)
        || names.any(|name| layout::is_litter(&name) || layout::is_leftover(&name))
}
