//! The simulated memories, which notice each access that the hardware would not order.

use std::ops::Range;

use dpia::npu::Space;
use rise::{Scalar, ScalarType};

use super::Outcome;
use super::text::Memref;

const LOCAL_SPACES: [Space; 3] = [Space::Unified, Space::Operands, Space::Accumulator];
/// What nothing has written reads as NaN, or as -1.
const UNWRITTEN: u8 = 0xff;
const MAX_WORKSPACE_BYTES: i64 = 1 << 32;

/// A memref.
#[derive(Clone)]
pub struct View {
    memory: usize,
    pub space: Space,
    pub element: ScalarType,
    /// The bytes of the buffer that it is a part of.
    buffer: Range<usize>,
    offset: i64,
    pub extents: Vec<i64>,
    strides: Vec<i64>,
}

pub struct Memories {
    /// The spaces of each core, and then the buffers in global memory.
    all: Vec<Memory>,
    /// For each core, the accesses that no barrier has waited for.
    pending: Vec<Vec<Access>>,
    /// One more than the times that the cores have met.
    phase: u32,
}

struct Memory {
    bytes: Vec<u8>,
    /// For each element in global memory.
    history: Vec<History>,
}

/// A bit for each core that has read or written an element in a phase.
#[derive(Clone, Copy, Default)]
struct History {
    phase: u32,
    readers: u8,
    writers: u8,
}

struct Access {
    memory: usize,
    bytes: Range<usize>,
    writes: bool,
    pipe: &'static str,
    /// Whether the later operations of its own pipe wait for it.
    is_ordered: bool,
}

impl View {
    pub fn part(self, offset: i64, extents: Vec<i64>, strides: Vec<i64>) -> Self {
        Self { offset, extents, strides, ..self }
    }

    /// The position of each element in the buffer, row by row.
    fn positions(&self) -> Outcome<Vec<usize>> {
        let length = (self.buffer.len() / self.element.bytes()) as i128;
        let dimensions = || self.extents.iter().zip(&self.strides);
        let last = dimensions().fold(self.offset.into(), |last: i128, (&n, &stride)| {
            last + i128::from(n - 1) * i128::from(stride)
        });
        if self.offset < 0 || last >= length || dimensions().any(|(&n, &stride)| n < 1 || stride < 0) {
            return Err(format!(
                "a view of shape {:?} at {} is empty or leaves its {length} elements",
                self.extents, self.offset
            ));
        }
        Ok(dimensions().fold(vec![self.offset as usize], |outer, (&extent, &stride)| {
            outer
                .into_iter()
                .flat_map(|start| (0..extent).map(move |at| start + (at * stride) as usize))
                .collect()
        }))
    }

    fn bytes_of(&self, position: usize) -> Range<usize> {
        let start = self.buffer.start + position * self.element.bytes();
        start..start + self.element.bytes()
    }
}

impl Memories {
    pub fn new(cores: usize) -> Self {
        let memory =
            |space: Space| Memory { bytes: vec![UNWRITTEN; space.capacity() as usize], history: Vec::new() };
        let all = (0..cores).flat_map(|_| LOCAL_SPACES.map(memory)).collect();
        Self { all, pending: (0..cores).map(|_| Vec::new()).collect(), phase: 1 }
    }

    pub fn global(&mut self, element: ScalarType, bytes: Vec<u8>) -> View {
        let view = whole(self.all.len(), Space::Global, element, 0..bytes.len());
        self.all.push(Memory { history: vec![History::default(); bytes.len() / element.bytes()], bytes });
        view
    }

    pub fn local(
        &self,
        core: usize,
        address: i64,
        Memref { length, element, space }: Memref,
    ) -> Outcome<View> {
        let position = LOCAL_SPACES
            .iter()
            .position(|own| *own == space)
            .ok_or("global memory has no fixed addresses")?;
        let end = length.unwrap_or(i64::MAX).saturating_mul(element.bytes() as i64).saturating_add(address);
        if address < 0 || end > space.capacity() {
            return Err(format!(
                "bytes {address} to {end} overflow {}, which has {}",
                space.name(),
                space.capacity()
            ));
        }
        Ok(whole(core * LOCAL_SPACES.len() + position, space, element, address as usize..end as usize))
    }

    pub fn read(&mut self, core: usize, pipe: &'static str, view: &View) -> Outcome<Vec<Scalar>> {
        Ok(self
            .touch(core, pipe, view, false)?
            .into_iter()
            .map(|position| self.peek(view, position))
            .collect())
    }

