//! `tensorize` on the CPU: the programs in `tests/tensorize/dots.rise`, under each dot-product instruction.

use std::collections::BTreeSet;
use std::io::Write;

use codegen::Compiled;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Program, Scalar, Sizes, Tensor, Tolerance};
use risec::{Compilation, Emit, Options, Target};
use strategies::Strategy;

use crate::sandbox::Sandbox;

const PROGRAMS: &str = include_str!("../tensorize/dots.rise");
const BYTES: [&str; 8] =
    ["signed", "mixed", "unsigned", "zeroPoints", "rowByRow", "quantised", "gathered", "convolution"];
const WIDER: [&str; 2] = ["distances", "halves"];
/// Integers must be equal whatever this is.
const ROUNDING: Tolerance = Tolerance::Relative(1e-5);

/// A program with inputs, and what the interpreter makes of them.
pub struct Case {
    module: Module,
    program: Program,
    pub sizes: Sizes,
    pub inputs: Vec<Tensor>,
    expected: Vec<Tensor>,
}

impl Case {
    /// Half of the integers are the least or the greatest of their type, where instructions saturate or wrap.
    pub fn new(source: &str, entry: &str, sizes: &[i64]) -> Self {
        let module = Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"));
        let program = module.program(Some(entry)).unwrap_or_else(|error| panic!("{error}"));
        let sizes: Sizes = program.sizes.iter().cloned().zip(sizes.iter().copied()).collect();
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut inputs = rise::random::inputs(&program, &sizes, &mut rng).unwrap();
        for input in inputs.iter_mut().filter(|input| input.element().is_integer()) {
            let (least, greatest) = input.element().range();
            for position in 0..input.len() {
                let choices = [least, greatest, rng.random_range(least..=greatest), rng.random_range(0..100)];
                input.set(position, Scalar::from_integer(input.element(), choices[rng.random_range(0..4)]));
            }
        }
        Self { expected: program.interpret(&sizes, &inputs).unwrap(), module, program, sizes, inputs }
    }

    pub fn compile(&self, strategy: &str, options: Options) -> Compilation {
        let compile =
            || Compilation::new(&self.program, &Strategy::resolve(strategy, &self.module)?, options);
        compile().unwrap_or_else(|error| panic!("`{}` under {strategy}: {error}", self.program.name))
    }

    /// Options with every size fixed.
    pub fn fixed(&self, target: &str) -> Options {
        Options::default().with_sizes(self.sizes.clone()).with_target(Target::named(target).unwrap())
    }

    #[track_caller]
    pub fn check(&self, what: &str, found: Result<Vec<Tensor>, impl std::fmt::Display>) {
        let found = found.map_err(|error| error.to_string());
        if let Err(fault) = found.and_then(|found| rise::compare(&self.expected, &found, ROUNDING)) {
            panic!("`{}` at {:?}, {what}: {fault}", self.program.name, self.sizes);
        }
    }

    /// Checks the rewritten program as it is, once printed and parsed again, and as DPIA.
    pub fn check_interpreters(&self, compilation: &Compilation) {
        let (rewritten, Self { sizes, inputs, .. }) = (compilation.program(), self);
        self.check("rewritten", rewritten.interpret(sizes, inputs));
        self.check("as DPIA", compilation.procedure().unwrap().interpret(sizes, inputs));
        let parsed =
            Module::from_source("printed.rise", &rewritten.to_string()).and_then(|all| all.program(None));
        let parsed = parsed.unwrap_or_else(|error| panic!("{error}"));
        let values = rewritten.sizes.iter().map(|size| sizes[size]);
        self.check("printed", parsed.interpret(&parsed.sizes.iter().cloned().zip(values).collect(), inputs));
    }

    pub fn check_natively(&self, compilation: &Compilation) {
        self.check("as native code", compilation.load().unwrap().call(&self.sizes, &self.inputs));
    }
}

pub fn text(compilation: &Compilation, kind: Emit) -> String {
    String::from_utf8(compilation.emit(kind, "kernel").unwrap()).unwrap()
}

#[test]
fn the_rule_keeps_the_result_with_every_tail() {
    let bytes = BYTES.iter().flat_map(|entry| [(*entry, "i8"), (entry, "i16")]);
    for (entry, kind) in bytes.chain(WIDER.map(|entry| (entry, "i16"))).chain([("bfloats", "bf16")]) {
        let cases = [[3, 0, 2], [0, 4, 2], [2, 1, 3], [3, 6, 2], [2, 7, 3], [4, 8, 5]];
        let cases = cases.map(|sizes| Case::new(PROGRAMS, entry, &sizes));
        for case in &cases {
            case.check_interpreters(&case.compile(&format!("tensorize(k, {kind})"), Options::default()));
        }
        // Scalar code, so each dot product is emitted as its definition.
        cases[4].check_natively(&cases[4].compile(&format!("tensorize(k, {kind})"), Options::default()));
    }
}

