//! Finding the range of indices in which a fold does anything, as a guard around its step.
//!
//! ```text
//! fold(z, j, a => s) = fold(z, j, a => if c then s[c := true] else a)      where s[c := false] is a
//! j < x              = let bound = clampIdx(n + 1, x) in j < bound         where j < n
//! ```
//!
//! So `sum(generate(n, j => if j < i then x else 0))` takes `i` steps, as does the same with a bound
//! that is read from an array.

use rise::{Fold, Nat, Op, Prim, Scalar, ScalarType, Term, Type, Var};

use crate::simplify::integers::{as_index, unwrapped};
use crate::terms::{is_loop, is_rebuilt};
use crate::{Context, simplify};

/// A fold of up to this many steps, such as a stencil's, is better unrolled than given bounds.
const SHORT_FOLD: i64 = 16;

/// The fold with its range as a guard, unless it has none or has that form already.
pub(super) fn narrow(fold: &Fold, context: &Context) -> Option<Term> {
    let is_short = fold.over.extent().as_constant().is_some_and(|n| n <= SHORT_FOLD);
    (!fold.keeps_all && !is_short).then_some(())?;
    let mut range =
        Range { fold, bounds: Vec::new(), context: context.with(context.facts.with_var(&fold.over.var)) };
    let step = range.narrowed(&fold.step)?;
    let fold = Fold { step, ..fold.clone() }.close();
    Some(range.bounds.into_iter().rfold(fold, |body, (var, value)| Term::let_in(&var, value, body)))
}

struct Range<'a> {
    fold: &'a Fold,
    /// The indices to compute before the fold.
    bounds: Vec<(Var, Term)>,
    context: Context,
}

impl Range<'_> {
    fn narrowed(&mut self, step: &Term) -> Option<Term> {
        let acc = self.fold.acc.term();
        if let Some((Prim::If, [condition, then, otherwise])) = step.as_prim()
            && *otherwise == acc
            && condition.as_guard().is_some()
        {
            return Some(Term::if_else(condition.clone(), self.narrowed(then)?, acc));
        }
        let mut tests = comparisons(step).into_iter().flat_map(|test| [(test.clone(), true), (test, false)]);
        let (guard, rest) = tests.find_map(|(test, wanted)| {
            let is_candidate =
                test.mentions(&self.fold.over.var.symbol) && !test.mentions(&self.fold.acc.symbol);
            (is_candidate && self.is_idle(step, &test, !wanted)).then_some(())?;
            let (guard, is_exact) = self.guard(&test, wanted)?;
            let known = Term::if_else(is_exact, Term::literal(wanted), test.clone());
            Some((guard, simplify(&step.replace_all(&test, &known), &self.context)))
        })?;
        Some(Term::if_else(Term::guard(&[guard]), self.narrowed(&rest).unwrap_or(rest), acc))
    }

    /// Whether the step changes nothing where the test has this outcome.
    fn is_idle(&self, step: &Term, test: &Term, outcome: bool) -> bool {
        let (acc, idle) =
            (self.fold.acc.term(), simplify(&step.replace_all(test, &Term::literal(outcome)), &self.context));
        // Adding zero changes only `-0.0`, which a sum that starts from `0.0` never is.
        let is_sum = matches!(self.unguarded().as_prim(), Some((Prim::Op(Op::Add), [a, _])) if *a == acc);
        let zero = acc
            .ty()
            .as_scalar()
            .map(|ty| Term::literal(Scalar::zero(ty)))
            .filter(|zero| *zero == self.fold.init);
        is_rebuilt(&idle, &acc) || zero.is_some_and(|zero| is_sum && idle == Term::op(Op::Add, [acc, zero]))
    }

    fn unguarded(&self) -> &Term {
        let mut step = &self.fold.step;
        while let Some((Prim::If, [_, then, otherwise])) = step.as_prim()
            && otherwise.as_var() == Some(&self.fold.acc.symbol)
        {
            step = then;
        }
        step
    }

    /// A guard that holds wherever the test comes out as `wanted`, and a condition on the sizes under
    /// which it holds nowhere else.
    fn guard(&mut self, test: &Term, wanted: bool) -> Option<(Nat, Term)> {
        let (over, always) = (&self.fold.over, Term::literal(true));
        if let Some([gap]) = test.as_guard().as_deref() {
            gap.linear_in(&over.var.symbol)?.0.as_constant()?;
            return Some((if wanted { gap.clone() } else { -gap - 1 }, always));
        }
        let (Prim::Op(op), [a, b]) = test.as_prim()? else { return None };
        let is_left = a.mentions(&over.var.symbol);
        let (index, limit) = if is_left { (a, b) } else { (b, a) };
        let is_fixed = !limit.mentions(&over.var.symbol) && !limit.contains(&is_loop);
        (is_fixed && unwrapped(index, &self.context)? == over.index()).then_some(())?;

        // The test is `index < threshold`, or the opposite.
        let is_below = matches!(op, Op::Lt | Op::Le) == is_left;
        let is_next = matches!(op, Op::Le | Op::Ge) == is_below;
        let (n, is_upper) = (over.extent(), is_below == wanted);
        let threshold = threshold(limit, is_next);
        let (bound, is_exact) =
            match index.ty().as_scalar().filter(|_| as_index(index, &self.context).is_none()) {
                None => (threshold, always),
                // Where the cast of the index wraps around, the bound lets every step through.
                Some(ty) => {
                    let fits = Term::guard(&[Nat::from(i64::try_from(ty.range().1).ok()?) + 1 - n]);
                    let open = Term::nat(if is_upper { n.clone() } else { 0.into() });
                    (Term::if_else(fits.clone(), threshold, open), fits)
                }
            };
        let var = Var::fresh("_bound", Type::Idx(n + 1));
        let below = var.nat() - 1 - over.index();
        self.bounds.push((var, Term::prim(Prim::ClampIdx(n + 1), [bound])));
        Some((if is_upper { below } else { -&below - 1 }, is_exact))
    }
}

/// An integer, or the one after it, as an `i64`. It saturates at a value that no index reaches.
pub(super) fn threshold(limit: &Term, is_next: bool) -> Term {
    let limit = match limit.ty().as_scalar() {
        Some(ty) if ty == ScalarType::U64 || (ty == ScalarType::I64 && is_next) => {
            Term::op(Op::Min, [limit.clone(), Term::literal(Scalar::from_integer(ty, (i64::MAX - 1).into()))])
        }
        _ => limit.clone(),
    };
    let wide = Term::op(Op::Cast(ScalarType::I64), [limit]);
    if is_next { Term::op(Op::Add, [wide, Term::literal(1i64)]) } else { wide }
}

/// The orderings of integers in the term that need none of its binders, outside its loops.
fn comparisons(term: &Term) -> Vec<Term> {
    if let Some((var, value, body)) = term.as_let() {
        let later = comparisons(&body).into_iter().filter(|test| !test.mentions(&var.symbol));
        return comparisons(value).into_iter().chain(later).collect();
    }
    match term.as_prim() {
        Some((Prim::Op(Op::Lt | Op::Le | Op::Gt | Op::Ge), [a, _]))
            if a.ty().as_scalar().is_none_or(|ty| ty.is_integer()) =>
        {
            vec![term.clone()]
        }
        Some((_, args)) => args.iter().flat_map(comparisons).collect(),
        None => Vec::new(),
    }
}
