//! Structured control flow. Values leave a region through variables, which every driver promotes.

use melior::ir::operation::OperationLike;
use melior::ir::{BlockRef, OperationRef};
use spirv::{Op, StorageClass};

use super::writer::{Id, Number};
use super::{Kernel, Memory, Value, number_type};
use crate::Error;
use crate::gpu::{arguments, entry_block, key, optional_block};

/// Variables, each with the type that it holds.
type Cells = Vec<(Id, Number)>;

impl Kernel<'_> {
    pub(super) fn branch(&mut self, operation: OperationRef) -> Result<Vec<Value>, Error> {
        let (condition, results) = (self.operands(operation)?[0], self.result_cells(operation)?);
        self.selection(condition, |kernel, side| {
            if let Some(block) = optional_block(operation, side) {
                let yielded = kernel.block(block)?;
                kernel.set(&results, &yielded);
            }
            Ok(())
        })?;
        Ok(self.get(&results))
    }

    pub(super) fn counted_loop(&mut self, operation: OperationRef) -> Result<Vec<Value>, Error> {
        let operands = self.operands(operation)?;
        let (end, step) = (operands[1], operands[2]);
        let state = self.cells_holding(&[&operands[..1], &operands[3..]].concat());
        self.repeat(|kernel, exit| {
            let values = kernel.get(&state);
            let goes_on = kernel.apply(Op::SLessThan, Number::Bool, &[values[0].id, end.id]);
            kernel.leave_unless(goes_on, exit);
            let mut next = kernel.call(entry_block(operation, 0), &values)?;
            next.insert(0, kernel.binary(Op::IAdd, values[0], step));
            kernel.set(&state, &next);
            Ok(())
        })?;
        Ok(self.get(&state[1..]))
    }

    pub(super) fn while_loop(&mut self, operation: OperationRef) -> Result<Vec<Value>, Error> {
        let first = self.operands(operation)?;
        let (state, results) = (self.cells_holding(&first), self.result_cells(operation)?);
        self.repeat(|kernel, exit| {
            let values = kernel.get(&state);
            let tested = kernel.call(entry_block(operation, 0), &values)?;
            kernel.set(&results, &tested[1..]);
            kernel.leave_unless(tested[0], exit);
            let next = kernel.call(entry_block(operation, 1), &tested[1..])?;
            kernel.set(&state, &next);
            Ok(())
        })?;
        Ok(self.get(&results))
    }

    /// Counts up to the first word of `report`, and sets its second if the loop ended before that.
    pub(super) fn watch_loops(&mut self, report: Memory) {
        let [zero, one] = [0, 1].map(|value| self.constant(Number::I32, value));
        let (goal, counter) = (self.load(report, zero), self.cells_holding(&[zero]));
        let is_short = |kernel: &mut Self| {
            let count = kernel.get(&counter)[0];
            (count, kernel.apply(Op::ULessThan, Number::Bool, &[count.id, goal.id]))
        };
        let counted = self.repeat(|kernel, exit| {
            let (count, goes_on) = is_short(kernel);
            kernel.leave_unless(goes_on, exit);
            let next = kernel.binary(Op::IAdd, count, one);
            kernel.set(&counter, &[next]);
            Ok(())
        });
        let (_, was_cut) = is_short(self);
        let reported = self.selection(was_cut, |kernel, side| {
            if side == 0 {
                kernel.store(report, one, one);
            }
            Ok(())
        });
        counted.and(reported).expect("no operation is translated");
    }

    /// `emit` is given 0 for the side on which the condition holds, then 1.
    fn selection(
        &mut self,
        condition: Value,
        mut emit: impl FnMut(&mut Self, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let [then, otherwise, merge] = [(); 3].map(|()| self.w.fresh());
        self.w.effect(Op::SelectionMerge, &[merge, 0]);
        self.w.effect(Op::BranchConditional, &[condition.id, then, otherwise]);
        for (side, label) in [then, otherwise].into_iter().enumerate() {
            self.w.effect(Op::Label, &[label]);
            emit(self, side)?;
            self.w.effect(Op::Branch, &[merge]);
        }
        self.w.effect(Op::Label, &[merge]);
        Ok(())
    }

    /// An endless loop. `body` is given the label that follows it.
    fn repeat(&mut self, body: impl FnOnce(&mut Self, Id) -> Result<(), Error>) -> Result<(), Error> {
        let [header, start, again, exit] = [(); 4].map(|()| self.w.fresh());
        self.jump(header, header);
        self.w.effect(Op::LoopMerge, &[exit, again, 0]);
        self.jump(start, start);
        body(self, exit)?;
        self.jump(again, again);
        self.jump(header, exit);
        Ok(())
    }

    fn leave_unless(&mut self, condition: Value, exit: Id) {
        let rest = self.w.fresh();
        self.w.effect(Op::BranchConditional, &[condition.id, rest, exit]);
        self.w.effect(Op::Label, &[rest]);
    }

    /// Ends a block with a branch to `target`, and begins the block `next`.
    fn jump(&mut self, target: Id, next: Id) {
        self.w.effect(Op::Branch, &[target]);
        self.w.effect(Op::Label, &[next]);
    }

    fn call(&mut self, block: BlockRef, values: &[Value]) -> Result<Vec<Value>, Error> {
        self.values.extend(arguments(block).map(key).zip(values.iter().copied()));
        self.block(block)
    }

    fn result_cells(&mut self, operation: OperationRef) -> Result<Cells, Error> {
        operation.results().map(|result| Ok(self.cell(number_type(result.into())?))).collect()
    }

    fn cells_holding(&mut self, values: &[Value]) -> Cells {
        let cells: Cells = values.iter().map(|value| self.cell(value.ty)).collect();
        self.set(&cells, values);
        cells
    }

    fn cell(&mut self, number: Number) -> (Id, Number) {
        let ty = self.w.number(number);
        (self.variable(StorageClass::Function, ty), number)
    }

    fn get(&mut self, cells: &[(Id, Number)]) -> Vec<Value> {
        cells.iter().map(|&(cell, ty)| self.apply(Op::Load, ty, &[cell])).collect()
    }

    fn set(&mut self, cells: &[(Id, Number)], values: &[Value]) {
        cells.iter().zip(values).for_each(|(&(cell, _), value)| self.w.effect(Op::Store, &[cell, value.id]));
    }
}
