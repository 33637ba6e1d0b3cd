//! What `auto` chooses for the programs in `tests/auto`, and that its code is right.

use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Program, Sizes, Tensor, Tolerance};
use risec::{Compilation, Options};
use strategies::{Machine, Settings, Strategy};

use crate::sandbox::{MATMUL, Sandbox};

const PROGRAMS: &str = include_str!("../auto/programs.rise");
const ROUNDING: Tolerance = Tolerance::Relative(1e-4);

pub struct Case {
    pub module: Module,
    pub program: Program,
    pub sizes: Sizes,
    /// Such as `+vectorize` and `-parallel`.
    expectations: Vec<&'static str>,
}

pub fn cases() -> Vec<Case> {
    let (mut cases, mut waiting) = (Vec::new(), Vec::new());
    for line in PROGRAMS.lines() {
        waiting.extend(line.strip_prefix("// ").and_then(|line| line.split_once(": +")).map(|_| &line[3..]));
        let Some((name, _)) = line.strip_prefix("def ").and_then(|rest| rest.split_once('{')) else {
            continue;
        };
        for (sizes, expectations) in waiting.drain(..).filter_map(|comment| comment.split_once(": ")) {
            let module =
                Module::from_source("programs.rise", PROGRAMS).unwrap_or_else(|error| panic!("{error}"));
            let program = module.program(Some(name)).unwrap();
            let size = |(name, value): (&str, &str)| {
                (
                    program.sizes.iter().find(|size| size.label() == name).unwrap().clone(),
                    value.parse().unwrap(),
                )
            };
            let sizes = sizes.split(' ').map(|pair| size(pair.split_once('=').unwrap())).collect();
            cases.push(Case { module, program, sizes, expectations: expectations.split(' ').collect() });
        }
    }
    assert!(cases.len() > 20);
    cases
}

impl Case {
    fn settings(&self, machine: Machine) -> Settings {
        Settings { sizes: self.sizes.clone(), floats: FloatMode::Relaxed, machine, trace: false }
    }

    fn candidates(&self, settings: &Settings, count: usize) -> Vec<String> {
        Strategy::resolve("auto", &self.module)
            .unwrap()
            .candidates(&self.program, settings)
            .take(count)
            .collect()
    }

