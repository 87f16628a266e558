//! Reads one global from a file that may not compile.

use moonkeep_value::Source;

use crate::strings::{Escapes, decode};
use crate::tokens::{Kind, Symbol, Token, Tokens, binary_operator};

/// The string literal that a file assigns to a global, even if the file has a syntax error.
///
/// The last assignment counts, which may set several globals at once. There is no answer if that
/// one is computed, or stands in a block or a function.
///
/// ```
/// # use moonkeep_snippet::Source;
/// let broken = Source::new("plugin.lua", "ID = 'a1'\nCONFIG = {{ oops");
/// assert_eq!(moonkeep_snippet::literal_string(&broken, "ID").as_deref(), Some("a1"));
/// ```
pub fn literal_string(source: &Source, global: &str) -> Option<String> {
    use Symbol::*;
    let text = source.text();
    let mut cursor = Cursor::new(text);
    let (mut tables, mut blocks) = (0_usize, 0_usize);
    let mut local_since = None;
    let mut found = None;
    loop {
        match cursor.ahead[0].kind {
            Kind::End => return found.and_then(|it| decode(it, Escapes::All).ok()).map(Into::into),
            Kind::Symbol(LeftBrace) => tables += 1,
            Kind::Symbol(RightBrace) => tables = tables.saturating_sub(1),
            Kind::Symbol(Function | Do | If | Repeat) => blocks += 1,
            Kind::Symbol(End | Until) => {
                blocks = blocks.saturating_sub(1);
                local_since = local_since.filter(|depth| *depth <= blocks);
            }
            Kind::Name if tables == 0 && local_since.is_none() => {
                let before = cursor.previous;
                match (before, cursor.position_among_names(global)) {
                    (_, None) | (Kind::Symbol(For), _) | (Kind::Symbol(Dot), Some(0)) => {}
                    (Kind::Symbol(Local), _) => local_since = Some(blocks),
                    (_, Some(position)) if cursor.ahead[1].is(Equal) => {
                        // After these, the list began earlier, so the position is not known.
                        let is_plain = blocks == 0 && !matches!(before, Kind::Symbol(Comma | Dot));
                        found = cursor.assigned_string(position).filter(|_| is_plain);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        cursor.advance();
    }
}

/// A place among the tokens, with a view of the one before and of the next few.
struct Cursor<'a> {
    text: &'a str,
    tokens: Tokens,
    previous: Kind,
    ahead: [Token; 4],
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Self {
        let mut tokens = Tokens::new(text);
        Self { text, previous: Kind::End, ahead: std::array::from_fn(|_| tokens.next()), tokens }
    }

    fn advance(&mut self) {
        let [current, second, third, fourth] = self.ahead;
        self.previous = current.kind;
        self.ahead = [second, third, fourth, self.tokens.next()];
    }

    /// Moves to the last name of a list such as `A, B, C`, and says where `name` stands in it.
    fn position_among_names(&mut self, name: &str) -> Option<usize> {
        let mut found = None;
        for position in 0.. {
            if self.ahead[0].span.of(self.text) == name {
                found = Some(position);
            }
            if !(self.ahead[1].is(Symbol::Comma) && self.ahead[2].kind == Kind::Name) {
                break;
            }
            self.advance();
            self.advance();
        }
        found
    }

    /// The string at `position` among the values after the `=` ahead, as it is written. The values
    /// before it must be plain strings or numbers too.
    fn assigned_string(&mut self, position: usize) -> Option<&'a str> {
        for _ in 0..position {
            let [_, _, value, after] = self.ahead;
            if !(matches!(value.kind, Kind::String | Kind::Number) && after.is(Symbol::Comma)) {
                return None;
            }
            self.advance();
            self.advance();
        }
        let [_, _, value, after] = self.ahead;
        (value.kind == Kind::String && binary_operator(after).is_none())
            .then(|| value.span.of(self.text))
    }
}
