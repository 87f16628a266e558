//! Writing the archive that a server hands out.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use crate::Package;

/// What is added to an archive's name or address to get that of its signature.
pub const SIGNATURE_SUFFIX: &str = ".minisig";

/// Where the signature of `archive` lies.
pub fn signature_path(archive: &Path) -> PathBuf {
    archive.with_added_extension(&SIGNATURE_SUFFIX[1..])
}

/// Whether `line` is the Base64 of a secret key of minisign.
pub fn is_secret_key(line: &str) -> bool {
    const LENGTH: usize = 212;
    line.len() == LENGTH && line.starts_with("RW") && matches!(line.get(3..5), Some("TY" | "AA"))
}

/// The name of a file in `package` that holds a secret key, which a server must never hand out.
pub fn secret_key_in(package: &Package) -> Option<&str> {
    const MOST_BYTES: usize = 4096;
    let holds_key = |content: &[u8]| {
        let text = moonkeep_value::decode_text(content).unwrap_or_default();
        text.lines().map(str::trim).any(is_secret_key)
    };
    let mut small = package.files().filter(|(_, content)| content.len() <= MOST_BYTES);
    small.find(|(_, content)| holds_key(content)).map(|(name, _)| name)
}

/// Leaves out of the package of `source` what earlier packing has put there: `archive` itself, any
/// file called `served_name`, and the signatures of those.
pub fn without_earlier_archives(
    package: Package,
    source: &Path,
    archive: &Path,
    served_name: &str,
) -> Package {
    let own = name_within(source, archive);
    let is_earlier = |name: &&str| {
        let name = name.strip_suffix(SIGNATURE_SUFFIX).unwrap_or(name);
        Path::new(name).ends_with(served_name) || Some(name) == own.as_deref()
    };
    let names = package.files().map(|(name, _)| name).filter(is_earlier);
    let earlier: Vec<String> = names.map(str::to_owned).chain(own.clone()).collect();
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
