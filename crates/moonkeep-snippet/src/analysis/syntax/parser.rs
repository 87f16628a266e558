//! The parser's state: its place among the tokens, and the locals in scope.

use std::collections::HashMap;

use super::{Expression, Form, Local, Mention, Outline, Statement};
use crate::tokens::{Kind, Span, Symbol, Token, Tokens};

/// Lua itself refuses a program that nests deeper.
const MAX_DEPTH: usize = 200;

/// The outline of a longer program is not kept, as it takes some 100 bytes for each token.
const MAX_TOKENS: usize = 1_000_000;

/// Outlines a program. A text that is just a table is read as if `return` stood before it.
pub(crate) fn outline(text: &str) -> Outline {
    let mut tokens = Tokens::new(text);
    let mut parser = Parser {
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
        globals: Vec::new(),
    };
    let is_table = parser.token.is(Symbol::LeftBrace);
    let body = if is_table {
        parser.expression().map(|table| vec![Statement::Return(vec![table])])
    } else {
        parser.block()
    };
    let body = body.filter(|_| parser.token.kind == Kind::End && parser.consumed <= MAX_TOKENS);
    Outline { body, globals: parser.globals, is_table, tokens: parser.consumed }
}

/// Its methods give None at a syntax error.
pub(super) struct Parser<'a> {
    pub(super) text: &'a str,
    pub(super) token: Token,
    pub(super) following: Token,
    pub(super) globals: Vec<Mention>,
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
        if self.consumed <= MAX_TOKENS {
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
