//! Variables in memory, and the moves between the spaces.
//!
//! As on a CPU, an access that is not proved to be in range happens only where it is.

use rise::{AddressSpace, Nat, Scalar, ScalarType, Var};

use super::{
    Axis, BLOCK_BYTES, Instruction, MAX_CORES, Operand, Operation, Region, Scope, Space, Tile, Translator,
    Value, Variable, unmappable,
};
use crate::flat::{Buffer, BufferId, Storage};
use crate::{Place, Result};

/// One leaf of a variable.
#[derive(Clone)]
pub(super) struct Array {
    /// Its first element. A variable that is declared inside axes has a copy for each point of them.
    first: Tile,
    shape: Vec<Nat>,
    strides: Vec<Nat>,
}

impl Translator {
    pub(super) fn declare_argument(&mut self, var: &Var, buffers: &[BufferId]) -> Result<()> {
        let mut arrays = Vec::new();
        for (leaf, &buffer) in var.ty.leaves().into_iter().zip(buffers) {
            check_stored(var.label(), leaf.element, Space::Global)?;
            let (first, strides) = (Tile { buffer, offset: 0.into() }, strides(&leaf.shape, 1).0);
            arrays.push(Array { first, shape: leaf.shape, strides });
        }
        self.variables.insert(var.symbol.clone(), Variable::Memory(arrays));
        Ok(())
    }

    /// Arrays that ask for no space get the unified buffer while they fill at most half of it.
    pub(super) fn declare(&mut self, var: &Var, space: Option<AddressSpace>, scope: &Scope) -> Result<Scope> {
        let (name, mut scope, mut arrays) = (var.label(), scope.clone(), Vec::new());
        for leaf in var.ty.leaves() {
            let length = arrangement(&scope.axes, &leaf.shape, leaf.element, Space::Unified).1;
            let bytes = (length * leaf.element.bytes() as i64).as_constant();
            let fits = bytes.is_some_and(|bytes| bytes <= Space::Unified.capacity() / 2 - scope.stage_bytes);
            let space = match space {
                Some(AddressSpace::Local | AddressSpace::Private) if scope.on_all_cores => {
                    return unmappable(format!(
                        "keep `{name}` in one core's unified buffer, since all cores use it"
                    ));
                }
                Some(AddressSpace::Local | AddressSpace::Private) if bytes.is_none() => {
                    return unmappable(format!(
                        "keep `{name}` in its unified buffer, since the size {} is not constant",
                        leaf.length()
                    ));
                }
                Some(AddressSpace::Global) => Space::Global,
                None if scope.on_all_cores || !(fits || leaf.shape.is_empty()) => Space::Global,
                _ => Space::Unified,
            };
            if space == Space::Unified {
                scope.stage_bytes = scope.stage_bytes.saturating_add(bytes.unwrap_or(0));
            }
            check_stored(name, leaf.element, space)?;
            let array = self.allocate(name, leaf.element, space, &scope.axes, leaf.shape, scope.on_all_cores);
            self.code.extend((space == Space::Unified).then_some(Instruction::Reserve(array.first.buffer)));
            arrays.push(array);
        }
        self.variables.insert(var.symbol.clone(), Variable::Memory(arrays));
        Ok(scope)
    }

    /// Room for one scalar at each point of `axes`.
    pub(super) fn temporary(&mut self, element: ScalarType, space: Space, axes: &[Axis]) -> Tile {
        let names: Vec<&str> = axes.iter().map(|axis| axis.index.label()).collect();
        self.allocate(&names.join(" x "), element, space, axes, Vec::new(), false).first
    }

