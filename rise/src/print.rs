//! Prints programs and terms as source that parses to the same term, with the same labels.

mod names;
mod primitives;

use std::fmt;

use pretty::RcDoc;

use crate::syntax::Number;
use crate::{Nat, Node, Op, Prim, Program, Scalar, ScalarType, Symbol, Table, Term, Type};
use names::Names;
pub use names::identifier;

const WIDTH: usize = 100;
const INDENT: isize = 2;

type Doc = RcDoc<'static>;

/// How tightly a piece of source holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    /// `let` and `if`
    Open,
    Pipe,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Unary,
    Atom,
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer::default();
        let sizes: Vec<String> = self.sizes.iter().map(|size| printer.names.declare_free(size)).collect();
        let sizes = if sizes.is_empty() { String::new() } else { format!("{{{}}}", sizes.join(", ")) };
        let params = self.params.iter().enumerate().map(|(position, param)| {
            let name = printer.names.declare_free(&param.symbol);
            let mark = if self.inout.iter().any(|each| each.param == position) { "inout " } else { "" };
            text(format!("{mark}{name}: {}", printer.ty(&param.ty)))
        });
        let params = bracketed("(", params.collect(), ")");
        for (var, table) in self.tables() {
            let (name, data) = (printer.names.declare_free(&var.symbol), table.to_base64());
            writeln!(f, "def {name} = fromBase64({}, {:?}, \"{data}\")\n", table.element(), table.shape())?;
            printer.tables.push((table, name));
        }
        let mut signature = text(format!("def {}{sizes}", identifier(&self.name)))
            .append(params)
            .append(format!(": {}", printer.ty(self.body.ty())));
        if !self.conditions.is_empty() {
            let name = |symbol: &Symbol| printer.names.of(symbol);
            let each = self.conditions.iter().map(|condition| text(condition.to_source(&name)));
            let conditions = Doc::intersperse(each, text(",").append(Doc::softline()));
            signature =
                signature.append(Doc::hardline().append("where ").append(conditions).nest(2 * INDENT));
        }
        let body = Doc::hardline().append(printer.term(&self.body, Level::Open)).nest(INDENT);
        signature.append(" =").append(body).render_fmt(WIDTH, f)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer::default();
        printer.names.declare_free_in(self);
        printer.term(self, Level::Open).render_fmt(WIDTH, f)
    }
}

impl Program {
    /// How the printed program spells each of its sizes and parameters.
    pub fn names(&self) -> impl Fn(&crate::Symbol) -> String + use<> {
        let mut names = Names::default();
        for symbol in self.sizes.iter().chain(self.params.iter().map(|param| &param.symbol)) {
            names.declare_free(symbol);
        }
        move |symbol| names.of(symbol)
    }
}

impl Prim {
    /// The name of a primitive that is written as a call, and the leading arguments that are part of it.
    pub fn spelling(&self, size: &impl Fn(&Nat) -> String) -> (String, Vec<String>) {
        primitives::spelling(self, size)
    }
}

#[derive(Default)]
struct Printer {
    names: Names,
    /// The definitions that stand for tables.
    tables: Vec<(Table, String)>,
}

impl Printer {
    /// The term, in parentheses if it holds together less tightly than `least`.
    fn term(&mut self, term: &Term, least: Level) -> Doc {
        let (doc, level) = match term.node() {
            Node::Var(symbol) => (text(self.names.of(symbol)), Level::Atom),
            Node::Literal(value) => literal(*value),
            Node::Nat(value) if value.as_var().is_some() || value.as_constant() >= Some(0) => {
                (text(format!("#{}", self.size(value))), Level::Atom)
            }
            Node::Nat(value) => (text(format!("#({})", self.size(value))), Level::Atom),
            Node::Lambda(_) => (self.function(term, &[]), Level::Atom),
            Node::Prim(prim, args) => self.prim(term, prim, args),
        };
        if level < least { text("(").append(doc.nest(1)).append(")") } else { doc }
    }

