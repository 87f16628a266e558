//! Findings, in the manner of rustc.

use std::fmt::{self, Write as _};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use moonkeep_value::{Finding, Location, Remedy, Severity};

use super::{Plain, count, path};

pub(crate) fn findings(out: &mut String, findings: &[Finding]) -> fmt::Result {
    findings.iter().try_for_each(|it| writeln!(out, "{}\n", finding(it)))
}

pub(crate) fn finding(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        _ => Level::NOTE,
    };
    let title = level.primary_title(Plain(&finding.message).to_string()).id(finding.code.as_str());
    let mut group = Group::with_title(title);
    if let Some(location) = &finding.location {
        let file = path(location.file.as_ref());
        group = match (location.line, &finding.excerpt) {
            (Some(line), Some(excerpt)) => {
                // One character for one, so that the columns stay.
                let excerpt = excerpt.replace(|it: char| it.is_control() && it != '\t', "\u{fffd}");
                let mark = AnnotationKind::Primary.span(span(&excerpt, location));
                group.element(
                    Snippet::source(excerpt).path(file).line_start(line as usize).annotation(mark),
                )
            }
            (Some(line), None) => {
                let origin = Origin::path(file).line(line as usize);
                group.element(origin.char_column(location.column.unwrap_or(1) as usize))
            }
            _ => group.element(Origin::path(file)),
        };
    }
    let command = match finding.remedy {
        Some(Remedy::StoreSecret) => "; `secret set` stores it",
        Some(Remedy::EncryptSecret) => "; `secret encrypt` prints it",
        _ => "",
    };
    let help = finding.help.iter().map(|it| Level::HELP.message(format!("{}{command}", Plain(it))));
    let notes = finding.notes.iter().map(|note| Level::NOTE.message(Plain(note).to_string()));
    let items = finding.items.first().map(|first| match finding.items.len() {
        1 => Level::NOTE.message(format!("that is {}", Plain(first))),
        _ => Level::NOTE
            .message(format!("the first is {}, and `--json` lists them all", Plain(first))),
    });
    Renderer::styled().render(&[group.elements(help.chain(notes).chain(items))])
}

/// The bytes of `line` that `location` means. Without a column, that is all but the indentation.
fn span(line: &str, location: &Location) -> Range<usize> {
    let offset = |column: u32| {
        line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at)
    };
    match location.column {
        Some(column) => offset(column)..offset(column.saturating_add(location.width)),
        None => line.len() - line.trim_start().len()..line.len(),
    }
}

/// "1 error, 2 warnings".
pub(crate) fn tally(findings: &[Finding]) -> String {
    let of = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    format!("{}, {}", count(of(Severity::Error), "error"), count(of(Severity::Warning), "warning"))
}