    fn allocate(
        &mut self,
        name: &str,
        element: ScalarType,
        space: Space,
        axes: &[Axis],
        shape: Vec<Nat>,
        is_shared: bool,
    ) -> Array {
        let (mut strides, mut length) = arrangement(axes, &shape, element, space);
        let steps = axes.iter().zip(strides.drain(..axes.len()));
        let mut offset =
            steps.fold(Nat::from(0), |offset, (axis, stride)| offset + Nat::var(&axis.index) * stride);
        let buffer = self.buffers.len();
        if space != Space::Global {
            self.spaces.insert(buffer, space);
        } else if !is_shared {
            (offset, length) = (offset + Nat::var(&self.core) * &length, length * MAX_CORES);
        }
        let storage =
            if space == Space::Global { Storage::Heap { per_thread: false } } else { Storage::Stack };
        self.buffers.push(Buffer { name: name.into(), element, length, storage });
        Array { first: Tile { buffer, offset }, shape, strides }
    }

    /// The elements where they lie if they form a box there, and else a tile that is put together from pieces.
    pub(super) fn read(&mut self, place: &Place, scope: &Scope) -> Result<Value> {
        let place = self.slots.resolve(place);
        match self.variables.get(&place.root.symbol) {
            _ if scope.is_partial(&place) => return scope.refuse_partial(),
            Some(Variable::Partial(_)) => return scope.refuse_partial(),
            Some(Variable::Value(value)) if !self.indices.contains_key(&place.root.symbol) => {
                return Ok(value.clone());
            }
            Some(Variable::Memory(_)) => {}
            _ => return self.count(&place.root.nat(), scope),
        }
        let (array, indices, _) = self.locate(&place, scope);
        let Buffer { element, storage, .. } = &self.buffers[array.first.buffer];
        let element = *element;
        if matches!(storage, Storage::Input { by_value: true, .. }) {
            return Ok(Value::Scalar(Operand::Input(array.first.buffer), element));
        }
        let is_whole = indices.iter().all(|index| scope.innermost_clamp(index).is_none())
            && scope.facts.undecided(&array.bounds(&indices)).is_some_and(|open| open.is_empty());
        if let Some((_, tile)) = self.loads.iter().find(|(loaded, _)| *loaded == place) {
            return Ok(Value::Tile(tile.clone()));
        } else if is_whole {
            return array.at(&indices, &place, scope).map(Value::Tile);
        }
        let axes = scope.axes_of(&indices.iter().chain([&array.first.offset]).collect::<Vec<_>>());
        let whole = self.temporary(element, Space::Unified, &axes);
        let loads = std::mem::take(&mut self.loads);
        self.unclamp(&indices, scope, &mut |t, scope, indices| {
            t.split(&array.bounds(indices), scope, &mut |t, scope, is_in_range| match is_in_range {
                true => t.write(&whole, Value::Tile(array.at(indices, &place, scope)?), scope),
                false => Ok(()),
            })
        })?;
        self.loads = loads;
        self.loads.push((place, whole.clone()));
        Ok(Value::Tile(whole))
    }

    /// Calls `write` on the part of a resolved place that is in range and not cropped away.
    pub(super) fn at_target(
        &mut self,
        place: &Place,
        scope: &Scope,
        write: &mut dyn FnMut(&mut Self, &Tile, &Scope) -> Result<()>,
    ) -> Result<()> {
        let (array, indices, crops) = self.locate(place, scope);
        self.unclamp(&[indices.clone(), crops].concat(), scope, &mut |t, scope, values| {
            let (indices, crops) = values.split_at(indices.len());
            t.split(
                &[crops, &array.bounds(indices)].concat(),
                scope,
                &mut |t, scope, is_kept| match is_kept {
                    true => write(t, &array.at(indices, place, scope)?, scope),
                    false => Ok(()),
                },
            )
        })
    }

    fn locate(&self, place: &Place, scope: &Scope) -> (Array, Vec<Nat>, Vec<Nat>) {
        let Variable::Memory(arrays) = &self.variables[&place.root.symbol] else {
            unreachable!("`{}` has no memory", place.root.label())
        };
        let at = place.locate(Vec::new());
        let [indices, crops] =
            [at.indices, at.guards].map(|all| all.iter().map(|it| self.index(it, scope)).collect());
        (arrays[at.leaf].clone(), indices, crops)
    }

