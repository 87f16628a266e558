//! Encrypting the values in a tree of files again, with a new secret.

mod rewrite;
mod values;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use moonkeep_plugins::disk;
use moonkeep_store::OrganizationKey;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::WalkDir;

use self::rewrite::Rewrite;
use self::values::Rotator;
use crate::codes;
use crate::error::{Error, Refusal, invalid};

/// Four times what a Lua file may have by default.
const MOST_BYTES: u64 = 64 << 20;

/// What [`rotate_secret`] did.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rotation {
    /// The files that were changed, by path.
    pub files: Vec<RotatedFile>,
    /// How many values the new secret opened already. They were left as they are.
    pub already_rotated: usize,
    /// What may hold a value of the old secret, and was left as it is.
    pub findings: Vec<Finding>,
}

/// A file in which values were encrypted again.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RotatedFile {
    /// Its path.
    #[serde(serialize_with = "crate::pass::lossily")]
    pub path: PathBuf,
    /// How many values those are.
    pub values: usize,
}

/// Rewrites every `ENC:` value in the files at and below `paths`, from the secret `from` to the
/// secret `to`. Each keeps its format and its length, and no other byte changes. `.git` is left out.
///
/// A value that `to` opens already stays, so a run that was killed is finished by the next.
///
/// # Errors
/// The secrets are the same, there is no value, a value opens with neither secret, or a file cannot
/// be read or written. No file is then changed.
pub fn rotate_secret(
    paths: &[impl AsRef<Path>],
    from: &OrganizationKey,
    to: &OrganizationKey,
) -> Result<Rotation, Error> {
    let refused = |cause, help| invalid(Finding::error(codes::NOT_ROTATED, cause).with_help(help));
    if from.to_base64().expose() == to.to_base64().expose() {
        return Err(refused("the old and the new secret are the same", "generate a new one"));
    }
    let (mut rotation, mut rewrites) = (Rotation::default(), Vec::new());
    let mut rotator = Rotator::new(from, to);
    for (path, real) in files(paths, &mut rotation.findings)? {
        let old = fs::read(&real).map_err(|cause| Refusal::file("read", &path, cause))?;
        let mut new = old.clone();
        let values = rotator.rotate(&path, &mut new, &mut rotation)?;
        if values > 0 {
            rotation.files.push(RotatedFile { path, values });
            rewrites.push(Rewrite { path: real, old, new });
        }
    }
    if rotation.findings.iter().any(Finding::is_error) {
        return Err(Error::Invalid(rotation.findings));
    }
    if rewrites.is_empty() && rotation.already_rotated == 0 {
        let error = Finding::error(codes::NOT_ROTATED, "there is no encrypted value to rotate");
        rotation.findings.push(error.with_help("name the folders of the plugins' sources"));
        return Err(Error::Invalid(rotation.findings));
    }
    rewrite::all_or_none(&rewrites)?;
    Ok(rotation)
}

/// Each file once: as it is named, and with its links resolved.
fn files(
    paths: &[impl AsRef<Path>],
    findings: &mut Vec<Finding>,
) -> Result<Vec<(PathBuf, PathBuf)>, Refusal> {
    let (mut files, mut seen, mut links) = (Vec::new(), HashSet::new(), Vec::new());
    let mut skip = |path: &Path, cause: &str, help: &str| {
        findings.push(disk::at(path, Finding::warning(codes::NOT_ROTATED, cause).with_help(help)));
    };
    let mut searched = Vec::new();
    for top in paths.iter().map(AsRef::as_ref) {
        let real_top = top.canonicalize().map_err(|cause| Refusal::file("read", top, cause))?;
        let walk = WalkDir::new(top).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| it.file_name() != ".git") {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(top).to_owned();
                Refusal::file("read", &path, error.into())
            })?;
            let (path, is_top) = (entry.path(), entry.depth() == 0);
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if entry.path_is_symlink() && !is_top {
                links.push(entry.into_path());
            } else if !path.is_file() {
                continue;
            } else if extension == "zip" || extension == "mwplugin" {
                skip(path, "the values in an archive are not rotated", "pack it again");
            } else if path.metadata().is_ok_and(|it| it.len() > MOST_BYTES) {
                skip(
                    path,
                    "this file is over 64 MiB, and is not searched",
                    "keep values out of it",
                );
            } else {
                let real = path.canonicalize().map_err(|it| Refusal::file("read", path, it))?;
                files.extend(seen.insert(real.clone()).then(|| (entry.into_path(), real)));
            }
        }
        searched.push(real_top);
    }
    for link in links {
        if link.canonicalize().is_ok_and(|real| !searched.iter().any(|it| real.starts_with(it))) {
            skip(&link, "this link leads elsewhere, and is not followed", "name its target too");
        }
    }
    Ok(files)
}
