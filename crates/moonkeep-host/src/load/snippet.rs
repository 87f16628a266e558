//! Giving the findings about a snippet their line and excerpt.

use std::path::Path;

use moonkeep_plugins::ENTRY_FILE;
use moonkeep_value::{Finding, Location, Source};

use super::locate::Sources;
use crate::Catalog;

/// A snippet, seen as the only source of a plugin.
pub(crate) struct SnippetSource<'a> {
    snippet: &'a Source,
    sources: Sources,
}

impl<'a> SnippetSource<'a> {
    pub(crate) fn new(catalog: &Catalog, snippet: &'a Source) -> Self {
        let text = snippet.text().trim_start_matches('\u{feff}');
        let (entry, secret_names) = (Source::new(ENTRY_FILE, text), catalog.secret_names().into());
        Self {
            snippet,
            sources: Sources::new(Path::new(""), Some(entry), Vec::new(), &secret_names),
        }
    }

    /// Points a finding at the `CONFIG` with which a well-formed snippet begins.
    pub(crate) fn at_head(&self, finding: Finding) -> Finding {
        let head = (1..).zip(self.snippet.lines()).find_map(|(number, line)| {
            let line = line.trim_start_matches('\u{feff}');
            let indentation = u32::try_from(line.len() - line.trim_start().len()).ok()?;
            let location = Location::file(ENTRY_FILE).at_line(number).at_column(indentation + 1, 6);
            line.trim_start().starts_with("CONFIG").then_some(location)
        });
        head.into_iter().fold(finding, Finding::located)
    }

    pub(crate) fn locate(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let locate = |mut finding: Finding| {
            if finding.location.is_none() && finding.path.is_none() {
                return finding;
            }
            finding.location.iter_mut().for_each(|it| ENTRY_FILE.clone_into(&mut it.file));
            let mut finding = self.sources.locate(finding);
            finding.location.iter_mut().for_each(|it| self.snippet.name().clone_into(&mut it.file));
            // A line without a key may be anything that was on the clipboard, a password too.
            finding.excerpt.take_if(|line| !line.contains('['));
            finding
        };
        findings.into_iter().map(locate).collect()
    }
}
