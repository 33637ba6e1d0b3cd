//! `inout` parameters, on the command line and from C.

use crate::sandbox::Sandbox;

const STEP: &str =
    "def step{n}(inout twice: Array[n, i32], inout xs: Array[n, i32], ys: Array[n, i32], inout calls: i32) =
    (sum(xs), zipWith(add, ys, ys), zipWith(add, reverse(xs), ys), calls + 1)";

#[test]
fn what_is_not_given_starts_as_zeros() {
    let sandbox = Sandbox::with(STEP);
    sandbox.risec("run p.rise --input ys=[1,2]").prints(&["0", "[2, 4]", "[1, 2]", "1"]);
    sandbox
        .risec("run p.rise --input [10,20] --input [1,2] --input 7")
        .prints(&["30", "[2, 4]", "[21, 12]", "8"]);
    sandbox.risec("run p.rise --input xs=[1,2]").fails("input `ys`, of type Array[n, i32], is missing");
}

#[test]
fn a_tuple_counts_as_a_value_for_each_component() {
    let sandbox = Sandbox::with("def f(inout y: i32, p: Tuple[i32, i32]) = y + fst(p) * snd(p)");
    sandbox.risec("run p.rise --interpret --input 10 --input (2,3)").prints(&["16"]);
    sandbox.risec("run p.rise --interpret --input (2,3)").prints(&["6"]);
}

#[test]
fn what_is_updated_in_place_needs_no_path() {
    let sandbox = Sandbox::with(STEP);
    let outcome =
        sandbox.risec("run p.rise --interpret --input [10,20] --input [1,2] --input 7 -o a.npy -o b.npy");
    outcome.succeeds();
    assert!(outcome.stderr.contains("the new value of `xs`, `calls`"), "{}", outcome.stderr);
    assert_eq!(["a.npy", "b.npy"].map(|name| sandbox.npy(name)), ["i32 30", "i32 [2, 4]"]);
}

#[test]
fn c_passes_one_pointer() {
    let sandbox = Sandbox::with(STEP);
    sandbox.risec("build p.rise --strategy naive --symbol once -o p.o").prints(&[]);
    let declaration =
        "once(int32_t *xs, const int32_t *ys, int32_t *calls, int32_t *out, int32_t *twice, int64_t n)";
    assert!(sandbox.text("p.h").contains(declaration), "{}", sandbox.text("p.h"));
    let caller = r#"#include "p.h"
        int main(void) {
            int32_t xs[] = {10, 20}, ys[] = {1, 2}, calls = 7, sum, twice[2];
            return once(xs, ys, &calls, &sum, twice, 2) || xs[0] != 21 || xs[1] != 12 || calls != 8
                || sum != 30 || twice[1] != 4;
        }"#;
    sandbox.write("caller.c", caller);
    sandbox.shell("cc caller.c p.o -o caller; ./caller").prints(&[]);
}

#[test]
fn schedules_are_right_with_the_memory_shared() {
    let programs = [
        "def f{n}(inout c: Array[n, n, f32], a: Array[n, n, f32]) =
            generate(n, fun(i => generate(n, fun(j => 2.0 * c[i][j] + dot(a[i], transpose(a)[j])))))",
        "def f{n}(inout c: Array[n, n, f32]) = c |> map(fun(row => transpose(c) |> map(dot(row))))",
        "def f{n}(inout c: Array[n, n, f32]) = c |> padClamp2d(1, 1) |> slide2d(3, 1) |> map2d(join >> sum)",
        "def f{n}(inout c: Array[n, n, f32]) = c |> map2d(fun(x => x + 1.0))",
    ];
    for program in programs {
        Sandbox::with(program).risec("run p.rise --size n=37 --random --verify").succeeds();
    }
}

#[test]
fn each_timed_call_starts_from_the_given_value() {
    // From any value but zero, the loop would run for seconds.
    let sandbox = Sandbox::with(
        "def f(inout x: f64) = (x * 1e9, 1.0f64) |> while(fun((k, y) => k > 0.0), fun((k, y) => (k - 1.0, sqrt(y)))) |> snd",
    );
    let report = sandbox.risec("bench p.rise --strategy naive --input 0 --json");
    let report: serde_json::Value = serde_json::from_str(report.succeeds()).unwrap();
    assert!(report["calls"].as_u64().unwrap() > 1000, "{report}");
}
