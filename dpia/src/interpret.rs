//! Runs a procedure. It is meant for tests: it is slow, and strict about memory.
//!
//! A cell that was never written, or is out of range, reads as undefined, and an undefined result is
//! an error. The iterations of a `parFor` run backwards, so that a hidden dependence shows.

use std::cell::RefCell;
use std::collections::HashMap;

use rise::{Nat, Scalar, ScalarType, Sizes, Symbol, Tensor, Var};

use crate::gpu::Mapped;
use crate::gpu::races::Watch;
use crate::place::Slots;
use crate::{Comm, Error, Exp, Place, Procedure, Result};

impl Mapped {
    /// Like [`Procedure::interpret`]. A race, a barrier that not all threads reach, and a variable that
    /// overflows local memory are errors too.
    pub fn interpret(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let mut watch = Watch::new(self.limits);
        watch.declare(&self.procedure.output.symbol, None, 0);
        self.procedure.interpret_with(sizes, inputs, Some(watch.into()))
    }
}

impl Procedure {
    /// Takes one tensor per leaf of the inputs, and gives one per leaf of the output.
    pub fn interpret(&self, sizes: &Sizes, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        self.interpret_with(sizes, inputs, None)
    }

    fn interpret_with(
        &self,
        sizes: &Sizes,
        inputs: &[Tensor],
        watch: Option<RefCell<Watch>>,
    ) -> Result<Vec<Tensor>> {
        self.source.check_sizes(sizes).map_err(Error)?;
        let mut machine =
            Machine { indices: sizes.clone(), memory: HashMap::new(), slots: Slots::default(), watch };
        let mut given = inputs.iter();
        for input in &self.inputs {
            for leaf in machine.allocate(input)? {
                let tensor = given
                    .next()
                    .filter(|tensor| tensor.shape() == leaf.shape && tensor.element() == leaf.element);
                let tensor = tensor
                    .ok_or_else(|| Error(format!("input `{}` does not have its type", input.label())))?;
                leaf.cells = tensor.scalars().map(Some).collect();
            }
        }
        for (var, values) in &self.constants {
            machine.allocate(var)?[0].cells = values.scalars().map(Some).collect();
        }
        machine.allocate(&self.output)?;
        for (param, home) in self.inout.iter().filter(|(param, _)| param.is_read) {
            let old = machine.memory.remove(&self.inputs[param.param].symbol).expect("it was allocated");
            machine
                .memory
                .entry(home.root.symbol.clone())
                .and_modify(|all| drop(all.splice(home.leaves(), old)));
        }
        machine.run(&self.body)?;
        machine.memory[&self.output.symbol].iter().map(Memory::tensor).collect()
    }
}

struct Machine {
    /// Sizes and indices. An undefined index is absent.
    indices: Sizes,
    memory: HashMap<Symbol, Vec<Memory>>,
    slots: Slots,
    watch: Option<RefCell<Watch>>,
}

struct Memory {
    element: ScalarType,
    shape: Vec<usize>,
    cells: Vec<Option<Scalar>>,
}

impl Machine {
    fn run(&mut self, comm: &Comm) -> Result<()> {
        match comm {
            Comm::Seq(parts) => parts.iter().try_for_each(|part| self.run(part))?,
            Comm::Assign(place, value) => {
                self.tell(|watch| watch.assigning(Some(&self.slots.resolve(place).root.symbol)));
                self.write(place, self.value(value))?;
                self.tell(|watch| watch.assigning(None));
            }
            Comm::New { var, space, body } => {
                let bytes: usize =
                    self.allocate(var)?.iter().map(|leaf| leaf.cells.len() * leaf.element.bytes()).sum();
                self.tell(|watch| watch.declare(&var.symbol, *space, bytes as i64));
                self.run(body)?;
                self.tell(|watch| watch.release(*space, bytes as i64));
            }
            Comm::Let { var, value, body } => {
                self.set(var, self.value(value))?;
                self.run(body)?;
            }
            Comm::For { over, body } => {
                for index in 0..self.size(over.extent())? {
                    self.set(&over.var, Some((index as i64).into()))?;
                    self.run(body)?;
                }
            }
            Comm::ParFor { over, out, slot, body } => {
                self.slots.enter(slot, out, over.index());
                let (level, extent) = (comm.level(), self.size(over.extent())? as i64);
                self.tell(Watch::start_loop);
                for index in (0..extent).rev() {
                    self.set(&over.var, Some(index.into()))?;
                    level.inspect(|level| self.tell(|watch| watch.enter(*level, index, extent)));
                    self.run(body)?;
                    level.inspect(|_| self.tell(Watch::leave));
                }
            }
            // Either branch serves for an undefined condition, whose results are dropped.
            Comm::If { condition, then, otherwise } => {
                self.run(if self.holds(condition) { then } else { otherwise })?
            }
            Comm::While { head, condition, body } => {
                while self.run(head).map(|()| self.holds(condition))? {
                    self.run(body)?;
                }
            }
            Comm::Barrier(level) => self.tell(|watch| watch.barrier(*level)),
            Comm::Fragment(fragment) => self.run(&fragment.definition)?,
            Comm::Prefetch(_) => {}
        }
        self.watch
            .as_ref()
            .and_then(|watch| watch.borrow_mut().fault.take())
            .map_or(Ok(()), |fault| Err(Error(fault)))
    }

