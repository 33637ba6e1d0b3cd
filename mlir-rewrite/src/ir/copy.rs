//! Copies of operations and regions, with new values and blocks of their own.

use std::collections::HashMap;

use super::{BlockId, Change, Ir, OpId, Point, Value};

/// What stands for the original's values and blocks in a copy.
#[derive(Default)]
pub struct Mapping {
    values: HashMap<Value, Value>,
    blocks: HashMap<BlockId, BlockId>,
    /// Each copy and its original. Operands are set last, because a use may come before its definition.
    unfinished: Vec<(OpId, OpId)>,
}

impl Mapping {
    pub fn of(pairs: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Self { values: pairs.into_iter().collect(), ..Self::default() }
    }

    pub fn values(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| *self.values.get(value).unwrap_or(value)).collect()
    }
}

impl<'c> Ir<'c> {
    pub fn copy_ops(&mut self, ops: &[OpId], mapping: &mut Mapping, at: Point) -> Vec<OpId> {
        let source = self.clone();
        let copies = ops.iter().map(|op| self.copy_op(&source, *op, mapping, at)).collect();
        self.finish_copies(mapping);
        copies
    }

    /// Copies the blocks of one region into another, which is empty.
    pub fn copy_region(&mut self, from: (OpId, usize), to: (OpId, usize)) {
        let (source, mut mapping) = (self.clone(), Mapping::default());
        self.copy_blocks(&source, &source.op(from.0).regions[from.1], to, &mut mapping);
        self.finish_copies(&mut mapping);
    }

    /// `source` is the version before the copy began, so a copy into the original does not copy itself.
    fn copy_op(&mut self, source: &Self, op: OpId, mapping: &mut Mapping, at: Point) -> OpId {
        let original = source.op(op);
        let copy = self.allocate(original.header.clone(), &source.types(&original.results));
        self.link(copy, at);
        mapping.values.extend(original.results.iter().copied().zip(self.op(copy).results.iter().copied()));
        mapping.unfinished.push((copy, op));
        for (region, blocks) in original.regions.iter().enumerate() {
            self.copy_blocks(source, blocks, (copy, region), mapping);
        }
        copy
    }

    fn copy_blocks(&mut self, source: &Self, blocks: &[BlockId], to: (OpId, usize), mapping: &mut Mapping) {
        for block in blocks {
            let arguments = source.block(*block).arguments.iter();
            let arguments: Vec<_> =
                arguments.map(|(value, location)| (source.ty(*value), *location)).collect();
            let copy = self.add_block(to.0, to.1, &arguments);
            mapping.blocks.insert(*block, copy);
            mapping.values.extend(source.arguments(*block).into_iter().zip(self.arguments(copy)));
            for op in source.ops_in(*block) {
                self.copy_op(source, op, mapping, Point::End(copy));
            }
        }
    }

    fn finish_copies(&mut self, mapping: &mut Mapping) {
        for (copy, original) in std::mem::take(&mut mapping.unfinished) {
            let original = self.op(original);
            let operands = mapping.values(&original.operands);
            let successors =
                original.successors.iter().map(|block| *mapping.blocks.get(block).unwrap_or(block));
            self.set_successors(copy, successors.collect());
            self.set_operands(copy, operands);
            self.note(copy, Change::Created);
        }
    }
}
