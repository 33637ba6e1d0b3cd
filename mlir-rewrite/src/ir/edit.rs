//! The edits. Each keeps the lists of users exact, and notes in the journal which operations it touched.

use std::rc::Rc;

use melior::ir::{Location, Type};

use super::{Block, BlockId, Change, Header, Ir, Links, Op, OpId, Tables, Value};

/// Where new operations go.
#[derive(Clone, Copy)]
pub enum Point {
    /// If that operation has been erased, where it stood.
    Before(OpId),
    End(BlockId),
}

impl<'c> Ir<'c> {
    /// A new operation with empty regions.
    pub fn create(
        &mut self,
        header: Header<'c>,
        operands: Vec<Value>,
        types: &[Type<'c>],
        at: Point,
    ) -> OpId {
        let op = self.allocate(header, types);
        self.link(op, at);
        self.set_operands(op, operands);
        self.note(op, Change::Created);
        op
    }

    /// Appends a block to one of an operation's regions.
    pub fn add_block(
        &mut self,
        parent: OpId,
        region: usize,
        arguments: &[(Type<'c>, Location<'c>)],
    ) -> BlockId {
        let id = BlockId(self.0.blocks.len() as u32);
        let block = Block { parent, arguments: Rc::new([]), first: None, last: None };
        self.tables().blocks.push_back(block);
        self.op_mut(parent).regions[region].push(id);
        self.set_arguments(id, arguments);
        id
    }

    /// Gives a block new arguments. The uses of the old ones are left to the caller.
    pub fn set_arguments(&mut self, block: BlockId, arguments: &[(Type<'c>, Location<'c>)]) {
        let arguments =
            arguments.iter().map(|(ty, location)| (self.new_value(*ty, None), *location)).collect();
        self.block_mut(block).arguments = arguments;
    }

    pub fn set_successors(&mut self, op: OpId, successors: Vec<BlockId>) {
        self.op_mut(op).successors = successors;
    }

    /// Takes the blocks of one region into another, which is empty.
    pub fn move_region(&mut self, from: (OpId, usize), to: (OpId, usize)) {
        let blocks = std::mem::take(&mut self.op_mut(from.0).regions[from.1]);
        for id in &blocks {
            self.block_mut(*id).parent = to.0;
        }
        self.op_mut(to.0).regions[to.1] = blocks;
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        for user in self.users(old).collect::<Vec<_>>() {
            let operands =
                self.op(user).operands.iter().map(|value| if *value == old { new } else { *value });
            self.set_operands(user, operands.collect());
            self.note(user, Change::NewOperand);
        }
    }

    /// Erases an operation, and gives its users other values.
    pub fn replace(&mut self, op: OpId, values: &[Value]) {
        for (old, new) in self.op(op).results.clone().into_iter().zip(values) {
            self.replace_uses(old, *new);
        }
        self.erase(op);
    }

    /// Erases an operation with all that is inside it, whether or not it has users.
    pub fn erase(&mut self, op: OpId) {
        if let Links { block: Some(block), previous, next, is_erased: false } = self.links(op) {
            self.join(block, previous, next);
        }
        for op in self.pre_order(op) {
            self.links_mut(op).is_erased = true;
            for operand in self.op(op).operands.clone() {
                self.tables().uses.remove(&(operand, op));
                if let Some(definer) = self.definer(operand).filter(|definer| self.is_live(*definer)) {
                    self.note(definer, Change::LostUser);
                }
            }
        }
    }

    /// The point just after an operation. The module has none.
    pub fn after(&self, op: OpId) -> Option<Point> {
        self.next(op).map(Point::Before).or(self.block_of(op).map(Point::End))
    }

    pub fn start(&self, block: BlockId) -> Point {
        self.block(block).first.map_or(Point::End(block), Point::Before)
    }

    /// An operation that stands nowhere yet and has no operands.
    pub(super) fn allocate(&mut self, header: Header<'c>, types: &[Type<'c>]) -> OpId {
        let id = OpId(self.0.ops.len() as u32);
        let results = types.iter().map(|ty| self.new_value(*ty, Some(id))).collect();
        let regions = vec![Vec::new(); header.region_count()];
        let op = Op { header, operands: Vec::new(), results, successors: Vec::new(), regions };
        self.tables().ops.push_back(Rc::new(op));
        self.tables().links.push_back(Links::default());
        id
    }

    pub(super) fn link(&mut self, op: OpId, at: Point) {
        let (block, previous, next) = match at {
            Point::End(block) => (block, self.block(block).last, None),
            Point::Before(next) => match self.links(next) {
                Links { block: Some(block), previous, is_erased: false, .. } => (block, previous, Some(next)),
                _ => return self.link(op, self.after(next).expect("nothing is put beside the module")),
            },
        };
        self.links_mut(op).block = Some(block);
        self.join(block, previous, Some(op));
        self.join(block, Some(op), next);
    }

    pub(super) fn set_operands(&mut self, op: OpId, operands: Vec<Value>) {
        let old = std::mem::replace(&mut self.op_mut(op).operands, operands.clone());
        let uses = &mut self.tables().uses;
        for value in old {
            uses.remove(&(value, op));
        }
        uses.extend(operands.into_iter().map(|value| (value, op)));
    }

    pub(super) fn note(&mut self, op: OpId, change: Change) {
        self.tables().journal.push_back((op, change));
    }

    /// Makes two operations neighbours. `None` is that end of the block.
    fn join(&mut self, block: BlockId, previous: Option<OpId>, next: Option<OpId>) {
        match previous {
            Some(previous) => self.links_mut(previous).next = next,
            None => self.block_mut(block).first = next,
        }
        match next {
            Some(next) => self.links_mut(next).previous = previous,
            None => self.block_mut(block).last = previous,
        }
    }

    fn new_value(&mut self, ty: Type<'c>, definer: Option<OpId>) -> Value {
        self.tables().values.push_back((ty, definer));
        Value(self.0.values.len() as u32 - 1)
    }

    fn tables(&mut self) -> &mut Tables<'c> {
        Rc::make_mut(&mut self.0)
    }

    fn op_mut(&mut self, op: OpId) -> &mut Op<'c> {
        Rc::make_mut(&mut self.tables().ops[op.0 as usize])
    }

    fn links_mut(&mut self, op: OpId) -> &mut Links {
        &mut self.tables().links[op.0 as usize]
    }

    fn block_mut(&mut self, block: BlockId) -> &mut Block<'c> {
        &mut self.tables().blocks[block.0 as usize]
    }
}
