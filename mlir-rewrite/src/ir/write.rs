//! From the view to MLIR's own operations.

use melior::ir::operation::{OperationBuilder, OperationLike, OperationMutLike, OperationRefMut};
use melior::ir::{self as mlir, BlockLike, BlockRef, Module, Operation, OperationRef, RegionLike, ValueLike};
use melior::{Context, IrRewriter};
use rustc_hash::FxHashMap;

use super::{BlockId, Ir, OpId, Value};

/// In an excerpt, the operation that defines a value from outside.
pub const INPUT: &str = "risec_excerpt.input";
/// In an excerpt, the last operation. It uses the results.
pub const OUTPUT: &str = "risec_excerpt.output";

/// One operation in a module of its own.
pub struct Excerpt<'c> {
    pub module: Module<'c>,
    /// What the [`INPUT`] operations stand for, in their order.
    pub inputs: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Everything, with copies of the constants that it uses, and an [`OUTPUT`].
    Whole,
    /// Of each block, only the last operation.
    Shell,
}

struct Writer<'a, 'c> {
    ir: &'a Ir<'c>,
    rewriter: IrRewriter<'c>,
    detail: Detail,
    values: FxHashMap<Value, mlir::Value<'c, 'c>>,
    blocks: FxHashMap<BlockId, BlockRef<'c, 'c>>,
    /// Operands are set last, because a use may come before its definition.
    unfinished: Vec<(OpId, OperationRefMut<'c, 'c>)>,
}

impl<'c> Ir<'c> {
    /// The module, not yet verified, or an operation that refers to something that is no longer there.
    pub fn write(&self, context: &'c Context) -> Result<Module<'c>, OpId> {
        let mut writer = Writer::new(self, context, Detail::Whole);
        let module = Module::from_operation(writer.op(Self::ROOT)).expect("the root is a module");
        writer.finish().map(|()| module)
    }

    /// Takes time for the operation only, and not for the module around it.
    pub fn excerpt(&self, context: &'c Context, op: OpId, detail: Detail) -> Result<Excerpt<'c>, OpId> {
        let (mut writer, location) = (Writer::new(self, context, detail), self.op(op).header.location());
        let (module, mut inputs) = (Module::new(location), Vec::new());
        // SAFETY: the writer, which keeps references into the module, does not outlive it.
        let body: BlockRef<'c, 'c> = unsafe { BlockRef::from_raw(module.body().to_raw()) };
        let written = body.append_operation(writer.op(op));
        let used: Vec<Value> =
            writer.unfinished.iter().flat_map(|(op, _)| self.op(*op).operands.clone()).collect();
        for value in used {
            if writer.values.contains_key(&value) {
                continue;
            }
            let is_copied = |definer: &OpId| {
                detail == Detail::Whole
                    && self.constant(value).is_some()
                    && context.is_registered_operation(self.name(*definer))
            };
            if let Some(constant) = self.definer(value).filter(is_copied) {
                body.insert_operation(0, writer.op(constant));
            } else {
                let input = OperationBuilder::new(INPUT, location).add_results(&[self.ty(value)]).build();
                let input = body.insert_operation_before(written, input.map_err(|_| op)?);
                writer.values.extend(input.results().map(|result| (value, result.into())));
                inputs.push(value);
            }
        }
        if detail == Detail::Whole {
            let results: Vec<mlir::Value> = written.results().map(Into::into).collect();
            let output = OperationBuilder::new(OUTPUT, location).add_operands(&results).build();
            body.append_operation(output.map_err(|_| op)?);
        }
        writer.finish().map(|()| Excerpt { module, inputs })
    }
}

impl<'a, 'c> Writer<'a, 'c> {
    fn new(ir: &'a Ir<'c>, context: &'c Context, detail: Detail) -> Self {
        let rewriter = IrRewriter::new(context);
        Self {
            ir,
            rewriter,
            detail,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            unfinished: Vec::new(),
        }
    }

    fn op(&mut self, id: OpId) -> Operation<'c> {
        let (ir, op) = (self.ir, self.ir.op(id));
        let owned = op.header.instantiate(&self.rewriter);
        // SAFETY: every caller puts the operation into the module, which outlives the writer.
        let (new, editable): (OperationRef<'c, 'c>, _) =
            unsafe { (OperationRef::from_raw(owned.to_raw()), OperationRefMut::from_raw(owned.to_raw())) };
        for (result, value) in new.results().zip(&op.results) {
            result.set_type(ir.ty(*value));
            self.values.insert(*value, result.into());
        }
        self.unfinished.push((id, editable));
        for (region, blocks) in new.regions().zip(&op.regions) {
            for block in blocks {
                self.fill(region.append_block(mlir::Block::new(&[])), *block);
            }
        }
        owned
    }

    fn fill(&mut self, new: BlockRef<'c, 'c>, id: BlockId) {
        let (ir, block) = (self.ir, self.ir.block(id));
        self.blocks.insert(id, new);
        for (value, location) in block.arguments.iter() {
            self.values.insert(*value, new.add_argument(ir.ty(*value), *location));
        }
        let first = if self.detail == Detail::Shell { block.last } else { block.first };
        for op in std::iter::successors(first, |op| ir.next(*op)) {
            new.append_operation(self.op(op));
        }
    }

    fn finish(self) -> Result<(), OpId> {
        for (id, mut new) in self.unfinished {
            let op = self.ir.op(id);
            let operands: Option<Vec<_>> =
                op.operands.iter().map(|value| self.values.get(value).copied()).collect();
            new.set_operands(&operands.ok_or(id)?);
            for (position, block) in op.successors.iter().enumerate() {
                new.set_successor(position, self.blocks.get(block).ok_or(id)?);
            }
        }
        Ok(())
    }
}
