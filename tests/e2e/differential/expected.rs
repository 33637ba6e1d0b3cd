//! What the interpreter says that a run must give.

use rise::{Reference, Sizes, Tensor, Tolerance, random};
use risec::Signature;

use super::case::{Case, Run};

/// A run that takes more of the interpreter's steps, or has more bytes, is left out.
const FUEL: u64 = 400_000;
const MAX_BYTES: u128 = 1 << 18;

pub struct Expected {
    pub sizes: Sizes,
    pub inputs: Vec<Tensor>,
    /// The interpreter's steps.
    pub steps: u64,
    /// Of all the outputs.
    pub elements: usize,
    outputs: Outputs,
}

enum Outputs {
    Exact(Vec<Tensor>, Tolerance),
    Bounded(Reference),
}

impl Expected {
    pub fn of(case: &Case, run: &Run) -> Option<Self> {
        let (program, sizes, mut fuel) = (&case.program, run.sizes_of(&case.program), FUEL);
        (Signature::of(program).bytes(&sizes).ok()? <= MAX_BYTES).then_some(())?;
        let inputs = case.inputs(run).ok()?;
        // This also shows that the program ends, which the reference does not where a test is a near tie.
        let exact = affordable(program.interpret_within(&sizes, &inputs, &mut fuel))?;
        let elements = exact.iter().map(Tensor::len).sum();
        let outputs = match case.is_exact() {
            true => Outputs::Exact(exact, random::tolerance(program)),
            false => Outputs::Bounded(affordable(program.reference(&sizes, &inputs, &mut { FUEL }))?),
        };
        Some(Self { sizes, inputs, steps: FUEL - fuel, elements, outputs })
    }

    pub fn check(&self, found: &[Tensor]) -> Result<(), String> {
        match &self.outputs {
            Outputs::Exact(outputs, tolerance) => rise::compare(outputs, found, *tolerance),
            Outputs::Bounded(reference) => reference.check(found),
        }
    }

    /// How many elements [`Self::check`] lets pass whatever they are.
    pub fn unbounded(&self) -> usize {
        if let Outputs::Bounded(reference) = &self.outputs { reference.unbounded() } else { 0 }
    }
}

/// Any error but a lack of steps or memory is a fault of the interpreter.
fn affordable<T>(outcome: Result<T, String>) -> Option<T> {
    let is_lack = |error: &String| error.contains("ran out of steps") || error.contains("not enough memory");
    outcome.inspect_err(|error| assert!(is_lack(error), "{error}")).ok()
}
