//! The `linalg` dialect. Named operations have become `linalg.generic` before they come here.

use melior::ir::{TypeLike, ValueLike};
use rise::{Nat, Op as Arithmetic, Relation, Scalar, Symbol, Term};

use super::Result;
use super::importer::Importer;
use super::operands::segments;
use super::value::{Value, View};
use crate::ir::{self, Op, Operation};

/// From an operand's number and the loops' counters to the place of its element.
type Indices<'f, 'm> = &'f dyn Fn(&mut Importer<'m>, usize, &[Value]) -> Vec<Value>;

impl<'m> Importer<'m> {
    pub fn linalg(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        match (kind, operands) {
            ("linalg.index", _) => Ok(vec![self.counters[op.integer("dim").unwrap_or(0) as usize].clone()]),
            ("linalg.generic", _) => {
                let maps: Vec<_> = op.list("indexing_maps").into_iter().map(ir::affine_map).collect();
                let is_reduction =
                    op.list("iterator_types").into_iter().map(|kind| kind.to_string().contains("reduction"));
                let [inputs, _] = segments(op, operands);
                self.structured(
                    op,
                    operands,
                    inputs.len(),
                    &is_reduction.collect::<Vec<_>>(),
                    &|importer, at, counters| importer.apply(op, maps[at], counters),
                )
            }
            ("linalg.map", [inputs @ .., output]) => self.structured(
                op,
                operands,
                inputs.len(),
                &vec![false; output.view().shape.len()],
                &|_, _, counters| counters.to_vec(),
            ),
            ("linalg.reduce", [first, ..]) => {
                let (dimensions, inputs) = (op.integers("dimensions"), operands.len() / 2);
                let is_reduction: Vec<bool> =
                    (0..first.view().shape.len() as i64).map(|dim| dimensions.contains(&dim)).collect();
                self.structured(op, operands, inputs, &is_reduction, &|_, at, counters| {
                    let each =
                        counters.iter().zip(&is_reduction).filter(|(_, is_gone)| at < inputs || !**is_gone);
                    each.map(|(counter, _)| counter.clone()).collect()
                })
            }
            ("linalg.softmax", [input, output]) if input.ty().is_float() => {
                self.softmax(op, input.view(), output.view())
            }
            _ => Err(self.unsupported(op)),
        }
    }

    /// Loops around the region of `op`, which gets from each operand the element that `indices` says.
    fn structured(
        &mut self,
        op: Op<'m>,
        operands: &[Value],
        inputs: usize,
        is_reduction: &[bool],
        indices: Indices<'_, 'm>,
    ) -> Result<Vec<Value>> {
        // A loop is as long as each dimension that it indexes alone.
        let symbols: Vec<Nat> = is_reduction.iter().map(|_| Nat::var(&Symbol::fresh("counter"))).collect();
        let mut extents: Vec<Option<Nat>> = vec![None; symbols.len()];
        for (at, view) in
            operands.iter().enumerate().filter_map(|(at, operand)| Some((at, operand.as_view()?)))
        {
            for (index, length) in indices(self, at, &symbols.iter().map(Value::index).collect::<Vec<_>>())
                .iter()
                .zip(&view.shape)
            {
                if let Some(dim) = symbols.iter().position(|symbol| Some(symbol) == index.as_index()) {
                    let extent = extents[dim].get_or_insert(length.clone()).clone();
                    self.require(op, &extent, Relation::Equal, length)?;
                }
            }
        }
        let mut order: Vec<usize> = (0..extents.len()).collect();
        let (mut operands, outputs) = (operands.to_vec(), op.outputs());
        if !outputs.is_empty() {
            order.sort_by_key(|dim| is_reduction[*dim]);
            for operand in &mut operands[inputs..] {
                *operand = Value::Array(self.duplicate(op, operand.view())?);
            }
        }
        let extents: Option<Vec<Nat>> = order.iter().map(|dim| extents[*dim].clone()).collect();
        self.each_element(&extents.ok_or_else(|| self.unsupported(op))?, &mut |importer, sorted| {
            let mut counters = sorted.clone();
            order.iter().zip(sorted).for_each(|(dim, counter)| counters[*dim] = counter);
            let places: Vec<Vec<Value>> =
                (0..operands.len()).map(|at| indices(importer, at, &counters)).collect();
            let element = |(operand, place): (&Value, &Vec<Value>)| match operand {
                Value::Array(view) => importer.load(op, view, place),
                scalar => Ok(scalar.clone()),
            };
            let elements = operands.iter().zip(&places).map(element).collect::<Result<_>>()?;
            let outer = std::mem::replace(&mut importer.counters, counters);
            let results = importer.region(op, 0, elements)?;
            importer.counters = outer;
            let mut each = operands.iter().zip(&places).skip(inputs).zip(&results);
            each.try_for_each(|((output, place), value)| importer.store(op, output.view(), place, value))
        })?;
        Ok(operands.split_off(inputs))
    }

    fn softmax(&mut self, op: Op<'m>, input: &View, output: &View) -> Result<Vec<Value>> {
        self.require_same_shape(op, &input.shape, &output.shape)?;
        let is_tensor = op.inputs()[1].r#type().is_ranked_tensor();
        let output = if is_tensor { self.duplicate(op, output)? } else { output.clone() };
        let (axis, mut rows, ty) =
            (op.integer("dimension").unwrap_or(0) as usize, input.shape.clone(), input.element());
        let row = [rows.remove(axis)];
        self.each_element(&rows, &mut |importer, outer| {
            let at = |inner: Vec<Value>| [&outer[..axis], &inner, &outer[axis..]].concat();
            let largest =
                importer.declare("largest", Term::literal(Scalar::from_float(ty, f64::NEG_INFINITY)));
            let total = importer.declare("total", Term::literal(Scalar::zero(ty)));
            let power = |x: Term| Term::op(Arithmetic::Exp, [Term::op(Arithmetic::Sub, [x, largest.term()])]);
            for (acc, kind) in [(&largest, Arithmetic::Max), (&total, Arithmetic::Add)] {
                importer.each_element(&row, &mut |importer, inner| {
                    let x = importer.load(op, input, &at(inner))?.term();
                    let new = Term::op(kind, [acc.term(), if *acc == total { power(x) } else { x }]);
                    importer.block.push(rewrite::imperative::Stmt::assign(acc, new));
                    Ok(())
                })?;
            }
            importer.each_element(&row, &mut |importer, inner| {
                let place = at(inner);
                let x = importer.load(op, input, &place)?.term();
                let share = importer.bind(Term::op(Arithmetic::Div, [power(x), total.term()]));
                importer.store(op, &output, &place, &share)
            })
        })?;
        Ok(vec![Value::Array(output)])
    }
}
