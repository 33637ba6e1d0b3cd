//! Layouts, checked element by element on random shapes.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{Layout, Loop, Nat, Nest, Step, Term};

use crate::support::eval;

const SEEDS: u64 = 500;

fn number(nat: &Nat) -> i64 {
    nat.as_constant().unwrap()
}

/// A shape, and steps that fit it.
fn draw(seed: u64) -> (Vec<Nat>, Vec<Step>) {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let source: Vec<Nat> = (0..rng.random_range(1..5)).map(|_| rng.random_range(1..5).into()).collect();
    let (mut shape, mut steps) = (source.clone(), Vec::new());
    for _ in 0..rng.random_range(0..6) {
        let dim = rng.random_range(0..shape.len());
        let step = match rng.random_range(0..5) {
            0 | 1 if dim + 1 < shape.len() => {
                let whole = &shape[dim] * &shape[dim + 1];
                Step::Merge { dim, extent: (whole - rng.random_range(0..3)).greatest(&1.into()) }
            }
            2 => {
                let length = number(&shape[dim]);
                let inner = (rng.random_range(1..=length)..).find(|inner| length % inner == 0).unwrap();
                Step::Split { dim, outer: (length / inner).into(), inner: inner.into() }
            }
            _ => {
                let mut order: Vec<usize> = (0..rng.random_range(dim..=shape.len())).collect();
                order.shuffle(rng);
                Step::Permute(order)
            }
        };
        shape = Layout::new([step.clone()]).shape(&shape);
        steps.push(step);
    }
    (source, steps)
}

/// In row-major order.
fn positions(shape: &[Nat]) -> Vec<Vec<Nat>> {
    shape.iter().fold(vec![Vec::new()], |prefixes, length| {
        let extend = |prefix: Vec<Nat>| (0..number(length)).map(move |i| [&prefix[..], &[i.into()]].concat());
        prefixes.into_iter().flat_map(extend).collect()
    })
}

fn destination(layout: &Layout, source: &[Nat], position: &[Nat]) -> Option<Vec<Nat>> {
    let (index, guards) = layout.target(source, position);
    guards.iter().all(|guard| number(guard) >= 0).then_some(index)
}

#[test]
fn target_and_origin_are_inverse() {
    for (source, steps) in (0..SEEDS).map(draw) {
        let layout = Layout::new(steps);
        assert!(layout.source_rank() <= source.len(), "{layout:?}");
        assert!(layout.conditions(&source).iter().all(|gap| number(gap) >= 0), "{layout:?}");
        let mut reached = Vec::new();
        for position in positions(&source) {
            if let Some(index) = destination(&layout, &source, &position) {
                assert_eq!(layout.origin(&source, &index), position, "{layout:?}");
                reached.push(index);
            }
        }
        reached.sort_by_key(|index| index.iter().map(number).collect::<Vec<_>>());
        assert_eq!(reached, positions(&layout.shape(&source)), "{layout:?}");
    }
}

#[test]
fn normalising_keeps_the_meaning() {
    for (source, steps) in (0..SEEDS).map(draw) {
        let layout = Layout::new(steps.clone());
        assert_eq!(Layout::new(layout.steps().to_vec()), layout);
        let is_unsorted =
            |two: &[Step]| matches!(two, [Step::Permute(_) | Step::Merge { .. }, Step::Permute(_)]);
        assert!(!layout.steps().windows(2).any(is_unsorted), "{layout:?}");
        for position in positions(&source) {
            let stepwise = steps.iter().try_fold((source.clone(), position.clone()), |(shape, at), step| {
                let alone = Layout::new([step.clone()]);
                Some((alone.shape(&shape), destination(&alone, &shape, &at)?))
            });
            let at_once = destination(&layout, &source, &position).map(|at| (layout.shape(&source), at));
            assert_eq!(at_once, stepwise, "{steps:?}");
        }
    }
}

#[test]
fn a_layout_under_a_dimension_leaves_that_alone() {
    let prefixed = |first: i64, rest: &[Nat]| [&[first.into()], rest].concat();
    for (source, steps) in (0..SEEDS).map(draw) {
        let layout = Layout::new(steps);
        for position in positions(&source) {
            let found = destination(&layout.under(1), &prefixed(7, &source), &prefixed(5, &position));
            assert_eq!(found, destination(&layout, &source, &position).map(|at| prefixed(5, &at)));
        }
    }
}

#[test]
fn the_interpreter_puts_elements_where_the_layout_says() {
    let code = |position: &[Nat]| position.iter().fold(Nat::from(0), |code, i| code * 10 + i);
    for (source, steps) in (0..SEEDS).map(draw) {
        let layout = Layout::new(steps);
        let shape = layout.shape(&source);
        let expected = positions(&shape).iter().fold(format!("{shape:?}:"), |text, index| {
            format!("{text} {}", code(&layout.origin(&source, index)))
        });
        let loops: Vec<Loop> = source.iter().map(|extent| Loop::new("i", extent)).collect();
        let body = Term::nat(code(&loops.iter().map(Loop::index).collect::<Vec<_>>()));
        assert_eq!(eval(Nest { loops, layout, body }.cut(source.len() / 2).close()), expected);
    }
}
