//! Triangles and sparse rows cost only what is in them, and updates only what they write.

use dpia::Reason;
use rise::Op;

use crate::support::{Counts, translated};

const N: usize = 64;

fn source(body: &str) -> String {
    format!("def main{{n}}(xs: Array[n, i32], a: Array[n, n, i32]) = {body}")
}

#[test]
fn a_triangle_takes_half_the_steps_however_it_is_written() {
    let rows = |row: &str| source(&format!("generate(n, fun(i => {row}))"));
    for row in [
        "sum(generate(n, fun(j => if j < i then a[i][j] * xs[j] else 0)))",
        "sum(generate(n, fun(j => if j >= i then 0 else a[i][j] * xs[j])))",
        "dot(generate(n, fun(j => if xs[j] == 0 && i > j then a[i][j] else 0)), xs)",
        "sum(generate(n, fun(j => let k = cast(i64, j) + 1 in if k <= cast(i64, i) then a[i][j] * xs[j] else 0)))",
        "sum(generate(n, fun(j => if cast(i32, j) < cast(i32, i) then a[i][j] * xs[j] else 0)))",
        "iota(n) |> reduceSeq(fun(s, j => if j < i then s + a[i][j] * xs[j] else s), 0)",
        "(0, 0) |> while(fun((j, s) => j < cast(i32, i)), fun((j, s) => (j + 1, s - xs[clampIdx(n, j)] * s))) |> snd",
    ] {
        let counts = Counts::of(&translated(&rows(row), "naive"), N as i64);
        assert_eq!(counts.trips.iter().sum::<i64>() as usize, N * (N - 1) / 2, "{row}");
    }
}

#[test]
fn a_bound_that_is_read_from_an_array_survives_a_split() {
    // `Counts` runs on zeros, so each row has the elements 3 to 12.
    let row =
        "iota(n) |> map(fun(j => if x + 3 <= cast(i64, j) && cast(i64, j) <= x + 12 then xs[j] * 5 else 0))";
    let source =
        source(&format!("xs |> map(cast(i64)) |> map(fun(x => {row} |> reduce(fun(s, k => s + k), 0)))"));
    for (strategy, steps) in [("naive", 10), ("split(k, 8)", 10), ("vectorize(k, 4)", 16 + 4 + 4 + 2 + 1)] {
        let counts = Counts::of(&translated(&source, strategy), N as i64);
        assert_eq!(counts.count(Op::Mul), N * 10, "{strategy}");
        assert_eq!(counts.trips.iter().sum::<i64>() as usize, N * steps, "{strategy}");
    }
}

#[test]
fn lanes_with_different_bounds_run_as_far_as_the_longest() {
    let source = source("generate(n, fun(i => sum(generate(n, fun(j => if j < i then a[i][j] else 0)))))");
    let counts = Counts::of(&translated(&source, "vectorize(i, 4)"), N as i64);
    assert_eq!(counts.trips.iter().sum::<i64>() as usize, (0..N).map(|i| i / 4 * 4 + 3).sum::<usize>());
}

/// The loop and the reason of each copy, for a fold over `xs` whose step has `v` and `i`.
fn copies(step: &str) -> Vec<(Option<String>, Reason)> {
    let procedure =
        translated(&source(&format!("iota(n) |> reduceSeq(fun(v, i: Idx[n] => {step}), xs)")), "naive");
    procedure.copies().into_iter().map(|copied| (copied.in_loop, copied.reason)).collect()
}

#[test]
fn an_update_of_a_dead_array_copies_nothing() {
    for step in [
        "update(v, [i], sum(v))",
        "let w = update(v, [i], 1) in let u = update(w, [0], w[i] + w[0]) in update(u, [i], sum(u))",
        "let w = if v[i] > v[0] then update(v, [i], 1) else v in update(w, [0], w[i])",
        "update(update(v, [i], v[0]), [0], v[i])",
        "let (p, q) = (v[0], v[i]) in let w = update(v, [i], p) in update(w, [0], q + w[0])",
        "let pivot = v[i] in iota(n) |> reduceSeq(fun(w, j => update(w, [j], w[0] - pivot)), v)",
        "generate(3, fun(k => (cast(i64, k), 2 * v[i]))) |> reduceByIndex(add, v)",
        "(0, v) |> while(fun((c, w) => c < 2), fun((c, w) => (c + 1, update(w, [i], w[0] + c)))) |> snd",
        "let w = [(cast(i64, i), 3)] |> reduceByIndex(add, v) in [(0, w[i])] |> reduceByIndex(mul, w)",
    ] {
        assert_eq!(copies(step), [(None, Reason::Input)], "{step}");
    }
}

#[test]
fn two_arrays_that_read_each_other_are_both_updated_in_place() {
    let body =
        "iota(n) |> reduceSeq(fun((p, q), i => (update(p, [i], q[0]), update(q, [0], p[i]))), (xs, xs))";
    let copies = translated(&source(body), "naive").copies();
    assert!(!copies.is_empty() && copies.iter().all(|copied| copied.reason == Reason::Input), "{copies:?}");
}

#[test]
fn an_update_within_an_update_copies_no_row() {
    let body = "iota(n) |> reduceSeq(fun(m, i => update(m, [i], update(m[i], [0], sum(m[i])))), a)";
    let copies = translated(&source(body), "naive").copies();
    assert_eq!(copies.iter().map(|copied| copied.reason).collect::<Vec<_>>(), [Reason::Input]);
}

#[test]
fn an_update_of_a_live_array_is_copied_and_reported() {
    for step in [
        "let w = update(v, [i], 1) in update(w, [0], v[i] + w[0])",
        "zipWith(add, update(v, [i], 1), v)",
        "let w = update(v, [0], 2) in let u = update(w, [i], 1) in update(u, [0], sum(w) + u[0])",
    ] {
        assert!(copies(step).contains(&(Some("i".into()), Reason::StillLive)), "{step}");
    }
}

#[test]
fn a_nest_that_keeps_most_elements_touches_only_the_others() {
    let step = "generate(n, fun(j => if j < i then v[j] + 1 else v[j]))";
    let source = source(&format!("iota(n) |> reduceSeq(fun(v, i: Idx[n] => {step}), xs)"));
    let counts = Counts::of(&translated(&source, "naive"), N as i64);
    assert_eq!(counts.trips.iter().sum::<i64>() as usize, N + N * (N - 1) / 2);
}

#[test]
fn an_update_before_a_nest_copies_nothing() {
    let step = "let w = update(v, [i], v[0]) in generate(n, fun(j => w[j] * 3))";
    assert_eq!(copies(step), [(None, Reason::Input)]);
}
