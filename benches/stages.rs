//! The time that each stage of the compiler takes, on programs from `examples/`.
//!
//! A benchmark is called `PROGRAM/STAGE`. Its input is made by the earlier stages, outside the timing.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use codegen::{Compiled, Target};
use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, criterion_group, criterion_main};
use rise::{FloatMode, Module, Program, Symbol};
use risec::{Compilation, Options};
use strategies::Strategy;

/// The strategy whose result the later stages are given.
const FAST: &str = "fast";

const EXAMPLES: [Example; 2] = [
    Example {
        name: "matmul",
        sizes: &[("m", 1024), ("k", 1024), ("n", 1024)],
        strategies: &[
            FAST,
            // The seven cumulative schedules of TVM's GEMM how-to.
            "baseline",
            "blocking",
            "vectorization",
            "permutation",
            "packing",
            "cache",
            "parallel",
        ],
    },
    Example { name: "harris", sizes: &[("h", 1536), ("w", 2560)], strategies: &[FAST] },
];

struct Example {
    /// Of both the file and its definition.
    name: &'static str,
    /// As in the race.
    sizes: &'static [(&'static str, i64)],
    strategies: &'static [&'static str],
}

type Group<'c> = BenchmarkGroup<'c, WallTime>;

criterion_main!(benches);
criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(3));
    targets = stages
}

fn stages(criterion: &mut Criterion) {
    let target = Target::host();
    for example in &EXAMPLES {
        let mut group = criterion.benchmark_group(example.name);
        // Samples of growing length, the default, would take minutes for LLVM.
        group.sampling_mode(SamplingMode::Flat);
        let module = front_end(&mut group, example);
        let scheduled = rewriting(&mut group, example, &module, &target);
        back_end(&mut group, example, &scheduled, &target);
        group.finish();
    }
}

fn front_end(group: &mut Group, example: &Example) -> Module {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{}.rise", example.name));
    let load = || ok(Module::load(&path));
    group.bench_function("parse_and_check", |bencher| bencher.iter(load));

    let module = load();
    group.bench_function("elaborate", |bencher| bencher.iter(|| example.program(&module)));
    module
}

fn rewriting(group: &mut Group, example: &Example, module: &Module, target: &Target) -> Program {
    let apply = |strategy: &str, program: Program| {
        let options = example.options(&program, target);
        ok(Compilation::new(&program, &ok(Strategy::resolve(strategy, module)), options))
    };
    for strategy in example.strategies {
        group.bench_function(format!("strategy/{strategy}"), |bencher| {
            // A new program each time, so that no run gains from what an earlier one cached in its terms.
            let program = || example.program(module);
            bencher.iter_batched(program, |program| apply(strategy, program), BatchSize::PerIteration);
        });
    }
    apply(FAST, example.program(module)).program().clone()
}

fn back_end(group: &mut Group, example: &Example, scheduled: &Program, target: &Target) {
    let translate = || ok(dpia::translate(scheduled));
    group.bench_function("translate", |bencher| bencher.iter(translate));

    let procedure = translate();
    let flatten = || ok(procedure.flatten(FloatMode::default()));
    group.bench_function("flatten", |bencher| bencher.iter(flatten));

    let (context, kernel) = (mlir_bridge::context(), flatten());
    let features = mlir_bridge::Features { avx512: target.has_feature("avx512f"), ..Default::default() };
    let emit = || ok(mlir_bridge::emit(&context, &kernel, example.name, features));
    group.bench_function("emit_mlir", |bencher| bencher.iter(emit));

    let optimise = |module| ok(Compiled::new(module, target));
    group.bench_function("llvm_optimise", |bencher| {
        bencher.iter_batched(emit, optimise, BatchSize::PerIteration);
    });
    group.bench_function("llvm_object", |bencher| {
        let compiled = optimise(emit());
        bencher.iter(|| ok(compiled.object()));
    });
}

impl Example {
    fn program(&self, module: &Module) -> Program {
        ok(module.program(Some(self.name)))
    }

    fn options(&self, program: &Program, target: &Target) -> Options {
        let fix = |size: &Symbol| {
            let found = self.sizes.iter().find(|(name, _)| *name == size.label());
            (size.clone(), found.unwrap_or_else(|| panic!("{} needs a value for {size}", self.name)).1)
        };
        Options::default().with_sizes(program.sizes.iter().map(fix).collect()).with_target(target.clone())
    }
}

/// Unlike `unwrap`, shows the compiler's error as it is meant to be read.
#[track_caller]
fn ok<T>(result: Result<T, impl Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
