//! Where a loop keeps what it carries: in place, in two buffers that swap, or through a copy.

use dpia::Comm;

use crate::support::{commands, translated};

/// The types of the variables that hold arrays.
fn arrays(body: &str, strategy: &str) -> Vec<String> {
    let source =
        format!("def main{{n}}(xs: Array[n, i32], a: Array[n, n, i32], four: Array[4, i32]) = {body}");
    let procedure = translated(&source, strategy);
    let declared = commands(&procedure.body).into_iter().filter_map(|comm| match comm {
        Comm::New { var, .. } if var.ty.holds_array() => Some(var.ty.to_string()),
        _ => None,
    });
    declared.collect()
}

#[test]
fn a_step_that_reads_only_its_own_element_works_in_the_output() {
    for (body, strategy) in [
        ("a |> reduce(zipWith(add), xs)", "naive"),
        ("xs |> iterate(5, map(mul(3)))", "naive"),
        ("xs |> iterate(5, fun(v => let total = sum(v) in v |> map(add(total))))", "naive"),
        ("xs |> map(fun(x => (cast(i64, x % 8), x))) |> reduceByIndex(add, xs)", "naive"),
        ("a |> map(fun(row => transpose(a) |> map(fun(col => dot(row, col)))))", "reorder(n, row, col)"),
        ("a |> map(fun(row => transpose(a) |> map(fun(col => dot(row, col)))))", "split(n, 2) ; sink(col)"),
        ("a |> iterate(2, fun(v => v |> map(fun(y => y |> map(fun(x => x + 1))))))", "tile(y, x, 2, 3)"),
    ] {
        assert_eq!(arrays(body, strategy), [""; 0], "{body} under {strategy}");
    }
}

#[test]
fn a_large_array_that_reads_its_neighbours_swaps() {
    for body in [
        "xs |> iterate(5, padClamp(1, 1) >> slide(3, 1) >> map(sum))",
        "xs |> iterate(4, reverse)",
        "xs |> iterate(3, fun(v => v |> map(fun(x => x + sum(v)))))",
    ] {
        assert_eq!(arrays(body, "naive"), ["Array[2, n, i32]"], "{body}");
    }
    assert_eq!(arrays("a |> iterate(3, transpose)", "naive"), ["Array[2, n, n, i32]"]);
}

#[test]
fn tiles_that_overlap_do_not_work_in_place() {
    let body = "xs |> iterate(2, fun(v => v |> map(fun(x => x + 1))))";
    assert_eq!(arrays(body, "split(x, 3, shift)"), ["Array[2, n, i32]"]);
}

#[test]
fn a_small_array_that_reads_its_neighbours_is_copied_back() {
    assert_eq!(arrays("four |> iterate(n, reverse)", "naive"), ["Array[4, i32]"]);
}

#[test]
fn a_while_has_no_step_number_to_swap_by_and_copies() {
    let body = "(0, xs) |> while(fun((c, v) => c < 3), fun((c, v) => (c + 1, reverse(v))))";
    assert_eq!(arrays(body, "naive"), ["Tuple[i32, Array[n, i32]]"]);
}

#[test]
fn components_that_trade_places_are_not_overwritten() {
    assert_eq!(arrays("xs |> reduceSeq(fun((p, q), x => (q, p + x)), (0, 1))", "naive"), [""; 0]);
    let traded = arrays("(xs, reverse(xs)) |> iterate(3, fun((p, q) => (q, zipWith(add, p, q))))", "naive");
    assert_eq!(traded, ["Array[2, Tuple[Array[n, i32], Array[n, i32]]]"]);
}
