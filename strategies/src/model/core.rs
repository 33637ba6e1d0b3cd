//! The cycles that a statement spends in the core: issuing instructions, and waiting for their results.

use rise::Mode;

use super::profile::{Access, Loops};
use super::{Axis, Statement, overlapped, trips};

const ARITHMETIC_PER_CYCLE: f64 = 2.0;
const LOADS_PER_CYCLE: f64 = 2.0;
const STORES_PER_CYCLE: f64 = 1.0;
const INSTRUCTIONS_PER_CYCLE: f64 = 4.5;
/// How many instructions can wait for their operands while later ones start.
const WINDOW: f64 = 96.0;
/// Counting and branching, in instructions per iteration.
const LOOP_INSTRUCTIONS: f64 = 2.0;
/// Setting up a loop and leaving it, in cycles.
const LOOP_CYCLES: f64 = 6.0;
/// A longer body falls out of the cache of decoded instructions, and is slow to compile.
const LONG_BODY: f64 = 500.0;
/// Up to this stride, the back end loads whole vectors and shuffles them.
const SHUFFLED_STRIDE: f64 = 4.0;
const BROADCAST_SLOTS: f64 = 1.5;
/// What a vector costs that reaches past the end of a row.
const RAGGED_INSTRUCTIONS: f64 = 20.0;
/// How many stores the back end can transpose together.
const NEIGHBOURING_STORES: f64 = 8.0;
/// A local array of up to this many bytes is in registers, if only expanded loops index it.
const REGISTER_ARRAY_BYTES: f64 = 2048.0;

/// Counts of instructions.
#[derive(Clone, Copy, Default)]
struct Issue {
    arithmetic: f64,
    loads: f64,
    stores: f64,
}

