//! Random inputs and random well-typed programs, for differential tests and benchmarks.

mod arrays;
mod coverage;
mod generator;
mod loops;
mod operators;
mod scalars;
mod terms;

use rand::{Rng, RngExt};

use crate::{Leaf, Prim, Program, Scalar, ScalarType, Sizes, Tensor, Tolerance};
pub use coverage::Coverage;
use generator::Generator;

/// What a random program may contain. The default is everything.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without floats, the result is exact however the program is regrouped.
    pub floats: bool,
    /// Loop modes, nests, folds, updates, windows, vectors and storage hints.
    pub low_level: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { floats: true, low_level: true }
    }
}

/// A small first-order program, and sizes that meet its conditions.
///
/// For any such sizes and any inputs it ends, and its result is defined. Every implementation
/// that keeps to [`crate::FloatMode::Strict`] must match the interpreter within [`tolerance`].
pub fn program(rng: &mut impl Rng) -> (Program, Sizes) {
    program_with(Options::default(), rng)
}

/// Like [`program`], from a part of the language.
pub fn program_with(options: Options, rng: &mut impl Rng) -> (Program, Sizes) {
    Generator::new(options, rng.random()).program()
}

/// How closely to compare a random program's outputs: exactly, unless one of them comes straight
/// from a transcendental function.
pub fn tolerance(program: &Program) -> Tolerance {
    let is_inexact = |prim: &Prim| matches!(prim, Prim::Op(op) if op.is_transcendental());
    if program.body.contains(&is_inexact) { Tolerance::Ulps(4) } else { Tolerance::EXACT }
}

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
