//! `risec run`: inputs, sizes and outputs.

use rise::ScalarType::{F32, F64, I32, I64};

use crate::sandbox::{MATMUL, Sandbox};

#[test]
fn inputs_bind_by_name_and_then_in_order() {
    let sandbox = Sandbox::with("def f(a: i32, b: i32, c: i32) = a * 100 + b * 10 + c");
    sandbox.risec("run p.rise --input 1 --input 2 --input -3").prints(&["117"]);
    sandbox.risec("run p.rise --input 1 --input 2 --input a=-3").prints(&["-288"]);
    sandbox.risec("run p.rise --input 1 --input 2").fails("input `c`, of type i32, is missing");
    sandbox.risec("run p.rise --input 1 --input 2 --input 3 --input 4").fails("too many inputs");
    sandbox.risec("run p.rise --input a=1 --input a=2").fails("input `a` is given twice");
}

#[test]
fn the_entry_is_main_or_else_the_last_definition() {
    let sandbox = Sandbox::with("def one(x: i32) = x + 1\ndef two(x: i32) = x + 2");
    sandbox.risec("run p.rise --input 0").prints(&["2"]);
    sandbox.risec("run p.rise --input 0 --entry one").prints(&["1"]);
    sandbox.risec("run p.rise --input 0 --entry onr").fails("`one`");
    sandbox.write("p.rise", "def main(x: i32) = x\ndef two(x: i32) = x + 2");
    sandbox.risec("run p.rise --input 0").prints(&["0"]);
}

#[test]
fn scalars_of_every_kind_pass_by_value() {
    let sandbox = Sandbox::with(
        "def f(a: bool, b: i8, c: u64, d: f16, e: bf16, g: f32, h: f64, i: Idx[3]) = (a, b, c, d, e, g, h, i)",
    );
    let values = ["true", "-128", "18446744073709551615", "1.5", "-inf", "nan", "0.1", "2"];
    let inputs = values.map(|value| format!("--input {value}")).join(" ");
    sandbox.risec(&format!("run p.rise {inputs}")).prints(&values);
    sandbox.risec(&format!("run p.rise --interpret {inputs}")).prints(&values);
    sandbox.risec("run p.rise --random --input i=3").fails_briefly("3 is out of range for Idx[3]");
    sandbox.risec("run p.rise --random --input b=128").fails_briefly("128 does not fit in i8");
}

#[test]
fn tuples_are_flattened_in_and_out() {
    let sandbox = Sandbox::with("def f{n}(p: Tuple[i32, Array[n, Tuple[i32, bool]]]) = (snd(p), fst(p))");
    for inputs in [
        "--input 7 --input [1,2] --input [true,false]",
        "--input p=7 --input p=[1,2] --input p=[true,false]",
        "--input p.2=[true,false] --input 7 --input [1,2]",
        "--input (7,[(1,true),(2,false)])",
    ] {
        sandbox.risec(&format!("run p.rise {inputs}")).prints(&["[1, 2]", "[true, false]", "7"]);
    }
    let run = "run p.rise --input p=(7,[(1,true)]) --output a.npy --output b.npy";
    sandbox.risec(run).fails_briefly("takes 3 --output, not 2");
    sandbox.risec(&format!("{run} --output c.npy")).prints(&[]);
    assert_eq!(
        ["a.npy", "b.npy", "c.npy"].map(|name| sandbox.npy(name)),
        ["i32 [1]", "bool [true]", "i32 7"]
    );
}

#[test]
fn sizes_are_solved_from_shapes() {
    let sandbox = Sandbox::with(
        "def f{m, n}(flat: Array[n * m, i32], odd: Array[2 * n + 1, i32]) = (cast(i32, m), cast(i32, n))",
    );
    let run = |arguments: &str| sandbox.risec(&format!("run p.rise --interpret {arguments}"));
    run("--input [0,0,0,0,0,0] --input [0,0,0,0,0]").prints(&["3", "2"]);
    run("--input [] --input [0] --size m=5").prints(&["5", "0"]);
    run("--input [] --input [0]").fails("no input determines the size m");
    run("--input [0] --input [0,0]").fails_briefly("which is that for no size n");
    run("--input [] --input [0,0,0] --size n=0").fails_briefly("n = 0 as given");
    run("--random --size N=1").fails("did you mean `n`?");
    run("--random --size n=1 --size n=2").fails_briefly("both 1 and 2");
    run("--random --size n=-1").fails_briefly("cannot be negative");
    run("--input flta=[]").fails("did you mean `flat`?");
    run("--input n=3").fails("use --size");
}

