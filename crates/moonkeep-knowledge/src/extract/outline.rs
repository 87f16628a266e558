//! Cutting a document at its headings.

use super::Section;

/// The most characters of a heading that a hit shows.
const LONGEST_HEADING: usize = 200;

/// The sections of a document that is read from start to end.
#[derive(Default)]
pub(super) struct Outline {
    sections: Vec<Section>,
    /// Whether the last section has more than headings.
    has_body: bool,
}

impl Outline {
    pub(super) fn of_markdown(text: &str) -> Vec<Section> {
        let (mut outline, mut fence) = (Self::default(), None);
        for line in text.split_inclusive('\n') {
            let mark = ["```", "~~~"].into_iter().find(|it| line.trim_start().starts_with(it));
            if mark.is_some() && (fence.is_none() || fence == mark) {
                fence = fence.xor(mark);
            }
            let title = line.trim_start_matches('#');
            let is_heading =
                (1..=6).contains(&(line.len() - title.len())) && title.starts_with(' ');
            // Closing hashes stand apart, unlike that of `C#`.
            let closed = title.trim_end().trim_end_matches('#');
            let heading = Some(if closed.ends_with(' ') { closed } else { title });
            outline.add(line, heading.filter(|_| is_heading && fence.is_none()));
        }
        outline.sections
    }

    /// Adds a paragraph of a document that has no line breaks of its own.
    #[cfg(feature = "documents")]
    pub(super) fn paragraph(&mut self, text: &str, is_heading: bool) {
        if !text.trim().is_empty() {
            self.add(&format!("{}\n\n", text.trim()), is_heading.then_some(text));
        }
    }

    #[cfg(feature = "documents")]
    pub(super) fn finish(self) -> Vec<Section> {
        self.sections
    }

    /// A heading that is followed by another stays with that one's section.
    fn add(&mut self, text: &str, heading: Option<&str>) {
        if self.sections.is_empty() || (heading.is_some() && self.has_body) {
            self.sections.push(Section::new(""));
        }
        let Some(section) = self.sections.last_mut() else { return };
        section.text += text;
        if let Some(heading) = heading {
            let line = Vec::from_iter(heading.split_whitespace()).join(" ");
            section.heading = Some(line.chars().take(LONGEST_HEADING).collect());
        }
        self.has_body = heading.is_none() && (self.has_body || !text.trim().is_empty());
    }
}
