//! Loads, stores and atomic updates. A lane whose pointer is outside its array counts as masked off.

use rewrite::imperative::Stmt;
use rise::{Nat, Op as Arithmetic, Scalar, ScalarType, Term};

use crate::import::Result;
use crate::import::importer::Importer;
use crate::import::value::{Value, View, reinterpret};
use crate::ir::{self, Op, Operation};

/// By the numbers of Triton's `RMWOp`, from 1. The last is an exchange.
const UPDATES: [&str; 10] = ["andi", "ori", "xori", "addi", "addf", "maxsi", "minsi", "maxui", "minui", ""];

impl<'m> Importer<'m> {
    pub fn access(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let array = self.pointed_array(op, op.inputs()[0])?;
        let ty = ir::pointee(op.inputs()[0]).filter(|ty| ty.bytes() == array.element().bytes());
        let ty = ty.ok_or_else(|| {
            self.error(op, format!("`{kind}` sees an array of {} as one of another width", array.element()))
        })?;
        let old = |at: &Nat| reinterpret(array.cell.term().at(std::slice::from_ref(at)), ty);
        let zero = Value::literal(Scalar::zero(ty));
        if kind == "tt.load" {
            return Ok(vec![self.lift(op, operands, &mut |importer, lane| {
                let (is_on, at) = importer.lane(op, &array, &lane[0], lane.get(1))?;
                Ok(importer.bind(Term::if_else(is_on, old(&at), lane.get(2).unwrap_or(&zero).term())))
            })?]);
        }
        let update = match op.integer("atomic_rmw_op") {
            Some(code) => UPDATES.get((code - 1) as usize).copied(),
            None => Some(""),
        };
        // After the pointer come the values, and then perhaps a mask.
        let (values, mask) =
            operands[1..].split_at_checked(if kind == "tt.atomic_cas" { 2 } else { 1 }).unzip();
        let ((update, values), mask) = update.zip(values).zip(mask).ok_or_else(|| self.unsupported(op))?;
        let shape = operands[0].as_view().map_or(Vec::new(), |view| view.shape.clone());
        let before = self.allocate_of(op, &shape, ty)?;
        self.each_element(&shape, &mut |importer, indices| {
            let lane = importer.elements_at(op, &[&operands[..1], mask].concat(), &indices)?;
            let (condition, at) = importer.lane(op, &array, &lane[0], lane.get(1))?;
            let then = importer.nested(importer.place.clone(), |importer| {
                let mut values = importer.elements_at(op, values, &indices)?;
                let mut new = values.pop().expect("there is a value");
                if kind != "tt.store" {
                    let old = importer.bind(old(&at));
                    if op.outputs().into_iter().any(ir::is_used) {
                        importer.store(op, &before, &indices, &old)?;
                    }
                    if let Some(expected) = values.pop() {
                        let bits = [&old, &expected].map(|value| as_bits(value.term()));
                        let is_expected = Term::op(Arithmetic::Eq, bits);
                        new = importer.bind(Term::if_else(is_expected, new.term(), old.term()));
                    } else if !update.is_empty() {
                        new = importer.integer(op, update, &old, &new);
                    }
                }
                let value = reinterpret(new.term(), array.element());
                importer.block.push(Stmt::Store { target: array.cell.clone(), position: vec![at], value });
                Ok(())
            })?;
            match condition.as_literal().is_some_and(Scalar::is_true) {
                true => importer.block.extend(then),
                false => importer.block.push(Stmt::If { condition, then, otherwise: Vec::new() }),
            }
            Ok(())
        })?;
        Ok(vec![if operands[0].as_view().is_some() {
            Value::Array(before)
        } else {
            self.load(op, &before, &[])?
        }])
    }

    /// Whether a lane takes part, and its index in the array.
    fn lane(
        &mut self,
        op: Op<'m>,
        array: &View,
        offset: &Value,
        mask: Option<&Value>,
    ) -> Result<(Term, Nat)> {
        let mut is_on = mask.cloned().unwrap_or(Value::literal(true.into()));
        let mut tests = Vec::new();
        // What the mask already says is not tested again.
        let masked = self.place.facts.with_guard(&is_on.term().as_guard().unwrap_or_default(), true);
        let around = std::mem::replace(&mut self.place.facts, masked);
        tests.push(self.compare(Arithmetic::Ge, offset, &Value::index(0)));
        tests.push(self.compare(Arithmetic::Lt, offset, &Value::index(&array.shape[0])));
        self.place.facts = around;
        for test in tests {
            is_on = self.integer(op, "andi", &test, &is_on);
        }
        Ok((is_on.term(), self.index(op, offset, &array.shape[0])?))
    }
}

fn as_bits(term: Term) -> Term {
    let bytes = term.ty().as_scalar().map(ScalarType::bytes);
    let fits = |ty: &ScalarType| ty.is_signed_integer() && Some(ty.bytes()) == bytes;
    reinterpret(term, ScalarType::ALL.into_iter().find(fits).expect("every width has an integer type"))
}
