//! Giving the findings about a snippet their line and excerpt.

use moonkeep_contract::{Marker, Sources};
use moonkeep_value::{Finding, Location, Source};

use crate::Registry;

/// A snippet, seen as the only source of a program.
pub(super) struct SnippetSource(Sources);

impl SnippetSource {
    pub(super) fn new(registry: &Registry, snippet: &Source) -> Self {
        let markers = registry.tables().flat_map(|(_, contract)| contract.markers());
        let secrets = markers.filter(|(_, marker)| *marker == Marker::Secret);
        let names: Vec<String> = secrets.filter_map(|(name, _)| name.map(str::to_owned)).collect();
        let text = snippet.text().trim_start_matches('\u{feff}');
        Self(Sources::new(Source::new(snippet.name(), text), Vec::new()).with_secret_names(names))
    }

    /// Points a finding at the `CONFIG` with which a well-formed snippet begins.
    pub(super) fn at_head(&self, mut finding: Finding) -> Finding {
        finding.location = (1..).zip(self.file().lines()).find_map(|(number, line)| {
            let indentation = u32::try_from(line.len() - line.trim_start().len()).ok()?;
            let location = Location::file("").at_line(number).at_column(indentation + 1, 6);
            line.trim_start().starts_with("CONFIG").then_some(location)
        });
        finding
    }

    pub(super) fn locate(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        let locate = |mut finding: Finding| {
            match &mut finding.location {
                Some(location) => self.file().name().clone_into(&mut location.file),
                None if finding.path.is_none() => return finding,
                None => {}
            }
            let mut finding = self.0.locate(finding);
            // A line without a key may be anything that was on the clipboard, a password too.
            finding.excerpt.take_if(|line| !line.contains('['));
            finding
        };
        findings.into_iter().map(locate).collect()
    }

    fn file(&self) -> &Source {
        &self.0.files()[0]
    }
}
