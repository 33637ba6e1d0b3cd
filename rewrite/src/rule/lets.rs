//! When a value needs a `let`, and which `let`s a rule may look through.

use rise::{Node, Prim, Symbol, Term, Var, constant_value};

use crate::labels::{is_named, unnamed};
use crate::terms::{is_constant, may_not_end};

/// Folding may make a term this large, even if it was smaller.
const SMALL_CONSTANT: u64 = 64;
/// A pattern's `let` stays if inlining it could give more nodes than this.
const LARGEST_PATTERN: u64 = 100_000;

/// `body` with `value` for `var`. An anonymous `let` keeps the value from being computed more often.
pub(super) fn share(var: &Var, value: &Term, body: &Term) -> Term {
    let label = if is_named(var.label()) { unnamed(var.label()) } else { var.label().into() };
    let var = Var { symbol: var.symbol.relabelled(label), ty: var.ty.clone() };
    if is_free_to_copy(value) || is_used_at_most_once(body, &var.symbol) {
        body.substitute(&var, value)
    } else {
        Term::let_in(&var, value.clone(), body.clone())
    }
}

/// Puts back a `let` that matching took apart, if it is still needed.
pub(super) fn restore(var: &Var, value: &Term, body: &Term) -> Term {
    if is_named(var.label()) && body.mentions(&var.symbol) {
        Term::let_in(var, value.clone(), body.clone())
    } else {
        share(var, value, body)
    }
}

/// Whether matching looks through `let var = value in body`.
///
/// A parameter of an inlined definition is labelled as a `let` of that definition is. The two differ
/// only in that the compiler makes no `let` for an argument that is used once.
pub(super) fn is_transparent(var: &Var, value: &Term, body: &Term) -> bool {
    let is_parameter = || var.label().contains('.') && !is_used_at_most_once(body, &var.symbol);
    (!is_named(var.label()) || value.is_closed() || is_parameter()) && !may_not_end(value)
}

/// The left side of a rule without its transparent `let`s.
pub(super) fn inline_transparent(term: &Term) -> Term {
    let term = term.map_children(|child, _| inline_transparent(child));
    match term.as_let() {
        Some((var, value, body))
            if is_transparent(&var, value, &body)
                && value.size().saturating_mul(body.size()) <= LARGEST_PATTERN =>
        {
            body.substitute(&var, value)
        }
        _ => term,
    }
}

/// Evaluates the closed parts of the term, and inlines the `let`s of constants.
pub(super) fn fold_constants(term: &Term) -> Term {
    // A literal cannot stand where an index expression does.
    if is_constant(term) || term.as_nat().is_some() {
        return term.clone();
    }
    let value = term.ty().is_data().then(|| constant_value(term)).flatten();
    if let Some(value) = value.filter(|value| value.size() <= term.size().max(SMALL_CONSTANT)) {
        return value;
    }
    let Some((var, value, body)) = term.as_let() else {
        return term.map_children(|child, _| fold_constants(child));
    };
    match fold_constants(value) {
        value if is_written_out(&value) => fold_constants(&body.substitute(&var, &value)),
        value => Term::let_in(&var, value, fold_constants(&body)),
    }
}

/// Whether the term is made of literals, arrays and pairs.
pub(super) fn is_written_out(term: &Term) -> bool {
    match term.as_prim() {
        Some((Prim::Array | Prim::Pair, parts)) => parts.iter().all(is_written_out),
        _ => term.as_literal().is_some(),
    }
}

fn is_free_to_copy(term: &Term) -> bool {
    match term.as_prim() {
        Some((Prim::Fst | Prim::Snd, [pair])) => is_free_to_copy(pair),
        Some(_) => is_constant(term),
        None => true,
    }
}

/// A use under a function or in an index expression counts as many.
fn is_used_at_most_once(term: &Term, symbol: &Symbol) -> bool {
    let only_user = |parts: &[Term]| {
        let mut users = parts.iter().filter(|part| part.mentions(symbol));
        users.next().is_none_or(|user| users.next().is_none() && is_used_at_most_once(user, symbol))
    };
    if let Some((_, value, body)) = term.as_let() {
        return only_user(&[value.clone(), body]);
    }
    match term.node() {
        Node::Prim(_, args) => only_user(args),
        Node::Var(_) => true,
        _ => !term.mentions(symbol),
    }
}
