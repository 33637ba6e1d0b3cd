//! Random programs must mean the same to the RISE interpreter, the DPIA interpreter and native code.
//!
//! `RISEC_SEEDS=1000..5000` or `RISEC_SEEDS=17` chooses other seeds. To find one that crashes the
//! process, add `--nocapture`.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Mutex;
use std::{env, panic, thread};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::random::{self, Coverage};
use rise::{FloatMode, Module, Program, Sizes, Tensor};
use risec::{Compilation, Options};
use strategies::Strategy;

const SEEDS: Range<u64> = 0..300;

#[test]
fn interpreters_and_native_code_agree() {
    for_each_seed(SEEDS, |seed| {
        let case = Case::draw(seed);
        caught(|| case.check()).map_err(|fault| format!("{fault}\nsizes {:?}\n{}", case.sizes, case.program))
    });
}

/// A panic as a fault, so that the case can be printed with it.
pub fn caught(check: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    panic::catch_unwind(panic::AssertUnwindSafe(check)).unwrap_or(Err("the compiler panicked".into()))
}

/// Runs `check` on all cores, for the seeds in `RISEC_SEEDS` or else for those given.
pub fn for_each_seed(seeds: Range<u64>, check: fn(u64) -> Result<(), String>) {
    let seeds = Mutex::new(env::var("RISEC_SEEDS").map_or(seeds, |text| parse_seeds(&text)));
    let failed = Mutex::new(Vec::new());
    let work = || {
        for seed in std::iter::from_fn(|| seeds.lock().unwrap().next()) {
            eprintln!("trying seed {seed}");
            if let Err(fault) = check(seed) {
                eprintln!("seed {seed} failed: {fault}\n");
                failed.lock().unwrap().push(seed);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            thread::Builder::new().stack_size(risec::STACK_BYTES).spawn_scoped(scope, work).unwrap();
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn the_seeds_draw_every_primitive_and_the_awkward_sizes() {
    let (mut coverage, mut sizes) = (Coverage::default(), Vec::new());
    for case in SEEDS.map(Case::draw) {
        coverage.record(&case.program);
        sizes.extend(case.sizes.into_values());
    }
    assert!(coverage.missing().is_empty(), "never drawn: {:?}", coverage.missing());
    let is_odd_prime = |&n: &i64| n > 2 && (2..n).all(|divisor| n % divisor != 0);
    assert!(sizes.contains(&0) && sizes.contains(&1) && sizes.iter().any(is_odd_prime));
}

struct Case {
    program: Program,
    sizes: Sizes,
    inputs: Vec<Tensor>,
}

impl Case {
    fn draw(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (program, sizes) = random::program(&mut rng);
        Self { inputs: random::inputs(&program, &sizes, &mut rng).unwrap(), program, sizes }
    }

    fn check(&self) -> Result<(), String> {
        let expected = self.program.interpret(&self.sizes, &self.inputs)?;
        for strategy in ["naive", "auto"] {
            for (fixed, when) in [(self.sizes.clone(), "fixed"), (Sizes::new(), "run-time")] {
                self.check_stages(strategy, fixed, &expected)
                    .map_err(|fault| format!("under {strategy}, with {when} sizes: {fault}"))?;
            }
        }
        Ok(())
    }

    /// The stages are checked in order, so that the first to go wrong is the one that is named.
    fn check_stages(&self, strategy: &str, fixed: Sizes, expected: &[Tensor]) -> risec::Result<()> {
        let Self { program, sizes, inputs } = self;
        let module = Module::from_source("empty.rise", "")?;
        let strategy = Strategy::resolve(strategy, &module)?;
        let options = Options { sizes: fixed, floats: FloatMode::Strict, ..Options::default() };
        let compilation = Compilation::new(program, &strategy, options)?;
        self.agree("the rewritten program", expected, compilation.program().interpret(sizes, inputs))?;
        self.agree("DPIA", expected, compilation.procedure()?.interpret(sizes, inputs))?;
        self.agree("native code", expected, compilation.load()?.call(sizes, inputs))
    }

    fn agree(
        &self,
        stage: &str,
        expected: &[Tensor],
        found: Result<Vec<Tensor>, impl Display>,
    ) -> risec::Result<()> {
        let found = found.map_err(|fault| format!("{stage} failed: {fault}"))?;
        let agreement = rise::compare(expected, &found, random::tolerance(&self.program));
        Ok(agreement.map_err(|difference| format!("{stage} differs: {difference}"))?)
    }
}

fn parse_seeds(text: &str) -> Range<u64> {
    let number = |text: &str| text.parse::<u64>().expect("RISEC_SEEDS is a seed or a range, such as 0..300");
    match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(text)..number(text) + 1,
    }
}
