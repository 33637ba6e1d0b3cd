//! Every built-in rule against the interpreter.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rewrite::{Context, Rule, to_loop_form};
use rise::{FloatMode, Program, Sizes, Tolerance, random};

use crate::support::{assert_equivalent, module, program, rewrites, rule};

/// Left sides for the rules that have no equation, or that a random function would never satisfy.
const SAMPLES: &[(&str, &[i64], &str)] = &[
    ("beta", &[], "def f(x: i32, y: i32) = let a = x * y in let b = a + x in a * b"),
    ("eta", &[], "def f(xs: Array[5, i32]) = xs |> map(fun(x => let y = x in y * y))"),
    ("foldConstants", &[], "def f(xs: Array[3, i32]) = let w = reverse([1, 2, 3]) in dot(w, xs) + sum(w)"),
    (
        "vectorizeMap",
        &[4],
        "def f(xs: Array[8, f32], c: f32) = xs |> map(fun(x => let y = x * c in y * y + 1.0))",
    ),
    (
        "vectorizeMap",
        &[2],
        "def f(xs: Array[6, i32], ys: Array[6, u8]) = zipWith(fun(x, y => x < cast(i32, y)), xs, ys)",
    ),
    ("splitReduce", &[3], "def f(xs: Array[6, i32]) = reduce(add, 100, xs)"),
    ("splitReduce", &[3], "def f(xs: Array[0, i32]) = reduce(mul, 7, xs)"),
    ("splitReduce", &[1], "def f(xs: Array[3, f32]) = reduce(fun(a, b => max(b, a)), 0.0, xs)"),
    ("splitReduce", &[2], "def f(xs: Array[4, bool]) = reduce(fun(a, b => a && b), true, xs)"),
    ("splitReduce", &[2], "def f(xs: Array[4, 3, i8], z: Array[3, i8]) = reduce(zipWith(add), z, xs)"),
    (
        "splitReduce",
        &[2],
        "def f(xs: Array[4, Tuple[i32, i32]]) = reduce(fun((a, b), (c, d) => (a + c, min(b, d))), (1, 2), xs)",
    ),
];

/// Likewise for the algebra, which sees their loop forms. All take `a: Array[4, 4, i32]` and `v: Array[4, i32]`.
const LOOP_SAMPLES: &[(&str, &[i64], &str)] = &[
    ("foldIndices", &[], "generate(4, fun(i => v[clampIdx(4, min(cast(i8, i) * 2 - 1, 2))]))"),
    ("foldIndices", &[], "generate(4, fun(i => v[clampIdx(4, cast(u8, i) * 100 - 1)]))"),
    (
        "foldTables",
        &[],
        "let t = generate(300, fun(i => cast(i32, i) * 3)) in map(fun(x => t[clampIdx(300, x)]), v)",
    ),
    (
        "rollTaps",
        &[],
        "a |> slide2d(2, 1) |> map2d(fun(p => p[0][0] - 2 * p[0][1] + v[0] + 3 * p[1][0] - p[1][1] * 6))",
    ),
    ("fuseStage", &[], "let t = map(abs, v) in zipWith(sub, t, reverse(t))"),
    ("hoistInvariants", &[], "v |> map(fun(x => x - sum(v)))"),
    ("shareCommon", &[], "a |> map(fun(row => sum(row) * abs(sum(row))))"),
    ("dropCopies", &[], "(transpose(transpose(a)), transpose(a))"),
    ("sortOperands", &[], "a |> map(fun(row => 3 * dot(v, row) + v[1] + v[0]))"),
    ("expandProducts", &[0], "let t = map(dot(v), a) in map(dot(t), a)"),
    ("regroup", &[1], "a |> padClamp2d(1, 1) |> slide2d(3, 1) |> map2d(join >> reduce(add, 7))"),
    ("tabulate", &[0], "a |> map(zipWith(fun(x, y => 1000 / x + y), v))"),
];

/// Applies the rule wherever it can, compares each result with the original, and counts them.
fn firings(rule: &Rule, arguments: &[i64], program: &Program, sizes: &Sizes) -> usize {
    let results = rewrites(rule, arguments, program, FloatMode::Strict, sizes);
    results.iter().flatten().inspect(|new| assert_equivalent(program, new, sizes, Tolerance::EXACT)).count()
}

#[test]
fn every_rule_fires_on_its_left_side_and_keeps_the_result() {
    for name in Rule::built_in_names() {
        let (rule, mut rng, none) = (rule(name), ChaCha8Rng::seed_from_u64(2), Sizes::new());
        let mut fired = 0;
        for (_, arguments, source) in SAMPLES.iter().filter(|(own, ..)| *own == name) {
            assert!(
                firings(&rule, arguments, &program(source), &none) > 0,
                "`{name}` did not fire on {source}"
            );
            fired += 1;
        }
        for (_, arguments, body) in LOOP_SAMPLES.iter().filter(|(own, ..)| *own == name) {
            let source = program(&format!("def f(a: Array[4, 4, i32], v: Array[4, i32]) = {body}"));
            let lowered = to_loop_form(&source.body, &Context::new(&source, FloatMode::Strict, &none));
            assert!(
                firings(&rule, arguments, &source.with_body(lowered), &none) > 0,
                "`{name}` did not fire on {body}"
            );
            fired += 1;
        }
        for _ in 0..30 {
            let Some((program, arguments)) = rule.example(&mut rng) else { continue };
            fired += firings(&rule, &arguments, &program, &none);
        }
        assert!(fired > 0, "`{name}` never fired");
    }
}

