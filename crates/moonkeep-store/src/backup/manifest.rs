//! What a backup says about itself.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::transfer::Content;
use crate::entry::stays_inside;
use crate::{Document, Entry};

pub(super) const MANIFEST: Document<Manifest> = Document::new(Entry::file("manifest.json"), 1);

/// The manifest is read whole, so it needs a limit of its own.
pub(super) const MAX_MANIFEST_BYTES: u64 = 128 << 20;

/// The ZIP's folder for the home's files.
pub(super) const HOME: &str = "home/";

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Manifest {
    pub(super) app: String,
    pub(super) app_version: String,
    /// RFC 3339, in UTC.
    pub(super) created: String,
    /// The entries that were backed up, those that did not exist too.
    pub(super) entries: BTreeSet<String>,
    /// By their names relative to the home.
    pub(super) items: BTreeMap<String, Item>,
}

/// A file or folder.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Item {
    /// Unix permissions, where the system has them.
    pub(super) mode: Option<u32>,
    /// None for a folder.
    pub(super) content: Option<Content>,
}

impl Item {
    /// What a new item gets: never less than its owner needs, and no write access for everyone.
    pub(super) fn safe_mode(&self) -> u32 {
        let owners = if self.content.is_some() { 0o600 } else { 0o700 };
        self.mode.unwrap_or(0) & 0o775 | owners
    }
}

impl Manifest {
    pub(super) fn files(&self) -> impl Iterator<Item = (&str, &Content)> {
        self.items.iter().filter_map(|(name, item)| Some((name.as_str(), item.content.as_ref()?)))
    }

    pub(super) fn bytes(&self) -> u64 {
        self.files().fold(0, |sum, (_, content)| sum.saturating_add(content.size))
    }
}

/// Whether a backup can hold `name`, and a terminal show it.
pub(super) fn is_plain_name(name: &str) -> bool {
    name.len() <= 4096 && stays_inside(name) && !name.contains(char::is_control)
}

/// The name of the folder that holds `name`. Empty at the top.
pub(super) fn parent(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(parent, _)| parent)
}
