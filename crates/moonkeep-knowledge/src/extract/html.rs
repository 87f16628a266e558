//! The text of a web page.

use html5gum::{DefaultEmitter, Token, Tokenizer};

use super::{Outline, Section};

/// Elements whose content a reader does not see as the page's text.
const UNSEEN: [&str; 8] =
    ["script", "style", "template", "noscript", "svg", "nav", "iframe", "xml"];

/// Elements that may start or end inside a word.
const INLINE: [&str; 24] = [
    "a", "abbr", "b", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark",
    "q", "s", "samp", "small", "span", "strong", "sub", "sup", "u", "wbr",
];

#[derive(Default)]
struct Page {
    outline: Outline,
    paragraph: String,
    is_in_heading: bool,
    is_preformatted: bool,
    /// The unseen element that is open, and how deep it is nested in itself.
    unseen: Option<(String, usize)>,
}

/// It reads tokens and builds no tree, so that no nesting can fill the stack.
pub(super) fn read(html: &str) -> Vec<Section> {
    let (mut page, mut emitter) = (Page::default(), DefaultEmitter::default());
    emitter.naively_switch_states(true);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                page.tag(&String::from_utf8_lossy(&tag.name), !tag.self_closing)
            }
            Token::EndTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), false),
            Token::String(text) if page.unseen.is_none() => {
                page.paragraph += &String::from_utf8_lossy(&text);
            }
            _ => {}
        }
    }
    page.end_paragraph();
    page.outline.finish()
}

impl Page {
    fn tag(&mut self, name: &str, opens: bool) {
        if let Some((unseen, depth)) = &mut self.unseen {
            if unseen == name {
                *depth = if opens { *depth + 1 } else { *depth - 1 };
            }
            self.unseen.take_if(|(_, depth)| *depth == 0);
        } else if UNSEEN.contains(&name) {
            self.unseen = opens.then(|| (name.to_owned(), 1));
        } else if matches!(name, "br" | "td" | "th" | "img") {
            self.paragraph.push('\n');
        } else if !INLINE.contains(&name) {
            self.end_paragraph();
            match name {
                "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "title" => self.is_in_heading = opens,
                "pre" => self.is_preformatted = opens,
                _ => {}
            }
        }
    }

    fn end_paragraph(&mut self) {
        let mut text = std::mem::take(&mut self.paragraph);
        if !self.is_preformatted {
            text = Vec::from_iter(text.split_whitespace()).join(" ");
        }
        self.outline.paragraph(&text, self.is_in_heading);
    }
}
