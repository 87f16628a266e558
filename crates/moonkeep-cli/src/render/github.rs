//! Findings as the workflow commands that GitHub Actions turns into annotations.

use std::fmt::{self, Write as _};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use moonkeep_value::{Finding, Severity};

use super::{Plain, path};

/// One line for each finding. Since every line is a command already, no text can start another.
pub(crate) fn annotations(out: &mut String, findings: &[Finding]) -> fmt::Result {
    findings.iter().try_for_each(|finding| annotation(out, finding))
}

fn annotation(out: &mut String, finding: &Finding) -> fmt::Result {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "notice",
    };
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
