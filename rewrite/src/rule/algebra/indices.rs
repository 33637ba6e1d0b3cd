//! Integer arithmetic on loop indices as index expressions, which the other rules can see through.
//!
//! ```text
//! cast(t, #a) + cast(t, #b)  =  cast(t, #(a + b))     both sides wrap alike
//! clampIdx(n, cast(t, #a))   =  clampIdx(n, #a)       if `a` fits `t`
//! ```

use rise::{Fold, Loop, Nat, Op, Prim, ScalarType, Schedule, Term};

use crate::labels::hinted_loop;
use crate::loop_form::divisor_in;
use crate::schedule::split_fold;
use crate::{Context, simplify};

/// Larger numbers stay as they are, since an index expression must not wrap.
const LARGEST: i128 = 1 << 16;

/// It applies only where that reaches a `clampIdx`.
pub(super) fn fold_indices(term: &Term, context: &Context) -> Option<Term> {
    let has_clamp = term.contains(&|prim| matches!(prim, Prim::ClampIdx(_)));
    let new = has_clamp.then(|| folded(term, &context.with_known_sizes()))?;
    let new = (!new.is_same_object(term)).then(|| unflattened(&simplify(&new, context), context))?;
    super::changed(term, new)
}

/// A fold that now divides its index, as one over all taps of a window does, becomes two that need not.
fn unflattened(term: &Term, context: &Context) -> Term {
    let term = context.map(term, unflattened);
    let split = || {
        let fold =
            Fold::open(&term).filter(|fold| !fold.keeps_all && fold.over.schedule == Schedule::default())?;
        let divisor = divisor_in(&fold.over, &fold.step, context)?;
        let rows = Loop::new(fold.over.name(), fold.over.extent().exact_div(&divisor)?);
        Some(simplify(&split_fold(fold, [rows, hinted_loop("_", &divisor, "r")]), context))
    };
    split().map_or(term.clone(), |split| unflattened(&split, context))
}

fn folded(term: &Term, context: &Context) -> Term {
    if let Some((var, value, body)) = term.as_let().filter(|(var, ..)| var.ty.as_scalar().is_some()) {
        let new = folded(value, context);
        if wrapped(&new).is_some() {
            return folded(&body.substitute(&var, &new), context);
        }
        let rest = folded(&body, context);
        let is_same = new.is_same_object(value) && rest.is_same_object(&body);
        return if is_same { term.clone() } else { Term::let_in(&var, new, rest) };
    }
    let term = context.map(term, folded);
    step(&term, context).filter(|new| *new != term).unwrap_or(term)
}

fn step(term: &Term, context: &Context) -> Option<Term> {
    let (prim, args) = term.as_prim()?;
    let exact = |term: &Term| {
        let ((low, high), value) = (term.ty().as_scalar()?.range(), wrapped(term)?);
        let within = |limit: i128, sign: i64| match i32::try_from(limit / 2) {
            Ok(_) => context.facts.proves_nonnegative(&((&value - limit as i64) * sign)),
            Err(_) => true,
        };
        (within(low, 1) && within(high, -1)).then_some(value)
    };
    let value = match (prim, args) {
        (Prim::ClampIdx(_), [x]) => return Some(Term::prim(prim.clone(), [Term::nat(exact(x)?)])),
        (Prim::Op(op), [a, b]) if op.is_comparison() && term.as_guard().is_none() => {
            return Some(Term::op(*op, [Term::nat(exact(a)?), Term::nat(exact(b)?)]));
        }
        (Prim::Op(Op::Add), [a, b]) => wrapped(a)? + wrapped(b)?,
        (Prim::Op(Op::Sub), [a, b]) => wrapped(a)? - wrapped(b)?,
        (Prim::Op(Op::Neg), [a]) => -&wrapped(a)?,
        (Prim::Op(Op::Mul), [a, b]) if a.as_literal().or(b.as_literal()).is_some() => {
            wrapped(a)? * wrapped(b)?
        }
        // Truncating and flooring agree where nothing is negative.
        (Prim::Op(op @ (Op::Div | Op::Rem)), [a, b])
            if b.as_literal().is_some_and(|b| b.to_integer() > 0) =>
        {
            let a = exact(a).filter(|a| context.facts.proves_nonnegative(a))?;
            if *op == Op::Div { a / wrapped(b)? } else { a % wrapped(b)? }
        }
        (Prim::Op(Op::Min), [a, b]) => exact(a)?.least(&exact(b)?),
        (Prim::Op(Op::Max), [a, b]) => exact(a)?.greatest(&exact(b)?),
        (Prim::Op(Op::Cast(to)), [a]) if to.bytes() <= a.ty().as_scalar()?.bytes() => wrapped(a)?,
        (Prim::Op(Op::Cast(_)), [a]) => exact(a)?,
        (Prim::Index, [table, index]) => progression(table, index.as_nat()?)?,
        _ => return None,
    };
    let is_small = value.summands().iter().all(|summand| summand.coefficient.abs() <= LARGEST);
    match term.ty().as_scalar().filter(|ty| ty.is_integer() && is_small && context.fits_64_bits(&value))? {
        ScalarType::I64 => Some(Term::nat(value)),
        ty => Some(Term::op(Op::Cast(ty), [Term::nat(value)])),
    }
}

/// The index expression that an integer is, up to wrapping.
fn wrapped(term: &Term) -> Option<Nat> {
    term.ty().as_scalar().filter(|ty| ty.is_integer())?;
    match (term.as_prim(), term.as_literal()) {
        (Some((Prim::Op(Op::Cast(_)), [index])), _) => index.as_nat().cloned(),
        (_, Some(value)) => (value.to_integer().abs() <= LARGEST).then(|| (value.to_integer() as i64).into()),
        _ => term.as_nat().cloned(),
    }
}

/// `table[index]` for a table of offsets such as `[-1, 0, 1]`.
fn progression(table: &Term, index: &Nat) -> Option<Nat> {
    let (Prim::Array, elements) = table.as_prim()? else { return None };
    let values: Vec<i64> = elements.iter().map(|each| wrapped(each)?.as_constant()).collect::<Option<_>>()?;
    let step = values.get(1)?.checked_sub(values[0]).filter(|step| *step != 0)?;
    let is_even = values.windows(2).all(|both| both[1].checked_sub(both[0]) == Some(step));
    is_even.then(|| index * step + values[0])
}
