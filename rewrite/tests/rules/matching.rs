//! What a left side matches, and what the right side becomes.

use rise::{FloatMode, Program, Sizes, Tolerance};

use crate::support::{assert_equivalent, program, rewrites, rule};

const HEAD: &str = "def f{n}(xs: Array[n, i32], ys: Array[n, i32], c: i32) =";

/// The rule at its first match. The result is compared with the original on the way.
fn first(text: &str, arguments: &[i64], source: &str) -> Option<Result<Program, String>> {
    let old = program(source);
    let new = rewrites(&rule(text), arguments, &old, FloatMode::Relaxed, &Sizes::new()).into_iter().next()?;
    let sizes = old.sizes.iter().map(|size| (size.clone(), 4)).collect();
    Some(new.inspect(|new| {
        assert_eq!(new.verify(), Ok(()));
        assert_equivalent(&old, new, &sizes, Tolerance::Relative(1e-5));
    }))
}

/// Checks the rule on a body with the parameters of [`HEAD`].
#[track_caller]
fn assert_gives(text: &str, before: &str, after: Option<&str>) {
    let closed = |program: Program| {
        let body = program.params.iter().rfold(program.body, |body, param| rise::Term::lambda(param, body));
        body.instantiate(&|size| program.sizes.contains(size).then(|| 4.into()), &|_| None)
    };
    let found = first(text, &[], &format!("{HEAD} {before}")).map(|new| closed(new.unwrap()));
    let expected = after.map(|after| closed(program(&format!("{HEAD} {after}"))));
    assert!(found == expected, "{before} became {:?}", found.map(|term| term.to_string()));
}

#[test]
fn matching_is_typed() {
    let double = "rule r(x: i32) = x * 2 ==> x + x";
    assert_gives(double, "c * 2", Some("c + c"));
    assert_gives(double, "cast(i64, c) * 2", None);
    let only_integers = "rule r(x) = x + x ==> x + bitAnd(x, x)";
    let refusal = first(only_integers, &[], "def f(x: f32) = x + x").unwrap().unwrap_err();
    assert!(refusal.contains("does not take the types"), "{refusal}");
}

#[test]
fn a_parameter_that_is_used_twice_matches_terms_that_are_equal_up_to_bound_names() {
    let cancel = "rule r(x: i32) = x - x ==> 0";
    assert_gives(cancel, "sum(map(fun(a => a * c), xs)) - sum(map(fun(b => b * c), xs))", Some("0"));
    assert_gives(cancel, "sum(xs) - sum(ys)", None);
    let both = "rule r(f, xs, ys) = concat(map(f, xs), map(f, ys)) ==> map(f, concat(xs, ys))";
    assert_gives(both, "concat(map(abs, xs), map(abs, ys))", Some("map(abs, concat(xs, ys))"));
    assert_gives(both, "concat(map(abs, xs), map(neg, ys))", None);
}

#[test]
fn bound_variables_neither_escape_nor_are_captured() {
    let factor = "rule r(k: i32, xs) = sum(map(fun(x => x * k), xs)) ==> sum(xs) * k";
    assert_gives(factor, "sum(map(fun(x => x * c), xs))", Some("sum(xs) * c"));
    assert_gives(factor, "sum(map(fun(x => x * x), xs))", None);
    assert_gives(
        factor,
        "map(fun(x => sum(map(fun(y => y * x), ys))), xs)",
        Some("map(fun(x => sum(ys) * x), xs)"),
    );
    let invariant = "map(fun(x => map(fun(y => x + y), split(1, ys)[#0])), xs)";
    assert_gives("mapBeforeJoin", invariant, None);
    assert_gives("mapBeforeSplit", "split(1, xs) |> map(fun(row => map(fun(x => x + row[0]), row)))", None);
}

#[test]
fn arguments_are_computed_once() {
    assert_gives("rule r(x: i32) = x * 2 ==> x + x", "sum(xs) * 2", Some("let s = sum(xs) in s + s"));
    assert_gives(
        "mapFusion",
        "xs |> map(fun(x => x + c)) |> map(fun(y => y * y))",
        Some("xs |> map(fun(x => let y = x + c in y * y))"),
    );
    assert_gives(
        "rule r(k: i32, xs) = sum(xs) * k ==> sum(map(fun(x => x * k), xs))",
        "sum(xs) * sum(ys)",
        Some("let k = sum(ys) in sum(map(fun(x => x * k), xs))"),
    );
}

