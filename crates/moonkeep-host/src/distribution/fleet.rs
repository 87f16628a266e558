//! Summing up the reports that were collected from a fleet of devices.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read as _;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use moonkeep_plugins::disk;
use moonkeep_value::{Finding, decode_text};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::error::Category;
use walkdir::WalkDir;

use crate::codes;

/// A file may hold many reports, one after the other.
const MOST_BYTES: u64 = 256 << 20;

/// What the newest [report](crate::DeviceReport) of each device says. Devices are sorted by name.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fleet {
    /// How many devices have reported.
    pub devices: usize,
    /// How many of them are healthy, not stale, and have a configuration.
    pub healthy: usize,
    /// Who has which version, by ID, and within one ID the most widespread first.
    pub versions: Vec<FleetVersion>,
    /// The devices whose report, or whose last sync of some configuration, is too long ago.
    pub stale: Vec<String>,
    /// The devices on which a configuration differs from what was downloaded.
    pub modified: Vec<String>,
    /// The devices on which something else is wrong, such as a sync or a plugin.
    pub failing: Vec<FailingDevice>,
    /// The devices that cannot open some encrypted value.
    pub undecryptable: Vec<String>,
    /// The devices that have no configuration at all.
    pub unmanaged: Vec<String>,
    /// An error for each file that is not a report.
    pub findings: Vec<Finding>,
}

/// One version of one configuration, and who has it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FleetVersion {
    /// The configuration's ID.
    pub id: String,
    /// Its `NAME`.
    pub name: Option<String>,
    /// Its `VERSION`. Null where it is assigned, and not installed.
    pub version: Option<String>,
    /// Its hash, which tells apart two uploads with one version.
    pub hash: Option<String>,
    /// Whether these devices have verified its signature.
    pub signed: bool,
    /// The devices.
    pub devices: Vec<String>,
}

/// A device on which something is wrong.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FailingDevice {
    /// Its name.
    pub device: String,
    /// The first thing that its report names.
    pub error: String,
}

/// A report as any release may have written it.
#[derive(Deserialize)]
struct Report {
    device: String,
    time: Time,
    healthy: bool,
    configurations: Vec<Configuration>,
    #[serde(default)]
    undecryptable: bool,
    #[serde(default)]
    problems: Vec<String>,
}

#[derive(Deserialize)]
struct Configuration {
    id: String,
    name: Option<String>,
    version: Option<String>,
    hash: Option<String>,
    #[serde(default)]
    signed: bool,
    #[serde(default)]
    modified: bool,
    error: Option<String>,
    synced_at: Option<Time>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Time(Timestamp);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

impl Fleet {
    /// Reads the reports in the files at and below `paths`. A device is stale if it has not
    /// reported, or not synced, within `stale_after` before now.
    pub fn read(paths: &[impl AsRef<Path>], stale_after: Duration) -> Self {
        let (mut fleet, mut newest) = (Self::default(), HashMap::<String, Report>::new());
        for top in paths.iter().map(AsRef::as_ref) {
            let mut is_empty = true;
            for entry in WalkDir::new(top).follow_links(true) {
                let reports = match entry {
                    Ok(entry) if entry.file_type().is_dir() => continue,
                    Ok(entry) => read_file(&entry).map_err(|it| not_a_report(entry.path(), &it)),
                    Err(error) => {
                        let cause = error.io_error().map(ToString::to_string);
                        let cause = cause.unwrap_or_else(|| "a link leads in a circle".to_owned());
                        Err(not_a_report(error.path().unwrap_or(top), &cause))
                    }
                };
                is_empty = false;
                match reports {
                    Ok(reports) => reports.into_iter().for_each(|it| keep_newest(&mut newest, it)),
                    Err(finding) => fleet.findings.push(*finding),
                }
            }
            fleet.findings.extend(is_empty.then(|| *not_a_report(top, "the folder has no files")));
        }
        fleet.findings.sort_by(|a, b| a.location.cmp(&b.location));

        let mut reports: Vec<Report> = newest.into_values().collect();
        reports.sort_unstable_by(|a, b| a.device.cmp(&b.device));
        fleet.sum_up(
            reports,
            Time(Timestamp::now().checked_sub(stale_after).unwrap_or(Timestamp::MIN)),
        );
        fleet
    }

