//! Each way for a term to be ill-formed gets its own complaint from the verifier.

use rise::Prim::*;
use rise::{Condition, Grouping, Layout, Nat, Op, Prim, Relation, Reuse, Schedule, Sizes, Step, Symbol};
use rise::{Term, Type, Var};

use crate::support::*;

#[track_caller]
fn rejects(body: Term, complaint: &str) {
    let cause = program(&[], &[], body).verify().expect_err(complaint);
    assert!(cause.contains(complaint), "{cause}");
}

#[track_caller]
fn rejects_prim<const N: usize>(prim: Prim, args: [Term; N], complaint: &str) {
    rejects(Term::prim(prim, args), complaint);
}

fn yes() -> Term {
    Term::literal(true)
}

fn nest(loops: usize, steps: impl IntoIterator<Item = Step>) -> Prim {
    Nest(vec![Schedule::default(); loops], Layout::new(steps))
}

#[test]
fn arguments_must_agree() {
    let (two, flags) = (|| ints(&[1, 2]), || Term::prim(Array, [yes(), yes()]));
    let (identity, to_bool) = (|| fun(I64, Var::term), || fun(I64, |_| yes()));
    let not_i64 = "expected i64, found bool";
    rejects_prim(Op(Op::Add), [int(1), yes()], not_i64);
    rejects_prim(If, [int(1), int(1), int(1)], "expected bool, found i64");
    rejects_prim(If, [yes(), int(1), yes()], not_i64);
    rejects_prim(Let, [yes(), identity()], not_i64);
    rejects_prim(Apply, [identity(), yes()], not_i64);
    rejects_prim(Array, [int(1), int(2), yes()], not_i64);
    rejects_prim(Update, [two(), yes(), Term::nat(0)], not_i64);
    rejects_prim(ClampIdx(2.into()), [yes()], "expected an integer");
    rejects_prim(Map(None), [identity(), flags()], not_i64);
    rejects_prim(Generate(2.into()), [fun(idx(3), Var::term)], "expected Idx[3], found Idx[2]");
    rejects_prim(Reduce(Grouping::Free), [fun2(I64, Type::BOOL, |a, _| a), int(0), flags()], not_i64);
    rejects_prim(Reduce(Grouping::Left), [fun2(I64, I64, add), int(0), int(0)], "expected an array");
    rejects_prim(Scan(Grouping::Left), [fun2(I64, I64, |_, _| yes()), int(0), two()], not_i64);
    rejects_prim(Iterate(2.into()), [to_bool(), int(0)], not_i64);
    rejects_prim(While, [identity(), identity(), int(0)], "expected bool, found i64");
    rejects_prim(While, [to_bool(), to_bool(), int(0)], not_i64);
    rejects_prim(ReduceByIndex, [fun2(I64, I64, add), two(), Term::prim(Zip, [flags(), two()])], not_i64);
    rejects_prim(Zip, [two(), ints(&[1])], "differ in length");
    rejects_prim(Reverse, [int(1)], "expected an array");
    rejects_prim(Concat, [two(), flags()], not_i64);
    rejects_prim(PadConst(1.into(), 1.into()), [yes(), two()], not_i64);
    rejects_prim(AsScalar, [matrix()], "expected vectors");
    rejects_prim(AsVector(2.into()), [matrix()], "expected scalar lanes");
    let fold = || Fold(Schedule::default(), Grouping::Left);
    rejects_prim(fold(), [int(0), fun2(I64, I64, add)], "expected a function of an index");
    rejects_prim(fold(), [int(0), fun2(idx(2), I64, |_, _| yes())], not_i64);
}

#[test]
fn positions_are_indices_or_index_expressions() {
    let index = |bound: i64| Term::prim(ClampIdx(bound.into()), [int(0)]);
    rejects_prim(Index, [matrix(), int(0)], "expected Idx[2], found i64");
    rejects_prim(Index, [matrix(), index(3)], "expected Idx[2], found Idx[3]");
    rejects_prim(Update, [matrix(), int(0), index(2), index(2)], "expected Idx[3], found Idx[2]");
    rejects_prim(Update, [ints(&[1]), int(0), Term::nat(0), Term::nat(0)], "expected an array");
    rejects_prim(Window { slots: 1.into(), reuse: Reuse::Rotate }, [int(0), matrix()], "an index expression");
    rejects_prim(Let, [int(0), fun(I64, |x| Term::nat(x.nat()))], "mentions `x` of type i64");
}

