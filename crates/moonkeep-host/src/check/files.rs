//! How the files that two sets of plugins ship differ. A configuration's own Lua is left out, since
//! its effect is in the changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io;
use std::path::MAIN_SEPARATOR;
use std::sync::Arc;

use moonkeep_plugins::ENTRY_FILE;
use moonkeep_value::{Finding, Severity};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::catalog::CONFIGURATION;
use crate::codes;
use crate::pass::Candidate;

/// Of one plugin, further files are only counted.
const MOST_NAMED: usize = 50;

/// A note for each file that comes, changes or goes, and for each plugin other than a configuration
/// that comes or goes as a whole.
pub(super) fn differences(old: &[Arc<Candidate>], new: &[Arc<Candidate>]) -> Vec<Finding> {
    let mut before: HashMap<_, _> =
        old.iter().rev().filter_map(|it| Some((it.claimed_id?, it))).collect();
    let mut notes = Vec::new();
    for plugin in new {
        match plugin.claimed_id.and_then(|id| before.remove(&id)) {
            Some(earlier) if earlier.files != plugin.files => {
                notes.extend(of_files(earlier, plugin))
            }
            Some(_) => {}
            None => notes.extend(of_whole(plugin, "is new")),
        }
    }
    let gone = old.iter().filter(|it| it.claimed_id.is_some_and(|id| before.contains_key(&id)));
    notes.extend(gone.filter_map(|plugin| of_whole(plugin, "is gone")));
    notes
}

fn of_whole(plugin: &Candidate, fate: &str) -> Option<Finding> {
    let manifest =
        plugin.manifest.as_ref().filter(|it| it.plugin_type.as_str() != CONFIGURATION)?;
    Some(note(format!("the {} plugin {:?} {fate}", manifest.plugin_type, manifest.name.as_str())))
}

fn of_files(old: &Candidate, new: &Candidate) -> Vec<Finding> {
    let Some(manifest) = &new.manifest else { return Vec::new() };
    let (owner, has_lua) = (manifest.name.as_str(), manifest.plugin_type.as_str() != CONFIGURATION);
    let [old, new] = [old, new].map(|plugin| hashes(plugin, has_lua));
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let mut changes = names.into_iter().filter_map(|name| {
        let fate = match (old.get(name), new.get(name)) {
            (None, _) => "is new",
            (_, None) => "is gone",
            (Some(Some(old)), Some(Some(new))) if old == new => return None,
            (Some(Some(_)), Some(Some(_))) => "changes",
            _ => "cannot be read, and may change",
        };
        Some(format!("the file {name:?} of {owner:?} {fate}"))
    });
    let mut notes = Vec::from_iter(changes.by_ref().take(MOST_NAMED).map(note));
    let items = Vec::from_iter(changes);
    if !items.is_empty() {
        let mut rest = note(format!("{} more files of {owner:?} differ", items.len()));
        rest.items = items;
        notes.push(rest);
    }
    notes
}

/// The hash of each file of the plugin that can be read. Hidden files are not shipped, and a plugin
/// inside it is compared by itself.
fn hashes(plugin: &Candidate, with_lua: bool) -> BTreeMap<String, Option<[u8; 32]>> {
    let is_own = |entry: &DirEntry| {
        !entry.file_name().to_string_lossy().starts_with('.')
            && !entry.path().join(ENTRY_FILE).is_file()
    };
    let entries =
        WalkDir::new(&plugin.files).min_depth(1).into_iter().filter_entry(is_own).flatten();
    let files = entries.filter(|it| {
        it.path().is_file() && (with_lua || it.path().extension().is_none_or(|it| it != "lua"))
    });
    let hash = |file: &DirEntry| {
        let mut hasher = Sha256::new();
        io::copy(&mut File::open(file.path()).ok()?, &mut hasher).ok()?;
        Some(hasher.finalize().into())
    };
    let name = |file: &DirEntry| {
        Some(
            file.path()
                .strip_prefix(&plugin.files)
                .ok()?
                .to_string_lossy()
                .replace(MAIN_SEPARATOR, "/"),
        )
    };
    files.filter_map(|file| Some((name(&file)?, hash(&file)))).collect()
}

fn note(message: String) -> Finding {
    Finding::new(Severity::Note, codes::CHANGED_FILE, message)
}