    fn prim(&mut self, term: &Term, prim: &Prim, args: &[Term]) -> (Doc, Level) {
        let is = |arg: &Term, value: bool| arg.as_literal() == Some(value.into());
        match (prim, args) {
            (Prim::Let, [_, body]) if matches!(body.node(), Node::Lambda(_)) => {
                (self.lets(term), Level::Open)
            }
            (Prim::If, [a, b, c]) if is(c, false) => self.infix(a, "&&", b, Level::And),
            (Prim::If, [a, b, c]) if is(b, true) => self.infix(a, "||", c, Level::Or),
            (Prim::If, [condition, then, otherwise]) => {
                (self.choice(condition, then, otherwise).group(), Level::Open)
            }
            (Prim::Op(op), [a, b]) if let Some(sign) = op.symbol() => {
                let level = match op {
                    Op::Add | Op::Sub => Level::Sum,
                    Op::Mul | Op::Div | Op::Rem => Level::Product,
                    _ => Level::Comparison,
                };
                self.infix(a, sign, b, level)
            }
            // `-1` would be read as a literal.
            (Prim::Op(op), [a]) if let Some(sign) = op.symbol().filter(|_| a.as_literal().is_none()) => {
                (text(sign).append(self.term(a, Level::Atom)), Level::Unary)
            }
            (Prim::Apply, [function, arg]) | (Prim::Let, [arg, function]) => {
                let function = self.term(function, Level::Atom);
                (function.append(bracketed("(", vec![self.term(arg, Level::Open)], ")")), Level::Atom)
            }
            (Prim::Pair, _) => (bracketed("(", self.each(args), ")"), Level::Atom),
            (Prim::Table(table), _) => {
                let defined = self.tables.iter().find(|(own, _)| own == table);
                (text(defined.map_or(table.name(), |(_, name)| name)), Level::Atom)
            }
            (Prim::Array, _) => {
                let flat = args.iter().all(|element| element.as_literal().is_some());
                let gap = text(",").append(if flat { Doc::softline() } else { Doc::line() });
                (
                    text("[").append(Doc::intersperse(self.each(args), gap).nest(1)).append("]").group(),
                    Level::Atom,
                )
            }
            (Prim::Index, [xs, position]) => {
                let array = self.term(xs, Level::Atom);
                (array.append("[").append(self.position(xs.ty(), position)).append("]"), Level::Atom)
            }
            _ if primitives::pipes(term) => (self.pipeline(term), Level::Pipe),
            _ => (self.call(prim, args, args.len()), Level::Atom),
        }
    }

    fn each(&mut self, terms: &[Term]) -> Vec<Doc> {
        terms.iter().map(|term| self.term(term, Level::Open)).collect()
    }

    fn infix(&mut self, a: &Term, sign: &str, b: &Term, level: Level) -> (Doc, Level) {
        let tighter = match level {
            Level::Or => Level::And,
            Level::And => Level::Comparison,
            Level::Comparison => Level::Sum,
            Level::Sum => Level::Product,
            _ => Level::Unary,
        };
        let left = self.term(a, if level == Level::Comparison { tighter } else { level });
        let right = Doc::line().append(format!("{sign} ")).append(self.term(b, tighter));
        (left.append(right.nest(INDENT).group()), level)
    }

    fn choice(&mut self, condition: &Term, then: &Term, otherwise: &Term) -> Doc {
        let condition = self.term(condition, Level::Pipe).nest(INDENT);
        let then = Doc::line().append(self.term(then, Level::Open)).nest(INDENT);
        let otherwise = match otherwise.as_prim() {
            Some((Prim::If, [a, b, c])) => text(" ").append(self.choice(a, b, c)),
            _ => Doc::line().append(self.term(otherwise, Level::Open)).nest(INDENT),
        };
        text("if ")
            .append(condition)
            .append(" then")
            .append(then)
            .append(Doc::line())
            .append("else")
            .append(otherwise)
    }

    fn lets(&mut self, term: &Term) -> Doc {
        let (mut lines, mut rest, outer) = (Vec::new(), term.clone(), self.names.scope());
        while let Some((var, value, body)) = rest.as_let() {
            let annotation =
                if var.ty == *value.ty() { String::new() } else { format!(": {}", self.ty(&var.ty)) };
            let value = match value.as_prim() {
                Some((Prim::Let | Prim::If, _)) => {
                    Doc::line().append(self.term(value, Level::Open)).nest(INDENT).group()
                }
                _ => text(" ").append(self.term(value, Level::Open)),
            };
            let name = self.names.declare(&var.symbol, &body);
            lines.push(text(format!("let {name}{annotation} =")).append(value).append(" in"));
            rest = body;
        }
        lines.push(self.term(&rest, Level::Open));
        self.names.leave(outer);
        Doc::intersperse(lines, Doc::hardline())
    }

    /// A function. A parameter is annotated unless it has the type that `implied` gives for it.
    fn function(&mut self, term: &Term, implied: &[Option<Type>]) -> Doc {
        let (mut params, mut rest, outer) = (Vec::new(), term.clone(), self.names.scope());
        while let Some((var, body)) = rest.open() {
            let name = self.names.declare(&var.symbol, &body);
            let is_implied = implied.get(params.len()).is_some_and(|ty| ty.as_ref() == Some(&var.ty));
            params.push(text(if is_implied { name } else { format!("{name}: {}", self.ty(&var.ty)) }));
            rest = body;
        }
        let body = Doc::line().append(self.term(&rest, Level::Open));
        self.names.leave(outer);
        let params = Doc::intersperse(params, text(",").append(Doc::softline())).nest(2 * INDENT);
        text("fun(").append(params).append(" =>").append(body.nest(INDENT).group()).append(")")
    }

