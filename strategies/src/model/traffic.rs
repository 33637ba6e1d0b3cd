//! The cycles that a statement spends moving data between the caches.
//!
//! A loop reuses data through a cache if the footprint of one of its iterations fits there. The outermost such
//! loop then loads its whole footprint once each time that it runs.

use rise::Mode;

use super::profile::Access;
use super::{Axis, Statement, trips};

const LINE: f64 = 64.0;
const WAYS: f64 = 8.0;
/// Bytes per cycle that one core gets from the L2 cache, the L3 cache and main memory.
const BANDWIDTH: [f64; 3] = [28.0, 14.0, 7.0];
/// What starting a new run of addresses costs there, in bytes, before the hardware fetches ahead.
const STARTUP: [f64; 3] = [8.0, 160.0, 512.0];
/// How many runs of one array the hardware can follow side by side.
const STREAMS: f64 = 12.0;
/// Likewise for all arrays together.
const ALL_STREAMS: f64 = 24.0;
/// How much longer a single run takes to come from main memory than one of many.
const LONE_STREAM: f64 = 0.4;
/// Cycles for each element of a copy that is also transposed.
const TRANSPOSING: f64 = 0.6;

/// What an access touches in some inner loops: `runs` stretches of `run` bytes.
#[derive(Clone, Copy)]
struct Footprint {
    runs: f64,
    run: f64,
    /// The bytes between two runs, if that can make them compete for a cache's sets.
    stride: Option<f64>,
}

impl Statement<'_> {
    /// The cycles of traffic from the L2 cache, the L3 cache and main memory, and those of making copies.
    pub(super) fn memory_cycles(&self) -> ([f64; 3], f64) {
        let mut copying = 0.0;
        let mut of_access = |access: &Access| {
            let mut footprints = self.footprints(access);
            if let Some(position) = self.pack_of(access).map(|pack| pack.position.min(self.loops.len())) {
                copying += self.copy_cycles(access, footprints[position]) * trips(&self.loops[..position]);
                for depth in (0..footprints.len()).rev() {
                    let run = footprints[depth.max(position)].bytes();
                    footprints[depth] = Footprint { runs: 1.0, run, stride: None };
                }
            }
            footprints
        };
        let all: Vec<Vec<Footprint>> = self.work.accesses.iter().map(&mut of_access).collect();
        ([0, 1, 2].map(|level| self.misses(&all, level)), copying)
    }

    /// The cycles of filling cache `level` from the next one.
    fn misses(&self, all: &[Vec<Footprint>], level: usize) -> f64 {
        let capacity = self.machine.caches[level] as f64;
        let fits = |depth: &usize| {
            all.iter().map(|footprints| footprints[*depth].bytes()).sum::<f64>() <= self.machine.room(level)
                && all.iter().all(|footprints| footprints[*depth].occupancy(capacity) <= capacity)
        };
        let depth = match (0..=self.loops.len()).find(fits) {
            Some(0) => return 0.0,
            Some(inside) => inside - 1,
            None => self.loops.len(),
        };
        let each = self.work.accesses.iter().zip(all).map(|(access, footprints)| {
            let followed =
                footprints[depth..].iter().rev().take_while(|footprint| footprint.runs <= STREAMS).last();
            let run = followed.unwrap_or(&footprints[self.loops.len()]).run;
            // A line is read before it is written.
            footprints[depth].bytes() * (1.0 + STARTUP[level] / run) * if access.writes { 2.0 } else { 1.0 }
        });
        // One stream by itself leaves main memory idle part of the time.
        let streams: f64 = all.iter().map(|footprints| footprints[self.loops.len()].runs).sum();
        let idle = if level == 2 { LONE_STREAM / streams.max(1.0) } else { 0.0 };
        // Past some number, the hardware no longer follows them all.
        let idle = idle + if level > 0 { (streams / ALL_STREAMS - 1.0).clamp(0.0, 1.0) } else { 0.0 };
        each.sum::<f64>() * trips(&self.loops[..depth]) * (1.0 + idle) / BANDWIDTH[level]
    }

    fn copy_cycles(&self, access: &Access, part: Footprint) -> f64 {
        let array = &self.profile.arrays[access.array];
        let lanes_along = self.vector().and_then(|axis| access.dimension_of(axis.origin));
        let per_byte = match lanes_along.is_some_and(|dim| dim + 1 < array.shape.len()) {
            true => TRANSPOSING / array.element_bytes,
            false => 1.5 / self.machine.vector_bytes as f64,
        };
        let moving = |bytes: f64, run: f64| match self.machine.level_of(bytes).checked_sub(1) {
            Some(level) => (1.0 + STARTUP[level] / run) / BANDWIDTH[level],
            None => 0.0,
        };
        part.bytes() * (per_byte + moving(array.bytes(), part.run) + 2.0 * moving(part.bytes(), part.bytes()))
    }

    /// The footprint inside each number of outer loops, from none to all.
    fn footprints(&self, access: &Access) -> Vec<Footprint> {
        let array = &self.profile.arrays[access.array];
        let mut dims: Vec<Extent> =
            access.spreads.iter().map(|spread| Extent::of_offsets(*spread, access.offsets.len())).collect();
        let widen = |dims: &mut [Extent], axis: &Axis| {
            for (dim, extent) in dims.iter_mut().enumerate() {
                let step = (access.slope(dim, axis.origin) * axis.step).abs();
                extent.widen(
                    if access.irregular[dim].has(axis.origin) { array.shape[dim] } else { step },
                    axis,
                );
            }
        };
        let (mut element, mut copies) = (array.element_bytes, 1.0);
        for axis in self.expanded {
            match (self.replicates(axis, access), axis.mode) {
                (true, Mode::Vector) => element *= axis.extent,
                (true, _) => copies *= axis.extent,
                (false, _) => widen(&mut dims, axis),
            }
        }
        let footprint = |dims: &[Extent]| {
            let one = Footprint::of(dims, &array.shape, element);
            Footprint { runs: one.runs * copies, stride: one.stride.filter(|_| array.is_external), ..one }
        };
        let mut all = vec![footprint(&dims)];
        for axis in self.loops.iter().rev() {
            if axis.origin >= access.warm {
                widen(&mut dims, axis);
            }
            all.push(footprint(&dims));
        }
        all.reverse();
        all
    }
}

