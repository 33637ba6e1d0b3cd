//! Long programs compile, and programs that explode are refused.

use crate::support::{compile, round_trip, with_large_stack};

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|next| line(next - 1, next) + "\n").collect()
}

fn assert_refused(source: String, expected: &'static str) {
    with_large_stack(move || {
        let error = compile(&source).map(drop).unwrap_err();
        assert!(error.to_string().contains(expected), "{}", error.message());
    });
}

#[test]
fn long_chains_compile_and_print() {
    let lets = lines(3000, |last, next| format!("let x{next} = x{last} * 0.5 + x0 in"));
    let untyped =
        lines(3000, |last, next| format!("let x{next} = if x{last} < 9 then x{last} + 1 else 0 in"));
    let sources = [
        format!("def main(x0: f32) = {lets} x3000"),
        format!("def main = let x0 = 0 in {untyped} x3000"),
        format!("def main{{n}}(xs: Array[n, f32]) = xs {}", "|> map(add(1)) |> padClamp(1, 0)".repeat(1500)),
        format!("def main{{n}}(xs: Array[n, f32]) = xs |> reverse {}", ">> reverse".repeat(3000)),
        format!("def main{{n}}(xs: Array[n, f32]) = 0 {}", lines(3000, |i, _| format!("+ xs[{i}]"))),
        format!("def main = [{}]", "0.5, ".repeat(20_000)),
    ];
    with_large_stack(move || {
        for source in sources {
            round_trip(&compile(&source).unwrap()).unwrap();
        }
    });
}

#[test]
fn deep_nesting_is_refused() {
    let deep = 100_000;
    assert_refused(format!("def main = {}1{}", "(".repeat(deep), ")".repeat(deep)), "nested too deeply");
    assert_refused(format!("def main = {}1{}", "[".repeat(deep), "]".repeat(deep)), "nested too deeply");
    assert_refused(format!("def main = 1{}", " + 1".repeat(deep)), "nested too deeply");
    assert_refused(format!("def main = {}1", "let x = 1 in ".repeat(deep)), "nested too deeply");
    assert_refused(format!("strategy s = id{}", " ; id".repeat(deep)), "nested too deeply");
}

#[test]
fn a_file_of_too_many_words_is_refused() {
    assert_refused(
        format!("def main = [{}]", "1,\n".repeat(500_000)),
        "over 1000000 names, numbers and signs",
    );
    assert_refused(
        format!("def {} = 1 def main = {}", "a".repeat(500_000), "b".repeat(500_000)),
        "unknown name",
    );
}

#[test]
fn loops_and_dimensions_are_accepted_up_to_their_limits() {
    let nested = |head: &str, depth, tail: &str| {
        format!("def main(x: f32) = {}x{}", head.repeat(depth), tail.repeat(depth))
    };
    let arrays = move |depth| nested("generate(2, fun(i => ", depth, "))");
    let loops = move |depth| nested("iterate(2, fun(x => ", depth, "), x)");
    with_large_stack(move || {
        [arrays(64), loops(128)].iter().for_each(|source| drop(compile(source).unwrap()))
    });
    assert_refused(arrays(65), "too many dimensions");
    assert_refused(loops(129), "loops are nested too deeply");
}

#[test]
fn terms_that_double_are_refused() {
    let defs = lines(40, |last, next| format!("def f{next}(x: f32) = f{last}(f{last}(x))"));
    assert_refused(format!("def f0(x: f32) = x + 1\n{defs}"), "too large once its definitions are inlined");
    let tower = "def two(f, x) = f(f(x))\ndef main = two(two)(two)(two)(two)(add(1))(0)";
    assert_refused(tower.into(), "too large once its definitions are inlined");
}

#[test]
fn types_that_double_are_refused() {
    let lets = lines(60, |last, next| format!("let x{next} = (x{last}, x{last}) in"));
    assert_refused(format!("def main(x0: f32) = {lets} x60"), "a type grows too large");
    let defs = lines(60, |last, next| format!("def f{next}{{t: DataType}}(x: t): i32 = f{last}((x, x))"));
    assert_refused(format!("def f0(x) = 1\n{defs}def main = f60(1)"), "a type grows too large");
}

#[test]
fn sizes_that_explode_are_refused() {
    let squares = |first: &str| {
        let square = "def square{n}(xs: Array[n, f32]) = join(xs |> map(fun(x => xs)))";
        format!("{square}\ndef main{{a, b}}(xs: Array[{first}, f32]) = xs {}", "|> square".repeat(40))
    };
    for first in ["2", "a", "a + b + 1"] {
        assert_refused(squares(first), "a size grows too large");
    }
    assert_refused("def main(xs: Array[99999999999999999999, f32]) = xs".into(), "a size grows too large");
}
