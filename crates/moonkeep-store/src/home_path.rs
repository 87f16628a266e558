//! Paths that stay right when the home moves.

use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::entry::stays_inside;
use crate::error::Context;
use crate::home::join;
use crate::{Error, ErrorKind, Home};

/// A path as it is stored: relative with `/` inside the home, absolute anywhere else.
///
/// It goes in and comes out absolute, so no code ever handles the relative form.
///
/// ```
/// use moonkeep_store::{Home, HomePath};
///
/// let (old, new) = (Home::new("/home/ada/notes", []), Home::new("/Users/ada/notes", []));
/// let path = HomePath::new(&old, old.root().join("icons").join("a.svg"))?;
/// assert_eq!(serde_json::to_string(&path)?, r#""icons/a.svg""#);
/// assert_eq!(path.resolve(&new)?, new.root().join("icons").join("a.svg"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[schemars(inline, description = "A path: relative with `/` inside the home, otherwise absolute.")]
pub struct HomePath(String);

impl HomePath {
    /// The stored form of `path`. A relative `path` starts at the working directory.
    ///
    /// # Errors
    /// `path` is empty or is not Unicode.
    pub fn new(home: &Home, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = std::path::absolute(&path).cannot("resolve", path.as_ref())?;
        let inside = |root: &Path| with_slashes(path.strip_prefix(root).ok()?);
        inside(home.root())
            .or_else(|| inside(&home.root().canonicalize().ok()?))
            .filter(|name| stays_inside(name))
            .or_else(|| path.to_str().map(str::to_owned))
            .map(Self)
            .ok_or_else(|| {
                let message = format!("{path:?} cannot be stored, because it is not Unicode");
                Error::new(ErrorKind::InvalidPath, message, "rename it")
            })
    }

    /// The absolute path, for where the home is now.
    ///
    /// # Errors
    /// The path is absolute on another kind of system only, or was edited to lead out of the home.
    pub fn resolve(&self, home: &Home) -> Result<PathBuf, Error> {
        let name = self.0.replace('\\', "/");
        if Path::new(&self.0).is_absolute() {
            Ok(PathBuf::from(&self.0))
        } else if stays_inside(&name) {
            Ok(join(home.root(), &name))
        } else {
            let message = format!("{:?} is neither in the home nor a path of this system", self.0);
            Err(Error::new(ErrorKind::InvalidPath, message, "choose the file again"))
        }
    }
}

/// A relative path of plain Unicode names, joined with `/`.
pub(crate) fn with_slashes(path: &Path) -> Option<String> {
    let names = path.components().map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}
