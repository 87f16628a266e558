//! Lists the syntax and the globals that a program needs from the Lua that runs it.

use std::fmt;

use memchr::{memchr, memmem};
use moonkeep_value::{Key, KeyPath, Location, Source};

use crate::analysis::syntax::globals;
use crate::lines::Lines;
use crate::strings::code_point;
use crate::tokens::{Kind, Span, Symbol, Tokens, code_contains};

/// Syntax that Lua 5.4 has and Lua 5.2 lacks. Displays as a phrase such as "floor division".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NewerSyntax {
    /// `//`.
    FloorDivision,
    /// `&`, `|`, `~`, `<<` or `>>`.
    BitwiseOperator,
    /// `<const>`.
    ConstAttribute,
    /// `<close>`.
    CloseAttribute,
    /// `\u{…}` in a quoted string.
    UnicodeEscape,
}

impl NewerSyntax {
    /// How to say the same in Lua 5.2.
    pub fn hint(self) -> &'static str {
        match self {
            Self::FloorDivision => "write `math.floor(a / b)`",
            Self::BitwiseOperator => "use the functions of `bit32`, such as `bit32.band(a, b)`",
            Self::ConstAttribute => "remove `<const>`",
            Self::CloseAttribute => "remove `<close>`, and close the value yourself",
            Self::UnicodeEscape => "write the character itself",
        }
    }
}

impl fmt::Display for NewerSyntax {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::FloorDivision => "floor division",
            Self::BitwiseOperator => "a bitwise operator",
            Self::ConstAttribute => "the attribute `<const>`",
            Self::CloseAttribute => "the attribute `<close>`",
            Self::UnicodeEscape => "the escape `\\u{…}`",
        })
    }
}

/// One place that uses [`NewerSyntax`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyntaxUse {
    /// The syntax that is used.
    pub syntax: NewerSyntax,
    /// Where that syntax is written.
    pub location: Location,
}

/// Every use of syntax beyond Lua 5.2, in the order of the text.
///
/// ```
/// # use moonkeep_snippet::Source;
/// let uses = moonkeep_snippet::newer_syntax(&Source::new("a.lua", "N = 7 // 2 -- a // b"));
/// let [only] = &uses[..] else { panic!() };
/// assert_eq!(format!("{}: {}", only.location, only.syntax), "a.lua:1:7: floor division");
/// ```
pub fn newer_syntax(source: &Source) -> Vec<SyntaxUse> {
    use Symbol::*;
    let text = source.text();
    if !may_have_newer_syntax(text) {
        return Vec::new();
    }
    let lines = Lines::new(source);
    let mut uses = Vec::new();
    let mut add = |syntax, span| uses.push(SyntaxUse { syntax, location: lines.locate(span) });
    let mut tokens = Tokens::new(text);
    let mut token = tokens.next();
    // Whether a name here is one that `local` declares. Elsewhere `a <const> b` is a comparison.
    let mut declares = false;
    while token.kind != Kind::End {
        let mut next = tokens.next();
        match token.kind {
            Kind::Name if declares => {
                if next.is(LessThan) {
                    let (name, close) = (tokens.next(), tokens.next());
                    let span = Span { start: next.span.start, end: close.span.end };
                    match name.span.of(text) {
                        "const" => add(NewerSyntax::ConstAttribute, span),
                        "close" => add(NewerSyntax::CloseAttribute, span),
                        _ => {}
                    }
                    next = tokens.next();
                }
                if next.is(Comma) {
                    token = tokens.next();
                    continue;
                }
            }
            Kind::Symbol(DoubleSlash) => add(NewerSyntax::FloorDivision, token.span),
            Kind::Symbol(Ampersand | Pipe | Tilde | DoubleLessThan | DoubleGreaterThan) => {
                add(NewerSyntax::BitwiseOperator, token.span);
            }
            Kind::String => {
                for Span { start, end } in unicode_escapes(token.span.of(text)) {
                    let span = token.span.start + start..token.span.start + end;
                    add(NewerSyntax::UnicodeEscape, span.into());
                }
            }
            _ => {}
        }
        declares = token.is(Local);
        token = next;
    }
    uses
}

/// Large files are mostly data. They lack the very characters of the newer syntax, and need not be
/// split into tokens.
fn may_have_newer_syntax(text: &str) -> bool {
    memmem::find(text.as_bytes(), b"\\u{").is_some() || code_contains(text, b"/&|~<>")
}

/// One place that names a global.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalUse {
    /// The global and the literal string keys after it, such as `string.pack`. A leading `_G` or
    /// `_ENV` is left out.
    pub path: KeyPath,
    /// Where all of that is written.
    pub location: Location,
    /// Whether the program assigns to `path` here, rather than reading it.
    pub is_assigned: bool,
}

impl GlobalUse {
    /// Whether this uses `name`, such as `utf8` or `math.type`, or something inside it.
    pub fn is_within(&self, name: &str) -> bool {
        // A lint asks this for each pair of a use and a name, and most differ from the start.
        let may_match =
            matches!(self.path.keys(), [Key::Name(global), ..] if name.starts_with(global));
        let mut keys = self.path.keys().iter();
        may_match
            && name
                .split('.')
                .all(|part| matches!(keys.next(), Some(Key::Name(key)) if key == part))
    }
}

/// Every use of a global, in the order of the text and up to its first syntax error.
///
/// Locals are not followed: after `local s = string`, `s.pack` is not listed. Nor are methods, as
/// in `format:pack()`.
///
/// ```
/// # use moonkeep_snippet::Source;
/// let source = Source::new("a.lua", "local utf8 = {}\nN = utf8.len or math.type(1)");
/// let uses = moonkeep_snippet::global_uses(&source);
/// assert!(uses.iter().any(|used| used.is_within("math.type")));
/// assert!(!uses.iter().any(|used| used.is_within("utf8")));
/// ```
pub fn global_uses(source: &Source) -> Vec<GlobalUse> {
    let lines = Lines::new(source);
    let uses = globals(source.text()).into_iter().map(|mention| {
        let names = mention.names.iter().map(|name| &**name);
        let prefix = names.clone().take_while(|name| matches!(*name, "_G" | "_ENV")).count();
        GlobalUse {
            path: names.skip(prefix.min(mention.names.len() - 1)).map(Key::from).collect(),
            location: lines.locate(mention.span),
            is_assigned: mention.is_assigned,
        }
    });
    uses.collect()
}

/// Where a literal has `\u{…}` escapes, counted from its opening quote.
fn unicode_escapes(literal: &str) -> Vec<Span> {
    let mut found = Vec::new();
    let mut next = if literal.starts_with('[') { literal.len() } else { 0 };
    let bytes = literal.as_bytes();
    while let Some(distance) = bytes.get(next..).and_then(|rest| memchr(b'\\', rest)) {
        let backslash = next + distance;
        if let Some((_, length)) = code_point(&bytes[backslash + 1..]) {
            found.push((backslash..backslash + 1 + length).into());
        }
        next = backslash + 2;
    }
    found
}
