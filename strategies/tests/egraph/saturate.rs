//! What `saturate` finds, and what it leaves alone.

use rewrite::egraph::{Limits, Saturation, Stages, Stop};
use strategies::explore::proof_file;

use crate::support::{ALGEBRA, Case, fold_depth, loop_depth};

const STENCILS: [&str; 18] = [
    "joined",
    "givenFactors",
    "gauss",
    "integers",
    "zipped",
    "byRows",
    "clamped",
    "zeroBorder",
    "strided",
    "indexed",
    "flat",
    "offsets",
    "tested",
    "written",
    "writtenClamped",
    "writtenZeros",
    "dilate",
    "cube",
];

fn case(entry: &str) -> Case {
    Case::new(ALGEBRA, Some(entry))
}

#[test]
fn stencils_of_rank_one_are_separated_however_they_are_spelt() {
    for entry in STENCILS {
        let scheduled = case(entry).checked("saturate");
        assert!(
            fold_depth(&scheduled) == 1 && scheduled.loops.contains("partial"),
            "{entry}:\n{}",
            scheduled.loops
        );
    }
}

#[test]
fn the_examples_stencils_are_separated() {
    let blur = Case::new(include_str!("../../../examples/blur.rise"), None).checked("saturate");
    let expected = "for h < h\n  let partial: Array[w + 2, f32]\n    for partial.w < w + 2\n      fold r < 3\n  \
                    for w < w\n    fold r2 < 3\n";
    assert_eq!(blur.loops, expected);
    let harris =
        Case::new(include_str!("../../../examples/harris.rise"), None).checked("saturate ; unroll(ix.r)");
    assert_eq!(fold_depth(&harris), 1);
    assert!(
        harris.loops.contains("let ix.partial:") && harris.loops.contains("let gray:"),
        "{}",
        harris.loops
    );
}

#[test]
fn what_would_not_gain_stays_as_it_is() {
    for entry in ["nearly", "laplace", "unknownWeights", "inOrder", "product", "costly", "five"] {
        assert!(case(entry).saturation().improvement().is_none(), "{entry}");
        assert_eq!(case(entry).apply("saturate").trace, "", "{entry}");
    }
    // One row of results would share nothing.
    assert!(case("joined").with_sizes(&[1, 1]).saturation().improvement().is_none());
}

#[test]
fn strict_floats_keep_their_order() {
    for entry in ["joined", "written", "chain", "scaled", "mean"] {
        assert!(case(entry).strict().saturation().improvement().is_none(), "{entry}");
    }
    for entry in ["integers", "invariant", "twice"] {
        assert!(case(entry).strict().saturation().improvement().is_some(), "{entry}");
    }
}

#[test]
fn a_factor_stays_in_a_sum_of_f16_which_it_may_keep_from_overflowing() {
    for (ty, leaves) in [("f16", false), ("f32", true)] {
        let mean = format!("def mean(x: Array[1024, {ty}], k: {ty}) = x |> map(fun(v => v / k)) |> sum");
        assert_eq!(Case::new(&mean, None).saturation().improvement().is_some(), leaves, "{ty}");
    }
}

#[test]
fn a_product_meets_the_vector_first() {
    for entry in ["chain", "chainByIndex", "chainTwice"] {
        assert_eq!(loop_depth(&case(entry).checked("saturate")), 2, "{entry}");
    }
    assert_eq!(loop_depth(&case("chain").with_sizes(&[2048]).apply("saturate")), 2);
}

#[test]
fn five_matrices_take_the_order_of_dynamic_programming() {
    fn least(sizes: &[i64]) -> i64 {
        let last = sizes.len() - 1;
        let cut = |at: usize| least(&sizes[..=at]) + least(&sizes[at..]) + sizes[0] * sizes[at] * sizes[last];
        (1..last).map(cut).min().unwrap_or(0)
    }
    let all = [
        [300, 350, 150, 50, 100, 200],
        [400, 20, 300, 10, 300, 500],
        [1000, 900, 800, 700, 600, 5],
        [5, 600, 700, 800, 900, 1000],
        [50, 1000, 40, 900, 1000, 30],
        [900, 30, 800, 700, 20, 1000],
    ];
    for (entry, sizes) in all.iter().flat_map(|sizes| [("five", sizes), ("fiveNamed", sizes)]) {
        let loops = case(entry).with_sizes(sizes).apply("saturate").loops;
        let (mut around, mut steps) = (Vec::new(), 0);
        for line in loops.lines() {
            around.truncate((line.len() - line.trim_start().len()) / 2);
            around.push(line.split_once(" < ").map_or(1, |(_, extent)| extent.parse::<i64>().unwrap()));
            steps += if line.contains("fold ") { around.iter().product() } else { 0 };
        }
        assert_eq!(steps, least(sizes), "{entry} for {sizes:?}:\n{loops}");
    }
    case("five").with_sizes(&[9, 2, 8, 7, 1, 6]).checked("saturate");
}

#[test]
fn work_leaves_loops_and_is_shared() {
    let count =
        |entry: &str, text: &str| case(entry).checked("saturate").program.to_string().matches(text).count();
    assert_eq!(count("twice", "exp("), 1);
    assert_eq!(loop_depth(&case("invariant").checked("saturate")), 1);
    assert!(case("table").checked("saturate").loops.starts_with("let table: Array[n, f32]"));
    assert_eq!(case("stages").checked("saturate").loops, "fold n < n\n");
    assert!(!case("layouts").checked("saturate").loops.contains("let"));
    // With no `xs`, each share is infinite and each sum is still zero.
    assert_eq!(loop_depth(&case("shares").apply("saturate")), 1);
    case("shares").checked("saturate");
    // A load and an addition for each element remain. The mean of nothing is still its start.
    for entry in ["scaled", "mean"] {
        let found = case(entry).with_sizes(&[1000]).saturation().improvement().unwrap();
        assert!(found.cost < 2010.0, "{entry} costs {}", found.cost);
        case(entry).checked("saturate");
    }
}

