//! Findings as the workflow commands that GitHub Actions turns into annotations.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use moonkeep_value::{Finding, Severity};

use super::{Plain, path};

/// GitHub shows this many annotations of each severity for one step.
const MOST_SHOWN: usize = 10;

/// GitHub's runner cuts off a message at 4,096 characters.
const LONGEST_SUMMARY: usize = 3_800;

/// One line for each finding. Since every line is a command already, no text can start another.
///
/// Where there are too many of a severity, the last annotation that GitHub shows lists the others.
pub(crate) fn annotations(out: &mut String, findings: &[Finding]) -> fmt::Result {
    let mut written = BTreeMap::<_, usize>::new();
    for (position, finding) in findings.iter().enumerate() {
        let count = written.entry(finding.severity).or_default();
        *count += 1;
        if *count == MOST_SHOWN {
            summary(
                out,
                &Vec::from_iter(
                    findings[position..].iter().filter(|it| it.severity == finding.severity),
                ),
            )?;
        }
        annotation(out, finding)?;
    }
    Ok(())
}

fn summary(out: &mut String, rest: &[&Finding]) -> fmt::Result {
    let [first, _, ..] = rest else { return Ok(()) };
    let mut message = format!("{} more, which the job's log shows in full:", rest.len());
    for finding in rest {
        let place = finding
            .location
            .as_ref()
            .map(|it| format!("{}:{}: ", in_repository(Path::new(&it.file)), it.line.unwrap_or(1)));
        let cause: String = Plain(&finding.message).to_string().chars().take(100).collect();
        let line = format!("\n{}{cause}", place.unwrap_or_default());
        if message.len() + line.len() > LONGEST_SUMMARY {
            message += "\n…";
            break;
        }
        message += &line;
    }
    writeln!(out, "::{} title={} more::{}", command(first), rest.len(), escape(&message))
}

fn command(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "notice",
    }
}

fn annotation(out: &mut String, finding: &Finding) -> fmt::Result {
    let command = command(finding);
    write!(out, "::{command} title={}", finding.code)?;
    // The job's log shows only the message, so that names the place too.
    let mut place = String::new();
    if let Some(location) = &finding.location {
        place = in_repository(Path::new(&location.file));
        write!(out, ",file={}", escape(&place).replace(':', "%3A").replace(',', "%2C"))?;
        if let Some(line) = location.line {
            write!(out, ",line={line}")?;
            write!(place, ":{line}")?;
        }
        if let Some(column) = location.column {
            let last = column.saturating_add(location.width.saturating_sub(1));
            write!(out, ",col={column},endColumn={last}")?;
        }
        place += ": ";
    }
    let mut message = format!("{place}{}", Plain(&finding.message));
    finding.help.iter().try_for_each(|help| write!(message, "\nhelp: {}", Plain(help)))?;
    finding.notes.iter().try_for_each(|note| write!(message, "\nnote: {}", Plain(note)))?;
    writeln!(out, "::{}", escape(&message))
}

/// GitHub matches a file by its path from the repository's root, which is where a job runs.
fn in_repository(file: &Path) -> String {
    let file: PathBuf = file.components().filter(|it| *it != Component::CurDir).collect();
    path(&file).replace(MAIN_SEPARATOR, "/")
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