#[test]
fn shapes_must_agree() {
    let sandbox = Sandbox::with(MATMUL);
    sandbox.risec("run p.rise --input [[1,2]] --input [[3],[4]]").prints(&["[[11.0]]"]);
    sandbox.risec("run p.rise --input [[1,2]] --input [[3]]").fails_briefly("k = 2 from input `a`");
    sandbox.risec("run p.rise --input [1,2] --input [[3]]").fails_briefly("expected Array[m, k, f32]");
    sandbox.risec("run p.rise --input [[1,2],[3]] --input [[3]]").fails_briefly("ragged");
}

#[test]
fn an_empty_literal_leaves_inner_sizes_open() {
    let sandbox = Sandbox::with(MATMUL);
    sandbox.risec("run p.rise --input [] --input [[3],[4]]").prints(&["[]"]);
    sandbox.risec("run p.rise --input [[]] --input []").fails("no input determines the size n");
    sandbox.risec("run p.rise --input [[]] --input [] --size n=2").prints(&["[[0.0, 0.0]]"]);
}

#[test]
fn size_conditions_are_explained() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, i32]) = xs |> split(2) |> map(sum)");
    sandbox.risec("run p.rise --input [1,2,3,4]").prints(&["[3, 7]"]);
    sandbox.risec("run p.rise --input [1,2,3]").fails("split");
    sandbox.risec("run p.rise --input [1,2,3]").fails("for n = 3; `take` whole rows first");
    sandbox.risec("build p.rise --size n=3 -o f.so").fails("n = 3");
}

#[test]
fn npy_files_are_converted_where_every_value_fits() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f32]) = xs\ndef g{n}(xs: Array[n, bf16]) = xs");
    sandbox.write_npy("exact.npy", I64, "[1, -2]");
    sandbox.risec("run p.rise --entry f --input exact.npy").prints(&["[1.0, -2.0]"]);
    sandbox.write_npy("large.npy", I32, "[1, 16777217]");
    sandbox
        .risec("run p.rise --entry f --input large.npy")
        .fails_briefly("16777217 at [1] does not fit in f32");

    sandbox.write_npy("a=b.npy", F64, "[0.1]");
    let outcome = sandbox.risec("run p.rise --entry f --input a=b.npy");
    assert_eq!(outcome.succeeds(), "[0.1]\n");
    assert_eq!(outcome.stderr, "warning: input `xs`: a=b.npy: f64 values are rounded to f32\n");

    sandbox.write_npy("in.npy", F32, "[1.5]");
    sandbox.risec("run p.rise --entry g --input xs=in.npy --output out.npy").prints(&[]);
    assert_eq!(sandbox.npy("out.npy"), "f32 [1.5]");
}

#[test]
fn unreadable_inputs_get_one_line() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f32]) = xs");
    sandbox.write_npy("whole.npy", F32, "[1, 2]");
    sandbox.write("cut.npy", sandbox.read("whole.npy").split_last().unwrap().1);
    sandbox.write("many.npz", b"PK\x03\x04");
    sandbox.write("empty.npy", "");
    for (value, message) in [
        ("cut.npy", "truncated"),
        ("many.npz", ".npz archive"),
        ("empty.npy", "is empty"),
        ("absent.npy", "absent.npy: cannot read"),
        ("p.rise", "neither a .npy file nor a PNG"),
        ("tru", "neither a literal nor a file"),
    ] {
        sandbox.risec(&format!("run p.rise --input {value}")).fails_briefly(message);
    }
}

