//! A `while` that counts through part of an array, as a fold that can be scheduled.
//!
//! ```text
//! while((j, s) => j < hi, (j, s) => (j + 1, e), (lo, z))
//!   = if 0 <= lo && hi <= n
//!     then (max(lo, hi), fold(z, j < n, s => if lo <= j && j < hi then e else s))
//!     else the same `while`
//! ```
//!
//! `hi` mentions neither `j` nor `s`. Any `n` is right, and that of a `clampIdx(n, j)` in `e` is useful:
//! in the fold, that clamp is idle.

use rise::{Fold, Grouping, Loop, Nat, Op, Prim, Scalar, Symbol, Term, Type, Var};

use super::ranges::threshold;
use crate::labels::hinted_loop;
use crate::terms::{bind, field, pair};
use crate::{Context, simplify};

pub(super) fn as_fold(term: &Term, context: &Context) -> Option<Term> {
    let (Prim::While, [test, step, start]) = term.as_prim()? else { return None };
    let ((state, test), (own, next)) = (test.open()?, step.open()?);
    let (counter, limit, is_inclusive) = match test.as_prim()? {
        (Prim::Op(op @ (Op::Lt | Op::Le)), [counter, limit]) => (counter, limit, *op == Op::Le),
        (Prim::Op(op @ (Op::Gt | Op::Ge)), [limit, counter]) => (counter, limit, *op == Op::Ge),
        _ => return None,
    };
    let ty = counter.ty().as_scalar().filter(|ty| ty.is_integer())?;
    (state.ty.as_tuple().is_some() && !limit.mentions(&state.symbol)).then_some(())?;
    let which = (0..2).find(|which| field(*which, state.term()) == *counter)?;
    let next = next.substitute(&own, &state.term());
    let one = Term::literal(Scalar::from_integer(ty, 1));
    let successors =
        [[counter.clone(), one.clone()], [one.clone(), counter.clone()]].map(|sum| Term::op(Op::Add, sum));
    successors.contains(&simplify(&field(which, next.clone()), context)).then_some(())?;
    let n = clamped_to(&next, counter)?;

    let over = hinted_loop(own.label(), &n, "r");
    let with =
        |count: Term, rest: Term| pair(|side| if side == which { count.clone() } else { rest.clone() });
    let steps = Steps { rest: field(1 - which, at_index(&next, counter, &over)), state: &state, over };
    Some(bind("_start", start.clone(), |start| {
        bind("_limit", limit.clone(), |limit| {
            let first = field(which, start.clone());
            let [from, to] = [threshold(&first, false), threshold(&limit, is_inclusive)];
            let is_inside = Term::if_else(
                Term::op(Op::Le, [Term::nat(0), from.clone()]),
                Term::op(Op::Le, [to.clone(), Term::nat(&n)]),
                Term::literal(false),
            );
            // An inclusive limit that has no successor never ends the loop.
            let last = if is_inclusive { Term::op(Op::Add, [limit, one]) } else { limit };
            let count = Term::op(Op::Cast(ty), [Term::nat(steps.over.index())]);
            let fold =
                steps.between([from, to], field(1 - which, start.clone()), |acc| with(count, acc), context);
            // With its test negated twice, the loop that is left does not match this rule again.
            let test = Term::op(Op::Not, [Term::op(Op::Not, [test.clone()])]);
            let other = Term::prim(Prim::While, [Term::lambda(&state, test), step.clone(), start]);
            Term::if_else(is_inside, with(Term::op(Op::Max, [first, last]), fold), other)
        })
    }))
}

struct Steps<'a> {
    over: Loop,
    state: &'a Var,
    /// The next state without its counter.
    rest: Term,
}

impl Steps<'_> {
    fn between(
        self,
        bounds: [Term; 2],
        init: Term,
        state: impl FnOnce(Term) -> Term,
        context: &Context,
    ) -> Term {
        let Self { over, rest, .. } = self;
        let (acc, positions) = (Var::fresh("_acc", init.ty().clone()), over.extent() + 1);
        let [from, to] = ["_from", "_to"].map(|label| Var::fresh(label, Type::Idx(positions.clone())));
        let step = Term::let_in(self.state, state(acc.term()), rest);
        let step = as_sum(&simplify(&step, &context.with(context.facts.with_var(&over.var))), &acc.symbol);
        let guard = Term::guard(&[over.index() - from.nat(), to.nat() - 1 - over.index()]);
        let step = Term::if_else(guard, step, acc.term());
        let fold = Fold { over, grouping: Grouping::Free, keeps_all: false, init, acc, step }.close();
        [from, to].iter().zip(bounds).rfold(fold, |body, (var, value)| {
            Term::let_in(var, Term::prim(Prim::ClampIdx(positions.clone()), [value]), body)
        })
    }
}

/// The `n` of the first `clampIdx(n, counter)` in the term.
fn clamped_to(term: &Term, counter: &Term) -> Option<Nat> {
    match (term.as_prim(), term.open()) {
        (Some((Prim::ClampIdx(n), [value])), _) if value == counter => Some(n.clone()),
        (Some((_, args)), _) => args.iter().find_map(|arg| clamped_to(arg, counter)),
        (_, body) => clamped_to(&body?.1, counter),
    }
}

/// Puts the loop's index for the counter where that is clamped, since a cast would hide it.
fn at_index(term: &Term, counter: &Term, over: &Loop) -> Term {
    match term.as_prim() {
        Some((clamp @ Prim::ClampIdx(_), [value])) if value == counter => {
            Term::prim(clamp.clone(), [Term::nat(over.index())])
        }
        _ => term.map_children(|child, _| at_index(child, counter, over)),
    }
}

/// `acc - x` as `acc + -x`, which has the same bits and is known to be a sum.
fn as_sum(term: &Term, acc: &Symbol) -> Term {
    match term.as_prim() {
        _ if !term.mentions(acc) => term.clone(),
        Some((Prim::Op(Op::Sub), [a, b])) if !b.mentions(acc) => {
            Term::op(Op::Add, [as_sum(a, acc), Term::op(Op::Neg, [b.clone()])])
        }
        _ => term.map_children(|child, _| as_sum(child, acc)),
    }
}
