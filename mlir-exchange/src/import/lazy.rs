//! Tensors whose elements follow from their indices, as ranges, splats, masks and offsets do. Reading one gives an
//! index expression or a guard, which the dependence test can see through.

use std::collections::HashMap;

use rewrite::imperative::Stmt;
use rise::{Nat, ScalarType, Symbol};

use super::Result;
use super::importer::{Importer, tabulate};
use super::value::{Value, View};
use crate::ir::{Op, Operation};

/// For the variable of each such tensor, its element at some indices.
pub(super) type Formulas = HashMap<Symbol, (Vec<Value>, Value)>;

type Element<'e, 'm> = &'e mut dyn FnMut(&mut Importer<'m>, Vec<Value>) -> Result<Value>;

impl<'m> Importer<'m> {
    /// A new tensor, with what `element` gives at each place.
    pub fn generate(&mut self, op: Op<'m>, shape: &[Nat], element: Element<'_, 'm>) -> Result<View> {
        let mut sample = None;
        let trial = self.nested(self.place.clone(), |importer| {
            importer.each_element(shape, &mut |importer, indices| {
                sample = Some((indices.clone(), element(importer, indices)?));
                Ok(())
            })
        })?;
        let computes = trial.iter().any(|stmt| stmt.any(&|stmt| !matches!(stmt, Stmt::For(_))));
        let ty = match sample {
            Some(formula) if !computes && shape.iter().all(|length| self.is_invariant(length)) => {
                let whole = tabulate(shape, |indices| at(&formula, indices).term());
                let cell = self.declare(&self.result_name(op), whole);
                self.formulas.insert(cell.symbol.clone(), formula);
                return Ok(View::of(&cell));
            }
            Some((_, value)) => value.ty(),
            None => self.shape_of(op, op.outputs()[0])?.1,
        };
        let result = self.allocate_of(op, shape, ty)?;
        self.each_element(shape, &mut |importer, indices| {
            let value = element(importer, indices.clone())?;
            importer.store(op, &result, &indices, &value)
        })?;
        Ok(result)
    }

    /// What `scalar` makes of scalars, or of the elements of tensors. A scalar among tensors goes with each element.
    pub fn lift(&mut self, op: Op<'m>, operands: &[Value], scalar: Element<'_, 'm>) -> Result<Value> {
        let Some(first) = operands.iter().find_map(Value::as_view) else {
            return scalar(self, operands.to_vec());
        };
        for view in operands.iter().filter_map(Value::as_view) {
            self.require_same_shape(op, &first.shape, &view.shape)?;
        }
        let mut element = |importer: &mut Self, indices: Vec<Value>| {
            let elements = importer.elements_at(op, operands, &indices)?;
            scalar(importer, elements)
        };
        self.generate(op, &first.shape, &mut element).map(Value::Array)
    }

    /// [`Self::lift`] for an operation of `arith` with results of type `ty`.
    pub fn lifted(&mut self, op: Op<'m>, name: &str, operands: &[Value], ty: ScalarType) -> Result<Value> {
        self.lift(op, operands, &mut |importer, elements| {
            importer.scalar(op, name, &elements, ty).ok_or_else(|| importer.unsupported(op))
        })
    }

    pub fn elements_at(&mut self, op: Op<'m>, operands: &[Value], indices: &[Value]) -> Result<Vec<Value>> {
        let element = |operand: &Value| {
            operand.as_view().map_or(Ok(operand.clone()), |view| self.load(op, view, indices))
        };
        operands.iter().map(element).collect()
    }

    /// The element at a position in a variable, if it has a formula.
    pub fn by_formula(&mut self, cell: &Symbol, position: &[Nat]) -> Option<Value> {
        Some(match at(self.formulas.get(cell)?, position) {
            Value::Index(index, ty) => Value::Index(self.place.facts.simplify(&index), ty),
            other => other,
        })
    }
}

fn at((axes, element): &(Vec<Value>, Value), indices: &[Nat]) -> Value {
    let pair = |(axis, index): (&Value, &Nat)| Some((axis.as_index()?.as_var()?.clone(), index.clone()));
    let values: Vec<(Symbol, Nat)> = axes.iter().zip(indices).filter_map(pair).collect();
    let value_of =
        |symbol: &Symbol| values.iter().find(|(axis, _)| axis == symbol).map(|(_, index)| index.clone());
    match element {
        Value::Index(index, ty) => Value::Index(index.substitute(&value_of), *ty),
        _ => Value::Scalar(element.term().substitute_indices(&values)),
    }
}
