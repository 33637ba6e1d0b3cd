//! An `inout` parameter is copied only if its old value is needed after it is overwritten.

use dpia::flat::Storage;
use rise::FloatMode;

use crate::support::translated;

const SWEEP: &str = "reduceSeq(fun(v, i => update(v, [i], v[i] + v[clampIdx(n, cast(i64, i) - 1)])))";

/// How many arrays the kernel allocates. The interpreter has checked it with the memory shared.
fn temporaries(params: &str, body: &str, strategy: &str) -> usize {
    let source =
        format!("def sweep{{n}}(xs: Array[n, i32]) = {SWEEP}(xs, iota(n))\ndef main{{n}}({params}) = {body}");
    let kernel = translated(&source, strategy).flatten(FloatMode::Strict).unwrap();
    kernel.buffers.iter().filter(|buffer| matches!(buffer.storage, Storage::Heap { .. })).count()
}

#[test]
fn updates_and_elementwise_nests_work_in_place() {
    let one = |body, strategy| temporaries("inout a: Array[n, i32], b: Array[n, i32]", body, strategy);
    assert_eq!(one("sweep(sweep(a))", "naive"), 0);
    assert_eq!(one("(sum(a), sweep(a))", "naive"), 0);
    assert_eq!(one("a", "naive"), 0);
    for strategy in ["naive", "split(n, 3)", "vectorize(n, 4)", "auto"] {
        assert_eq!(one("zipWith(add, a, b)", strategy), 0, "{strategy}");
    }
    let both = "inout a: Array[n, i32], inout b: Array[n, i32]";
    assert_eq!(temporaries(both, "let c = sweep(a) in (c, sweep(zipWith(add, b, c)))", "naive"), 0);
}

#[test]
fn an_old_value_that_is_read_late_is_saved() {
    assert_eq!(temporaries("inout a: Array[n, i32]", "reverse(a)", "naive"), 1);
    assert_eq!(temporaries("inout a: Array[n, n, i32]", "transpose(a)", "naive"), 1);
    assert_eq!(
        temporaries("inout a: Array[n, i32]", "a |> padClamp(1, 1) |> slide(3, 1) |> map(sum)", "naive"),
        1
    );
    assert_eq!(temporaries("inout a: Array[n, i32], inout b: Array[n, i32]", "(b, a)", "naive"), 1);
}

#[test]
fn the_buffers_are_in_the_order_of_the_c_abi() {
    let source = "def main{n}(inout z: Array[n, i32], inout k: i32, xs: Array[n, i32]) = (k, xs, k + 1)";
    let kernel = translated(source, "naive").flatten(FloatMode::Strict).unwrap();
    let storage: Vec<_> = kernel.buffers.iter().map(|buffer| buffer.storage.clone()).collect();
    let input = Storage::Input { by_value: false, bound: None };
    assert_eq!(storage, [Storage::InOut, input, Storage::Output, Storage::Output]);
}
