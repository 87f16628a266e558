//! Tells "not there" from "cannot tell", since only the first may withdraw anything.

use std::io;
use std::path::Path;

/// Whether `error`, met on opening `path`, proves that nothing is there. A dangling link anywhere on
/// the path proves nothing: it is what a share that is not mounted looks like.
pub(crate) fn is_absent(path: &Path, error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
        && !path.ancestors().any(|part| part.is_symlink() && !part.exists())
}
