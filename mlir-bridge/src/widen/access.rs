//! Loads and stores in a vector loop.

use dpia::flat::{BufferId, Storage};
use rise::Nat;
use rise::ScalarType::Bool;

use super::border::Clamped;
use super::layout::{CACHE_LINE, Layout, Window};
use crate::builder::{Builder, Compare, Value};
use crate::scope::Scope;

/// The narrowest vector that can be streamed.
const MIN_STREAM_BYTES: i64 = 16;

impl Scope<'_, '_> {
    pub fn load_lanes(&self, buffer: BufferId, offset: &Nat) -> Value {
        let (b, memref) = (self.b, self.memref(buffer));
        let offset = self.expand_aliases(offset);
        if let Some(clamped) = self.clamped(&offset) {
            return self.load_clamped(buffer, &offset, &clamped);
        }
        match self.layout(&offset) {
            Layout::Uniform(at) => self.load_uniform(buffer, &at),
            Layout::Contiguous(start) => {
                self.note_read(buffer, &start);
                match self.mask().filter(|_| !self.is_whole(buffer, &start)) {
                    Some(mask) => b.masked_load(memref, self.offset(&start), mask),
                    None => self.load_contiguous(buffer, &start),
                }
            }
            Layout::Window(window) if self.mask().is_none() || !window.repeats() => {
                self.note_read(buffer, &window.start);
                self.load_window(memref, &window)
            }
            _ => {
                self.note_read(buffer, &offset);
                let (base, offsets) = self.scattered(buffer, &offset);
                b.gather(memref, base, offsets, self.full_mask())
            }
        }
    }

    /// The `run` elements from `offset` in each lane, one lane after another, if that is how they lie in memory.
    pub fn load_runs(&self, buffer: BufferId, offset: &Nat, run: usize) -> Option<Value> {
        let (lanes, offset) = (self.lanes(), self.expand_aliases(offset));
        let (stride, start) = offset.linear_in(&lanes.index)?;
        (stride.is(run as i64) && !self.varies(&start) && self.mask().is_none()).then(|| {
            self.note_read(buffer, &start);
            self.b.load(self.memref(buffer), self.offset(&start), run * lanes.count)
        })
    }

    pub fn store_lanes(&self, buffer: BufferId, offset: &Nat, value: Value, streaming: bool) {
        let (b, memref, count) = (self.b, self.memref(buffer), self.lanes().count);
        let mut offset = self.expand_aliases(offset);
        if let Some(clamped) = self.clamped(&offset)
            && self.open_tests(&clamped.margins).is_empty()
        {
            offset = clamped.free;
        }
        let value = b.splat(value, count);
        match self.layout(&offset) {
            Layout::Contiguous(start) => {
                self.note_write(buffer, &start, count);
                self.store_contiguous(buffer, &start, value, streaming);
            }
            Layout::Window(window) if !window.repeats() => {
                self.note_read(buffer, &offset);
                self.store_window(memref, &window, value);
            }
            _ => {
                self.note_read(buffer, &offset);
                let (base, offsets) = self.scattered(buffer, &offset);
                b.scatter(memref, base, offsets, self.full_mask(), value);
            }
        }
    }

    /// A 64-byte load that is not aligned always straddles two cache lines. Where its place in the line
    /// is known, two aligned loads and a shuffle are quicker, and a stencil's loads then coincide.
    fn load_contiguous(&self, buffer: BufferId, start: &Nat) -> Value {
        let (b, memref, count) = (self.b, self.memref(buffer), self.lanes().count);
        let load = |start: &Nat| b.load(memref, self.offset(start), count);
        let (own, lanes) = (&self.unit.kernel.buffers[buffer], count as i64);
        let is_in_lines = self.unit.features.avx512
            && count * own.element.bytes() == CACHE_LINE
            && own.element.bytes() >= 4
            && matches!(own.storage, Storage::Stack | Storage::Heap { .. })
            && (&own.length % lanes).is(0);
        match (start % lanes).as_constant().filter(|_| is_in_lines) {
            None | Some(0) => load(start),
            Some(skip) => b.shuffle(load(&(start - skip)), load(&(start - skip + lanes)), skip..skip + lanes),
        }
    }

    fn load_uniform(&self, buffer: BufferId, offset: &Nat) -> Value {
        let (b, memref) = (self.b, self.memref(buffer));
        self.note_read(buffer, offset);
        let load = || b.load(memref, self.offset(offset), 1);
        if self.lanes().may_be_idle && !self.is_in_bounds(buffer, offset, 1) {
            return b.choose(b.any_lane(self.full_mask()), load, || b.zeros(memref.element(), 1));
        }
        load()
    }

    fn load_clamped(&self, buffer: BufferId, offset: &Nat, clamped: &Clamped) -> Value {
        let tests = self.open_tests(&clamped.margins);
        let interior = || self.load_lanes(buffer, &clamped.free);
        if tests.is_empty() {
            return interior();
        }
        let is_interior = self.b.expect(self.pass_all(&tests), true);
        self.b.choose(is_interior, interior, || self.load_border(buffer, offset, clamped))
    }

