//! The names that have a meaning in a tree of plugins.

/// The file that makes a folder a plugin.
pub const ENTRY_FILE: &str = "plugin.lua";

/// Whether a folder of this name belongs to an installation by AI Studio that is under way or was
/// cut short. Both programs may use one tree.
pub(crate) fn is_leftover(name: &str) -> bool {
    name.contains(".staging-")
        || name.contains(".backup-")
        || matches!(name, ".plugin-staging" | ".plugin-install-backups")
}

/// Whether a file manager, an editor or Git put this file or folder there, and not the author.
/// Archives leave it out.
#[doc(hidden)]
pub fn is_litter(name: &str) -> bool {
    matches!(name, "__MACOSX" | ".git" | ".DS_Store" | "Thumbs.db" | "desktop.ini" | "Icon\r")
        || matches!(name, ".luarc.json" | ".definitions.luacats")
        || name.starts_with("._")
        || name.starts_with(".#")
}

/// Whether a file of this name was probably meant to be the [`ENTRY_FILE`].
pub(crate) fn resembles_entry_file(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    name.split_once('.').is_some_and(|(stem, extension)| {
        matches!(stem, "plugin" | "plugins")
            && matches!(extension, "lua" | "txt" | "lua.txt" | "lua.rtf" | "lua.lua")
    })
}
