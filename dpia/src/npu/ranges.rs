//! Guards. One on a single axis cuts its range in two, so that tails, borders and padding need no masks.

use rise::{Atom, Nat, NatOp};

use super::{Axis, Instruction, Scope, Translator, unmappable};
use crate::{Exp, Result};

/// Writes the code for a part of a scope, given whether the guard holds there.
pub(super) type Side<'a> = dyn FnMut(&mut Translator, &Scope, bool) -> Result<()> + 'a;
/// Writes the code for a part of a scope, given what some index expressions are there.
type Piece<'a> = dyn FnMut(&mut Translator, &Scope, &[Nat]) -> Result<()> + 'a;

impl Translator {
    /// The condition, if it is a guard under which the axes still span a box.
    pub(super) fn box_guard(&self, condition: &Exp, scope: &Scope) -> Option<Vec<Nat>> {
        let Exp::Guard(guard) = condition else { return None };
        let guard: Vec<Nat> = guard.iter().map(|value| self.index(value, scope)).collect();
        let is_simple = |value: &Nat| scope.axes_of(&[value]).is_empty() || scope.cut(value).is_some();
        scope.facts.undecided(&guard).is_none_or(|open| open.iter().all(is_simple)).then_some(guard)
    }

    /// Calls `side` on parts that make up the scope, in each of which the guard holds throughout or nowhere.
    pub(super) fn split(&mut self, guard: &[Nat], scope: &Scope, side: &mut Side) -> Result<()> {
        let Some(open) = scope.facts.undecided(guard) else { return side(self, scope, false) };
        let Some((first, rest)) = open.split_first() else { return side(self, scope, true) };
        let mut part = |t: &mut Self, scope: &Scope, holds| {
            let scope =
                Scope { facts: scope.facts.with_guard(std::slice::from_ref(first), holds), ..scope.clone() };
            t.loads.clear();
            let code =
                t.collect(|t| if holds { t.split(rest, &scope, side) } else { side(t, &scope, false) });
            t.loads.clear();
            code
        };
        let names: Vec<String> =
            scope.axes_of(&[first]).iter().map(|axis| format!("`{}`", axis.index.label())).collect();
        if names.is_empty() {
            let (then, otherwise) = (part(self, scope, true)?, part(self, scope, false)?);
            self.code.push(Instruction::If { condition: first.clone(), then, otherwise });
            return Ok(());
        }
        let Some((position, halves)) = scope.cut(first) else {
            return unmappable(format!("cut the tile of {} to where {first} >= 0", names.join(" and ")));
        };
        for (axis, holds) in halves.into_iter().zip([true, false]) {
            let condition = scope.facts.simplify(&(&axis.end - &axis.start - 1));
            let is_used = scope.facts.decide(&condition);
            if is_used == Some(false) {
                continue;
            }
            let then = part(self, &scope.narrowed(position, axis), holds)?;
            match is_used {
                None if !then.is_empty() => {
                    self.code.push(Instruction::If { condition, then, otherwise: Vec::new() })
                }
                _ => self.code.extend(then),
            }
        }
        Ok(())
    }

    /// Splits the scope until no `min` or `max` in `values` mentions an axis.
    pub(super) fn unclamp(&mut self, values: &[Nat], scope: &Scope, piece: &mut Piece) -> Result<()> {
        let Some((op, x, y)) = values.iter().find_map(|value| scope.innermost_clamp(value)) else {
            return piece(self, scope, values);
        };
        let clamp = Atom::Binary(op, x.clone(), y.clone());
        // A tie goes to the operand that moves, which keeps the main piece whole.
        let (moving, other) = if scope.axes_of(&[&x]).is_empty() { (y, x) } else { (x, y) };
        let gap = if op == NatOp::Max { &moving - &other } else { &other - &moving };
        self.split(&[gap], scope, &mut |t, scope, holds| {
            let chosen = if holds { &moving } else { &other };
            let values: Vec<Nat> =
                values.iter().map(|value| scope.facts.simplify(&replaced(value, &clamp, chosen))).collect();
            t.unclamp(&values, scope, piece)
        })
    }
}

impl Scope {
    /// The one axis that `value` moves with, and its parts where that is at least zero and below zero.
    pub(super) fn cut(&self, value: &Nat) -> Option<(usize, [Axis; 2])> {
        let [axis] = &self.axes_of(&[value])[..] else { return None };
        let (slope, rest) = value.linear_in(&axis.index)?;
        let slope = slope.as_constant()?;
        let edge = if slope > 0 { (-&rest).div_ceil(&slope.into()) } else { rest / -slope + 1 };
        let before = Axis { end: self.facts.simplify(&axis.end.least(&edge)), ..axis.clone() };
        let after = Axis { start: self.facts.simplify(&axis.start.greatest(&edge)), ..axis.clone() };
        let position = self.axes.iter().position(|other| other.index == axis.index)?;
        Some((position, if slope > 0 { [after, before] } else { [before, after] }))
    }

    pub(super) fn narrowed(&self, position: usize, axis: Axis) -> Self {
        let mut scope = self.clone();
        scope.axes[position] = axis;
        scope
    }

    pub(super) fn innermost_clamp(&self, value: &Nat) -> Option<(NatOp, Nat, Nat)> {
        let mut found = None;
        value.for_each_atom(&mut |atom| {
            if let Atom::Binary(op @ (NatOp::Min | NatOp::Max), x, y) = atom
                && !self.axes_of(&[x, y]).is_empty()
            {
                found = Some((*op, x.clone(), y.clone()));
            }
        });
        found
    }
}

fn replaced(value: &Nat, old: &Atom, new: &Nat) -> Nat {
    value.map_atoms(&mut |atom| match atom {
        _ if atom == old => Some(new.clone()),
        Atom::Binary(op, x, y) => Some(Nat::binary(*op, &replaced(x, old, new), &replaced(y, old, new))),
        Atom::Var(_) => None,
    })
}
