//! The operations that combine the lanes of a block: reductions, scans, shuffles and products.

use rise::{Nat, Op as Arithmetic, Prim, Term};

use crate::import::Result;
use crate::import::importer::Importer;
use crate::import::loops::Bounds;
use crate::import::scalars::neutral;
use crate::import::value::{Value, View, cast};
use crate::ir::{self, Op, Operation};

impl<'m> Importer<'m> {
    /// `tt.reduce` and `tt.scan`. They start from the first lane, unless their operator has a neutral value.
    pub fn along(&mut self, op: Op<'m>, operands: &[Value], axis: usize) -> Result<Vec<Value>> {
        let (is_scan, shape) = (op.kind() == "tt.scan", &operands[0].view().shape);
        let steps: Vec<Op> = op.body(0).map_or(Vec::new(), |body| ir::operations(body).collect());
        let fits = |operand: &Value| operand.as_view().is_some_and(|view| view.shape == *shape);
        let arguments = op.body(0).map(|body| melior::ir::BlockLike::argument_count(&body));
        if !operands.iter().all(fits)
            || arguments != Some(2 * operands.len())
            || steps.last().map(|last| last.inputs().len()) != Some(operands.len())
        {
            return Err(self.unsupported(op));
        }
        let start = match (&steps[..], operands) {
            ([only, last], [operand])
                if last.inputs() == only.outputs() && only.inputs().first() != only.inputs().last() =>
            {
                neutral(only.kind().trim_start_matches("arith."), operand.ty())
            }
            _ => None,
        };
        let is_reversed = melior::ir::operation::OperationLike::attribute(&op, "reverse")
            .is_ok_and(|flag| flag.to_string() == "true");
        let (mut rows, length) = (shape.clone(), &shape[axis]);
        rows.remove(axis);
        let results = operands
            .iter()
            .map(|operand| self.allocate_of(op, if is_scan { shape } else { &rows }, operand.ty()));
        let results: Vec<View> = results.collect::<Result<_>>()?;
        self.each_element(&rows, &mut |importer, outer| {
            let place = |step: &Value| {
                let step = step.as_index().expect("it is a counter");
                [
                    &outer[..axis],
                    &[Value::index(if is_reversed { length - 1 - step } else { step.clone() })],
                    &outer[axis..],
                ]
                .concat()
            };
            let keep = |importer: &mut Self, place: &[Value], values: &[Value]| {
                results
                    .iter()
                    .zip(values)
                    .try_for_each(|(result, value)| importer.store(op, result, place, value))
            };
            let first = match start {
                Some(neutral) => vec![Value::literal(neutral)],
                None => importer.elements_at(op, operands, &place(&Value::index(0)))?,
            };
            if is_scan && start.is_none() {
                keep(importer, &place(&Value::index(0)), &first)?;
            }
            let cells = importer.hold(op, &first)?;
            let now =
                |importer: &mut Self| cells.iter().map(|cell| importer.bind(cell.term())).collect::<Vec<_>>();
            let rest = Bounds { lower: Value::index(i64::from(start.is_none())), ..Bounds::up_to(length) };
            importer.repeat(&[rest], &mut |importer, step| {
                let arguments =
                    [now(importer), importer.elements_at(op, operands, &place(&step[0]))?].concat();
                let next = importer.region(op, 0, arguments)?;
                importer.replace(op, &cells, &next)?;
                if is_scan { keep(importer, &place(&step[0]), &next) } else { Ok(()) }
            })?;
            let last = now(importer);
            if is_scan { Ok(()) } else { keep(importer, &outer, &last) }
        })?;
        let value = |result: View| {
            if result.shape.is_empty() { self.load(op, &result, &[]) } else { Ok(Value::Array(result)) }
        };
        results.into_iter().map(value).collect()
    }

    /// Two blocks as one of `shape`, along its last dimension.
    pub fn join(&mut self, op: Op<'m>, halves: &[Value], shape: &[Nat]) -> Result<Option<Value>> {
        let own = |half: &Value| half.as_view().map_or(Vec::new(), |view| view.shape.clone());
        if halves.iter().any(|half| shape.split_last() != Some((&2.into(), &own(half)))) {
            return Ok(None);
        }
        let joined = self.generate(op, shape, &mut |importer, indices| {
            let (which, outer) = indices.split_last().expect("there is a last dimension");
            let is_first = importer.compare(Arithmetic::Le, which, &Value::index(0));
            let choice = [vec![is_first], importer.elements_at(op, halves, outer)?].concat();
            importer.lifted(op, "select", &choice, halves[0].ty())
        })?;
        Ok(Some(Value::Array(joined)))
    }

    /// The lanes of `source` that `places` names along an axis.
    pub fn gather(&mut self, op: Op<'m>, source: &View, places: &View, axis: usize) -> Result<Option<Value>> {
        if axis >= source.shape.len() || source.shape.len() != places.shape.len() {
            return Ok(None);
        }
        let gathered = self.generate(op, &places.shape, &mut |importer, mut indices| {
            indices[axis] = importer.load(op, places, &indices)?;
            importer.load(op, source, &indices)
        })?;
        Ok(Some(Value::Array(gathered)))
    }

    /// `c + a b`, for each place in the leading dimensions.
    pub fn dot(&mut self, op: Op<'m>, [a, b, c]: [&View; 3]) -> Result<Option<Value>> {
        let ([batch @ .., rows, depth], [.., columns]) = (&a.shape[..], &b.shape[..]) else {
            return Ok(None);
        };
        let shape = |last: [&Nat; 2]| [batch, &last.map(Clone::clone)].concat();
        if b.shape != shape([depth, columns]) || c.shape != shape([rows, columns]) {
            return Ok(None);
        }
        let (sum, ty) = (self.duplicate(op, c)?, c.element());
        // Each operand is read many times, so its masks and casts are applied once, on the way into a buffer.
        let mut packed = Vec::new();
        for (name, view) in [("left", a), ("right", b)] {
            let mut widen =
                |importer: &mut Self, lane: Vec<Value>| Ok(importer.bind(cast(lane[0].term(), ty)));
            let wide = self.lift(op, &[Value::Array(view.clone())], &mut widen)?;
            let whole = Term::prim(Prim::ToMem(None), [self.whole(op, &wide)?]);
            packed.push(View::of(&self.declare(name, whole)));
        }
        self.each_element(
            &[&c.shape[..], std::slice::from_ref(depth)].concat(),
            &mut |importer, indices| {
                let (batch, [i, j, k]) = indices.split_last_chunk().expect("there are three loops or more");
                let at = |last: [&Value; 2]| [batch, &last.map(Clone::clone)].concat();
                let (x, y) = (
                    importer.load(op, &packed[0], &at([i, k]))?,
                    importer.load(op, &packed[1], &at([k, j]))?,
                );
                let product = importer.integer(op, "muli", &x, &y);
                let old = importer.load(op, &sum, &at([i, j]))?;
                let new = importer.integer(op, "addi", &old, &product);
                importer.store(op, &sum, &at([i, j]), &new)
            },
        )?;
        Ok(Some(Value::Array(sum)))
    }
}
