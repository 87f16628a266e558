//! Cutting a document at its headings.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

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
        // Without this option, the last line of front matter would make a heading of the rest.
        let parser = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
        let (mut outline, mut done, mut title) = (Self::default(), 0, None);
        for (event, range) in parser.into_offset_iter() {
            match (event, &mut title) {
                (Event::Start(Tag::Heading { .. }), _) => title = Some(String::new()),
                (Event::Text(part) | Event::Code(part), Some(title)) => *title += &part,
                (Event::SoftBreak, Some(title)) => title.push(' '),
                (Event::End(TagEnd::Heading(_)), title) => {
                    outline.add(text.get(done..range.start).unwrap_or_default(), None);
                    done = range.end;
                    outline.add(&text[range], title.take().as_deref());
                }
                _ => {}
            }
        }
        outline.add(&text[done..], None);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_headings_may_be_underlined_and_lose_their_markup() {
        let text = "---\ntags: a\n---\n# **Costs** and [travel](x)\nOne.\n\nLeave\n-----\nTwo.\n";
        let sections = Outline::of_markdown(text);
        let headings = Vec::from_iter(sections.iter().map(|it| it.heading.as_deref()));
        assert_eq!(headings, [None, Some("Costs and travel"), Some("Leave")]);
        assert_eq!(String::from_iter(sections.into_iter().map(|it| it.text)), text);
    }
}
