//! Constructors for the grammar's actions. They keep the depth of the tree within its limit.

use lalrpop_util::ParseError;

use super::lexer::Token;
use super::{Expr, Form, Number, Operator};
use crate::{Diagnostic, Laws, Span, StrategyExpr, StrategyForm, limits};

pub type Parsed<T> = Result<T, ParseError<usize, Token, Diagnostic>>;

pub struct Strategy {
    pub expr: StrategyExpr,
    depth: usize,
}

pub fn node(form: Form, span: Span) -> Parsed<Expr> {
    let deepest = |parts: &[Expr]| parts.iter().map(|part| part.depth).max().unwrap_or(0);
    let depth = 1 + match &form {
        Form::Name(_) | Form::Number(_) | Form::Bool(_) | Form::Text(_) => 0,
        Form::Unary(_, inner) | Form::Hash(inner) => inner.depth,
        Form::Binary(_, parts) | Form::Pair(parts) | Form::Fun(parts) => deepest(&**parts),
        Form::Ascribe(parts) | Form::Sides(parts) => deepest(&**parts),
        Form::Let(parts) | Form::If(parts) => deepest(&**parts),
        Form::Call(head, parts) | Form::Brackets(head, parts) | Form::Where(parts, head) => {
            head.depth.max(deepest(parts))
        }
        Form::Array(parts) => deepest(parts),
    };
    Ok(Expr { depth: within_limit(depth, &span)?, form, span, in_parentheses: false })
}

pub fn binary(left: Expr, operator: Operator, right: Expr) -> Parsed<Expr> {
    let span = left.span.to(&right.span);
    let compares = |operator| matches!(operator, Operator::Op(op) if op.is_comparison());
    if compares(operator)
        && !left.in_parentheses
        && matches!(left.form, Form::Binary(own, _) if compares(own))
    {
        let error = Diagnostic::new("comparisons do not chain").at(&span);
        return Err(error.help("write `a < b && b < c`, or add parentheses").into());
    }
    node(Form::Binary(operator, [left, right].into()), span)
}

/// `(a)` is `a`, and `(a, b, c)` is `(a, (b, c))`.
pub fn tuple(mut parts: Vec<Expr>, span: Span) -> Parsed<Expr> {
    let Some(last) = parts.pop() else {
        return Err(Diagnostic::new("there is nothing between these parentheses").at(&span).into());
    };
    let tuple = parts.into_iter().try_rfold(last, |rest, part| {
        let span = part.span.to(&rest.span);
        node(Form::Pair([part, rest].into()), span)
    })?;
    Ok(Expr { span, in_parentheses: true, ..tuple })
}

pub fn curried(params: Vec<Expr>, body: Expr) -> Parsed<Expr> {
    params.into_iter().try_rfold(body, |body, param| {
        let span = param.span.to(&body.span);
        node(Form::Fun([param, body].into()), span)
    })
}

/// The patterns of a head, and the positions of those that are marked `inout`.
pub fn parameters(params: Vec<(bool, Expr)>, is_def: bool) -> Parsed<(Vec<Expr>, Vec<usize>)> {
    let inout: Vec<usize> = (0..params.len()).filter(|&position| params[position].0).collect();
    for (_, param) in inout.iter().map(|&position| &params[position]) {
        let kind = param.unascribed().1.and_then(Expr::as_name);
        if !is_def || matches!(kind, Some("Nat" | "DataType" | "AddrSp")) {
            return Err(Diagnostic::new("only data that a `def` takes can be `inout`")
                .at(&param.span)
                .into());
        }
    }
    Ok((params.into_iter().map(|(_, pattern)| pattern).collect(), inout))
}

/// The laws of `associative WORD def`.
pub fn laws(word: Option<Expr>) -> Parsed<Laws> {
    match word {
        None => Ok(Laws::Associative),
        Some(word) if word.as_name() == Some("commutative") => Ok(Laws::AssociativeCommutative),
        Some(word) => {
            let error =
                Diagnostic::new(format!("expected `def` or `commutative`, found `{}`", word.span.text()));
            Err(error.at(&word.span).into())
        }
    }
}

