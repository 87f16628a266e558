//! Replacing the contents of several files, either all of them or none.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::error::Refusal;

/// A file, what it holds, and what it is to hold.
pub(super) struct Rewrite {
    pub(super) path: PathBuf,
    pub(super) old: Vec<u8>,
    pub(super) new: Vec<u8>,
}

/// Writes every draft before the first rename, so that a full disk changes nothing. If a rename
/// fails, the files before it get their old contents back.
pub(super) fn all_or_none(rewrites: &[Rewrite]) -> Result<(), Refusal> {
    let drafts = (rewrites.iter()).map(|it| {
        draft(&it.path, &it.new).map_err(|cause| Refusal::file("write", &it.path, cause))
    });
    let drafts = drafts.collect::<Result<Vec<_>, _>>()?;
    for (position, (rewrite, new)) in rewrites.iter().zip(drafts).enumerate() {
        let Err(failure) = new.persist(&rewrite.path) else { continue };
        for Rewrite { path, old, .. } in &rewrites[..position] {
            let restored = draft(path, old).and_then(|it| Ok(it.persist(path)?));
            restored.map_err(|cause| Refusal::file("undo the change to", path, cause))?;
        }
        return Err(Refusal::file("replace", &rewrite.path, failure.error));
    }
    Ok(())
}

/// A file beside `path` with these bytes and its permissions. Dropping it deletes it.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let metadata = path.metadata()?;
    let mut draft = NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    draft.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt as _, fchown};
        // Only root may give a file away, and for anyone else it is best that it becomes theirs.
        _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_failed_rename_undoes_those_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let [file, in_the_way] = ["a", "b"].map(|name| folder.path().join(name));
        fs::write(&file, "old").unwrap();
        fs::create_dir(&in_the_way).unwrap();
        let rewrite =
            |path: &Path| Rewrite { path: path.into(), old: "old".into(), new: "new".into() };

        let refusal = all_or_none(&[rewrite(&file), rewrite(&in_the_way)]).unwrap_err();
        assert!(refusal.to_string().starts_with("cannot replace"), "{refusal}");
        assert_eq!(fs::read_to_string(&file).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
