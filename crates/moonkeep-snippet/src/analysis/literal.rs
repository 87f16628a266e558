//! Reads one global from a file that may not compile.

use moonkeep_value::Source;

use crate::strings::{Escapes, decode};
use crate::tokens::{Kind, Symbol, Tokens, binary_operator};

/// The string literal that a file assigns to a global, even if the file has a syntax error.
///
/// The last assignment counts. There is no answer if that one is computed, or stands in a block or
/// a function.
///
/// ```
/// # use moonkeep_snippet::Source;
/// let broken = Source::new("plugin.lua", "ID = 'a1'\nCONFIG = {{ oops");
/// assert_eq!(moonkeep_snippet::literal_string(&broken, "ID").as_deref(), Some("a1"));
/// ```
pub fn literal_string(source: &Source, global: &str) -> Option<String> {
    use Symbol::*;
    let text = source.text();
    let mut tokens = Tokens::new(text);
    let mut window = std::array::from_fn(|_| tokens.next());
    let mut previous = Kind::End;
    let (mut tables, mut blocks) = (0_usize, 0_usize);
    let mut local_since = None;
    let mut found = None;
    loop {
        let [token, equal, value, after] = window;
        match token.kind {
            Kind::End => return found.map(String::from),
            Kind::Symbol(LeftBrace) => tables += 1,
            Kind::Symbol(RightBrace) => tables = tables.saturating_sub(1),
            Kind::Symbol(Function | Do | If | Repeat) => blocks += 1,
            Kind::Symbol(End | Until) => {
                blocks = blocks.saturating_sub(1);
                local_since = local_since.filter(|depth| *depth <= blocks);
            }
            Kind::Name if tables == 0 && local_since.is_none() && token.span.of(text) == global => {
                match previous {
                    Kind::Symbol(Local) => local_since = Some(blocks),
                    Kind::Symbol(Dot | For) => {}
                    _ if equal.is(Equal) => {
                        let is_plain = blocks == 0
                            && previous != Kind::Symbol(Comma)
                            && value.kind == Kind::String
                            && binary_operator(after).is_none();
                        let literal = is_plain.then(|| value.span.of(text));
                        found = literal.and_then(|literal| decode(literal, Escapes::All).ok());
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        previous = token.kind;
        window = [equal, value, after, tokens.next()];
    }
}
