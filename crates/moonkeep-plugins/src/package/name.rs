//! The paths inside a package: relative, with `/`, and without `.` or `..`.

use super::PackageErrorKind;
use crate::layout;

/// What macOS allows for a whole path, the least of the platforms.
pub(super) const MAX_PATH_BYTES: usize = 1024;
const MAX_SEGMENT_BYTES: usize = 255;

pub(super) const SEPARATORS: [char; 2] = ['/', '\\'];

/// The path that an entry's name stands for. It is empty for the top folder.
pub(super) fn normalize(name: &str) -> Result<String, PackageErrorKind> {
    let segments: Vec<_> = name.split(SEPARATORS).filter(|it| !matches!(*it, "" | ".")).collect();
    let path = segments.join("/");
    let has_drive = path.chars().nth(1) == Some(':');
    if name.starts_with(SEPARATORS) || has_drive || segments.contains(&"..") {
        return Err(PackageErrorKind::Escapes);
    }
    let is_bad = |segment: &&str| {
        // macOS keeps a folder's icon in a file with a carriage return in its name.
        let is_unprintable = segment.contains(char::is_control) && !layout::is_litter(segment);
        is_unprintable || segment.trim().is_empty() || segment.len() > MAX_SEGMENT_BYTES
    };
    if name.is_empty() || path.len() > MAX_PATH_BYTES || segments.iter().any(is_bad) {
        return Err(PackageErrorKind::BadName);
    }
    Ok(path)
}

/// Whether Windows would refuse the path, change it, or take it for a device or a stream.
pub(super) fn is_reserved_on_windows(path: &str) -> bool {
    path.split('/').any(|segment| {
        let stem = segment.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
        let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
        matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL")
            || port.is_some_and(|it| it.chars().count() == 1 && "123456789¹²³".contains(it))
            || segment.contains(['<', '>', ':', '"', '|', '?', '*'])
            || segment.ends_with(['.', ' '])
    })
}

/// The folder and the last name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}
