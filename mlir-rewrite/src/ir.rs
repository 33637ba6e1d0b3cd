//! An immutable view of an MLIR module.
//!
//! Operations, blocks and values are numbers into persistent tables. A clone costs one pointer, and an edit
//! copies only the tables' paths to what it changes, so every earlier version stays intact. Numbers are never
//! reused, and an erased operation keeps its entry.

mod copy;
mod edit;
mod header;
mod read;
mod write;

use std::iter::successors;
use std::rc::Rc;

use imbl::{OrdSet, Vector};
use melior::ir::{Attribute, Location, Type};

pub use copy::Mapping;
pub use edit::Point;
pub use header::{Blueprint, Header};
pub use read::{Reader, name, operations};
pub use write::{Detail, INPUT, OUTPUT};

#[derive(Clone, Default)]
pub struct Ir<'c>(Rc<Tables<'c>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockId(u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

#[derive(Clone)]
pub struct Op<'c> {
    pub header: Header<'c>,
    pub operands: Vec<Value>,
    pub results: Vec<Value>,
    pub successors: Vec<BlockId>,
    pub regions: Vec<Vec<BlockId>>,
}

#[derive(Clone)]
pub struct Block<'c> {
    pub parent: OpId,
    pub arguments: Rc<[(Value, Location<'c>)]>,
    pub first: Option<OpId>,
    pub last: Option<OpId>,
}

/// What an edit did to an operation that is still there.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Created,
    NewOperand,
    LostUser,
}

#[derive(Clone, Default)]
struct Tables<'c> {
    ops: Vector<Rc<Op<'c>>>,
    links: Vector<Links>,
    blocks: Vector<Block<'c>>,
    /// The type of each value, and the operation whose result it is.
    values: Vector<(Type<'c>, Option<OpId>)>,
    uses: OrdSet<(Value, OpId)>,
    journal: Vector<(OpId, Change)>,
}

/// Where an operation stands, or stood when it was erased.
#[derive(Clone, Copy, Default)]
struct Links {
    block: Option<BlockId>,
    previous: Option<OpId>,
    next: Option<OpId>,
    is_erased: bool,
}

impl<'c> Ir<'c> {
    /// The module.
    pub const ROOT: OpId = OpId(0);

    pub fn op(&self, op: OpId) -> &Op<'c> {
        &self.0.ops[op.0 as usize]
    }

    pub fn name(&self, op: OpId) -> &'c str {
        self.op(op).header.name()
    }

    pub fn block(&self, block: BlockId) -> &Block<'c> {
        &self.0.blocks[block.0 as usize]
    }

    pub fn arguments(&self, block: BlockId) -> Vec<Value> {
        self.block(block).arguments.iter().map(|(value, _)| *value).collect()
    }

    pub fn ty(&self, value: Value) -> Type<'c> {
        self.0.values[value.0 as usize].0
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type<'c>> {
        values.iter().map(|value| self.ty(*value)).collect()
    }

    /// The operation whose result this is. A block's argument has none.
    pub fn definer(&self, value: Value) -> Option<OpId> {
        self.0.values[value.0 as usize].1
    }

    /// The `value` of an operation such as `arith.constant`, whatever its dialect.
    pub fn constant(&self, value: Value) -> Option<Attribute<'c>> {
        let op = self.op(self.definer(value)?);
        let is_named_so = op.header.name().rsplit('.').next()?.eq_ignore_ascii_case("constant");
        op.header
            .attribute("value")
            .filter(|_| is_named_so && op.operands.is_empty() && op.regions.is_empty())
    }

    /// Each once, however many of its operands the value is.
    pub fn users(&self, value: Value) -> impl Iterator<Item = OpId> {
        self.0.uses.range((value, OpId(0))..=(value, OpId(u32::MAX))).map(|(_, user)| *user)
    }

    pub fn is_unused(&self, op: OpId) -> bool {
        self.op(op).results.iter().all(|result| self.users(*result).next().is_none())
    }

    pub fn is_live(&self, op: OpId) -> bool {
        self.0.links.get(op.0 as usize).is_some_and(|links| !links.is_erased)
    }

    pub fn block_of(&self, op: OpId) -> Option<BlockId> {
        self.links(op).block
    }

    pub fn parent(&self, op: OpId) -> Option<OpId> {
        self.block_of(op).map(|block| self.block(block).parent)
    }

    /// The operations around this one, innermost first.
    pub fn ancestors(&self, op: OpId) -> impl Iterator<Item = OpId> {
        successors(self.parent(op), |op| self.parent(*op))
    }

    pub fn next(&self, op: OpId) -> Option<OpId> {
        self.links(op).next
    }

    pub fn previous(&self, op: OpId) -> Option<OpId> {
        self.links(op).previous
    }

    pub fn ops_in(&self, block: BlockId) -> impl Iterator<Item = OpId> {
        successors(self.block(block).first, |op| self.next(*op))
    }

    /// The blocks of all of an operation's regions.
    pub fn blocks_of(&self, op: OpId) -> impl Iterator<Item = BlockId> {
        self.op(op).regions.iter().flatten().copied()
    }

    /// The operations directly inside one.
    pub fn children(&self, op: OpId) -> impl Iterator<Item = OpId> {
        self.blocks_of(op).flat_map(|block| self.ops_in(block))
    }

    /// The operation and all that are inside it, in the order of the text.
    pub fn pre_order(&self, op: OpId) -> Vec<OpId> {
        let mut found = Vec::new();
        self.walk(op, true, &mut found);
        found
    }

    /// The same operations, each after those inside it.
    pub fn post_order(&self, op: OpId) -> Vec<OpId> {
        let mut found = Vec::new();
        self.walk(op, false, &mut found);
        found
    }

    /// How many operations there have been, erased ones included.
    pub fn ops_ever(&self) -> usize {
        self.0.ops.len()
    }

    /// Whether no edit lies between the two.
    pub fn is_same_version(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// What happened since `earlier`, of which this is a later version.
    pub fn changes_since(&self, earlier: &Self) -> impl Iterator<Item = (OpId, Change)> {
        (earlier.0.journal.len()..self.0.journal.len()).map(|position| self.0.journal[position])
    }

    fn links(&self, op: OpId) -> Links {
        self.0.links[op.0 as usize]
    }

    fn walk(&self, op: OpId, outer_first: bool, found: &mut Vec<OpId>) {
        found.extend(outer_first.then_some(op));
        self.children(op).for_each(|child| self.walk(child, outer_first, found));
        found.extend((!outer_first).then_some(op));
    }
}
