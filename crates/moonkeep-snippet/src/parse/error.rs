//! Why a text is refused, in words.

use std::fmt;

use moonkeep_value::{Code, Finding, Location, Source};

use super::diagnose::Expected;
use crate::lines::Lines;
use crate::tokens::Span;

/// A text is no snippet. Displays as `line:column: cause`; the remedy is its [hint](Self::hint).
///
/// It repeats no string and no name from the text, as either may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {}", self.line(), self.column(), .0.cause)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    cause: Cause,
    location: Location,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is nothing but whitespace and comments.
    Empty,
    /// The text is longer than the limit.
    TooLong,
    /// Tables nest deeper than the limit.
    TooDeep,
    /// Markdown's backticks were copied too.
    CodeFence,
    /// A typographic quote stands for a straight one.
    CurlyQuote,
    /// A no-break space or another invisible character stands outside a string.
    InvisibleCharacter,
    /// The text ends too early.
    CutOff,
    /// Another snippet follows the first.
    SecondSnippet,
    /// A backslash starts no allowed escape, as in a Windows path.
    InvalidEscape,
    /// A quoted string is not closed on its line.
    UnclosedString,
    /// A number is not a finite decimal.
    InvalidNumber,
    /// A key is not a string in brackets.
    InvalidKey,
    /// A table has a key twice.
    RepeatedKey,
    /// There is `nil`, a variable, a call, a function or an operator.
    NotData,
    /// Anything else that the grammar does not allow.
    Syntax,
}

impl ErrorKind {
    /// The code that findings of this kind have.
    pub const fn code(self) -> Code {
        Code::new(match self {
            Self::Empty => "snippet-empty",
            Self::TooLong => "snippet-too-long",
            Self::TooDeep => "snippet-too-deep",
            Self::CodeFence => "snippet-code-fence",
            Self::CurlyQuote => "snippet-curly-quote",
            Self::InvisibleCharacter => "snippet-invisible-character",
            Self::CutOff => "snippet-cut-off",
            Self::SecondSnippet => "snippet-second-snippet",
            Self::InvalidEscape => "snippet-invalid-escape",
            Self::UnclosedString => "snippet-unclosed-string",
            Self::InvalidNumber => "snippet-invalid-number",
            Self::InvalidKey => "snippet-invalid-key",
            Self::RepeatedKey => "snippet-repeated-key",
            Self::NotData => "snippet-not-data",
            Self::Syntax => "snippet-syntax",
        })
    }
}

impl Error {
    #[cold]
    pub(super) fn new(cause: Cause, text: &str, span: Span) -> Self {
        let location = Lines::new(&Source::new("snippet", text)).locate(span);
        Self(Box::new(Details { cause, location }))
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.cause.describe().0
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.0.location.line.unwrap_or(1)
    }

    /// The column, counted from 1 in characters.
    pub fn column(&self) -> u32 {
        self.0.location.column.unwrap_or(1)
    }

    /// What to do about it.
    pub fn hint(&self) -> &str {
        self.0.cause.describe().2
    }

    /// The same as a finding, located in a file named `snippet`.
    pub fn to_finding(&self) -> Finding {
        Finding::error(self.kind().code(), self.0.cause.to_string())
            .with_help(self.hint())
            .located(self.0.location.clone())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Empty,
    TooLong(usize),
    TooDeep(usize),
    CodeFence,
    CurlyQuote,
    NoBreakSpace(char),
    Invisible(char),
    Dash,
    CutOff,
    CutOffString,
    SecondSnippet,
    TwoNames,
    BlockComment,
    CommentEndsInCr,
    Escape,
    EscapedQuote,
    InnerQuote,
    LineBreakInString,
    NotDecimal,
    HugeNumber,
    BareKey,
    RepeatedKey,
    Nil,
    Variable,
    Call,
    Function,
    Operator,
    Unexpected(Expected),
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.describe().1)?;
        match *self {
            Self::TooLong(limit) => write!(formatter, " of {limit} characters"),
            Self::TooDeep(limit) => write!(formatter, " of {limit} levels"),
            Self::NoBreakSpace(character) | Self::Invisible(character) => {
                write!(formatter, " (U+{:04X})", u32::from(character))
            }
            _ => Ok(()),
        }
    }
}

