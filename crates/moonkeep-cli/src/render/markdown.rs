//! A plan as a comment on a pull request.
//!
//! Whatever a plugin or a user wrote stands in code, where GitHub makes no link, mention, image or
//! heading of it.

use std::fmt::{self, Write as _};
use std::path::PathBuf;

use moonkeep_contract::Target;
use moonkeep_host::{Report, VariantPlan};
use moonkeep_value::Finding;

use super::{count, finding, path, tally};

/// GitHub refuses a comment of over 65,536 characters. Two blocks of this size leave room for the rest.
const LARGEST_BLOCK: usize = 30_000;

/// What a plan may need beyond its share: its heading, and the last line of each block.
const MARGIN: usize = 4 * LONGEST_LINE;

/// A longer line is a prompt or a long list, which would crowd out the other changes.
const LONGEST_LINE: usize = 500;

/// `sides` has the paths before and afterwards. They are empty for the plan of a home.
pub(crate) fn plan(
    out: &mut String,
    report: &Report,
    [from, to]: [&[PathBuf]; 2],
    target: Target,
) -> fmt::Result {
    section(out, report, &[("from", from), ("to", to)], target, LARGEST_BLOCK)
}

/// The plans of a fleet's variants, which share the room of one comment.
pub(crate) fn plans(out: &mut String, plans: &[VariantPlan], target: Target) -> fmt::Result {
    for (done, plan) in plans.iter().enumerate() {
        let (room, left) = ((2 * LARGEST_BLOCK).saturating_sub(out.len()), plans.len() - done);
        if room < MARGIN {
            return writeln!(out, "And {}, which the text format shows.", count(left, "more plan"));
        }
        let share = (room / left).saturating_sub(MARGIN) / 2;
        section(out, &plan.report, &[("for", std::slice::from_ref(&plan.path))], target, share)?;
    }
    Ok(())
}

/// One plan under a heading of words and paths. Each of its two blocks ends after `room` bytes.
fn section(
    out: &mut String,
    report: &Report,
    heading: &[(&str, &[PathBuf])],
    target: Target,
    room: usize,
) -> fmt::Result {
    write!(out, "### Plan")?;
    for (word, paths) in heading.iter().filter(|(_, it)| !it.is_empty()) {
        let paths = shortened(&paths.iter().map(|it| path(it)).collect::<Vec<_>>().join(" + "));
        write!(out, " {word} {0} {paths} {0}", fence(&paths, 1))?;
    }
    let mut text = String::new();
    super::report(&mut text, report, super::Tense::Planned)?;
    let text = without_styles(&text);
    let (details, summary) = text.rsplit_once("\n\n").unwrap_or(("", &text));
    let summary = summary.strip_prefix("Plan: ").unwrap_or(summary);
    writeln!(out, "\n\n**{summary}** {} for target {target}.\n", tally(&report.findings))?;
    block(out, "diff", details, room)?;

    // A comment reaches more people than the repository does, so it quotes no source line.
    let findings = report.findings.iter().cloned().map(|mut it: Finding| {
        it.excerpt = None;
        without_styles(&finding(&it))
    });
    block(out, "text", &findings.collect::<Vec<_>>().join("\n\n"), room)
}

fn block(out: &mut String, language: &str, text: &str, room: usize) -> fmt::Result {
    if text.is_empty() {
        return Ok(());
    }
    let (mut shown, mut lines) = (String::new(), text.lines().peekable());
    while let Some(line) = lines.next_if(|_| shown.len() <= room) {
        writeln!(shown, "{}", shortened(line))?;
    }
    writeln!(out, "{0}{language}\n{shown}{0}\n", fence(&shown, 3))?;
    match lines.count() {
        0 => Ok(()),
        rest => writeln!(out, "And {}, which the text format shows.\n", count(rest, "more line")),
    }
}

fn shortened(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// More backticks than `text` has in a row, so that nothing in it can end the code.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn without_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
