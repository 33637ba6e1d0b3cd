//! A prover for inequalities between sizes and indices.
//!
//! It eliminates the goal's innermost atom against one bound after another, as in Fourier-Motzkin
//! elimination. It is sound and incomplete: "not proved" never means "false".

mod refute;

use std::sync::{Arc, OnceLock};

use super::witness::Witness;
use super::{Atom, Nat, NatOp, Summand, overflowed};
use crate::Symbol;

/// Elimination steps that one proof may take.
const FUEL: u32 = 200;
/// How many atoms are eliminated from a new fact to find its consequences.
const CONSEQUENCE_DEPTH: u32 = 3;
/// Products of coefficients below this cannot saturate.
const MAX_COEFFICIENT: u128 = 1 << 60;

/// What is known to hold at a place in a program. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Facts(Option<Arc<Link>>);

#[derive(Debug)]
struct Link {
    nonnegative: Nat,
    innermost: Atom,
    earlier: Facts,
    /// For this fact and all earlier ones.
    witnesses: OnceLock<Vec<Witness>>,
}

impl Facts {
    /// These facts and `value >= 0`.
    #[must_use]
    pub fn assume(&self, value: &Nat) -> Self {
        let mut facts = self.clone();
        facts.learn(value, CONSEQUENCE_DEPTH);
        facts
    }

    /// These facts and `index < extent`.
    #[must_use]
    pub fn with_index(&self, index: &Symbol, extent: &Nat) -> Self {
        self.assume(&(extent - 1 - Nat::var(index)))
    }

    pub fn proves_nonnegative(&self, value: &Nat) -> bool {
        self.prove(value, &mut { FUEL })
    }

    pub fn proves_le(&self, a: &Nat, b: &Nat) -> bool {
        self.proves_nonnegative(&(b - a))
    }

    pub fn proves_lt(&self, a: &Nat, b: &Nat) -> bool {
        self.proves_nonnegative(&(b - a - 1))
    }

    pub fn proves_eq(&self, a: &Nat, b: &Nat) -> bool {
        a == b || {
            let gap = self.simplify(&(a - b));
            self.proves_nonnegative(&gap) && self.proves_nonnegative(&-&gap)
        }
    }

    pub fn proves_in_range(&self, index: &Nat, extent: &Nat) -> bool {
        self.proves_nonnegative(index) && self.proves_lt(index, extent)
    }

