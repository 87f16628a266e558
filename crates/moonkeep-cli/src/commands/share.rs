//! `export` and `import`.

use std::collections::HashSet;
use std::fmt::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_host::{ExportOptions, ImportOptions, ImportReport};
use moonkeep_value::{Finding, Severity, Source};

use crate::context::Context;
use crate::render::{self, Plain, style};
use crate::{input, output};

/// More than the longest snippet takes in any encoding.
const MOST_MEBIBYTES: u64 = 4;

/// Write one of your objects as a snippet, for a plugin or for someone's `import`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep export PROFILES Editor > editor.lua")]
pub(crate) struct Export {
    /// The table's Lua name
    table: String,
    /// The object's Id, or its name if that is unique
    id: String,
    /// Include its secrets, encrypted with the organization's secret
    #[arg(long)]
    with_secrets: bool,
    /// Copy its files into the plugin in this folder, and name the copies
    #[arg(long, value_name = "DIR")]
    copy_files_to: Option<PathBuf>,
}

/// Keep the object in a snippet as your own. The snippet is never run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep import editor.lua")]
pub(crate) struct Import {
    /// The snippet's file, or - for stdin
    file: PathBuf,
    /// Refuse a snippet for any other table
    #[arg(long)]
    table: Option<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Only show what would be imported
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

impl Export {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        let options =
            ExportOptions::default().target(context.target()).with_secrets(self.with_secrets);
        let options = self.copy_files_to.iter().fold(options, ExportOptions::copy_files_to);
        let id = host.find_object(&self.table, &self.id)?.id;
        let export = host.export(&self.table, id, &options)?;
        output::warn(&export.hints);
        if self.with_secrets {
            super::secret::warn_of_conflict(context);
        }
        context.emit_verbatim(&export, &export.snippet)
    }
}

impl Import {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let (snippet, host) = (read(&self.file)?, context.open()?);
        let options = self.table.iter().fold(ImportOptions::default(), |it, name| it.table(name));
        let pending = host.preview_import(&snippet, &options)?;
        let (preview, mut text) = (pending.preview(), String::new());
        write_preview(&mut text, preview)?;
        if self.dry_run {
            context.emit(preview, |out| out.write_str(&text))?;
            return Ok(ExitCode::SUCCESS);
        }
        if let Err(refusal) = context.confirm(self.yes, &text, "Import it?") {
            crate::failure::explain(context, &refusal);
            context.emit(preview, |_| Ok(()))?;
            return Ok(ExitCode::FAILURE);
        }

        let shown = preview.hints.iter().filter(|_| !self.yes);
        let seen: HashSet<String> = shown.map(|hint| hint.message.clone()).collect();
        let report = host.import(pending)?;
        context.emit(&report, |out| {
            write_hints(out, report.hints.iter().filter(|hint| !seen.contains(&hint.message)))?;
            writeln!(out, "Imported {:?} into {} ({}).", report.name, report.table, report.id)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn read(file: &Path) -> Result<Source> {
    let remedy = "give one snippet, and shorten its texts";
    Ok(if file == Path::new("-") {
        Source::new("<stdin>", input::stdin(MOST_MEBIBYTES, remedy)?)
    } else {
        Source::new(file.display().to_string(), input::file(file, MOST_MEBIBYTES, remedy)?)
    })
}

fn write_preview(out: &mut String, preview: &ImportReport) -> fmt::Result {
    writeln!(out, "{0}{1:?}{0:#}, for {2}", style::BOLD, preview.name, preview.table)?;
    for (name, value) in preview.fields.as_object().into_iter().flatten() {
        writeln!(out, "  {name} = {}", Plain(value))?;
    }
    writeln!(out)?;
    write_hints(out, preview.hints.iter())
}

fn write_hints<'a>(out: &mut String, mut hints: impl Iterator<Item = &'a Finding>) -> fmt::Result {
    hints.try_for_each(|hint| match hint.severity {
        Severity::Note => writeln!(out, "{0}note{0:#}: {1}", style::BOLD, Plain(&hint.message)),
        _ => writeln!(out, "{}\n", render::finding(hint)),
    })
}
