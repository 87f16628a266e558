//! Finds the plugin folders below a set of roots.

mod findings;
mod fingerprint;
mod search;

use std::path::{Path, PathBuf};

use moonkeep_value::Finding;

pub use self::fingerprint::Fingerprint;
use crate::Authority;

/// A folder to search for plugins, and the authority that it gives them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Root {
    name: String,
    path: PathBuf,
    shown: PathBuf,
    authority: Authority,
    is_expected: bool,
}

impl Root {
    /// A root under a stable `name`. Store the name in place of the path, so that a home can move.
    pub fn new(name: impl Into<String>, path: impl Into<PathBuf>, authority: Authority) -> Self {
        let path = path.into();
        Self { name: name.into(), shown: path.clone(), path, authority, is_expected: false }
    }

    /// Makes it a warning that the folder is missing.
    #[must_use]
    #[doc(hidden)]
    pub fn expected(self) -> Self {
        Self { is_expected: true, ..self }
    }

    /// For a temporary copy: what people know it as, such as the path of an archive.
    #[must_use]
    #[doc(hidden)]
    pub fn shown_as(self, shown: impl Into<PathBuf>) -> Self {
        Self { shown: shown.into(), ..self }
    }

    /// The stable label.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder, which need not exist.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the plugins below it are entitled to.
    pub fn authority(&self) -> Authority {
        self.authority
    }
}

/// A folder at or below a [`Root`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Folder {
    /// The root's path, joined with the key. Links are not resolved.
    pub path: PathBuf,
    /// The path to show. It differs from `path` for a plugin that was unpacked from an archive.
    pub shown: PathBuf,
    /// The authority of its root.
    pub authority: Authority,
    /// The name of its root.
    pub root: String,
    /// The path from the root, with `/`. Empty for the root itself.
    pub key: String,
}

impl Folder {
    /// Whether the folder `key` of the root named `root` is this one or lies below it.
    pub fn contains(&self, root: &str, key: &str) -> bool {
        self.root == root && Path::new(key).starts_with(&self.key)
    }

    fn of_root(root: &Root) -> Self {
        let Root { name, path, shown, authority, .. } = root.clone();
        Self { path, shown, authority, root: name, key: String::new() }
    }

    fn child(&self, name: &std::ffi::OsStr) -> Self {
        let separator = if self.key.is_empty() { "" } else { "/" };
        Self {
            path: self.path.join(name),
            shown: self.shown.join(name),
            authority: self.authority,
            root: self.root.clone(),
            key: format!("{}{separator}{}", self.key, name.display()),
        }
    }

    /// Folds to upper case as AI Studio does, which puts `_` after the letters.
    fn sort_key(&self) -> (Authority, String, PathBuf) {
        (self.authority, self.shown.to_string_lossy().to_uppercase(), self.shown.clone())
    }
}

/// What [`discover`] saw.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Discovery {
    /// The plugin folders, by authority (weakest first) and then by path, ignoring case.
    pub folders: Vec<Folder>,
    /// Folders that could not be listed or were refused, in the same order. Plugins may still be below them.
    pub unreadable: Vec<Folder>,
    /// Why those are unreadable, and what looks like a plugin but is not one.
    pub findings: Vec<Finding>,
    /// Equal for two searches if no plugin changed between them.
    pub fingerprint: Fingerprint,
}

/// Finds every folder with a `plugin.lua`, at any depth.
///
/// - Roots may nest, and a folder belongs to the innermost one. A root may itself be a plugin. A
///   missing root is empty.
/// - Links are followed only out of the roots. What lies inside one is found at its own place, with
///   the authority of that place. No folder is found twice.
/// - Staging and backup folders, `.git` and `__MACOSX` are not searched.
/// - What is found in a [system](Authority::System) root does not depend on the other roots. On Unix,
///   a plugin there is refused if anyone but an administrator can change one of its files.
pub fn discover(roots: &[Root]) -> Discovery {
    search::run(roots)
}
