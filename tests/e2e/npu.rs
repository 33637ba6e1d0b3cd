//! NPU kernels must pass the vendor's verifier, and agree with the interpreter in the simulator.

use std::process::Command;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Program, Sizes, Tensor, Tolerance};
use risec::{Accelerator, Compilation, Emit, Options, Signature};
use strategies::Strategy;

use crate::devices::vendor_tool;
use crate::differential::{caught, for_each_seed};
use crate::sandbox::{MATMUL, Sandbox};

const PIPELINE: &str = include_str!("../../examples/npu/pipeline.rise");
const SOFTMAX: &str = include_str!("../../examples/npu/softmax.rise");
const PRODUCT: &str = include_str!("../../examples/npu/matmul.rise");
const OTHERS: &str = include_str!("npu/programs.rise");

#[test]
fn the_examples_are_right() {
    let examples = [
        (PIPELINE, [("n", 13_001), ("m", 0), ("k", 0)], "AIV load vexp vsel store"),
        (SOFTMAX, [("m", 27), ("n", 531), ("k", 0)], "AIV vreduce vexp"),
        (PRODUCT, [("m", 131), ("k", 130), ("n", 9)], "nd2nz mmadL1 fixpipe"),
    ];
    for (source, sizes, words) in examples {
        for (strategy, is_fixed) in [("fast", true), ("fast", false), ("auto", true), ("auto", false)] {
            let case = Case::new(source, None, &sizes).compile(strategy, is_fixed).unwrap();
            case.check().unwrap_or_else(|fault| panic!("{strategy}: {fault}\n{}", case.hivm));
            words.split(' ').for_each(|word| assert!(case.hivm.contains(word), "no {word} in {}", case.hivm));
        }
    }
}

#[test]
fn a_plain_product_needs_only_the_matrix_unit() {
    let case = Case::new(PRODUCT, None, &[("m", 512), ("k", 512), ("n", 512)]).compile("auto", true).unwrap();
    let count = |name| case.hivm.matches(name).count();
    assert_eq!(
        [count("<AIC>"), count("nd2nz"), count("mmadL1"), count("fixpipe")],
        [1, 2, 1, 1],
        "{}",
        case.hivm
    );
}

