//! Plugins that arrive as a package, and are loaded from a copy.

use std::path::{Path, PathBuf};

use moonkeep_plugins::{Authority, ENTRY_FILE, Package, PackageError, Root};
use moonkeep_value::{Finding, Location};
use tempfile::TempDir;

use crate::codes;
use crate::error::Error;
use crate::pass::Loader;

/// Copies a package, which came from `source`, to a temporary folder. Nobody is ever shown that.
pub(crate) fn copy(package: &Package, source: &Path) -> Result<TempDir, Box<Finding>> {
    let folder = TempDir::with_prefix("moonkeep-").map_err(|error| {
        let message = format!("there is no room to unpack this: {}", error.kind());
        let help = "point `TMPDIR` or `TEMP` to a folder that can be written";
        at(source, Finding::error(codes::NO_PLUGIN, message).with_help(help))
    })?;
    package.write_to(folder.path()).map_err(|error| at(source, error))?;
    Ok(folder)
}

/// A root of deployed plugins at `path`, named after the `source` that it holds or is.
pub(crate) fn deployed_root(source: &Path, path: &Path) -> Root {
    Root::new(source.display().to_string(), path, Authority::Deployed).shown_as(source)
}

/// People name a plugin by its `plugin.lua` as readily as by its folder.
pub(crate) fn folder_of_entry_file(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if path.ends_with(ENTRY_FILE) && path.is_file() => {
            if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
        }
        _ => path,
    }
}

/// The only plugin in a folder or an archive, and the path to show for it.
pub(crate) fn read_single(loader: &Loader, path: &Path) -> Result<(Package, PathBuf), Error> {
    let package = Package::read(path, loader.package_limits).map_err(refused(path))?;
    let mut shown = path.to_owned();
    shown.extend(package.plugins().take(1).flat_map(|folder| folder.split_terminator('/')));
    Ok((package.into_single_plugin().map_err(refused(path))?, shown))
}

pub(crate) fn warnings(package: &Package, source: &Path) -> Vec<Finding> {
    package.warnings().iter().map(|warning| at(source, warning.clone())).collect()
}

pub(crate) fn refused(source: &Path) -> impl Fn(PackageError) -> Error {
    |error| Error::Invalid(vec![at(source, error)])
}

pub(crate) fn at(source: &Path, finding: impl Into<Finding>) -> Finding {
    finding.into().located(Location::file(source.display().to_string()))
}
