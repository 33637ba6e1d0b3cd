//! The syntax tree and the parser. Types, sizes and patterns are parsed as expressions, because
//! only inference can tell which of them an argument such as the `n` in `f(n)` is.

mod build;
mod errors;
mod lexer;
mod number;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
    grammar,
    "/syntax/grammar.rs"
);

use crate::{Diagnostic, Op, Span, StrategyDef, StrategyExpr};
pub use lexer::{KEYWORDS, is_name_part, is_name_start};
pub use number::Number;

/// In front of a name that the parser itself writes, so that it can only mean the built-in.
pub const UNSHADOWED: char = ' ';

pub enum Item {
    Def(Definition),
    Rule(Definition),
    Strategy(StrategyDef),
    Sketch(StrategyDef),
    Import(String, Span),
}

/// A `def` or a `rule`. Its explicit parameters are functions around its body.
pub struct Definition {
    pub name: String,
    pub span: Span,
    /// Each is a name with an ascribed kind.
    pub implicit: Vec<Expr>,
    /// The positions of the `inout` parameters among the explicit ones.
    pub inout: Vec<usize>,
    /// Whether it is an `associative def`. Its body then says so too, as a primitive.
    pub is_operator: bool,
    pub body: Expr,
}

pub struct Expr {
    pub form: Form,
    pub span: Span,
    depth: usize,
    pub in_parentheses: bool,
}

pub enum Form {
    Name(String),
    Number(Number),
    Bool(bool),
    Text(String),
    Unary(Op, Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    Call(Box<Expr>, Vec<Expr>),
    /// `xs[i]` or `Array[n, t]`
    Brackets(Box<Expr>, Vec<Expr>),
    Pair(Box<[Expr; 2]>),
    Array(Vec<Expr>),
    /// The pattern and the body.
    Fun(Box<[Expr; 2]>),
    /// The pattern, the value and the body.
    Let(Box<[Expr; 3]>),
    If(Box<[Expr; 3]>),
    /// `#i`
    Hash(Box<Expr>),
    /// `x: t`
    Ascribe(Box<[Expr; 2]>),
    /// The conditions of a `where` clause, and the body that they govern.
    Where(Vec<Expr>, Box<Expr>),
    /// The two sides of a rule.
    Sides(Box<[Expr; 2]>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Arrow,
    Pipe,
    Compose,
    Or,
    And,
    Op(Op),
}

pub fn parse_file(source: &Span) -> Result<Vec<Item>, Diagnostic> {
    let tokens = lexer::Lexer::new(source);
    grammar::FileParser::new().parse(source, tokens).map_err(|error| errors::explain(error, source))
}

/// Parses a strategy expression. Errors call the text `name`.
pub fn parse_strategy(name: &str, text: &str) -> Result<StrategyExpr, Diagnostic> {
    let source = Span::whole(name, text);
    let parsed = grammar::StrategyParser::new().parse(&source, lexer::Lexer::new(&source));
    Ok(parsed.map_err(|error| errors::explain(error, &source))?.expr)
}

/// A name without the `'` and digits that only tell it from others with the same label.
pub fn label_of(name: &str) -> &str {
    name.split_once('\'').map_or(name, |(label, _)| label)
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        if let Form::Name(name) = &self.form { Some(name) } else { None }
    }

    /// The expression without its ascribed type, and that type.
    pub fn unascribed(&self) -> (&Expr, Option<&Expr>) {
        match &self.form {
            Form::Ascribe(parts) => (&parts[0], Some(&parts[1])),
            _ => (self, None),
        }
    }
}
