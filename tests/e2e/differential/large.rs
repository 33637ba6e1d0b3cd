//! Sizes that the interpreter cannot afford, at which `auto` tiles for caches, streams and shares out work.
//! The reference is `naive`, which the campaign checks at small sizes.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{Module, Program, ScalarType, Sizes, Tolerance, random};
use risec::{Compilation, Options, Signature, Strategy};

const MAX_BYTES: u128 = 32 << 20;
/// The most steps of the interpreter at a sixteenth of each size.
const FUEL: u64 = 1_000_000;

#[test]
fn auto_agrees_with_naive_at_large_sizes() {
    super::for_each_seed(0..8, |seed| super::caught(|| check(seed).map_err(|error| error.to_string())));
}

fn check(seed: u64) -> risec::Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let element = [ScalarType::I32, ScalarType::I16, ScalarType::I64, ScalarType::U8][seed as usize % 4];
    let program = strategies::random::realistic(element, &mut rng).0;
    let sizes = large_sizes(&program, &mut rng);
    let mut fixed = sizes.clone();
    fixed.retain(|_, _| rng.random_ratio(3, 4));
    let (inputs, empty) =
        (random::inputs(&program, &sizes, &mut rng)?, Module::from_source("empty.rise", "")?);
    let run = |strategy| {
        let options = Options::default().with_sizes(fixed.clone());
        let mut code = Compilation::new(&program, &Strategy::resolve(strategy, &empty)?, options)?.load()?;
        code.set_threads(3.try_into().unwrap());
        code.call(&sizes, &inputs)
    };
    let agreement = rise::compare(&run("naive")?, &run("auto")?, Tolerance::EXACT);
    Ok(agreement.map_err(|difference| {
        format!("{difference}\nat {sizes:?}, of which {fixed:?} are fixed:\n{program}")
    })?)
}

/// Each is drawn from a wide range, and the largest is cut until the run is affordable.
fn large_sizes(program: &Program, rng: &mut ChaCha8Rng) -> Sizes {
    let draw = |size: &rise::Symbol| (size.clone(), 2f64.powf(rng.random_range(4.0..21.0)) as i64);
    let mut sizes: Sizes = program.sizes.iter().map(draw).collect();
    loop {
        let small: Sizes = sizes.iter().map(|(size, value)| (size.clone(), value / 16 + 1)).collect();
        let mut is_quick = || {
            let inputs = random::inputs(program, &small, rng).unwrap();
            program.interpret_within(&small, &inputs, &mut { FUEL }).is_ok()
        };
        if Signature::of(program).bytes(&sizes).is_ok_and(|bytes| bytes <= MAX_BYTES) && is_quick() {
            return sizes;
        }
        let largest = sizes.values_mut().max().expect("a program without sizes is quick");
        *largest = *largest * 2 / 3;
    }
}
