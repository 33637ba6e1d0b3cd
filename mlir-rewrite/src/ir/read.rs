//! From MLIR's own operations to the view.

use std::ffi::c_void;
use std::iter::successors;
use std::rc::Rc;

use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, BlockRef, Module, OperationRef, RegionLike, RegionRef, ValueLike};
use rustc_hash::FxHashMap;

use super::{BlockId, Change, Header, Ir, OpId, Point, Value};
use crate::attributes;

/// Reads parts of one module, which the view then keeps alive and unchanged.
pub struct Reader<'c> {
    module: Rc<Module<'c>>,
    values: FxHashMap<*const c_void, Value>,
    blocks: FxHashMap<*mut c_void, BlockId>,
    /// Operands are set last, because a use may come before its definition.
    unfinished: Vec<(OpId, OperationRef<'c, 'c>)>,
}

impl<'c> Ir<'c> {
    pub fn read(module: Module<'c>) -> Self {
        let (mut ir, mut reader) = (Self::default(), Reader::new(module));
        reader.op(&mut ir, reader.root(), None);
        reader.finish(&mut ir);
        ir
    }
}

impl<'c> Reader<'c> {
    pub fn new(module: Module<'c>) -> Self {
        Self {
            module: Rc::new(module),
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            unfinished: Vec::new(),
        }
    }

    pub fn root(&self) -> OperationRef<'c, 'c> {
        // SAFETY: the module lives as long as this reader, and as each header that is made from it.
        unsafe { OperationRef::from_raw(self.module.as_operation().to_raw()) }
    }

    /// Says that a value of the module is one that the view has already.
    pub fn identify(&mut self, value: impl ValueLike<'c>, known: Value) {
        self.values.insert(value.to_raw().ptr, known);
    }

    /// Adds operations to the view. What they use is among them, or has been [identified](Self::identify).
    pub fn splice(&mut self, ir: &mut Ir<'c>, ops: &[OperationRef<'c, 'c>], at: Point) -> Vec<OpId> {
        let new = ops.iter().map(|op| self.op(ir, *op, Some(at))).collect();
        self.unfinished.iter().for_each(|(op, _)| ir.note(*op, Change::Created));
        self.finish(ir);
        new
    }

    pub fn operands(&self, op: OperationRef<'c, 'c>) -> Vec<Value> {
        op.operands().map(|operand| self.values[&operand.to_raw().ptr]).collect()
    }

    fn op(&mut self, ir: &mut Ir<'c>, op: OperationRef<'c, 'c>, at: Option<Point>) -> OpId {
        let header = Header::of(op, self.module.clone());
        let types = header.result_types();
        let id = ir.allocate(header, &types);
        if let Some(at) = at {
            ir.link(id, at);
        }
        op.results().zip(&ir.op(id).results).for_each(|(result, value)| self.identify(result, *value));
        self.unfinished.push((id, op));
        for (position, region) in op.regions().enumerate() {
            for block in blocks(region) {
                self.block(ir, block, id, position);
            }
        }
        id
    }

    fn block(&mut self, ir: &mut Ir<'c>, block: BlockRef<'c, 'c>, parent: OpId, region: usize) {
        let arguments: Vec<_> =
            (0..block.argument_count()).filter_map(|at| block.argument(at).ok()).collect();
        let typed: Vec<_> =
            arguments.iter().map(|argument| (argument.r#type(), argument.location())).collect();
        let id = ir.add_block(parent, region, &typed);
        self.blocks.insert(block.to_raw().ptr, id);
        arguments
            .into_iter()
            .zip(ir.arguments(id))
            .for_each(|(argument, value)| self.identify(argument, value));
        for op in operations_in(block) {
            self.op(ir, op, Some(Point::End(id)));
        }
    }

    fn finish(&mut self, ir: &mut Ir<'c>) {
        for (id, op) in std::mem::take(&mut self.unfinished) {
            ir.set_operands(id, self.operands(op));
            if op.successor_count() > 0 {
                ir.set_successors(
                    id,
                    op.successors().map(|block| self.blocks[&block.to_raw().ptr]).collect(),
                );
            }
        }
    }
}

pub fn name<'c>(op: OperationRef<'c, '_>) -> &'c str {
    attributes::identifier(op.name())
}

/// The operations directly inside one.
pub fn operations<'c: 'a, 'a>(op: OperationRef<'c, 'a>) -> Vec<OperationRef<'c, 'a>> {
    op.regions().flat_map(blocks).flat_map(operations_in).collect()
}

fn blocks<'c: 'a, 'a>(region: RegionRef<'c, 'a>) -> impl Iterator<Item = BlockRef<'c, 'a>> {
    successors(region.first_block(), |block| block.next_in_region())
}

fn operations_in<'c: 'a, 'a>(block: BlockRef<'c, 'a>) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    successors(block.first_operation(), |op| op.next_in_block())
}
