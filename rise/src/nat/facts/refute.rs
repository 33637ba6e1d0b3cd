//! Showing that inequalities have no common solution, by Fourier-Motzkin elimination with rounding.
//!
//! Each product of atoms counts as an unknown of its own. Unlike the prover, this combines every pair of bounds,
//! which a question about two iterations of a loop needs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Facts, evidently_nonnegative, tightened};
use crate::nat::{Atom, Nat, NatOp, Summand};

/// With more inequalities than this, the answer is "not shown".
const MAX_INEQUALITIES: usize = 400;

impl Facts {
    /// What is known, as expressions that are not negative.
    pub fn nonnegatives(&self) -> Vec<Nat> {
        self.links().map(|link| link.nonnegative.clone()).collect()
    }

    /// Whether, given these facts, some of `values` must be negative.
    pub fn refutes(&self, values: &[Nat]) -> bool {
        let mut system = with_definitions([values, &self.nonnegatives()].concat());
        loop {
            // Of inequalities that differ only in their constant, the tightest implies the others.
            let mut tightest: BTreeMap<Nat, i128> = BTreeMap::new();
            for value in system.iter().filter_map(tightened) {
                let constant = value.constant_part();
                let least = tightest.entry(value - Nat::wide(constant)).or_insert(constant);
                *least = constant.min(*least);
            }
            if tightest.remove(&Nat::from(0)).is_some_and(|constant| constant < 0) {
                return true;
            }
            system = tightest.into_iter().map(|(rest, constant)| rest + Nat::wide(constant)).collect();
            match cheapest_unknown(&system) {
                Some(unknown) if system.len() <= MAX_INEQUALITIES => system = eliminate(system, &unknown),
                _ => return false,
            }
        }
    }
}

/// The inequalities, and those that say what their atoms mean.
fn with_definitions(mut system: Vec<Nat>) -> Vec<Nat> {
    let (mut seen, mut next) = (BTreeSet::new(), 0);
    while let Some(value) = system.get(next).cloned() {
        next += 1;
        for factors in unknowns(&value).filter(|factors| seen.insert(factors.to_vec())) {
            let own = Nat::from_summands(vec![Summand { factors: factors.to_vec(), coefficient: 1 }]);
            match factors {
                [Atom::Binary(NatOp::Min, a, b)] => system.extend([a - &own, b - &own]),
                [Atom::Binary(NatOp::Max, a, b)] => system.extend([&own - a, &own - b]),
                [Atom::Binary(op, x, d)] if d.as_constant() > Some(0) => {
                    let rest = x - d * (x / d);
                    match op {
                        NatOp::Div => system.extend([d - 1 - &rest, rest]),
                        _ => system.extend([&own - &rest, rest - &own]),
                    }
                }
                _ => {}
            }
            system.extend(evidently_nonnegative(&own).then_some(own));
        }
    }
    system
}

fn unknowns(value: &Nat) -> impl Iterator<Item = &[Atom]> {
    value.summands().iter().map(|summand| summand.factors.as_slice()).filter(|factors| !factors.is_empty())
}

fn coefficient(value: &Nat, unknown: &[Atom]) -> i128 {
    value
        .summands()
        .iter()
        .find(|summand| summand.factors == unknown)
        .map_or(0, |summand| summand.coefficient)
}

/// The unknown with the fewest pairs of a lower and an upper bound. Scaling loses what rounding would show, so
/// those that need none come first.
fn cheapest_unknown(system: &[Nat]) -> Option<Vec<Atom>> {
    let mut counts: BTreeMap<&[Atom], (bool, [usize; 2])> = BTreeMap::new();
    for summand in system.iter().flat_map(Nat::summands).filter(|summand| !summand.factors.is_empty()) {
        let (is_scaled, bounds) = counts.entry(&summand.factors).or_default();
        *is_scaled |= summand.coefficient.abs() != 1;
        bounds[usize::from(summand.coefficient < 0)] += 1;
    }
    let cheapest =
        counts.into_iter().min_by_key(|(_, (is_scaled, [lower, upper]))| (*is_scaled, lower * upper));
    cheapest.map(|(unknown, _)| unknown.to_vec())
}

fn eliminate(system: Vec<Nat>, unknown: &[Atom]) -> Vec<Nat> {
    let (bounds, mut rest): (Vec<_>, Vec<_>) =
        system.into_iter().partition(|row| coefficient(row, unknown) != 0);
    let (lower, upper): (Vec<_>, Vec<_>) = bounds.into_iter().partition(|row| coefficient(row, unknown) > 0);
    for (low, high) in lower.iter().flat_map(|low| upper.iter().map(move |high| (low, high))) {
        rest.push(low * Nat::wide(-coefficient(high, unknown)) + high * Nat::wide(coefficient(low, unknown)));
    }
    rest
}
