//! The `affine` dialect, and its maps.

use melior::ir::operation::OperationLike;
use melior::ir::{AffineExpr, AffineMap, AttributeLike};
use mlir_sys as sys;
use rise::{Op as Arithmetic, Term};

use super::Result;
use super::importer::Importer;
use super::operands::{mixed, segments};
use super::scalars::neutral;
use super::value::Value;
use crate::ir::{DYNAMIC, Op, Operation};

/// By the numbers of `arith::AtomicRMWKind`.
pub(super) const REDUCTIONS: [&str; 16] = [
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf", "minnumf",
    "minsi", "minui", "mulf", "muli", "ori", "xori",
];

impl<'m> Importer<'m> {
    pub fn affine(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        Ok(match (kind, operands) {
            ("affine.apply", _) => self.apply(op, op.map("map"), operands),
            ("affine.min" | "affine.max", _) => {
                let all = self.apply(op, op.map("map"), operands);
                vec![self.combine(op, if kind == "affine.min" { "minsi" } else { "maxsi" }, &all)]
            }
            ("affine.load", [memref, indices @ ..]) => {
                let indices = self.apply(op, op.map("map"), indices);
                vec![self.load(op, memref.view(), &indices)?]
            }
            ("affine.store", [value, memref, indices @ ..]) => {
                let indices = self.apply(op, op.map("map"), indices);
                self.store(op, memref.view(), &indices, value)?;
                Vec::new()
            }
            ("affine.prefetch", _) => Vec::new(),
            ("affine.for", _) => {
                let [lower, upper, init] = segments(op, operands);
                let (lower, upper) = (
                    self.apply(op, op.map("lowerBoundMap"), lower),
                    self.apply(op, op.map("upperBoundMap"), upper),
                );
                let ends = [
                    self.combine(op, "maxsi", &lower),
                    self.combine(op, "minsi", &upper),
                    Value::index(op.integer("step").unwrap_or(1)),
                ];
                let bounds = self.bounds(op, ends.each_ref().map(std::slice::from_ref));
                self.fold(op, &bounds, init, &mut |importer, counter, now| {
                    importer.region(op, 0, [counter, now].concat())
                })?
            }
            ("affine.parallel", _) => self.parallel(op, operands)?,
            ("affine.if", _) => {
                let condition = self.contains(op, operands);
                self.choose(op, &condition, &mut |importer, holds| {
                    importer.region(op, usize::from(!holds), Vec::new())
                })?
            }
            ("affine.delinearize_index", [flat, basis @ ..]) => {
                let (mut rest, mut indices) = (flat.clone(), Vec::new());
                for length in mixed(op, "static_basis", basis).iter().rev().take(op.result_count() - 1) {
                    indices.insert(0, self.integer(op, "mod", &rest, length));
                    rest = self.integer(op, "floordivsi", &rest, length);
                }
                [vec![rest], indices].concat()
            }
            ("affine.linearize_index", _) => {
                let dynamic =
                    op.integers("static_basis").into_iter().filter(|length| *length == DYNAMIC).count();
                let (indices, basis) = operands.split_at(operands.len() - dynamic);
                let basis = mixed(op, "static_basis", basis);
                let inner = indices.iter().skip(1).zip(&basis[basis.len() + 1 - indices.len()..]);
                vec![inner.fold(indices[0].clone(), |flat, (index, length)| {
                    let row = self.integer(op, "muli", &flat, length);
                    self.integer(op, "addi", &row, index)
                })]
            }
            _ => return Err(self.unsupported(op)),
        })
    }

    /// The results of a map, for the values of its dimensions and then of its symbols.
    pub fn apply(&mut self, op: Op<'m>, map: AffineMap, inputs: &[Value]) -> Vec<Value> {
        let results = (0..map.result_count()).filter_map(|at| map.result(at).ok());
        results.map(|result| self.evaluate(op, result, inputs.split_at(map.dim_count()))).collect()
    }

