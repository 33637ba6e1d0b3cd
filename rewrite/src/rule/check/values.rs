//! Random arguments, with many of the values at which wrong rules show.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rise::{Leaf, Program, Scalar, ScalarType, Tensor};

use crate::rule::walk::subterms;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Range {
    /// Numbers of one digit.
    Small,
    /// Any integer. Floats go up to a thousand, or lie near the rule's own.
    Wide,
    /// Like `Wide`, with infinities and NaN.
    Special,
    /// Like `Wide`, with floats that are about to overflow or underflow.
    Extreme,
}

pub(super) const RANGES: [Range; 4] = [Range::Small, Range::Wide, Range::Special, Range::Extreme];

pub(super) struct Draw<'r> {
    pub range: Range,
    /// The literals of the rule.
    pub literals: &'r [Scalar],
}

/// Inputs for a program with literal sizes, from the whole range of each integer type and near the programs'
/// literals. Floats are finite.
pub fn wide_inputs(program: &Program, others: &[&Program], rng: &mut impl Rng) -> Option<Vec<Tensor>> {
    let parts = others.iter().chain([&program]).flat_map(|each| subterms(&each.body));
    let finite = |literal: &Scalar| literal.to_float().is_finite();
    let literals: Vec<Scalar> = parts.filter_map(|part| part.as_literal()).filter(finite).collect();
    Draw { range: Range::Wide, literals: &literals }.inputs(program, rng)
}

impl Draw<'_> {
    /// Inputs for a program with literal sizes, unless a parameter's type has no values.
    pub fn inputs(&self, program: &Program, rng: &mut impl Rng) -> Option<Vec<Tensor>> {
        program
            .params
            .iter()
            .flat_map(|param| param.ty.leaves())
            .map(|leaf| self.tensor(&leaf, rng))
            .collect()
    }

    fn tensor(&self, leaf: &Leaf, rng: &mut impl Rng) -> Option<Tensor> {
        let shape = leaf.shape.iter().map(|length| usize::try_from(length.as_constant()?).ok());
        let mut tensor = Tensor::zeros(leaf.element, shape.collect::<Option<_>>()?)?;
        for position in 0..tensor.len() {
            let value = match (&leaf.bound, leaf.element) {
                (Some(bound), _) => rng.random_range(0..bound.as_constant().filter(|n| *n > 0)?).into(),
                (None, ScalarType::Bool) => rng.random::<bool>().into(),
                (None, ty) if ty.is_float() => Scalar::from_float(ty, self.float(ty, rng)?),
                (None, ty) => Scalar::from_integer(ty, self.integer(ty, rng)?),
            };
            tensor.set(position, value);
        }
        Some(tensor)
    }

    fn integer(&self, ty: ScalarType, rng: &mut impl Rng) -> Option<i128> {
        let (least, greatest) = ty.range();
        let nearby = rng.random_range(-1..=1);
        Some(match (self.range, rng.random_range(0..8), self.literals.choose(rng)) {
            (Range::Small, ..) | (_, 0, _) => rng.random_range(least.max(-9)..=9),
            (_, 1 | 2, Some(literal)) => literal.to_integer().saturating_add(nearby),
            (_, 3, _) => (1 << rng.random_range(0..8 * ty.bytes())) + nearby,
            (_, 4, _) => rng.random_range(least..=greatest),
            _ => *[0, 1, -1, 2, -3, -7, least, least + 1, greatest, greatest - 1].choose(rng)?,
        })
    }

    fn float(&self, ty: ScalarType, rng: &mut impl Rng) -> Option<f64> {
        let sign = if rng.random() { 1.0 } else { -1.0 };
        let largest = match ty {
            ScalarType::F16 => 65504.0,
            ScalarType::F64 => f64::MAX,
            _ => 3.3e38,
        };
        Some(match (self.range, rng.random_range(0..8), self.literals.choose(rng)) {
            (_, 0 | 1, _) => sign * [0.0, 0.0, 1.0, 0.5, 2.0, 2.5, 3.0].choose(rng)?,
            (Range::Special, 2..=4, _) => sign * [f64::INFINITY, f64::NAN].choose(rng)?,
            (Range::Extreme, 2..=4, _) => sign * [largest, 1.0 / largest].choose(rng)?,
            (Range::Wide, 2 | 3, Some(literal)) => {
                literal.to_float() * [1.0, 2.0, 0.5, -1.0, -2.0].choose(rng)?
            }
            (Range::Wide, 2..=5, _) => sign * rng.random_range(100.0..1000.0),
            _ => rng.random_range(-4.0..4.0),
        })
    }
}
