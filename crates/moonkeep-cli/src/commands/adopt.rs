//! `adopt`.

use std::fmt::{self, Write as _};
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use moonkeep_ai_studio::adoption::{Adoption, SettingsFile};

use crate::context::Context;
use crate::failure::Refusal;
use crate::render::{self, Plain, count, style};

/// No settings file of a real installation comes near this.
const LARGEST_FILE: u64 = 64 << 20;

/// Take your own settings and objects from an installed AI Studio, which is only read
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  moonkeep adopt ~/.config/com.github.mindwork-ai.ai-studio --dry-run"
)]
pub(crate) struct Adopt {
    /// AI Studio's settings.json, or the folder that has it
    path: PathBuf,
    /// Only show what would be taken
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Adopt {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        super::assistant::require_catalog(context)?;
        let path = if self.path.is_dir() { self.path.join("settings.json") } else { self.path };
        let cannot = || format!("cannot adopt {}", render::path(&path));
        let metadata = path.metadata().with_context(cannot)?;
        ensure!(
            metadata.is_file() && metadata.len() <= LARGEST_FILE,
            "{}: it is no file of at most 64 MiB",
            cannot()
        );
        let file = SettingsFile::parse(&std::fs::read(&path).with_context(cannot)?);
        let file =
            file.map_err(|error| Refusal::new(format!("{}: {error}", cannot()), error.hint()))?;

        let host = context.open()?;
        let preview = file.preview(&host)?;
        if self.dry_run || (preview.settings.is_empty() && preview.objects.is_empty()) {
            return context.emit(&preview, |out| describe(out, &preview, "This takes"));
        }
        let mut text = String::new();
        describe(&mut text, &preview, "This takes")?;
        context.confirm(self.yes, &text, "Take them?")?;
        let adoption = file.adopt(&host)?;
        context.emit(&adoption, |out| describe(out, &adoption, "Took"))
    }
}

fn describe(out: &mut String, adoption: &Adoption, verb: &str) -> fmt::Result {
    let Adoption { settings, objects, skipped, .. } = adoption;
    for (key, value) in settings {
        writeln!(out, "{0}~{0:#} {key} = {1}", style::CHANGED, Plain(value))?;
    }
    for object in objects {
        writeln!(
            out,
            "{0}+{0:#} {1} {2:?} ({3})",
            style::ADDED,
            object.table,
            object.name,
            object.id
        )?;
    }
    for part in skipped {
        writeln!(
            out,
            "not taken: {}\n    {2}{}{2:#}",
            Plain(&part.what),
            Plain(&part.reason),
            style::DIM
        )?;
    }
    writeln!(
        out,
        "{verb} {} and {}.",
        count(settings.len(), "setting"),
        count(objects.len(), "object")
    )?;
    if objects.iter().any(|it| it.table.ends_with("PROVIDERS") || it.table == "DATA_SOURCES") {
        writeln!(
            out,
            "Keys and passwords stay in AI Studio's keyring; `secret set` stores them here."
        )?;
    }
    Ok(())
}
