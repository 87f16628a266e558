//! Changes, in the manner of Terraform.

use std::fmt::{self, Write as _};

use moonkeep_host::codes::{CHANGED_FILE, LIVE_CONTENT, PERMISSIONS_LAPSED};
use moonkeep_host::{Cause, Change, ObjectChange, Reason, Report, SettingChange};

use super::{Plain, count, source, style};

/// Whether changes have been made, or would be.
#[derive(Clone, Copy)]
pub(crate) enum Tense {
    Planned,
    Applied,
}

/// As [`changes`], but it does not say "No changes" where the findings tell of some: files or live
/// content that differ, or permissions that lapse.
pub(crate) fn report(out: &mut String, report: &Report, tense: Tense) -> fmt::Result {
    let number_of = |code| report.findings.iter().filter(|finding| finding.code == code).count();
    let (texts, lapses) = (number_of(LIVE_CONTENT), number_of(PERMISSIONS_LAPSED));
    let files = report
        .findings
        .iter()
        .filter(|it| it.code == CHANGED_FILE)
        .map(|it| it.items.len().max(1))
        .sum();
    let (title, summary) = match tense {
        _ if !report.changes.is_empty() || texts + files + lapses == 0 => {
            return changes(out, &report.changes, tense);
        }
        Tense::Planned if texts + files > 0 => {
            let counts =
                [(texts, "text"), (files, "file")].into_iter().filter(|(number, _)| *number > 0);
            (
                "Plan",
                format!(
                    "{} to change",
                    Vec::from_iter(counts.map(|(number, noun)| count(number, noun))).join(" and ")
                ),
            )
        }
        Tense::Planned => {
            ("Plan", format!("permissions of {} to withdraw", count(lapses, "plugin")))
        }
        Tense::Applied => {
            ("Applied", format!("permissions of {} withdrawn", count(lapses, "plugin")))
        }
    };
    write!(out, "{0}{title}:{0:#} {summary}.", style::BOLD)
}

/// Each change, then their count, without a line end.
pub(super) fn changes(out: &mut String, changes: &[Change], tense: Tense) -> fmt::Result {
    let (mut added, mut removed) = (0, 0);
    for change in changes {
        match change {
            Change::Setting(change) => setting(out, change)?,
            Change::Object(change) => {
                added += usize::from(change.old.is_none());
                removed += usize::from(change.new.is_none());
                object(out, change)?;
            }
            _ => {}
        }
    }
    let (bold, changed) = (style::BOLD, changes.len() - added - removed);
    match tense {
        _ if changes.is_empty() => write!(out, "{bold}No changes.{bold:#}"),
        Tense::Planned => {
            write!(
                out,
                "\n{bold}Plan:{bold:#} {added} to add, {changed} to change, {removed} to remove."
            )
        }
        Tense::Applied => {
            write!(
                out,
                "\n{bold}Applied:{bold:#} {added} added, {changed} changed, {removed} removed."
            )
        }
    }
}

/// After a blank line, and with a line end. Nothing if there are none.
pub(crate) fn changes_if_any(out: &mut String, all: &[Change], tense: Tense) -> fmt::Result {
    if all.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    changes(out, all, tense)?;
    writeln!(out)
}

fn setting(out: &mut String, change: &SettingChange) -> fmt::Result {
    let SettingChange { key, old, new, cause, .. } = change;
    write!(out, "{0}~{0:#} {1}: {2}", style::CHANGED, Plain(key), Plain(&old.value))?;
    if old.value != new.value {
        write!(out, " -> {}", Plain(&new.value))?;
    }
    let mut why = source(new.source, &new.origin, new.layer.as_deref());
    if old.source != new.source && old.source != moonkeep_settings::Source::Default {
        why += &format!("; was {}", source(old.source, &old.origin, old.layer.as_deref()));
    }
    if cause.reason != Reason::User
        && (cause.reason != Reason::Claimed || cause.origin != new.origin)
    {
        why = format!("{}: {why}", because(cause));
    }
    writeln!(out, "\n    {0}{why}{0:#}", style::DIM)?;
    for entry in &change.dropped {
        writeln!(out, "    {0}-{0:#} drops {1}", style::REMOVED, Plain(entry))?;
    }
    notes(out, &change.notes)
}

fn object(out: &mut String, change: &ObjectChange) -> fmt::Result {
    let (style, sign, object) = match (&change.old, &change.new) {
        (None, Some(new)) => (style::ADDED, '+', new),
        (Some(_), Some(new)) => (style::CHANGED, '~', new),
        (Some(old), None) => (style::REMOVED, '-', old),
        (None, None) => return Ok(()),
    };
    writeln!(out, "{style}{sign}{style:#} {} {:?} ({})", change.table, object.name, change.id)?;
    let mut why = because(&change.cause);
    if let (Some(old), Some(new)) = (&change.old, &change.new) {
        if old.origin.plugin != new.origin.plugin {
            why += &format!(": passes from {} to {}", Plain(&old.origin), Plain(&new.origin));
        }
        writeln!(out, "    {0}{why}{0:#}", style::DIM)?;
        for field in &change.changed_fields {
            let (old, new) = (Plain(&old.fields[field]), Plain(&new.fields[field]));
            writeln!(out, "    {0}~{0:#} {field}: {old} -> {new}", style::CHANGED)?;
        }
    } else {
        writeln!(out, "    {0}{why}{0:#}", style::DIM)?;
    }
    notes(out, &change.notes)
}

fn notes(out: &mut String, notes: &[String]) -> fmt::Result {
    notes
        .iter()
        .try_for_each(|note| writeln!(out, "    {0}note{0:#}: {1}", style::BOLD, Plain(note)))
}

fn because(cause: &Cause) -> String {
    let origin = Plain(&cause.origin);
    match cause.reason {
        Reason::Unmentioned => format!("{origin} no longer mentions it"),
        Reason::PluginGone => format!("{origin} is gone"),
        Reason::AppLayer => "the app replaced its layers".to_owned(),
        _ => format!("from {origin}"),
    }
}
