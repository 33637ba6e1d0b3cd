//! Comparing two definitions.

use rewrite::Rule;
use rewrite::egraph::Limits;
use strategies::explore::{Verdict, compare, proof_file};

use crate::support::{ALGEBRA, Case};

const PAIRS: &str = "
    def fused{n}(xs: Array[n, i32]) = map(fun(x => abs(x) * 3), xs)
    def apart{k}(ys: Array[k, i32]) = let a = map(abs, ys) in a |> reverse |> map(fun(y => 3 * y)) |> reverse
    def shifted{n}(xs: Array[n, i32]) = map(fun(x => abs(x + 1) * 3), xs)
    def right{n}(a: Array[n, n, f32], b: Array[n, n, f32], v: Array[n, f32]) = a |> map(dot(b |> map(dot(v))))
    def wrong{n}(a: Array[n, n, f32], b: Array[n, n, f32], v: Array[n, f32]) = b |> map(dot(a |> map(dot(v))))
    def square(x: i32) = (x + 1) * (x - 1)
    def expanded(x: i32) = x * x - 1
    def doubled(x: i32) = x * 2 + 1
    def added(x: i32) = x + x + 1
    def shift(x: i32) = shl(x, 1) + 1";

fn verdict(source: &str, a: &str, b: &str, is_strict: bool) -> Result<Verdict, String> {
    let first = Case::new(source, Some(a));
    let first = if is_strict { first.strict() } else { first };
    let (second, rules) = (first.module.program(Some(b)).unwrap(), Rule::all_checked(&first.module).unwrap());
    compare(
        [&first.program, &second],
        &rules,
        Limits::default(),
        first.settings.floats,
        &first.settings.sizes,
    )
    .map_err(|error| error.to_string())
}

/// The printed proof must take the first definition to the second.
#[track_caller]
fn assert_equal(source: &str, a: &str, b: &str) {
    let Ok(Verdict::Equal(proof, both)) = verdict(source, a, b, false) else { panic!("`{a}` is not `{b}`") };
    let context = rewrite::Context::new(&both, rise::FloatMode::Relaxed, &Default::default());
    let file = proof_file(&proof, &both, &context).unwrap_or_else(|error| panic!("`{a}` to `{b}`: {error}"));
    Case::new(&format!("{source}\n{file}"), Some(a)).checked(&format!("proof ; undo({b}, id)"));
}

#[test]
fn equal_definitions_get_a_proof() {
    let source = format!("{ALGEBRA}{PAIRS}");
    for (a, b) in [
        ("fused", "fused"),
        ("fused", "apart"),
        ("chain", "right"),
        ("five", "fiveNamed"),
        ("joined", "zipped"),
        ("byRows", "joined"),
        ("tested", "tested"),
    ] {
        assert_equal(&source, a, b);
    }
    let rules = "rule double(x: i32) = x * 2 ==> x + x\n rule left(x: i32) = shl(x, 1) ==> x + x";
    assert_equal(&format!("{source}\n{rules}"), "doubled", "added");
    assert_equal(&format!("{source}\n{rules}"), "doubled", "shift");
}

#[test]
fn different_definitions_get_a_counterexample() {
    let source = format!("{ALGEBRA}{PAIRS}");
    for (a, b, is_strict) in
        [("fused", "shifted", false), ("chain", "wrong", false), ("chain", "right", true)]
    {
        let Ok(Verdict::Different(found)) = verdict(&source, a, b, is_strict) else {
            panic!("`{a}` is `{b}`")
        };
        assert_ne!(found.outputs[0], found.outputs[1]);
    }
}

#[test]
fn the_rest_is_left_open() {
    let source = format!("{ALGEBRA}{PAIRS}");
    assert!(matches!(verdict(&source, "square", "expanded", false), Ok(Verdict::Unknown(_, 200))));
    assert!(matches!(verdict(&source, "joined", "nearly", false), Ok(Verdict::Unknown(..))));
    assert!(verdict(&source, "fused", "square", false).err().unwrap().contains("different types"));
}

#[test]
fn layout_changes_that_cancel_equal_the_input() {
    let source = "
        def same{m, n}(x: Array[m, n, i32]) = x
        def turned{m, n}(x: Array[m, n, i32]) = transpose(transpose(x))
        def mirrored{m, n}(x: Array[m, n, i32]) = reverse(reverse(x))";
    assert_equal(source, "turned", "same");
    assert_equal(source, "mirrored", "same");
}

#[test]
fn differences_at_large_values_are_found() {
    let source = "
        def byte(x: u8) = x
        def halved(x: u8) = (x + x) / 2
        def float(x: f32) = x
        def capped(x: f32) = min(x, 6.0)";
    for (a, b) in [("byte", "halved"), ("float", "capped")] {
        assert!(matches!(verdict(source, a, b, false), Ok(Verdict::Different(_))), "{a} and {b}");
    }
}
