//! A plan for a chain of loops, and its cost.

use rise::Mode;

use super::search::Surroundings;
use crate::Machine;
use crate::model::{Axis, FORK_CYCLES, Kind, Loops, Node, Pack, Profile, Statement, speedup, trips};

/// Finding its indices, in each iteration of a fused loop.
const FUSED_CYCLES: f64 = 8.0;
/// Storing an accumulator's element and loading it again.
const PARKING_CYCLES: f64 = 0.4;
/// Of two plans that are about as fast, the shorter one wins by this much for each directive.
const DIRECTIVE_TAX: f64 = 0.004;

/// Maps directly inside each other, and then the reduction that is their only inner loop.
#[derive(Clone)]
pub(super) struct Chain<'p> {
    pub loops: Vec<&'p Node>,
    /// How many of them are maps that may be split and moved.
    pub maps: usize,
    /// How many loops are around the first.
    pub depth: usize,
}

/// Loops are given by their position in the chain.
#[derive(Clone)]
pub(super) struct Plan<'p> {
    pub chain: Chain<'p>,
    /// The register tile. Its loops go inside all others.
    pub tiles: Vec<Tile>,
    /// The loops that remain, outermost first. One that is blocked occurs twice.
    pub order: Vec<usize>,
    /// For a cache tile, the iterations in one block.
    pub blocks: Vec<Option<i64>>,
    /// Their positions count from the start of `order`.
    pub packs: Vec<Pack>,
    /// How many leading loops of `order` the threads share.
    pub threads: usize,
    /// For the loops inside the chain's last.
    pub inner: Vec<Plan<'p>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tile {
    pub of: usize,
    pub size: i64,
    pub mode: Mode,
}

/// What a plan is priced with.
#[derive(Clone, Copy)]
pub(super) struct Pricing<'a> {
    pub profile: &'a Profile,
    pub machine: &'a Machine,
    pub with_memory: bool,
}

impl<'p> Chain<'p> {
    /// A loop that is marked, or whose iterations are ordered, is a chain by itself.
    pub fn at(first: &'p Node, depth: usize) -> Self {
        let is_free = |node: &Node, kind| node.kind == kind && node.mode == Mode::Sequential;
        let mut loops = if is_free(first, Kind::Map) { first.run() } else { Vec::new() };
        let maps = loops.len();
        match loops.last().map_or(std::slice::from_ref(first), |last| &last.body.loops) {
            [only] if is_free(only, Kind::Reduction) => loops.extend(only.run()),
            _ if maps == 0 => loops.push(first),
            _ => {}
        }
        Self { loops, maps, depth }
    }

    pub fn last(&self) -> &'p Node {
        self.loops[self.loops.len() - 1]
    }

    /// The loops of its reduction.
    pub fn folds(&self) -> std::ops::Range<usize> {
        let is_reduction = self.last().kind == Kind::Reduction && self.last().mode == Mode::Sequential;
        self.maps..if is_reduction { self.loops.len() } else { self.maps }
    }

    pub fn is_innermost(&self) -> bool {
        self.last().body.loops.is_empty()
    }
}

impl<'p> Plan<'p> {
    /// The loops in their written order. The plans for the inner loops are still to be given.
    pub fn new(chain: &Chain<'p>, tiles: Vec<Tile>) -> Self {
        let (blocks, chain) = (vec![None; chain.loops.len()], chain.clone());
        let mut plan = Self {
            chain,
            tiles,
            order: Vec::new(),
            blocks,
            packs: Vec::new(),
            threads: 0,
            inner: Vec::new(),
        };
        plan.order = (0..plan.blocks.len()).filter(|of| !plan.is_expanded_whole(*of)).collect();
        plan
    }

    pub fn tile(&self, of: usize) -> Option<&Tile> {
        self.tiles.iter().find(|tile| tile.of == of)
    }

