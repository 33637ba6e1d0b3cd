//! A strategy with its names resolved and its definitions expanded.

use std::rc::Rc;

use rise::Span;
use strategies::expand::Closure;

use crate::conversion::Types;
use crate::names::Names;
use crate::rule::{Handle, Rule};

pub struct Plan<'c> {
    pub form: Form<'c>,
    pub span: Span,
    /// What messages call it.
    pub name: String,
}

pub enum Form<'c> {
    Id,
    Fail,
    Then(Box<[Plan<'c>; 2]>),
    Or(Box<[Plan<'c>; 2]>),
    /// `[test, then, otherwise]`
    IfElse(Box<[Plan<'c>; 3]>),
    Try(Box<Plan<'c>>),
    Not(Box<Plan<'c>>),
    Repeat(Box<Plan<'c>>),
    Traverse(Traversal, Box<Plan<'c>>),
    /// Counted from 0.
    Part(Part, usize, Box<Plan<'c>>),
    Skip(usize, Box<Plan<'c>>),
    At(Box<Plan<'c>>, Location<'c>),
    Isa(Names),
    /// The test for an operation that defines this symbol.
    Symbol(String),
    Rule(Rc<Rule<'c>>, Vec<Handle<'c>>),
    Greedy(Greedy<'c>),
    Convert(Box<Conversion<'c>>),
    HasLegalTypes,
    Retype,
    Fold,
    Passes(String),
    /// With this strategy for RISE.
    Rise(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Traversal {
    One,
    Some,
    All,
    TopDown,
    BottomUp,
    BottomToTop,
    TryAll,
}

#[derive(Clone, Copy)]
pub enum Part {
    Region,
    Block,
    Op,
    /// The operation that defines an operand.
    Operand,
}

pub enum Location<'c> {
    /// Counted from 1, in the order of the text.
    Nth(usize, Box<Plan<'c>>),
    /// At most this many matches, each after those inside it.
    InsideOut(usize, Box<Plan<'c>>),
}

pub struct Greedy<'c> {
    /// In the order in which they are tried.
    pub patterns: Vec<Plan<'c>>,
    pub iterations: Option<usize>,
    /// In one iteration.
    pub rewrites: Option<usize>,
    pub folds: bool,
    pub is_top_down: bool,
}

pub struct Conversion<'c> {
    pub is_full: bool,
    /// In the order in which they are tried.
    pub patterns: Vec<Plan<'c>>,
    /// The last entry for an operation decides, else the last for its dialect.
    pub target: Vec<(Names, Legality<'c>)>,
    pub types: Types<'c>,
}

pub enum Legality<'c> {
    Legal,
    Illegal,
    If(Plan<'c>),
}

impl<'c> Plan<'c> {
    pub fn new(written: &Closure, name: &str, form: Form<'c>) -> Self {
        Self { form, span: written.place(), name: name.into() }
    }

    /// The highest among the rules that it joins with `;` and `<+`.
    pub fn benefit(&self) -> i64 {
        match &self.form {
            Form::Rule(rule, _) => rule.benefit,
            Form::Then(parts) | Form::Or(parts) => parts[0].benefit().max(parts[1].benefit()),
            _ => 0,
        }
    }
}
