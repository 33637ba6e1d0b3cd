//! Solves equations between sizes.

use super::{Checked, Checker, Ty};
use crate::need::{Need, Test};
use crate::{Atom, Diagnostic, Nat, NatOp, Span, Symbol};

/// The largest literal that is tried as the solution of an equation that is not linear.
const LARGEST_GUESS: i64 = 4096;

impl Checker<'_> {
    /// Makes the sizes equal, or says that this must wait.
    pub(super) fn equate(&mut self, sizes: &[Nat; 2], types: &[Ty; 2], span: &Span) -> Checked<bool> {
        let [a, b] = sizes.each_ref().map(|size| self.resolved_size(size));
        self.within_limits(span)?;
        let gap = &a - &b;
        match gap.as_constant() {
            Some(0) => return Ok(true),
            Some(_) => return Err(self.size_mismatch(sizes, types, span)),
            None => {}
        }
        let unknowns = self.unknowns_in(&gap);
        let linear = unknowns.iter().rev().filter_map(|unknown| {
            let (factor, rest) = gap.linear_in(unknown)?;
            let rises = factor.summands().first()?.coefficient > 0;
            let (factor, multiple) = if rises { (factor, -&rest) } else { (-&factor, rest) };
            self.unknowns_in(&factor).is_empty().then_some((unknown, factor, multiple))
        });
        let linear: Vec<_> = linear.collect();
        let exact = linear
            .iter()
            .find_map(|(unknown, factor, multiple)| Some((unknown, multiple.exact_div(factor)?)));
        match (exact, &linear[..]) {
            (Some((unknown, value)), _) => self.solve_size(unknown, value),
            (None, [(unknown, factor, multiple)]) if unknowns.len() == 1 => {
                let need = Need::new("the size", "must divide exactly", multiple, Test::MultipleOf, factor);
                if need.decide() == Some(false) {
                    let unknown = unknown.label().trim_start_matches('?');
                    let note = format!("no whole `{unknown}` makes `{a}` equal to `{b}`");
                    return Err(self.mismatch(types, span).note(note));
                }
                self.solve_size(unknown, multiple / factor);
                self.needs.push((need.clone(), span.clone()));
                self.obligations.push((need, span.clone()));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Solves `?n / d = m` by `?n = m * d`, and an equation such as `?n * ?n = 16` by trying values.
    pub(super) fn guess_size(&mut self, sizes: &[Nat; 2], types: &[Ty; 2], span: &Span) -> Checked<bool> {
        let [a, b] = sizes.each_ref().map(|size| self.resolved_size(size));
        let gap = &a - &b;
        let [unknown] = &self.unknowns_in(&gap)[..] else { return Ok(false) };
        let quotient = Symbol::fresh("");
        let mut division = None;
        let abstracted = gap.map_atoms(&mut |atom| match atom {
            Atom::Binary(NatOp::Div, x, d) if division.is_none() && x.mentions(unknown) => {
                division = Some((x.clone(), d.clone()));
                Some(Nat::var(&quotient))
            }
            _ => None,
        });
        if let (Some((x, d)), Some((factor, rest))) = (division, abstracted.linear_in(&quotient))
            && !abstracted.mentions(unknown)
            && let Some(value) = (-&rest).exact_div(&factor)
        {
            let exact = [x, value * d];
            // The equation itself stays, to be proved.
            let solved = self.equate(&exact, types, span)? || self.guess_size(&exact, types, span)?;
            if solved {
                self.postponed
                    .push((super::Goal::Equal { sizes: [a, b], types: types.clone() }, span.clone()));
            }
            return Ok(solved);
        }
        if a.mentions(unknown) && b.mentions(unknown) {
            return Ok(false);
        }
        let others = gap.vars().into_iter().filter(|var| var != unknown).map(|var| Nat::var(&var));
        let solves = |value: &Nat| gap.with(unknown, value).is(0);
        let Some(value) = others.chain((0..=LARGEST_GUESS).map(Nat::from)).find(solves) else {
            return Ok(false);
        };
        self.solve_size(unknown, value);
        Ok(true)
    }

    pub(super) fn size_mismatch(&mut self, sizes: &[Nat; 2], types: &[Ty; 2], span: &Span) -> Diagnostic {
        let [a, b] = sizes.each_ref().map(|size| self.resolved_size(size));
        let error = self.mismatch(types, span);
        let gap = &a - &b;
        error.note(match (gap.as_constant(), self.unknowns_in(&gap).is_empty()) {
            (Some(_), _) => format!("the sizes `{a}` and `{b}` differ"),
            (None, true) if a.to_string() == b.to_string() => format!("two different sizes are called `{a}`"),
            (None, true) => format!("the sizes `{a}` and `{b}` are not known to be equal"),
            (None, false) => {
                format!("cannot solve `{a} = {b}` for the sizes marked `?`: add a type annotation")
            }
        })
    }

    /// Oldest first.
    fn unknowns_in(&self, size: &Nat) -> Vec<Symbol> {
        size.vars().into_iter().filter(|var| self.open.contains_key(var)).collect()
    }

    pub(super) fn solve_size(&mut self, unknown: &Symbol, value: Nat) {
        self.open.remove(unknown);
        self.size_solutions.insert(unknown.clone(), value);
    }
}
