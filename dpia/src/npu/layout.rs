//! Addresses in a core's buffers. Tiles that are never live together share their bytes.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::{BLOCK_BYTES, Instruction, Space};
use crate::flat::{Buffer, BufferId};
use crate::{Error, Result};

/// First fit, in the order of first use. It fails if a space overflows.
pub(super) fn place(
    buffers: &[Buffer],
    spaces: &HashMap<BufferId, Space>,
    body: &[Instruction],
) -> Result<HashMap<BufferId, (Space, i64)>> {
    let mut lives = Lives::default();
    lives.visit(body);
    let mut order: Vec<(BufferId, Range<usize>)> =
        lives.finish().filter(|(id, _)| spaces.contains_key(id)).collect();
    order.sort_by_key(|(_, life)| life.start);

    let (mut placement, mut live) = (HashMap::new(), Vec::<(Range<i64>, Space, usize)>::new());
    for (id, life) in order {
        let (space, size) = (spaces[&id], bytes(&buffers[id]));
        live.retain(|(_, _, end)| *end > life.start);
        live.sort_by_key(|(taken, ..)| taken.start);
        let taken = live.iter().filter(|other| other.1 == space).map(|other| &other.0);
        let address = taken
            .clone()
            .fold(0, |free, taken| if size <= taken.start - free { free } else { taken.end.max(free) });
        if size > space.capacity() - address {
            let (name, others) = (&buffers[id].name, taken.map(|taken| taken.end - taken.start).sum::<i64>());
            return Err(Error(format!(
                "a tile of `{name}` does not fit in {}: it takes {size} bytes beside {others} in use, and there are {}",
                space.name(),
                space.capacity()
            )));
        }
        live.push((address..address + size, space, life.end));
        placement.insert(id, (space, address));
    }
    Ok(placement)
}

/// What a buffer of a core takes. One of over 2^62 bytes counts as that many.
pub(super) fn bytes(buffer: &Buffer) -> i64 {
    let bytes = buffer.bytes().div_ceil(&BLOCK_BYTES.into()) * BLOCK_BYTES;
    bytes.as_constant().unwrap_or(i64::MAX).min(1 << 62)
}

#[derive(Default)]
struct Lives {
    /// In instructions so far.
    now: usize,
    uses: BTreeMap<BufferId, Range<usize>>,
    /// Inner ones first.
    loops: Vec<Range<usize>>,
}

impl Lives {
    fn visit(&mut self, instructions: &[Instruction]) {
        for instruction in instructions {
            let start = self.now;
            self.now += 1;
            for (buffer, _) in instruction.uses() {
                self.uses.entry(buffer).or_insert(start..start).end = self.now;
            }
            match instruction {
                Instruction::Reserve(buffer) => {
                    self.uses.entry(*buffer).or_insert(start..start).end = self.now
                }
                Instruction::For { body, .. } => {
                    self.visit(body);
                    self.loops.push(start..self.now);
                }
                Instruction::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|side| self.visit(side))
                }
                _ => {}
            }
        }
    }

    /// A buffer that is used both inside a loop and outside it is live in all of the loop.
    fn finish(self) -> impl Iterator<Item = (BufferId, Range<usize>)> {
        self.uses.into_iter().map(move |(buffer, life)| {
            let widened = self.loops.iter().fold(life, |life, repeat| {
                match repeat.contains(&life.start) != repeat.contains(&(life.end - 1)) {
                    true => life.start.min(repeat.start)..life.end.max(repeat.end),
                    false => life,
                }
            });
            (buffer, widened)
        })
    }
}
