//! The imperative primitives of an Ascend NPU, and the translation into them.
//!
//! A core computes only on tiles in its own buffers, and moves them there and back itself. A loop that is
//! marked for one of its units becomes an axis of those tiles, and each scalar operation in its body one
//! instruction on a whole tile. All other loops stay loops.

mod access;
mod barriers;
mod commands;
mod folds;
mod layout;
mod matrix;
mod ranges;
mod values;

use std::collections::HashMap;

use rise::{Facts, Nat, Op, Scalar, ScalarType, Symbol};

use crate::flat::{Buffer, BufferId};
use crate::place::Slots;
use crate::{Error, Place, Procedure, Result};

/// No chip has more cores of one kind. Scratch memory has a slice for each.
pub const MAX_CORES: i64 = 48;
/// Buffers and their rows start at multiples of this many bytes.
const BLOCK_BYTES: i64 = 32;

/// What every core runs.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The arguments in the order of the C ABI, then the others.
    pub buffers: Vec<Buffer>,
    /// For each buffer that is not in global memory, its space and its address there.
    pub placement: HashMap<BufferId, (Space, i64)>,
    pub sizes: Vec<Symbol>,
    /// The number of the core.
    pub core: Symbol,
    pub body: Vec<Instruction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    /// The unified buffer, on which the vector unit works.
    Unified,
    /// L1, from which the matrix unit takes its operands.
    Operands,
    /// L0C, in which the matrix unit adds up.
    Accumulator,
}

/// The queues of a core. Instructions in different ones overlap, and so may those in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Scalar,
    Vector,
    Matrix,
    In,
    Out,
    /// From the accumulator to global memory.
    Result,
}

#[derive(Clone, Debug)]
pub enum Instruction {
    /// All regions have the same rank, and no extent is zero.
    Tile { operation: Operation, inputs: Vec<Operand>, output: Region },
    /// The buffer keeps its contents from here to its last use.
    Reserve(BufferId),
    /// Names the one `i64` of a region of the unified buffer, until the end of the enclosing list.
    Fetch { name: Symbol, from: Region },
    /// `on_cores` shares the iterations out among the cores.
    For { index: Symbol, end: Nat, on_cores: bool, body: Vec<Instruction> },
    /// Takes `then` if `condition` is at least zero.
    If { condition: Nat, then: Vec<Instruction>, otherwise: Vec<Instruction> },
    /// Later instructions wait for earlier ones: those of one pipe among themselves, or else all.
    Barrier(Option<Pipe>),
    /// Each core waits for all the others.
    Meet,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// A load, a store or a copy, as the spaces say.
    Move,
    /// Repeats a scalar, or a region along its dimensions of extent one.
    Broadcast,
    /// Element by element. The inputs of an arithmetic operation may be repeated as by a broadcast.
    Vector(Op),
    /// `[mask, then, otherwise]`
    Select,
    /// `start`, plus a step for each dimension.
    Ramp {
        start: Nat,
        steps: Vec<Nat>,
    },
    Reduce {
        op: Op,
        dimension: usize,
    },
    /// Adds the product of two matrices to the output, or replaces that if `step` is zero.
    Product {
        is_transposed: [bool; 2],
        step: Nat,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Region(Region),
    Literal(Scalar),
    /// An input that is passed by value.
    Input(BufferId),
    /// An `i64`.
    Index(Nat),
}

/// A box of elements in a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub buffer: BufferId,
    pub offset: Nat,
    pub extents: Vec<Nat>,
    pub strides: Vec<Nat>,
}

impl Space {
    /// The bytes that a core of the Ascend 910B has.
    pub fn capacity(self) -> i64 {
        match self {
            Space::Global => i64::MAX,
            Space::Unified => 192 << 10,
            Space::Operands => 512 << 10,
            Space::Accumulator => 128 << 10,
        }
    }

    pub fn name(self) -> &'static str {
        ["global memory", "the unified buffer", "the L1 buffer", "the L0C buffer"][self as usize]
    }
}

impl Kernel {
    pub fn space(&self, buffer: BufferId) -> Space {
        self.placement.get(&buffer).map_or(Space::Global, |placed| placed.0)
    }

    /// The pipe of an instruction that is not control flow.
    pub fn pipe(&self, instruction: &Instruction) -> Pipe {
        let Instruction::Tile { operation, inputs, output } = instruction else { return Pipe::Scalar };
        match (operation, inputs.first()) {
            (Operation::Product { .. }, _) => Pipe::Matrix,
            (Operation::Move, Some(Operand::Region(from))) => {
                match (self.space(from.buffer), self.space(output.buffer)) {
                    (Space::Global, _) => Pipe::In,
                    (Space::Accumulator, _) => Pipe::Result,
                    (_, Space::Global) => Pipe::Out,
                    _ => Pipe::Vector,
                }
            }
            _ => Pipe::Vector,
        }
    }
}

impl Instruction {
    /// The buffers that it uses itself, each with whether it writes there.
    fn uses(&self) -> Vec<(BufferId, bool)> {
        match self {
            Instruction::Tile { inputs, output, .. } => {
                let read = |input: &Operand| {
                    if let Operand::Region(it) = input { Some((it.buffer, false)) } else { None }
                };
                inputs.iter().filter_map(read).chain([(output.buffer, true)]).collect()
            }
            Instruction::Fetch { from, .. } => vec![(from.buffer, false)],
            _ => Vec::new(),
        }
    }
}

