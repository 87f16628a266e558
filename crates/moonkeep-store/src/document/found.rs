//! What a document's file and its last good save hold, and what to tell the user about it.

use std::path::Path;

use moonkeep_value::{Code, Finding, Location};

use super::codec::Decoded;
use super::unreadable::{Fault, Unreadable};
use super::{Loaded, last_good};
use crate::{Entry, Home};

/// What is on disk.
pub(super) struct Found<T> {
    /// The file's content.
    pub(super) bytes: Option<Vec<u8>>,
    /// What is wrong with that.
    pub(super) fault: Option<Unreadable>,
    /// The state in force: the file's, or if that is unreadable the last good save's.
    pub(super) state: Option<Decoded<T>>,
    /// The last good save of a file that is missing.
    pub(super) orphan: Option<Vec<u8>>,
}

impl<T: Default> Found<T> {
    /// The fault, if nothing may stand in for the file. Defaults are no stand-in for a file that one
    /// keystroke may mend, and nothing is for another program's file.
    pub(super) fn blocking_fault(&self) -> Option<&Unreadable> {
        self.fault.as_ref().filter(|fault| match fault.kind {
            Fault::Damage => false,
            Fault::Slip => self.state.is_none(),
            Fault::Foreign => true,
        })
    }

    /// Content that is not in force, and of which the next save would destroy the only copy.
    pub(super) fn endangered(&self) -> Option<&[u8]> {
        self.fault.as_ref().and(self.bytes.as_deref()).or(self.orphan.as_deref())
    }

    /// `copy` is where the [endangered](Self::endangered) content has been put, if anywhere.
    pub(super) fn warning(
        &self,
        home: &Home,
        file: &Entry,
        copy: Option<&Path>,
    ) -> Option<Finding> {
        if self.orphan.is_some() {
            let kept = copy.map_or_else(|| last_good(home, file), Path::to_owned);
            let message = "the file is missing, so the defaults apply; its last good save is kept";
            let help = format!("to bring it back, copy {} over the file", kept.display());
            let location = Location::file(home.path(file).display().to_string());
            let warning = Finding::warning(Code::new("missing-file"), message);
            return Some(warning.with_help(help).located(location));
        }
        let fault = self.fault.as_ref()?;
        let (code, outcome) = match (fault.kind, &self.state) {
            (Fault::Damage, Some(_)) => ("damaged-file", "its last good save takes over"),
            (Fault::Damage, None) => {
                ("damaged-file", "with no good save left, the defaults take over")
            }
            _ => ("malformed-file", "the last good save applies meanwhile"),
        };
        let mut warning = Finding::warning(Code::new(code), format!("{}; {outcome}", fault.cause));
        warning
            .notes
            .extend(copy.map(|it| format!("a copy of the file is kept as {}", it.display())));
        Some(warning.with_help(fault.remedy).located(fault.location.clone()))
    }

    pub(super) fn into_loaded(self, warnings: impl IntoIterator<Item = Finding>) -> Loaded<T> {
        Loaded { value: self.state.unwrap_or_default().value, warnings: Vec::from_iter(warnings) }
    }
}
