use std::fmt;

use moonkeep_value::Location;

/// A traceback keeps this many of the innermost frames.
pub(crate) const MOST_FRAMES: usize = 32;

/// One running function in the [traceback](crate::Error::traceback) of an error.
///
/// It displays as ``file:line: in `name` ``.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    location: Location,
    function: Option<String>,
    /// The line on which the function starts, or 0 for the top level of a file.
    first_line: u32,
}

impl Frame {
    pub(crate) fn new(location: Location, name: Option<&str>, first_line: u32) -> Self {
        // Lua also names a function by a string that was its key, and that may be any text.
        let function = name.filter(|name| name.len() <= 64 && is_identifier(name));
        Self { location, function: function.map(str::to_owned), first_line }
    }

    /// The file, and the line that was running.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The name under which a script called the function. Lua knows none if the host called it, or
    /// after a tail call.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: ", self.location)?;
        match (&self.function, self.first_line) {
            (_, 0) => formatter.write_str("at the top level"),
            (Some(name), _) => write!(formatter, "in `{name}`"),
            (None, line) => write!(formatter, "in the function of line {line}"),
        }
    }
}

/// Whether the text has the form of a Lua name. It may be a keyword.
pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