#[test]
fn every_rule_keeps_the_result_of_random_programs() {
    let rules: Vec<Rule> = Rule::built_in_names().map(rule).collect();
    let (mut rng, mut fired) = (ChaCha8Rng::seed_from_u64(3), vec![0; rules.len()]);
    for _ in 0..150 {
        let (program, sizes) = random::program(&mut rng);
        for (rule, fired) in rules.iter().zip(&mut fired) {
            let arguments: Vec<i64> = rule.parameters().iter().map(|_| rng.random_range(1..=3)).collect();
            *fired += firings(rule, &arguments, &program, &sizes);
        }
    }
    for common in ["beta", "foldConstants", "mapFission", "splitJoin", "addTranspose", "mapSeq", "toMem"] {
        let position = rules.iter().position(|rule| rule.name() == common).unwrap();
        assert!(fired[position] > 0, "`{common}` never fired");
    }
}

#[test]
fn every_equation_passes_the_check_for_users_rules_unless_it_needs_associativity() {
    for name in Rule::built_in_names() {
        let Some(outcome) = rule(name).definition().map(Rule::checked) else { continue };
        match outcome {
            Ok(_) => assert_ne!(name, "splitReduce"),
            Err(error) => assert_eq!(error.message(), "rule `splitReduce` is wrong", "{error}"),
        }
    }
}

#[test]
fn side_conditions_refuse() {
    let xs = "def f{n}(xs: Array[n, f32]) =";
    let six = "def f(xs: Array[6, f32]) =";
    let cases: &[(&str, &[i64], &str, &str, &str)] = &[
        ("splitJoin", &[4], xs, "map(abs, xs)", "`n % 4 == 0` is not known to hold"),
        ("splitJoin", &[4], six, "map(abs, xs)", "must fit exactly, but `6 % 4 == 0` does not hold"),
        ("splitJoin", &[1 << 40], six, "map(abs, xs)", "`6 % 1099511627776 == 0` does not hold"),
        ("splitJoin", &[0], six, "map(abs, xs)", "at least 1"),
        ("splitJoin", &[-2], six, "map(abs, xs)", "cannot be negative"),
        ("splitReduce", &[2], six, "reduce(sub, 0.0, xs)", "not known to be associative"),
        ("splitReduce", &[2], six, "reduce(fun(a, x => a + x * x), 0.0, xs)", "not known to be associative"),
        ("splitReduce", &[2], six, "sum(xs)", "strict floats"),
        ("cancelJoin", &[], six, "split(2, join(split(3, xs)))", "size"),
        ("vectorizeMap", &[4], six, "map(abs, xs)", "must fit exactly"),
        ("vectorizeMap", &[2], six, "map(fun(x => if x < 0.0 then 1.0 else x), xs)", "more than arithmetic"),
        ("mapUnroll", &[], xs, "map(abs, xs)", "not a constant"),
        ("mapVec", &[], xs, "map(abs, xs)", "not a constant"),
        ("toMem", &[], xs, "toMem(xs)", "stored already"),
        ("beta", &[], six, "let i = clampIdx(5, 3) in xs[#(i + 1)]", "index expression"),
        (
            "mapBeforeSlide",
            &[],
            six,
            "slide(2, 4, xs) |> map(map(while(fun(x => x > 1.0), fun(x => x / 2.0))))",
            "`while`",
        ),
    ];
    for (name, arguments, head, body, reason) in cases {
        let program = program(&format!("{head} {body}"));
        match rewrites(&rule(name), arguments, &program, FloatMode::Strict, &Sizes::new()).first() {
            Some(Err(why)) => assert!(why.contains(reason), "`{name}` on {body}: {why}"),
            _ => panic!("`{name}` on {body} was not refused"),
        }
    }
}

#[test]
fn the_reference_gives_every_rule_with_its_arguments() {
    let reference = include_str!("../../../docs/rules.md");
    let mut names: Vec<&str> = Rule::built_in_names().collect();
    for name in &names {
        let parameters = rule(name).parameters().join(", ");
        let usage =
            if parameters.is_empty() { format!("`{name}`") } else { format!("`{name}({parameters})`") };
        assert!(
            reference.lines().any(|line| line.starts_with('|') && line.contains(&usage)),
            "{usage} is missing"
        );
    }
    names.sort_unstable();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "two rules have one name");
    for listing in reference.split("```rise\n").skip(1) {
        Rule::all_checked(&module(listing.split("```").next().unwrap()))
            .unwrap_or_else(|error| panic!("{error}"));
    }
}
