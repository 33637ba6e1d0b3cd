//! Tries a rule against the interpreter, on seeded random instances.

mod floats;
mod functions;
mod instance;
mod report;
mod values;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{Diagnostic, Program, RuleDef, Sizes, Tensor, Tolerance, compare};

use super::equation::Rounding;
use super::walk::holds_floats;
use crate::terms::may_not_end;
use instance::{Instance, Sampler};
pub use values::wide_inputs;
use values::{Draw, RANGES, Range};

const SEED: u64 = 0x5eed;
/// How many choices of types, sizes and functions are tried, and how many may be drawn to get them.
const INSTANCES: usize = 48;
const DRAWS: usize = 400;
/// How many times each instance is run with each range of values.
const ROUNDS: usize = 3;
/// After this many steps of the interpreter, each remaining instance is run once for each range.
const EASY_STEPS: u64 = 200_000;
/// After this many, the check ends.
const MAX_STEPS: u64 = 5_000_000;
/// The steps that one run of a left side with a `while` may take.
const WHILE_STEPS: u64 = 4000;
/// A right side has ended by when it has taken this many times the steps that the left side could.
const PATIENCE: u64 = 20;

/// What an equation stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    Rule,
    /// A property of an operator, such as "associative", and the two sides in words. It is claimed only
    /// for finite floats.
    Law(&'static str, [&'static str; 2]),
}

/// Where the rule changes rounding, or a counterexample.
pub(super) fn check(rule: &RuleDef, claim: Claim) -> Result<Rounding, Diagnostic> {
    let (sampler, mut rng) = (Sampler::new(rule), ChaCha8Rng::seed_from_u64(SEED));
    let mut checker = Checker { rule, claim, steps: 0, trials: 0, rounding: Rounding::Nowhere };
    let (mut instances, mut obstacle) =
        (0, "its left side has no value that the interpreter can compute in time");
    for draw in 0..DRAWS {
        if instances == INSTANCES || checker.steps >= MAX_STEPS {
            break;
        }
        let instance = match sampler.instance(draw, &mut rng) {
            Ok(instance) => instance,
            Err(why) if instances == 0 && draw == DRAWS - 1 => {
                obstacle = why;
                break;
            }
            Err(_) => continue,
        };
        instances += 1;
        let ranges = if claim == Claim::Rule { &RANGES[..] } else { &[Range::Small, Range::Wide] };
        for range in ranges.repeat(if checker.steps < EASY_STEPS { ROUNDS } else { 1 }) {
            let draw = Draw { range, literals: &sampler.literals };
            if let Some(inputs) = draw.inputs(&instance.sides[0], &mut rng) {
                checker.trial(&instance, &inputs, &draw)?;
            }
        }
    }
    if checker.trials == 0 {
        let noun = if claim == Claim::Rule { "rule" } else { "operator" };
        let message = format!("{noun} `{}` cannot be checked: no instance of it could be tried", rule.name);
        return Err(Diagnostic::new(message).at(&rule.span).note(obstacle));
    }
    Ok(checker.rounding)
}

/// A random instance of the left side, and the values of the rule's sizes in it.
pub(super) fn example(rule: &RuleDef, rng: &mut impl Rng) -> Option<(Program, Sizes)> {
    let draw = rng.next_u32() as usize % INSTANCES;
    let Instance { sides: [left, _], choice, .. } = Sampler::new(rule).instance(draw, rng).ok()?;
    Some((left, choice.sizes))
}

struct Checker<'r> {
    rule: &'r RuleDef,
    claim: Claim,
    steps: u64,
    /// How often the two sides have been compared.
    trials: usize,
    rounding: Rounding,
}

impl Checker<'_> {
    fn trial(&mut self, instance: &Instance, inputs: &[Tensor], draw: &Draw) -> Result<(), Diagnostic> {
        self.steps += inputs.iter().map(|input| input.len() as u64).sum::<u64>();
        let Some((left, right)) = self.run(&instance.sides, inputs) else { return Ok(()) };
        let mut results = left.iter().chain(right.iter().flatten()).flat_map(Tensor::scalars);
        if self.claim != Claim::Rule && results.any(|x| !x.to_float().is_finite()) {
            return Ok(());
        }
        self.trials += 1;
        if right.as_ref().is_ok_and(|right| compare(&left, right, Tolerance::EXACT).is_ok()) {
            return Ok(());
        }
        if !floats::only_rounding_differs(self, instance, inputs, draw) {
            return Err(report::counterexample(self.rule, self.claim, instance, inputs, &left, &right));
        }
        let by_type = instance.choice.types.values().any(holds_floats);
        self.rounding =
            self.rounding.max(if by_type { Rounding::AtFloatTypes } else { Rounding::Everywhere });
        Ok(())
    }

    /// The results of both sides, if the left has one.
    fn run(&mut self, [left, right]: &[Program; 2], inputs: &[Tensor]) -> Option<Results> {
        let limit = if may_not_end(&left.body) { WHILE_STEPS } else { MAX_STEPS.saturating_sub(self.steps) };
        let mut run = |side: &Program, limit: u64| {
            let mut fuel = limit;
            let result = side.interpret_within(&Sizes::new(), inputs, &mut fuel);
            self.steps += limit - fuel;
            (result, limit - fuel)
        };
        let (result, steps) = run(left, limit);
        let limit =
            if may_not_end(&right.body) { steps.max(WHILE_STEPS) * PATIENCE } else { MAX_STEPS * PATIENCE };
        Some((result.ok()?, run(right, limit).0))
    }
}

type Results = (Vec<Tensor>, Result<Vec<Tensor>, String>);
