//! What the host does to run a kernel on a GPU: which buffers it holds there, and what it launches.
//!
//! The host computes only with integers. Arrays stay on the device from the first launch to the last.

use rise::{Nat, Symbol};

use crate::flat::{Buffer, BufferId};

#[derive(Clone, Debug)]
pub struct Plan {
    /// As in [`Kernel::buffers`](crate::flat::Kernel::buffers). Inputs, outputs, constants and heap buffers
    /// lie in the device's global memory, each aligned to 32 bytes. The host ignores all others.
    pub buffers: Vec<Buffer>,
    pub sizes: Vec<Symbol>,
    /// Nothing runs unless every size and each of these is at least zero.
    pub conditions: Vec<Nat>,
    pub launches: Vec<Launch>,
    pub steps: Vec<Step>,
}

/// A function on the device, and how to call it.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The name of its `gpu.func`, which is a C identifier.
    pub name: String,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// How many workgroups run along x, y and z. There is no limit, and none runs if a count is below one.
    pub grid: [Nat; 3],
    /// The threads of each.
    pub threads: [u32; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A memref.
    Buffer(BufferId),
    /// An `i64` whose low bits are those of an input that is passed by value.
    Scalar(BufferId),
    /// An `i64`.
    Integer(Nat),
}

/// Each step sees all that the earlier ones wrote. A [`Nat`] in a step or a launch may mention the sizes,
/// the indices of the loops around it and the names that were read before it.
#[derive(Clone, Debug)]
pub enum Step {
    /// A position in [`Plan::launches`].
    Launch(usize),
    /// Waits for the device, and names an integer or a `bool` (0 or 1) until the end of the enclosing list.
    Read {
        name: Symbol,
        buffer: BufferId,
        offset: Nat,
    },
    For {
        index: Symbol,
        start: Nat,
        end: Nat,
        body: Vec<Step>,
    },
    /// Takes `then` if `condition` is at least zero.
    If {
        condition: Nat,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// Runs `head`, leaves if `condition` is negative, runs `body`, and repeats. Both see what `head` read.
    While {
        head: Vec<Step>,
        condition: Nat,
        body: Vec<Step>,
    },
}