    fn run(&self, strategy: &str, fixed: &Sizes, sizes: &Sizes) -> Vec<Tensor> {
        let inputs = rise::random::inputs(&self.program, sizes, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
        let run = || {
            let options = Options::default().with_sizes(fixed.clone());
            Compilation::new(&self.program, &Strategy::resolve(strategy, &self.module)?, options)?
                .load()?
                .call(sizes, &inputs)
        };
        run().unwrap_or_else(|error| panic!("`{}` under {strategy}: {error}", self.program.name))
    }

    fn check(&self, strategy: &str, fixed: &Sizes, sizes: &Sizes, expected: &[Tensor]) {
        if let Err(difference) = rise::compare(expected, &self.run(strategy, fixed, sizes), ROUNDING) {
            panic!("`{}` at {sizes:?} under {strategy}: {difference}", self.program.name);
        }
    }
}

#[test]
fn it_chooses_what_an_expert_would() {
    let mut faults = Vec::new();
    for case in cases() {
        let chosen = case.candidates(&case.settings(Machine::default()), 1).remove(0);
        for expectation in &case.expectations {
            if chosen.contains(&expectation[1..]) != expectation.starts_with('+') {
                faults.push(format!(
                    "`{}` at {:?} is not {expectation}:\n  {chosen}",
                    case.program.name, case.sizes
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn its_choice_gives_the_same_program_when_fed_back() {
    let wide = Machine {
        vector_bytes: 64,
        vector_registers: 32,
        caches: [48 << 10, 1 << 20, 32 << 20],
        cores: 2,
        ..Machine::default()
    };
    for (case, machine) in cases().into_iter().zip([Machine::default(), wide].into_iter().cycle()) {
        let settings = case.settings(machine);
        let apply = |text: &str| {
            Strategy::resolve(text, &case.module).unwrap().apply(&case.program, &settings).unwrap()
        };
        let chosen = apply("auto");
        let again = apply(chosen.strategy.unwrap().strip_prefix("strategy chosen =").unwrap());
        assert!(again.program.body == chosen.program.body, "`{}` differs", case.program.name);
    }
}

#[test]
fn its_code_and_that_of_the_runner_up_agree_with_naive() {
    for case in cases() {
        let expected = case.run("naive", &case.sizes, &case.sizes);
        for strategy in case.candidates(&case.settings(Machine::default()), 2) {
            case.check(&strategy, &case.sizes, &case.sizes, &expected);
        }
    }
}

#[test]
fn code_for_run_time_sizes_is_right_for_small_ones() {
    let mut all = cases();
    all.dedup_by(|a, b| a.program.name == b.program.name);
    for case in all {
        let strategy = Strategy::resolve("auto", &case.module).unwrap();
        let code = Compilation::new(&case.program, &strategy, Options::default()).unwrap().load().unwrap();
        for values in [[1, 1, 1, 1], [2, 3, 5, 7], [19, 2, 9, 1], [3, 17, 18, 4]] {
            let sizes: Sizes = case.program.sizes.iter().cloned().zip(values).collect();
            let inputs =
                rise::random::inputs(&case.program, &sizes, &mut ChaCha8Rng::seed_from_u64(2)).unwrap();
            let expected = case.program.interpret(&sizes, &inputs).unwrap();
            rise::compare(&expected, &code.call(&sizes, &inputs).unwrap(), ROUNDING)
                .unwrap_or_else(|difference| panic!("`{}` at {values:?}: {difference}", case.program.name));
        }
    }
}

#[test]
fn an_emitted_strategy_is_a_file_that_gives_the_same_code() {
    let sandbox = Sandbox::with(&format!("{MATMUL}\nstrategy mine = split(row, 64) ; auto"));
    for strategy in ["auto", "mine"] {
        let build = "build p.rise --size m=200 --size k=300";
        sandbox.risec(&format!("{build} --strategy {strategy} --emit strategy -o chosen.rise")).prints(&[]);
        assert!(
            sandbox.text("chosen.rise").contains("vectorize(")
                && !sandbox.text("chosen.rise").contains("auto")
        );
        let [first, again] = [strategy, "chosen.rise"]
            .map(|each| sandbox.risec(&format!("{build} --strategy {each} --emit llvm")));
        assert_eq!(first.succeeds(), again.succeeds());
    }
    let hidden = Sandbox::with(&format!("{MATMUL}\nstrategy sink(x) = id"));
    let outcome = hidden.risec("build p.rise --emit strategy");
    assert!(outcome.stderr.contains("this hides the `sink` that `auto` chose"), "{}", outcome.stderr);
}

#[test]
fn it_explains_bounds_scalar_loops_and_copies() {
    let explain = |source: &str, options: &str| {
        Sandbox::with(source)
            .risec(&format!("build p.rise --target haswell --explain --emit loops {options}"))
            .stderr
    };
    let has = |text: String, part: &str| assert!(text.contains(part), "no `{part}` in:\n{text}");
    let sum = "def main{n}(xs: Array[n, f32]) = sum(xs)";
    has(explain(MATMUL, ""), "bound by arithmetic");
    has(explain(MATMUL, ""), "`b` is copied to `b.copy`");
    has(explain(sum, "--size n=100000000"), "bound by main memory");
    has(explain(sum, "--strict-float"), "bound by latency");
    has(explain(sum, "--strict-float"), "`n` is scalar: regrouping fold `n` would change its rounding");
    has(explain(sum, "--strategy naive"), "`vectorize(n, lanes)` applies");
    has(
        explain("def main{n}(xs: Array[n + 1, f32]) = update(xs, [0], 1.0)", ""),
        "input `xs`, an Array[n + 1, f32], is copied",
    );
}

#[test]
fn a_named_target_gets_its_own_vectors() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/matmul.rise");
    let assembly = |target: &str| {
        Sandbox::with("").risec(&format!("build {} --target {target} --emit asm", example.display())).stdout
    };
    let (haswell, skylake) = (assembly("haswell"), assembly("skylake-avx512"));
    assert!(haswell.contains("vfmadd") && haswell.contains("ymm") && !haswell.contains("zmm"));
    assert!(skylake.contains("zmm"));
}
