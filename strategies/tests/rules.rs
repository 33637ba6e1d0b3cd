//! Rules as strategies.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Sizes, Tolerance, compare, random};
use strategies::{Scheduled, Settings, Strategy};

const TIDY: &str = "
    rule double(x: i32) = x * 2 ==> x + x
    rule fuse(f, g, xs) = map(f, map(g, xs)) ==> map(g >> f, xs)
    strategy tidy = normalize(fuse <+ double)
    strategy everywhere(s) = try(topDown(s)) ; tidy
    def main{n}(xs: Array[n, i32]) = xs |> map(fun(a => a * 2)) |> map(abs) |> map(fun(b => b * 2))";

const BLUR: &str = "
    rule separate(w: Array[3, 3, f32]) =
      dot(join([[1.0, 2.0, 1.0], [2.0, 4.0, 2.0], [1.0, 2.0, 1.0]]), join(w))
      ==> dot([1.0, 2.0, 1.0], map(dot([1.0, 2.0, 1.0]), w))
    def blur{h, w}(image: Array[h + 2, w + 2, f32]): Array[h, w, f32] =
      let weights = [[1.0, 2.0, 1.0], [2.0, 4.0, 2.0], [1.0, 2.0, 1.0]] in
      image |> slide2d(3, 1) |> map2d(fun(window => dot(join(weights), join(window)) * 0.0625))";

const GRADIENTS: &str = "
    def sobel = [[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]] |> map2d(fun(x => x / 12.0))
    def smooth(v: Array[3, f32]) = dot([1.0, 2.0, 1.0], v)
    def slope(v: Array[3, f32]) = (v[2] - v[0]) / 12.0
    rule across(w: Array[3, 3, f32]) = dot(join(sobel), join(w)) ==> smooth(map(slope, w))
    rule down(w: Array[3, 3, f32]) = dot(join(transpose(sobel)), join(w)) ==> slope(map(smooth, w))
    rule box(w: Array[3, 3, f32]) = sum(join(w)) ==> sum(map(sum, w))
    def stencil{h, w}(weights: Array[3, 3, f32], image: Array[h + 2, w + 2, f32]): Array[h, w, f32] =
      image |> slide2d(3, 1) |> map2d(fun(window => dot(join(weights), join(window))))
    def main{h, w}(gray: Array[h + 4, w + 4, f32]): Array[h, w, f32] =
      let sobel = [[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]] |> map2d(fun(x => x / 12.0)) in
      let ix = stencil(sobel, gray) in
      let iy = stencil(transpose(sobel), gray) in
      zip2d(ix, iy) |> map2d(fun((x, y) => x * y)) |> slide2d(3, 1) |> map2d(join >> sum)";