    fn tell(&self, event: impl FnOnce(&mut Watch)) {
        if let Some(watch) = &self.watch {
            event(&mut watch.borrow_mut());
        }
    }

    fn value(&self, exp: &Exp) -> Option<Scalar> {
        Some(match exp {
            Exp::Literal(value) => *value,
            Exp::Nat(value) => self.index(value)?.into(),
            Exp::Guard(values) => self.all_hold(values)?.into(),
            Exp::Read(place) => {
                let place = self.slots.resolve(place);
                let at = place.locate(Vec::new());
                let memory = &self.memory[&place.root.symbol][at.leaf];
                let offset = self.offset(memory, &at.indices)?;
                self.tell(|watch| watch.touch(&place.root.symbol, [at.leaf, offset], false));
                memory.cells[offset]?
            }
            Exp::ClampIdx(n, value) => {
                let last = self.index(n).filter(|n| *n > 0)? - 1;
                (self.value(value)?.to_integer().clamp(0, last.into()) as i64).into()
            }
            Exp::Op(op, operands) => {
                op.apply(&operands.iter().map(|x| self.value(x)).collect::<Option<Vec<_>>>()?)
            }
            Exp::If(parts) => self.value(&parts[if self.value(&parts[0])?.is_true() { 1 } else { 2 }])?,
            Exp::Pair(_) => unreachable!("only scalars are evaluated"),
        })
    }

    fn write(&mut self, place: &Place, value: Option<Scalar>) -> Result<()> {
        let place = self.slots.resolve(place);
        let at = place.locate(Vec::new());
        if self.all_hold(&at.guards) == Some(true) {
            let offset = self.offset(&self.memory[&place.root.symbol][at.leaf], &at.indices);
            let offset = offset
                .ok_or_else(|| Error(format!("a write to `{}` is out of range", place.root.label())))?;
            self.tell(|watch| watch.touch(&place.root.symbol, [at.leaf, offset], true));
            self.memory.entry(place.root.symbol).and_modify(|leaves| leaves[at.leaf].cells[offset] = value);
        }
        Ok(())
    }

    fn set(&mut self, var: &Var, value: Option<Scalar>) -> Result<()> {
        match value {
            Some(value) => self.indices.insert(var.symbol.clone(), value.bits() as i64),
            None => self.indices.remove(&var.symbol),
        };
        self.allocate(var)?[0].cells[0] = value;
        Ok(())
    }

    fn allocate(&mut self, var: &Var) -> Result<&mut Vec<Memory>> {
        let mut leaves = Vec::new();
        for leaf in var.ty.leaves() {
            let shape = leaf.shape.iter().map(|n| self.size(n)).collect::<Result<_>>()?;
            leaves.push(Memory {
                element: leaf.element,
                shape,
                cells: vec![None; self.size(&leaf.length())?],
            });
        }
        Ok(self.memory.entry(var.symbol.clone()).insert_entry(leaves).into_mut())
    }

    fn offset(&self, memory: &Memory, indices: &[Nat]) -> Option<usize> {
        indices.iter().zip(&memory.shape).try_fold(0, |offset, (index, extent)| {
            Some(offset * extent + usize::try_from(self.index(index)?).ok().filter(|index| index < extent)?)
        })
    }

    fn holds(&self, condition: &Exp) -> bool {
        self.value(condition).is_some_and(Scalar::is_true)
    }

    fn all_hold(&self, guard: &[Nat]) -> Option<bool> {
        guard.iter().try_fold(true, |all, value| Some(all && self.index(value)? >= 0))
    }

    fn index(&self, value: &Nat) -> Option<i64> {
        value.evaluate(&|symbol| self.indices.get(symbol).copied())
    }

    fn size(&self, value: &Nat) -> Result<usize> {
        self.index(value)
            .and_then(|n| n.try_into().ok())
            .ok_or_else(|| Error(format!("size `{value}` has no valid value")))
    }
}

impl Memory {
    fn tensor(&self) -> Result<Tensor> {
        let mut tensor =
            Tensor::zeros(self.element, self.shape.clone()).ok_or_else(|| Error("out of memory".into()))?;
        for (position, cell) in self.cells.iter().enumerate() {
            tensor.set(
                position,
                cell.ok_or_else(|| Error(format!("element {position} of an output is undefined")))?,
            );
        }
        Ok(tensor)
    }
}
