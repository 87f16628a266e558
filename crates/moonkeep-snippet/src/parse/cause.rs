//! The reasons for which a text is refused, with the words for each.

use super::cursor::Grammar;
use super::diagnose::Expected;
use super::error::ErrorKind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Cause {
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
    CutOffComment,
    ReservedWord,
    Encoding,
    /// The data does not fit the type that it is read into.
    Mismatch {
        kind: ErrorKind,
        message: String,
        hint: &'static str,
    },
}

impl Cause {
    pub(super) fn kind(&self) -> ErrorKind {
        self.describe().0
    }

    pub(super) fn message(&self, grammar: Grammar) -> String {
        let (message, _) = self.words(grammar);
        match *self {
            Self::TooLong(limit) => format!("{message} of {limit} characters"),
            Self::TooDeep(limit) => format!("{message} of {limit} levels"),
            Self::NoBreakSpace(character) | Self::Invisible(character) => {
                format!("{message} (U+{:04X})", u32::from(character))
            }
            _ => message.to_owned(),
        }
    }

    pub(super) fn hint(&self, grammar: Grammar) -> &str {
        self.words(grammar).1
    }

    /// The message and the hint. A data file allows more than a snippet, and nobody pastes it, so
    /// some causes need other words there.
    #[rustfmt::skip]
    fn words(&self, grammar: Grammar) -> (&str, &str) {
        const KEY: &str = r#"write it as `name = value` or `["any text"] = value`"#;
        let (_, message, hint) = self.describe();
        if grammar == Grammar::Snippet {
            return (message, hint);
        }
        match self {
            Self::Empty => (message, "write at least `return {}`"),
            Self::TooLong(_) => (message, "split the data into several files"),
            Self::CodeFence => (message, "remove the fence before and after the data"),
            Self::CurlyQuote => (message, r#"replace it with `"`"#),
            Self::NoBreakSpace(_) => (message, "replace it with an ordinary space"),
            Self::Invisible('\0') => (message, "save the file as UTF-8, as it may be UTF-16"),
            Self::Invisible(_) => (message, "delete it"),
            Self::CutOff => (message, "close each table with `}`, or restore the file's end"),
            Self::CutOffString => (message, "close the string, or restore the file's end"),
            Self::Escape => (message, r#"double each backslash of a Windows path, as in `"C:\\data"`"#),
            Self::NotDecimal => ("this number is malformed",
                "write it like `1000`, `0.25`, `1e3` or `0xff`, or put it in quotes if it is text"),
            Self::BareKey => ("this is not how Lua writes a key", KEY),
            Self::SecondSnippet | Self::Unexpected(Expected::End) => ("something follows the value",
                "remove it, or put everything into one table"),
            Self::Unexpected(Expected::Key) => ("a key must be a string, a number or a boolean", KEY),
            Self::Unexpected(Expected::KeyEnd) => (message, KEY),
            _ => (message, hint),
        }
    }

    /// The kind, and the message and the hint for a snippet.
    #[rustfmt::skip]
    fn describe(&self) -> (ErrorKind, &str, &str) {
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
            Self::CutOffComment => (Kind::CutOff, "the text is cut off inside this comment",
                "close the comment, or restore the file's end"),
            Self::ReservedWord => (Kind::InvalidKey, "this key is one of Lua's reserved words",
                r#"write it in brackets and quotes, as in `["end"] = value`"#),
            Self::Encoding => (Kind::Encoding, "the file is neither UTF-8 nor UTF-16 with a byte order mark",
                "save it as UTF-8"),
            Self::Mismatch { kind, message, hint } => (*kind, message, hint),
            Self::Unexpected(expected) => match expected {
                Expected::DataFile => (Kind::NotData, "a data file holds one value, and no statements",
                    r#"write it like `return { name = "a" }`"#),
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
