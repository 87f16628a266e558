//! Writing the archive that a server hands out.

use std::io::{self, Write as _};
use std::path::Path;

use crate::Package;

/// Leaves out of the package of `source` what earlier packing has put there: `archive` itself, and
/// any file called `served_name`.
pub fn without_earlier_archives(
    package: Package,
    source: &Path,
    archive: &Path,
    served_name: &str,
) -> Package {
    let earlier: Vec<String> = (package.files().map(|(name, _)| name.to_owned()))
        .filter(|name| Path::new(name).ends_with(served_name))
        .chain(name_within(source, archive))
        .collect();
    earlier.iter().fold(package, |package, name| package.without_file(name))
}

/// The name that `file` has in a package of `folder`, if it lies in there.
fn name_within(folder: &Path, file: &Path) -> Option<String> {
    let file = std::path::absolute(file).ok()?;
    let real = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
    let inside = real.strip_prefix(folder.canonicalize().ok()?).ok()?;
    Some(inside.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Writes a file in one step. A server may be handing it out, so it must never be seen half written.
pub fn publish(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    // Made like any other file, since a temporary one could be read by its owner alone.
    let mut draft = tempfile::Builder::new().make_in(folder, |it| std::fs::File::create_new(it))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
