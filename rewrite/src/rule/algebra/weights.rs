//! Tables of constants, and their factors when they have rank one.

use rise::{Loop, Nat, Nest, Op, Prim, Program, Scalar, ScalarType, Sizes, Tensor, Term};

use super::product::Factor;
use crate::terms::{index_chain, may_not_end};

const MAX_ELEMENTS: i64 = 4096;
const FUEL: u64 = 1 << 20;
/// By how many units in the last place the largest weights may differ from their factors' product.
const ULPS: f64 = 4.0;

/// A weight `w(k, others)` as `u(k)` and `v(others)`, where `k` is the loop `over`. Any other factor,
/// and a weight of higher rank, stays whole.
pub(super) fn parted(factor: &Factor, over: &Loop, loops: &[Loop]) -> Vec<Factor> {
    let others = loops.iter().filter(|each| each.var != over.var && factor.varies_with(each));
    let loops: Vec<Loop> = [over].into_iter().chain(others).cloned().collect();
    let halves = || {
        let table = evaluated(&Nest::plain(loops.clone(), factor.term.clone()).close())?;
        let (u, v) = rank_one(&table.scalars().collect::<Vec<_>>(), table.shape()[0])?;
        let read = |values: &[Scalar], shape: &[usize], loops: &[Loop]| {
            lookup(values, shape, &loops.iter().map(Loop::index).collect::<Vec<_>>()).map(Factor::of)
        };
        let both = [read(&u, &table.shape()[..1], &loops[..1]), read(&v, &table.shape()[1..], &loops[1..])];
        Some(both.into_iter().flatten().collect())
    };
    let is_mixed = !factor.divides && loops.len() > 1 && factor.varies_with(over);
    is_mixed.then(halves).flatten().unwrap_or_else(|| vec![factor.clone()])
}

/// The value of a closed array of scalars that is small and not empty.
pub(super) fn evaluated(term: &Term) -> Option<Tensor> {
    let shape = term.ty().shape();
    term.ty().element(shape.len())?.as_scalar()?;
    let count = shape.iter().try_fold(1i64, |count, length| count.checked_mul(length.as_constant()?))?;
    if !(1..=MAX_ELEMENTS).contains(&count) || !term.is_closed() || may_not_end(term) {
        return None;
    }
    let (sizes, params, conditions) = Default::default();
    let program =
        Program { name: String::new(), sizes, params, inout: Vec::new(), conditions, body: term.clone() };
    program.interpret_within(&Sizes::new(), &[], &mut { FUEL }).ok()?.pop()
}

/// The factor that the table has at `indices`, unless that is always 1.
pub(super) fn lookup(values: &[Scalar], shape: &[usize], indices: &[Nat]) -> Option<Term> {
    match values.iter().all(|value| *value == values[0]) {
        true => (values[0].to_float() != 1.0).then(|| Term::literal(values[0])),
        false => Some(Term::written_out(values, shape).at(indices)),
    }
}

/// Whether the term is a finite literal, or reads a table of them at indices that are plain variables.
pub(super) fn is_finite_table(term: &Term) -> bool {
    fn is_finite(term: &Term) -> bool {
        match term.as_prim() {
            Some((Prim::Array, parts)) => parts.iter().all(is_finite),
            _ => term.as_literal().is_some_and(|value| value.to_float().is_finite()),
        }
    }
    let (table, indices) = index_chain(term);
    is_finite(table) && indices.iter().all(|index| index.as_var().is_some())
}

/// `u` and `v` such that `u[i] * v[j]` is element `j` of row `i`: exactly for integers, and for floats
/// up to the rounding that computing the table may have brought.
pub(super) fn rank_one(values: &[Scalar], rows: usize) -> Option<(Vec<Scalar>, Vec<Scalar>)> {
    let (width, ty) = (values.len() / rows, values[0].ty());
    let magnitude = |at: &usize| values[*at].to_float().abs();
    let first = (0..values.len()).find(|at| magnitude(at) > 0.0)?;
    let largest = (0..values.len()).rev().max_by(|a, b| magnitude(a).total_cmp(&magnitude(b)))?;
    let epsilon = if ty == ScalarType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    let through = |pivot: usize, ulps: f64| {
        let mut v = values[pivot - pivot % width..][..width].to_vec();
        if ty.is_integer() {
            let common = v.iter().fold(0, |common, value| gcd(common, value.to_integer()));
            v.iter_mut().for_each(|value| *value = Scalar::from_integer(ty, value.to_integer() / common));
        }
        let column = values[pivot % width..].iter().step_by(width);
        let u: Vec<Scalar> = column.map(|value| Op::Div.apply(&[*value, v[pivot % width]])).collect();
        let fits = |at: usize| {
            let product = Op::Mul.apply(&[u[at / width], v[at % width]]);
            // An error in the argument of `exp` weighs more where its result is small.
            let slack =
                || ulps * epsilon * magnitude(&at) * (1.0 + (magnitude(&largest) / magnitude(&at)).ln());
            let gap = (product.to_float() - values[at].to_float()).abs();
            if ty.is_float() {
                gap == 0.0 || (gap.is_finite() && gap <= slack())
            } else {
                product == values[at]
            }
        };
        (0..values.len()).all(fits).then_some((u, v))
    };
    // The first weight gives whole numbers for a binomial filter, and the largest the least error.
    let is_moderate = magnitude(&largest) <= magnitude(&first) * f64::from(u16::MAX);
    let is_narrow = ty.is_float() && ty.bytes() < 4;
    (is_moderate && !is_narrow).then(|| through(first, 0.0)).flatten().or_else(|| through(largest, ULPS))
}

pub(super) fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}
