//! Choosing the index of a flat sum that is summed last.
//!
//! ```text
//! Σ j, k, l (c * a(j, k) * w(k) * b(k, l))  =  c * Σ k (w(k) * Σ j a(j, k) * Σ l b(k, l))
//! ```
//!
//! An inner sum that the loops around it would repeat becomes a stage. With the weights `w(k) * v(l)`
//! of a stencil, that separates it; with matrices, it cuts their chain in two.

use rise::{Facts, Loop, Nat, Op, Prim, Term};

use super::product::{Factor, Reduction};
use super::scope::{Scope, with_stages};
use super::{has_fold, weights};
use crate::terms::{index_chain, is_constant};
use crate::{Context, Refusal, Rewritten};

/// The orders of more loops than this are too many to try.
const MAX_LOOPS: usize = 12;

/// `choice` counts through the loops of each sum in turn.
pub(super) fn regroup(term: &Term, choice: i64, context: &Context) -> Rewritten<Option<Term>> {
    let (mut left, mut gains) = (usize::try_from(choice).ok(), None);
    let new = Scope::default().walk(term, &mut |part, scope| {
        let Some(last) = left else { return Some(part.clone()) };
        let sum = Reduction::of(part, context.floats).filter(|sum| sum.loops.len() <= MAX_LOOPS)?;
        left = last.checked_sub(sum.loops.len());
        if left.is_some() {
            return (!sum.factors.iter().any(|factor| has_fold(&factor.term))).then(|| part.clone());
        }
        scope.value_of = None;
        let new = with_last(sum, last, scope, context);
        gains = Some(new.is_some());
        Some(new.unwrap_or_else(|| part.clone()))
    });
    match gains {
        Some(false) => Err(Refusal("no factor would leave a loop, and no partial sum be used again".into())),
        _ => Ok(gains.map(|_| new)),
    }
}

/// Factors that hang together by summed indices, and the loops over those.
struct Part {
    loops: Vec<Loop>,
    factors: Vec<Factor>,
}

fn with_last(mut sum: Reduction, last: usize, scope: &mut Scope, context: &Context) -> Option<Term> {
    let over = sum.loops[last].clone();
    if sum.op == Op::Add {
        sum.factors =
            sum.factors.iter().flat_map(|factor| weights::parted(factor, &over, &sum.loops)).collect();
    }
    let others: Vec<Loop> = sum.loops.iter().filter(|each| each.var != over.var).cloned().collect();
    let parts = parts(&sum, &others)?;
    let facts = scope.facts(&context.facts);
    let mut gains = parts.len() > 1 && !others.is_empty();
    let ((inside, outside), stages) = scope.inside(&over.var, true, |scope| {
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for part in parts {
            let stays = sum.op != Op::Add || part.factors.iter().any(|factor| factor.varies_with(&over));
            let around: Vec<Loop> =
                stays.then(|| over.clone()).into_iter().chain(part.loops.clone()).collect();
            let mut factors: Vec<Factor> =
                part.factors.iter().map(|factor| moved(factor, &around, &sum, &facts, context)).collect();
            if !part.loops.is_empty() {
                let inner = sum.folds(&part.loops, None, sum.product(factors));
                let stored = stored(&inner, &part, scope, context);
                gains |= stored.is_some();
                factors = vec![Factor::of(stored.unwrap_or(inner))];
            }
            if stays { &mut inside } else { &mut outside }.extend(factors);
        }
        (inside, outside)
    });
    let (operand, over) = (sum.product(inside), [over]);
    let new = match outside.is_empty() {
        true => gains.then(|| sum.folds(&over, sum.start.clone(), operand))?,
        false => {
            let all = [Factor::of(sum.folds(&over, None, operand))].into_iter().chain(outside);
            sum.folds(&[], sum.start.clone(), sum.product(all))
        }
    };
    Some(with_stages(stages, new))
}

/// The factors in groups that share none of `loops`. It is `None` if a loop belongs to no factor.
fn parts(sum: &Reduction, loops: &[Loop]) -> Option<Vec<Part>> {
    let factors = &sum.factors;
    let mut group: Vec<usize> = (0..factors.len()).collect();
    for over in loops {
        let users: Vec<usize> =
            (0..factors.len()).filter(|at| factors[*at].varies_with(over)).map(|at| group[at]).collect();
        let first = *users.iter().min()?;
        group.iter_mut().filter(|own| users.contains(own)).for_each(|own| *own = first);
    }
    let part = |first: usize| {
        let factors: Vec<Factor> =
            factors.iter().zip(&group).filter(|(_, own)| **own == first).map(|(f, _)| f.clone()).collect();
        let loops = loops.iter().filter(|over| factors.iter().any(|factor| factor.varies_with(over)));
        Part { loops: loops.cloned().collect(), factors }
    };
    Some((0..factors.len()).filter(|at| group[*at] == *at).map(part).collect())
}

/// A read from a stage that holds the inner sum, if that saves work or leaves more to choose.
fn stored(inner: &Term, part: &Part, scope: &mut Scope, context: &Context) -> Option<Term> {
    let table = scope.table(inner, &context.facts)?;
    // A stage outside all loops can be regrouped by itself, once for all the orders that need it.
    let at = match part.loops.len() {
        1 if table.overlaps => table.repeater?,
        2.. if part.factors.len() > 2 => table.outermost,
        _ => table.repeater.map(|_| table.outermost)?,
    };
    Some(scope.store(table, at, "partial"))
}

/// The factor where only the loops `around` are left around it. It is 1 if a loop that it has left is
/// empty, since it may then be infinite or undefined, as `1 / n` is.
fn moved(factor: &Factor, around: &[Loop], sum: &Reduction, facts: &Facts, context: &Context) -> Factor {
    let facts = facts.with_loops(around);
    let may_be_empty = |over: &&Loop| {
        !around.iter().any(|own| own.var == over.var)
            && context.known(over.extent()).is_none_or(|extent| extent < 1)
            && !facts.proves_nonnegative(&(over.extent() - 1))
    };
    let guard: Vec<Nat> = sum.loops.iter().filter(may_be_empty).map(|over| over.extent() - 1).collect();
    if guard.is_empty() || is_given(factor, &facts, context) {
        return factor.clone();
    }
    Factor { term: Term::if_else(Term::guard(&guard), factor.term.clone(), sum.one()), ..*factor }
}

/// Whether the factor is a finite constant, or an element of an array that is certainly there. A stage of
/// floats does not count: it may have divided by the very extent that is zero.
fn is_given(factor: &Factor, facts: &Facts, context: &Context) -> bool {
    if let Some(value) = factor.term.as_literal() {
        return value.to_float().is_finite() && !(factor.divides && value.to_float() == 0.0);
    }
    let read = match factor.term.as_prim() {
        Some((Prim::Op(Op::Cast(_)), [read])) => read,
        _ => &factor.term,
    };
    let (array, indices) = index_chain(read);
    let is_tame = |array| context.is_input(array) || read.ty().as_scalar().is_some_and(|ty| !ty.is_float());
    !factor.divides
        && !indices.is_empty()
        && (array.as_var().is_some_and(is_tame) || is_constant(array))
        && indices.iter().zip(array.ty().shape()).all(|(index, extent)| facts.proves_in_range(index, &extent))
}
