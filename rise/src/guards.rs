//! Conditions on indices, and what a branch on one may assume.

use crate::{Facts, Nat, Op, Prim, ScalarType, Term};

/// A comparison with a larger literal is no guard: its terms are moved about and added to, which must not wrap.
const MAX_LITERAL: u128 = 1 << 48;

impl Term {
    /// The condition that none of `values` is negative.
    pub fn guard(values: &[Nat]) -> Term {
        let test = |value: &Nat| {
            let positive =
                Nat::from_summands(value.summands().iter().filter(|s| s.coefficient > 0).cloned().collect());
            Term::op(Op::Le, [Term::nat(&positive - value), Term::nat(positive)])
        };
        let both = |rest, first| Term::if_else(first, rest, Term::literal(false));
        values.iter().rev().map(test).reduce(both).unwrap_or_else(|| Term::literal(true))
    }

    /// The inverse of [`Self::guard`]: expressions that are all at least zero exactly when this holds.
    pub fn as_guard(&self) -> Option<Vec<Nat>> {
        let index = |term: &Term| match term.as_literal() {
            Some(value) if value.ty() == ScalarType::I64 => {
                (value.to_integer().unsigned_abs() <= MAX_LITERAL).then(|| Nat::from(value.bits() as i64))
            }
            _ => term.as_nat().cloned(),
        };
        match self.as_prim()? {
            (Prim::If, [first, rest, no]) if no.as_literal() == Some(false.into()) => {
                Some([first.as_guard()?, rest.as_guard()?].concat())
            }
            (Prim::Op(op), [a, b]) if op.is_comparison() => {
                let gap = index(b)? - index(a)?;
                match op {
                    Op::Le => Some(vec![gap]),
                    Op::Lt => Some(vec![gap - 1]),
                    Op::Ge => Some(vec![-&gap]),
                    Op::Gt => Some(vec![-&gap - 1]),
                    Op::Eq => Some(vec![-&gap, gap]),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether the term is a read at a negative index, which is how to say that any value will do.
    pub fn is_unspecified(&self) -> bool {
        let Some((Prim::Index, [array, index])) = self.as_prim() else { return false };
        index.as_nat().and_then(Nat::as_constant).is_some_and(|index| index < 0) || array.is_unspecified()
    }

    /// Like [`Self::try_map_children`], but `child` gets the facts that hold where it stands.
    pub fn try_map_with_facts<E>(
        &self,
        facts: &Facts,
        mut child: impl FnMut(&Term, &Facts) -> Result<Term, E>,
    ) -> Result<Term, E> {
        let guard = match self.as_prim() {
            Some((Prim::If, [condition, ..])) => condition.as_guard(),
            _ => None,
        };
        let mut position = 0;
        self.try_map_children(|term, var| {
            position += 1;
            match (var, &guard) {
                (Some(var), _) => child(term, &facts.with_var(var)),
                (_, Some(guard)) if position > 1 => child(term, &facts.with_guard(guard, position == 2)),
                _ => child(term, facts),
            }
        })
    }

    /// Calls `visit` on each child, with the facts that hold where it stands.
    pub fn visit_with_facts(&self, facts: &Facts, mut visit: impl FnMut(&Term, &Facts)) {
        let Ok(_) = self.try_map_with_facts(facts, |child, facts| {
            visit(child, facts);
            Ok::<_, std::convert::Infallible>(child.clone())
        });
    }
}

impl Facts {
    /// These facts, in the branch where the guard `holds` or in the other.
    #[must_use]
    pub fn with_guard(&self, guard: &[Nat], holds: bool) -> Self {
        match guard {
            _ if holds => guard.iter().fold(self.clone(), |facts, value| facts.assume(value)),
            [only] => self.assume(&(-only - 1)),
            _ => self.clone(),
        }
    }

    /// The part of a guard that is not known to hold, simplified, or `None` if it is known to fail.
    pub fn undecided(&self, guard: &[Nat]) -> Option<Vec<Nat>> {
        let mut open = Vec::new();
        for value in guard.iter().map(|value| self.simplify(value)) {
            match self.decide(&value) {
                Some(false) => return None,
                None if !open.contains(&value) => open.push(value),
                _ => {}
            }
        }
        Some(open)
    }
}
