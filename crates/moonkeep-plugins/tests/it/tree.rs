//! Folders to test on.

use std::fs;
use std::path::PathBuf;

/// A temporary folder.
pub(crate) struct Tree(tempfile::TempDir);

impl Tree {
    /// A folder with these files, each holding its own name.
    pub(crate) fn with(files: &[&str]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|file| tree.write(file, file));
        tree
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        relative.split_terminator('/').fold(self.0.path().to_owned(), |path, name| path.join(name))
    }

    pub(crate) fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::write(self.prepare(file), content).unwrap();
    }

    #[cfg(unix)]
    pub(crate) fn link(&self, link: &str, target: &str) {
        std::os::unix::fs::symlink(self.path(target), self.prepare(link)).unwrap();
    }

    /// Takes the temporary folder's own path out of a message.
    pub(crate) fn relative(&self, text: impl ToString) -> String {
        let prefix = format!("{}{}", self.0.path().display(), std::path::MAIN_SEPARATOR);
        let text = text.to_string().replace(&prefix, "");
        if cfg!(windows) && !text.starts_with("HKEY_") { text.replace('\\', "/") } else { text }
    }

    fn prepare(&self, file: &str) -> PathBuf {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}