#[test]
fn images_go_out_and_come_in() {
    let sandbox = Sandbox::with(
        "def planar{h, w}(image: Array[3, h, w, f32]) = image
         def pixels{h, w, c}(image: Array[h, w, c, u8]) = image",
    );
    sandbox
        .risec("run p.rise --entry planar --input [[[0,1]],[[0.2,2]],[[-1,0.4]]] --output a.png")
        .prints(&[]);
    assert!(sandbox.read("a.png").starts_with(b"\x89PNG"));
    sandbox.risec("run p.rise --input a.png").prints(&["[[[0, 51, 0], [255, 255, 102]]]"]);
    let planes = "[[[0.0, 1.0]], [[0.2, 1.0]], [[0.0, 0.4]]]";
    sandbox.risec("run p.rise --entry planar --input a.png").prints(&[planes]);
}

#[test]
fn random_inputs_follow_the_seed() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f32], ys: Array[n, f32]) = (xs, ys)");
    let run =
        |seed| sandbox.risec(&format!("run p.rise --interpret --random --input ys=[1,2] --seed {seed}"));
    assert_eq!(run(1).succeeds(), run(1).succeeds());
    assert_ne!(run(1).succeeds(), run(2).succeeds());
    assert!(run(1).succeeds().ends_with("\n[1.0, 2.0]\n"));
}

#[test]
fn verify_reports_in_one_line() {
    let sandbox = Sandbox::with(MATMUL);
    let outcome =
        sandbox.risec("run p.rise --verify --random --strict-float --size m=5 --size k=37 --size n=19");
    assert_eq!(outcome.succeeds(), "");
    assert_eq!(outcome.stderr, "verified: native code agrees with the interpreter exactly\n");
    assert_eq!(sandbox.risec("run p.rise --verify --input [[2]] --input [[3]]").succeeds(), "[[6.0]]\n");
}

#[test]
fn verify_notices_a_difference() {
    // The sum is 2, and so it is in the written order. By lanes it is 0.
    let sandbox = Sandbox::with("def total{n}(xs: Array[n, f32]) = sum(xs)");
    let run = "run p.rise --verify --input [1e8,-1e8,1,1] --output out.npy --strategy try(vectorize(n,2))";
    sandbox.risec(run).fails_briefly("differs from the interpreter: output 0: expected 2.0, found 0.0");
    assert_eq!(sandbox.files(), ["p.rise"]);
    sandbox.risec(&format!("{run} --strict-float")).succeeds();
}

#[test]
fn verify_takes_a_result_that_is_more_accurate_than_the_written_order() {
    let sandbox = Sandbox::with("def norm{n}(xs: Array[n, f32]) = dot(xs, xs)");
    let outcome = sandbox.risec("run p.rise --verify --random --size n=1000000");
    outcome.succeeds();
    assert!(outcome.stderr.contains("agrees with the interpreter in f64"), "{}", outcome.stderr);
}

#[test]
fn a_quotient_by_a_root_keeps_zeros_infinities_and_subnormals() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f32]) = xs |> map(fun(x => 1.0 / sqrt(x)))");
    for strategy in ["naive", "auto"] {
        let run = format!("run p.rise --strategy {strategy} --input [0,-0.0,inf,4,1e-40]");
        sandbox.risec(&run).prints(&["[inf, -inf, 0.0, 0.5, 1.0000027e20]"]);
    }
}

#[test]
fn a_small_f16_divisor_does_not_overflow() {
    let sandbox = Sandbox::with("def f{n}(xs: Array[n, f16], y: f16) = xs |> map(fun(x => x / y))");
    sandbox
        .risec("run p.rise --strategy naive --input [0,1e-5,2e-5] --input 1e-5")
        .prints(&["[0.0, 1.0, 2.0]"]);
}

#[test]
fn only_a_shared_library_needs_a_toolchain() {
    let sandbox = Sandbox::with(MATMUL);
    let run = "PATH=/nowhere $RISEC run p.rise --input [[2]] --input [[3]]";
    sandbox.shell(&format!("{run} --interpret")).prints(&["[[6.0]]"]);
    sandbox.shell(&format!("{run} --interpret --strategy naive")).prints(&["[[6.0]]"]);
    sandbox.shell(run).prints(&["[[6.0]]"]);
    sandbox.shell("PATH=/nowhere $RISEC build p.rise -o libp.so").fails_briefly("install a C compiler");
}
