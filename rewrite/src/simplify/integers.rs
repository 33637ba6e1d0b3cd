//! Integer arithmetic on casts of indices, as index expressions, so that the prover can see it.

use rise::{Nat, Op, Prim, ScalarType, Term};

use crate::Context;

/// Sums and products with larger numbers stay as they are.
const MAX_COEFFICIENT: u128 = 1 << 20;
const MAX_LITERAL: u128 = 1 << 32;

/// The index expression that has the value of the term, if no part of it can wrap around.
pub(crate) fn as_index(term: &Term, context: &Context) -> Option<Nat> {
    let value = unwrapped(term, context)?;
    let ((least, greatest), ty) = match term.ty().as_scalar() {
        None | Some(ScalarType::I64) => return Some(value),
        Some(ty) => (ty.range(), ty),
    };
    let facts = context.with_known_sizes().facts;
    let is_below = ty == ScalarType::U64 || facts.proves_le(&value, &(greatest as i64).into());
    (is_below && facts.proves_le(&(least as i64).into(), &value)).then_some(value)
}

/// An index expression that equals the term modulo the width of its type.
pub(crate) fn unwrapped(term: &Term, context: &Context) -> Option<Nat> {
    if let Some(value) = term.as_nat() {
        return Some(value.clone());
    }
    if let Some(literal) = term.as_literal().filter(|literal| literal.ty().is_integer()) {
        return (literal.to_integer().unsigned_abs() <= MAX_LITERAL)
            .then(|| (literal.to_integer() as i64).into());
    }
    let is_small =
        |value: &Nat| value.summands().iter().all(|part| part.coefficient.unsigned_abs() <= MAX_COEFFICIENT);
    match term.as_prim()? {
        (Prim::ClampIdx(n), [value]) => Some(context.facts.simplify(&value.as_nat()?.clamp_below(n))),
        (Prim::Op(Op::Cast(to)), [value]) if to.is_integer() => as_index(value, context),
        (Prim::Op(op @ (Op::Add | Op::Sub | Op::Mul)), [a, b]) => {
            let (a, b) = (unwrapped(a, context)?, unwrapped(b, context)?);
            match op {
                Op::Add => Some(a + b),
                Op::Sub => Some(a - b),
                _ => a.as_constant().or(b.as_constant()).map(|_| a * b),
            }
            .filter(|value| is_small(value) && context.fits_64_bits(value))
        }
        _ => None,
    }
}

/// A comparison or a `clampIdx` with index expressions for its operands, if they were not already.
pub(super) fn on_indices(prim: &Prim, args: &[Term], context: &Context) -> Option<Term> {
    let is_plain = |arg: &Term| arg.as_nat().is_some() || arg.as_literal().is_some();
    let applies = matches!(prim, Prim::ClampIdx(_)) || matches!(prim, Prim::Op(op) if op.is_comparison());
    (applies && !args.iter().all(is_plain)).then_some(())?;
    let indices = args.iter().map(|arg| as_index(arg, context).map(Term::nat));
    Some(Term::prim(prim.clone(), indices.collect::<Option<Vec<_>>>()?))
}