#[test]
fn auto_uses_the_instructions_of_this_machine() {
    for entry in BYTES.into_iter().chain(WIDER) {
        let case = Case::new(PROGRAMS, entry, &[13, 71, 19]);
        let compilation =
            case.compile("auto", if entry == "signed" { Options::default() } else { case.fixed("cpu") });
        assert_eq!(
            compilation.strategy().unwrap().contains("tensorize(k)"),
            cfg!(target_arch = "x86_64"),
            "{entry}"
        );
        case.check_natively(&compilation);
    }
}

#[test]
fn a_convolution_packs_its_image_once_and_not_once_for_each_tap() {
    let case = Case::new(PROGRAMS, "convolution", &[9, 8, 4]);
    let dpia = text(&case.compile("tensorize(k, i8)", case.fixed("cpu")), Emit::Dpia);
    assert!(dpia.contains("new k.left: Array[11, 2, u32]"), "{dpia}");
}

#[test]
fn an_operand_is_not_stored_if_that_would_dwarf_the_input() {
    let source =
        "def main{m, k}(a: Array[m, k, i8]) = generate(m, fun(i => generate(m, fun(j => a |> map(fun(other =>
        dot(map(cast(i32), a[clampIdx(m, #(i * j))]), map(cast(i32), other))))))))";
    let outcome = Sandbox::with(source).risec("build p.rise --strategy tensorize(k,i16) --emit loops");
    assert_eq!(outcome.succeeds().matches("let k.").count(), 1, "{}", outcome.stdout);
}

#[test]
fn each_instruction_is_chosen_and_computes_its_definition() {
    for (target, entry, instruction) in [
        ("x86-64", "signed", "pmaddwd"),
        ("haswell", "signed", "vpmaddwd"),
        ("skylake-avx512", "unsigned", "vpmaddwd"),
        ("alderlake", "signed", "vpdpbusd"),
        ("alderlake", "rowByRow", "vpdpwssd"),
        ("cascadelake", "zeroPoints", "vpdpbusd"),
        ("cascadelake", "convolution", "vpdpbusd"),
        ("cooperlake", "bfloats", "vdpbf16ps"),
    ] {
        let case = Case::new(PROGRAMS, entry, &[13, 71, 35]);
        let options = case.fixed(target);
        let (runs_here, compilation) = (options.target.runs_here(), case.compile("auto", options));
        let assembly = text(&compilation, Emit::Assembly);
        // LLVM may part `vpdpwssd` into a product and a sum, to shorten a chain.
        assert!(
            assembly.replace("vpmaddwd", "vpmaddwd vpdpwssd").contains(instruction),
            "{entry} on {target}"
        );
        case.check(
            "by the instruction's definition",
            Ok::<_, String>(run_by_definition(&case, &compilation)),
        );
        if runs_here {
            case.check_natively(&compilation);
        } else {
            // Not `eprintln`, which the harness would hide.
            writeln!(
                std::io::stderr(),
                "note: this CPU cannot run {instruction} for {target}; its definition ran"
            )
            .unwrap();
        }
    }
}

#[test]
fn strict_floats_are_never_given_to_the_instruction() {
    let case = Case::new(PROGRAMS, "bfloats", &[13, 71, 35]);
    let strict = case.fixed("cooperlake").with_floats(FloatMode::Strict);
    assert!(!text(&case.compile("auto", strict), Emit::Assembly).contains("vdpbf16ps"));

    let by_hand = "def main(a: Array[16, u32]) = a |> mapVec(fun(x => 1.0 + dotBF16(x, x)))";
    let build =
        |flag| Sandbox::with(by_hand).risec(&format!("build p.rise --target cooperlake --emit asm {flag}"));
    assert!(build("").succeeds().contains("vdpbf16ps"));
    assert!(!build("--strict-float").succeeds().contains("vdpbf16ps"));
}

#[test]
fn a_refusal_gives_its_reason() {
    let refuses = |ty: &str, step: &str, options: &str, reason: &str| {
        let source = format!(
            "def main{{k}}(a: Array[k, {ty}], b: Array[k, {ty}]) = sum(zipWith(fun(x, y => {step}), a, b))"
        );
        Sandbox::with(&source)
            .risec(&format!("build p.rise --emit loops --strategy {options}"))
            .fails(reason);
    };
    let (wide, float) = ("cast(i32, x) * cast(i32, y)", "cast(f32, x) * cast(f32, y)");
    refuses("i16", wide, "tensorize(k,i8)", "sum products of 8-bit integers into 32 bits, and `k` does not");
    refuses("i8", "cast(i64, x) * cast(i64, y)", "tensorize(k,i16)", "into 32 bits, and `k` does not");
    // The product wraps before it is widened.
    refuses("i8", "cast(i32, x * y)", "tensorize(k,i8)", "is not a product of two elements");
    refuses("i8", "cast(i32, x) + cast(i32, y)", "tensorize(k,i8)", "is not a product of two elements");
    refuses("i8", wide, "split(k,8);tensorize(k.i,i8)", "under a condition");
    refuses(
        "i8",
        wide,
        "tensorize(k) --target aarch64-linux-gnu",
        "the target has no dot-product instruction",
    );
    refuses("f16", float, "tensorize(k,bf16)", "`bf16` into `f32`, and `k` does not");
    refuses("bf16", float, "tensorize(k,bf16) --strict-float", "which `--strict-float` forbids");
}

/// Runs the code for another processor on this one, with a function in place of each of its intrinsics.
fn run_by_definition(case: &Case, compilation: &Compilation) -> Vec<Tensor> {
    let (mut lines, mut functions) = (Vec::new(), BTreeSet::new());
    for line in text(compilation, Emit::Mlir).lines() {
        let Some((result, call)) = line.split_once("llvm.call_intrinsic \"") else {
            lines.push(line.to_string());
            continue;
        };
        let (name, rest) = call.split_once('"').unwrap();
        lines.push(format!("{result}func.call @by.{name}{rest}"));
        functions.insert(definition(name, rest));
    }
    assert!(!functions.is_empty());
    let first = lines.iter().position(|line| line.starts_with("module")).unwrap() + 1;
    lines.splice(first..first, functions);
    let context = mlir_bridge::context();
    let module = melior::ir::Module::parse(&context, &lines.join("\n")).expect("the definitions are valid");
    let kernel = Compiled::new(module, &Target::host()).unwrap().load("kernel").unwrap();
    let zeros = |like: &Tensor| Tensor::zeros(like.element(), like.shape().to_vec()).unwrap();
    let mut buffers: Vec<Tensor> =
        case.inputs.iter().cloned().chain(case.expected.iter().map(zeros)).collect();
    let slots: Vec<_> = buffers.iter_mut().map(|buffer| buffer.bytes_mut().as_mut_ptr().cast()).collect();
    // SAFETY: with its sizes fixed, the kernel takes just these arrays.
    assert_eq!(unsafe { kernel.call(&slots) }, 0);
    buffers.split_off(case.inputs.len())
}

/// Each of the instructions widens the numbers in its last two operands, multiplies them, and adds
/// neighbouring products: to its first operand, if it has three.
fn definition(name: &str, call: &str) -> String {
    let (params, result) = call.split_once(" : (").unwrap().1.split_once(") -> ").unwrap();
    let params: Vec<&str> = params.split(", ").collect();
    let length = |ty: &str| ty["vector<".len()..].split_once('x').unwrap().0.parse::<usize>().unwrap();
    let (narrow, lanes) = (params[1], length(result));
    let (count, element, kind) = match () {
        () if name.contains("dpbf16ps") => (2, "f32", ["f"; 3]),
        () if name.contains("vpdpbusd") => (4, "i32", ["ui", "si", "i"]),
        () => (2, "i32", ["si", "si", "i"]),
    };
    let ([left, right, of], wide) = (kind, format!("vector<{}x{element}>", count * lanes));
    let (sum, start) = match params.len() {
        3 => (format!("%s0: {result}, "), String::new()),
        _ => (String::new(), format!("%s0 = arith.constant dense<0> : {result}")),
    };
    let add = |at: usize| {
        let places: Vec<usize> = (0..lanes).map(|lane| lane * count + at).collect();
        format!(
            "%p{at} = vector.shuffle %p, %p {places:?} : {wide}, {wide}
             %s{} = arith.add{of} %s{at}, %p{at} : {result}\n",
            at + 1
        )
    };
    format!(
        "func.func private @by.{name}({sum}%a: {narrow}, %b: {narrow}) -> {result} {{
           {start}
           %x = arith.ext{left} %a : {narrow} to {wide}
           %y = arith.ext{right} %b : {narrow} to {wide}
           %p = arith.mul{of} %x, %y : {wide}
           {}
           return %s{count} : {result}
         }}",
        (0..count).map(add).collect::<String>()
    )
}