/// A definition's function. Laws are about its last two parameters: `f(k, a, b) = e` becomes
/// `fun(k => associative(fun(a, b => e)))`.
pub fn declared(laws: Option<Laws>, mut params: Vec<Expr>, body: Expr, name: &Span) -> Parsed<Expr> {
    let Some(laws) = laws else { return curried(params, body) };
    let operator = curried(params.split_off(params.len().saturating_sub(2)), body)?;
    let head = node(Form::Name(format!("{}{}", super::UNSHADOWED, laws.name())), name.clone())?;
    curried(params, node(Form::Call(head.into(), vec![operator]), name.clone())?)
}

pub fn function(params: Vec<Expr>, body: Expr, span: Span) -> Parsed<Expr> {
    if params.is_empty() {
        return Err(Diagnostic::new("a function needs a parameter").at(&span).into());
    }
    Ok(Expr { span, ..curried(params, body)? })
}

pub fn ascribed(expr: Expr, ty: Option<Expr>) -> Parsed<Expr> {
    let Some(ty) = ty else { return Ok(expr) };
    let span = expr.span.clone();
    node(Form::Ascribe([expr, ty].into()), span)
}

/// A parameter whose kind is `Nat` unless stated.
pub fn kinded(name: Expr, kind: Option<Expr>) -> Parsed<Expr> {
    let kind = kind.map_or_else(|| node(Form::Name("Nat".into()), name.span.clone()), Ok)?;
    ascribed(name, Some(kind))
}

pub fn governed(conditions: Option<Vec<Expr>>, body: Expr) -> Parsed<Expr> {
    let Some(conditions) = conditions else { return Ok(body) };
    let span = body.span.clone();
    node(Form::Where(conditions, body.into()), span)
}

pub fn strategy_name(name: String, span: Span) -> Strategy {
    Strategy { expr: StrategyExpr { form: StrategyForm::Name(name), span }, depth: 1 }
}

pub fn strategy_text(text: String, span: Span) -> Strategy {
    Strategy { expr: StrategyExpr { form: StrategyForm::Text(text), span }, depth: 1 }
}

pub fn strategy_number(number: Number, span: Span) -> Parsed<Strategy> {
    match number.as_integer().and_then(|value| value.try_into().ok()).filter(|_| number.suffix.is_none()) {
        Some(value) => {
            Ok(Strategy { expr: StrategyExpr { form: StrategyForm::Number(value), span }, depth: 1 })
        }
        None => Err(Diagnostic::new("a number in a strategy is a plain 64-bit integer").at(&span).into()),
    }
}

/// A call, or without a name a list.
pub fn strategy_list(name: Option<String>, parts: Vec<Strategy>, span: Span) -> Parsed<Strategy> {
    let depth = within_limit(1 + parts.iter().map(|part| part.depth).max().unwrap_or(0), &span)?;
    let parts = parts.into_iter().map(|part| part.expr).collect();
    let form = match name {
        Some(name) => StrategyForm::Call(name, parts),
        None => StrategyForm::List(parts),
    };
    Ok(Strategy { expr: StrategyExpr { form, span }, depth })
}

/// `Array[n, t]` is held as the call `Array(n, t)`.
pub fn strategy_type(name: String, parts: Vec<Strategy>, span: Span) -> Parsed<Strategy> {
    match name.as_str() {
        "Array" | "Vec" | "Tuple" | "Idx" => strategy_list(Some(name), parts, span),
        _ => Err(Diagnostic::new("only `Array`, `Vec`, `Tuple` and `Idx` take brackets").at(&span).into()),
    }
}

/// `operator` is the first character of the operator.
pub fn strategy_binary(left: Strategy, operator: char, right: Strategy) -> Parsed<Strategy> {
    let span = left.expr.span.to(&right.expr.span);
    let depth = within_limit(1 + left.depth.max(right.depth), &span)?;
    let (left, right) = (Box::new(left.expr), Box::new(right.expr));
    let form = match operator {
        ';' => StrategyForm::Then(left, right),
        '<' => StrategyForm::Or(left, right),
        '|' => StrategyForm::Either(left, right),
        ':' => StrategyForm::Typed(left, right),
        '@' => StrategyForm::At(left, right),
        _ => StrategyForm::Arithmetic(operator, left, right),
    };
    Ok(Strategy { expr: StrategyExpr { form, span }, depth })
}

fn within_limit(depth: usize, span: &Span) -> Result<usize, Diagnostic> {
    if depth <= limits::SOURCE_DEPTH { Ok(depth) } else { Err(limits::too_deep(span)) }
}
