//! `ctx.fs`: the plugin's sandbox and artifacts, and for reading its own and the granted folders.

mod folder;
mod quota;

use std::path::{Path, PathBuf};

use moonkeep_runtime::ByteString;
use serde::Deserialize;

pub(super) use self::folder::Folder;
pub(crate) use self::quota::Measurement;
pub(super) use self::quota::{Usage, remove_tree};
use super::encoding::Encoding;
use super::limits::size;
use super::{Error, MOST_ATTACHED_BYTES, Refusal, Result, Running, lock};
use crate::Permission;
use crate::text::listed;

const MOST_ATTACHMENTS: usize = 16;

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FileEncoding {
    #[default]
    #[serde(rename = "utf-8", alias = "utf8", alias = "UTF-8")]
    Utf8,
    Latin1,
    Base64,
    Hex,
}

pub(super) fn read_file(
    call: &Running,
    path: String,
    encoding: Option<FileEncoding>,
) -> Result<String> {
    let ByteString(content) = read_buffer(call, path.clone())?;
    match encoding.unwrap_or_default() {
        FileEncoding::Utf8 => moonkeep_value::decode_text(&content).map(Into::into).map_err(|it| {
            Error::cannot("read", path, format!("{it}, name its encoding, or use `readBuffer`"))
        }),
        FileEncoding::Latin1 => Ok(content.into_iter().map(char::from).collect()),
        FileEncoding::Base64 => Ok(Encoding::Base64.encode(&content)),
        FileEncoding::Hex => Ok(Encoding::Hex.encode(&content)),
    }
}

pub(super) fn read_buffer(call: &Running, path: String) -> Result<ByteString> {
    let (folder, relative) = find(call, &path)?.ok_or_else(|| not_found(call, &path))?;
    folder.read(&relative, call.context.limits.read_bytes).map(ByteString)
}

pub(super) fn exists(call: &Running, path: String) -> Result<bool> {
    Ok(find(call, &path)?.is_some())
}

pub(super) fn write_file(call: &Running, path: String, content: ByteString) -> Result<PathBuf> {
    let (folder, relative) = writable(call, &path)?;
    write(call, &folder, &relative, &content.0)
}

pub(super) fn save_artifact(call: &Running, name: String, content: ByteString) -> Result<PathBuf> {
    write(call, &call.data().artifacts_folder(), Path::new(artifact_name(&name)?), &content.0)
}

pub(super) fn delete_file(call: &Running, path: String) -> Result<bool> {
    let (folder, relative) = writable(call, &path)?;
    folder.delete(&relative)
}

pub(super) fn list_sandbox_files(call: &Running, folder: Option<String>) -> Result<Vec<String>> {
    let (sandbox, path) = (call.data().sandbox(), folder.unwrap_or_default());
    sandbox.list(&sandbox.relative(Path::new(&path)).ok_or_else(|| outside(&path, [&sandbox]))?)
}

pub(super) fn list_files(call: &Running, path: String) -> Result<Vec<String>> {
    let (folder, relative) = find(call, &path)?.ok_or_else(|| not_found(call, &path))?;
    folder.list(&relative)
}

pub(super) fn read_dirs(call: &Running) -> Result<Vec<PathBuf>> {
    Ok(granted_folders(call))
}

/// Puts an artifact into the result. With `content`, it is saved first.
pub(super) fn attach(call: &Running, name: String, content: Option<ByteString>) -> Result<()> {
    let name = artifact_name(&name)?.to_owned();
    if let Some(content) = content {
        save_artifact(call, name.clone(), content)?;
    }
    let artifact = call.data().artifact(&name);
    let missing = || Error::new(format!("no artifact is {name:?}; save it, or give its content"));
    let mut attached = lock(&call.attached);
    let others =
        attached.iter().filter(|it| **it != name).filter_map(|it| call.data().artifact(it));
    let sizes = Vec::from_iter(others.chain([artifact.ok_or_else(missing)?]).map(|it| it.size));
    let remedy = "make it smaller, or leave it a plain artifact";
    if sizes.len() > MOST_ATTACHMENTS {
        return Err(Error::limit("attachments", MOST_ATTACHMENTS, "attach fewer"));
    } else if sizes.iter().sum::<u64>() > MOST_ATTACHED_BYTES {
        return Err(Error::limit("attachments", size(MOST_ATTACHED_BYTES), remedy));
    }
    attached.insert(name.clone());
    lock(&call.artifact_names).insert(name);
    Ok(())
}

pub(super) fn list_artifact_files(call: &Running) -> Result<Vec<String>> {
    call.data().artifacts_folder().list(Path::new(""))
}

pub(super) fn sandbox_dir(call: &Running) -> Result<PathBuf> {
    call.data().sandbox().create().map(Path::to_owned)
}

pub(super) fn artifacts_dir(call: &Running) -> Result<PathBuf> {
    call.data().artifacts_folder().create().map(Path::to_owned)
}

