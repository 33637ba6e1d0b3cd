//! Whether a factor can be held in a narrower type, with no loss.

use rise::ScalarType::{self, Bool, I8, I32, U8};
use rise::{Op, Prim, Scalar, Symbol, Term};

/// A factor as `value + offset`, in wrapping 32-bit arithmetic.
pub struct Shifted {
    /// Of the narrow type.
    pub value: Term,
    /// An `i32` that is the same in each step.
    pub offset: Option<Term>,
}

/// An integer factor in type `narrow`, less some amount that does not change with the index `step`.
pub fn as_integer(factor: &Term, narrow: ScalarType, step: &Symbol) -> Option<Shifted> {
    let (from, to) = (factor.ty().as_scalar().filter(|ty| ty.is_integer())?, narrow.range());
    let (least, greatest) = range(factor);
    if greatest - least <= to.1 - to.0 {
        let shift = if least < to.0 { least - to.0 } else { (greatest - to.1).max(0) };
        let amount = |ty| Term::literal(Scalar::from_integer(ty, shift));
        let value = cast(narrow, factor);
        return Some(match shift {
            0 => Shifted { value, offset: None },
            _ => Shifted { value: Term::op(Op::Sub, [value, amount(narrow)]), offset: Some(amount(I32)) },
        });
    }
    // A narrower sum would wrap sooner than the offset's.
    let (Prim::Op(op @ (Op::Add | Op::Sub)), [a, b]) = factor.as_prim().filter(|_| from.bytes() == 4)? else {
        return None;
    };
    let (moving, fixed) = if *op == Op::Add && !a.mentions(step) { (b, a) } else { (a, b) };
    let Shifted { value, offset } = as_integer(moving, narrow, step).filter(|_| !fixed.mentions(step))?;
    let offset = offset.unwrap_or_else(|| Term::literal(Scalar::zero(I32)));
    Some(Shifted { value, offset: Some(Term::op(*op, [offset, cast(I32, fixed)])) })
}

/// A float factor in the 16-bit type `narrow`, if each value that it can have is one of that type.
pub fn as_float(factor: &Term, narrow: ScalarType) -> Option<Term> {
    let ty = factor.ty().as_scalar()?;
    if ty == narrow || matches!(ty, Bool | I8 | U8) {
        return Some(cast(narrow, factor));
    }
    if let Some(value) = factor.as_literal() {
        return (value.cast(narrow).cast(ty) == value).then(|| Term::literal(value.cast(narrow)));
    }
    match factor.as_prim()? {
        (Prim::Op(Op::Cast(to)), [inner]) if to.is_float() && to.bytes() > 2 => as_float(inner, narrow),
        (Prim::If, [test, a, b]) => {
            Some(Term::if_else(test.clone(), as_float(a, narrow)?, as_float(b, narrow)?))
        }
        _ => None,
    }
}

/// The product under a cast that widens it, if an integer one cannot have wrapped before that.
pub(super) fn before_widening(term: &Term) -> &Term {
    let Some((Prim::Op(Op::Cast(to)), [inner])) = term.as_prim() else { return term };
    let Some(from) = inner.ty().as_scalar().filter(|from| from.bytes() < to.bytes()) else { return term };
    let is_exact = || unwrapped(inner).is_some_and(|exact| fits(exact, from));
    if from.is_float() == to.is_float() && (from.is_float() || is_exact()) { inner } else { term }
}

/// A cast that skips those to integers which are at least as wide, and so change none of its bits.
pub fn cast(to: ScalarType, value: &Term) -> Term {
    if let Some((Prim::Op(Op::Cast(via)), [inner])) = value.as_prim()
        && inner.ty().as_scalar().is_some_and(|from| [from, *via, to].iter().all(|ty| ty.is_integer()))
        && via.bytes() >= to.bytes()
    {
        return cast(to, inner);
    }
    if value.ty().as_scalar() == Some(to) { value.clone() } else { Term::op(Op::Cast(to), [value.clone()]) }
}

type Range = (i128, i128);

/// Bounds on the value of an integer term.
fn range(term: &Term) -> Range {
    let ty = term.ty().as_scalar().unwrap_or(ScalarType::I64);
    unwrapped(term).filter(|exact| fits(*exact, ty)).unwrap_or(ty.range())
}

/// Bounds on what the term's outermost operation gives before it wraps.
fn unwrapped(term: &Term) -> Option<Range> {
    if let Some(value) = term.as_literal() {
        return Some((value.to_integer(), value.to_integer()));
    }
    let (op, a, b) = match term.as_prim()? {
        (Prim::Op(Op::Cast(_)), [x]) if !x.ty().as_scalar()?.is_float() => return Some(range(x)),
        (Prim::If, [_, a, b]) => (None, range(a), range(b)),
        (Prim::Op(op), [a, b]) if !op.is_comparison() => (Some(*op), range(a), range(b)),
        _ => return None,
    };
    Some(match op {
        None => (a.0.min(b.0), a.1.max(b.1)),
        Some(Op::Add) => (a.0 + b.0, a.1 + b.1),
        Some(Op::Sub) => (a.0 - b.1, a.1 - b.0),
        Some(Op::Min) => (a.0.min(b.0), a.1.min(b.1)),
        Some(Op::Max) => (a.0.max(b.0), a.1.max(b.1)),
        Some(Op::BitAnd) if b.0 >= 0 => (0, b.1),
        Some(Op::Mul) => {
            let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(x, y)| x.saturating_mul(y));
            (corners.into_iter().min()?, corners.into_iter().max()?)
        }
        _ => return None,
    })
}

fn fits((least, greatest): Range, ty: ScalarType) -> bool {
    ty.range().0 <= least && greatest <= ty.range().1
}
