//! Rules and strategies, as the optimiser gets them.

use rise::{Condition, Module, RuleDef, StrategyExpr, StrategyForm, parse_strategy};

use crate::support::one_line;

fn rule(source: &str) -> RuleDef {
    Module::from_source("test.rise", source).unwrap().rules()[0].clone()
}

fn params(rule: &RuleDef) -> Vec<String> {
    rule.params.iter().map(|param| format!("{}: {}", param.label(), param.ty)).collect()
}

fn texts(conditions: &[Condition]) -> Vec<String> {
    conditions.iter().map(ToString::to_string).collect()
}

fn parenthesised(strategy: &StrategyExpr) -> String {
    let list = |parts: &[StrategyExpr]| parts.iter().map(parenthesised).collect::<Vec<_>>().join(", ");
    let infix = |a, sign: &str, b| format!("({} {sign} {})", parenthesised(a), parenthesised(b));
    match &strategy.form {
        StrategyForm::Name(name) => name.clone(),
        StrategyForm::Call(name, args) => format!("{name}({})", list(args)),
        StrategyForm::Number(value) => value.to_string(),
        StrategyForm::Text(text) => format!("\"{text}\""),
        StrategyForm::Arithmetic(sign, a, b) => infix(a, &sign.to_string(), b),
        StrategyForm::List(parts) => format!("[{}]", list(parts)),
        StrategyForm::Then(a, b) => infix(a, ";", b),
        StrategyForm::Or(a, b) => infix(a, "<+", b),
        StrategyForm::At(a, b) => infix(a, "@", b),
        StrategyForm::Either(a, b) => infix(a, "||", b),
        StrategyForm::Typed(a, b) => infix(a, ":", b),
    }
}

#[test]
fn open_types_and_sizes_are_generalised() {
    let fuse = rule("rule fuse(f, g, xs) = map(f, map(g, xs)) ==> map(g >> f, xs)");
    assert_eq!(params(&fuse), ["f: t1 -> t2", "g: t3 -> t1", "xs: Array[n1, t3]"]);
    assert_eq!((fuse.sizes.len(), fuse.types.len()), (1, 3));
    assert_eq!(one_line(&fuse.left), "xs |> map(fun(_x => g(_x))) |> map(fun(_x => f(_x)))");
    assert_eq!(one_line(&fuse.right), "xs |> map(fun(_x => f(g(_x))))");
}

#[test]
fn sides_that_are_functions_get_a_parameter() {
    let twice = rule("rule twice = reverse >> reverse ==> fun(xs => xs)");
    assert_eq!(params(&twice), ["_x: Array[n1, t1]"]);
    assert_eq!(twice.right, twice.params[0].term());
}

#[test]
fn a_literal_fixes_its_type() {
    assert_eq!(params(&rule("rule double(x) = x * 2 ==> x + x")), ["x: i32"]);
    assert_eq!(params(&rule("rule swap(x, y) = x * y ==> y * x")), ["x: t1", "y: t1"]);
    let generic = Module::from_source("test.rise", "rule r{t: DataType}(x: t) = x + 0 ==> x");
    assert!(generic.map(drop).unwrap_err().message().contains("needs one scalar type"));
}

#[test]
fn each_side_has_its_conditions() {
    let cut = rule("rule cut{n}(xs: Array[n, f32]) = join(split(2, xs)) ==> join(split(4, xs))");
    assert_eq!([texts(&cut.assumes), texts(&cut.needs)], [["n % 2 == 0"], ["n % 4 == 0"]]);
    let even = "def even{n}(xs: Array[2 * n, f32]) = xs rule r{m}(xs: Array[m, f32]) = xs ==> even(xs)";
    assert_eq!([texts(&rule(even).assumes), texts(&rule(even).needs)], [vec![], vec!["m % 2 == 0"]]);
}

#[test]
fn the_sides_have_one_type() {
    let wrong =
        Module::from_source("test.rise", "rule r(x: i32) = x ==> cast(f32, x)").map(drop).unwrap_err();
    assert!(wrong.to_string().contains("expected `i32`, found `f32`"), "{wrong}");
}

#[test]
fn strategy_operators_have_their_precedence() {
    let parsed =
        parse_strategy("s", "a ; b <+ split(2 * w + -1, [i, row.o,]) @ gray.h ; (c ; d) @ e").unwrap();
    let expected = "((a ; (b <+ (split(((2 * w) + -1), [i, row.o]) @ gray.h))) ; ((c ; d) @ e))";
    assert_eq!(parenthesised(&parsed), expected);
    let error = parse_strategy("s", "a ; ; b").unwrap_err();
    assert_eq!(error.message(), "expected a strategy, found `;`");
}

#[test]
fn a_strategy_has_parameters() {
    let module = Module::from_source("test.rise", "strategy all(s, t) = try(s) ; t def main = 1").unwrap();
    let [strategy] = module.strategies() else { panic!("one strategy is defined") };
    assert_eq!(strategy.params, ["s", "t"]);
    assert_eq!(parenthesised(&strategy.body), "(try(s) ; t)");
}
