//! A kernel's size conditions, evaluated as [`Nat::evaluate`] does: an overflow anywhere is a failure.

use rise::{Atom, Nat, NatOp, ScalarType, Summand};

use crate::builder::{Builder, Compare, Value};
use crate::index;
use crate::scope::Scope;

/// Whether every size and every condition is at least zero.
pub fn hold(scope: &Scope) -> Value {
    let kernel = scope.unit.kernel;
    let mut checked = Checked { scope, requirements: Vec::new() };
    for condition in kernel.sizes.iter().map(Nat::var).chain(kernel.conditions.iter().cloned()) {
        let value = checked.nat(&condition);
        checked.require(scope.b.test(value, Compare::Ge, 0));
    }
    scope.b.all(checked.requirements)
}

/// The product of two `i64`s, and whether it fits.
pub fn multiply(b: &Builder, x: Value, y: Value) -> (Value, Value) {
    let halves = b.operation("arith.mulsi_extended", &[x, y], &[], &[ScalarType::I64.into(); 2], Vec::new());
    (halves[0], b.compare(halves[1], Compare::Eq, b.immediate("arith.shrsi", halves[0], 63)))
}

struct Checked<'s, 'a, 'c> {
    scope: &'s Scope<'a, 'c>,
    requirements: Vec<Value>,
}

impl Checked<'_, '_, '_> {
    fn nat(&mut self, value: &Nat) -> Value {
        let b = self.scope.b;
        let terms: Vec<Value> = value.summands().iter().map(|summand| self.summand(summand)).collect();
        let sum = terms.into_iter().reduce(|x, y| {
            let sum = b.binary("arith.addi", x, y);
            // Without overflow, the sum is below `x` just if `y` is negative.
            self.require(b.compare(b.compare(sum, Compare::Lt, x), Compare::Eq, b.test(y, Compare::Lt, 0)));
            sum
        });
        sum.unwrap_or_else(|| b.i64(0))
    }

    fn summand(&mut self, summand: &Summand) -> Value {
        let b = self.scope.b;
        if i64::try_from(summand.coefficient).is_err() {
            self.require(b.constant(false.into()));
        }
        let coefficient = (summand.coefficient != 1).then(|| b.i64(summand.coefficient as i64));
        let atoms: Vec<Value> = summand.factors.iter().map(|atom| self.atom(atom)).collect();
        let product = coefficient.into_iter().chain(atoms).reduce(|x, y| {
            let (product, fits) = multiply(b, x, y);
            self.require(fits);
            product
        });
        product.unwrap_or_else(|| b.i64(1))
    }

    fn atom(&mut self, atom: &Atom) -> Value {
        let b = self.scope.b;
        let (op, left, right) = match atom {
            Atom::Var(name) => return self.scope.variables[name].value,
            Atom::Binary(op, left, right) => (*op, left, right),
        };
        let (x, y) = (self.nat(left), self.nat(right));
        if op == NatOp::Div && right.as_constant().is_none_or(|divisor| divisor == -1) {
            self.require(b.not(b.all([b.test(x, Compare::Eq, i64::MIN), b.test(y, Compare::Eq, -1)])));
        }
        index::binary(b, op, x, y)
    }

    fn require(&mut self, condition: Value) {
        if !self.requirements.contains(&condition) {
            self.requirements.push(condition);
        }
    }
}
