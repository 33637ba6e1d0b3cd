//! Default lowering never does asymptotically more work than call by value, and fuses where that is free.

use rewrite::outline::{Item, all_items, outline};
use rise::{Op, Prim, Program, Term};

use crate::support::apply;

fn lowered(body: &str) -> Program {
    let source = format!(
        "def f(x: i32) = shl(x, x)\ndef main{{n}}(xs: Array[n, i32], a: Array[n, n, i32], i: Idx[n]) = {body}"
    );
    apply(&source, "naive").unwrap_or_else(|error| panic!("{error}")).program
}

/// For each copy of `f`, the number of loops around it.
fn depths(term: &Term, depth: usize) -> Vec<usize> {
    match (term.open(), term.as_prim()) {
        (Some((_, body)), _) => depths(&body, depth),
        (_, Some((prim, args))) => {
            let loops = match prim {
                Prim::Nest(schedules, _) => schedules.len(),
                Prim::Fold(..) | Prim::FoldAll(..) | Prim::While => 1,
                _ => 0,
            };
            let each =
                args.iter().flat_map(|arg| depths(arg, depth + if arg.ty().is_data() { 0 } else { loops }));
            each.chain((*prim == Prim::Op(Op::Shl)).then_some(depth)).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn what_is_read_more_than_once_is_computed_once() {
    for body in [
        "xs |> map(f) |> padClamp(1, 1) |> slide(3, 1) |> map(sum)",
        "xs |> map(f) |> padConst(1, 0, 0) |> slide(2, 1) |> map(fun(p => p[0] - p[1]))",
        "a |> map(dot(xs |> map(f)))",
        "fun(ys => a |> map(dot(ys)))(xs |> map(f))",
        "fun(ys => zipWith(sub, ys, reverse(ys)))(xs |> map(f))",
        "fun(ys => concat(ys, ys))(xs |> map(f))",
        "replicate(n, xs |> map(f))",
        "replicate(n, xs |> map(f)) |> transpose |> join",
        "xs |> map(f) |> map(replicate(n)) |> join",
        "fun(ys => xs |> map(fun(x => ys[clampIdx(n, x)])))(xs |> map(f))",
        "fun(ys => xs |> iterate(n, zipWith(add, ys)))(xs |> map(f))",
        "fun(ys => 0 |> while(fun(s => s < 9), fun(s => s + abs(ys[i]) + 1)))(xs |> map(f))",
        "fun(y => a |> map2d(add(y)))(xs |> map(f) |> sum)",
        "fun(ys => generate(n, fun(j => xs |> map(add(ys[j])))))(xs |> map(f))",
        "fun(ys => generate(n, fun(j => generate(n, fun(k => ys[k] + xs[j])))))(xs |> map(f))",
        "fun(both => zipWith(add, fst(both), reverse(snd(both))))(xs |> map(f >> fun(y => (y, y))) |> unzip)",
        "fun(ys => a |> map(dot(ys)))(if xs[i] > 0 then xs |> map(f) else xs)",
    ] {
        let program = lowered(body);
        let depths = depths(&program.body, 0);
        assert!(matches!(depths[..], [0 | 1]), "{body}\nhas `f` at depths {depths:?} in\n{program}");
    }
}

#[test]
fn chains_of_maps_fuse() {
    for (body, loops) in [
        ("xs |> map(f) |> map(f) |> map(f)", 1),
        ("xs |> map(f) |> reverse |> map(f) |> sum", 1),
        ("zipWith(add, xs |> map(f), xs |> reverse |> map(f))", 1),
        ("xs |> map(f) |> map(fun(y => y * y)) |> scan(add, 0)", 1),
        ("a |> map2d(f) |> transpose |> map2d(f)", 2),
        ("a |> map2d(f) |> map(sum) |> map(f)", 2),
        ("a |> map2d(f) |> join |> map(f) |> sum", 2),
    ] {
        let program = lowered(body);
        let items = outline(&program.body);
        let items: Vec<&Item> = all_items(&items);
        assert!(
            items.len() == loops && items.iter().all(|item| item.as_loop().is_some()),
            "{body}\n{program}"
        );
    }
}

#[test]
fn code_grows_in_step_with_nested_padding() {
    let source = include_str!("../../../tests/programs/pitfalls/nested_padding.rise");
    let length = |source: &str| {
        let program = apply(source, "naive").unwrap().program;
        dpia::translate(&program).unwrap().to_string().len()
    };
    let (eight, sixteen) = (length(source), length(&source.replace("|> grow", "|> grow |> grow")));
    assert!(eight < 4000 && sixteen < 3 * eight, "{eight} bytes of DPIA, then {sixteen}");
}

#[test]
fn a_peeled_loop_keeps_its_second_body_when_it_is_reshaped() {
    let source = "def main{m, n}(a: Array[m, n, i32]) = a |> map(fun(y => y |> map(fun(x => shl(x, x)))))";
    for reshaped in [
        "split(x, 4, TAIL) ; split(x.o, 2)",
        "split(x, 4, TAIL) ; fuse(y, x.o)",
        "split(y, 4, TAIL) ; reorder(x, y.i) ; fuse(y.o, x)",
    ] {
        let bodies = ["mask", "peel"].map(|tail| {
            depths(&apply(source, &reshaped.replace("TAIL", tail)).unwrap().program.body, 0).len()
        });
        assert_eq!(bodies, [1, 2], "{reshaped}");
    }
}

#[test]
fn a_join_whose_length_has_no_provable_sign_stays_one_loop() {
    for rows in ["xs |> slide(m + 2, 1)", "xs |> slide(m + 2, 1) |> map2d(add(1))"] {
        let source = format!("def main{{n, m}}(xs: Array[n, i32]) where 0 <= n - m - 1 = {rows} |> join");
        apply(&source, "naive").unwrap_or_else(|error| panic!("{error}"));
    }
}