/// Runs the strategy with every size 8, fixed beforehand or not, and compares with the original.
fn run(source: &str, spec: &str, floats: FloatMode, fixed: bool) -> Result<Scheduled, String> {
    let module = Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"));
    let program = module.program(None).unwrap();
    let all: Sizes = program.sizes.iter().map(|size| (size.clone(), 8)).collect();
    let sizes = if fixed { all.clone() } else { Sizes::new() };
    let settings = Settings { sizes, floats, machine: Default::default(), trace: true };
    let scheduled = Strategy::resolve(spec, &module).and_then(|strategy| strategy.apply(&program, &settings));
    let scheduled = scheduled.map_err(|error| error.to_string())?;
    let inputs = random::inputs(&program, &all, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
    let [old, new] = [&program, &scheduled.program].map(|each| each.interpret(&all, &inputs).unwrap());
    compare(&old, &new, Tolerance::Relative(1e-5)).unwrap();
    Ok(scheduled)
}

fn steps(source: &str, spec: &str) -> Vec<String> {
    let trace = run(source, spec, FloatMode::Relaxed, true).unwrap_or_else(|error| panic!("{error}")).trace;
    trace.lines().filter_map(|line| line.strip_prefix("-- ")).map(String::from).collect()
}

#[track_caller]
fn assert_fails(source: &str, spec: &str, floats: FloatMode, reason: &str) {
    let error = run(source, spec, floats, false).map(drop).unwrap_err();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn users_rules_are_strategies_and_are_traced() {
    assert_eq!(steps(TIDY, "tidy"), ["fuse", "fuse", "double", "double"]);
    assert_eq!(steps(TIDY, "everywhere(double)"), ["double", "fuse", "fuse", "double"]);
}

#[test]
fn the_number_of_arguments_tells_a_rule_from_a_directive() {
    assert_eq!(steps(TIDY, "fuse ; split(b, 2) ; fuse(b.o, b.i)"), ["fuse", "split(b, 2)", "fuse(b.o, b.i)"]);
    assert_fails(TIDY, "fuse(1)", FloatMode::Relaxed, "`fuse(LOOP, LOOP)` or `fuse`");
    assert_fails(TIDY, "splitJoin", FloatMode::Relaxed, "`splitJoin(n)`");
    assert_fails(TIDY, "mapFusoin", FloatMode::Relaxed, "did you mean `mapFusion`");
}

#[test]
fn a_users_rule_hides_a_built_in_one() {
    let source = format!("{TIDY}\nrule mapFusion(x: i32) = x * 2 ==> shl(x, 1)");
    assert_fails(&source, "mapFusion", FloatMode::Relaxed, "another form");
    assert_eq!(steps(&source, "topDown(mapFusion)"), ["mapFusion"]);
}

#[test]
fn every_built_in_rule_can_be_called() {
    let module = Module::from_source("test.rise", "def main(x: i32) = x").unwrap();
    let program = module.program(None).unwrap();
    let settings = Settings {
        sizes: Sizes::new(),
        floats: FloatMode::Relaxed,
        machine: Default::default(),
        trace: false,
    };
    for name in rewrite::Rule::built_in_names() {
        let arguments = vec!["2"; rewrite::Rule::built_in(name).unwrap().parameters().len()].join(", ");
        let call = if arguments.is_empty() { name.into() } else { format!("{name}({arguments})") };
        let error = Strategy::resolve(&call, &module).unwrap().apply(&program, &settings).unwrap_err();
        assert_eq!(error.message(), format!("`{call}` does not apply: the term has another form"));
    }
}

#[test]
fn a_strategy_cannot_reach_itself_through_a_parameter() {
    let source = "strategy own(f) = f(f)\n strategy twice(f, s) = f(f(s))\n def main(x: i32) = x";
    let module = Module::from_source("test.rise", source).unwrap();
    assert!(Strategy::resolve("twice(try, twice(not, id))", &module).is_ok());
    let error = Strategy::resolve("own(own)", &module).err().unwrap();
    assert_eq!(error.message(), "calls of parameters nest over 64 deep");
}

#[test]
fn loops_keep_their_names() {
    let outline = |spec| run(TIDY, spec, FloatMode::Relaxed, true).unwrap().loops;
    assert_eq!(outline("normalize(mapFusion)"), outline("naive"));
    assert_eq!(steps(TIDY, "splitJoin(4) ; unroll(b)"), ["splitJoin(4)", "unroll(b)"]);
}

#[test]
fn classic_rules_reach_the_loop_form() {
    let product = "def main{n}(xs: Array[n, f32], ys: Array[n, f32]) = dot(xs, ys)";
    assert_eq!(steps(product, "mapReduceFusion").len(), 1);
    assert_eq!(steps(product, "splitReduce(4) ; topDown(mapPar)").len(), 2);
    assert_eq!(steps(product, "topDown(vectorizeMap(4)) ; argument(toMem)").len(), 2);
    let tiled = "normalize(mapFusion) ; splitJoin(4) ; argument(function(body(mapVec)) ; mapPar)";
    let outline = run(TIDY, tiled, FloatMode::Relaxed, true).unwrap().loops;
    assert_eq!(outline, "for n < 2 parallel\n  for b < 4 vectorised\n");
}

#[test]
fn stencils_are_separated() {
    assert_eq!(steps(BLUR, "foldConstants ; topDown(separate)"), ["foldConstants", "separate"]);
    let all = "foldConstants ; normalize(across <+ down <+ box)";
    assert_eq!(steps(GRADIENTS, all), ["foldConstants", "across", "down", "box"]);
}

#[test]
fn a_failure_says_why() {
    assert_fails(BLUR, "foldConstants ; topDown(separate)", FloatMode::Strict, "strict floats");
    assert_fails(TIDY, "splitJoin(4)", FloatMode::Relaxed, "`n % 4 == 0` is not known to hold");
    assert_fails(TIDY, "topDown(splitJoin(4))", FloatMode::Relaxed, "`n % 4 == 0` is not known to hold");
    assert_fails(TIDY, "double", FloatMode::Relaxed, "`topDown(double)`");
    assert_fails(TIDY, "naive ; fuse", FloatMode::Relaxed, "put rules before directives");
    assert_fails(TIDY, "naive ; topDown(fuse)", FloatMode::Relaxed, "put rules before directives");
    assert_fails(TIDY, "naive ; double", FloatMode::Relaxed, "`topDown(double)`");
    let scaled = "def main{n}(xs: Array[n, f32], s: f32) = xs |> map(fun(x => x * s)) |> sum";
    assert_fails(scaled, "naive ; regroup(0)", FloatMode::Strict, "strict floats");
    assert_fails(TIDY, "normalize(addSplit(1))", FloatMode::Relaxed, "does not end");
    assert_fails(BLUR, "normalize(mapPar)", FloatMode::Relaxed, "would be inside parallel loop");
}

#[test]
fn a_wrong_rule_is_refused_even_if_it_is_not_used() {
    let source = format!("{TIDY}\nrule halve(x: i32) = x / 2 ==> shr(x, 1)");
    assert_fails(&source, "naive", FloatMode::Relaxed, "rule `halve` is wrong");
}