impl Cause {
    /// The kind, the message and the hint.
    #[rustfmt::skip]
    fn describe(self) -> (ErrorKind, &'static str, &'static str) {
        use ErrorKind as Kind;
        const COPY_AGAIN: &str = "copy it again, up to and including the last `}`";
        const BRACKET_KEY: &str = r#"write it as `["Name"] = value`"#;
        const SHAPE: &str = r#"a snippet starts like `CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = {`"#;
        const VALUES: &str = "write a string in quotes, a number, `true`, `false` or a table";
        match self {
            Self::Empty => (Kind::Empty, "the text is empty, or has only comments",
                "copy the exported text again"),
            Self::TooLong(_) => (Kind::TooLong, "the text is longer than the limit",
                "shorten its longest strings, or deploy it in a plugin"),
            Self::TooDeep(_) => (Kind::TooDeep, "tables nest deeper than the limit",
                "flatten the data"),
            Self::CodeFence => (Kind::CodeFence, "a Markdown code fence was copied too",
                "remove the fence before and after the snippet"),
            Self::CurlyQuote => (Kind::CurlyQuote, "a curly quote stands where a straight one belongs",
                r#"replace it with `"`, or have the snippet sent as a file or a code block"#),
            Self::NoBreakSpace(_) => (Kind::InvisibleCharacter, "a no-break space stands outside a string",
                "replace it with an ordinary space, or have the snippet sent as a file or a code block"),
            Self::Invisible(_) => (Kind::InvisibleCharacter, "an invisible character stands outside a string",
                "delete it, or have the snippet sent as a file or a code block"),
            Self::Dash => (Kind::Syntax, "a typographic dash stands outside a string",
                "write `--` before a comment and `-` before a number"),
            Self::CutOff => (Kind::CutOff, "the text is cut off", COPY_AGAIN),
            Self::CutOffString => (Kind::CutOff, "the text is cut off inside this string", COPY_AGAIN),
            Self::SecondSnippet => (Kind::SecondSnippet, "a second snippet starts here",
                "import one snippet at a time"),
            Self::TwoNames => (Kind::Syntax, "this names another table than the start of the snippet",
                "use the same name in both places"),
            Self::BlockComment => (Kind::Syntax, "block comments are not allowed",
                "remove it, or start each of its lines with `-- `"),
            Self::CommentEndsInCr => (Kind::Syntax, "this comment's line ends in a lone carriage return",
                "save the text with LF or CRLF line ends"),
            Self::Escape => (Kind::InvalidEscape, "this backslash starts no allowed escape",
                r#"double each backslash of a Windows path, as in `"C:\\data"`; the escapes are \a \b \f \n \r \t \v \\ \" \'"#),
            Self::EscapedQuote => (Kind::InvalidEscape, "this backslash keeps the quote from closing the string",
                r#"double each backslash of a Windows path, as in `"C:\\data\\"`"#),
            Self::InnerQuote => (Kind::Syntax, "text follows directly on the end of a string",
                r#"write a quote inside a string as `\"`"#),
            Self::LineBreakInString => (Kind::UnclosedString, "this string is not closed on its line",
                r"add the closing quote, or write the line break as `\n`"),
            Self::NotDecimal => (Kind::InvalidNumber, "this number is not a plain decimal",
                "write it like `1000` or `0.25`, or put it in quotes if it is text"),
            Self::HugeNumber => (Kind::InvalidNumber, "this number is too large",
                "put it in quotes if it is text"),
            Self::BareKey => (Kind::InvalidKey, "a key needs brackets and quotes", BRACKET_KEY),
            Self::RepeatedKey => (Kind::RepeatedKey, "the table already has this key",
                "remove one of the two entries"),
            Self::Nil => (Kind::NotData, "`nil` is not data", "leave the entry out"),
            Self::Variable => (Kind::NotData, "a variable is not data", VALUES),
            Self::Call => (Kind::NotData, "a call is not data", "write its result"),
            Self::Function => (Kind::NotData, "a function is not data", VALUES),
            Self::Operator => (Kind::NotData, "an expression is not data",
                "write its result, as one string or one number"),
            Self::Unexpected(expected) => match expected {
                Expected::Snippet => (Kind::Syntax, "this is not the start of a snippet", SHAPE),
                Expected::Append => (Kind::Syntax, "a snippet must append to its table", SHAPE),
                Expected::Table => (Kind::Syntax, "expected a table", "start it with `{`"),
                Expected::Key => (Kind::InvalidKey, "a key must be a string", BRACKET_KEY),
                Expected::KeyEnd => (Kind::Syntax, "expected `]` after the key", BRACKET_KEY),
                Expected::Equal => (Kind::Syntax, "expected `=`", "put `=` before the value"),
                Expected::Value => (Kind::Syntax, "expected a value", VALUES),
                Expected::Separator => (Kind::Syntax, "expected `,` or `}`",
                    "put a comma after the entry before this"),
                Expected::End => (Kind::Syntax, "something follows the closing `}`",
                    "remove everything after it"),
            },
        }
    }
}
