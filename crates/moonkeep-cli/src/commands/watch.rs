use std::fmt::{self, Write as _};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use moonkeep_host::{Host, Report, SyncSchedule, Synced};
use moonkeep_plugins::DeploymentNames;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::render::{self, Plain, Tense, style};

/// Keep the home reconciled and synced, and show each change, until interrupted
#[derive(clap::Args)]
#[command(after_help = "With --json, each event is one document on a line of its own.\n\n\
                        Example:\n  moonkeep watch --interval 300")]
pub(crate) struct Watch {
    /// Sync after this many seconds, give or take a tenth
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(default_value_t = SyncSchedule::USUAL_INTERVAL.as_secs())]
    interval: u64,
    /// Only watch, and ask no server
    #[arg(long, conflicts_with = "interval")]
    no_sync: bool,
}

/// One thing that `watch` has seen.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum WatchEvent {
    /// The home has been reconciled, and is watched from now on.
    Start(Report),
    /// The plugins or the stored state have changed.
    Reload(Report),
    /// A sync did something, or failed to. Its changes also come as a reload.
    Sync(Synced),
    /// A sync could not run.
    Error {
        /// The cause.
        error: String,
        /// The remedy.
        help: Option<String>,
    },
}

impl Watch {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = Arc::new(context.host_builder()?.build()?);
        let start = WatchEvent::Start(host.reload()?);
        let (reports, _watcher) = (host.subscribe(), host.watch()?);

        let (sender, events) = mpsc::channel();
        let reloads = sender.clone();
        thread::spawn(move || {
            reports.iter().map(WatchEvent::Reload).all(|it| reloads.send(it).is_ok())
        });
        let syncs = !self.no_sync && context.catalog().role::<DeploymentNames>().is_some();
        let forward = move |result| {
            // Nobody listens once the command is ending.
            let _ = WatchEvent::of_sync(result).map(|event| sender.send(event));
        };
        let interval = Duration::from_secs(self.interval);
        let _schedule = syncs.then(|| host.sync_every(interval, forward)).transpose()?;

        for event in [start].into_iter().chain(events) {
            if !context.emit_event(&event, |out| event.write(out, &host))? {
                break;
            }
        }
        Ok(())
    }
}

impl WatchEvent {
    fn of_sync(result: Result<Synced, moonkeep_host::Error>) -> Option<Self> {
        match result {
            Ok(synced) => synced.is_news().then_some(Self::Sync(synced)),
            Err(error) => Some(Self::Error { error: error.to_string(), help: error.hint() }),
        }
    }

    fn write(&self, out: &mut String, host: &Host) -> fmt::Result {
        let report = match self {
            Self::Start(report) => {
                writeln!(out, "Watching {}", render::path(host.home().root()))?;
                report
            }
            Self::Reload(report) => {
                writeln!(out, "\nReloaded.")?;
                render::plugin_changes(out, &report.plugins)?;
                report
            }
            Self::Sync(synced) => {
                let has_errors = synced.findings.iter().any(|it| it.is_error());
                writeln!(out, "\n{}", if has_errors { "Synced with errors." } else { "Synced." })?;
                return render::synced(out, synced, &host.plugins());
            }
            Self::Error { error, help } => {
                writeln!(out, "\n{0}error{0:#}: cannot sync: {1}", style::ERROR, Plain(error))?;
                return help.iter().try_for_each(|help| writeln!(out, "help: {}", Plain(help)));
            }
        };
        render::findings(out, &report.findings)?;
        render::report(out, report, Tense::Applied)?;
        writeln!(out, " {}.", render::tally(&report.findings))
    }
}
