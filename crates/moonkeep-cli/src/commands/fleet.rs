//! `fleet`.

use std::fmt::{self, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use moonkeep_host::FleetVersion;

use crate::context::Context;
use crate::render::{self, Plain, style};

/// The text names this many devices in each list, and counts the rest.
const MOST_NAMES: usize = 10;
/// As many digits of a hash as tell uploads apart.
const HASH_DIGITS: usize = 12;

/// Sum up collected reports: who has which version, and who needs attention
#[derive(clap::Args)]
#[command(after_help = "With --json, every device is named.\n\nExample:\n  moonkeep fleet reports")]
pub(crate) struct Fleet {
    /// Files with what `report --json` printed, and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Call a device stale if it has not reported or synced for this many days
    #[arg(long, value_name = "DAYS", default_value_t = 7)]
    stale_after: u32,
}

impl Fleet {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let stale_after = Duration::from_hours(24) * self.stale_after;
        let fleet = moonkeep_host::Fleet::read(&self.paths, stale_after);
        context.emit(&fleet, |out| {
            render::findings(out, &fleet.findings)?;
            if !fleet.versions.is_empty() {
                let header = ["CONFIGURATION", "VERSION", "HASH", "SIGNED", "DEVICES"];
                render::table(out, header, fleet.versions.iter().map(row))?;
                writeln!(out)?;
            }
            write_list(out, "Stale", fleet.stale.iter())?;
            write_list(out, "Modified", fleet.modified.iter())?;
            let failing = fleet.failing.iter().map(|it| format!("{}: {}", it.device, it.error));
            write_list(out, "Failing", failing)?;
            write_list(out, "Unable to decrypt", fleet.undecryptable.iter())?;
            write_list(out, "Without any configuration", fleet.unmanaged.iter())?;
            writeln!(out, "{}, {} healthy.", render::count(fleet.devices, "device"), fleet.healthy)
        })?;
        Ok(super::verdict(&fleet.findings))
    }
}

fn row(
    FleetVersion { id, name, version, hash, signed, devices, .. }: &FleetVersion,
) -> [String; 5] {
    let names = match devices.as_slice() {
        few @ ([_] | [_, _] | [_, _, _]) => format!(": {}", few.join(", ")),
        _ => String::new(),
    };
    [
        name.as_ref().unwrap_or(id).clone(),
        version.as_deref().unwrap_or("none").to_owned(),
        hash.as_deref().unwrap_or("-").chars().take(HASH_DIGITS).collect(),
        if *signed { "yes" } else { "no" }.to_owned(),
        format!("{}{names}", devices.len()),
    ]
}

/// Nothing if there are no `lines`.
fn write_list(
    out: &mut String,
    title: &str,
    lines: impl ExactSizeIterator<Item: fmt::Display>,
) -> fmt::Result {
    let count = lines.len();
    if count == 0 {
        return Ok(());
    }
    writeln!(out, "{0}{title}: {count}{0:#}", style::BOLD)?;
    lines.take(MOST_NAMES).try_for_each(|line| writeln!(out, "  {}", Plain(line)))?;
    if count > MOST_NAMES {
        writeln!(out, "  and {} more, which `--json` names", count - MOST_NAMES)?;
    }
    writeln!(out)
}