    pub fn write(&mut self, core: usize, pipe: &'static str, view: &View, values: &[Scalar]) -> Outcome<()> {
        let positions = self.touch(core, pipe, view, true)?;
        if positions.len() != values.len() || values.iter().any(|value| value.ty() != view.element) {
            return Err("the result does not have the output's type".into());
        }
        for (position, value) in positions.into_iter().zip(values) {
            let bytes = &mut self.all[view.memory].bytes[view.bytes_of(position)];
            bytes.copy_from_slice(&value.bits().to_le_bytes()[..view.element.bytes()]);
        }
        Ok(())
    }

    /// The accesses of one operation do not conflict with each other, so they count only from its end.
    pub fn issue(
        &mut self,
        core: usize,
        pipe: &'static str,
        inputs: &[View],
        output: Option<&View>,
    ) -> Outcome<()> {
        for (view, writes) in inputs.iter().map(|view| (view, false)).chain(output.map(|view| (view, true))) {
            self.pending[core].push(access(view, &view.positions()?, pipe, writes));
        }
        Ok(())
    }

    pub fn barrier(&mut self, core: usize, pipe: &str) {
        if pipe == "ALL" {
            self.pending[core].clear();
        }
        self.pending[core].iter_mut().for_each(|earlier| earlier.is_ordered |= earlier.pipe == pipe);
    }

    pub fn meet(&mut self) -> Outcome<()> {
        self.phase += 1;
        match self.pending.iter().flatten().next() {
            Some(earlier) => Err(format!("a barrier is missing: pipe {} may still be busy", earlier.pipe)),
            None => Ok(()),
        }
    }

    pub fn peek(&self, view: &View, position: usize) -> Scalar {
        let bytes = &self.all[view.memory].bytes[view.bytes_of(position)];
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Scalar::from_bits(view.element, if view.element == ScalarType::Bool { bits & 1 } else { bits })
    }

    pub fn bytes(&self, view: &View) -> &[u8] {
        &self.all[view.memory].bytes[view.buffer.clone()]
    }

    /// Checks an access, and gives the positions of its elements.
    fn touch(&mut self, core: usize, pipe: &'static str, view: &View, writes: bool) -> Outcome<Vec<usize>> {
        let positions = view.positions()?;
        let own = access(view, &positions, pipe, writes);
        let conflicts = |earlier: &&Access| {
            let overlaps = earlier.memory == own.memory
                && earlier.bytes.start < own.bytes.end
                && own.bytes.start < earlier.bytes.end;
            overlaps && (writes || earlier.writes) && !(earlier.is_ordered && earlier.pipe == pipe)
        };
        if let Some(earlier) = self.pending[core].iter().find(conflicts) {
            return Err(format!(
                "a barrier is missing: pipe {} may still be using these bytes of {}",
                earlier.pipe,
                view.space.name()
            ));
        }
        for &position in positions.iter().filter(|_| view.space == Space::Global) {
            let history = &mut self.all[view.memory].history[position];
            if history.phase != self.phase {
                *history = History { phase: self.phase, ..History::default() };
            }
            if (history.writers | if writes { history.readers } else { 0 }) & !(1 << core) != 0 {
                return Err(format!(
                    "core {core} races with another for element {position} of a global array"
                ));
            }
            *if writes { &mut history.writers } else { &mut history.readers } |= 1 << core;
        }
        Ok(positions)
    }
}

pub fn unwritten(length: i64, element: ScalarType) -> Outcome<Vec<u8>> {
    match length.saturating_mul(element.bytes() as i64) {
        bytes @ 0..=MAX_WORKSPACE_BYTES => Ok(vec![UNWRITTEN; bytes as usize]),
        bytes => Err(format!("a workspace of {bytes} bytes is too large to simulate")),
    }
}

fn whole(memory: usize, space: Space, element: ScalarType, buffer: Range<usize>) -> View {
    View {
        memory,
        space,
        element,
        offset: 0,
        extents: vec![(buffer.len() / element.bytes()) as i64],
        strides: vec![1],
        buffer,
    }
}

fn access(view: &View, positions: &[usize], pipe: &'static str, writes: bool) -> Access {
    let bytes = view.bytes_of(positions[0]).start..view.bytes_of(positions[positions.len() - 1]).end;
    Access { memory: view.memory, bytes, writes, pipe, is_ordered: false }
}