#[test]
fn auto_maps_other_programs_at_any_size() {
    let mut faults = Vec::new();
    for section in OTHERS.split("\n// has ").skip(1) {
        let (words, rest) = section.split_once("\ndef ").unwrap();
        let name = rest.split('{').next().unwrap();
        for (sizes, is_fixed) in [([37, 19, 45], true), ([70, 3, 5], false), ([2, 0, 1], false)] {
            let sizes: Vec<_> = ["m", "k", "n"].into_iter().zip(sizes).collect();
            let checked = Case::new(OTHERS, Some(name), &sizes).compile("auto", is_fixed).and_then(|case| {
                let missing = words.split(' ').find(|word| !case.hivm.contains(word));
                missing.map_or_else(|| case.check(), |word| Err(format!("there is no {word}")))
            });
            faults.extend(checked.err().map(|fault| format!("{name} at {sizes:?}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn random_programs_are_right_or_refused() {
    for_each_seed(0..150, |seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (program, sizes) = rise::random::program(&mut rng);
        let (inputs, text) = (rise::random::inputs(&program, &sizes, &mut rng).unwrap(), program.to_string());
        let module = Module::from_source("empty.rise", "").unwrap();
        let case = Case {
            tolerance: rise::random::tolerance(&program),
            floats: FloatMode::Strict,
            module,
            program,
            sizes,
            inputs,
        };
        let check = || match case.compile("auto", seed % 2 == 0) {
            Ok(case) => case.check().inspect(|()| eprintln!("seed {seed} was mapped")),
            Err(refusal) if refusal.contains("the NPU cannot") => Ok(()),
            Err(fault) => Err(fault),
        };
        caught(check).map_err(|fault| format!("{fault}\n{text}"))
    });
}

#[test]
fn an_oversized_tile_is_refused() {
    let build = |source, strategy: &str| {
        Sandbox::with(source)
            .shell(&format!("$RISEC build p.rise --target npu --emit mlir --strategy '{strategy}'"))
    };
    build(PIPELINE, "onVectorUnit(x, 8192)").succeeds();
    build(PIPELINE, "onVectorUnit(x, 32768)")
        .fails_briefly("a tile of `x.i` does not fit in the unified buffer");
    build(PRODUCT, "blocks(256)").fails_briefly("does not fit in the L0C buffer");
}

#[test]
fn tiles_in_a_fold_are_sized_by_its_step_and_not_by_its_start() {
    let power = "def f{n}(a: Array[n, n, f32]) = iterate(20, fun(x => a |> map(dot(x))), replicate(n, 1.0))";
    Sandbox::with(power).risec("build p.rise --target npu --emit mlir --size n=32768").succeeds();
}

#[test]
fn an_empty_result_needs_no_tiles() {
    let source = include_str!("../../benches/race/wide/strided_conv.rise");
    let case = Case::new(source, None, &[("ci", 64), ("co", 1), ("h", 2), ("w", 0)]);
    case.compile("auto", true).and_then(|case| case.check()).unwrap();
}

#[test]
fn the_simulator_finds_overflows_missing_barriers_and_races() {
    let case = Case::new(SOFTMAX, None, &[("m", 27), ("n", 531)]).compile("fast", true).unwrap();
    let fault = |edited: String| case.simulate(&edited).unwrap_err();
    let without =
        |word: &str| case.hivm.lines().filter(|line| !line.contains(word)).collect::<Vec<_>>().join("\n");
    assert!(
        fault(case.hivm.replace("memref<4096xf32, #ub>", "memref<65536xf32, #ub>"))
            .contains("overflow the unified buffer")
    );
    assert!(fault(without("<PIPE_V>")).contains("a barrier is missing: pipe V"));
    let after_load = case.hivm.find("hivm.hir.load").unwrap();
    let one_less = case.hivm[..after_load].to_owned()
        + &case.hivm[after_load..].replacen("hivm.hir.pipe_barrier[<PIPE_ALL>]", "", 1);
    assert!(fault(one_less).contains("a barrier is missing: pipe MTE2"));
    assert!(
        fault(case.hivm.replace("hivm.hir.get_block_idx -> i64", "arith.constant 0 : i64")).contains("races")
    );

    let case = Case::new(OTHERS, Some("centred"), &[("n", 99_000)]).compile("auto", true).unwrap();
    let lines: Vec<&str> = case.hivm.lines().filter(|line| !line.contains("sync_block")).collect();
    assert!(case.simulate(&lines.join("\n")).unwrap_err().contains("races"));
}

#[test]
fn what_cannot_be_mapped_says_why() {
    let cases = [
        (
            "def f{n}(xs: Array[n, f64]) = map(abs, xs)",
            "auto",
            "cannot hold `xs` in global memory: it has no f64",
        ),
        ("def f{n}(xs: Array[n, i32]) = map(fun(x => 7 / x), xs)", "auto", "cannot compute `div` on i32"),
        ("def f(x: f32) = while(fun(y => y > 1.0), sqrt, x)", "auto", "cannot run a `while`"),
        (
            "def f{n}(xs: Array[n, f32]) = map(fun(x => -x), reverse(xs))",
            "onVectorUnit(x, 8)",
            "in even steps along `x.i`",
        ),
        (MATMUL, "onMatrixUnit(k, 16)", "inside two tile loops of maps"),
        (MATMUL, "onMatrixUnit(row, 16)", "is a map, and the matrix unit takes a sum of products"),
        (
            "def f{n}(xs: Array[n, f32]) = reduce(sub, 0.0, xs)",
            "onVectorUnit(n, 8)",
            "not known to be associative",
        ),
    ];
    for (source, strategy, message) in cases {
        let command = format!("$RISEC build p.rise --target npu --emit mlir --strategy '{strategy}'");
        Sandbox::with(source).shell(&command).fails(message);
    }
}

#[test]
fn the_command_line_simulates_only_when_asked() {
    let (sandbox, run) = (Sandbox::with(MATMUL), "run p.rise --input [[1,2],[3,4]] --input [[1,0],[10,1]]");
    sandbox.risec(&format!("{run} --target npu --simulate")).prints(&["[[21.0, 2.0], [43.0, 4.0]]"]);
    sandbox.risec(&format!("{run} --target npu")).fails_briefly("there is no NPU runtime");
    sandbox.risec(&format!("{run} --simulate")).fails_briefly("--simulate needs --target npu");

    // The marks are syntax, and mean the same on a CPU.
    sandbox.risec("build p.rise --target npu -o low.rise").prints(&[]);
    assert!(sandbox.text("low.rise").contains("matrix"));
    sandbox.risec("run low.rise --strategy id --size m=3 --size k=5 --size n=2 --random --verify").succeeds();
}

struct Case {
    module: Module,
    program: Program,
    sizes: Sizes,
    inputs: Vec<Tensor>,
    floats: FloatMode,
    tolerance: Tolerance,
}

struct Compiled {
    case: Case,
    compilation: Compilation,
    hivm: String,
}

impl Case {
    fn new(source: &str, entry: Option<&str>, sizes: &[(&str, i64)]) -> Self {
        let module = Module::from_source("p.rise", source).unwrap();
        let program = module.program(entry).unwrap();
        let value = |size: &rise::Symbol| sizes.iter().find(|(name, _)| *name == size.label()).unwrap().1;
        let sizes: Sizes = program.sizes.iter().map(|size| (size.clone(), value(size))).collect();
        let draw = |(salt, input): (i64, &risec::Argument)| {
            let mut tensor = input.zeros(&sizes).unwrap();
            for position in 0..tensor.len() {
                let number = (position as i64 * 7919 + salt * 31) % 199;
                tensor.set(
                    position,
                    match input.leaf.element {
                        ty if ty.is_float() => rise::Scalar::from_float(ty, number as f64 / 99.0 - 0.9),
                        ty if input.leaf.bound.is_some() => {
                            rise::Scalar::from_integer(ty, (number % 3).into())
                        }
                        ty => rise::Scalar::from_integer(ty, (number - 99).into()),
                    },
                );
            }
            tensor
        };
        let inputs = (1..).zip(&Signature::of(&program).inputs).map(draw).collect();
        Self {
            module,
            program,
            sizes,
            inputs,
            floats: FloatMode::Relaxed,
            tolerance: Tolerance::Relative(1e-4),
        }
    }

    fn compile(self, strategy: &str, is_fixed: bool) -> Result<Compiled, String> {
        let sizes = if is_fixed { self.sizes.clone() } else { Sizes::new() };
        let options = Options::default()
            .with_sizes(sizes)
            .with_target(Accelerator::Npu.into())
            .with_floats(self.floats);
        let compilation =
            Compilation::new(&self.program, &Strategy::resolve(strategy, &self.module).unwrap(), options);
        let compilation = compilation.map_err(|error| error.to_string())?;
        let hivm = compilation.emit(Emit::Mlir, "kernel").map_err(|error| error.to_string())?;
        Ok(Compiled { case: self, compilation, hivm: String::from_utf8(hivm).unwrap() })
    }
}

impl Compiled {
    fn check(&self) -> Result<(), String> {
        let (Case { program, sizes, inputs, tolerance, .. }, sandbox) = (&self.case, Sandbox::with(""));
        sandbox.write("kernel.mlir", &self.hivm);
        let verified = sandbox.run(Command::new(vendor_tool("triton-adapter-opt")).arg("kernel.mlir"));
        if !verified.is_success() {
            return Err(verified.stderr);
        }
        let (expected, procedure) =
            (program.interpret(sizes, inputs)?, self.compilation.procedure().unwrap());
        rise::compare(
            &expected,
            &procedure.interpret(sizes, inputs).map_err(|it| it.to_string())?,
            *tolerance,
        )?;
        rise::compare(&expected, &self.simulate(&self.hivm)?, *tolerance)
    }

    fn simulate(&self, hivm: &str) -> Result<Vec<Tensor>, String> {
        let outputs =
            self.compilation.simulate(hivm).and_then(|it| it.call(&self.case.sizes, &self.case.inputs));
        outputs.map_err(|error| error.to_string())
    }
}