#[test]
fn a_function_parameter_may_take_computed_arguments() {
    assert_gives(
        "rule r(f, xs, ys) = zipWith(f, xs, ys) ==> zipWith(fun(y, x => f(x, y)), ys, xs)",
        "zipWith(fun(x, y => x - y * c), xs, ys)",
        Some("zipWith(fun(y, x => x - y * c), ys, xs)"),
    );
    assert_gives(
        "mapFission",
        "map(fun(x => abs(x + c) * 3), xs)",
        Some("xs |> map(fun(x => abs(x + c))) |> map(fun(y => y * 3))"),
    );
    assert_gives("mapFission", "map(fun(x => abs(x) * x), xs)", None);
}

#[test]
fn matching_sees_through_the_lets_of_the_compiler_and_of_constants_only() {
    let fused = "let s = sum(ys) in map(fun(x => abs(x + s)), xs)";
    assert_gives("mapFusion", "map(abs, let _s = sum(ys) in map(fun(x => x + _s), xs))", Some(fused));
    assert_gives("mapFusion", "let stage = map(neg, xs) in map(abs, stage)", None);
    assert_gives("rule r(x: i32) = x * 2 ==> x + x", "let two = 1 + 1 in c * two", Some("c + c"));

    let square = "rule r(a: i32, b) = (a - b) * (a - b) ==> (b - a) * (b - a)";
    assert!(first(square, &[], "def sq(v: i32) = v * v  def f(x: i32, y: i32) = sq(x - y)").unwrap().is_ok());
    let staged = "def g(xs: Array[4, i32]) = let t = map(neg, xs) in map(abs, t)  def f(xs) = g(xs)";
    assert!(first("mapFusion", &[], staged).is_none());
}

#[test]
fn sizes_are_solved_and_never_negative() {
    let pairs =
        "rule r{k}(xs: Array[2 * k + 2, i32]) = reverse(xs) ==> join(reverse(map(reverse, split(2, xs))))";
    let on = |length: &str| {
        first(pairs, &[], &format!("def f{{n}}(xs: Array[{length}, i32]) = reverse(xs)")).unwrap()
    };
    assert!(on("4 * n + 6").is_ok());
    assert!(on("4 * n").unwrap_err().contains("may be negative"));
    assert!(on("4 * n + 7").unwrap_err().contains("not known to fit"));
}

#[test]
fn sizes_that_the_left_side_leaves_open_are_arguments() {
    let text =
        "rule r{m}(a: Nat, b: Nat, xs: Array[m * a * b, i32]) = xs ==> join(join(split(a, split(b, xs))))";
    assert_eq!(rule(text).parameters(), ["a", "b"]);
    assert!(first(text, &[2, 3], "def f{n}(xs: Array[12 * n, i32]) = xs").unwrap().is_ok());
    assert!(rule("cancelSplit").parameters().is_empty());
}

#[test]
fn a_condition_follows_from_the_programs_or_from_the_fixed_sizes() {
    let stated = "def f{n}(xs: Array[n, i32]) where n % 4 == 0 = map(abs, xs)";
    assert!(first("splitJoin", &[2], stated).unwrap().is_ok());
    let open = program("def f{n}(xs: Array[n, i32]) = map(abs, xs)");
    let at = |n| {
        let fixed = Sizes::from([(open.sizes[0].clone(), n)]);
        rewrites(&rule("splitJoin"), &[2], &open, FloatMode::Relaxed, &fixed).remove(0)
    };
    assert!(at(6).unwrap().conditions.is_empty());
    assert!(at(7).unwrap_err().contains("`n % 2 == 0` does not hold"));
}

#[test]
fn a_loop_that_may_not_end_stays_in_its_branch() {
    let select = "rule r(c, a: i32, b) = (if c then a else b) ==> b + (a - b) * cast(i32, c)";
    assert!(first(select, &[], "def f(x: i32) = if x > 0 then x else 1").is_some());
    let halving = "def f(x: i32) = if x > 0 then while(fun(y => y != 1), fun(y => y / 2), x) else 1";
    assert!(first(select, &[], halving).is_none());
}
