//! Comparison of a program's outputs with those of a reference.

use crate::{Scalar, ScalarType, Tensor};

/// How far a float may be from the expected one. Integers must always be equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// This many representable values away. The two zeros are one apart.
    Ulps(u64),
    /// This fraction of the largest finite magnitude in the expected output, for `f32`. The other
    /// types must get the same share of their digits right: `1e-4` means about `1e-9` for `f64`
    /// and `1e-2` for `f16`.
    Relative(f64),
}

impl Tolerance {
    /// The same bits, except that all NaNs are alike.
    pub const EXACT: Self = Tolerance::Ulps(0);
}

/// Checks that the outputs agree, or names the first element that does not. NaN matches only NaN,
/// and an infinity only itself.
pub fn compare(expected: &[Tensor], found: &[Tensor], tolerance: Tolerance) -> Result<(), String> {
    if expected.len() != found.len() {
        return Err(format!("expected {} outputs, found {}", expected.len(), found.len()));
    }
    for (output, (expected, found)) in expected.iter().zip(found).enumerate() {
        if (expected.element(), expected.shape()) != (found.element(), found.shape()) {
            let form = |tensor: &Tensor| format!("{} of shape {:?}", tensor.element(), tensor.shape());
            return Err(format!("output {output}: expected {}, found {}", form(expected), form(found)));
        }
        if let Some(position) = first_difference(expected, found, tolerance) {
            let (place, a, b) = (expected.place(position), expected.get(position), found.get(position));
            return Err(format!("output {output}{place}: expected {a}, found {b}"));
        }
    }
    Ok(())
}

fn first_difference(expected: &Tensor, found: &Tensor, tolerance: Tolerance) -> Option<usize> {
    let mut pairs = expected.scalars().zip(found.scalars());
    let Some(digits) = significand_bits(expected.element()) else { return pairs.position(|(a, b)| a != b) };
    let magnitudes = expected.scalars().map(|x| x.to_float().abs());
    let largest = magnitudes.filter(|x| x.is_finite()).fold(0.0, f64::max);
    let (ulps, margin) = match tolerance {
        Tolerance::Ulps(ulps) => (ulps, None),
        Tolerance::Relative(fraction) => (0, Some(largest * fraction.powf(digits / 24.0))),
    };
    pairs.position(|(a, b)| {
        let (x, y) = (a.to_float(), b.to_float());
        if !x.is_finite() || !y.is_finite() {
            return x != y && !(x.is_nan() && y.is_nan());
        }
        rank(a).abs_diff(rank(b)) > ulps && margin.is_none_or(|margin| (x - y).abs() > margin)
    })
}

fn significand_bits(ty: ScalarType) -> Option<f64> {
    match ty {
        ScalarType::BF16 => Some(8.0),
        ScalarType::F16 => Some(11.0),
        ScalarType::F32 => Some(24.0),
        ScalarType::F64 => Some(53.0),
        _ => None,
    }
}

/// A float's place among the values of its type, in increasing order.
fn rank(x: Scalar) -> i64 {
    let sign = 1 << (8 * x.ty().bytes() - 1);
    let magnitude = (x.bits() & !sign).cast_signed();
    if x.bits() & sign == 0 { magnitude } else { -1 - magnitude }
}
