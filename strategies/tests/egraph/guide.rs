//! Sketches, and the programs that `guide` finds for them.

use crate::support::Case;

const GUIDED: &str = include_str!("../../../examples/guided.rise");
const MAPS: &str = "def main{n}(xs: Array[64 * n, f32]) = xs |> map(abs) |> map(sqrt)
    sketch chunks(size) = contains(split(size, ?))
    sketch chunked = chunks(32)";

#[test]
fn sketches_reach_the_seven_matrix_schedules() {
    let (guided, scheduled) =
        (Case::new(GUIDED, None), Case::new(include_str!("../../../examples/matmul.rise"), None));
    for name in ["baseline", "blocking", "vectorization", "permutation", "packing", "cache", "parallel"] {
        assert_eq!(guided.apply(name).loops, scheduled.apply(name).loops, "{name}");
    }
    guided.checked("parallel");
}

#[test]
fn the_traced_steps_replay_as_directives() {
    let case = Case::new(GUIDED, None);
    let found = case.apply("permutation");
    let steps: Vec<&str> = found.trace.lines().filter_map(|line| line.strip_prefix("--   ")).collect();
    assert_eq!(case.apply(&steps.join(" ; ")).program.to_string(), found.program.to_string());
}

#[test]
fn loops_may_be_tiled_twice_left_open_or_reached_in_stages() {
    let case = Case::new(GUIDED, None);
    let loops = |sketches: &str| {
        let loops = case.checked(&format!("guide({sketches})")).loops;
        loops
            .lines()
            .filter_map(|line| line.split_whitespace().nth(1).map(String::from))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(loops("for(n, m, ?)"), "col row k");
    assert_eq!(loops("for(m / 8, n / 4, ?)"), "row.o col.o row.i col.i k");
    assert_eq!(loops("for(m / 64, 8, n, 8, fold(k, ?))"), "row.o row.i.o col row.i.i k");
    assert_eq!(loops("for(?, ?, vectorFor(lanes, ?))").matches(".i").count(), 1);
    assert_eq!(loops("contains(unrolledFold(4, ?))"), "row col k.o k.i");
    assert_eq!(loops("for(m, n / 8, 8, ?), for(n / 8, m, ?)"), "col.o row col.i k");
    assert_eq!(loops("for(7, 7, 7, 7, ?) || for(m, for(n, ?) : Array[n, f32])"), "row col k");
}

#[test]
fn primitives_are_reached_by_the_classic_rules() {
    let case = Case::new(MAPS, None);
    assert!(case.checked("guide(chunked)").trace.contains("splitJoin(32)"));
    assert!(case.checked("guide(map(sqrt(abs), ? : Array[64 * n, f32]))").trace.contains("mapFusion"));
    let threads = case.checked("guide(join(map(?, split(16))), join(mapPar(mapVec, ?)))");
    assert!(threads.loops.contains("parallel") && threads.loops.contains("vectorised"), "{}", threads.loops);
    assert!(case.checked("guide(contains(asVector(8, ?)))").trace.contains("vectorizeMap(8)"));
    assert!(case.checked("guide(join(split(4)), rules(addSplit(4)))").trace.contains("addSplit(4)"));
}

#[test]
fn a_miss_names_the_sketch_the_limit_and_the_nearest_program() {
    let case = Case::new(GUIDED, None);
    let phrases =
        ["the sketch `permuted`", "limit of 3 iterations", "first 2 of the sketch's 6 parts", "for col.o <"];
    case.assert_fails(
        "guide(for(m, n, ?), permuted, iterations(4))",
        &[phrases[0], "limit of 4", phrases[2], phrases[3]],
    );
    case.assert_fails("guide(permuted, iterations(3))", &phrases[..2]);
    case.assert_fails("guide(permuted, nodes(100))", &["limit of 100 nodes"]);
    case.assert_fails("guide(for(m, k, ?))", &["no rule had anything to add", "first 1 of"]);
    Case::new(GUIDED, None)
        .strict()
        .assert_fails("guide(for(m, n, fold(4, k / 4, ?)))", &["`reorder(k.i, k.o)` does not apply"]);
    Case::new(MAPS, None).assert_fails("guide(chunks(5), iterations(2))", &["must fit exactly"]);
    assert_eq!(case.apply("guide(for(m, k, ?)) <+ baseline").loops, case.apply("naive").loops);
}

#[test]
fn a_faulty_sketch_is_an_error_that_try_does_not_hide() {
    let case = Case::new(MAPS, None);
    for (sketch, phrase) in [
        ("chunkd", "did you mean `chunked`"),
        ("chunks(1, 2)", "does not take 2 arguments"),
        ("join(?, ?)", "does not take 2 arguments"),
        ("for(m, ?)", "has no size `m`"),
        ("for(1 / 0, ?)", "has no value"),
        ("split(join(?))", "expected a size"),
        ("? : Array[f32]", "expected a type"),
        ("id ; id", "expected a sketch"),
        ("nodes(5)", "expected a sketch"),
        ("chunked, tiled", "no sketch `tiled`"),
    ] {
        case.assert_fails(&format!("try(guide({sketch}))"), &[phrase]);
    }
    let recursive = Case::new("def main = 1\n sketch a = contains(a)", None);
    assert!(strategies::check_sketches(&recursive.module).unwrap_err().message().contains("no sketch `a`"));
}

#[test]
fn a_sketch_does_not_hide_the_option_that_auto_writes() {
    Case::new(&format!("{MAPS}\n sketch tiled = chunks(8)"), None).checked("saturate(tiled)");
}