    /// Copies a value, which moves with no other axes than the target does.
    pub(super) fn write(&mut self, target: &Tile, value: Value, scope: &Scope) -> Result<()> {
        let axes = scope.axes_of(&[&target.offset]);
        let is_dense = |t: &Self, space| t.space(target) == space && target.is_dense(&axes);
        let source = match value {
            Value::Product { tile, terms } => {
                let zero = Scalar::zero(self.buffers[tile.buffer].element);
                return self.split(&[terms - 1], scope, &mut |t, scope, has_terms| match has_terms {
                    true => t.write(target, Value::Tile(tile.clone()), scope),
                    false => t.write(target, Value::Scalar(Operand::Literal(zero), zero.ty()), scope),
                });
            }
            Value::Tile(tile)
                if self.space(&tile) == Space::Accumulator
                    && is_dense(self, Space::Global)
                    && tile.moves_with(&axes) =>
            {
                tile
            }
            // The matrix unit and the vector unit share nothing but global memory.
            Value::Tile(tile) if self.space(&tile) == Space::Accumulator => {
                let (element, own) = (self.buffers[tile.buffer].element, scope.axes_of(&[&tile.offset]));
                let scratch = self.temporary(element, Space::Global, &own);
                self.emit(Operation::Move, &[Value::Tile(tile)], &scratch, &own);
                return self.write(target, Value::Tile(scratch), scope);
            }
            Value::Tile(tile) if is_dense(self, Space::Unified) && tile.moves_with(&axes) => tile,
            value if is_dense(self, Space::Unified) => {
                let value = self.loaded(value, scope)?;
                self.emit(Operation::Broadcast, &[value], target, &axes);
                return Ok(());
            }
            value => self.spread(value, &axes, scope)?,
        };
        self.emit(Operation::Move, &[Value::Tile(source)], target, &axes);
        Ok(())
    }

    /// The value as the vector unit can take it: a scalar, or dense rows in the unified buffer.
    pub(super) fn loaded(&mut self, value: Value, scope: &Scope) -> Result<Value> {
        match &value {
            Value::Tile(tile)
                if self.space(tile) == Space::Unified && tile.is_dense(&scope.axes_of(&[&tile.offset])) =>
            {
                Ok(value)
            }
            _ => self.snapshot(value, scope),
        }
    }

    /// Like [`Self::loaded`], but later writes to variables do not change it.
    pub(super) fn snapshot(&mut self, value: Value, scope: &Scope) -> Result<Value> {
        let (Value::Tile(tile) | Value::Product { tile, .. }) = &value else { return Ok(value) };
        let is_variable = |variable: &Variable| matches!(variable, Variable::Memory(arrays) if arrays.iter().any(|array| array.first.buffer == tile.buffer));
        if self.space(tile) == Space::Unified && !self.variables.values().any(is_variable) {
            return Ok(value);
        }
        let copy = self.temporary(self.element(&value), Space::Unified, &scope.axes_of(&[&tile.offset]));
        self.write(&copy, value, scope)?;
        Ok(Value::Tile(copy))
    }

    /// The value in the unified buffer, with an element of its own for each point of `axes`.
    pub(super) fn spread(&mut self, value: Value, axes: &[Axis], scope: &Scope) -> Result<Tile> {
        match self.loaded(value, scope)? {
            Value::Tile(tile) if tile.moves_with(axes) => Ok(tile),
            value => {
                let tile = self.temporary(self.element(&value), Space::Unified, axes);
                self.emit(Operation::Broadcast, &[value], &tile, axes);
                Ok(tile)
            }
        }
    }

    pub(super) fn emit(&mut self, operation: Operation, inputs: &[Value], output: &Tile, axes: &[Axis]) {
        let operand = |value: &Value| match value {
            Value::Scalar(operand, _) => operand.clone(),
            Value::Tile(tile) | Value::Product { tile, .. } => Operand::Region(tile.region(axes)),
        };
        self.code.push(Instruction::Tile {
            operation,
            inputs: inputs.iter().map(operand).collect(),
            output: output.region(axes),
        });
    }
}

