//! The plugins that could not be stopped, so that nobody waits for them a second time.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use moonkeep_plugins::ENTRY_FILE;
use moonkeep_runtime::{ErrorKind, Limits, Modules};
use moonkeep_value::{Finding, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Beyond this many, the oldest are forgotten.
const MOST_HANGS: usize = 256;

/// Plugins that could not be stopped while they loaded. They are not run again as they are.
#[derive(Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename = "HungPlugins")]
pub(crate) struct HangList {
    /// Oldest first.
    pub(crate) hangs: Vec<Hang>,
}

/// One run that was given up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hang {
    /// The SHA-256 of the text of each file that it had loaded, by the file's name.
    sources: BTreeMap<String, String>,
    /// Its time limit.
    milliseconds: u64,
    /// Its memory limit, in bytes.
    memory: u64,
}

/// What a loader and its clones know of hangs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Hangs(Arc<Mutex<Known>>);

#[derive(Debug, Default)]
struct Known {
    /// What the home held when it was last read.
    stored: Vec<Hang>,
    /// What this process has met and not yet stored.
    unsaved: Vec<Hang>,
}

impl Hangs {
    /// Whether the plugin in `folder` has hung with these sources, under limits that were no tighter.
    pub(super) fn has_hung(&self, folder: &Path, entry: &Source, limits: &Limits) -> bool {
        let known = self.known();
        let mut hangs = known.stored.iter().chain(&known.unsaved).peekable();
        if hangs.peek().is_none() {
            return false;
        }
        let (entry_hash, now) = (hash(entry), Hang::new(&[], limits));
        let modules = Modules::folder(folder);
        let is_unchanged = |(file, earlier): (&String, &String)| {
            let name = file.strip_suffix(".lua").unwrap_or(file);
            modules.read(name, limits).is_ok_and(|source| hash(&source) == *earlier)
        };
        hangs.any(|hang| {
            hang.sources.get(ENTRY_FILE) == Some(&entry_hash)
                && hang.milliseconds >= now.milliseconds
                && hang.memory >= now.memory
                && hang.sources.iter().all(is_unchanged)
        })
    }

    pub(super) fn remember(&self, sources: &[Source], limits: &Limits) {
        self.known().unsaved.push(Hang::new(sources, limits));
    }

    /// Takes what the home holds now, in place of what it held before.
    pub(crate) fn set_stored(&self, list: HangList) {
        self.known().stored = list.hangs;
    }

    pub(crate) fn forget(&self) {
        *self.known() = Known::default();
    }

    /// Hands the hangs that are not yet stored to `save`, if there are any. If that fails, they
    /// stay known in this process.
    pub(crate) fn save<E>(&self, save: impl FnOnce(&[Hang]) -> Result<(), E>) -> Result<(), E> {
        let Known { stored, unsaved } = &mut *self.known();
        if !unsaved.is_empty() {
            save(unsaved)?;
            stored.append(unsaved);
        }
        Ok(())
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HangList {
    pub(crate) fn add(&mut self, new: &[Hang]) {
        self.hangs.retain(|hang| !new.contains(hang));
        self.hangs.extend_from_slice(new);
        self.hangs.drain(..self.hangs.len().saturating_sub(MOST_HANGS));
    }
}

impl Hang {
    fn new(sources: &[Source], limits: &Limits) -> Self {
        let time = limits.time().min(limits.total_time());
        Self {
            sources: sources.iter().map(|it| (it.name().to_owned(), hash(it))).collect(),
            milliseconds: time.as_millis().try_into().unwrap_or(u64::MAX),
            memory: limits.memory() as u64,
        }
    }
}

fn hash(source: &Source) -> String {
    format!("{:x}", Sha256::digest(source.text()))
}

/// The same for a hang that has just happened and for one that is remembered.
pub(super) fn finding() -> Finding {
    let message = "the plugin could not be stopped at its time limit, so it was given up";
    Finding::error(ErrorKind::Abandoned.code(), message)
        .with_help("look for a `__call` that leads back to itself, or remove the plugin")
        .with_note(
            "it runs again when its code changes, with higher limits, or on an explicit apply",
        )
}
