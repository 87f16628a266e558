//! How much of the disk a plugin's files take.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::ctx::error::if_present;
use crate::ctx::limits::size;
use crate::ctx::{Error, Result, Running, ToolLimits, lock};

/// The least time for which writes count on from a measurement, blind to other processes.
const FRESH: Duration = Duration::from_secs(1);

/// A slow measurement lasts this many times as long as it took, so that writing does not get slower
/// with the number of files.
const FRESH_FACTOR: u32 = 50;

#[derive(Clone, Copy, Default)]
pub(in crate::ctx) struct Usage {
    pub(super) bytes: u64,
    pub(super) count: u64,
}

impl Usage {
    pub(in crate::ctx) fn of(call: &Running) -> Result<Self> {
        let folder = call.data().files;
        measure(&folder).map_err(|cause| Error::cannot("measure", &folder, cause))
    }

    /// Refuses growth past a limit. A plugin that is past one can still shrink.
    pub(in crate::ctx) fn check_growth(self, before: Self, limits: &ToolLimits) -> Result<()> {
        let remedy = "delete files that are no longer needed";
        if self.bytes > limits.file_bytes.max(before.bytes) {
            Err(Error::limit("a plugin's files", size(limits.file_bytes), remedy))
        } else if self.count > limits.file_count.max(before.count) {
            Err(Error::limit("a plugin's number of files", limits.file_count, remedy))
        } else {
            Ok(())
        }
    }

    /// The size that a program may give any one file.
    pub(in crate::ctx) fn largest_file(self, limits: &ToolLimits) -> u64 {
        // One byte more, so that a file which is cut off there counts as past the limit.
        if self.bytes > limits.file_bytes { 0 } else { limits.file_bytes.saturating_add(1) }
    }
}

/// The last measurement of one plugin's files, and the writes since. All of its calls share it,
/// since each would otherwise walk all files.
#[derive(Clone, Default)]
pub(crate) struct Measurement(Arc<Mutex<Option<Measured>>>);

struct Measured {
    usage: Usage,
    fresh_until: Instant,
}

impl Measurement {
    /// Has the next write measure anew.
    pub(in crate::ctx) fn forget(&self) {
        *lock(&self.0) = None;
    }
}

/// Books a write that adds `added` and replaces `freed` bytes, or refuses it.
pub(super) fn reserve(call: &Running, added: Usage, freed: u64) -> Result<()> {
    let book = |Measured { usage, fresh_until }| {
        let bytes = usage.bytes.saturating_sub(freed).saturating_add(added.bytes);
        let after = Usage { bytes, count: usage.count + added.count };
        after
            .check_growth(usage, &call.context.limits)
            .map(|()| Measured { usage: after, fresh_until })
    };
    let mut slot = lock(&call.context.measurement.0);
    // Only a new measurement may refuse, since files may have been deleted.
    *slot = Some(match slot.take().filter(|it| Instant::now() < it.fresh_until).map(book) {
        Some(Ok(booked)) => booked,
        _ => {
            let start = Instant::now();
            let usage = Usage::of(call)?;
            book(Measured {
                usage,
                fresh_until: start + FRESH.max(FRESH_FACTOR * start.elapsed()),
            })?
        }
    });
    Ok(())
}

/// Deletes a folder, even if a program made parts of it read-only. A missing one is no error.
pub(in crate::ctx) fn remove_tree(folder: &Path) -> io::Result<()> {
    if_present(std::fs::remove_dir_all(folder)).map(drop).or_else(|_| {
        measure(folder)?;
        std::fs::remove_dir_all(folder)
    })
}

/// Counts all but the plugin's own three folders, and follows no link. It gives every folder back
/// to its owner, since a program could hide files in one that cannot be listed.
fn measure(root: &Path) -> io::Result<Usage> {
    let mut usage = Usage::default();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in if_present(std::fs::read_dir(&folder))?.into_iter().flatten() {
            let Some(entry) = if_present(entry)? else { break };
            let Some(metadata) = if_present(entry.metadata())? else { continue };
            usage.count += u64::from(folder != root);
            if metadata.is_dir() {
                #[cfg(unix)]
                {
                    use std::os::unix::fs::PermissionsExt;
                    let mode = metadata.permissions().mode();
                    if mode & 0o700 != 0o700 {
                        let opened = std::fs::Permissions::from_mode(mode | 0o700);
                        if_present(std::fs::set_permissions(entry.path(), opened))?;
                    }
                }
                folders.push(entry.path());
            } else {
                usage.bytes = usage.bytes.saturating_add(metadata.len());
            }
        }
    }
    Ok(usage)
}
