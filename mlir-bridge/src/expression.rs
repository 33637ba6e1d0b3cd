//! Expressions. In a vector loop, a result is a vector just if it may differ between lanes.

use dpia::flat::{BufferId, Expr};
use rise::{Nat, Op, ScalarType};

use crate::builder::Value;
use crate::ops::Operations;
use crate::scope::Scope;

impl Scope<'_, '_> {
    pub fn expression(&self, expression: &Expr) -> Value {
        match expression {
            Expr::Literal(value) => self.b.constant(*value),
            Expr::Var(name, _) => self.variables[name].value,
            Expr::Index(value) => self.nat(value),
            Expr::NotNegative(value) => self.not_negative(value),
            Expr::Load { buffer, offset, .. } => self.load(*buffer, offset),
            Expr::Op(op, operands) => self.operation(*op, operands),
            Expr::If(parts) => self.choice(parts),
        }
    }

    fn load(&self, buffer: BufferId, offset: &Nat) -> Value {
        let source = self.memref(buffer);
        if self.is_by_value(buffer) {
            return self.b.decode(source, self.unit.kernel.buffers[buffer].element);
        }
        if self.lanes.is_some() {
            return self.load_lanes(buffer, offset);
        }
        self.note_read(buffer, offset);
        self.b.load(source, self.offset(offset), 1)
    }

    fn operation(&self, op: Op, operands: &[Expr]) -> Value {
        let operations = Operations {
            b: self.b,
            floats: self.unit.kernel.floats,
            features: self.unit.features,
            is_standalone: self.unit.is_standalone,
        };
        if let Some(value) = self.on_words(op, operands, operations) {
            return value;
        }
        let mut values: Vec<Value> = operands.iter().map(|operand| self.expression(operand)).collect();
        let divides = matches!(op, Op::Div | Op::Rem) && values[0].element().is_integer();
        let by_constant = matches!(operands.last(), Some(Expr::Literal(_)));
        if (divides && !by_constant) || matches!(op, Op::Sin | Op::Cos | Op::Pow) {
            values.iter_mut().for_each(|value| *value = self.tame(*value));
        }
        operations.apply(op, &values)
    }

    fn choice(&self, [condition, then, otherwise]: &[Expr; 3]) -> Value {
        let (b, holds) = (self.b, self.expression(condition));
        if self.is_settled(holds) {
            self.expression(then)
        } else if self.is_cheap(then, condition) && self.is_cheap(otherwise, condition) {
            b.select(holds, self.expression(then), self.expression(otherwise))
        } else if holds.is_vector() {
            let then = self.masked(holds).expression(then);
            b.select(holds, then, self.masked(b.not(holds)).expression(otherwise))
        } else {
            let side = |outcome, value| move || self.given(condition, outcome).expression(value);
            b.choose(holds, side(true, then), side(false, otherwise))
        }
    }

    /// Whether it is both safe and quick to evaluate `expression` when it is not needed, after `condition`.
    fn is_cheap(&self, expression: &Expr, condition: &Expr) -> bool {
        use Op::*;
        let is_cheap = |part| self.is_cheap(part, condition);
        match expression {
            Expr::Literal(_) | Expr::Var(..) | Expr::Index(_) | Expr::NotNegative(_) => true,
            // A masked load would keep a local out of registers.
            Expr::Load { buffer, offset, .. } => {
                evaluates(condition, expression)
                    || (self.lanes.is_some() && !tests_indices(condition))
                    || (self.mask().is_none()
                        && self.lanes.is_some()
                        && self.locals.contains_key(buffer)
                        && self.facts.proves_in_range(offset, &self.unit.kernel.buffers[*buffer].length))
            }
            Expr::Op(op, _) if op.is_transcendental() || matches!(op, Div | Rem | Sqrt) => false,
            Expr::Op(_, operands) => operands.iter().all(is_cheap),
            Expr::If(parts) => parts.iter().all(is_cheap),
        }
    }
}

/// Whether evaluating `whole` is sure to evaluate `part`.
fn evaluates(whole: &Expr, part: &Expr) -> bool {
    match whole {
        Expr::Op(_, operands) => operands.iter().any(|operand| evaluates(operand, part)),
        Expr::If(parts) => evaluates(&parts[0], part),
        _ => whole == part,
    }
}

/// Whether a condition bounds some index. Only then may a load in a branch rely on it.
pub(crate) fn tests_indices(condition: &Expr) -> bool {
    match condition {
        Expr::NotNegative(_) => true,
        // What decides a number, as the guard of a padded read does, says nothing of the outcome.
        _ if condition.ty() != ScalarType::Bool => false,
        Expr::Op(_, operands) => operands.iter().any(tests_indices),
        Expr::If(parts) => parts.iter().any(tests_indices),
        _ => false,
    }
}
