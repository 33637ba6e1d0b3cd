//! Guards on a loop's index become its bounds, so that no iteration tests them.

use crate::support::{Counts, translated};

#[track_caller]
fn has_trips(body: &str, strategy: &str, trips: &[i64]) {
    let procedure = translated(&format!("def main{{n}}(xs: Array[n, i32]) = {body}"), strategy);
    let counts = Counts::of(&procedure, 10);
    assert_eq!((counts.trips.as_slice(), counts.inner_tests), (trips, 0), "{procedure}");
}

#[test]
fn the_last_tile_is_short() {
    has_trips("xs |> map(fun(x => x * x))", "split(x, 4)", &[4, 4, 2]);
    has_trips("xs |> map(fun(x => x * x))", "split(x, 4, peel)", &[4, 4, 2]);
    has_trips("xs |> map(fun(x => x * x))", "split(x, 4) ; reorder(x.i, x.o)", &[3, 3, 2, 2]);
    has_trips("sum(xs)", "split(n, 4)", &[4, 4, 2]);
}

#[test]
fn a_shifted_tile_is_whole() {
    has_trips("xs |> map(fun(x => x * x))", "split(x, 4, shift)", &[4, 4, 4]);
}

#[test]
fn padding_and_concatenation_cut_the_loop() {
    has_trips("concat(xs, xs)", "naive", &[10, 10]);
    has_trips("concat([1, 2, 3], xs)", "naive", &[3, 10]);
}

#[test]
fn peeled_borders_get_loops_of_their_own() {
    let stencil = "xs |> padClamp(2, 3) |> slide(6, 1) |> map(fun(x => x[0] - x[5]))";
    has_trips(stencil, "peelBorders(x)", &[2, 5, 3]);
}

#[test]
fn a_triangle_runs_to_its_diagonal() {
    let below = "generate(n, fun(i => generate(n, fun(j => j))
        |> reduceSeq(fun(acc, j => if j < i then acc + xs[j] else acc), 0)))";
    has_trips(below, "naive", &[1, 2, 3, 4, 5, 6, 7, 8, 9]);
}

#[test]
fn a_vector_loop_keeps_its_guard_only_in_the_tail() {
    let procedure =
        translated("def main{n}(xs: Array[n, i32]) = xs |> map(fun(x => x * x))", "vectorize(x, 4)");
    let counts = Counts::of(&procedure, 42);
    assert_eq!((counts.trips.len(), counts.inner_tests), (11, 4), "{procedure}");
}
