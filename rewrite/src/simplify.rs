//! The normal form that every directive starts from and ends in.
//!
//! ```text
//! nest(i => e)[p]            = e[i := p]
//! nest(i => nest(j => e))    = nest(i, j => e)
//! (let x = a in b)[p]        = let x = a in b[p]          and likewise for fst and snd
//! (if c then a else b)[p]    = if c then a[p] else b[p]   and likewise for fst and snd
//! fst((a, b))                = a
//! ```
//!
//! Indices and guards are simplified from the loops and guards around them. [`sharing`] decides which
//! `let`s stay, [`scalars`] folds constants, and [`integers`] sees through casts of indices.

pub(crate) mod integers;
mod scalars;
mod sharing;

use rise::{Nat, Nest, Node, Op, Prim, Term, Type};

use crate::Context;
use crate::terms::{bind, index_chain, is_plain_nest};
pub(crate) use sharing::is_used_once_outside_loops;

/// An index with more operators than this gets a name before it is copied into a nest's body.
const MAX_COPIED_INDEX: usize = 40;

/// An equal term, for one in loop form.
pub fn simplify(term: &Term, context: &Context) -> Term {
    if let Some((var, value, body)) = term.as_let() {
        return sharing::simplify_let(&var, value, &body, context);
    }
    match term.node() {
        Node::Prim(Prim::If, _) if let Some(guard) = term.as_guard() => {
            context.facts.undecided(&guard).map_or(Term::literal(false), |open| Term::guard(&open))
        }
        Node::Nat(value) => Term::nat(context.facts.simplify(value)),
        Node::Prim(Prim::If, args) => simplify_if(&simplify(&args[0], context), &args[1], &args[2], context),
        Node::Prim(Prim::Index, _) if !index_chain(term).1.is_empty() => {
            let (array, indices) = index_chain(term);
            let indices: Vec<Nat> = indices.iter().map(|index| context.facts.simplify(index)).collect();
            // A nest's body is simplified once, with the indices in it.
            element(
                &if is_plain_nest(array) { array.clone() } else { simplify(array, context) },
                &indices,
                context,
            )
        }
        _ => {
            let term = context.map(term, simplify);
            reduce(&term, context).unwrap_or(term)
        }
    }
}

fn simplify_if(condition: &Term, then: &Term, otherwise: &Term, context: &Context) -> Term {
    let Some(guard) = condition.as_guard() else {
        return match condition.as_literal() {
            Some(known) => simplify(if known.is_true() { then } else { otherwise }, context),
            None => scalars::choice(condition, simplify(then, context), simplify(otherwise, context)),
        };
    };
    match context.facts.undecided(&guard) {
        None => simplify(otherwise, context),
        Some(open) if open.is_empty() => simplify(then, context),
        Some(open) => {
            let branch = |term, holds| simplify(term, &context.with(context.facts.with_guard(&open, holds)));
            // Facts cannot say that one of several tests fails.
            let (condition, otherwise) = (Term::guard(&open), branch(otherwise, false));
            let otherwise = match otherwise.as_prim() {
                Some((Prim::If, [same, _, last])) if *same == condition => last.clone(),
                _ => otherwise,
            };
            Term::if_else(condition, branch(then, true), otherwise)
        }
    }
}

/// `array[indices]`, for simplified indices and an array that is simplified or a plain nest.
fn element(array: &Term, indices: &[Nat], context: &Context) -> Term {
    let Some(first) = indices.first() else { return array.clone() };
    if let Some(mut nest) = is_plain_nest(array).then(|| Nest::open(array)).flatten() {
        let count = indices.len().min(nest.loops.len());
        nest = nest.cut(count);
        let (mut body, mut values) = (nest.body.at(&indices[count..]), Vec::new());
        for (over, index) in nest.loops.iter().zip(indices) {
            if index.complexity() > MAX_COPIED_INDEX {
                let named = Term::prim(Prim::ClampIdx(over.extent().clone()), [Term::nat(index)]);
                body = Term::prim(Prim::Let, [named, Term::labelled_lambda("_index", &over.var, body)]);
            } else {
                values.push((over.var.symbol.clone(), index.clone()));
            }
        }
        return simplify(&body.substitute_indices(&values), context);
    }
    if let Some((Prim::Array, elements)) = array.as_prim()
        && let Some(chosen) = first.as_constant().and_then(|at| elements.get(usize::try_from(at).ok()?))
    {
        return element(chosen, &indices[1..], context);
    }
    push_inside(array, &|inner| inner.at(indices), context).unwrap_or_else(|| array.at(indices))
}

