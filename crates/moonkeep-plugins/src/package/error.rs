//! Why an archive or a folder is refused.

use std::path::Path;
use std::{fmt, io};

use moonkeep_value::{Code, Finding};

/// A [`Package`](super::Package) cannot be read or written. Shows the entry, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}; {}", self.cause(), self.kind.help())]
pub struct PackageError {
    kind: PackageErrorKind,
    entry: Option<String>,
    /// What the bytes are instead, if they are not an archive.
    format: Option<&'static str>,
}

/// The cause of a [`PackageError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackageErrorKind {
    /// The bytes do not start like a ZIP archive.
    #[error("this is not a ZIP archive")]
    NotAnArchive,
    /// The archive's directory or a checksum is wrong or missing.
    #[error("the archive is cut off or damaged")]
    Damaged,
    /// An entry is encrypted, or compressed with something other than Deflate.
    #[error("it needs a password or an unusual compression method")]
    Unsupported,
    /// A name is absolute or holds `..`.
    #[error("the name leads out of the plugin's folder")]
    Escapes,
    /// A name is blank, too long, not Unicode, or holds a control character.
    #[error("the name is blank, too long or not printable")]
    BadName,
    /// Windows reserves the name or one of its characters.
    #[error("Windows does not allow this name")]
    ReservedName,
    /// An entry is neither a file nor a folder.
    #[error("it is a link or a special file")]
    Link,
    /// Two entries have one name, ignoring case.
    #[error("the name occurs twice, letter case aside")]
    Duplicate,
    /// The files together are larger than this many bytes.
    #[error("the files pass the limit of {} unpacked", Size(*.0))]
    TooLarge(u64),
    /// There are more than this many files and folders.
    #[error("there are more than the limit of {0} files and folders")]
    TooManyEntries(usize),
    /// There is no `plugin.lua`. The entry, if any, is a file whose name comes close.
    #[error("there is no file named exactly `plugin.lua`")]
    NoPlugin,
    /// One plugin was expected, and there are this many.
    #[error("this is one of {0} plugins")]
    SeveralPlugins(usize),
    /// Reading or writing failed. The entry is the path on disk.
    #[error("{0}")]
    Io(io::Error),
}

impl PackageErrorKind {
    pub(super) fn at(self, entry: &str) -> PackageError {
        PackageError { entry: Some(entry.to_owned()), ..self.into() }
    }

    fn help(&self) -> &'static str {
        match self {
            Self::NotAnArchive => "pack the plugin's folder as a ZIP file",
            Self::Damaged => "download or pack it again",
            Self::Unsupported => "pack it again with Deflate and without a password",
            Self::Escapes => "pack it again from inside that folder",
            Self::BadName | Self::ReservedName => "rename it",
            Self::Link => "put a copy of the file in its place",
            Self::Duplicate => "remove or rename one of the two",
            Self::TooLarge(_) | Self::TooManyEntries(_) => {
                "leave out what the plugin does not need"
            }
            Self::NoPlugin => "every plugin needs one",
            Self::SeveralPlugins(_) => "install them one at a time",
            Self::Io(_) => "check the path, its permissions and the free space",
        }
    }
}

impl PackageError {
    /// The cause.
    pub fn kind(&self) -> &PackageErrorKind {
        &self.kind
    }

    /// The entry at fault, as the archive spells it.
    pub fn entry(&self) -> Option<&str> {
        self.entry.as_deref()
    }

    pub(super) fn io(path: &Path, error: io::Error) -> Self {
        PackageErrorKind::Io(error).at(&path.to_string_lossy())
    }

    pub(super) fn not_an_archive(format: Option<&'static str>) -> Self {
        Self { format, ..PackageErrorKind::NotAnArchive.into() }
    }

    fn cause(&self) -> String {
        match (self.entry(), self.format) {
            (Some(entry), _) => format!("`{}`: {}", printable(entry), self.kind),
            (None, Some(format)) => format!("{}, but {format}", self.kind),
            (None, None) => self.kind.to_string(),
        }
    }
}

impl From<PackageErrorKind> for PackageError {
    fn from(kind: PackageErrorKind) -> Self {
        Self { kind, entry: None, format: None }
    }
}

impl From<PackageError> for Finding {
    fn from(error: PackageError) -> Self {
        Finding::error(Code::new("invalid-package"), error.cause()).with_help(error.kind.help())
    }
}

/// A stranger's name, short enough and safe for a terminal.
pub(crate) fn printable(name: &str) -> String {
    let mut shown = String::new();
    let mut characters = name.chars();
    for character in characters.by_ref().take(200) {
        match character {
            '\\' | '\'' | '"' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown.extend(characters.next().map(|_| '…'));
    shown
}

/// A number of bytes, in MiB where that is exact.
pub(crate) struct Size(pub(crate) u64);

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes.is_multiple_of(1 << 20) => write!(formatter, "{} MiB", bytes >> 20),
            bytes => write!(formatter, "{bytes} bytes"),
        }
    }
}
