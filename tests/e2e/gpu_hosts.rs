//! The commands on Vulkan and on the mock of CUDA's driver, and each scalar operation in their kernels.

use rise::ScalarType::{self, *};
use rise::{Op, Scalar, Tensor};
use risec::data::npy;

use crate::devices::mock_driver;
use crate::sandbox::{MATMUL, Sandbox};

const TYPES: [ScalarType; 12] = [I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64];

#[test]
fn run_bench_and_tune_work_on_both() {
    let sandbox = Sandbox::with(MATMUL);
    let options = "p.rise --size m=9 --size k=5 --size n=7 --strategy 'gpuTile(row, oneOf(4, 4))'";
    mock_driver(
        &sandbox,
        sandbox.shell(&format!("$RISEC build {options} --target cuda --emit llvm")).succeeds(),
    );
    for target in ["vulkan", "cuda"] {
        let risec = |command: &str| {
            sandbox.shell(&format!("LD_LIBRARY_PATH=. $RISEC {command} {options} --target {target}"))
        };
        risec("run --random --verify").succeeds();
        let report: serde_json::Value = serde_json::from_str(risec("bench --json").succeeds()).unwrap();
        assert!(
            report["target"] == target
                && report["device"].is_string()
                && report["best_seconds"].as_f64() > Some(0.0)
        );
        assert!(risec("tune --trials 2").succeeds().contains("gpuTile(row, 4)"));
        risec("bench --threads 2").fails_briefly("--threads is for CPUs");
    }
}

#[test]
fn each_target_has_its_own_kinds_of_output() {
    let sandbox = Sandbox::with(MATMUL);
    for arguments in ["-o k.ptx", "-o k.spv", "--target cuda -o libk.so"] {
        sandbox.risec(&format!("build p.rise --strategy parallel(row) {arguments}")).prints(&[]);
    }
    assert_eq!(sandbox.files(), ["k.json", "k.ptx", "k.spv", "libk.h", "libk.so", "p.rise"]);
    let caller = "#include \"libk.h\"\nint main(void) { return matmul_device(0, 0, 0, -1, 0, 0, 0) != 1; }";
    sandbox.write("caller.c", caller);
    sandbox.shell("cc -Wall -Werror caller.c ./libk.so -o caller; ./caller").prints(&[]);
    sandbox.risec("build p.rise --target vulkan -o k.so").fails_briefly("only as mlir or spirv");
    sandbox.risec("build p.rise --target cpu --emit ptx").fails_briefly("ptx is for cuda");
}

#[test]
fn every_operation_agrees_with_the_interpreter_at_the_edges() {
    for ty in TYPES {
        let sandbox = Sandbox::with(&every_operation(ty));
        let values = edges(ty);
        for (name, stride) in [("xs.npy", 1), ("ys.npy", values.len())] {
            // A `.npy` file cannot hold `bf16`.
            let stored = if ty == BF16 { F32 } else { ty };
            let mut tensor = Tensor::zeros(stored, vec![values.len().pow(2)]).unwrap();
            (0..tensor.len()).for_each(|at| tensor.set(at, values[at / stride % values.len()].cast(stored)));
            sandbox.write(name, npy::encode(&tensor).unwrap());
        }
        let options =
            format!("p.rise --strict-float --size n={} --strategy 'parallel(at)'", values.len().pow(2));
        sandbox
            .shell(&format!("$RISEC build {options} -o k.spv; spirv-val --target-env vulkan1.2 k.spv"))
            .prints(&[]);
        mock_driver(
            &sandbox,
            sandbox.shell(&format!("$RISEC build {options} --target cuda --emit llvm")).succeeds(),
        );
        for target in ["vulkan", "cuda"] {
            let run = format!(
                "LD_LIBRARY_PATH=. $RISEC run {options} --target {target} --input xs.npy --input ys.npy"
            );
            sandbox.shell(&format!("{run} --verify >/dev/null || (echo {ty}; false)")).succeeds();
        }
    }
}

/// The exact operations come first. The others are weighed against one, since the tolerance goes by the largest.
fn every_operation(ty: ScalarType) -> String {
    use Op::*;
    let call = |op: Op| match op.symbol() {
        Some(symbol) if op.arity() == 2 => format!("(x {symbol} y)"),
        Some(symbol) => format!("({symbol}x)"),
        None => format!("{}({})", op.name(), ["x", "x, y"][op.arity() - 1]),
    };
    let ops = Op::PLAIN.into_iter().filter(|op| *op != Not && op.result_type(ty).is_some());
    let (functions, exact): (Vec<Op>, Vec<Op>) =
        ops.partition(|op| matches!(op, Exp | Log | Pow | Tanh | Erf | Sin | Cos));
    let bits = format!("u{}", 8 * ty.bytes());
    let as_bits = |value: String, ty: ScalarType| {
        format!("(let v = {value} in if v != v then 1 else cast(u64, bitcast(u{}, v)))", 8 * ty.bytes())
    };
    let results = exact.into_iter().map(|op| {
        if op.is_comparison() { format!("cast(u64, {})", call(op)) } else { as_bits(call(op), ty) }
    });
    let casts = TYPES.map(|to| as_bits(format!("cast({to}, x)"), to));
    let exact: Vec<String> = results.chain(casts).chain([format!("cast(u64, bitcast({bits}, y))")]).collect();
    let near = functions
        .into_iter()
        .filter(|_| ty.bytes() > 2)
        .map(|op| format!("max(min({}, 4.0), -4.0)", call(op)));
    let near: Vec<String> =
        near.chain(["cast(f32, x == y)".to_owned()]).map(|value| format!("cast(f32, {value})")).collect();
    format!(
        "def main{{n}}(xs: Array[n, {ty}], ys: Array[n, {ty}]) =
           generate(n, fun(at => let x = xs[at] in let y = ys[at] in ([{}], [{}])))",
        exact.join(", "),
        near.join(", ")
    )
}

/// Vulkan may flush a subnormal `f32` or `f64`, so none arises from these.
fn edges(ty: ScalarType) -> Vec<Scalar> {
    if ty.is_float() {
        let magnitudes =
            [0.0, 3e-6, 0.5, 1.0, 1.00146484375, 2.5, 7.0, 300.7, 65519.0, 65520.0, 5e9, f64::INFINITY];
        let values = magnitudes.into_iter().flat_map(|x| [x, -x]).chain([f64::NAN]);
        return values.map(|x| Scalar::from_float(ty, x)).collect();
    }
    let (least, greatest) = ty.range();
    [least, least + 1, -7, -1, 0, 1, 3, 37, 100, greatest].map(|x| Scalar::from_integer(ty, x)).into()
}
