//! Plugins that arrive as a package, and are loaded from a copy.

use std::path::{Path, PathBuf};

use moonkeep_value::{Code, Finding, Location};
use tempfile::TempDir;

use crate::{Authority, ENTRY_FILE, Package, PackageLimits, Root};

/// Copies a package, which came from `source`, to a temporary folder. Nobody is ever shown that.
pub fn copy(package: &Package, source: &Path) -> Result<TempDir, Box<Finding>> {
    let folder = TempDir::with_prefix("moonkeep-").map_err(|error| {
        let message = format!("there is no room to unpack this: {}", error.kind());
        let help = "point `TMPDIR` or `TEMP` to a folder that can be written";
        at(source, Finding::error(Code::new("no-plugin"), message).with_help(help))
    })?;
    package.write_to(folder.path()).map_err(|error| at(source, error))?;
    Ok(folder)
}

/// A root of deployed plugins at `path`, named after the `source` that it holds or is.
pub fn deployed_root(source: &Path, path: &Path) -> Root {
    Root::new(source.display().to_string(), path, Authority::Deployed).shown_as(source)
}

/// People name a plugin by its `plugin.lua` as readily as by its folder.
pub fn folder_of_entry_file(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if path.ends_with(ENTRY_FILE) && path.is_file() => {
            if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
        }
        _ => path,
    }
}

/// Reads the folder or the archive at `path`.
pub fn read(path: &Path, limits: PackageLimits) -> Result<Package, Box<Finding>> {
    Ok(Package::read(path, limits).map_err(|error| at(path, error))?)
}

/// The only plugin in a folder or an archive, and the path to show for it.
pub fn read_single(path: &Path, limits: PackageLimits) -> Result<(Package, PathBuf), Box<Finding>> {
    let package = read(path, limits)?;
    let mut shown = path.to_owned();
    shown.extend(package.plugins().take(1).flat_map(|folder| folder.split_terminator('/')));
    Ok((package.into_single_plugin().map_err(|error| at(path, error))?, shown))
}

/// The warnings about a package that came from `source`.
pub fn warnings(package: &Package, source: &Path) -> Vec<Finding> {
    package.warnings().iter().map(|warning| at(source, warning.clone())).collect()
}

/// Makes a finding about the folder or archive `source` as a whole.
pub fn at(source: &Path, finding: impl Into<Finding>) -> Finding {
    finding.into().located(Location::file(source.display().to_string()))
}