    /// Whether a loop is unrolled or vectorised as it stands, with no split.
    pub fn is_expanded_whole(&self, of: usize) -> bool {
        let node = self.chain.loops[of];
        matches!(node.mode, Mode::Unrolled | Mode::Vector)
            || self
                .tile(of)
                .is_some_and(|tile| of < self.chain.maps && node.is_known && node.extent == tile.size as f64)
    }

    /// Whether the entry of `order` runs over the blocks of its loop.
    pub fn is_over_blocks(&self, at: usize) -> bool {
        self.order[at + 1..].contains(&self.order[at])
    }

    /// The loop for an entry of `order`.
    pub fn axis(&self, at: usize, around: &Surroundings) -> Axis {
        let of = self.order[at];
        let (node, origin) = (self.chain.loops[of], self.chain.depth + of);
        let parts = |whole: f64, size: f64| match size {
            1.0 => whole,
            _ if node.is_known && node.bounds.is_none() => (whole / size).ceil(),
            _ => whole / size + 0.5,
        };
        // Bounds that differ between the lanes or the copies of a body become masks.
        let is_masked = |by: Loops| self.expanded(around).iter().any(|axis| by.has(axis.origin));
        let whole =
            if node.bounds.is_some_and(|(by, _)| is_masked(by)) { node.extent } else { node.iterations() };
        let step = self.tile(of).map_or(1.0, |tile| tile.size as f64);
        let (tiles, mode) = (parts(whole, step), node.mode);
        let (step, extent) = match self.blocks[of].map(|block| block as f64) {
            Some(block) if self.is_over_blocks(at) => (step * block, parts(tiles, block)),
            Some(block) => (step, tiles / parts(tiles, block)),
            None => (step, tiles),
        };
        Axis { step, ..Axis::whole(origin, extent, mode) }
    }

    /// The unrolled and vector loops that are around its innermost body.
    pub fn expanded(&self, around: &Surroundings) -> Vec<Axis> {
        let (first, depth) = (self.chain.loops[0], self.chain.depth);
        let marked = matches!(first.mode, Mode::Unrolled | Mode::Vector)
            .then(|| Axis::whole(depth, first.extent, first.mode));
        let own = self.tiles.iter().map(|tile| {
            let is_whole = self.divides(tile.of, tile.size) || self.shifts(tile);
            let node = self.chain.loops[tile.of];
            let tiles = (node.iterations() / tile.size as f64).ceil().max(1.0);
            let ragged = match node.bounds {
                Some(_) => 2.0 / (tiles + 1.0),
                None if is_whole => 0.0,
                None => 1.0 / tiles,
            };
            Axis { ragged, ..Axis::whole(depth + tile.of, tile.size as f64, tile.mode) }
        });
        around.expanded.iter().copied().chain(marked).chain(own).collect()
    }

    pub fn divides(&self, of: usize, size: i64) -> bool {
        let node = self.chain.loops[of];
        node.is_known && node.extent % size as f64 == 0.0
    }

    /// Whether the last tile can move inward. It writes some elements again, so threads must not share the loop.
    pub fn shifts(&self, tile: &Tile) -> bool {
        let (node, at) = (self.chain.loops[tile.of], self.order.iter().position(|of| *of == tile.of));
        let is_plain = self.packs.is_empty() && self.blocks.iter().all(Option::is_none) && !node.accumulates;
        let is_long = node.is_known && node.extent > tile.size as f64 && !self.divides(tile.of, tile.size);
        tile.of < self.chain.maps && is_plain && is_long && at >= Some(self.threads)
    }

    /// The fold whose blocks run outside some of the maps.
    pub fn hoisted_fold(&self) -> Option<usize> {
        self.chain.folds().next().filter(|of| self.blocks[*of].is_some())
    }

