//! Which `associative def`s are accepted when they are loaded.

use rewrite::{Rule, check_laws};

use crate::support::module;

fn verdict(source: &str) -> Result<(), String> {
    let module = module(source);
    Rule::all_checked(&module).map_err(|error| error.to_string())?;
    module.program(Some("main")).iter().try_for_each(check_laws).map_err(|error| error.to_string())
}

#[test]
fn true_declarations_are_accepted() {
    for source in [
        "associative commutative def plus = add",
        "associative commutative def plus(a, b) = a + b",
        "associative commutative def either(a, b) = a + b - a * b",
        "associative commutative def offset(k: i32, a: i32, b: i32) = a + b + k",
        "associative commutative def both{n}(a: Array[n, f32], b: Array[n, f32]) = zipWith(max, a, b)",
        "associative def last(a, b) = b",
        "associative def chain((a: f32, b: f32), (c, d)) = (a * c, b * c + d)",
        "associative def segments((f, a: i32), (g, b)) = (f || g, if g then b else a + b)",
        "associative def best(a: Tuple[f32, i32], b) = if fst(b) > fst(a) then b else a",
        "associative def times(a: Array[2, 2, f32], b: Array[2, 2, f32]) = a |> map(fun(row => transpose(b) |> map(dot(row))))",
        "associative commutative def soft((m: f32, s: f32), (k, t)) =
           let top = max(m, k) in (top, s * exp(m - top) + t * exp(k - top))",
        "associative def associative(a: u8, b: u8) = a  associative def again(a: u8, b: u8) = b",
    ] {
        assert_eq!(verdict(source), Ok(()), "{source}");
    }
}

#[test]
fn false_declarations_are_refused() {
    for (source, law) in [
        ("associative def f(a, b) = a - b", "associative"),
        ("associative def f(a: f32, b: f32) = (a + b) / 2.0", "associative"),
        ("associative def f(a: i32, b: i32) = min(a + b, 255)", "associative"),
        ("associative def f(k: i32, a: i32, b: i32) = a * k + b", "associative"),
        ("associative commutative def f(a, b) = a", "commutative"),
        (
            "associative commutative def f(a: Tuple[f32, i32], b) = if fst(b) > fst(a) then b else a",
            "commutative",
        ),
    ] {
        let error = verdict(source).expect_err(source);
        assert!(error.starts_with(&format!("error: `f` is not {law}")), "{error}");
    }
}

#[test]
fn a_counterexample_has_its_place_its_operands_and_both_results() {
    let error = verdict("\nassociative def minus(a: i32, b: i32) = a - b").unwrap_err();
    for part in ["test.rise:2:17", "a: i32 = ", "c: i32 = ", "(a ⊕ b) ⊕ c gives ", "a ⊕ (b ⊕ c) gives "]
    {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn the_primitive_is_tried_where_a_program_uses_it() {
    let main = |op| format!("def main{{n}}(xs: Array[n, i32]) = xs |> reduce(associative({op}), 0)");
    assert_eq!(verdict(&main("add")), Ok(()));
    assert!(verdict(&main("sub")).unwrap_err().contains("is not associative"));
}
