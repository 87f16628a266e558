//! The grammar of expressions.

use super::parser::Parser;
use super::{Expression, Field, Form, Mention, Operator, Suffix};
use crate::strings::{Escapes, Fault, decode};
use crate::tokens::{Kind, Symbol, Token, binary_operator};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Expression> {
        self.nested(Self::chain)
    }

    /// Operands with operators between them. Precedence is not needed, and would nest.
    fn chain(&mut self) -> Option<Expression> {
        let start = self.token.span;
        let mut operators = Vec::new();
        let mut operands = Vec::new();
        loop {
            while let Kind::Symbol(
                unary @ (Symbol::Not | Symbol::Minus | Symbol::Hash | Symbol::Tilde),
            ) = self.token.kind
            {
                operators.push(unary);
                self.advance();
            }
            let operand = self.operand()?;
            let binary = binary_operator(self.token);
            if binary.is_none() && operators.is_empty() {
                return Some(operand);
            }
            self.keep(&mut operands, [operand]);
            let Some(binary) = binary else { break };
            operators.push(binary);
            self.advance();
        }
        Some(self.since(start, operation(&operators, operands)))
    }

    fn operand(&mut self) -> Option<Expression> {
        let Token { kind, span } = self.token;
        if matches!(kind, Kind::Name | Kind::Symbol(Symbol::LeftParen)) {
            return self.suffixed();
        }
        self.advance();
        let form = match kind {
            Kind::Number => span.of(self.text).parse().map_or(Form::Scalar, Form::Integer),
            Kind::String => text(span.of(self.text))?,
            Kind::Symbol(Symbol::True | Symbol::False) => Form::Scalar,
            Kind::Symbol(Symbol::Nil) => Form::Nil,
            Kind::Symbol(Symbol::Ellipsis) => Form::Varying,
            Kind::Symbol(Symbol::LeftBrace) => Form::Table(self.fields()?.into()),
            Kind::Symbol(Symbol::Function) => self.function(false)?.form,
            _ => return None,
        };
        Some(self.since(span, form))
    }

    fn fields(&mut self) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        while !self.token.is(Symbol::RightBrace) {
            let key = if self.token.is(Symbol::LeftBracket) {
                Some(self.bracketed()?)
            } else if self.following.is(Symbol::Equal) {
                Some(self.name_as_key()?)
            } else {
                None
            };
            if key.is_some() {
                self.expect(Symbol::Equal)?;
            }
            let value = self.expression()?;
            self.keep(&mut fields, [Field { key, value }]);
            if !self.eat(Symbol::Comma) && !self.eat(Symbol::Semicolon) {
                break;
            }
        }
        self.expect(Symbol::RightBrace).map(|_| fields)
    }

    /// A variable or a parenthesis, with the keys and calls that follow it.
    pub(super) fn suffixed(&mut self) -> Option<Expression> {
        let mention = self.next_mention();
        let first = match self.expect(Symbol::LeftParen) {
            Some(open) => {
                let inner = Box::new(self.expression()?);
                self.expect(Symbol::RightParen)?;
                self.since(open.span, Form::Parenthesized(inner))
            }
            None => self.variable()?,
        };
        let mut suffixes = Vec::new();
        loop {
            suffixes.push(match self.token.kind {
                Kind::Symbol(Symbol::LeftBracket) => Suffix::Index(self.bracketed()?),
                Kind::Symbol(Symbol::Dot) => {
                    self.advance();
                    Suffix::Index(self.name_as_key()?)
                }
                Kind::String
                | Kind::Symbol(Symbol::Colon | Symbol::LeftParen | Symbol::LeftBrace) => {
                    self.call()?
                }
                _ => return Some(self.with_suffixes(first, suffixes, mention)),
            });
        }
    }

    /// Joins the parts, and adds the constant keys to the mention of `first`, if that is a global.
    pub(super) fn with_suffixes(
        &mut self,
        first: Expression,
        suffixes: Vec<Suffix>,
        mention: usize,
    ) -> Expression {
        if suffixes.is_empty() {
            return first;
        }
        if let (Form::Global(_), Some(mention)) = (&first.form, self.mention(mention)) {
            for suffix in &suffixes {
                let Suffix::Index(Expression { form: Form::Text(name), span }) = suffix else {
                    break;
                };
                mention.names.push(name.clone());
                mention.span.end = span.end;
            }
        }
        self.since(first.span, Form::Suffixed(Box::new((first, suffixes))))
    }

    fn call(&mut self) -> Option<Suffix> {
        let method = if self.eat(Symbol::Colon) { Some(self.name()?.into()) } else { None };
        let arguments = if self.token.kind == Kind::String || self.token.is(Symbol::LeftBrace) {
            vec![self.operand()?]
        } else {
            self.expect(Symbol::LeftParen)?;
            let is_empty = self.token.is(Symbol::RightParen);
            let arguments = if is_empty { Vec::new() } else { self.list(Self::expression)? };
            self.expect(Symbol::RightParen).map(|_| arguments)?
        };
        Some(Suffix::Call { method, arguments })
    }

    pub(super) fn variable(&mut self) -> Option<Expression> {
        let span = self.token.span;
        let name = self.name()?;
        if let Some(local) = self.local(name) {
            return Some(Expression { span, form: Form::Local(local) });
        }
        let name: std::sync::Arc<str> = name.into();
        if self.local("_ENV").is_none()
            && let Some(globals) = &mut self.globals
        {
            globals.push(Mention { names: vec![name.clone()], span, is_assigned: false });
        }
        Some(Expression { span, form: Form::Global(name) })
    }

    pub(super) fn name_as_key(&mut self) -> Option<Expression> {
        Some(Expression { span: self.token.span, form: Form::Text(self.name()?.into()) })
    }

    /// A key whose span includes its brackets.
    fn bracketed(&mut self) -> Option<Expression> {
        let start = self.advance().span;
        let key = self.expression()?;
        self.expect(Symbol::RightBracket)?;
        Some(self.since(start, key.form))
    }
}

fn text(literal: &str) -> Option<Form> {
    match decode(literal, Escapes::All) {
        Ok(text) => Some(Form::Text(text.into())),
        Err(Fault::NotText(_)) => Some(Form::Scalar),
        Err(Fault::Escape(_) | Fault::LineBreak) => None,
    }
}

fn operation(operators: &[Symbol], mut operands: Vec<Expression>) -> Form {
    if let ([Symbol::Hash, Symbol::Plus], [_, one]) | ([Symbol::Plus, Symbol::Hash], [one, _]) =
        (operators, &operands[..])
        && matches!(one.form, Form::Integer(1))
    {
        let list = operands.swap_remove(usize::from(operators[0] == Symbol::Plus));
        return Form::NextIndex(Box::new(list));
    }
    let only = |symbol| operators.iter().all(|operator| *operator == symbol);
    let operator = if only(Symbol::Or) {
        Operator::Or
    } else if only(Symbol::TwoDots) {
        Operator::Concatenate
    } else if operators.contains(&Symbol::Or) || operators.contains(&Symbol::And) {
        Operator::Choose
    } else {
        Operator::Compute
    };
    Form::Operation(operator, operands.into())
}
