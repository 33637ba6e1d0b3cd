//! A sliding window computes each row once.

use rise::Op;

use crate::support::{Counts, translated};

/// Only `first` shifts left and only `second` shifts right, once for each element.
const CHAIN: &str = "def main{n}(xs: Array[n + 4, i32]) =
    let first = xs |> map(fun(x => shl(x, 2))) in
    let second = first |> slide(3, 1) |> map(fun(x => shr(x[0] - x[2], 1))) in
    second |> slide(3, 1) |> map(fun(x => x[0] * x[1] - x[2]))";

fn elements(source: &str, strategy: &str) -> [usize; 2] {
    let counts = Counts::of(&translated(source, strategy), 12);
    [Op::Shl, Op::Shr].map(|op| counts.count(op))
}

#[test]
fn a_window_computes_no_more_than_the_whole_stage() {
    assert_eq!(elements(CHAIN, "naive"), [16, 14]);
    assert_eq!(elements(CHAIN, "computeAt(second, x)"), [16, 3 * 12]);
    for slide in ["circularBuffer", "rotateValues"] {
        assert_eq!(elements(CHAIN, &format!("{slide}(second, x)")), [16, 14]);
        assert_eq!(elements(CHAIN, &format!("{slide}(second, x) ; {slide}(first, x)")), [16, 14]);
    }
}

#[test]
fn a_window_is_kept_from_one_sequential_tile_to_the_next() {
    assert_eq!(elements(CHAIN, "split(x, 4) ; circularBuffer(second, x.i)"), [16, 14]);
    assert_eq!(elements(CHAIN, "split(x, 4) ; circularBuffer(second, x.o)"), [16, 14]);
}

#[test]
fn each_parallel_tile_fills_its_own_window() {
    assert_eq!(elements(CHAIN, "parallel(x, 4) ; circularBuffer(second, x.i)"), [16, 3 * 6]);
    assert_eq!(elements(CHAIN, "parallel(x, 4) ; storeAt(second, x.o, x.i)"), [16, 3 * 6]);
}

#[test]
fn a_strided_window_adds_a_stride_of_rows() {
    let source = "def main{n}(a: Array[2 * n + 1, n, i32]) =
        let rows = a |> map2d(fun(x => shl(x, 2))) in
        rows |> slide(3, 2) |> map(fun(y => transpose(y) |> map(sum)))";
    assert_eq!(elements(source, "circularBuffer(rows, y)"), [25 * 12, 0]);
}
