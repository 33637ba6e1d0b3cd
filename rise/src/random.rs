//! Random inputs, for tests and benchmarks.

use rand::{Rng, RngExt};

use crate::{Leaf, Program, Scalar, ScalarType, Sizes, Tensor};

/// One tensor for each [`Leaf`] of the parameters. Floats lie between -1 and 1, integers between
/// -100 (or 0) and 100, and indices are in range.
pub fn inputs(program: &Program, sizes: &Sizes, rng: &mut impl Rng) -> Result<Vec<Tensor>, String> {
    let mut tensors = Vec::new();
    for param in &program.with_all_sizes(sizes)?.params {
        for leaf in param.ty.leaves() {
            tensors.push(tensor(&leaf, rng).map_err(|cause| format!("input `{}`: {cause}", param.label()))?);
        }
    }
    Ok(tensors)
}

fn tensor(leaf: &Leaf, rng: &mut impl Rng) -> Result<Tensor, String> {
    let (mut tensor, ty) = (leaf.zeros()?, leaf.element);
    let range = match &leaf.bound {
        Some(bound) => 0..bound.as_constant().unwrap_or(i64::MAX),
        None if ty == ScalarType::Bool => 0..2,
        None if ty.is_signed_integer() => -100..101,
        None => 0..101,
    };
    if range.is_empty() && !tensor.is_empty() {
        return Err(format!("Idx[{}] has no values", range.end));
    }
    for element in tensor.bytes_mut().chunks_exact_mut(ty.bytes()) {
        let value = match ty.is_float() {
            true => Scalar::from_float(ty, rng.random::<f64>() * 2.0 - 1.0),
            false => Scalar::from_integer(ty, rng.random_range(range.clone()).into()),
        };
        element.copy_from_slice(&value.bits().to_le_bytes()[..ty.bytes()]);
    }
    Ok(tensor)
}
