//! Looking for inputs on which two programs differ.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Program, Sizes, Tensor, Tolerance, random};

const DRAWS: i64 = 2000;
const TRIALS: usize = 200;
/// The interpreter's steps for all trials together.
const FUEL: u64 = 20_000_000;
const MAX_INPUT_BYTES: i64 = 1 << 22;
/// Regrouping moves a result by much less than this, unless its terms cancel.
const ROUNDING: Tolerance = Tolerance::Relative(1e-3);
/// Inputs lie between -1 and 1, so floats that are closer than this may differ by cancellation alone.
const CANCELLATION: f64 = 1e-4;

pub struct Counterexample {
    pub sizes: Sizes,
    /// One for each leaf of the parameters.
    pub inputs: Vec<Tensor>,
    pub outputs: [Vec<Tensor>; 2],
}

/// A counterexample, small ones first, or the number of trials that showed none. The programs have the
/// same sizes, parameters and conditions.
pub(super) fn find(
    programs: [&Program; 2],
    floats: FloatMode,
    fixed: &Sizes,
) -> Result<Counterexample, usize> {
    let (mut rng, mut fuel, mut trials) = (ChaCha8Rng::seed_from_u64(0), FUEL, 0);
    let first = programs[0];
    for draw in 0..DRAWS {
        if trials == TRIALS || fuel == 0 {
            break;
        }
        // Sizes grow slowly, and some are multiples of what a `split` may ask for.
        let mut value = || rng.random_range(0..=2 + draw.isqrt()) << (rng.random_range(0..=draw / 100) % 7);
        let sizes: Sizes = first
            .sizes
            .iter()
            .map(|size| (size.clone(), fixed.get(size).copied().unwrap_or_else(&mut value)))
            .collect();
        let is_small = |program: Program| {
            let leaves = program.params.iter().flat_map(|param| param.ty.leaves());
            leaves
                .map(|leaf| leaf.length().as_constant())
                .all(|length| length.is_some_and(|n| n <= MAX_INPUT_BYTES / 4))
        };
        let inputs =
            first.specialise(&sizes).is_ok_and(is_small).then(|| random::inputs(first, &sizes, &mut rng));
        let Some(Ok(inputs)) = inputs else { continue };
        let [Ok(a), Ok(b)] = programs.map(|program| program.interpret_within(&sizes, &inputs, &mut fuel))
        else {
            continue;
        };
        trials += 1;
        if differ(&a, &b, floats) {
            return Ok(Counterexample { sizes, inputs, outputs: [a, b] });
        }
    }
    Err(trials)
}

fn differ(a: &[Tensor], b: &[Tensor], floats: FloatMode) -> bool {
    if floats == FloatMode::Strict {
        return rise::compare(a, b, Tolerance::EXACT).is_err();
    }
    a.iter().zip(b).any(|(a, b)| {
        let is_tiny = a.element().is_float()
            && a.scalars().zip(b.scalars()).all(|(x, y)| (x.to_float() - y.to_float()).abs() <= CANCELLATION);
        !is_tiny && rise::compare(std::slice::from_ref(a), std::slice::from_ref(b), ROUNDING).is_err()
    })
}
