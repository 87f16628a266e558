//! Tells whether any plugin changed between two searches.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// Larger files are told apart by their metadata alone.
const MAX_COMPARED_BYTES: u64 = 16 << 20;

/// The state of all plugin files at one moment. Adding, removing or changing one gives another
/// fingerprint; reading one does not. It has a meaning only within one process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

#[derive(Default)]
pub(super) struct Fingerprinter(DefaultHasher);

impl Fingerprinter {
    pub(super) fn add(&mut self, fact: impl Hash) {
        fact.hash(&mut self.0);
    }

    pub(super) fn add_file(&mut self, path: &Path, metadata: &Metadata) {
        self.add((path, metadata.len(), metadata.modified().ok()));
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            self.add((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()));
        }
        // Time stamps are too coarse to show two saves in quick succession.
        let is_lua = path.extension().is_some_and(|extension| extension == "lua");
        if is_lua && metadata.is_file() && metadata.len() <= MAX_COMPARED_BYTES {
            self.add(fs::read(path).ok().map(|bytes| crc32fast::hash(&bytes)));
        }
    }

    pub(super) fn finish(self) -> Fingerprint {
        Fingerprint(self.0.finish())
    }
}