/// The indices of one dimension: `count` of them, in a range of `reach`.
#[derive(Clone, Copy)]
struct Extent {
    count: f64,
    reach: f64,
}

impl Extent {
    fn of_offsets(spread: f64, offsets: usize) -> Self {
        Self { count: (offsets as f64).min(spread + 1.0), reach: spread + 1.0 }
    }

    fn widen(&mut self, step: f64, axis: &Axis) {
        if step > 0.0 && axis.extent > 1.0 {
            self.reach += step * (axis.extent - 1.0);
            self.count = (self.count * axis.extent).min(self.reach);
        }
    }
}

impl Footprint {
    fn of(dims: &[Extent], shape: &[f64], element: f64) -> Self {
        let (mut whole, mut unit) = (Self { runs: 1.0, run: element, stride: None }, element);
        for (extent, size) in dims.iter().zip(shape).rev() {
            let (count, reach) = (extent.count.min(*size), extent.reach.min(*size));
            let gap = reach / count * unit;
            if whole.runs == 1.0 && gap - whole.run < LINE {
                whole.run += (reach - 1.0) * unit;
            } else if count > 1.0 {
                whole.stride = whole.stride.or(Some(gap.round()));
                whole.runs *= count;
            }
            unit *= size;
        }
        Self { run: whole.run.max(LINE), ..whole }
    }

    fn bytes(self) -> f64 {
        self.runs * self.run
    }

    /// The size that a cache needs for it. Runs a large power of two apart use few of the sets.
    fn occupancy(self, capacity: f64) -> f64 {
        let aligned = self.stride.map_or(0.0, |stride| 2f64.powi((stride as u64).trailing_zeros() as i32));
        self.runs * self.run.max(aligned.min(capacity / WAYS))
    }
}