    /// The surroundings of the loops inside the chain.
    pub fn inside(&self, around: &Surroundings) -> Surroundings {
        let own = (0..self.order.len()).map(|at| self.axis(at, around));
        let packs =
            self.packs.iter().map(|pack| Pack { position: around.loops.len() + pack.position, ..*pack });
        Surroundings {
            depth: self.chain.depth + self.chain.loops.len(),
            loops: around.loops.iter().copied().chain(own).collect(),
            expanded: self.expanded(around),
            packs: around.packs.iter().copied().chain(packs).collect(),
            has_threads: around.has_threads || self.threads > 0 || self.chain.loops[0].mode == Mode::Parallel,
            enclosing: self.tiles.is_empty().then(|| self.chain.last().name.clone()),
        }
    }

    /// The cycles that it takes, over all iterations of the loops around it.
    pub fn cycles(&self, around: &Surroundings, pricing: Pricing) -> f64 {
        self.with_threads(self.threads, self.cycles_on_one_core(around, pricing), around, pricing.machine)
    }

    pub fn cycles_on_one_core(&self, around: &Surroundings, pricing: Pricing) -> f64 {
        let (inside, Pricing { profile, machine, with_memory }) = (self.inside(around), pricing);
        let own = self.chain.loops.iter().enumerate().filter(|(_, node)| !node.body.work.is_empty());
        let own = own.map(|(of, node)| {
            // A body runs inside every loop up to the last of those around it, hoisted blocks of a fold included.
            let count = self.order.iter().rposition(|other| *other <= of).map_or(0, |at| at + 1);
            let mut expanded = inside.expanded.clone();
            expanded.retain(|axis| axis.origin <= self.chain.depth + of);
            let (work, loops) = (&node.body.work, &inside.loops[..around.loops.len() + count]);
            let combining =
                if of + 1 == self.chain.loops.len() { self.combining_cycles(&inside, machine) } else { 0.0 };
            Statement { profile, machine, work, loops, expanded: &expanded, packs: &inside.packs, combining }
                .cost(with_memory)
                .total
        });
        let inner = self.inner.iter().map(|plan| plan.cycles(&inside, pricing));
        let directives = 2 * self.tiles.len() + 2 * (self.blocks.iter().flatten().count() + self.packs.len());
        let moved = self.order.windows(2).filter(|pair| pair[0] > pair[1]).count();
        let tax = 1.0 + DIRECTIVE_TAX * (directives + moved) as f64;
        // Between a fold's blocks, the accumulators go to memory and come back.
        let parked = self.hoisted_fold().map_or(0.0, |_| {
            let outside = inside.loops.len() - self.chain.folds().len();
            trips(&inside.loops[..outside]) * trips(&inside.expanded) * PARKING_CYCLES
        });
        (own.chain(inner).sum::<f64>() + parked) * tax
    }

    /// `cycles` on one core, with this many leading loops shared out.
    pub fn with_threads(&self, threads: usize, cycles: f64, around: &Surroundings, machine: &Machine) -> f64 {
        if threads == 0 {
            return cycles;
        }
        let tasks: f64 = (0..threads).map(|at| self.axis(at, around).extent).product();
        let forks = 1 + self.packs.iter().filter(|pack| pack.position == 0).count();
        let fusing = (threads - 1) as f64
            * (FUSED_CYCLES * tasks * trips(&around.loops) + 4.0 * DIRECTIVE_TAX * cycles);
        (cycles + fusing) / speedup(tasks, machine) + FORK_CYCLES * forks as f64 * trips(&around.loops)
    }

    /// Bringing the lanes of a vectorised reduction together, for every result.
    fn combining_cycles(&self, inside: &Surroundings, machine: &Machine) -> f64 {
        let Some(tile) = self.tiles.iter().find(|tile| tile.of >= self.chain.maps) else { return 0.0 };
        let folds = self.order.iter().filter(|of| **of >= self.chain.maps).count();
        let unrolled =
            inside.expanded.iter().filter(|axis| axis.mode == Mode::Unrolled).map(|axis| axis.extent);
        let vectors = tile.size as f64 * 4.0 / machine.vector_bytes as f64;
        trips(&inside.loops[..inside.loops.len() - folds])
            * (unrolled.product::<f64>() * (2.5 + vectors / 2.0) + 4.0)
    }
}