#[test]
fn variables_and_sizes_must_be_in_scope() {
    let x = Var::fresh("x", I64);
    rejects(x.term(), "variable `x` is not in scope");
    rejects(Term::nat(size("n").1), "variable `n` is not in scope");
    let retyped = Var { ty: Type::BOOL, ..x.clone() };
    let cause = "variable `x`: expected i64, found bool (under the binders x)";
    rejects(Term::let_in(&x, int(1), retyped.term()), cause);
    rejects_prim(Iterate(size("n").1), [fun(I64, Var::term), int(0)], "`n`, which is no size");
    let triangle = fun(idx(2), |i| Term::prim(Take(i.nat()), [ints(&[1, 2])]).at(&[0.into()]));
    rejects_prim(Generate(2.into()), [triangle], "`x`, which is no size");
    let generic = Var::fresh("x", Type::Var(Symbol::fresh("t")));
    assert!(program(&[], &[&generic], int(0)).verify().unwrap_err().contains("type variable `t`"));
    assert!(program(&[], &[&x, &x], int(0)).verify().unwrap_err().contains("declared twice"));
}

#[test]
fn data_holds_no_function() {
    let identity = || fun(I64, Var::term);
    rejects(identity(), "the result: expected data");
    rejects_prim(Snd, [pair(identity(), int(1))], "expected data");
    rejects(bind(Term::prim(Array, [identity()]), |_| int(1)), "expected data");
    rejects_prim(Apply, [Term::prim(ToMem(None), [identity()]), int(1)], "expected data");
}

#[test]
fn stored_types_must_be_right() {
    let x = Var::fresh("x", I64);
    rejects(pair(x.term(), int(1)).substitute(&x, &yes()), "its stored type is wrong");
}

#[test]
fn conditions_make_sizes_equal() {
    let (symbol, n) = size("n");
    let xs = Var::fresh("xs", Type::array(&n, I64));
    let rejoined = Term::prim(Join, [Term::prim(Split(4.into()), [xs.term()])]);
    let mut program = program(&[&symbol], &[&xs], Term::prim(Zip, [xs.term(), rejoined]));
    assert!(program.verify().is_err());
    let reason = String::new();
    program.conditions.push(Condition {
        left: n % 4,
        relation: Relation::Equal,
        right: 0.into(),
        reason,
        advice: None,
    });
    assert_eq!(program.verify(), Ok(()));
}

#[test]
fn rows_of_length_zero_keep_their_count() {
    let (symbol, n) = size("n");
    let xs = Var::fresh("xs", Type::array(&n * 3, I64));
    let program = program(&[&symbol], &[&xs], Term::prim(Split(n), [xs.term()]));
    let fixed = program.specialise(&Sizes::from([(symbol, 0)])).unwrap();
    assert_eq!(fixed.verify(), Ok(()));
    let outputs = fixed.interpret(&Sizes::new(), &[tensor(rise::ScalarType::I64, &[0], &[])]);
    assert_eq!(show(&outputs.unwrap()), "[3, 0]:");
}

#[test]
fn layouts_must_fit() {
    let (symbol, n) = size("n");
    let tiled = |tiles: Nat| {
        let merge = nest(2, [Step::Merge { dim: 0, extent: n.clone() }]);
        program(&[&symbol], &[], Term::prim(merge, [fun2(idx(tiles), idx(6), |_, _| int(0))])).verify()
    };
    assert_eq!(tiled(n.div_ceil(&6.into())), Ok(()));
    assert!(tiled(&n / 6).unwrap_err().contains("the layout may not fit"));
    let split = Step::Split { dim: 0, outer: 2.into(), inner: 2.into() };
    rejects_prim(nest(0, [split]), [ints(&[1, 2, 3])], "the layout may not fit");
}

#[test]
fn a_malformed_layout_makes_no_term() {
    let (permute, merge) =
        (|order: &[usize]| Step::Permute(order.to_vec()), Step::Merge { dim: 0, extent: 1.into() });
    for steps in [
        vec![permute(&[0, 0])],
        vec![permute(&[5, 0])],
        vec![permute(&[2, 0, 1])],
        vec![permute(&[1, 0]), permute(&[7, 0])],
        vec![permute(&[7, 0]), permute(&[1, 0])],
        vec![merge.clone(), permute(&[3])],
        vec![merge.clone(), merge],
    ] {
        assert_eq!(Term::try_prim(nest(0, steps.clone()), vec![matrix()]), None, "{steps:?}");
    }
}
