//! Why a request about an assistant is refused.

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The plugin is no active assistant, has an error, or fails when it is started.
    Unusable,
    /// The assistant is a launcher.
    NoForm,
    /// The form has no input or button of this name.
    UnknownName,
    /// The input does not take this value from the user.
    InvalidValue,
}

/// A request was refused, and changed nothing. It displays as the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: String,
}

impl Error {
    pub(super) fn new(
        kind: ErrorKind,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }

    /// What kind of refusal this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The remedy.
    pub fn hint(&self) -> &str {
        &self.hint
    }
}

/// The remedy for a name that is not among the `known` ones.
pub(super) fn choice<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 20;
    let known = Vec::from_iter(known);
    match moonkeep_value::nearest(written, known.iter().copied()) {
        Some(nearest) => format!("did you mean {nearest:?}?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > MOST_LISTED => format!("choose one such as {:?}", known[0]),
        None => format!(
            "choose among {}",
            Vec::from_iter(known.iter().map(|it| format!("{it:?}"))).join(", ")
        ),
    }
}
