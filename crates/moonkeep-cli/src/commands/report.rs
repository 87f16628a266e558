//! `report`.

use std::fmt::{self, Write as _};
use std::process::ExitCode;

use anyhow::Result;
use moonkeep_host::{DeviceReport, ReportedConfiguration};

use crate::context::Context;
use crate::render::{self, Plain};

/// Describe the policy on this device, without any value of yours. Exit with 1 if something is wrong
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep report --json > report.json")]
pub(crate) struct Report {
    /// The name to report under [default: the host name]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
}

impl Report {
    pub(super) fn run(self, context: &Context) -> Result<ExitCode> {
        let host_name = || gethostname::gethostname().to_string_lossy().into_owned();
        let report = context.host_builder()?.open()?.report(&self.device.unwrap_or_else(host_name));
        context.emit(&report, |out| write(out, &report, context.program()))?;
        Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn write(out: &mut String, report: &DeviceReport, program: &str) -> fmt::Result {
    let health = if report.healthy { "healthy" } else { "not healthy" };
    writeln!(out, "{} at {}: {health}\n", Plain(&report.device), report.time)?;
    if report.configurations.is_empty() {
        writeln!(out, "It has no configuration of an organization.")?;
    } else {
        let header = ["CONFIGURATION", "VERSION", "LOCATION", "SIGNED", "STATE"];
        render::table(out, header, report.configurations.iter().map(row))?;
    }
    if report.undecryptable {
        writeln!(out, "\nSome encrypted values do not decrypt; `{program} status` says why.")?;
    }
    report.problems.iter().try_for_each(|problem| writeln!(out, "\n{}", Plain(problem)))
}

fn row(configuration: &ReportedConfiguration) -> [String; 5] {
    let ReportedConfiguration { id, name, version, location, signed, modified, error, .. } =
        configuration;
    let faults: Vec<&str> =
        modified.then_some("modified").into_iter().chain(error.as_deref()).collect();
    [
        name.clone().unwrap_or_else(|| id.to_string()),
        version.map_or_else(|| "-".to_owned(), |it| it.to_string()),
        location.to_string(),
        if *signed { "yes" } else { "no" }.to_owned(),
        if faults.is_empty() { "in force".to_owned() } else { faults.join("; ") },
    ]
}