impl Procedure {
    /// Translates into instructions on tiles, gives each tile an address, and places the barriers.
    pub fn on_npu(&self) -> Result<Kernel> {
        let (interface, arguments) = self.interface()?;
        let mut translator = Translator {
            buffers: interface.buffers,
            spaces: HashMap::new(),
            variables: HashMap::new(),
            indices: HashMap::new(),
            slots: Slots::default(),
            core: Symbol::fresh("core"),
            code: Vec::new(),
            loads: Vec::new(),
        };
        let constants = self.constants.iter().map(|(var, _)| var);
        for var in self.inputs.iter().chain([&self.output]).chain(constants) {
            if let Some(buffers) = arguments.get(&var.symbol) {
                translator.declare_argument(var, buffers)?;
            }
        }
        let mut comm = self.body.clone();
        folds::continue_in_place(&mut comm);
        let scope = Scope { facts: self.source.facts(), on_all_cores: true, ..Scope::default() };
        let mut body = translator.collect(|t| t.command(&comm, &scope))?;
        while matches!(body.last(), Some(Instruction::Meet)) {
            body.pop();
        }
        let conditions = interface.sizes.iter().map(Nat::var).chain(interface.conditions);
        if let Some(condition) = conditions.reduce(|all, next| all.least(&next)) {
            body = vec![Instruction::If { condition, then: body, otherwise: Vec::new() }];
        }
        let Translator { buffers, spaces, core, .. } = translator;
        for (id, buffer) in buffers.iter().enumerate() {
            access::check_stored(
                &buffer.name,
                buffer.element,
                spaces.get(&id).copied().unwrap_or(Space::Global),
            )?;
        }
        let placement = layout::place(&buffers, &spaces, &body)?;
        let mut kernel = Kernel { buffers, placement, sizes: interface.sizes, core, body: Vec::new() };
        kernel.body = barriers::place(&kernel, body);
        Ok(kernel)
    }
}

struct Translator {
    buffers: Vec<Buffer>,
    /// Of the buffers that are not in global memory.
    spaces: HashMap<BufferId, Space>,
    variables: HashMap<Symbol, Variable>,
    /// What the variables of type `Idx` stand for, other than a loop's own.
    indices: HashMap<Symbol, Nat>,
    slots: Slots,
    core: Symbol,
    /// The list that is being written.
    code: Vec<Instruction>,
    /// What the current statement has loaded so far.
    loads: Vec<(Place, Tile)>,
}

#[derive(Clone)]
enum Variable {
    Value(Value),
    /// One array for each leaf.
    Memory(Vec<access::Array>),
    /// The accumulator of a reduction that runs along an axis. It can only be added to.
    Partial(Place),
}

/// A scalar for each point of the axes.
#[derive(Clone)]
enum Value {
    Scalar(Operand, ScalarType),
    Tile(Tile),
    /// A sum in the accumulator, which is there only if `terms` is positive, and is zero otherwise.
    Product {
        tile: Tile,
        terms: Nat,
    },
}

/// Elements whose offset is linear in the axes. They are the same along an axis that it does not mention.
#[derive(Clone, PartialEq)]
struct Tile {
    buffer: BufferId,
    offset: Nat,
}

/// A loop whose iterations all happen at once.
#[derive(Clone)]
struct Axis {
    index: Symbol,
    /// The room that a tile has along it.
    count: i64,
    /// The part of that which is in use. It is never empty.
    start: Nat,
    end: Nat,
}

#[derive(Clone, Default)]
struct Scope {
    facts: Facts,
    /// Outermost first, which is also the order of a tile's dimensions.
    axes: Vec<Axis>,
    /// Where a condition on data holds. Elsewhere nothing may change.
    mask: Option<Value>,
    reduction: Option<folds::Reduction>,
    /// Whether every core comes here, as outside the parallel loops.
    on_all_cores: bool,
    /// What the variables in scope take of the unified buffer.
    stage_bytes: i64,
}

impl Translator {
    /// The instructions that `write` adds.
    fn collect(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Instruction>> {
        let outer = std::mem::take(&mut self.code);
        write(self)?;
        Ok(std::mem::replace(&mut self.code, outer))
    }

    fn index(&self, value: &Nat, scope: &Scope) -> Nat {
        scope.facts.simplify(&value.substitute(&|symbol| self.indices.get(symbol).cloned()))
    }

    fn space(&self, tile: &Tile) -> Space {
        self.spaces.get(&tile.buffer).copied().unwrap_or(Space::Global)
    }

    fn element(&self, value: &Value) -> ScalarType {
        match value {
            Value::Scalar(_, ty) => *ty,
            Value::Tile(tile) | Value::Product { tile, .. } => self.buffers[tile.buffer].element,
        }
    }
}

impl Scope {
    /// The axes that some of `values` mention.
    fn axes_of(&self, values: &[&Nat]) -> Vec<Axis> {
        self.axes
            .iter()
            .filter(|axis| values.iter().any(|value| value.mentions(&axis.index)))
            .cloned()
            .collect()
    }
}

fn unmappable<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Error(format!("the NPU cannot {what}")))
}
