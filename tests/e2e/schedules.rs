//! Random schedules as native code, which is where threads, lanes, masks and windows really run.
//!
//! `RISEC_SEEDS` chooses other seeds, as in [`crate::differential`].

use std::ops::Range;

use rise::{Module, Tolerance};
use risec::{Compilation, Options};
use strategies::Strategy;
use strategies::random::Case;

use crate::differential::{caught, for_each_seed};
use crate::sandbox::Sandbox;

const SEEDS: Range<u64> = 0..150;

#[test]
fn random_schedules_keep_the_result() {
    for_each_seed(SEEDS, |seed| {
        let mut case = Case::new(seed);
        caught(|| check(&mut case).map_err(|fault| fault.to_string()))
            .map_err(|fault| format!("{fault}\n{case}"))
    });
}

fn check(case: &mut Case) -> risec::Result<()> {
    let options = Options { sizes: case.settings.sizes.clone(), ..Options::default() };
    case.settings.machine = options.settings().machine;
    case.schedule()?;
    let module = Module::from_source("empty.rise", "")?;
    let strategy = Strategy::resolve(&case.strategy(), &module)?;
    let found =
        Compilation::new(&case.program, &strategy, options)?.load()?.call(&case.sizes, &case.inputs)?;
    Ok(rise::compare(&case.program.interpret(&case.sizes, &case.inputs)?, &found, Tolerance::EXACT)?)
}

#[test]
fn branches_that_store_to_one_place_need_no_masks() {
    let sandbox = Sandbox::with(
        "def main(xs: Array[8, f32]) = xs |> map(fun(x => if x > 2.0 then 2.0 else if x > 0.0 then x else -x))",
    );
    assert!(!sandbox.risec("build p.rise --strategy vectorize(x) --emit mlir").succeeds().contains("masked"));
    sandbox
        .risec("run p.rise --strategy vectorize(x) --input [3,1,-4,2,-1,9,0.5,-7]")
        .prints(&["[2.0, 1.0, 4.0, 2.0, 1.0, 2.0, 0.5, 7.0]"]);
}
