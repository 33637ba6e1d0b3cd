//! The cost model: how many cycles some loops take, from their operations, strides and footprints.
//!
//! It sees a program as a [`Profile`], which says what is computed and touched in each loop, and nothing about
//! what the program is for.

mod analyse;
mod core;
mod operations;
mod profile;
mod traffic;

use rise::Mode;

use crate::Machine;
pub(crate) use profile::{Access, Block, Kind, Loops, Node, Profile, Site, Work};

/// Starting and joining the threads of one parallel loop.
pub(crate) const FORK_CYCLES: f64 = 9000.0;

/// A loop of a schedule: all of one of the program's loops, or a piece of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// The depth of the program's loop.
    pub origin: usize,
    /// How far one iteration moves that loop's index.
    pub step: f64,
    pub extent: f64,
    pub mode: Mode,
    /// For a vector loop, the share of its runs that reach past the end of the program's loop.
    pub ragged: f64,
}

impl Axis {
    pub fn whole(origin: usize, extent: f64, mode: Mode) -> Self {
        Self { origin, step: 1.0, extent, mode, ragged: 0.0 }
    }
}

/// An array that is read from a dense copy, which is made inside the first `position` loops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pack {
    pub array: usize,
    pub position: usize,
}

/// The straight-line work of one loop body, under a schedule.
pub(crate) struct Statement<'a> {
    pub profile: &'a Profile,
    pub machine: &'a Machine,
    pub work: &'a Work,
    /// The loops that stay loops, outermost first.
    pub loops: &'a [Axis],
    /// The unrolled ones, and the vector loop.
    pub expanded: &'a [Axis],
    pub packs: &'a [Pack],
    /// The cycles of bringing together the lanes of a reduction, over all of its results.
    pub combining: f64,
}

/// Cycles on one core. The limits work side by side, so `total` is less than their sum.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub total: f64,
    /// The part that does not wait for memory.
    pub core: f64,
    /// In the order of [`LIMITS`].
    pub limits: [f64; 6],
}

pub(crate) const LIMITS: [&str; 6] =
    ["arithmetic", "loads and stores", "latency", "the L2 cache", "the L3 cache", "main memory"];

impl Statement<'_> {
    pub fn cost(&self, with_memory: bool) -> Cost {
        if self.work.is_empty() {
            return Cost::default();
        }
        let [arithmetic, accesses, latency, core] = self.core_cycles();
        let core = core + self.combining;
        let ([l2, l3, main], copying) = if with_memory { self.memory_cycles() } else { Default::default() };
        Cost {
            total: overlapped(&[core, l2, overlapped(&[l3, main], 0.3)], 0.15) + copying,
            core,
            limits: [arithmetic, accesses, latency, l2, l3, main],
        }
    }

    fn vector(&self) -> Option<&Axis> {
        self.expanded.iter().find(|axis| axis.mode == Mode::Vector)
    }

    /// The copy that an access reads. One that is made per iteration serves the reads that move with its loop.
    fn pack_of(&self, access: &Access) -> Option<&Pack> {
        let pack = self.packs.iter().find(|pack| pack.array == access.array && !access.writes)?;
        let Some(last) = pack.position.checked_sub(1).and_then(|last| self.loops.get(last)) else {
            return Some(pack);
        };
        let moves = |other: &Access| other.array == access.array && other.varies.has(last.origin);
        (moves(access) || !self.work.accesses.iter().any(moves)).then_some(pack)
    }

    /// Whether each iteration of `axis` has an array of its own, which it declares.
    fn replicates(&self, axis: &Axis, access: &Access) -> bool {
        axis.origin < self.profile.arrays[access.array].depth && !access.varies.has(axis.origin)
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.total += other.total;
        self.core += other.core;
        self.limits.iter_mut().zip(other.limits).for_each(|(own, more)| *own += more);
    }
}

/// How much faster `tasks` equal tasks run on all cores. A few to spare let threads even out.
pub(crate) fn speedup(tasks: f64, machine: &Machine) -> f64 {
    let cores = machine.cores as f64;
    (tasks / ((tasks / cores).ceil() + 0.1)).max(f64::MIN_POSITIVE)
}

/// How often the body of these loops runs.
pub(crate) fn trips(loops: &[Axis]) -> f64 {
    loops.iter().map(|axis| axis.extent).product()
}

/// The longest of some times, and the share of the others that it does not hide.
fn overlapped(times: &[f64], exposed: f64) -> f64 {
    let longest = times.iter().copied().fold(0.0, f64::max);
    longest + exposed * (times.iter().sum::<f64>() - longest)
}
