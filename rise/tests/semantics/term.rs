//! Binders: opening, closing and substitution never capture or lose a variable.

use std::hash::{BuildHasher, RandomState};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{Fold, Nest, Prim, Term, Var, random};

use crate::support::*;

/// Opens and closes every binder.
fn rebuilt(term: &Term) -> Term {
    if let Some(nest) = Nest::open(term) {
        return Nest { body: rebuilt(&nest.body), ..nest }.close();
    }
    if let Some(fold) = Fold::open(term) {
        return Fold { init: rebuilt(&fold.init), step: rebuilt(&fold.step), ..fold }.close();
    }
    match term.open() {
        Some((var, body)) => Term::labelled_lambda("other", &var, rebuilt(&body)),
        None => term.map_children(|child, _| rebuilt(child)),
    }
}

#[test]
fn closing_undoes_opening() {
    let hasher = RandomState::new();
    for seed in 0..1000 {
        let (program, _) = random::program(&mut ChaCha8Rng::seed_from_u64(seed));
        let again = rebuilt(&program.body);
        assert_eq!(again, program.body, "seed {seed}");
        assert_eq!(hasher.hash_one(again), hasher.hash_one(program.body), "seed {seed}");
    }
}

#[test]
fn equality_ignores_labels_but_not_binding() {
    let (x, y) = (Var::fresh("x", I64), Var::fresh("y", I64));
    assert_eq!(Term::lambda(&x, x.term()), Term::lambda(&y, y.term()));
    assert_ne!(Term::lambda(&x, x.term()), Term::lambda(&y, x.term()));
    assert_ne!(fun2(I64, I64, |a, _| a), fun2(I64, I64, |_, b| b));
    assert_ne!(fun(I64, |_| int(1)), fun(idx(2), |_| int(1)));
    assert_eq!(Term::lambda(&x, Term::lambda(&y, int(0))).labels().collect::<Vec<_>>(), ["x", "y"]);
}

#[test]
fn substitution_does_not_capture() {
    let (x, y) = (Var::fresh("x", I64), Var::fresh("y", I64));
    let inner = Term::let_in(&y, int(1), digits(x.term(), y.term())).substitute(&x, &y.term());
    assert!(inner.mentions(&y.symbol) && !inner.mentions(&x.symbol) && !inner.is_closed());
    let outer = Term::let_in(&y, int(2), inner);
    assert!(outer.is_closed());
    assert_eq!(eval(outer), "[]: 21");
}

#[test]
fn an_index_expression_keeps_the_let_that_it_needs() {
    let (i, two) = (Var::fresh("i", idx(3)), Term::prim(Prim::ClampIdx(3.into()), [int(9)]));
    let both = pair(Term::nat(i.nat() * 10), i.term());
    assert_eq!(eval(both.substitute(&i, &two)), "[]: 20 | []: 2");
    assert_eq!(i.term().substitute(&i, &two), two);
}

#[test]
fn indices_are_substituted_all_at_once_and_clamped_as_values() {
    let (i, j) = (Var::fresh("i", idx(3)), Var::fresh("j", idx(3)));
    let term = pair(Term::nat(i.nat() * 10 + j.nat()), i.term());
    let swapped = term.substitute_indices(&[(i.symbol.clone(), j.nat()), (j.symbol.clone(), i.nat())]);
    let fixed = swapped.substitute_indices(&[(i.symbol, 1.into()), (j.symbol, 7.into())]);
    assert_eq!(eval(fixed), "[]: 71 | []: 2");
}

#[test]
fn the_invariants_of_a_function_are_its_largest_parts_without_its_variables() {
    let source = "def main(xs: Array[4, i32], a: i32) =
        xs |> map(fun(x => let t = a * a in if x < t then (a + 1) * t else x))";
    let program = rise::Module::from_source("p.rise", source).unwrap().program(None).unwrap();
    let function = &program.body.as_prim().unwrap().1[0];
    let found = |skips: fn(&rise::Prim) -> bool| {
        let each = function.invariants(&skips).into_iter();
        each.map(|part| (part.term.to_string(), part.label, part.is_conditional)).collect::<Vec<_>>()
    };
    assert_eq!(found(|_| false), [("a * a".into(), Some("t"), false), ("a + 1".into(), None, true)]);
    assert_eq!(found(|prim| *prim == rise::Prim::If), [("a * a".into(), Some("t"), false)]);
}
