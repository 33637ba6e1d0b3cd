//! The interpreter's value for each primitive, against values worked out independently.

use rise::Prim::*;
use rise::{Grouping, Layout, Mode, Op, Prim, Reuse, ScalarType, Schedule, Step, Term, Type};

use crate::support::*;

#[track_caller]
fn check<const N: usize>(prim: Prim, args: [Term; N], expected: &str) {
    assert_eq!(eval(Term::prim(prim, args)), expected);
}

fn four() -> Term {
    ints(&[1, 2, 3, 4])
}

fn empty() -> Term {
    Term::prim(Take(0.into()), [four()])
}

#[test]
fn choice_and_data() {
    check(Op(Op::Sub), [int(2), int(5)], "[]: -3");
    check(If, [Term::literal(true), int(1), int(2)], "[]: 1");
    check(If, [Term::literal(false), int(1), int(2)], "[]: 2");
    check(Let, [int(3), fun(I64, |x| digits(x.term(), x.term()))], "[]: 33");
    check(Pair, [int(1), four()], "[]: 1 | [4]: 1 2 3 4");
    check(Fst, [pair(int(1), int(2))], "[]: 1");
    check(Snd, [pair(int(1), int(2))], "[]: 2");
    check(Array, [pair(int(1), int(2)), pair(int(3), int(4))], "[2]: 1 3 | [2]: 2 4");
}

#[test]
fn functions_are_values() {
    let append = |digit| Term::prim(Apply, [fun2(I64, I64, |d, x| digits(x, d)), int(digit)]);
    check(Apply, [append(7), int(1)], "[]: 17");
    check(Map(None), [Term::if_else(Term::literal(false), append(7), append(8)), four()], "[4]: 18 28 38 48");
    let twice = bind(append(5), |f| Term::prim(Apply, [f.clone(), Term::prim(Apply, [f, int(1)])]));
    assert_eq!(eval(twice), "[]: 155");
    let curried = fun(I64, |a| bind(a.term(), |a| fun(I64, |b| digits(a, b.term()))));
    check(Reduce(Grouping::Left), [curried, int(9), four()], "[]: 91234");
}

#[test]
fn indices() {
    let clamp = |i| Term::prim(ClampIdx(4.into()), [int(i)]);
    check(Index, [matrix(), Term::nat(1)], "[3]: 4 5 6");
    check(Array, [clamp(-7), clamp(2), clamp(4)], "[3]: 0 2 3");
    check(Index, [four(), clamp(9)], "[]: 4");
    check(Op(Op::Lt), [clamp(1), clamp(2)], "[]: true");
    check(Op(Op::Cast(ScalarType::F32)), [clamp(2)], "[]: 2.0");
    check(ClampIdx(4.into()), [Term::op(Op::Cast(ScalarType::U64), [int(-1)])], "[]: 3");
    check(Generate(4.into()), [fun(idx(4), |i| Term::nat((i.nat() - 3) / 2))], "[4]: -2 -1 -1 0");
}

#[test]
fn updates() {
    check(Update, [matrix(), int(9), Term::nat(1), Term::nat(0)], "[2, 3]: 1 2 3 9 5 6");
    check(Update, [matrix(), ints(&[7, 8, 9]), Term::nat(0)], "[2, 3]: 7 8 9 4 5 6");
    check(Update, [matrix(), int(9), Term::nat(0), Term::nat(3)], "[2, 3]: 1 2 3 4 5 6");
    check(Update, [four(), int(9), Term::nat(-1)], "[4]: 1 2 3 4");
}

#[test]
fn maps_and_folds() {
    let f = || fun2(I64, I64, digits);
    for mode in [None, Some(Mode::Vector), Some(Mode::Parallel)] {
        check(Map(mode), [fun(I64, |x| add(x.term(), int(1))), four()], "[4]: 2 3 4 5");
    }
    for grouping in [Grouping::Free, Grouping::Left] {
        check(Reduce(grouping), [f(), int(9), four()], "[]: 91234");
        check(Reduce(grouping), [f(), int(9), empty()], "[]: 9");
        check(Scan(grouping), [f(), int(9), four()], "[4]: 91 912 9123 91234");
        let step = || fun2(idx(3), I64, |i, acc| digits(acc, Term::op(Op::Cast(ScalarType::I64), [i])));
        check(Fold(Schedule::default(), grouping), [int(9), step()], "[]: 9012");
        check(FoldAll(Schedule::default(), grouping), [int(9), step()], "[3]: 90 901 9012");
    }
    let double = || fun(I64, |x| add(x.term(), x.term()));
    check(Iterate(5.into()), [double(), int(3)], "[]: 96");
    check(Iterate(0.into()), [double(), int(3)], "[]: 3");
    let is_small = || fun(I64, |x| Term::op(Op::Lt, [x.term(), int(20)]));
    check(While, [is_small(), double(), int(3)], "[]: 24");
    check(While, [is_small(), double(), int(21)], "[]: 21");
    let pairs = Term::prim(Zip, [ints(&[2, -1, 2, 4, 0]), ints(&[5, 6, 7, 8, 9])]);
    check(ReduceByIndex, [f(), four(), pairs], "[4]: 19 2 357 4");
}

