//! The `rule`s, `strategy`s and `sketch`es of a source file, as the optimiser gets them.

use std::sync::OnceLock;

use crate::{Condition, Span, Symbol, Term, Var};

/// A checked `rule`. Both sides have one type, and are in the form of [`crate::Program::body`],
/// except that a parameter of function type is called through [`crate::Prim::Apply`].
#[derive(Clone, Debug)]
pub struct RuleDef {
    pub name: String,
    pub span: Span,
    /// The variables that stand for terms.
    pub params: Vec<Var>,
    /// The variables that stand for sizes: those declared, then those that inference left open.
    pub sizes: Vec<Symbol>,
    /// The variables that stand for data types, as [`crate::Type::Var`].
    pub types: Vec<Symbol>,
    pub left: Term,
    pub right: Term,
    /// The size conditions of the left side, which hold wherever it matches.
    pub assumes: Vec<Condition>,
    /// The size conditions of the right side, which must be proved before the rule applies.
    pub needs: Vec<Condition>,
}

/// An `associative def`, applied to variables.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub span: Span,
    /// Those that may be free in the term.
    pub params: Vec<Var>,
    pub sizes: Vec<Symbol>,
    pub types: Vec<Symbol>,
    pub assumes: Vec<Condition>,
    /// It holds the [`crate::Prim::Combine`] that states the laws.
    pub term: Term,
    /// Set by whoever has tried the laws and found no fault, so that this is done once.
    pub passed: OnceLock<()>,
}

/// A parsed `strategy` or `sketch`. Its names are not resolved yet.
#[derive(Clone, Debug)]
pub struct StrategyDef {
    pub name: String,
    pub span: Span,
    pub params: Vec<String>,
    pub body: StrategyExpr,
}

#[derive(Clone, Debug)]
pub struct StrategyExpr {
    pub form: StrategyForm,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StrategyForm {
    /// A name, or `?`.
    Name(String),
    /// `name(a, b)`
    Call(String, Vec<StrategyExpr>),
    Number(i64),
    /// `"text"`
    Text(String),
    /// `a + b`, `a - b`, `a * b` or `a / b`
    Arithmetic(char, Box<StrategyExpr>, Box<StrategyExpr>),
    /// `[a, b]`
    List(Vec<StrategyExpr>),
    /// `a ; b`
    Then(Box<StrategyExpr>, Box<StrategyExpr>),
    /// `a <+ b`
    Or(Box<StrategyExpr>, Box<StrategyExpr>),
    /// `strategy @ location`
    At(Box<StrategyExpr>, Box<StrategyExpr>),
    /// `sketch || sketch`
    Either(Box<StrategyExpr>, Box<StrategyExpr>),
    /// `sketch : type`
    Typed(Box<StrategyExpr>, Box<StrategyExpr>),
}