/// The last part of `path`, with either kind of slash on every system.
pub(super) fn artifact_name(path: &str) -> Result<&str> {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    if Path::new(name).file_name().is_none_or(|it| it != name) || name.contains(char::is_control) {
        return Err(Error::new(format!("{path:?} ends in no file name, such as \"report.csv\"")));
    }
    Ok(name)
}

/// The first readable folder that has something at `path`, and the path inside it.
pub(super) fn find(call: &Running, path: &str) -> Result<Option<(Folder, PathBuf)>> {
    let (context, data) = (&call.context, call.data());
    let own = [data.sandbox(), data.artifacts_folder(), Folder::new(context.plugin_folder.clone())];
    let granted = granted_folders(call).into_iter().map(|it| (Folder::new(it), false));
    let folders = Vec::from_iter(own.map(|it| (it, true)).into_iter().chain(granted));

    let home = real_path(context.home.root());
    let mut is_inside_any = false;
    for (folder, is_own) in &folders {
        let Some(relative) = folder.relative(Path::new(path)) else { continue };
        is_inside_any = true;
        let (found, base) = (folder.resolve(&relative)?, real_path(folder.path()));
        let real = found.clone().unwrap_or_else(|| base.join(&relative));
        // The home holds secrets and the files of other plugins.
        let is_own_part_of_home = *is_own && !home.starts_with(base);
        if real.starts_with(&home) && !is_own_part_of_home {
            let message = format!("{path:?} lies in the app's home, which no tool may read");
            return Err(Error::refused(Refusal::Path, message));
        }
        if found.is_some() {
            return Ok(Some((folder.clone(), relative)));
        }
    }
    let working = working_directory(call).and_then(|it| Folder::new(it).relative(Path::new(path)));
    match working {
        _ if is_inside_any => Ok(None),
        Some(_) if folders.iter().all(|(_, is_own)| *is_own) => {
            Err(Error::missing(Permission::Workdir))
        }
        _ => Err(outside(path, folders.iter().map(|(folder, _)| folder))),
    }
}

/// What `workdir` and `read` open, in the order in which a relative path is looked for.
pub(super) fn granted_folders(call: &Running) -> Vec<PathBuf> {
    let working = working_directory(call).filter(|_| call.has(&Permission::Workdir));
    let named = call.context.permissions.iter().filter_map(|permission| match permission {
        Permission::Read(Some(folder)) => folder.resolve().filter(|it| can_be_granted(call, it)),
        _ => None,
    });
    working.into_iter().chain(named).collect()
}

fn working_directory(call: &Running) -> Option<PathBuf> {
    call.context.working_directory.clone().filter(|it| can_be_granted(call, it))
}

/// Some clients start a server in the root of the file system, which nobody means to grant, and
/// where `/proc` shows this process's environment.
fn can_be_granted(call: &Running, folder: &Path) -> bool {
    let real = real_path(folder);
    real.parent().is_some() && !real.starts_with(real_path(call.context.home.root()))
}

/// `path` with its links resolved, if it exists.
pub(super) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub(super) fn not_found(call: &Running, path: &str) -> Error {
    let granted = granted_folders(call);
    let rest = if !granted.is_empty() {
        format!(", the plugin's folder or {}", listed(granted.iter().map(|it| it.display())))
    } else if call.has(&Permission::Workdir) {
        " or the plugin's folder; for `workdir`, start the app in the folder with the files".into()
    } else {
        " or the plugin's folder; other folders need the permission `workdir` or `read`".into()
    };
    Error::new(format!("there is no {path:?} in the sandbox, the artifacts{rest}"))
}

/// A relative path is in the sandbox. An absolute one may also be among the artifacts.
fn writable(call: &Running, path: &str) -> Result<(Folder, PathBuf)> {
    let folders = [call.data().sandbox(), call.data().artifacts_folder()];
    let inside = |folder: &Folder| folder.relative(Path::new(path)).map(|it| (folder.clone(), it));
    folders.iter().find_map(inside).ok_or_else(|| outside(path, &folders))
}

fn write(call: &Running, folder: &Folder, relative: &Path, content: &[u8]) -> Result<PathBuf> {
    let is_new = |part: &&Path| part.file_name().is_some() && !folder.path().join(part).exists();
    let count = relative.ancestors().take_while(is_new).count() as u64;
    let freed = folder.file_size(relative).unwrap_or(0);
    quota::reserve(call, Usage { bytes: content.len() as u64, count }, freed)?;
    folder.write(relative, content)?;
    if folder.path() == call.data().artifacts_folder().path() && relative.iter().count() == 1 {
        lock(&call.artifact_names).insert(relative.to_string_lossy().into_owned());
    }
    Ok(folder.path().join(relative))
}

fn outside<'a>(path: &str, allowed: impl IntoIterator<Item = &'a Folder>) -> Error {
    let allowed = listed(allowed.into_iter().map(|it| it.path().display()));
    let message = format!("{path:?} leads out of the plugin's folders; stay inside {allowed}");
    Error::refused(Refusal::Path, message)
}