    /// The lanes before the line read what the first lane does, and those after it what the last does.
    fn load_border(&self, buffer: BufferId, offset: &Nat, clamped: &Clamped) -> Value {
        let (b, count) = (self.b, self.lanes().count);
        let inside = |is_rising: bool| {
            let margins = clamped.margins.iter().filter(|margin| (margin.slope > 0) == is_rising);
            b.splat(b.all(margins.map(|margin| self.line_test(margin))), count)
        };
        let ends = [(0, inside(true)), (count - 1, inside(false))];
        let middle = self.masked(b.all(ends.map(|(_, inside)| inside))).load_lanes(buffer, &clamped.free);
        ends.into_iter().fold(middle, |value, (lane, inside)| {
            let at = self.in_lane(offset, lane);
            let edge = match self.mask() {
                Some(_) => self.masked(b.not(inside)).load_uniform(buffer, &at),
                None => self.load_uniform(buffer, &at),
            };
            b.select(inside, value, edge)
        })
    }

    fn load_window(&self, memref: Value, window: &Window) -> Value {
        let (b, count) = (self.b, window.places.len() as i64);
        if self.mask().is_some() {
            let whole = b.masked_load(memref, self.offset(&window.start), self.window_mask(window));
            return b.shuffle(whole, whole, window.places.iter().copied());
        }
        // The last piece overlaps the one before it, so that it ends where the window does.
        let width = count.min(window.span);
        let starts = (0..window.span).step_by(width as usize).map(|start| start.min(window.span - width));
        starts.fold(b.zeros(memref.element(), count as usize), |so_far, start| {
            let piece = b.load(memref, self.offset(&(&window.start + start)), width as usize);
            let source = |(lane, &place): (usize, &i64)| match (start..start + width).contains(&place) {
                true => count + place - start,
                false => lane as i64,
            };
            b.shuffle(so_far, piece, window.places.iter().enumerate().map(source))
        })
    }

    fn store_window(&self, memref: Value, window: &Window, value: Value) {
        let (b, start) = (self.b, self.offset(&window.start));
        let spread = b.shuffle(value, value, window.owners(window.width()));
        if self.mask().is_none() && window.span == value.lanes() as i64 {
            b.store(memref, start, spread);
        } else {
            b.masked_store(memref, start, self.window_mask(window), spread);
        }
    }

    /// The elements of a window that an active lane touches.
    fn window_mask(&self, window: &Window) -> Value {
        let off = self.b.zeros(Bool, window.places.len());
        self.b.shuffle(self.full_mask(), off, window.owners(window.width()))
    }

    fn store_contiguous(&self, buffer: BufferId, start: &Nat, value: Value, streaming: bool) {
        let (b, memref, at) = (self.b, self.memref(buffer), self.offset(start));
        let Some(mask) = self.mask() else {
            return if streaming { self.stream(memref, start, value) } else { b.store(memref, at, value) };
        };
        // A masked store would keep a local out of registers.
        match self.locals.get(&buffer).filter(|_| self.is_whole(buffer, start)) {
            Some(local) if local.per_lane && local.mask == Some(mask) => b.store(memref, at, value),
            Some(_) => b.store(memref, at, b.select(mask, value, b.load(memref, at, value.lanes()))),
            None => b.masked_store(memref, at, mask, value),
        }
    }

    fn stream(&self, memref: Value, start: &Nat, value: Value) {
        let (b, at, size) = (self.b, self.offset(start), value.element().bytes() as i64);
        let alignment = Builder::ALIGNMENT.min(1 << (size * value.lanes() as i64).trailing_zeros());
        if alignment < MIN_STREAM_BYTES {
            return b.store(memref, at, value);
        }
        self.function.has_streamed.set(true);
        let address = b.binary("arith.addi", b.address(memref), self.nat(&(start * size)));
        let is_aligned = b.test(b.immediate("arith.andi", address, alignment - 1), Compare::Eq, 0);
        b.branch(is_aligned, || b.stream(memref, at, value, alignment), || b.store(memref, at, value));
    }

    /// Whether a whole vector from `start` is within the buffer, whichever lanes are active.
    fn is_whole(&self, buffer: BufferId, start: &Nat) -> bool {
        let lanes = self.lanes();
        let is_per_lane = self.locals.get(&buffer).is_some_and(|local| local.per_lane);
        (is_per_lane && !lanes.may_be_idle) || self.is_in_bounds(buffer, start, lanes.count)
    }

    fn is_in_bounds(&self, buffer: BufferId, start: &Nat, count: usize) -> bool {
        let length = &self.unit.kernel.buffers[buffer].length;
        self.facts.proves_nonnegative(start) && self.facts.proves_le(&(start + count as i64), length)
    }
}
