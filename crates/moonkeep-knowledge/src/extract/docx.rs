//! The text of a Word document, with its footnotes.

use std::collections::BTreeSet;
use std::io::{Cursor, Read as _};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Cause, Outline, Section, too_large};

/// How a compound file starts, which Word writes for an encrypted document and for the old format.
const COMPOUND_FILE: [u8; 4] = [0xD0, 0xCF, 0x11, 0xE0];

/// The level of an outline that stands for body text.
const BODY_LEVEL: &str = "9";

/// `limit` is the most bytes that one part may have when it is unpacked.
pub(super) fn read(content: &[u8], limit: u64) -> Result<Vec<Section>, Cause> {
    if content.starts_with(&COMPOUND_FILE) {
        let remedy = "save a copy as .docx without a password";
        return Err(format!("it is encrypted, or in Word's old format; {remedy}"));
    }
    let mut archive = ZipArchive::new(Cursor::new(content)).map_err(damaged)?;
    let mut part = |name: &str| {
        let mut xml = String::new();
        match archive.by_name(&format!("word/{name}.xml")) {
            Err(ZipError::FileNotFound) if name != "document" => {}
            file => {
                let mut file = file.map_err(damaged)?.take(limit.saturating_add(1));
                file.read_to_string(&mut xml).map_err(damaged)?;
            }
        }
        if xml.len() as u64 > limit {
            Err(format!("unpacked, {}", too_large(limit)))
        } else {
            Ok(xml)
        }
    };
    let headings = heading_styles(&part("styles")?)?;
    let mut sections = Vec::new();
    for name in ["document", "footnotes", "endnotes"] {
        sections.extend(paragraphs(&part(name)?, &headings)?);
    }
    Ok(sections)
}

/// A style's ID is in the language of the Word that wrote it, but its name is always English.
fn heading_styles(xml: &str) -> Result<BTreeSet<String>, Cause> {
    let (mut reader, mut style, mut headings) = (Reader::from_str(xml), None, BTreeSet::new());
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => {
                let value = attribute(&tag, "val").unwrap_or_default().to_ascii_lowercase();
                match tag.local_name().as_ref() {
                    "style" => style = attribute(&tag, "styleId"),
                    "name" if value.starts_with("heading ") || value == "title" => {
                        headings.extend(style.clone());
                    }
                    "outlineLvl" if value != BODY_LEVEL => headings.extend(style.clone()),
                    _ => {}
                }
            }
            Event::Eof => return Ok(headings),
            _ => {}
        }
    }
}

fn paragraphs(xml: &str, headings: &BTreeSet<String>) -> Result<Vec<Section>, Cause> {
    let (mut reader, mut outline) = (Reader::from_str(xml), Outline::default());
    let (mut text, mut is_heading) = (String::new(), false);
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) if tag.local_name().as_ref() == "t" => {
                let escaped = reader.read_text(tag.name()).map_err(damaged)?;
                text += &unescape(&escaped).map_err(damaged)?;
            }
            // These repeat a text box for older programs, or hold what an edit has taken away.
            Event::Start(tag)
                if matches!(tag.local_name().as_ref(), "Fallback" | "moveFrom" | "pPrChange") =>
            {
                reader.read_to_end(tag.name()).map_err(damaged)?;
            }
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "pStyle" => {
                    is_heading |= attribute(&tag, "val").is_some_and(|it| headings.contains(&it))
                }
                "outlineLvl" => {
                    is_heading = attribute(&tag, "val").is_some_and(|it| it != BODY_LEVEL)
                }
                "tab" | "txbxContent" => text.push(' '),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                _ => {}
            },
            Event::End(tag) if tag.local_name().as_ref() == "p" => {
                outline.paragraph(&std::mem::take(&mut text), std::mem::take(&mut is_heading));
            }
            Event::Eof => return Ok(outline.finish()),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.value.into_owned())
}

fn damaged(cause: impl std::fmt::Display) -> Cause {
    format!("it is damaged, or no Word document ({cause}); save it again")
}
