//! The last rewrites, once the sizes are in: tails are peeled, and unrolled scalar folds and declared
//! operators expanded.

use rise::{Facts, Fold, Loop, Mode, Nat, Nest, Prim, Tail, Term};

use super::bounds::interval;
use super::idle::skip_idle_steps;
use crate::reads::IndexRange;
use crate::terms::{apply, may_not_end};
use crate::{Context, simplify};

/// An unrolled fold that would grow past this many nodes is left for the translation to unroll.
const MAX_EXPANSION: u64 = 2000;

pub fn finish(term: &Term, context: &Context) -> Term {
    simplify(&expand(&skip_idle_steps(term, context), context), context)
}

fn expand(term: &Term, context: &Context) -> Term {
    let term = context.map(term, expand);
    if let Some((Prim::Combine(_), [f, a, b])) = term.as_prim() {
        return apply(&apply(f, a.clone()), b.clone());
    }
    if let Some(mut nest) = Nest::open(&term) {
        nest.body = coarsen(&nest).unwrap_or(nest.body);
        while let Some(at) = nest.loops.iter().rposition(|over| over.schedule.tail == Tail::Peel) {
            nest = nest.cut(at + 1);
            nest.body = peel(&mut nest.loops[at], &nest.body);
        }
        return nest.close();
    }
    let Some(mut fold) = Fold::open(&term) else { return term };
    if fold.over.schedule.tail == Tail::Peel {
        fold.step = peel(&mut fold.over, &fold.step);
    }
    // With its steps side by side, constant weights fold: `0 * x` goes, and `1 * x` is `x`.
    match fold.over.extent().as_constant().filter(|_| fold.over.schedule.mode == Mode::Unrolled) {
        Some(count)
            if !fold.keeps_all
                && !fold.acc.ty.holds_array()
                && fold.step.size().saturating_mul(count.unsigned_abs()) <= MAX_EXPANSION =>
        {
            (0..count).fold(fold.init, |acc, index| {
                Term::let_in(
                    &fold.acc,
                    acc,
                    fold.step.substitute_indices(&[(fold.over.var.symbol.clone(), index.into())]),
                )
            })
        }
        _ => fold.close(),
    }
}

/// A guard that only saves work, since the value is unspecified where it fails, is widened to whole
/// vectors and unrolled blocks.
fn coarsen(nest: &Nest) -> Option<Term> {
    let (Prim::If, [condition, then, otherwise]) = nest.body.as_prim()? else { return None };
    (otherwise.is_unspecified() && !may_not_end(then)).then_some(())?;
    let blocks = nest.loops.iter().filter(|over| matches!(over.schedule.mode, Mode::Vector | Mode::Unrolled));
    let blocks: Vec<IndexRange> = blocks.map(IndexRange::of).collect();
    let anywhere = |value: &Nat| Some(interval(value, &blocks, &Facts::default())?.1);
    let guard: Vec<Nat> = condition.as_guard()?.iter().filter_map(anywhere).collect();
    Some(Term::if_else(Term::guard(&guard), then.clone(), otherwise.clone()))
}

/// `e = if o < last then e else e`: in the first branch, the tile is known to be whole.
pub(super) fn peel(over: &mut Loop, body: &Term) -> Term {
    over.schedule.tail = Tail::Mask;
    Term::if_else(Term::guard(&[over.extent() - 2 - over.index()]), body.clone(), body.clone())
}
