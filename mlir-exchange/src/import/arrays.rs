//! The operations of `tensor`, `memref` and `bufferization` that make, read and write arrays.

use rewrite::imperative::Stmt;
use rise::{Nat, NatOp, Relation, ScalarType, Term};

use super::Result;
use super::affine::REDUCTIONS;
use super::importer::{Importer, clamp, zeros};
use super::operands::{mixed, segments};
use super::sizes::Range;
use super::value::{Value, View, cast, flatten};
use crate::ir::{self, Op, Operation};

impl<'m> Importer<'m> {
    pub fn array(&mut self, op: Op<'m>, kind: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let name = kind.split_once('.').map_or(kind, |(_, name)| name);
        let result = match (name, operands) {
            ("load" | "extract", [array, indices @ ..]) => {
                return Ok(vec![self.load(op, array.view(), indices)?]);
            }
            ("store", [value, array, indices @ ..]) => {
                return self.store(op, array.view(), indices, value).map(|()| Vec::new());
            }
            ("atomic_rmw", [value, array, indices @ ..]) => {
                let old = self.load(op, array.view(), indices)?;
                let new = match REDUCTIONS.get(op.integer("kind").unwrap_or(0) as usize) {
                    Some(&"assign") => value.clone(),
                    Some(kind) => self.integer(op, kind, &old, value),
                    None => return Err(self.unsupported(op)),
                };
                return self.store(op, array.view(), indices, &new).map(|()| vec![old]);
            }
            ("copy", [from, to]) => return self.copy(op, from.view(), to.view()).map(|()| Vec::new()),
            ("dealloc" | "dealloc_tensor" | "prefetch", _) if op.outputs().is_empty() => {
                return Ok(Vec::new());
            }
            ("alloca_scope", _) => return self.region(op, 0, Vec::new()),
            ("rank", [array]) => return Ok(vec![Value::index(array.view().shape.len() as i64)]),
            ("dim", [array, axis]) => {
                let axis =
                    axis.as_index().and_then(Nat::as_constant).and_then(|axis| usize::try_from(axis).ok());
                let length = axis.and_then(|axis| array.view().shape.get(axis));
                let missing =
                    || self.error(op, format!("`{kind}` needs a constant that is one of the array's axes"));
                return Ok(vec![Value::index(length.ok_or_else(missing)?)]);
            }
            ("get_global", _) => self.global(op)?,
            ("empty" | "alloc" | "alloca" | "alloc_tensor", _)
                if operands.iter().all(|size| size.as_view().is_none()) =>
            {
                let shape = self.result_shape(op, operands)?;
                self.allocate(op, &shape)?
            }
            ("clone" | "to_tensor" | "to_buffer" | "alloc_tensor", [array]) => {
                self.duplicate(op, array.view())?
            }
            ("materialize_in_destination", [from, to]) if op.outputs().is_empty() => {
                return self.copy(op, from.view(), to.view()).map(|()| Vec::new());
            }
            ("materialize_in_destination", [from, _]) => from.view().clone(),
            ("insert", [value, array, indices @ ..]) => {
                let copy = self.duplicate(op, array.view())?;
                self.store(op, &copy, indices, value)?;
                copy
            }
            ("insert_slice" | "parallel_insert_slice", [part, array, ..]) => {
                let whole = if op.outputs().is_empty() {
                    array.view().clone()
                } else {
                    self.duplicate(op, array.view())?
                };
                let [_, _, offsets, sizes, strides] = segments(op, operands);
                let window = self.window(op, &whole, [offsets, sizes, strides], op.inputs()[0])?;
                self.copy(op, part.view(), &window)?;
                whole
            }
            ("from_elements", _) => {
                let shape = self.result_shape(op, &[])?;
                let elements = operands.iter().map(Value::term).collect::<Vec<_>>();
                match elements.is_empty() {
                    true => self.allocate(op, &shape)?,
                    false => View::of(
                        &self.declare(&self.result_name(op), Term::prim(rise::Prim::Array, elements)),
                    )
                    .reindexed(shape.clone(), |indices| vec![flatten(indices, &shape)]),
                }
            }
            ("splat", [value, sizes @ ..]) => {
                let shape = self.result_shape(op, sizes)?;
                self.generate(op, &shape, &mut |_, _| Ok(value.clone()))?
            }
            ("generate", _) => {
                let shape = self.result_shape(op, operands)?;
                self.generate(op, &shape, &mut |importer, indices| {
                    Ok(importer.region(op, 0, indices)?.remove(0))
                })?
            }
            ("bitcast", _) => return self.elementwise(op, kind, operands),
            ("reinterpret_cast", [Value::Array(view), ..])
                if self.copies.contains(&view.cell.symbol) && ir::has_layout(op.inputs()[0]) =>
            {
                let message = format!("`{kind}` of a memref with a layout is not supported here");
                return Err(self.error(op, message).note("a loop or an `if` has passed it on"));
            }
            ("pad", _) => self.pad(op, operands)?,
            ("concat", _) => self.concat(op, operands)?,
            _ => self.view(op, name, operands)?,
        };
        Ok(vec![Value::Array(result)])
    }

