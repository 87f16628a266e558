use std::path::Path;
use std::str::FromStr;

use super::InvalidValue;

/// A path that is absolute, or relative to the folder of the plugin that names it.
///
/// A relative path is stored with `/` and cannot climb out with `..`. A host makes it absolute
/// before an app sees it. The empty path means "none".
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PluginPath(String);

impl PluginPath {
    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether no path is given.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a path is given that is absolute neither on Windows nor on Unix. Both count
    /// everywhere, because a plugin is often checked on one system and used on the other.
    pub fn is_relative(&self) -> bool {
        match self.0.as_bytes() {
            [] | [b'/', ..] | [b'\\', b'\\', ..] => false,
            [drive, b':', b'/' | b'\\', ..] => !drive.is_ascii_alphabetic(),
            _ => true,
        }
    }
}

impl FromStr for PluginPath {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let written = Self(if text.trim().is_empty() { String::new() } else { text.to_owned() });
        if !written.is_relative() {
            return Ok(written);
        }
        let relative = text.replace('\\', "/");
        // On Windows, joining `/a` or `C:a` to a folder would replace that folder.
        let is_rooted = matches!(relative.as_bytes(), [b'/', ..] | [_, b':', ..]);
        if is_rooted || relative.split('/').any(|part| part == "..") {
            return Err(InvalidValue::expected("an absolute path, or a relative one without `..`"));
        }
        Ok(Self(relative))
    }
}

impl AsRef<Path> for PluginPath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}
