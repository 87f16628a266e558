//! `backup` and `restore`.

use std::fmt::{self, Write as _};
use std::path::PathBuf;

use anyhow::Result;
use moonkeep_host::Restoration;
use moonkeep_store::{FileChangeKind, Phase, Progress};

use crate::context::Context;
use crate::output;
use crate::progress::ProgressLine;
use crate::render::{self, Plain, style};

/// Write your settings, objects and local plugins to a ZIP, without secrets
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep backup notes.zip")]
pub(crate) struct Backup {
    /// The file to write
    file: PathBuf,
}

/// Replace your settings, objects and local plugins with those of a backup
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep restore notes.zip")]
pub(crate) struct Restore {
    /// The backup
    file: PathBuf,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Backup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (host, line) = (context.open()?, ProgressLine::new());
        let backup = host.back_up(&self.file, |progress| show(&line, progress))?;
        line.erase();
        output::warn(&backup.findings);
        context.emit(&backup, |out| {
            let (files, file) =
                (render::count(backup.file_count, "file"), render::path(&self.file));
            writeln!(out, "Backed up {files} to {file}. Secrets are not in it.")
        })
    }
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (host, line) = (context.host_builder()?.open_for_restore()?, ProgressLine::new());
        context.warn_of_home(&host);
        let mut answer = Ok(());
        let ask = |preview: &Restoration| {
            line.erase();
            output::warn(&preview.findings);
            let mut text = String::new();
            answer = (write_files(&mut text, preview).map_err(Into::into))
                .and_then(|()| context.confirm(self.yes, &text, "Restore it?"));
            answer.is_ok()
        };
        let restoration = host.restore(&self.file, |progress| show(&line, progress), ask)?;
        line.erase();
        answer?;
        context.emit(&restoration, |out| {
            write_files(out, &restoration)?;
            writeln!(out, "Restored. This machine's policy stays in force.")
        })
    }
}

fn show(line: &ProgressLine, progress: Progress) {
    let activity = match progress.phase {
        Phase::Packing => "Packing",
        Phase::Verifying => "Verifying",
        Phase::Comparing => "Comparing",
        _ => "Unpacking",
    };
    line.show(activity, progress.done, progress.total);
}

fn write_files(out: &mut String, restoration: &Restoration) -> fmt::Result {
    let files = render::count(restoration.files.len(), "file");
    writeln!(out, "The backup of {} differs in {files}.", Plain(&restoration.created))?;
    restoration.files.iter().try_for_each(|file| {
        let (style, sign) = match file.kind {
            FileChangeKind::Added => (style::ADDED, '+'),
            FileChangeKind::Removed => (style::REMOVED, '-'),
            _ => (style::CHANGED, '~'),
        };
        writeln!(out, "{style}{sign}{style:#} {}", Plain(&file.name))
    })
}
