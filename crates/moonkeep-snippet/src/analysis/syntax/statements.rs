//! The grammar of statements.

use super::parser::Parser;
use super::{Block, Expression, Form, Function, Local, Operator, Statement, Suffix};
use crate::tokens::{Kind, Symbol};

impl<'a> Parser<'a> {
    /// The statements up to the word that ends them. The caller ends their scope.
    pub(super) fn block(&mut self) -> Option<Block> {
        let mut block = Block::new();
        let has_label = self.statements(|statement| block.push(statement))?;
        Some(close_block(block, has_label))
    }

    /// Hands over the statements of a block, and tells whether a label is among them.
    pub(super) fn statements(&mut self, mut visit: impl FnMut(Statement)) -> Option<bool> {
        let mut has_label = false;
        let mut parts = Block::new();
        while !self.at_block_end() {
            has_label |= self.token.is(Symbol::TwoColons);
            self.nested(|parser| parser.statement(&mut parts))?;
            parts.drain(..).filter(|_| self.is_within_size()).for_each(&mut visit);
        }
        Some(has_label)
    }

    /// From the parameters to the `end`.
    pub(super) fn function(&mut self, is_method: bool) -> Option<Expression> {
        let start = self.expect(Symbol::LeftParen)?.span;
        let function = self.scoped(|parser| {
            let mut names = Vec::from_iter(is_method.then_some("self"));
            while !parser.eat(Symbol::RightParen) {
                if !parser.eat(Symbol::Comma) && !parser.eat(Symbol::Ellipsis) {
                    names.push(parser.name()?);
                }
            }
            let mut body = Block::new();
            let parameters = parser.declare_all(names, &mut body);
            body.extend(parser.block_until(Symbol::End)?);
            Some(Function { parameters, body })
        })?;
        Some(self.since(start, Form::Function(Box::new(function))))
    }

    fn at_block_end(&self) -> bool {
        use Symbol::{Else, ElseIf, End, Until};
        matches!(self.token.kind, Kind::End | Kind::Symbol(End | Else | ElseIf | Until))
    }

    fn block_until(&mut self, end: Symbol) -> Option<Block> {
        let block = self.scoped(Self::block)?;
        self.expect(end).map(|_| block)
    }

    fn statement(&mut self, block: &mut Block) -> Option<()> {
        if self.token.kind == Kind::Name || self.token.is(Symbol::LeftParen) {
            return self.assignment_or_call(block);
        }
        let Kind::Symbol(keyword) = self.advance().kind else { return None };
        match keyword {
            Symbol::Semicolon | Symbol::Break => Some(()),
            Symbol::Goto => self.name().map(drop),
            Symbol::TwoColons => self.name().and_then(|_| self.expect(Symbol::TwoColons)).map(drop),
            Symbol::Do => self.block_until(Symbol::End).map(|body| block.push(Statement::Do(body))),
            Symbol::If => self.branches(block),
            Symbol::While => self.while_loop(block),
            Symbol::Repeat => self.scoped(|parser| parser.repeat_loop(block)),
            Symbol::For => self.scoped(|parser| parser.for_loop(block)),
            Symbol::Function => self.named_function(block),
            Symbol::Local if self.eat(Symbol::Function) => self.local_function(block),
            Symbol::Local => self.declaration(block),
            Symbol::Return => self.return_values(block),
            _ => None,
        }
    }

    fn assignment_or_call(&mut self, block: &mut Block) -> Option<()> {
        let mut targets = self.list(|parser| {
            let mention = parser.next_mention();
            let target = parser.suffixed()?;
            if !target.spreads() {
                parser.mark_assigned(mention, &target);
            }
            Some(target)
        })?;
        if !self.eat(Symbol::Equal) {
            block.push(Statement::Evaluate(targets.pop().filter(Expression::spreads)?));
            return targets.is_empty().then_some(());
        }
        if targets.iter().any(|target| target.span.of(self.text) == "_ENV") {
            block.push(Statement::SwapGlobals);
        }
        block.push(Statement::Assign(targets, self.list(Self::expression)?));
        Some(())
    }

    fn mark_assigned(&mut self, mention: usize, target: &Expression) {
        if let Some(mention) = self.mention(mention) {
            mention.is_assigned = mention.span == target.span;
        }
    }

