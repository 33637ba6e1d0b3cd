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
        let is_small = |program: &Program| {
            let leaves = program.params.iter().flat_map(|param| param.ty.leaves());
            leaves
                .map(|leaf| leaf.length().as_constant())
                .all(|length| length.is_some_and(|n| n <= MAX_INPUT_BYTES / 4))
        };
        let Some(sized) = first.specialise(&sizes).ok().filter(is_small) else { continue };
        // Tame values come first, since they make the clearer example.
        let is_wide = trials >= TRIALS / 2;
        let inputs = match is_wide {
            true => rewrite::wide_inputs(&sized, &programs[1..], &mut rng),
            false => random::inputs(first, &sizes, &mut rng).ok(),
        };
        let Some(inputs) = inputs else { continue };
        let [Ok(a), Ok(b)] = programs.map(|program| program.interpret_within(&sizes, &inputs, &mut fuel))
        else {
            continue;
        };
        trials += 1;
        if differ(&a, &b, floats)
            && (!is_wide || floats == FloatMode::Strict || differ_plainly(&inputs, &a, &b))
        {
            return Ok(Counterexample { sizes, inputs, outputs: [a, b] });
        }
    }
    Err(trials)
}

/// Whether rounding cannot be the cause, even where large inputs cancel or overflow.
fn differ_plainly(inputs: &[Tensor], a: &[Tensor], b: &[Tensor]) -> bool {
    let floats = inputs.iter().filter(|input| input.element().is_float()).flat_map(Tensor::scalars);
    let largest = floats.map(|value| value.to_float().abs()).reduce(f64::max);
    a.iter().zip(b).flat_map(|(a, b)| a.scalars().zip(b.scalars())).any(|(x, y)| match largest {
        None if !x.ty().is_float() => x != y,
        _ => {
            let (x, y, noise) =
                (x.to_float(), y.to_float(), CANCELLATION * largest.unwrap_or(1.0).max(1.0).powi(3));
            (x - y).is_finite() && (x - y).abs() > noise.max(0.1 * x.abs().max(y.abs()))
        }
    })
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
