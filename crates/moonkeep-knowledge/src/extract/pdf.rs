//! The text of a PDF, page by page.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, PlainTextOutput, output_doc_page};

use super::{Cause, Section, too_large};

/// The library panics on much that it does not expect.
pub(super) fn read(content: &[u8], limit: u64) -> Result<Vec<Section>, Cause> {
    let loaded = catch_unwind(|| Document::load_mem(content).ok()).ok().flatten();
    let document = loaded.ok_or("it is damaged, or no PDF; save or export it again")?;
    // Loading has already decrypted a file that opens without a password.
    if document.is_encrypted() {
        return Err("it is encrypted; save a copy without a password".to_owned());
    }
    let (pages, mut sections, mut bytes) = (document.get_pages(), Vec::new(), 0);
    for &page in pages.keys() {
        let mut text = String::new();
        let read = || output_doc_page(&document, &mut PlainTextOutput::new(&mut text), page);
        if !catch_unwind(AssertUnwindSafe(read)).is_ok_and(|it| it.is_ok()) {
            return Err(format!("page {page} is damaged or cannot be read; print it to a new PDF"));
        }
        bytes += text.len() as u64;
        if bytes > limit {
            return Err(too_large(limit));
        }
        if text.contains(char::is_alphanumeric) {
            sections.push(Section { page: Some(page), ..Section::new(unhyphenated(&text)) });
        }
    }
    match (sections.is_empty(), pages.is_empty()) {
        (_, true) => Err("it is damaged, and has no page; save or export it again".to_owned()),
        (true, _) => Err("it has no text, as with a scan; run text recognition on it".to_owned()),
        _ => Ok(sections),
    }
}

/// Joins the words that the layout has broken at the end of a line.
fn unhyphenated(page: &str) -> String {
    let mut text = String::with_capacity(page.len());
    for line in page.trim().lines().map(str::trim) {
        let before = text.strip_suffix("-\n").filter(|it| it.ends_with(char::is_lowercase));
        if let Some(before) = before.filter(|_| line.starts_with(char::is_lowercase)) {
            text.truncate(before.len());
        }
        text.extend([line, "\n"]);
    }
    text
}