    fn branches(&mut self, block: &mut Block) -> Option<()> {
        let mut conditions = 0;
        while conditions == 0 || self.eat(Symbol::ElseIf) {
            let condition = Statement::Evaluate(self.expression()?);
            block.push(if conditions == 0 {
                condition
            } else {
                Statement::Branch(vec![condition])
            });
            self.expect(Symbol::Then)?;
            block.push(Statement::Branch(self.scoped(Self::block)?));
            conditions += 1;
        }
        if self.eat(Symbol::Else) {
            block.push(Statement::Branch(self.scoped(Self::block)?));
        }
        self.expect(Symbol::End).map(drop)
    }

    fn while_loop(&mut self, block: &mut Block) -> Option<()> {
        let mut body = vec![Statement::Evaluate(self.expression()?)];
        self.expect(Symbol::Do)?;
        body.extend(self.block_until(Symbol::End)?);
        block.push(Statement::Loop(body));
        Some(())
    }

    fn repeat_loop(&mut self, block: &mut Block) -> Option<()> {
        let mut body = self.block()?;
        self.expect(Symbol::Until)?;
        body.push(Statement::Evaluate(self.expression()?));
        block.push(Statement::Loop(body));
        Some(())
    }

    fn for_loop(&mut self, block: &mut Block) -> Option<()> {
        let names = self.list(Self::name)?;
        let is_numeric = self.eat(Symbol::Equal);
        if !is_numeric {
            self.expect(Symbol::In)?;
        }
        let head = self.list(Self::expression)?;
        let span = self.expect(Symbol::Do)?.span;
        let at = |form| Expression { span, form };
        // The iterator is some call that may get, and give back, any value of the head.
        block.push(Statement::Evaluate(at(Form::Operation(Operator::Choose, head.into()))));
        let step = vec![Suffix::Call { method: None, arguments: Vec::new() }];
        let values = if is_numeric {
            Form::Scalar
        } else {
            Form::Suffixed((at(Form::Varying), step).into())
        };
        let mut body = Block::new();
        let locals = self.declare_all(names, &mut body);
        body.push(Statement::Declare(locals, vec![at(values)]));
        body.extend(self.block_until(Symbol::End)?);
        block.push(Statement::Loop(body));
        Some(())
    }

    fn named_function(&mut self, block: &mut Block) -> Option<()> {
        let mention = self.next_mention();
        let variable = self.variable()?;
        let mut keys = Vec::new();
        let mut is_method = false;
        while !is_method && (self.token.is(Symbol::Dot) || self.token.is(Symbol::Colon)) {
            is_method = self.advance().is(Symbol::Colon);
            keys.push(Suffix::Index(self.name_as_key()?));
        }
        let target = self.with_suffixes(variable, keys, mention);
        self.mark_assigned(mention, &target);
        block.push(Statement::Assign(vec![target], vec![self.function(is_method)?]));
        Some(())
    }

    fn local_function(&mut self, block: &mut Block) -> Option<()> {
        let name = self.name()?;
        let locals = self.declare_all(vec![name], block);
        block.push(Statement::Declare(locals, vec![self.function(false)?]));
        Some(())
    }

    fn declaration(&mut self, block: &mut Block) -> Option<()> {
        let names = self.list(|parser| {
            let name = parser.name()?;
            if parser.eat(Symbol::LessThan) {
                parser.name()?;
                parser.expect(Symbol::GreaterThan)?;
            }
            Some(name)
        })?;
        let values = if self.eat(Symbol::Equal) { self.list(Self::expression)? } else { vec![] };
        let locals = self.declare_all(names, block);
        block.push(Statement::Declare(locals, values));
        Some(())
    }

    fn declare_all(&mut self, names: Vec<&'a str>, block: &mut Block) -> Vec<Local> {
        if names.contains(&"_ENV") {
            block.push(Statement::SwapGlobals);
        }
        names.into_iter().map(|name| self.declare(name)).collect()
    }

    fn return_values(&mut self, block: &mut Block) -> Option<()> {
        let is_bare = self.at_block_end() || self.token.is(Symbol::Semicolon);
        block.push(Statement::Return(if is_bare { vec![] } else { self.list(Self::expression)? }));
        Some(())
    }
}

/// A `goto` can skip or repeat any part of the block that holds its label.
pub(super) fn close_block(block: Block, has_label: bool) -> Block {
    if has_label { vec![Statement::Loop(block)] } else { block }
}
