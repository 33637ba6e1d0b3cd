//! What the operations ask of the dynamic sizes, and bounds on index expressions.

use melior::ir::operation::OperationLike;
use rise::{Atom, Condition, Facts, Nat, NatOp, Relation, Symbol};

use super::Result;
use super::importer::Importer;
use crate::ir::{Op, Operation};

#[derive(Default)]
pub(super) struct Requirements {
    /// Sizes that equal an expression in the others, and so disappear.
    solved: Vec<(Symbol, Nat)>,
    conditions: Vec<Condition>,
}

/// An index and its ends, which may mention the indices before it. The last is not known for all.
#[derive(Clone)]
pub(super) struct Range {
    pub index: Symbol,
    pub first: Nat,
    pub last: Option<Nat>,
}

impl Requirements {
    pub fn assuming(conditions: &[Condition]) -> Self {
        Self { solved: Vec::new(), conditions: conditions.to_vec() }
    }

    pub fn len(&self) -> usize {
        self.solved.len() + self.conditions.len()
    }

    pub fn resolve(&self, size: &Nat) -> Nat {
        self.solved.iter().fold(size.clone(), |size, (symbol, value)| size.with(symbol, value))
    }

    pub fn facts(&self) -> Facts {
        let each = self.conditions.iter().flat_map(Condition::nonnegatives);
        each.fold(Facts::default(), |facts, value| facts.assume(&self.resolve(&value)))
    }

    pub fn into_conditions(self) -> Vec<Condition> {
        let resolved = |c: &Condition| Condition {
            left: self.resolve(&c.left),
            right: self.resolve(&c.right),
            ..c.clone()
        };
        let is_open =
            |c: &Condition| !c.nonnegatives().iter().all(|gap| Facts::default().proves_nonnegative(gap));
        self.conditions.iter().map(resolved).filter(is_open).collect()
    }
}

impl<'m> Importer<'m> {
    /// Makes the program ask that `left` relate to `right`, if only the sizes decide that.
    pub fn require(&mut self, op: Op<'m>, left: &Nat, relation: Relation, right: &Nat) -> Result<()> {
        if self.place.is_conditional || !self.is_invariant(left) || !self.is_invariant(right) {
            return Ok(());
        }
        let (left, right) = (self.requirements.resolve(left), self.requirements.resolve(right));
        let condition = Condition {
            left: left.clone(),
            relation,
            right: right.clone(),
            reason: String::new(),
            advice: None,
        };
        let (facts, gaps) = (self.requirements.facts(), condition.nonnegatives());
        let is_same = |c: &Condition| (&c.left, c.relation, &c.right) == (&left, relation, &right);
        if gaps.iter().all(|gap| facts.proves_nonnegative(gap))
            || self.requirements.conditions.iter().any(is_same)
        {
            return Ok(());
        }
        if gaps.iter().any(|gap| facts.decide(gap) == Some(false)) {
            return Err(self.error(op, format!("`{}` needs {condition}, which does not hold", op.kind())));
        }
        let solution = |(size, value): (&Nat, &Nat)| {
            let symbol =
                size.as_var().filter(|symbol| relation == Relation::Equal && !value.mentions(symbol))?;
            facts.proves_nonnegative(value).then(|| (symbol.clone(), value.clone()))
        };
        // The later of two sizes goes, so that the one that stays is named after the first argument with it.
        match [(&left, &right), (&right, &left)].into_iter().filter_map(solution).max() {
            Some(solved) => self.requirements.solved.push(solved),
            None => {
                let reason = format!(
                    "`{}`{} must fit its operands",
                    op.kind(),
                    self.functions.source.at(op.location())
                );
                self.requirements.conditions.push(Condition { reason, ..condition });
            }
        }
        Ok(())
    }

    pub fn require_same_shape(&mut self, op: Op<'m>, a: &[Nat], b: &[Nat]) -> Result<()> {
        a.iter().zip(b).try_for_each(|(a, b)| self.require(op, a, Relation::Equal, b))
    }