    pub fn load(&mut self, op: Op<'m>, view: &View, indices: &[Value]) -> Result<Value> {
        self.check_current(&view.cell.symbol)?;
        let position = self.position(op, view, indices)?;
        Ok(self
            .by_formula(&view.cell.symbol, &position)
            .or_else(|| self.recall(view, &position))
            .unwrap_or_else(|| self.bind(view.cell.term().at(&position))))
    }

    pub fn store(&mut self, op: Op<'m>, view: &View, indices: &[Value], value: &Value) -> Result<()> {
        self.note_write(op, &view.cell.symbol)?;
        let position = self.position(op, view, indices)?;
        self.block.push(Stmt::Store { target: view.cell.clone(), position, value: value.term() });
        Ok(())
    }

    pub fn copy(&mut self, op: Op<'m>, from: &View, to: &View) -> Result<()> {
        self.require_same_shape(op, &from.shape, &to.shape)?;
        if let Some(sizes) = self.recall_all(from) {
            self.check_current(&from.cell.symbol)?;
            return sizes.iter().try_for_each(|(indices, size)| self.store(op, to, indices, size));
        }
        self.each_element(&from.shape, &mut |importer, indices| {
            let value = importer.load(op, from, &indices)?;
            importer.store(op, to, &indices, &value)
        })
    }

    /// A new array with the same elements.
    pub fn duplicate(&mut self, op: Op<'m>, view: &View) -> Result<View> {
        if let Ok(whole) = self.whole(op, &Value::Array(view.clone())) {
            return Ok(View::of(&self.declare(&self.result_name(op), whole)));
        }
        let copy = self.allocate_of(op, &view.shape, view.element())?;
        self.copy(op, view, &copy).map(|()| copy)
    }

    /// An index below `length`. One that comes from data is clamped.
    pub fn index(&mut self, op: Op<'m>, value: &Value, length: &Nat) -> Result<Nat> {
        if let Some(index) = value.as_index() {
            return Ok(self.place.facts.simplify(index));
        }
        let length = self.largest(op, length)?;
        self.require(op, &1.into(), Relation::AtMost, &length)?;
        let length = self.requirements.facts().simplify(&length.greatest(&1.into()));
        let index = rise::Var::fresh("_at", rise::Type::Idx(length.clone()));
        self.block.push(Stmt::Declare(index.clone(), clamp(cast(value.term(), ScalarType::I64), &length)));
        self.place.facts = self.place.facts.with_var(&index);
        self.place.ranges.push(Range {
            index: index.symbol.clone(),
            first: 0.into(),
            last: Some(length - 1),
        });
        Ok(index.nat())
    }

    /// The shape of the result of `op`, whose dynamic lengths are `dynamic`.
    pub fn result_shape(&self, op: Op<'m>, dynamic: &[Value]) -> Result<Vec<Nat>> {
        let (shape, mut dynamic) =
            (self.shape_of(op, op.outputs()[0])?.0.unwrap_or_default(), dynamic.iter());
        let length = |length: Option<i64>| match length {
            Some(length) => Ok(length.into()),
            None => self.size(op, dynamic.next().ok_or_else(|| self.unsupported(op))?),
        };
        shape.into_iter().map(length).collect()
    }

    pub fn size(&self, op: Op<'m>, value: &Value) -> Result<Nat> {
        value.as_index().map(|size| self.place.facts.simplify(size)).ok_or_else(|| {
            let error = self.error(
                op,
                format!("a size or stride in `{}` depends on data, which is not supported", op.kind()),
            );
            error.note("it may be computed from constants, loop counters and the dimensions of arrays")
        })
    }

    fn position(&mut self, op: Op<'m>, view: &View, indices: &[Value]) -> Result<Vec<Nat>> {
        let mut own = Vec::new();
        for (value, length) in indices.iter().zip(&view.shape) {
            let index = self.index(op, value, length)?;
            if value.as_index().is_some() {
                self.require_in_range(op, &index, length)?;
            }
            own.push(index);
        }
        Ok(view.locate(&own).iter().map(|index| self.place.facts.simplify(index)).collect())
    }