impl Array {
    fn bounds(&self, indices: &[Nat]) -> Vec<Nat> {
        indices
            .iter()
            .zip(&self.shape)
            .flat_map(|(index, extent)| [index.clone(), extent - 1 - index])
            .collect()
    }

    fn at(&self, indices: &[Nat], place: &Place, scope: &Scope) -> Result<Tile> {
        let steps = indices.iter().zip(&self.strides).map(|(index, stride)| index * stride);
        let offset = scope.facts.simplify(&steps.fold(self.first.offset.clone(), |sum, step| sum + step));
        let is_regular = |axis: &&Axis| {
            let stride = offset.linear_in(&axis.index).map(|(stride, _)| stride);
            stride.is_some_and(|stride| {
                scope.axes_of(&[&stride]).is_empty() && scope.facts.proves_nonnegative(&stride)
            })
        };
        match scope.axes.iter().find(|axis| !is_regular(axis)) {
            None => Ok(Tile { buffer: self.first.buffer, offset }),
            Some(axis) => unmappable(format!(
                "move a tile of `{}`: its offset {offset} does not rise in even steps along `{}`",
                place.root.label(),
                axis.index.label()
            )),
        }
    }
}

impl Tile {
    /// It has one dimension for each axis, and at least one. Those that it does not move with have extent one.
    pub(super) fn region(&self, axes: &[Axis]) -> Region {
        let dimension = |axis: &Axis| match self.stride(axis) {
            stride if stride.is(0) => (1.into(), 1.into()),
            stride => (&axis.end - &axis.start, stride),
        };
        let (extents, strides) =
            axes.iter().map(dimension).chain(axes.is_empty().then(|| (1.into(), 1.into()))).unzip();
        let offset =
            axes.iter().fold(self.offset.clone(), |offset, axis| offset.with(&axis.index, &axis.start));
        Region { buffer: self.buffer, offset, extents, strides }
    }

    pub(super) fn stride(&self, axis: &Axis) -> Nat {
        self.offset.linear_in(&axis.index).expect("a tile is linear in the axes").0
    }

    pub(super) fn moves_with(&self, axes: &[Axis]) -> bool {
        axes.iter().all(|axis| self.offset.mentions(&axis.index))
    }

    pub(super) fn is_dense(&self, axes: &[Axis]) -> bool {
        axes.last().is_none_or(|axis| self.stride(axis).is(1))
    }
}

pub(super) fn check_stored(name: &str, element: ScalarType, space: Space) -> Result<()> {
    use ScalarType::*;
    match element {
        I8 | I16 | I32 | I64 | F16 | BF16 | F32 => Ok(()),
        Bool if space != Space::Global => Ok(()),
        _ => unmappable(format!("hold `{name}` in {}: it has no {element} there", space.name())),
    }
}

/// The strides and the length of an array for each point of `axes`.
fn arrangement(axes: &[Axis], shape: &[Nat], element: ScalarType, space: Space) -> (Vec<Nat>, Nat) {
    let extents: Vec<Nat> = axes.iter().map(|axis| axis.count.into()).chain(shape.iter().cloned()).collect();
    strides(&extents, if space == Space::Global { 1 } else { BLOCK_BYTES / element.bytes() as i64 })
}

/// The row-major strides and the length, with each row rounded up to a multiple of `block`.
fn strides(shape: &[Nat], block: i64) -> (Vec<Nat>, Nat) {
    let (mut strides, mut length) = (Vec::new(), Nat::from(1));
    for extent in shape.iter().rev() {
        strides.insert(0, length.clone());
        length = if strides.len() == 1 { extent.div_ceil(&block.into()) * block } else { length * extent };
    }
    (strides, length)
}