/// Moves a projection into a `let` or an `if`.
fn push_inside(term: &Term, project: &dyn Fn(&Term) -> Term, context: &Context) -> Option<Term> {
    let moved = match term.as_prim()? {
        (Prim::If, [condition, a, b]) => Term::if_else(condition.clone(), project(a), project(b)),
        _ => term.as_let().map(|(var, value, body)| Term::let_in(&var, value.clone(), project(&body)))?,
    };
    Some(simplify(&moved, context))
}

/// One step at the root of a term whose children are simplified.
fn reduce(term: &Term, context: &Context) -> Option<Term> {
    let (prim, args) = term.as_prim()?;
    if let Some(plain) = integers::on_indices(prim, args, context) {
        return Some(simplify(&plain, context));
    }
    let is_index = |term: &Term| matches!(term.ty(), Type::Idx(_));
    match (prim, args) {
        (Prim::Fst | Prim::Snd, [pair]) => match pair.as_prim() {
            Some((Prim::Pair, parts)) => Some(parts[usize::from(*prim == Prim::Snd)].clone()),
            _ => push_inside(pair, &|inner| Term::prim(prim.clone(), [inner.clone()]), context),
        },
        // In the loop form, every position is an index expression.
        (Prim::Index | Prim::Update, _) => {
            let at = (if *prim == Prim::Index { 1 } else { 2 }..args.len()).find(|at| is_index(&args[*at]));
            let Some(at) = at else { return (*prim == Prim::Index).then(|| simplify(term, context)) };
            let with = |index: Term| {
                let mut args = args.to_vec();
                args[at] = as_nat(&index).expect("a variable is an index expression");
                Term::prim(prim.clone(), args)
            };
            Some(simplify(&bind("_index", args[at].clone(), with), context))
        }
        (Prim::Op(op), [first, ..]) if is_index(first) => {
            Some(simplify(&Term::op(*op, args.iter().map(as_nat).collect::<Option<Vec<_>>>()?), context))
        }
        (Prim::Op(op), _) => match term.as_guard().map(|guard| context.facts.undecided(&guard)) {
            Some(None) => Some(Term::literal(false)),
            Some(Some(open)) if *op != Op::Eq || open.len() < 2 => Some(Term::guard(&open)),
            _ => scalars::operation(*op, args, context.floats),
        },
        (Prim::Nest(..), _) => merge_nests(term),
        _ => None,
    }
}

/// A term of type `Idx[n]` as an index expression.
fn as_nat(index: &Term) -> Option<Term> {
    match index.as_prim() {
        Some((Prim::ClampIdx(n), [value])) => {
            let literal = || Some(Nat::from(i64::try_from(value.as_literal()?.to_integer()).ok()?));
            Some(Term::nat(value.as_nat().cloned().or_else(literal)?.clamp_below(n)))
        }
        _ => index.as_var().map(|symbol| Term::nat(Nat::var(symbol))),
    }
}

fn merge_nests(term: &Term) -> Option<Term> {
    let mut outer = Nest::open(term)?;
    let inner = Nest::open(&outer.body)?;
    let layout = inner.layout.under(outer.loops.len()).then(&outer.layout);
    outer.loops.extend(inner.loops);
    Some(Nest { loops: outer.loops, layout, body: inner.body }.close())
}
