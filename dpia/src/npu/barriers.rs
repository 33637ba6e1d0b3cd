//! Barriers, before each instruction that touches what an unfinished one does, if either of them writes.

use super::layout::bytes;
use super::{Instruction, Kernel, Pipe};
use crate::flat::BufferId;

/// An access that may still be going on.
#[derive(Clone, PartialEq)]
struct Pending {
    buffer: BufferId,
    writes: bool,
    pipe: Pipe,
    /// Whether the later instructions of its own pipe wait for it.
    is_ordered: bool,
}

pub(super) fn place(kernel: &Kernel, body: Vec<Instruction>) -> Vec<Instruction> {
    list(kernel, body, &mut Vec::new())
}

fn list(kernel: &Kernel, instructions: Vec<Instruction>, pending: &mut Vec<Pending>) -> Vec<Instruction> {
    let mut placed = Vec::new();
    for mut instruction in instructions {
        match &mut instruction {
            // Each iteration starts and ends with nothing pending.
            Instruction::For { body, .. } => {
                placed.extend(drain(pending));
                *body = list(kernel, std::mem::take(body), pending);
                body.extend(drain(pending));
            }
            Instruction::If { then, otherwise, .. } => {
                let mut other = pending.clone();
                *then = list(kernel, std::mem::take(then), pending);
                *otherwise = list(kernel, std::mem::take(otherwise), &mut other);
                other.retain(|access| !pending.contains(access));
                pending.extend(other);
            }
            Instruction::Meet => placed.extend(drain(pending)),
            _ => placed.extend(before(kernel, &instruction, pending)),
        }
        placed.push(instruction);
    }
    placed
}

/// The barrier that an instruction needs, if any. Its own accesses become pending.
fn before(kernel: &Kernel, instruction: &Instruction, pending: &mut Vec<Pending>) -> Option<Instruction> {
    let (pipe, uses) = (kernel.pipe(instruction), instruction.uses());
    let conflicts = |earlier: &&Pending| {
        !(earlier.is_ordered && earlier.pipe == pipe)
            && uses.iter().any(|&(buffer, writes)| {
                (writes || earlier.writes) && overlap(kernel, buffer, earlier.buffer)
            })
    };
    let awaited: Vec<Pipe> = pending.iter().filter(conflicts).map(|earlier| earlier.pipe).collect();
    let barrier = if awaited.iter().any(|other| *other != pipe) {
        drain(pending)
    } else if awaited.is_empty() {
        None
    } else {
        pending
            .iter_mut()
            .filter(|earlier| earlier.pipe == pipe)
            .for_each(|earlier| earlier.is_ordered = true);
        Some(Instruction::Barrier(Some(pipe)))
    };
    pending.extend(uses.into_iter().map(|(buffer, writes)| Pending {
        buffer,
        writes,
        pipe,
        is_ordered: false,
    }));
    barrier
}

fn drain(pending: &mut Vec<Pending>) -> Option<Instruction> {
    (!std::mem::take(pending).is_empty()).then_some(Instruction::Barrier(None))
}

fn overlap(kernel: &Kernel, x: BufferId, y: BufferId) -> bool {
    let (Some(&(space, x_start)), Some(&(other, y_start))) =
        (kernel.placement.get(&x), kernel.placement.get(&y))
    else {
        return x == y;
    };
    space == other
        && x_start < y_start + bytes(&kernel.buffers[y])
        && y_start < x_start + bytes(&kernel.buffers[x])
}
