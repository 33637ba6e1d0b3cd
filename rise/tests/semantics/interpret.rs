//! The interpreter beyond single primitives: undefined values, sharing, bad input and constants.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::Prim::*;
use rise::{Condition, Grouping, Layout, Op, Relation, ScalarType, Schedule, Sizes, Step, Term, Type, Var};
use rise::{constant_value, random};

use crate::support::*;

fn undefined() -> Term {
    ints(&[1, 2]).at(&[2.into()])
}

fn iota(length: i64) -> Term {
    Term::prim(Generate(length.into()), [fun(idx(length), |i| Term::nat(i.nat()))])
}

#[test]
fn undefined_values_spread_to_the_result() {
    let test = || Term::op(Op::Eq, [undefined(), int(0)]);
    let index = || Term::prim(ClampIdx(2.into()), [undefined()]);
    let keys = Term::prim(Array, [pair(undefined(), int(1))]);
    for term in [
        ints(&[1]).at(&[(-1).into()]),
        Term::op(Op::Mul, [int(0), undefined()]),
        Term::prim(ClampIdx(0.into()), [int(0)]),
        Term::if_else(test(), int(1), int(1)),
        Term::prim(While, [fun(I64, |_| test()), fun(I64, Var::term), int(1)]),
        Term::prim(Update, [ints(&[1, 2]), int(1), index()]),
        Term::prim(Index, [ints(&[1, 1]), index()]),
        Term::prim(Let, [index(), fun(idx(2), |i| Term::nat(i.nat() / 2))]),
        Term::prim(ReduceByIndex, [fun2(I64, I64, add), ints(&[1]), keys]),
        Term::prim(Reverse, [matrix().at(&[2.into()])]),
    ] {
        assert!(eval(term.clone()).contains("is undefined"), "{term:?}");
    }
    let partly = pair(int(1), Term::prim(Array, [ints(&[1, 2]), Term::prim(Array, [undefined(), int(4)])]));
    assert_eq!(eval(partly), "output 1 at [1, 0] is undefined: it comes from a read out of range");
}

#[test]
fn undefined_values_can_be_dropped() {
    assert_eq!(eval(bind(undefined(), |_| int(1))), "[]: 1");
    assert_eq!(eval(Term::prim(Snd, [pair(undefined(), int(1))])), "[]: 1");
    assert_eq!(eval(Term::if_else(Term::literal(false), undefined(), int(1))), "[]: 1");
    let repaired = Term::prim(Update, [matrix().at(&[2.into()]), int(1), Term::nat(2)]);
    assert_eq!(eval(repaired.at(&[2.into()])), "[]: 1");
}

#[test]
fn a_layout_must_crop_an_overhanging_tile() {
    let tiled = |extent: i64| {
        let body = fun(idx(2), |i| fun(idx(3), |j| iota(5).at(&[i.nat() * 3 + j.nat()])));
        let layout = Layout::new([Step::Merge { dim: 0, extent: extent.into() }]);
        eval(Term::prim(Nest(vec![Schedule::default(); 2], layout), [body]))
    };
    assert_eq!(tiled(5), "[5]: 0 1 2 3 4");
    assert!(tiled(6).starts_with("output 0 at [5] is undefined"));
}

#[test]
fn an_update_leaves_a_live_array_alone() {
    let set = |xs| Term::prim(Update, [xs, int(9), Term::nat(0)]);
    assert_eq!(eval(bind(iota(2), |xs| pair(set(xs.clone()), xs))), "[2]: 9 1 | [2]: 0 1");
    assert_eq!(eval(bind(iota(2), |xs| pair(xs.clone(), set(xs)))), "[2]: 0 1 | [2]: 9 1");
    let in_a_loop = bind(iota(2), |xs| {
        Term::prim(Generate(2.into()), [fun(idx(2), |i| Term::prim(Update, [xs, int(9), i.term()]))])
    });
    assert_eq!(eval(in_a_loop), "[2, 2]: 9 1 0 9");
    let twins = bind(iota(2), |row| Term::prim(Array, [row.clone(), row]));
    assert_eq!(eval(Term::prim(Update, [twins, int(9), Term::nat(0), Term::nat(1)])), "[2, 2]: 0 9 0 1");
}

#[test]
fn a_variable_stays_live_under_many_binders() {
    for depth in 60..70 {
        let bury = |term| (0..depth).fold(term, |term, _| bind(int(0), |_| term));
        let outside = bind(int(4), |x| bury(digits(x.clone(), x)));
        let inside = bind(int(4), |x| digits(x.clone(), bury(x)));
        assert_eq!(eval(pair(outside, inside)), "[]: 44 | []: 44");
    }
}

/// Copying the array at each step would move 10^11 elements.
#[test]
fn a_fold_of_updates_takes_linear_time() {
    let n = 300_000;
    let step = fun(idx(n), |i| {
        fun(Type::array(n, I64), |acc| {
            let sum = add(acc.term().at(&[i.nat()]), acc.term().at(&[(i.nat() - 1).greatest(&0.into())]));
            bind(sum, |sum| Term::prim(Update, [acc.term(), sum, i.term()]))
        })
    });
    let sums = Term::prim(Fold(Schedule::default(), Grouping::Left), [iota(n), step]);
    assert_eq!(eval(sums.at(&[(n - 1).into()])), format!("[]: {}", n * (n - 1) / 2));
}