#[test]
fn users_rules_serve_with_the_classic_ones() {
    let source = "
        rule twice(xs: Array[6, i32]) = map(abs >> abs, xs) ==> map(abs, xs)
        rule root(x: f32) = sqrt(x * x) ==> abs(x)
        rule nothing(x: i32) = x - x ==> 0
        def ints(xs: Array[6, i32]) = xs |> map(abs) |> split(2) |> join |> map(abs)
        def floats{n}(xs: Array[n, f32]) = xs |> map(fun(x => x * x)) |> map(sqrt)
        def drops{n}(xs: Array[n, i32]) = xs |> map(fun(x => xs |> map(fun(y => y + (x * x - x * x)))))";
    let text = |case: Case, strategy| case.checked(strategy).program.to_string();
    assert_eq!(text(Case::new(source, Some("ints")), "saturate").matches("abs").count(), 1);
    assert!(!text(Case::new(source, Some("drops")), "saturate").contains(" - "));
    let floats = || Case::new(source, Some("floats"));
    assert!(!text(floats(), "saturate").contains("sqrt"));
    assert!(text(floats().strict(), "saturate").contains("sqrt"));
    assert!(text(floats(), "saturate(rules(twice))").contains("sqrt"));
    floats().assert_fails("saturate(root)", &["expected an option"]);
    floats().assert_fails("saturate(rules(id))", &["expected a rule"]);
}

#[test]
fn the_graph_grows_gently_with_the_number_of_stages() {
    let nodes = |source: String| {
        let mut saturation = Case::new(&source, None).saturation();
        assert!(saturation.stop == Stop::Saturated && saturation.improvement().is_some());
        saturation.nodes()
    };
    let pipeline = |count: usize| {
        let stages = " |> padClamp2d(1, 1) |> apply(binomial)".repeat(count);
        nodes(format!("{ALGEBRA}\ndef main{{h, w}}(x: Array[h, w, f32]) = x{stages}"))
    };
    assert!(pipeline(40) < 12 * pipeline(4));

    let stages: String = (0..16).map(|at| format!("let s{at} = map(mul({at}.5), a) in ")).collect();
    let factors: Vec<String> = (0..16).map(|at| format!("s{at}[i]")).collect();
    let body = format!("{stages} sum(generate(n, fun(i => {})))", factors.join(" * "));
    assert!(nodes(format!("def main{{n}}(a: Array[n, f32]) = {body}")) < 3000);
}

#[test]
fn a_limit_ends_the_search_with_the_best_so_far() {
    let five = case("five").with_sizes(&[1000, 900, 800, 700, 600, 5]);
    let run = |limits| {
        let mut saturation = Saturation::new(&five.program.body, &[], limits, Stages::Whole, &five.context());
        (saturation.stop, saturation.cheapest(1)[0].cost)
    };
    let (whole, short) = (run(Limits::default()), run(Limits { iterations: 2, ..Limits::default() }));
    let (tiny, timed) = (run(Limits { nodes: 1, ..Limits::default() }), Some(std::time::Duration::ZERO));
    assert_eq!([whole.0, short.0, tiny.0], [Stop::Saturated, Stop::Iterations(2), Stop::Nodes(1)]);
    assert!(whole.1 < short.1 && short.1 <= tiny.1);
    assert!(matches!(run(Limits { time: timed, ..Limits::default() }).0, Stop::Time(_)));

    let endless = "rule turn(a: i32, b: i32) = a + b ==> b + a
        rule grow(a: i32) = a ==> a * 3 - a * 2
        def main(a: i32, b: i32) = (a + b) * 1 + (b + a)";
    Case::new(endless, None).checked("saturate(nodes(2000))");
}

#[test]
fn a_printed_proof_gives_the_same_program_without_the_graph() {
    let others = ["chain", "chainTwice", "mean", "invariant", "table", "twice", "stages", "fiveNamed"];
    for entry in STENCILS.into_iter().chain(others) {
        let sizes: &[i64] = if entry == "fiveNamed" { &[900, 30, 800, 700, 20, 1000] } else { &[] };
        let case = case(entry).with_sizes(sizes);
        let mut saturation = case.saturation();
        let found = saturation.improvement().unwrap();
        let file = proof_file(&saturation.proof(&found), &case.program, &case.context()).unwrap();
        let replayed = Case::new(&format!("{ALGEBRA}\n{file}"), Some(entry)).with_sizes(sizes).apply("proof");
        assert_eq!(replayed.program.to_string(), case.apply("saturate").program.to_string(), "{file}");
    }
}

#[test]
fn a_false_step_does_not_replay() {
    let source =
        "def main(x: i32) = x + 1\n def other(x: i32) = x * 2 \n rule double(x: i32) = x * 2 ==> x + x
        def same(x: i32) = x + x
        def even{n}(xs: Array[n, i32]) = sum(join(split(2, xs)))
        def any{n}(xs: Array[n, i32]) = sum(xs)";
    Case::new(source, None).assert_fails("undo(other, double)", &["does not rewrite `other`"]);
    Case::new(source, None).assert_fails("id @ path(0, 1)", &["no such part"]);
    Case::new(source, Some("any")).assert_fails("undo(even, topDown(cancelSplit))", &["`even` needs"]);
    assert!(
        Case::new(source, Some("same")).checked("undo(other, double)").program.to_string().contains("* 2")
    );
}