#[test]
fn views() {
    let zipped = Term::prim(Zip, [ints(&[7, 8]), matrix()]);
    assert_eq!(eval(zipped.clone()), "[2]: 7 8 | [2, 3]: 1 2 3 4 5 6");
    check(Fst, [Term::prim(Unzip, [zipped.clone()])], "[2]: 7 8");
    check(Snd, [Term::prim(Unzip, [zipped])], "[2, 3]: 1 2 3 4 5 6");
    check(Split(2.into()), [ints(&[1, 2, 3, 4, 5, 6])], "[3, 2]: 1 2 3 4 5 6");
    check(Join, [matrix()], "[6]: 1 2 3 4 5 6");
    check(Transpose, [matrix()], "[3, 2]: 1 4 2 5 3 6");
    check(Reverse, [matrix()], "[2, 3]: 4 5 6 1 2 3");
    check(Take(3.into()), [four()], "[3]: 1 2 3");
    check(Drop(3.into()), [four()], "[1]: 4");
    check(Concat, [four(), ints(&[9])], "[5]: 1 2 3 4 9");
    check(Slide { size: 3.into(), step: 2.into() }, [ints(&[1, 2, 3, 4, 5])], "[2, 3]: 1 2 3 3 4 5");
    check(Slide { size: 1.into(), step: 3.into() }, [four()], "[2, 1]: 1 4");
    check(PadClamp(2.into(), 1.into()), [four()], "[7]: 1 1 1 2 3 4 4");
    check(PadConst(2.into(), 1.into()), [int(9), four()], "[7]: 9 9 1 2 3 4 9");
}

#[test]
fn empty_arrays_keep_their_shape() {
    let no_rows = Term::prim(Split(3.into()), [empty()]);
    let empty_rows = Term::prim(Transpose, [no_rows]);
    let sum = fun(Type::array(0, I64), |row| {
        Term::prim(Reduce(Grouping::Free), [fun2(I64, I64, add), int(7), row.term()])
    });
    check(Map(None), [sum, empty_rows.clone()], "[3]: 7 7 7");
    check(Join, [empty_rows], "[0]:");
    check(PadConst(1.into(), 1.into()), [int(9), empty()], "[2]: 9 9");
}

#[test]
fn vectors() {
    let vectors = Term::prim(AsVector(2.into()), [four()]);
    let tens = Term::prim(VectorFromScalar(2.into()), [int(10)]);
    check(Op(Op::Sub), [tens.clone(), vectors.at(&[1.into()])], "[2]: 7 6");
    check(Op(Op::Neg), [tens], "[2]: -10 -10");
    check(AsScalar, [Term::prim(Reverse, [vectors])], "[4]: 3 4 1 2");
}

#[test]
fn nests() {
    let body = || fun(idx(2), |i| fun(idx(3), |j| Term::nat(i.nat() * 10 + j.nat())));
    let nest = |steps: &[Step]| Nest(vec![Schedule::default(); 2], Layout::new(steps.to_vec()));
    let (swap, merge) =
        (Step::Permute(vec![1, 0]), |extent: i64| Step::Merge { dim: 0, extent: extent.into() });
    check(nest(&[]), [body()], "[2, 3]: 0 1 2 10 11 12");
    check(nest(&[swap.clone(), merge(5)]), [body()], "[5]: 0 10 1 11 2");
    let split = Step::Split { dim: 0, outer: 2.into(), inner: 2.into() };
    check(nest(&[merge(4), split, swap]), [body()], "[2, 2]: 0 2 1 10");
    let rotate = Nest(vec![Schedule::default()], Layout::new([Step::Permute(vec![1, 2, 0])]));
    let scaled = fun(idx(2), |i| {
        Term::prim(
            Map(None),
            [
                fun(Type::array(3, I64), |row| {
                    Term::prim(Map(None), [fun(I64, |x| digits(x.term(), Term::nat(i.nat()))), row.term()])
                }),
                matrix(),
            ],
        )
    });
    check(rotate, [scaled], "[2, 3, 2]: 10 11 20 21 30 31 40 41 50 51 60 61");
}

#[test]
fn storage_hints_change_nothing() {
    check(ToMem(None), [four()], "[4]: 1 2 3 4");
    check(Stream, [four()], "[4]: 1 2 3 4");
    check(Prefetch, [four().at(&[99.into()]), int(5)], "[]: 5");
    for reuse in [Reuse::Circular, Reuse::Rotate] {
        check(Window { slots: 2.into(), reuse }, [Term::nat(1), four()], "[2]: 2 3");
    }
}
