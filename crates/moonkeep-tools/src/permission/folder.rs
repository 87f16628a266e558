//! The folder that the permission `read` names.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::InvalidPermission;

/// An absolute path, or one below the user's folder `~`.
///
/// It is read the same way on every system, since one policy may name the folders of several.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FolderPath(String);

impl FolderPath {
    pub(super) fn covers(&self, other: &Self) -> bool {
        other.0.strip_prefix(&self.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Where it is on this machine. `None` for a path of another kind of system.
    #[doc(hidden)]
    pub fn resolve(&self) -> Option<PathBuf> {
        let path = match self.0.strip_prefix('~') {
            Some(rest) => std::env::home_dir()?.join(rest.trim_start_matches('/')),
            None => PathBuf::from(&self.0),
        };
        path.is_absolute().then_some(path)
    }
}

impl FromStr for FolderPath {
    type Err = InvalidPermission;

    fn from_str(text: &str) -> Result<Self, InvalidPermission> {
        let invalid = |remedy: &str| InvalidPermission(format!("`read:` takes {remedy}"));
        let text = text.trim();
        // Only on Unix can a name hold a backslash.
        let text = if text.starts_with('/') { text.to_owned() } else { text.replace('\\', "/") };
        let (start, rest) = match text.as_bytes() {
            [b'/', b'/', ..] => ("/".to_owned(), &text[2..]),
            [b'/', ..] => (String::new(), &text[1..]),
            [b'~'] | [b'~', b'/', ..] => ("~".to_owned(), &text[1..]),
            [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
                (text[..2].to_ascii_uppercase(), &text[3..])
            }
            _ => return Err(invalid("an absolute path, as in `read:/srv/data` or `read:~/Notes`")),
        };
        let names = Vec::from_iter(rest.split('/').filter(|it| !matches!(*it, "" | ".")));
        if names.contains(&"..") || rest.contains(char::is_control) {
            return Err(invalid("a path without `..` and without control characters"));
        }
        if names.is_empty() && start != "~" {
            return Err(invalid("one folder, and not the root of a file system"));
        }
        Ok(Self(names.into_iter().fold(start, |path, name| path + "/" + name)))
    }
}

impl fmt::Display for FolderPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