impl Statement<'_> {
    /// The cycles of arithmetic, of accesses and of latency, each by itself, and then of all together.
    pub(super) fn core_cycles(&self) -> [f64; 4] {
        let (iterations, mut all) = (trips(self.loops).max(f64::MIN_POSITIVE), Issue::default());
        for operations in &self.work.operations {
            let each = match operations.bytes {
                Some(bytes) => self.vectors(operations.varies, bytes),
                None => self.lanes(operations.varies),
            };
            // What all lanes share is computed as a scalar, and then broadcast.
            let is_shared = self.vector().is_some_and(|axis| !operations.varies.has(axis.origin));
            all.arithmetic += (operations.slots * each + if is_shared { BROADCAST_SLOTS } else { 0.0 })
                * self.copies(operations.varies)
                * self.runs(operations.varies);
        }
        let registers = self.machine.vector_registers as f64;
        for access in self.work.accesses.iter().filter(|access| !self.is_in_registers(access)) {
            let (varies, issue) = (self.reach(access), self.issue(access));
            // A value is hoisted out of a loop only if there is a register for it.
            let runs = if issue.loads > registers / 4.0 { iterations } else { self.runs(varies) };
            all.add(issue, runs);
        }
        let spilled = (self.registers_needed() - registers).max(0.0);
        // An accumulator that is spilled makes its next step wait.
        let arithmetic = if self.work.carried.is_some() { 6.0 } else { 0.0 };
        all.add(Issue { arithmetic, loads: 2.0, stores: 2.0 }, spilled * iterations);

        let body = (all.arithmetic + all.loads + all.stores) / iterations + LOOP_INSTRUCTIONS;
        let arithmetic = all.arithmetic / ARITHMETIC_PER_CYCLE;
        let accesses = (all.loads / LOADS_PER_CYCLE).max(all.stores / STORES_PER_CYCLE);
        let latency = self.latency(body) * iterations;
        let busy =
            overlapped(&[arithmetic, accesses, latency, body * iterations / INSTRUCTIONS_PER_CYCLE], 0.1);
        let entries =
            self.loops.iter().rposition(|axis| axis.extent > 1.0).map_or(0.0, |at| trips(&self.loops[..at]));
        [
            arithmetic,
            accesses,
            latency,
            busy * (1.0 + 0.1 * body / LONG_BODY + (body / LONG_BODY - 1.0).max(0.0)) + LOOP_CYCLES * entries,
        ]
    }

    /// The cycles per iteration that dependences allow, given what the next iterations can overlap.
    fn latency(&self, body: f64) -> f64 {
        let unhidden = |instructions: f64| instructions / (instructions + WINDOW);
        let copies = self.copies(Loops::first(usize::MAX));
        let within = self.work.latency * copies * unhidden(body / copies);
        let run = body * self.loops.last().map_or(1.0, |axis| axis.extent);
        within.max(self.work.carried.as_ref().map_or(0.0, |carried| carried.latency * unhidden(run)))
    }

    fn registers_needed(&self) -> f64 {
        let all = Loops::first(usize::MAX);
        let slots: f64 = self.work.operations.iter().map(|operations| operations.slots).sum();
        let widest =
            self.work.operations.iter().filter_map(|operations| operations.bytes).fold(1.0, f64::max);
        // An operand that is used several times stays in a register meanwhile. Broadcasts are made last.
        let is_shared = |access: &&Access| {
            let shares = |axis: &Axis| !self.reach(access).has(axis.origin) || self.overlaps(access, axis);
            !access.writes
                && self.lanes(self.reach(access)) > 1.0
                && (access.repeats || self.unrolled().any(shares))
        };
        let held = |access: &Access| {
            let share = match self.work.carried {
                Some(_) => self.copies(self.reach(access)),
                None if access.repeats && access.offsets.len() > 1 => 0.5,
                None => 0.25,
            };
            self.vectors(all, widest) * access.offsets.len() as f64 * share
        };
        let shared: Vec<f64> = self.work.accesses.iter().filter(is_shared).map(held).collect();
        let operands = if shared.len() > 1 && self.work.carried.is_some() {
            shared.iter().copied().fold(f64::INFINITY, f64::min)
        } else {
            shared.iter().sum()
        };
        let temporaries = if slots <= 1.0 { 0.0 } else { (slots.log2() / 2.0).ceil() };
        match &self.work.carried {
            Some(carried) => {
                let accumulators: f64 = carried.bytes.iter().map(|bytes| self.vectors(all, *bytes)).sum();
                accumulators * self.copies(all) + operands + temporaries + 1.0
            }
            None => self.vectors(all, widest) * (temporaries + self.copies(all).min(2.0)) + operands,
        }
    }

    /// The instructions of an access in one iteration.
    fn issue(&self, access: &Access) -> Issue {
        let (varies, bytes) = (self.reach(access), self.profile.arrays[access.array].element_bytes);
        let (lanes, vectors) = (self.lanes(varies), self.vectors(varies, bytes.max(self.widest_use(access))));
        let stride = self.vector().map_or(Some(0.0), |axis| self.lane_stride(access, axis));
        let is_next = |axis: &&Axis| self.profile.stride(access, axis.origin) == Some(1.0);
        let side_by_side = self.unrolled().find(is_next).map(|axis| axis.extent);
        let side_by_side =
            side_by_side.filter(|count| *count <= lanes.min(NEIGHBOURING_STORES)).unwrap_or(1.0);
        let [arithmetic, memory] = match stride {
            _ if lanes == 1.0 => [0.0, 1.0],
            Some(1.0) => [0.0, vectors * if self.is_aligned(access) { 1.0 } else { 1.25 }],
            // Neighbouring stores are transposed in registers first.
            Some(step) if access.writes && step == side_by_side => [3.0 * vectors, vectors],
            Some(_) if access.writes && side_by_side > 1.0 => {
                let pieces = (side_by_side * bytes / self.machine.vector_bytes as f64).ceil();
                [1.5 * side_by_side.log2().ceil() * vectors, lanes * pieces / side_by_side]
            }
            Some(-1.0) => [vectors, vectors],
            Some(step) if !access.writes && step.abs() <= SHUFFLED_STRIDE => {
                // Bytes and halves are shuffled within 16 bytes at a time.
                let pieces = if bytes < 4.0 { (lanes * bytes / 16.0).ceil() } else { vectors };
                [2.0 * step.abs().ceil() * pieces, step.abs().ceil() * pieces]
            }
            _ => [1.5 * lanes, if access.writes { 1.5 } else { 2.5 } * lanes],
        };
        let is_padded = self.pack_of(access).is_some() || self.profile.arrays[access.array].depth > 0;
        let ragged = self.vector().filter(|_| lanes > 1.0 && !is_padded).map_or(0.0, |axis| axis.ragged);
        let (arithmetic, count) =
            (arithmetic + ragged * RAGGED_INSTRUCTIONS * vectors, self.distinct(access));
        let (loads, stores) = if access.writes { (0.0, memory * count) } else { (memory * count, 0.0) };
        Issue { arithmetic: arithmetic * count, loads, stores }
    }

    fn is_aligned(&self, access: &Access) -> bool {
        let is_own = self.pack_of(access).is_some() || !self.profile.arrays[access.array].is_external;
        is_own && access.spreads.last().is_none_or(|spread| *spread == 0.0)
    }

    /// Narrow elements are loaded in as many pieces as they are widened to.
    fn widest_use(&self, access: &Access) -> f64 {
        let uses = self.work.operations.iter().filter(|operations| operations.varies == access.varies);
        uses.filter_map(|operations| operations.bytes).fold(1.0, f64::max)
    }

    fn lane_stride(&self, access: &Access, vector: &Axis) -> Option<f64> {
        if self.replicates(vector, access) {
            return Some(1.0);
        }
        match (self.pack_of(access), access.dimension_of(vector.origin)) {
            (Some(_), Some(dim)) => Some(access.slope(dim, vector.origin)),
            _ => self.profile.stride(access, vector.origin),
        }
    }

    /// The positions that an access touches in one iteration, where unrolled copies share some.
    fn distinct(&self, access: &Access) -> f64 {
        let apart = access.offsets.len() as f64 * self.copies(self.reach(access));
        let Some(axis) = self.unrolled().find(|axis| self.overlaps(access, axis)) else { return apart };
        let dim = access.dimension_of(axis.origin).unwrap_or(0);
        let (rows, step) = (access.spreads[dim] + 1.0, access.slope(dim, axis.origin).abs());
        apart * (rows + step * (axis.extent - 1.0)) / (rows * axis.extent)
    }

    /// Whether neighbouring iterations touch some of the same elements, as a stencil's do.
    fn overlaps(&self, access: &Access, axis: &Axis) -> bool {
        access
            .dimension_of(axis.origin)
            .is_some_and(|dim| access.slope(dim, axis.origin).abs() <= access.spreads[dim])
    }

    fn is_in_registers(&self, access: &Access) -> bool {
        let array = &self.profile.arrays[access.array];
        !array.is_external
            && array.bytes() <= REGISTER_ARRAY_BYTES
            && self.loops.iter().all(|axis| !access.varies.has(axis.origin))
    }

    /// The loops in whose iterations an access touches different memory.
    fn reach(&self, access: &Access) -> Loops {
        access.varies | Loops::first(self.profile.arrays[access.array].depth)
    }

    fn unrolled(&self) -> impl Iterator<Item = &Axis> {
        self.expanded.iter().filter(|axis| axis.mode == Mode::Unrolled)
    }

    /// How often something runs once it is hoisted out of the loops that it does not depend on.
    fn runs(&self, varies: Loops) -> f64 {
        self.loops
            .iter()
            .rposition(|axis| varies.has(axis.origin))
            .map_or(1.0, |at| trips(&self.loops[..=at]))
    }

    fn copies(&self, varies: Loops) -> f64 {
        self.unrolled().filter(|axis| varies.has(axis.origin)).map(|axis| axis.extent).product()
    }

    fn lanes(&self, varies: Loops) -> f64 {
        self.vector().filter(|axis| varies.has(axis.origin)).map_or(1.0, |axis| axis.extent)
    }

    fn vectors(&self, varies: Loops, bytes: f64) -> f64 {
        (self.lanes(varies) * bytes / self.machine.vector_bytes as f64).ceil()
    }
}

impl Issue {
    fn add(&mut self, more: Issue, times: f64) {
        self.arithmetic += more.arithmetic * times;
        self.loads += more.loads * times;
        self.stores += more.stores * times;
    }
}