    fn sum_up(&mut self, reports: Vec<Report>, oldest: Time) {
        let mut versions = BTreeMap::<_, Vec<String>>::new();
        for report in reports {
            let mut syncs = report.configurations.iter().filter_map(|it| it.synced_at);
            let is_stale = report.time < oldest
                || report.is_from_the_future()
                || syncs.any(|time| time < oldest);
            let device = || report.device.clone();
            self.devices += 1;
            self.healthy +=
                usize::from(report.healthy && !is_stale && !report.configurations.is_empty());
            self.stale.extend(is_stale.then(device));
            self.modified.extend(report.is_modified().then(device));
            self.undecryptable.extend(report.undecryptable.then(device));
            self.unmanaged.extend(report.configurations.is_empty().then(device));
            self.failing
                .extend(report.error().map(|error| FailingDevice { device: device(), error }));
            for Configuration { id, name, version, hash, signed, .. } in report.configurations {
                let devices = versions.entry((id, version, hash, signed, name)).or_default();
                devices.push(report.device.clone());
            }
        }
        let versions = versions.into_iter().map(|((id, version, hash, signed, name), devices)| {
            FleetVersion { id, name, version, hash, signed, devices }
        });
        self.versions = versions.collect();
        self.versions.sort_by(|a, b| a.id.cmp(&b.id).then(b.devices.len().cmp(&a.devices.len())));
    }
}

impl Report {
    /// A clock that was once wrong must not hide all that the device has reported since.
    fn is_from_the_future(&self) -> bool {
        self.time.0.duration_since(Timestamp::now()).as_hours() >= 24
    }

    fn is_modified(&self) -> bool {
        self.configurations.iter().any(|it| it.modified)
    }

    /// What is wrong, apart from what has a list of its own.
    fn error(&self) -> Option<String> {
        let mut errors = self.configurations.iter().filter_map(|it| it.error.as_ref());
        let is_explained = self.healthy || self.undecryptable || self.is_modified();
        let unknown =
            || (!is_explained).then(|| "its report says that it is not healthy".to_owned());
        errors.next().or(self.problems.first()).cloned().or_else(unknown)
    }
}

/// Of two reports from the same second, the unhealthy one counts, whichever is read first.
fn keep_newest(newest: &mut HashMap<String, Report>, report: Report) {
    let rank = |it: &Report| (!it.is_from_the_future(), it.time, !it.healthy);
    match newest.entry(report.device.clone()) {
        Entry::Occupied(known) if rank(known.get()) >= rank(&report) => {}
        entry => drop(entry.insert_entry(report)),
    }
}

/// The reports in a file, or why it is none. No cause quotes the file, which could be anything.
fn read_file(entry: &walkdir::DirEntry) -> Result<Vec<Report>, String> {
    if !entry.file_type().is_file() {
        return Err("it is not a plain file".to_owned());
    }
    let file = File::open(entry.path()).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|it| it.len() > MOST_BYTES) {
        return Err(format!("it is larger than {} MiB", MOST_BYTES >> 20));
    }
    let mut bytes = Vec::with_capacity(4096);
    file.take(MOST_BYTES).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    let text = decode_text(&bytes).map_err(|_| "it is not text in UTF-8 or UTF-16")?;
    let reports =
        serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<_>, _>>();
    match reports {
        Ok(reports) if reports.is_empty() => Err("it is empty".to_owned()),
        Ok(reports) => Ok(reports),
        Err(error) => Err(match error.classify() {
            Category::Eof => "it is cut off".to_owned(),
            Category::Data => {
                format!("the JSON that reaches line {} has other keys or values", error.line())
            }
            _ => format!("line {} is not JSON", error.line()),
        }),
    }
}

fn not_a_report(path: &Path, cause: &str) -> Box<Finding> {
    let finding = Finding::error(codes::NOT_A_REPORT, format!("this is not a report: {cause}"));
    disk::at(path, finding.with_help("collect each device's report as JSON, and nothing else"))
        .into()
}
