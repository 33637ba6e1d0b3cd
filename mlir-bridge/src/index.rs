//! Sizes and index expressions. Their arithmetic wraps and never traps.

use rise::{Atom, Nat, NatOp, Op, Summand};

use crate::builder::{Builder, Compare, Value};
use crate::ops;
use crate::scope::Scope;

impl Scope<'_, '_> {
    /// A value that is the same in all lanes, as an `index`.
    pub fn offset(&self, value: &Nat) -> Value {
        match value.as_constant() {
            Some(constant) => self.b.index(constant),
            None => self.b.to_index(self.nat(value)),
        }
    }

    /// An `i64`, or a vector of them if it differs between lanes.
    ///
    /// What changes least often is added first, so that LLVM can hoist it out of loops. The constant comes
    /// last, so that neighbouring accesses share the rest and the constant becomes a displacement.
    pub fn nat(&self, value: &Nat) -> Value {
        let mut summands: Vec<&Summand> = value.summands().iter().collect();
        summands.sort_by_cached_key(|summand| {
            summand.factors.iter().map(|atom| self.rank(atom)).max().unwrap_or((true, usize::MAX))
        });
        let terms = summands.into_iter().map(|summand| self.summand(summand));
        terms.reduce(|sum, term| self.b.binary("arith.addi", sum, term)).unwrap_or_else(|| self.b.i64(0))
    }

    /// Whether `value >= 0`.
    pub fn not_negative(&self, value: &Nat) -> Value {
        self.lane_test(value).unwrap_or_else(|| self.b.test(self.nat(value), Compare::Ge, 0))
    }

    fn summand(&self, summand: &Summand) -> Value {
        let mut atoms: Vec<&Atom> = summand.factors.iter().collect();
        atoms.sort_by_cached_key(|atom| self.rank(atom));
        let coefficient = (summand.coefficient != 1).then(|| self.b.i64(summand.coefficient as i64));
        let factors = coefficient.into_iter().chain(atoms.into_iter().map(|atom| self.atom(atom)));
        factors.reduce(|x, y| self.b.binary("arith.muli", x, y)).unwrap_or_else(|| self.b.i64(1))
    }

    fn atom(&self, atom: &Atom) -> Value {
        let b = self.b;
        let (op, left, right) = match atom {
            Atom::Var(name) => return self.variables[name].value,
            Atom::Binary(op, left, right) => (*op, left, right),
        };
        let x = self.nat(left);
        let constant = right.as_constant().filter(|divisor| *divisor > 0);
        match (op, constant) {
            (NatOp::Div, Some(d)) if d.count_ones() == 1 => b.immediate("arith.shrsi", x, d.ilog2().into()),
            // Two buffers that swap share one bit. Given one of its own, LLVM reads from both and selects.
            (NatOp::Mod, Some(2)) if left.constant_part() == 1 => {
                b.immediate("arith.xori", b.immediate("arith.andi", self.nat(&(left - 1)), 1), 1)
            }
            (NatOp::Mod, Some(d)) if d.count_ones() == 1 => b.immediate("arith.andi", x, d - 1),
            (NatOp::Div | NatOp::Mod, _) if self.facts.proves_nonnegative(&(right - 1)) => {
                // Facts may fail in a lane that is off, and it must not trap there.
                let y = match constant {
                    Some(d) => b.i64(d),
                    None => b.immediate("arith.maxui", self.tame(self.nat(right)), 1),
                };
                divide_by_positive(b, op, x, y, self.facts.proves_nonnegative(left))
            }
            (NatOp::Div | NatOp::Mod, _) => binary(b, op, self.tame(x), self.tame(self.nat(right))),
            _ => binary(b, op, x, self.nat(right)),
        }
    }

    /// Orders atoms by how often they change. Vectors come after all scalars.
    fn rank(&self, atom: &Atom) -> (bool, usize) {
        match atom {
            Atom::Var(name) => (self.variables[name].value.is_vector(), self.variables[name].rank),
            Atom::Binary(_, left, right) => {
                let atoms = left.summands().iter().chain(right.summands()).flat_map(|part| &part.factors);
                atoms.map(|atom| self.rank(atom)).max().unwrap_or_default()
            }
        }
    }
}

/// Applies `op` to operands of any sign.
pub fn binary(b: &Builder, op: NatOp, x: Value, y: Value) -> Value {
    match op {
        NatOp::Min => b.binary("arith.minsi", x, y),
        NatOp::Max => b.binary("arith.maxsi", x, y),
        NatOp::Mod => remainder(b, x, y, binary(b, NatOp::Div, x, y)),
        NatOp::Div => {
            let truncated = ops::divide(b, Op::Div, x, y);
            let rest = remainder(b, x, y, truncated);
            let signs_differ = b.test(b.binary("arith.xori", rest, y), Compare::Lt, 0);
            let rounded_up = b.all([signs_differ, b.test(rest, Compare::Ne, 0), b.test(y, Compare::Ne, 0)]);
            b.select(rounded_up, b.immediate("arith.subi", truncated, 1), truncated)
        }
    }
}

fn divide_by_positive(b: &Builder, op: NatOp, x: Value, y: Value, x_is_natural: bool) -> Value {
    if x_is_natural {
        return b.binary(if op == NatOp::Div { "arith.divui" } else { "arith.remui" }, x, y);
    }
    // For a negative `x`, the floor of `x / y` is `!(!x / y)`.
    let sign = b.immediate("arith.shrsi", x, 63);
    let quotient = b.binary("arith.xori", b.binary("arith.divui", b.binary("arith.xori", x, sign), y), sign);
    if op == NatOp::Div { quotient } else { remainder(b, x, y, quotient) }
}

fn remainder(b: &Builder, x: Value, y: Value, quotient: Value) -> Value {
    b.binary("arith.subi", x, b.binary("arith.muli", quotient, y))
}
