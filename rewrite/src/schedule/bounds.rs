//! The part of an array that a set of reads touches.
//!
//! A window is guessed from intervals and then proved against every read, so a wrong guess costs
//! memory and never correctness.

use rise::{Atom, Facts, Nat, NatOp};

use crate::Context;
use crate::reads::{IndexRange, Read};

/// The indices `first..first + width` of one dimension. It may reach past either end of the array.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub first: Nat,
    pub width: Nat,
}

impl Span {
    /// Indices into an array, as indices into its part in `spans`.
    pub fn relative(spans: &[Span], indices: &[Nat]) -> Vec<Nat> {
        let shifted =
            |(dim, index): (usize, &Nat)| spans.get(dim).map_or(index.clone(), |span| index - &span.first);
        indices.iter().enumerate().map(shifted).collect()
    }
}

/// A span of dimension `dim` that holds every read: all of it, if nothing smaller is found.
pub(super) fn span(reads: &[Read], dim: usize, extent: &Nat, context: &Context) -> Span {
    let whole = Span { first: 0.into(), width: extent.clone() };
    let guess = |strip: bool| {
        let each = reads.iter().map(|read| {
            let index = read.indices.get(dim)?;
            interval(&if strip { unclamped(index, context) } else { index.clone() }, &read.inner, &read.facts)
        });
        let (first, last) =
            each.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.least(&b.0), a.1.greatest(&b.1))))??;
        let (first, last) = (context.facts.simplify(&first), context.facts.simplify(&last));
        let at_origin = (last - &first).substitute(&|symbol| (!context.is_size(symbol)).then(|| 0.into()));
        (1..=2).map(|more| Span { first: first.clone(), width: &at_origin + more }).find(|span| {
            reads
                .iter()
                .all(|read| read.facts.proves_in_range(&(&read.indices[dim] - &span.first), &span.width))
        })
    };
    match guess(true).or_else(|| guess(false)) {
        Some(span) if !context.facts.proves_le(extent, &span.width) => {
            // A width is a size, so it must not be negative even where the loops around are empty.
            let is_size = Facts::default().proves_nonnegative(&span.width);
            Span { width: if is_size { span.width } else { span.width.greatest(&0.into()) }, ..span }
        }
        _ => whole,
    }
}

/// The index as it is where none of its clamps is active.
pub(crate) fn unclamped(index: &Nat, context: &Context) -> Nat {
    index.map_atoms(&mut |atom| match atom {
        Atom::Binary(NatOp::Min | NatOp::Max, a, limit) | Atom::Binary(NatOp::Min | NatOp::Max, limit, a)
            if context.is_invariant(limit) && !context.is_invariant(a) =>
        {
            Some(unclamped(a, context))
        }
        Atom::Binary(op, a, b) => Some(Nat::binary(*op, &unclamped(a, context), b)),
        Atom::Var(_) => None,
    })
}

/// The least and greatest value over the ranges, in terms of the variables outside them.
pub(super) fn interval(value: &Nat, ranges: &[IndexRange], facts: &Facts) -> Option<(Nat, Nat)> {
    let extreme = |highest| {
        ranges.iter().try_rfold(value.clone(), |value, range| extreme(&value, range, highest, facts))
    };
    extreme(false).zip(extreme(true))
}

fn extreme(value: &Nat, range: &IndexRange, highest: bool, facts: &Facts) -> Option<Nat> {
    value.summands().iter().try_fold(Nat::from(0), |sum, summand| {
        let (moving, fixed): (Vec<&Atom>, Vec<&Atom>) =
            summand.factors.iter().partition(|atom| atom.mentions(&range.index));
        let scale = fixed
            .into_iter()
            .fold(Nat::from(i64::try_from(summand.coefficient).ok()?), |x, atom| x * Nat::from(atom.clone()));
        let [atom] = moving.as_slice() else { return moving.is_empty().then(|| sum + scale) };
        let highest =
            highest == facts.decide(&scale).or(facts.proves_nonnegative(&-&scale).then_some(false))?;
        let of = |value: &Nat| extreme(value, range, highest, facts);
        let bound = match atom {
            Atom::Var(_) => if highest { &range.last } else { &range.first }.clone(),
            // A quotient by a negative number falls as its dividend grows.
            Atom::Binary(NatOp::Div | NatOp::Mod, _, divisor)
                if divisor.mentions(&range.index) || !facts.proves_nonnegative(divisor) =>
            {
                return None;
            }
            Atom::Binary(NatOp::Mod, _, divisor) => {
                if highest {
                    divisor - 1
                } else {
                    0.into()
                }
            }
            Atom::Binary(op, a, b) => Nat::binary(*op, &of(a)?, &of(b)?),
        };
        Some(sum + scale * bound)
    })
}

#[cfg(test)]
mod tests {
    use rise::Loop;

    use super::*;

    #[test]
    fn a_negative_divisor_gives_no_interval() {
        let over = Loop::new("i", 10);
        let of = |value: Nat| interval(&value, &[IndexRange::of(&over)], &Facts::default());
        assert_eq!(of(over.index() / 3), Some((0.into(), 3.into())));
        assert_eq!([of(over.index() / -3), of(over.index() % -3)], [None, None]);
    }
}
