//! The hash by which an organization approves a plugin's code.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path};

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// The SHA-256 of a plugin's Lua files and their names, as AI Studio computes it.
///
/// It shows in upper-case hexadecimal, and is empty for a folder without Lua files.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct PluginHash(String);

impl PluginHash {
    /// Hashes every `*.lua` file below `folder`, following links.
    ///
    /// As in AI Studio, files are ordered by their native paths, so a plugin with `lib/a.lua` and
    /// `lib2.lua` has another hash on Windows.
    ///
    /// # Errors
    /// A folder or a Lua file cannot be read. The error names it.
    pub fn of_folder(folder: &Path) -> io::Result<Self> {
        let mut names = Vec::new();
        for entry in WalkDir::new(folder).min_depth(1).follow_links(true) {
            let entry = entry?;
            if entry.file_type().is_file() && is_lua(&entry.file_name().to_string_lossy()) {
                names.push(entry.path().strip_prefix(folder).map_err(io::Error::other)?.to_owned());
            }
        }
        if names.is_empty() {
            return Ok(Self(String::new()));
        }
        names.sort_by_cached_key(|name| name.to_string_lossy().encode_utf16().collect::<Vec<_>>());

        let mut hasher = Sha256::new();
        for name in names {
            let path = folder.join(&name);
            let name = name.to_string_lossy().replace(MAIN_SEPARATOR, "/");
            add_file(&mut hasher, &name, &path).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot hash {}: {error}", path.display()))
            })?;
        }
        Ok(Self(format!("{:X}", hasher.finalize())))
    }

    /// The hash as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `approved` names this hash, in any letter case. Nothing names the empty hash.
    pub fn matches(&self, approved: &str) -> bool {
        !self.0.is_empty() && self.0.eq_ignore_ascii_case(approved.trim())
    }
}

impl fmt::Display for PluginHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// Where the file system ignores case, `require("a")` also loads `a.LUA`.
fn is_lua(name: &str) -> bool {
    let ignores_case = cfg!(any(windows, target_os = "macos"));
    name.ends_with(".lua") || ignores_case && name.to_ascii_lowercase().ends_with(".lua")
}

fn add_file(hasher: &mut Sha256, name: &str, path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    add_with_length(hasher, name.len() as u64, name.as_bytes())?;
    add_with_length(hasher, file.metadata()?.len(), file)
}

fn add_with_length(hasher: &mut Sha256, length: u64, mut content: impl Read) -> io::Result<()> {
    hasher.update(u32::try_from(length).map_err(|_| io::ErrorKind::FileTooLarge)?.to_le_bytes());
    if io::copy(&mut content, hasher)? != length {
        return Err(io::Error::other("it changed while it was read"));
    }
    Ok(())
}
