//! The differential campaign: random programs must give the interpreter's results on every route through the
//! compiler. `docs/testing.md` has its method and its settings.

mod campaign;
mod case;
mod check;
mod draw;
mod expected;
#[path = "../../mlir-bridge/tests/native/guarded.rs"]
mod guarded;
mod large;
mod shrink;
mod worker;

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, panic, thread};

use rise::random::Coverage;

use crate::programs::programs_under;
use case::Case;
use check::Outcome;
use worker::{Request, Worker};

const SLICE: Range<u64> = 0..150;
const SHRINKING: Duration = Duration::from_secs(60);

#[test]
fn the_campaign_finds_no_fault() {
    worker::serve_if_asked();
    let seeds = chosen_seeds(SLICE);
    let tally = campaign::run(seeds.clone(), seconds("RISEC_SECONDS").unwrap_or(Duration::MAX), shrinking());
    eprintln!("{tally}");
    assert!(tally.faults.is_empty(), "these seeds failed: {:?}", tally.faults);
    assert!(seeds != SLICE || tally.routes.values().all(|counts| counts.agreed > 0), "a route ran nothing");
    let (agreed, not_run) =
        tally.routes.values().fold((0, 0), |(a, n), own| (a + own.agreed, n + own.not_run));
    assert!(not_run <= 5 + agreed / 20, "too many cases were not run");
}

/// `RISEC_CASES` names another folder. A case that fails is shrunk.
#[test]
fn the_cases_that_once_failed_agree() {
    let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/found");
    let paths = programs_under(Path::new(&env::var("RISEC_CASES").unwrap_or(kept.into())));
    assert!(!paths.is_empty());
    let (paths, failed) = (Mutex::new(paths.iter()), Mutex::new(Vec::new()));
    on_all_cores(|| {
        let mut worker = Worker::default();
        for path in std::iter::from_fn(|| paths.lock().unwrap().next()) {
            let (name, text) =
                (path.file_stem().unwrap().to_string_lossy(), fs::read_to_string(path).unwrap());
            match worker.ask(&Request::Check(text.clone())).0 {
                Outcome::Agreed { .. } => continue,
                Outcome::NotRun(why) => eprintln!("{name} was not run: {why}"),
                Outcome::Failed(fault) => campaign::report(&name, &text, fault, &mut worker, shrinking()),
            }
            failed.lock().unwrap().push(name);
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [""; 0]);
}

/// A fold whose steps depend on each other cannot run in parallel, and that error stands in for a fault.
#[test]
fn a_fault_shrinks_to_its_cause() {
    let text = "// strategy: naive ; split(x, 2) ; parallel(step) ; unroll(x.i)\n// run: 0 n=5\n// run: 1 n=9
        def main{n}(xs: Array[n, i32], ys: Array[n, i32], z: i32) =
          (zipWith(add, xs, ys) |> map(fun(x => x * 3 + z)), fold(seq, z * z, fun(step: Idx[n], s => s * s - ys[step])))";
    let mut worker = Worker::default();
    let Outcome::Failed(fault) = worker.ask(&Request::Check(text.into())).0 else {
        panic!("it was accepted")
    };
    let (small, fault) = shrink::shrink(Case::parse(text).unwrap(), fault, &mut worker, SHRINKING);
    assert!(fault.message.contains("parallel"), "{}", fault.message);
    assert!(small.strategy == "naive ; parallel(step)" && small.runs.len() == 1, "{small}");
    assert!(small.program.body.size() <= 8, "{small}");
}

#[test]
fn three_hundred_seeds_draw_every_primitive_and_the_awkward_sizes() {
    let (mut coverage, mut sizes) = (Coverage::default(), Vec::new());
    for case in (0..300).map(|seed| draw::draw(seed, |_| {}).unwrap()) {
        coverage.record(&case.program);
        sizes.extend(case.runs.into_iter().flat_map(|run| run.sizes.into_values()));
    }
    assert!(coverage.missing().is_empty(), "never drawn: {:?}", coverage.missing());
    assert!([0, 1, 17, 1025].iter().all(|size| sizes.contains(size)));
}

/// A panic as a fault, so that the case can be printed with it.
pub fn caught(check: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    panic::catch_unwind(panic::AssertUnwindSafe(check)).unwrap_or(Err("the compiler panicked".into()))
}

/// Runs `check` on all cores, for the seeds in `RISEC_SEEDS` or else for those given.
pub fn for_each_seed(seeds: Range<u64>, check: fn(u64) -> Result<(), String>) {
    let (seeds, failed) = (Mutex::new(chosen_seeds(seeds)), Mutex::new(Vec::new()));
    on_all_cores(|| {
        for seed in std::iter::from_fn(|| seeds.lock().unwrap().next()) {
            eprintln!("trying seed {seed}");
            if let Err(fault) = check(seed) {
                eprintln!("seed {seed} failed: {fault}\n");
                failed.lock().unwrap().push(seed);
            }
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

fn on_all_cores(work: impl Fn() + Sync) {
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            thread::Builder::new().stack_size(risec::STACK_BYTES).spawn_scoped(scope, &work).unwrap();
        }
    });
}

fn chosen_seeds(default: Range<u64>) -> Range<u64> {
    let number = |text: &str| text.parse::<u64>().expect("RISEC_SEEDS is a seed or a range, such as 0..300");
    env::var("RISEC_SEEDS").map_or(default, |text| match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&text)..number(&text) + 1,
    })
}

fn shrinking() -> Duration {
    seconds("RISEC_SHRINK_SECONDS").unwrap_or(SHRINKING)
}

fn seconds(variable: &str) -> Option<Duration> {
    let text = env::var(variable).ok().filter(|text| !text.is_empty())?;
    Some(Duration::from_secs(text.parse().unwrap_or_else(|_| panic!("{variable} is a number of seconds"))))
}
