//! Exported programs, run by MLIR's own tools and compared with the interpreter.

use std::path::{Path, PathBuf};

use mlir_exchange::export;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Program, Scalar, Sizes, Tensor, Tolerance, random};
use risec::{Compilation, Emit, Options};
use strategies::Strategy;

use crate::differential::{caught, for_each_seed};
use crate::programs::programs_under;
use crate::sandbox::{MATMUL, Sandbox};
use crate::stock;

/// A program with small sizes, inputs, and what the interpreter makes of them.
pub struct Case {
    pub program: Program,
    pub sizes: Sizes,
    pub inputs: Vec<Tensor>,
    pub expected: Vec<Tensor>,
}

#[test]
fn the_examples_run_on_tensors() {
    for_each_example(|case| {
        case.on_tensors(&case.program, FloatMode::Relaxed, CLOSE)?;
        case.on_tensors(&case.program.specialise(&case.sizes)?, FloatMode::Relaxed, CLOSE)
    });
}

#[test]
fn the_examples_run_as_scheduled_loops() {
    for_each_example(|case| case.as_loops("naive").and(case.as_loops("auto")));
}

#[test]
fn random_programs_run_on_tensors() {
    for_each_seed(0..40, |seed| {
        let case = Case::draw(seed);
        let program =
            if seed % 2 == 0 { case.program.clone() } else { case.program.specialise(&case.sizes)? };
        let outcome = caught(|| case.on_tensors(&program, FloatMode::Strict, random::tolerance(&program)));
        outcome.map_err(|fault| format!("{fault}\n{program}"))
    });
}

#[test]
fn parallel_loops_with_scratch_need_no_openmp_runtime() {
    let source = "def main{m, n}(xs: Array[m, n, f32]) =
        xs |> mapPar(fun(row => let t = toMem(scan(add, 0.0, row)) in dot(t, reverse(t))))";
    let program = Module::from_source("p.rise", source).unwrap().program(None).unwrap();
    let sizes = program.sizes.iter().cloned().zip([150, 120]).collect();
    Case::new(program, sizes, &mut ChaCha8Rng::seed_from_u64(0)).as_loops("naive").unwrap();
}

#[test]
fn a_product_is_one_contraction_unless_floats_are_strict() {
    let sandbox = Sandbox::with(MATMUL);
    let text = sandbox.risec("build p.rise --emit mlir-linalg -o p.mlir").succeeds().to_owned()
        + &sandbox.text("p.mlir");
    assert_eq!(text.matches("linalg.generic").count(), 1, "{text}");
    let named = sandbox.run(stock::tool("mlir-opt").args(["p.mlir", "--linalg-specialize-generic-ops"]));
    assert!(named.succeeds().contains("linalg.matmul"));
    let strict = sandbox.risec("build p.rise --emit mlir-linalg --strict-float");
    assert!(strict.succeeds().contains("scf.for") && !strict.stdout.contains("reduction"));
}

pub const CLOSE: Tolerance = Tolerance::Relative(1e-4);

pub fn examples() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let all =
        ["examples", "tests/programs"].into_iter().flat_map(|folder| programs_under(&root.join(folder)));
    all.filter(|path| path.extension().is_some_and(|extension| extension == "rise")).collect()
}

/// Runs `check` on the examples, pitfalls and everyday programs.
pub fn for_each_example(check: impl Fn(&Case) -> Result<(), String> + Sync) {
    let fault = |path: &PathBuf| {
        let module = Module::load(path).unwrap();
        let case = module.has_definitions().then(|| Case::of(module.program(None).unwrap()))?;
        caught(|| check(&case)).err().map(|fault| format!("{}: {fault}\n", path.display()))
    };
    let faults: String = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(risec::STACK_BYTES);
        thread.spawn_scoped(scope, || examples().iter().filter_map(fault).collect()).unwrap().join().unwrap()
    });
    assert!(faults.is_empty(), "{faults}");
}

impl Case {
    pub fn draw(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (program, sizes) = random::program(&mut rng);
        let inputs = random::inputs(&program, &sizes, &mut rng).unwrap();
        Self { expected: program.interpret(&sizes, &inputs).unwrap(), program, sizes, inputs }
    }

    fn of(program: Program) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let draw = |_| program.sizes.iter().map(|size| (size.clone(), rng.random_range(2..13))).collect();
        let sizes = (0..1000).map(draw).find(|sizes| program.check_sizes(sizes).is_ok()).unwrap();
        Self::new(program, sizes, &mut rng)
    }

    /// Floats lie near one, where every example is well conditioned.
    fn new(program: Program, sizes: Sizes, rng: &mut ChaCha8Rng) -> Self {
        let mut inputs = random::inputs(&program, &sizes, rng).unwrap();
        for input in inputs.iter_mut().filter(|input| input.element().is_float()) {
            for at in 0..input.len() {
                input.set(at, Scalar::from_float(input.element(), 1.0 + input.get(at).to_float() / 2.0));
            }
        }
        Self { expected: program.interpret(&sizes, &inputs).unwrap(), program, sizes, inputs }
    }

    fn on_tensors(&self, program: &Program, floats: FloatMode, tolerance: Tolerance) -> Result<(), String> {
        let module = export::linalg(program, "f", floats).map_err(|error| error.to_string())?;
        let sizes = export::passed_sizes(program).into_iter().map(|size| stock::integer(self.sizes[&size]));
        let arguments: Vec<Tensor> = self.inputs.iter().cloned().chain(sizes).collect();
        self.compare(&stock::call(&module, "f", &arguments)?, tolerance)
    }

    fn as_loops(&self, strategy: &str) -> Result<(), String> {
        let emit = || {
            let module = Module::from_source("empty.rise", "")?;
            Compilation::new(&self.program, &Strategy::resolve(strategy, &module)?, Options::default())?
                .emit(Emit::Mlir, "f")
        };
        let module = String::from_utf8(emit().map_err(|error: risec::Error| error.to_string())?).unwrap();
        let outputs =
            self.expected.iter().map(|output| Tensor::zeros(output.element(), vec![output.len()]).unwrap());
        let sizes = self.program.sizes.iter().map(|size| stock::integer(self.sizes[size]));
        let printed = stock::call(
            &module,
            "f",
            &self.inputs.iter().cloned().chain(outputs).chain(sizes).collect::<Vec<_>>(),
        )?;
        assert_eq!(printed[0], [0], "the status");
        self.compare(&printed[printed.len() - self.expected.len()..], CLOSE)
            .map_err(|fault| format!("{strategy}: {fault}"))
    }

    fn compare(&self, printed: &[Vec<u64>], tolerance: Tolerance) -> Result<(), String> {
        let found: Vec<Tensor> =
            self.expected.iter().zip(printed).map(|(like, bits)| stock::filled(like, bits)).collect();
        rise::compare(&self.expected, &found, tolerance)
    }
}
