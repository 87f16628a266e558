//! Creating several files, either all of them or none.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The files and folders that were created. Dropping this deletes them, unless they are kept.
#[derive(Debug, Default)]
pub struct NewFiles(Vec<PathBuf>);

impl NewFiles {
    /// Creates a file and the folders above it, and replaces nothing.
    pub fn create(&mut self, path: &Path, mut content: impl io::Read) -> io::Result<()> {
        let is_missing = |it: &&Path| !it.as_os_str().is_empty() && !it.exists();
        let missing: Vec<&Path> = path.ancestors().skip(1).take_while(is_missing).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir_all(folder)?;
            self.0.push(folder.to_owned());
        }
        let mut file = File::create_new(path)?;
        self.0.push(path.to_owned());
        io::copy(&mut content, &mut file).map(drop)
    }

    /// Lets what was created stay.
    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for NewFiles {
    fn drop(&mut self) {
        for path in self.0.iter().rev() {
            // What stays is unused, and the failure before this one is the one to report.
            _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
    }
}
