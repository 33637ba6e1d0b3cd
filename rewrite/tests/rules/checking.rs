//! Which users' rules are accepted when they are loaded.

use rewrite::Rule;
use rise::{FloatMode, Sizes};

use crate::support::{module, program, rewrites, rule};

fn refusal(source: &str) -> String {
    match Rule::all_checked(&module(source)) {
        Ok(_) => panic!("accepted: {source}"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn wrong_rules_are_refused() {
    for rule in [
        "(x) = x / 2 ==> shr(x, 1)",
        "(x: i64) = x * 2 / 2 ==> x",
        "(x: u8) = x + 1 > x ==> true",
        "(x: i32) = abs(x) >= 0 ==> true",
        "(x: i32) = x / x ==> 1",
        "(x: i32) = (if x == 12345 then 0 else x) ==> x",
        "(f, z, xs) = reduce(f, z, reverse(xs)) ==> reduce(f, z, xs)",
        "(f, g, xs) = map(f, map(g, xs)) ==> map(f >> g, xs)",
        "(f, a, b) = f(a, b) ==> f(b, a)",
        "(f, z, xs, ys) = reduce(f, z, concat(xs, ys)) ==> f(reduce(f, z, xs), reduce(f, z, ys))",
        "(f, xs: Array[3, f32]) = f(reverse(xs)) ==> f(xs)",
        "(f, a, b) = f((a, b)) ==> f((a, a))",
        "{n}(xs: Array[n, n, f32]) = transpose(xs) ==> xs",
        "{n}(xs: Array[n, i32]) = reduce(fun(a, x => 1), 0, xs) ==> 1",
        "(xs) = join(reverse(split(32, xs))) ==> xs",
        "(x) = x == x ==> true",
        "(a: f32, b) = !(a < b) ==> a >= b",
        "(x: f32) = x / x ==> 1.0",
        "(x: f32) = sqrt(x * x) ==> x",
        "(x: f32) = x * 1.001 ==> x",
        "(x: f32) = x * 1e-7 ==> x * 2e-7",
        "(x: f32) = min(x, 1e9) ==> x",
        "(x: f32) = floor(x + 0.5) ==> round(x)",
        "(a: f32, b) = exp(a - b) ==> exp(a) / exp(b)",
        "(f, a: f32, b) = f(a - b) ==> f(b - a)",
        "(x: i32) = x ==> while(fun(y => y == y), fun(y => y), x)",
    ] {
        let error = refusal(&format!("rule r{rule}"));
        assert!(error.starts_with("error: rule `r` is wrong"), "{error}");
    }
}

#[test]
fn rules_that_hold_only_for_short_arrays_are_refused() {
    for limit in ["6", "8", "12", "16", "100"] {
        let error =
            refusal(&format!("rule r{{n}}(xs: Array[n, i32]) = sum(xs) ==> sum(take(min(n, {limit}), xs))"));
        assert!(error.starts_with("error: rule `r` is wrong"), "{error}");
    }
    let error =
        refusal("rule r{n}(xs: Array[n, i32]) = sum(xs) ==> if cast(f32, n) < 30.5 then sum(xs) else 0");
    assert!(error.starts_with("error: rule `r` is wrong"), "{error}");
}

#[test]
fn a_counterexample_has_its_place_its_arguments_and_both_results() {
    let error = refusal("\nrule swap(f, g, xs) = map(f, map(g, xs)) ==> map(f >> g, xs)");
    for part in [
        "test.rise:2:6",
        "= i32",
        "f = fun(",
        "xs: Array[",
        "the left side gives [",
        "the right side gives [",
    ] {
        assert!(error.contains(part), "no `{part}` in {error}");
    }
}

#[test]
fn rules_that_cannot_be_applied_or_tried_are_refused() {
    for (rule, reason) in [
        ("(x: i32, y) = x ==> x + y * 0", "uses `y`, which its left side does not bind"),
        ("(x: i32) = while(fun(y => true), fun(y => y), x) ==> x", "no instance"),
        ("(xs: Array[100000, 100000, f32]) = transpose(transpose(xs)) ==> xs", "too large"),
        ("{n}(xs: Array[n, f32]) where n * n == 2 = reverse(xs) ==> xs", "no small sizes"),
        ("(x) = shl(x, x) + sqrt(x) ==> x", "no types"),
    ] {
        let error = refusal(&format!("rule r{rule}"));
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn true_rules_are_accepted() {
    for text in [
        "(x: u32) = x / 2 ==> shr(x, 1)",
        "(x, y) = bitXor(bitXor(x, y), y) ==> x",
        "(a, b, c) = a * b + a * c ==> a * (b + c)",
        "(a, b) = a + b - b ==> a",
        "(a: f32, b, c) = a / c + b / c ==> (a + b) / c",
        "(a: f32, b) = exp(a) * exp(b) ==> exp(a + b)",
        "(x: f32) = x * 0.0 ==> 0.0",
        "(x: f32) = x * 0.1 * 0.3 ==> x * 0.03",
        "(f, a: f32, b, c) = f(a + b + c) ==> f(a + (b + c))",
        "(xs: Array[100, f32]) = sum(reverse(xs)) ==> sum(xs)",
        "{n}(xs: Array[n, f32]) where n <= 1 = reverse(xs) ==> xs",
        "(xs) = join(split(32, xs)) ==> xs",
        "(xs) = take(100, take(200, xs)) ==> take(100, xs)",
        "(test, f, x) = while(test, f, x) ==> if test(x) then while(test, f, f(x)) else x",
        "(a: Nat, b: Nat, f, x) = iterate(a, f, iterate(b, f, x)) ==> iterate(a + b, f, x)",
    ] {
        rule(&format!("rule r{text}"));
    }
}

#[test]
fn strict_floats_forbid_only_the_rules_that_round_and_only_on_floats() {
    let outcome = |text: &str, ty: &str, floats| {
        let program = program(&format!("def f(x: {ty}, y: {ty}, z: {ty}) = x + y + z"));
        rewrites(&rule(text), &[], &program, floats, &Sizes::new()).remove(0).map(drop)
    };
    let regroup = "rule r(a, b, c) = a + b + c ==> a + (b + c)";
    assert_eq!(outcome(regroup, "f32", FloatMode::Relaxed), Ok(()));
    assert!(outcome(regroup, "f32", FloatMode::Strict).unwrap_err().contains("rounding"));
    assert_eq!(outcome(regroup, "i32", FloatMode::Strict), Ok(()));
    assert_eq!(outcome("rule r(a, b) = a + b ==> b + a", "f32", FloatMode::Strict), Ok(()));
    let in_doubles = "rule r(a: f64, b, c) = a + b + c ==> a + (b + c)";
    assert!(outcome(in_doubles, "f64", FloatMode::Strict).is_err());
}