    fn pipeline(&mut self, term: &Term) -> Doc {
        let (mut stages, mut source) = (Vec::new(), term);
        while let Some((prim, args @ [.., last])) = source.as_prim().filter(|_| primitives::pipes(source)) {
            stages.push(text("|> ").append(self.call(prim, args, args.len() - 1)));
            source = last;
        }
        let source = self.term(source, Level::Or);
        if let [only] = &stages[..] {
            return source.append(" ").append(only.clone());
        }
        let stages = Doc::concat(stages.into_iter().rev().map(|stage| Doc::line().append(stage)));
        source.append(stages.nest(INDENT).group())
    }

    /// The primitive applied to the first `count` of its arguments.
    fn call(&mut self, prim: &Prim, args: &[Term], count: usize) -> Doc {
        let (name, leading) = primitives::spelling(prim, &|size| self.size(size));
        let mut parts: Vec<Doc> = leading.into_iter().map(text).collect();
        let data: Vec<&Type> = args.iter().map(Term::ty).filter(|ty| ty.is_data()).collect();
        let index = matches!(prim, Prim::Fold(..) | Prim::FoldAll(..)).then_some(None);
        let implied: Vec<_> =
            index.into_iter().chain(prim.parameter_types(&data).into_iter().flatten().map(Some)).collect();
        let is_function = |arg: &Term| matches!(arg.node(), Node::Lambda(_));
        if let (Prim::Update, [xs, value, positions @ ..]) = (prim, args) {
            let arrays = std::iter::successors(Some(xs.ty()), |ty| ty.element(1));
            let positions = arrays.zip(positions).map(|(ty, position)| self.position(ty, position)).collect();
            parts = vec![
                self.term(xs, Level::Open),
                bracketed("[", positions, "]"),
                self.term(value, Level::Open),
            ];
        } else {
            for arg in &args[..count] {
                parts.push(if is_function(arg) {
                    self.function(arg, &implied)
                } else {
                    self.term(arg, Level::Open)
                });
            }
        }
        let is_let = |arg: &Term| matches!(arg.as_prim(), Some((Prim::Let, _)));
        match &args[..count] {
            _ if parts.is_empty() => text(name),
            // The body of a function hangs from the line on which its call starts.
            shown if !shown.iter().any(is_let) && (parts.len() == 1 || shown.iter().any(is_function)) => {
                text(name).append("(").append(Doc::intersperse(parts, ", ")).append(")")
            }
            _ => text(name).append(bracketed("(", parts, ")")),
        }
    }

    /// A literal index is only written as one if that adds no size condition.
    fn position(&mut self, array: &Type, position: &Term) -> Doc {
        let length = array.as_array().and_then(|(length, _)| length.as_constant());
        match position.as_nat().and_then(Nat::as_constant) {
            Some(index) if index >= 0 && Some(index) < length => text(index.to_string()),
            _ => self.term(position, Level::Open),
        }
    }

    fn size(&self, size: &Nat) -> String {
        size.to_source(&|symbol| self.names.of(symbol))
    }

    fn ty(&self, ty: &Type) -> String {
        ty.to_source(&|symbol| self.names.of(symbol))
    }
}

/// Source that means this value wherever it stands.
fn literal(value: Scalar) -> (Doc, Level) {
    let (ty, mut digits) = (value.ty(), value.to_string());
    if digits == "nan" && Number::parse("nan").and_then(|nan| nan.at(ty)) != Some(value) {
        digits = Number::nan_with_bits(value.bits()).to_string();
    }
    let source = match ty {
        ScalarType::Bool | ScalarType::I32 | ScalarType::F32 => digits,
        _ if value.to_float().is_finite() => format!("{digits}{ty}"),
        _ => format!("({digits}: {ty})"),
    };
    let level = if source.starts_with('-') { Level::Unary } else { Level::Atom };
    (text(source), level)
}

/// On one line if the items fit, else each on its own.
fn bracketed(open: &'static str, items: Vec<Doc>, close: &'static str) -> Doc {
    let items = Doc::line_().append(Doc::intersperse(items, text(",").append(Doc::line())));
    text(open).append(items.nest(INDENT)).append(Doc::line_()).append(close).group()
}

fn text(text: impl Into<String>) -> Doc {
    Doc::text(text.into())
}