    fn evaluate(&mut self, op: Op<'m>, expression: AffineExpr, inputs: (&[Value], &[Value])) -> Value {
        let kind = match expression {
            e if e.is_dim() => return inputs.0[e.dim_position()].clone(),
            e if e.is_symbol() => return inputs.1[e.symbol_position()].clone(),
            e if e.is_constant() => return Value::literal(e.constant_value().into()),
            e if e.is_add() => "addi",
            e if e.is_mul() => "muli",
            e if e.is_mod() => "mod",
            e if e.is_floor_div() => "floordivsi",
            _ => "ceildivsi",
        };
        let [a, b] = [expression.lhs(), expression.rhs()].map(|operand| self.evaluate(op, operand, inputs));
        self.integer(op, kind, &a, &b)
    }

    /// Whether the operands of an `affine.if` are in its set.
    fn contains(&mut self, op: Op<'m>, operands: &[Value]) -> Term {
        let attribute = op.attribute("condition").expect("the verifier asks for a set");
        // SAFETY: the verifier has checked that the attribute is a set, and each position is below its count.
        let (dimensions, constraints) = unsafe {
            let set = sys::mlirIntegerSetAttrGetValue(attribute.to_raw());
            let constraint = |at| {
                (
                    AffineExpr::from_raw(sys::mlirIntegerSetGetConstraint(set, at)),
                    sys::mlirIntegerSetIsConstraintEq(set, at),
                )
            };
            (
                sys::mlirIntegerSetGetNumDims(set) as usize,
                (0..sys::mlirIntegerSetGetNumConstraints(set)).map(constraint).collect::<Vec<_>>(),
            )
        };
        let mut tests = vec![Value::Scalar(Term::literal(true))];
        for (expression, is_equation) in constraints {
            let value = self.evaluate(op, expression, operands.split_at(dimensions));
            tests.push(self.compare(
                if is_equation { Arithmetic::Eq } else { Arithmetic::Ge },
                &value,
                &Value::index(0),
            ));
        }
        self.combine(op, "andi", &tests).term()
    }

    fn parallel(&mut self, op: Op<'m>, operands: &[Value]) -> Result<Vec<Value>> {
        let (lower, upper) = operands.split_at(op.map("lowerBoundsMap").input_count());
        let [lower, upper] =
            [("lowerBounds", lower, "maxsi"), ("upperBounds", upper, "minsi")].map(|(name, inputs, kind)| {
                let mut all = self.apply(op, op.map(&format!("{name}Map")), inputs).into_iter();
                let groups = op.integers(&format!("{name}Groups")).into_iter();
                groups
                    .map(|count| {
                        self.combine(op, kind, &all.by_ref().take(count as usize).collect::<Vec<_>>())
                    })
                    .collect::<Vec<_>>()
            });
        let steps: Vec<Value> = op.integers("steps").into_iter().map(Value::index).collect();
        let (mut kinds, mut init) = (Vec::new(), Vec::new());
        for (code, output) in op.integers("reductions").into_iter().zip(op.outputs()) {
            let kind = REDUCTIONS.get(code as usize).copied().unwrap_or_default();
            init.push(Value::literal(
                neutral(kind, self.shape_of(op, output)?.1).ok_or_else(|| self.unsupported(op))?,
            ));
            kinds.push(kind);
        }
        self.fold(op, &self.bounds(op, [&lower, &upper, &steps]), &init, &mut |importer, counters, now| {
            let each = importer.region(op, 0, counters)?.into_iter().zip(now).zip(&kinds);
            Ok(each.map(|((new, acc), kind)| importer.integer(op, kind, &acc, &new)).collect())
        })
    }

    fn combine(&mut self, op: Op<'m>, kind: &str, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0].clone(), |all, value| self.integer(op, kind, &all, value))
    }

    /// A binary operation of `arith` whose result has the type of its operands.
    pub fn integer(&mut self, op: Op<'m>, kind: &str, a: &Value, b: &Value) -> Value {
        self.scalar(op, kind, &[a.clone(), b.clone()], a.ty()).expect("the operation is known")
    }
}
