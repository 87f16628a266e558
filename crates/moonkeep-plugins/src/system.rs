//! The system folder: where it is, and whether only administrators can write it.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use moonkeep_value::{Code, Finding, Location};

/// The folder that holds the system plugins of `app`. It depends on no environment variable, since
/// the user controls those.
pub(crate) fn folder_of(app: &str) -> PathBuf {
    administrators_folder().join(app).join("plugins")
}

#[cfg(not(windows))]
fn administrators_folder() -> PathBuf {
    if cfg!(target_os = "macos") { "/Library/Application Support" } else { "/etc" }.into()
}

/// `%ProgramFiles%` as the machine's registry has it, which is the same for 32-bit programs.
#[cfg(windows)]
fn administrators_folder() -> PathBuf {
    let key = windows_registry::LOCAL_MACHINE.open(r"SOFTWARE\Microsoft\Windows\CurrentVersion");
    let folder = key.and_then(|key| {
        key.get_string("ProgramW6432Dir").or_else(|_| key.get_string("ProgramFilesDir"))
    });
    folder.unwrap_or_else(|_| r"C:\Program Files".to_owned()).into()
}

/// An error if someone who is no administrator can change the file or folder at `path`.
pub(crate) fn check_entry(path: &Path, metadata: &Metadata) -> Option<Finding> {
    Some(refusal(path, exposure(metadata, false)?))
}

/// Like [`check_entry`], and also for every folder and link that leads to `path`.
pub(crate) fn check_path(path: &Path) -> Option<Finding> {
    // This also fails for links that lead in a circle, so the loop below has an end.
    let real = path.canonicalize().ok()?;
    let mut pending = vec![(real, false), (path.to_owned(), false)];
    while let Some((path, is_above)) = pending.pop() {
        for (height, part) in path.ancestors().enumerate() {
            let Ok(metadata) = fs::symlink_metadata(part) else { continue };
            let is_above = is_above || height > 0;
            if let Some(cause) = exposure(&metadata, is_above) {
                return Some(refusal(part, cause));
            }
            if let (Ok(target), Some(parent)) = (fs::read_link(part), part.parent()) {
                pending.push((parent.canonicalize().unwrap_or_default().join(target), is_above));
            }
        }
    }
    None
}

fn refusal(path: &Path, cause: &str) -> Finding {
    let message = format!("this is refused, because {cause} and it is for administrators alone");
    Finding::error(Code::new("unsafe-system-folder"), message)
        .with_help("make root its owner, and take write permission from its group and others")
        .located(Location::file(path.display().to_string()))
}

/// `is_above` is set for a folder that only leads to what is protected.
#[cfg(unix)]
fn exposure(metadata: &Metadata, is_above: bool) -> Option<&'static str> {
    use std::os::unix::fs::MetadataExt as _;
    use std::sync::LazyLock;

    const ROOT: u32 = 0;
    const STICKY: u32 = 0o1000;
    // Whoever owns the program could as well change the program.
    static PROGRAM_OWNER: LazyLock<Option<u32>> =
        LazyLock::new(|| Some(std::env::current_exe().ok()?.metadata().ok()?.uid()));

    if metadata.uid() != ROOT && Some(metadata.uid()) != *PROGRAM_OWNER {
        return Some("an ordinary user owns it");
    }
    // A link's own mode means nothing, and in a sticky folder only an entry's owner can replace it.
    if metadata.is_symlink() || (is_above && metadata.mode() & STICKY != 0) {
        return None;
    }
    match metadata.mode() {
        mode if mode & 0o002 != 0 => Some("anyone can write it"),
        mode if mode & 0o020 != 0 && metadata.gid() != ROOT => Some("its group can write it"),
        _ => None,
    }
}

/// Here the folder's place protects it: what lies in `%ProgramFiles%` inherits its access rules.
#[cfg(not(unix))]
fn exposure(_metadata: &Metadata, _is_above: bool) -> Option<&'static str> {
    None
}
