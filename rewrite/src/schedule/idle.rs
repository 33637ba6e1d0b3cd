//! Skipping the steps of a fold in which no inner iteration does anything.
//!
//! A split or a reorder buries a guard such as `lo <= j < hi` under the loops of a tile. What it implies
//! for the loop over the tiles is put back around that loop's step, where it becomes its bounds.
//!
//! ```text
//! fold(z, o, a => s) = fold(z, o, a => if g then s else a)      where s is a unless g holds
//! ```

use rise::{Fold, Loop, Mode, Nat, Nest, Prim, Term};

use super::operator::replaced_by;
use crate::Context;
use crate::terms::{field, is_rebuilt, stored};

pub(super) fn skip_idle_steps(term: &Term, context: &Context) -> Term {
    if !term.contains(&|prim| *prim == Prim::If) {
        return term.clone();
    }
    let term = context.map(term, skip_idle_steps);
    let is_plain = |fold: &Fold| !fold.keeps_all && fold.over.schedule.mode == Mode::Sequential;
    let Some(fold) = Fold::open(&term).filter(is_plain) else { return term };
    let context = context.with(context.facts.with_var(&fold.over.var));
    let mut guard = needed(&fold.step, &fold.acc.term(), &context).unwrap_or_default();
    guard.retain(|value| value.mentions(&fold.over.var.symbol) && !context.facts.proves_nonnegative(value));
    if guard.is_empty() {
        return term;
    }
    Fold { step: Term::if_else(Term::guard(&guard), fold.step.clone(), fold.acc.term()), ..fold }.close()
}

/// A guard that holds wherever `step` differs from `current`, or `None` if it never does.
fn needed(step: &Term, current: &Term, context: &Context) -> Option<Vec<Nat>> {
    let (step, inner) = (stored(step), |step: &Term| needed(step, current, context));
    if is_rebuilt(step, current) {
        return None;
    }
    if let Some((var, _, body)) = step.as_let() {
        return inner(&body)
            .map(|guard| guard.into_iter().filter(|value| !value.mentions(&var.symbol)).collect());
    }
    if let Some(fold) = Fold::open(step).filter(|fold| !fold.keeps_all) {
        let steps =
            needed(&fold.step, &fold.acc.term(), &context.with(context.facts.with_var(&fold.over.var)));
        return either(inner(&fold.init), steps.map(|guard| in_some_iteration(guard, &fold.over)));
    }
    if let Some(nest) = Nest::open(step)
        && let Some((element, context)) = replaced_by(&nest, current, context)
    {
        return needed(&nest.body, &element, &context)
            .map(|guard| nest.loops.iter().fold(guard, in_some_iteration));
    }
    match step.as_prim() {
        Some((Prim::If, [condition, then, otherwise])) => {
            let then = inner(then).map(|guard| [condition.as_guard().unwrap_or_default(), guard].concat());
            either(then, inner(otherwise))
        }
        Some((Prim::Pair, parts)) => {
            let [a, b] = [0, 1].map(|which| needed(&parts[which], &field(which, current.clone()), context));
            either(a, b)
        }
        _ => Some(Vec::new()),
    }
}

fn either(a: Option<Vec<Nat>>, b: Option<Vec<Nat>>) -> Option<Vec<Nat>> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.into_iter().filter(|value| b.contains(value)).collect()),
        (a, b) => a.or(b),
    }
}

/// What follows if the guard holds in some iteration: each linear part holds at one end of the loop.
fn in_some_iteration(guard: Vec<Nat>, over: &Loop) -> Vec<Nat> {
    let greatest = |value: Nat| {
        let (slope, start) = value.linear_in(&over.var.symbol)?;
        Some(start + (over.extent() - 1) * slope.as_constant()?.max(0))
    };
    guard.into_iter().filter_map(greatest).collect()
}
