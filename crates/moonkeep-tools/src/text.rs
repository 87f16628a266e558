//! Outside text, cut to size.

/// The first `limit` characters, if `text` has more.
pub(crate) fn head(text: &str, limit: usize) -> Option<&str> {
    text.char_indices().nth(limit).map(|(end, _)| &text[..end])
}

/// A name from outside, fit for one line of a message.
pub(crate) fn shortened(name: &str) -> String {
    match head(name, 64) {
        Some(head) => format!("{}…", head.escape_debug()),
        None => name.escape_debug().to_string(),
    }
}

/// "`a`, `b`".
pub(crate) fn listed(names: impl IntoIterator<Item: std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