    /// Whether `value >= 0`, if that can be proved or refuted.
    pub fn decide(&self, value: &Nat) -> Option<bool> {
        if self.proves_nonnegative(value) {
            return Some(true);
        }
        self.proves_nonnegative(&(-value - 1)).then_some(false)
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref())
    }

    fn witnesses(&self) -> &[Witness] {
        let find = || Witness::corners(&self.links().map(|link| &link.nonnegative).collect::<Vec<_>>());
        self.0.as_ref().map_or(&[], |link| link.witnesses.get_or_init(find))
    }

    fn learn(&mut self, value: &Nat, depth: u32) {
        let Some(value) = tightened(value) else { return };
        let Some(atom) = innermost(&value).cloned() else { return };
        if evidently_nonnegative(&value) || self.links().any(|link| link.nonnegative == value) {
            return;
        }
        let bounds = if depth > 0 { self.bounds(&atom, &mut { FUEL }) } else { Vec::new() };
        let earlier = self.clone();
        self.0 = Some(Arc::new(Link {
            nonnegative: value.clone(),
            innermost: atom.clone(),
            earlier,
            witnesses: OnceLock::new(),
        }));
        if depth == 0 {
            return;
        }
        let (coefficient, rest) = value.factor_out(&atom);
        if let Atom::Binary(NatOp::Mod, x, d) = &atom {
            self.learn(&(&coefficient * (x - d * (x / d)) + &rest), depth);
        }
        // A positive product of sizes has no zero among its factors.
        if rest.wide_constant().is_some_and(|rest| rest < 0)
            && coefficient.wide_constant().is_none()
            && [&coefficient, &atom.clone().into()].into_iter().all(evidently_nonnegative)
        {
            self.learn(&(&coefficient - 1), depth);
            self.learn(&(Nat::from(atom.clone()) - 1), depth);
        }
        let Some(c) = coefficient.wide_constant() else { return };
        for bound in bounds {
            if let Some(k) = bound.factor_out(&atom).0.wide_constant().filter(|k| (*k < 0) != (c < 0)) {
                self.learn(&(&value * Nat::wide(k.abs()) + bound * Nat::wide(c.abs())), depth - 1);
            }
        }
    }

    /// Expressions that are not negative and have `atom` as their innermost atom.
    fn bounds(&self, atom: &Atom, fuel: &mut u32) -> Vec<Nat> {
        let known = self.links().filter(|link| link.innermost == *atom);
        let mut bounds: Vec<Nat> = known.map(|link| link.nonnegative.clone()).collect();
        let own = Nat::from(atom.clone());
        match atom {
            Atom::Var(_) => bounds.push(own),
            Atom::Binary(NatOp::Min, a, b) => bounds.extend([a - &own, b - &own]),
            Atom::Binary(NatOp::Max, a, b) => bounds.extend([&own - a, &own - b]),
            Atom::Binary(op, x, d) => {
                if self.prove(&(d - 1), fuel) {
                    let remainder = if *op == NatOp::Div { x - &own * d } else { own.clone() };
                    let (low, high) = match self.known_remainder(x, d) {
                        Some(exact) => (exact.clone(), exact),
                        None => (0.into(), d - 1),
                    };
                    bounds.extend([high - &remainder, remainder - low]);
                }
                if self.prove(x, fuel) && self.prove(d, fuel) {
                    bounds.extend([x - &own, own]);
                }
            }
        }
        bounds
    }

    /// `value % divisor`, if a fact such as `n % 8 == 0` makes it a constant.
    fn known_remainder(&self, value: &Nat, divisor: &Nat) -> Option<Nat> {
        let d = divisor.as_constant()?;
        self.links().find_map(|link| {
            let Atom::Binary(NatOp::Mod, multiple, modulus) = &link.innermost else { return None };
            modulus.as_constant().filter(|m| *m > 0 && m.checked_rem(d) == Some(0))?;
            let is_zero = (-&link.nonnegative).as_atom() == Some(&link.innermost);
            is_zero.then(|| (value - multiple) % divisor).filter(|rest| rest.as_constant().is_some())
        })
    }

    fn prove(&self, goal: &Nat, fuel: &mut u32) -> bool {
        if evidently_nonnegative(goal) {
            return true;
        }
        if self.witnesses().iter().any(|witness| witness.refutes(goal)) {
            return false;
        }
        let Some(goal) = tightened(goal).filter(|_| *fuel > 0) else { return false };
        let Some(atom) = innermost(&goal) else { return false };
        *fuel -= 1;
        let (coefficient, rest) = goal.factor_out(atom);
        let with = |value: &Nat| &coefficient * value + &rest;
        let rising = self.prove(&coefficient, fuel);
        let falling = !rising && self.prove(&-&coefficient, fuel);
        if rising || falling {
            let sign = if rising { 1 } else { -1 };
            for bound in self.bounds(atom, fuel) {
                // With k > 0, `goal >= 0` follows from `k * goal > -k`, and so from this.
                let k = bound.factor_out(atom).0 * sign;
                if self.prove(&(&k - 1), fuel)
                    && self.prove(&(&k * &goal - &coefficient * sign * bound + k - 1), fuel)
                {
                    return true;
                }
            }
        }
        match atom {
            Atom::Binary(op @ (NatOp::Min | NatOp::Max), a, b) => {
                let already_tried = if *op == NatOp::Min { falling } else { rising };
                !already_tried && self.prove(&with(a), fuel) && self.prove(&with(b), fuel)
            }
            Atom::Binary(NatOp::Mod, x, d) => self.prove(&with(&(x - d * (x / d))), fuel),
            _ => false,
        }
    }
}

/// The same inequality with its common factor divided out, unless its numbers are too large.
fn tightened(value: &Nat) -> Option<Nat> {
    if value.summands().iter().any(|summand| summand.coefficient.unsigned_abs() > MAX_COEFFICIENT) {
        return None;
    }
    Some(match value.content() {
        0 | 1 => value.clone(),
        content => value.shrink(content),
    })
}

fn evidently_nonnegative(value: &Nat) -> bool {
    let atom = |atom: &Atom| match atom {
        Atom::Var(_) => true,
        Atom::Binary(NatOp::Max, a, b) => evidently_nonnegative(a) || evidently_nonnegative(b),
        Atom::Binary(_, a, b) => evidently_nonnegative(a) && evidently_nonnegative(b),
    };
    let is_positive = |summand: &Summand| summand.coefficient > 0 && !overflowed(summand.coefficient);
    value.summands().iter().all(|summand| is_positive(summand) && summand.factors.iter().all(atom))
}

/// The atom with the newest variable, and among those one that no other contains.
fn innermost(value: &Nat) -> Option<&Atom> {
    fn rank(atom: &Atom) -> (Option<&Symbol>, usize) {
        match atom {
            Atom::Var(symbol) => (Some(symbol), 0),
            Atom::Binary(_, a, b) => {
                let (newest, depth) = a.atoms().chain(b.atoms()).map(rank).max().unwrap_or_default();
                (newest, depth + 1)
            }
        }
    }
    value.atoms().max_by_key(|atom| (rank(atom), *atom))
}