    fn allocate(&mut self, op: Op<'m>, shape: &[Nat]) -> Result<View> {
        let element = self.shape_of(op, op.outputs()[0])?.1;
        self.allocate_of(op, shape, element)
    }

    /// Zeros, with room for the largest that the shape becomes.
    pub fn allocate_of(&mut self, op: Op<'m>, shape: &[Nat], element: ScalarType) -> Result<View> {
        let mut room = Vec::new();
        for length in shape {
            let most = self.largest(op, length)?;
            self.require(op, &0.into(), Relation::AtMost, &most)?;
            let is_safe = self.requirements.facts().proves_nonnegative(&most);
            room.push(if is_safe { most } else { most.greatest(&0.into()) });
        }
        let cell = self.declare(&self.result_name(op), zeros(&room, element));
        let view = View::of(&cell).reindexed(shape.to_vec(), <[Nat]>::to_vec);
        if !shape.iter().all(|length| self.is_invariant(length)) {
            self.corners.insert(cell.symbol, view.clone());
        }
        Ok(view)
    }

    fn largest(&self, op: Op<'m>, length: &Nat) -> Result<Nat> {
        let unbounded = || {
            self.error(op, format!("the size {length} in `{}` has no bound that the shapes give", op.kind()))
        };
        self.extreme(length, NatOp::Max).ok_or_else(unbounded)
    }

    fn pad(&mut self, op: Op<'m>, operands: &[Value]) -> Result<View> {
        let [source, low, high] = segments(op, operands);
        let source = source[0].view();
        let sizes = |name, dynamic| {
            mixed(op, name, dynamic).iter().map(|size| self.size(op, size)).collect::<Result<Vec<_>>>()
        };
        let (low, high) = (sizes("static_low", low)?, sizes("static_high", high)?);
        let shape: Vec<Nat> = source
            .shape
            .iter()
            .zip(&low)
            .zip(high)
            .map(|((length, low), high)| length + low + high)
            .collect();
        self.generate(op, &shape, &mut |importer, indices| {
            let inner: Vec<Nat> = indices
                .iter()
                .filter_map(Value::as_index)
                .zip(&low)
                .map(|(index, low)| index - low)
                .collect();
            let tests = inner
                .iter()
                .zip(&source.shape)
                .flat_map(|(index, length)| [index.clone(), length - 1 - index]);
            let (inside, padding) =
                (Term::guard(&tests.collect::<Vec<_>>()), importer.region(op, 0, indices)?.remove(0));
            Ok(importer.bind(Term::if_else(
                inside,
                source.cell.term().at(&source.locate(&inner)),
                padding.term(),
            )))
        })
    }

    fn concat(&mut self, op: Op<'m>, operands: &[Value]) -> Result<View> {
        let (axis, mut shape) = (op.integer("dim").unwrap_or(0) as usize, operands[0].view().shape.clone());
        shape[axis] = 0.into();
        let mut parts = Vec::new();
        for view in operands.iter().map(Value::view) {
            let (start, mut own) = (shape[axis].clone(), view.shape.clone());
            shape[axis] = &start + &own[axis];
            own[axis] = shape[axis].clone();
            self.require_same_shape(op, &shape, &own)?;
            parts.push((start, view));
        }
        let sizes: Option<Vec<_>> = parts.iter().map(|(_, view)| self.recall_all(view)).collect();
        if let Some(sizes) = sizes.filter(|_| shape.len() == 1) {
            let sizes: Vec<Term> = sizes.iter().flatten().map(|(_, size)| size.term()).collect();
            return Ok(View::of(&self.declare(&self.result_name(op), Term::prim(rise::Prim::Array, sizes))));
        }
        self.generate(op, &shape, &mut |importer, indices| {
            let indices: Vec<Nat> = indices.iter().filter_map(Value::as_index).cloned().collect();
            let each = parts.iter().map(|(start, view)| {
                let mut own = indices.clone();
                own[axis] = &own[axis] - start;
                (own[axis].clone(), view.cell.term().at(&view.locate(&own)))
            });
            let chosen = each.reduce(|(_, earlier), (offset, own)| {
                (offset.clone(), Term::if_else(Term::guard(&[offset]), own, earlier))
            });
            Ok(importer.bind(chosen.expect("the verifier asks for an operand").1))
        })
    }
}