    /// Asks that `length` be enough for every value of `index`.
    pub fn require_in_range(&mut self, op: Op<'m>, index: &Nat, length: &Nat) -> Result<()> {
        let facts = &self.place.facts;
        if facts.proves_lt(index, length) {
            return Ok(());
        }
        let Some(mut needed) = self.extreme(index, NatOp::Max).map(|last| last + 1) else { return Ok(()) };
        // An inner loop may be empty at the ends of an outer one.
        for _ in 0..4 {
            if facts.proves_lt(index, &(&needed - 1)) {
                needed = needed - 1;
            }
        }
        // The ends of a quotient and of a remainder need not be reached together, or at all.
        let is_plain = |atom: &Atom| {
            matches!(atom, Atom::Var(_)) || !self.place.ranges.iter().any(|range| atom.mentions(&range.index))
        };
        let is_exact = index.summands().iter().flat_map(|part| &part.factors).all(is_plain)
            && self
                .place
                .ranges
                .iter()
                .all(|range| range.last.as_ref().is_some_and(|n| self.is_invariant(n)));
        if !is_exact && (&needed - length).as_constant().is_some() {
            return Ok(());
        }
        self.require(op, &needed, Relation::AtMost, length)
    }

    /// Whether the expression mentions only sizes.
    pub fn is_invariant(&self, value: &Nat) -> bool {
        !self.place.ranges.iter().any(|range| value.mentions(&range.index))
    }

    /// An invariant bound on the expression: from above for `Max`, and from below for `Min`.
    pub fn extreme(&self, value: &Nat, which: NatOp) -> Option<Nat> {
        let Some(range) = self.place.ranges.iter().rfind(|range| value.mentions(&range.index)) else {
            return Some(value.clone());
        };
        if let Some(exact) = self.unrounded(value, which) {
            return self.extreme(&exact, which);
        }
        let opposite = if which == NatOp::Max { NatOp::Min } else { NatOp::Max };
        let varies = |atom: &Atom| atom.mentions(&range.index);
        let part = value.summands().iter().find(|part| part.factors.iter().any(varies))?;
        let atom = part.factors.iter().find(|atom| varies(atom))?;
        let (slope, rest) = line(value, atom)?;
        let direction = match &self.place.facts {
            facts if facts.proves_nonnegative(&slope) => which,
            facts if facts.proves_nonnegative(&-&slope) => opposite,
            _ => return None,
        };
        let bound = |new: &Nat| self.extreme(&(&slope * new + &rest), which);
        match atom {
            Atom::Var(_) if direction == NatOp::Max => bound(range.last.as_ref()?),
            Atom::Var(_) => bound(&range.first),
            Atom::Binary(op @ (NatOp::Min | NatOp::Max), a, b) => match (bound(a), bound(b)) {
                (Some(a), Some(b)) => {
                    Some(Nat::binary(if *op == direction { which } else { opposite }, &a, &b))
                }
                (a, b) => a.or(b).filter(|_| *op != direction),
            },
            Atom::Binary(_, _, d) if !self.is_invariant(d) => None,
            Atom::Binary(NatOp::Div, x, d) => bound(&(self.extreme(x, direction)? / d)),
            Atom::Binary(_, _, d) => bound(&if direction == NatOp::Max { d - 1 } else { 0.into() }),
        }
    }

    /// A bound on the expression without one of its quotients, if that lets counters cancel. A loop with a step
    /// ends at `lower + step * ((upper - 1 - lower) / step)`, whose two `lower`s must not be bounded apart.
    fn unrounded(&self, value: &Nat, which: NatOp) -> Option<Nat> {
        let atoms = value.summands().iter().flat_map(|part| &part.factors);
        let varying: Vec<&Atom> =
            atoms.filter(|atom| !self.is_invariant(&Nat::from((*atom).clone()))).collect();
        varying.iter().find_map(|atom| {
            let Atom::Binary(NatOp::Div, x, d) = atom else { return None };
            let (slope, rest) = line(value, atom)?;
            let times = slope.exact_div(d)?.as_constant()?;
            let exact = if (times > 0) == (which == NatOp::Max) { x * times } else { (x - d + 1) * times };
            let cancels = |other: &&Atom| {
                let slopes = line(&rest, other).zip(line(&exact, other));
                slopes.and_then(|((a, _), (b, _))| (a * b).as_constant()).is_some_and(|product| product < 0)
            };
            (varying.iter().any(cancels) && self.place.facts.proves_lt(&0.into(), d)).then(|| rest + exact)
        })
    }
}

/// `(slope, rest)` with `value = slope * atom + rest`, unless `atom` is multiplied by itself.
fn line(value: &Nat, atom: &Atom) -> Option<(Nat, Nat)> {
    let with = |new: i64| value.map_atoms(&mut |own| (own == atom).then(|| new.into()));
    let (slope, rest) = (with(1) - with(0), with(0));
    (&slope * Nat::from(atom.clone()) + &rest == *value).then_some((slope, rest))
}
