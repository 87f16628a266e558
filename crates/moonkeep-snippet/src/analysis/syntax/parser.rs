//! The parser's state: its place among the tokens, and the locals in scope.

use std::collections::HashMap;

use super::statements::close_block;
use super::{Block, Expression, Form, Local, Mention, Outline, Statement};
use crate::tokens::{Kind, Span, Symbol, Token, Tokens};

/// Lua itself refuses a program that nests deeper.
const MAX_DEPTH: usize = 200;

/// The outline of a longer program is not kept, as it takes some 100 bytes for each token.
const MAX_TOKENS: usize = 1_000_000;

/// Outlines a program. A text that is just a table is read as if `return` stood before it.
pub(crate) fn outline(text: &str) -> Outline {
    let mut parser = Parser::new(text);
    let is_table = parser.token.is(Symbol::LeftBrace);
    let mut body = Block::new();
    let has_label = parser.program(|statement| body.push(statement));
    let body = has_label.map(|has_label| close_block(body, has_label));
    Outline { body, is_table, tokens: parser.consumed }
}

/// Every mention of a global, up to the first syntax error.
pub(crate) fn globals(text: &str) -> Vec<Mention> {
    let mut parser = Parser { globals: Some(Vec::new()), ..Parser::new(text) };
    parser.program(drop);
    parser.globals.unwrap_or_default()
}

/// Hands over the statements of the top level one by one, so that no outline is held in memory.
///
/// Tells whether they are the whole program and run in this order. That is not so if the program
/// has a syntax error, is huge, or has a label to jump to.
pub(crate) fn visit_top_level(text: &str, visit: impl FnMut(Statement)) -> bool {
    Parser::new(text).program(visit) == Some(false)
}

/// Its methods give None at a syntax error.
pub(super) struct Parser<'a> {
    pub(super) text: &'a str,
    pub(super) token: Token,
    pub(super) following: Token,
    /// The mentions of globals so far, if the caller wants them.
    pub(super) globals: Option<Vec<Mention>>,
    tokens: Tokens,
    consumed: usize,
    previous_end: usize,
    depth: usize,
    /// The names in scope, oldest first.
    declared: Vec<&'a str>,
    /// The declarations in scope of each name, innermost last.
    visible: HashMap<&'a str, Vec<Local>>,
    locals: Local,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let mut tokens = Tokens::new(text);
        Self {
            text,
            token: tokens.next(),
            following: tokens.next(),
            tokens,
            consumed: 0,
            previous_end: 0,
            depth: 0,
            declared: Vec::new(),
            visible: HashMap::new(),
            locals: 0,
            globals: None,
        }
    }

    /// Hands over the statements of the whole text, and tells whether a label is among them.
    fn program(&mut self, mut visit: impl FnMut(Statement)) -> Option<bool> {
        let has_label = if self.token.is(Symbol::LeftBrace) {
            visit(Statement::Return(vec![self.expression()?]));
            false
        } else {
            self.statements(visit)?
        };
        (self.token.kind == Kind::End && self.is_within_size()).then_some(has_label)
    }

    pub(super) fn is_within_size(&self) -> bool {
        self.consumed <= MAX_TOKENS
    }

    /// The position that the next mention of a global will have.
    pub(super) fn next_mention(&self) -> usize {
        self.globals.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn mention(&mut self, position: usize) -> Option<&mut Mention> {
        self.globals.as_mut()?.get_mut(position)
    }

    pub(super) fn advance(&mut self) -> Token {
        let token = self.token;
        self.token = std::mem::replace(&mut self.following, self.tokens.next());
        self.previous_end = token.span.end;
        self.consumed += 1;
        token
    }

    pub(super) fn eat(&mut self, symbol: Symbol) -> bool {
        self.expect(symbol).is_some()
    }

    pub(super) fn expect(&mut self, symbol: Symbol) -> Option<Token> {
        self.token.is(symbol).then(|| self.advance())
    }

    pub(super) fn name(&mut self) -> Option<&'a str> {
        (self.token.kind == Kind::Name).then(|| self.advance().span.of(self.text))
    }

    /// An expression that reaches from `start` to the last token consumed.
    pub(super) fn since(&self, start: Span, form: Form) -> Expression {
        Expression { span: (start.start..self.previous_end).into(), form }
    }

    /// Adds to the outline, unless that has grown too large to be kept.
    pub(super) fn keep<T>(&self, parts: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
        if self.is_within_size() {
            parts.extend(more);
        }
    }

    /// One or more of something, with commas between.
    pub(super) fn list<T>(&mut self, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Symbol::Comma) {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Every cycle of the grammar passes through here.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Ends the scope of whatever `parse` declares.
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.declared.len();
        let parsed = parse(self);
        for name in self.declared.drain(outer..) {
            self.visible.get_mut(name).and_then(Vec::pop);
        }
        parsed
    }

    pub(super) fn declare(&mut self, name: &'a str) -> Local {
        self.locals += 1;
        self.declared.push(name);
        self.visible.entry(name).or_default().push(self.locals);
        self.locals
    }

    pub(super) fn local(&self, name: &str) -> Option<Local> {
        self.visible.get(name)?.last().copied()
    }
}
