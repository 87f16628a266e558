//! Plugins and packages on disk, as a host handles them.

mod new_files;
mod pack;
mod unpack;

use std::path::Path;

use moonkeep_contract::Found;

pub use self::new_files::NewFiles;
pub use self::pack::{
    SIGNATURE_SUFFIX, is_secret_key, publish, secret_key_in, signature_path,
    without_earlier_archives,
};
pub use self::unpack::{
    at, copy, deployed_root, folder_of_entry_file, read, read_single, warnings,
};
use crate::Manifest;

const LONGEST_SLUG: usize = 80;

/// What lies at `relative` in `folder`, for a [`Reader`](moonkeep_contract::Reader).
pub fn look_up(folder: &Path, relative: &str) -> Found {
    let (Ok(folder), Ok(target)) = (folder.canonicalize(), folder.join(relative).canonicalize())
    else {
        return Found::Nothing;
    };
    match target.metadata() {
        _ if !target.starts_with(folder) => Found::Outside,
        Ok(metadata) if metadata.is_dir() => Found::Folder,
        Ok(metadata) => Found::File(metadata.len()),
        Err(_) => Found::Nothing,
    }
}

/// `<type>s/<name>-<ID>`, where AI Studio would put the plugin.
pub fn new_folder(manifest: &Manifest) -> String {
    let (kind, id) =
        (slug(manifest.plugin_type.as_str()), manifest.id.to_string().replace('-', ""));
    match slug(manifest.name.as_str()) {
        name if name.is_empty() => format!("{kind}s/{id}"),
        name => format!("{kind}s/{name}-{id}"),
    }
}

fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    slug[..slug.floor_char_boundary(LONGEST_SLUG)].trim_end_matches('-').to_owned()
}