#[test]
fn bad_sizes_and_inputs_are_errors() {
    let (symbol, n) = size("n");
    let (xs, i) = (Var::fresh("xs", Type::array(&n, I64)), Var::fresh("i", idx(&n)));
    let mut program = program(&[&symbol], &[&xs, &i], Term::prim(Index, [xs.term(), i.term()]));
    let reason = "`split` must fit".into();
    program.conditions.push(Condition {
        left: &n % 2,
        relation: Relation::Equal,
        right: 0.into(),
        reason,
        advice: None,
    });
    let sizes = |n| Sizes::from([(symbol.clone(), n)]);
    let run = |sizes: Sizes, element, i| {
        let inputs = [tensor(element, &[2], &[5.0, 6.0]), tensor(ScalarType::I64, &[], &[i])];
        program.interpret(&sizes, &inputs).map_or_else(|cause| cause, |outputs| show(&outputs))
    };
    use ScalarType::{F32, I64 as Long};
    assert_eq!(run(sizes(2), Long, 1.0), "[]: 6");
    assert_eq!(run(sizes(2), Long, 2.0), "input `i` holds 2, which is out of range for Idx[2]");
    assert_eq!(run(sizes(2), Long, -1.0), "input `i` holds -1, which is out of range for Idx[2]");
    assert_eq!(run(sizes(2), F32, 0.0), "input `xs` must hold i64, but holds f32");
    assert_eq!(run(sizes(4), Long, 0.0), "input `xs` must have shape [4], but has shape [2]");
    assert_eq!(run(sizes(3), Long, 0.0), "`split` must fit: n % 2 == 0 does not hold for n = 3");
    assert_eq!(run(sizes(-2), Long, 0.0), "size n is -2, but a size cannot be negative");
    assert_eq!(run(Sizes::new(), Long, 0.0), "size n has no value");
    assert_eq!(program.interpret(&sizes(2), &[]), Err("`main` takes 2 inputs, but got 0".into()));

    let draw = |n| random::inputs(&program, &sizes(n), &mut ChaCha8Rng::seed_from_u64(0)).unwrap_err();
    assert_eq!(draw(0), "input `i`: Idx[0] has no values");
    assert!(draw(1 << 50).contains("not enough memory"));
}

#[test]
fn only_the_bytes_that_an_array_has_are_counted() {
    let (symbol, n) = size("n");
    let xs = Var::fresh("xs", Type::array(&n * (1i64 << 62), I64));
    let check = |n| program(&[&symbol], &[&xs], xs.term()).check_sizes(&Sizes::from([(symbol.clone(), n)]));
    assert_eq!(check(0), Ok(()));
    assert!(check(1).unwrap_err().contains("2^63 bytes or more for n = 1"));
}

#[test]
fn arrays_too_big_for_memory_are_errors() {
    let million = 1_000_000;
    let square = Term::prim(Generate(million.into()), [fun(idx(million), |_| iota(million))]);
    let padded = Term::prim(PadConst((1 << 60).into(), 0.into()), [int(0), iota(1)]);
    for array in [iota(1 << 50), square, padded] {
        assert!(eval(array.at(&[0.into()])).contains("not enough memory"));
    }
}

#[test]
fn constants_are_folded_when_that_is_cheap() {
    let sums = Term::prim(Scan(Grouping::Free), [fun2(I64, I64, add), int(1), iota(3)]);
    assert_eq!(constant_value(&pair(sums, add(int(1), int(2)))), Some(pair(ints(&[1, 2, 4]), int(3))));

    let (identity, n) = (|| fun(I64, Var::term), size("n").1);
    let wide = Term::prim(Generate(1000.into()), [fun(idx(1000), |_| iota(1000))]);
    for term in [
        add(Var::fresh("x", I64).term(), int(1)),
        Term::nat(&n),
        Term::prim(Iterate(n), [identity(), int(1)]),
        Term::prim(Iterate(i64::MAX.into()), [identity(), int(1)]),
        Term::prim(While, [fun(I64, |_| Term::literal(false)), identity(), int(1)]),
        Term::prim(ClampIdx(2.into()), [int(1)]),
        identity(),
        undefined(),
        iota(0),
        wide,
    ] {
        assert_eq!(constant_value(&term), None, "{term:?}");
    }
}

#[test]
fn an_array_in_a_pair_is_updated_in_place_although_the_other_half_is_read_later() {
    let source = "def main{n}(xs: Array[n, i32]) = snd(fold(seq, (0, xs), fun(i: Idx[n], s =>
        let sums = update(snd(s), [i], fst(s) + xs[i]) in (fst(s) + xs[i], sums))))";
    let program = rise::Module::from_source("p.rise", source).unwrap().program(None).unwrap();
    let (sizes, ones) =
        (Sizes::from([(program.sizes[0].clone(), 2000)]), tensor(ScalarType::I32, &[2000], &[1.0; 2000]));
    let sums = program.interpret_within(&sizes, &[ones], &mut 100_000).unwrap();
    assert_eq!(sums[0].as_slice(), Some(&(1..=2000).collect::<Vec<i32>>()[..]));
}
