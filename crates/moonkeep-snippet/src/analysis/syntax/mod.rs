//! An outline of a Lua program: what it reads, writes and calls, with its names resolved.
//!
//! `full_moon`'s own tree is built by unbounded recursion. This one keeps chains of operators and
//! suffixes flat and refuses what nests deeper than Lua allows, so walking it cannot overflow the
//! stack. It is no syntax check: it accepts some programs that Lua refuses.

mod expressions;
mod parser;
mod statements;

use std::sync::Arc;

pub(crate) use parser::{globals, outline, visit_top_level};

use crate::tokens::Span;

pub(crate) struct Outline {
    /// None if the program has a syntax error, or is huge.
    pub(crate) body: Option<Block>,
    /// Whether the text is a bare table, which `body` returns.
    pub(crate) is_table: bool,
    pub(crate) tokens: usize,
}

/// A global, with the constant keys that follow it.
pub(crate) struct Mention {
    pub(crate) names: Vec<Arc<str>>,
    pub(crate) span: Span,
    pub(crate) is_assigned: bool,
}

/// Tells the declarations of one file apart.
pub(crate) type Local = u32;

pub(crate) type Block = Vec<Statement>;

pub(crate) enum Statement {
    Declare(Vec<Local>, Vec<Expression>),
    Assign(Vec<Expression>, Vec<Expression>),
    Evaluate(Expression),
    Return(Vec<Expression>),
    Do(Block),
    /// Runs once or not at all.
    Branch(Block),
    /// Runs any number of times, wholly or in part.
    Loop(Block),
    /// Changes what the names of globals mean, through `_ENV`.
    SwapGlobals,
}

pub(crate) struct Expression {
    pub(crate) span: Span,
    pub(crate) form: Form,
}

pub(crate) enum Form {
    Nil,
    Integer(i64),
    Text(Arc<str>),
    /// Any other literal.
    Scalar,
    /// `...`, or what a `for` gives its variables.
    Varying,
    Local(Local),
    Global(Arc<str>),
    Table(Box<[Field]>),
    Function(Box<Function>),
    Parenthesized(Box<Expression>),
    Suffixed(Box<(Expression, Vec<Suffix>)>),
    /// `#list + 1`.
    NextIndex(Box<Expression>),
    Operation(Operator, Box<[Expression]>),
}

/// What joins all the operands of a chain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    Concatenate,
    /// Any mix that has an `and` or an `or`, and so may give one of its operands.
    Choose,
    /// Any mix that has neither.
    Compute,
}

pub(crate) struct Field {
    pub(crate) key: Option<Expression>,
    pub(crate) value: Expression,
}

pub(crate) struct Function {
    pub(crate) parameters: Vec<Local>,
    pub(crate) body: Block,
}

pub(crate) enum Suffix {
    Index(Expression),
    Call { method: Option<Arc<str>>, arguments: Vec<Expression> },
}

impl Expression {
    /// Whether this gives any number of values at the end of a list.
    pub(crate) fn spreads(&self) -> bool {
        match &self.form {
            Form::Suffixed(chain) => matches!(chain.1.last(), Some(Suffix::Call { .. })),
            form => matches!(form, Form::Varying),
        }
    }
}
