//! Nests around a reduction in which each row shares one operand and each column another. A workgroup takes a
//! tile of results and each thread a block of that, in registers; the operands pass through local memory.

use super::bind;
use super::nest::Nest;
use crate::Gpu;
use crate::auto::Scheduler;
use crate::model::{Access, Kind, Node};

/// The threads along each side of a tile.
const SIDE: usize = 16;
/// The steps of the reduction whose operands are in local memory at one time.
const DEPTH: usize = 16;
/// A thread's results along one side: at most two groups of neighbours, each read by one 16-byte load.
const NEIGHBOURS: usize = 4;
const LARGEST_BLOCK: usize = 2 * NEIGHBOURS;
/// Blocks shrink until there are this many tiles.
const ENOUGH_TILES: f64 = 128.0;

pub(super) struct Product<'p> {
    /// The positions in the nest of the loops over rows and over columns.
    pub sides: [usize; 2],
    /// The reduction, outermost loop first.
    pub folds: Vec<&'p Node>,
    /// The reads that a whole row or a whole column shares.
    operands: Vec<&'p Access>,
}

impl<'p> Product<'p> {
    pub fn innermost(&self) -> &'p Node {
        self.folds[self.folds.len() - 1]
    }
}

impl<'p> Nest<'p> {
    pub(super) fn product(&self) -> Option<Product<'p>> {
        let [fold] = self.body().loops.as_slice() else { return None };
        self.product_by(fold)
    }

    /// The product that the nest would be if it held only this loop.
    pub(super) fn product_by(&self, fold: &'p Node) -> Option<Product<'p>> {
        (fold.kind == Kind::Reduction).then_some(())?;
        let (folds, columns) = (fold.run(), self.loops.len() - 1);
        let (last, depth) = (folds[folds.len() - 1], self.depth + self.loops.len() + folds.len() - 1);
        let is_long = |node: &Node| node.extent >= SIDE as f64;
        (last.body.loops.is_empty() && last.extent >= DEPTH as f64 / 2.0 && is_long(self.loops[columns]))
            .then_some(())?;
        let shared = |moving: usize, still: usize| -> Vec<&Access> {
            let reads = last.body.work.accesses.iter().filter(|read| !read.writes && read.varies.has(depth));
            reads
                .filter(|read| read.varies.has(self.depth + moving) && !read.varies.has(self.depth + still))
                .collect()
        };
        (0..columns).rev().filter(|rows| is_long(self.loops[*rows])).find_map(|rows| {
            let both = [shared(rows, columns), shared(columns, rows)];
            let is_product = both.iter().all(|reads| !reads.is_empty());
            // All results of a tile must take the same steps.
            let is_ragged = |side: usize| fold.bounds.is_some_and(|(by, _)| by.has(self.depth + side));
            (is_product && !is_ragged(rows) && !is_ragged(columns)).then(|| Product {
                sides: [rows, columns],
                folds: folds.clone(),
                operands: both.concat(),
            })
        })
    }
}

impl Scheduler<'_, '_> {
    pub(super) fn tile_product(&mut self, nest: &Nest, gpu: Gpu) -> bool {
        let Some(product) = nest.product() else { return false };
        let blocks = self.blocks(nest, &product);
        if !self.script.add_all(tiling(nest, &product, blocks)) {
            return false;
        }
        self.script.end_line();
        let (step, mut room) = (&product.innermost().name, gpu.local_bytes as f64);
        let depth = nest.depth + nest.loops.len() + product.folds.len() - 1;
        let mut copies = Vec::new();
        for operand in &product.operands {
            let Some(array) = &nest.profile.variable_of(operand).name else { continue };
            let Some(copy) = self.copy_to_local(array, &format!("{step}.o"), &mut room) else { continue };
            // A thread's neighbouring results should read neighbouring elements.
            if let [.., (side, _), (along, _)] = copy.loops.as_slice()
                && nest.profile.stride(operand, depth) == Some(1.0)
            {
                self.script.add_all([
                    format!("reorder({along}, {side})"),
                    format!("storeInLoopOrder({})", copy.stage),
                    format!("reorder({side}, {along})"),
                ]);
            }
            if self.fill_together(&copy, SIDE * SIDE) {
                copies.push(copy.stage);
            }
            self.script.end_line();
        }
        // With the largest blocks, too few threads fit a processor to hide the wait for global memory.
        if blocks == [LARGEST_BLOCK; 2] {
            self.script.add(format!("unroll({step}.i)"));
            if !self.taste.skips_prefetching && product.folds.len() == 1 {
                self.script.add_all(copies.iter().map(|stage| format!("pipeline({stage})")));
            }
        }
        true
    }

    /// The results of one thread along each side.
    fn blocks(&self, nest: &Nest, product: &Product) -> [usize; 2] {
        let carried = product.innermost().body.work.carried.as_ref();
        let is_word = carried.is_none_or(|carried| carried.bytes.iter().sum::<f64>() <= 4.0);
        let largest = if is_word && self.taste.tiles >= 0 { LARGEST_BLOCK } else { NEIGHBOURS };
        let blocks = product.sides.map(|at| block_along(nest.loops[at].extent, SIDE, largest));
        self.shrink_blocks(nest, blocks, SIDE, 4)
    }

    /// Halves `blocks` until the nest has enough tiles, or their product is down to `least`. A tile's sides are
    /// `side` times theirs.
    pub(super) fn shrink_blocks(
        &self,
        nest: &Nest,
        mut blocks: [usize; 2],
        side: usize,
        least: usize,
    ) -> [usize; 2] {
        let enough = ENOUGH_TILES * 4f64.powi(-self.taste.tiles) * side.pow(2) as f64;
        while blocks[0] * blocks[1] > least && nest.iterations() < enough * (blocks[0] * blocks[1]) as f64 {
            blocks[usize::from(blocks[1] > blocks[0])] /= 2;
        }
        blocks
    }
}

/// How many runs of `side` elements fit in an extent, as a power of two from 1 to `largest`.
pub(super) fn block_along(extent: f64, side: usize, largest: usize) -> usize {
    1 << (extent as usize / side).clamp(1, largest).ilog2()
}

/// The order is: tiles, the reduction by [`DEPTH`] steps, threads, those steps, and a thread's block.
fn tiling(nest: &Nest, product: &Product, blocks: [usize; 2]) -> Vec<String> {
    let mut tiles: Vec<String> = nest.names().into_iter().map(String::from).collect();
    let (mut steps, mut threads, mut block) = (Vec::new(), Vec::new(), Vec::new());
    for (at, count) in product.sides.into_iter().zip(blocks) {
        let name = &nest.loops[at].name;
        let mut inside = format!("{name}.i");
        steps.push(format!("split({name}, {})", SIDE * count));
        if count > NEIGHBOURS {
            steps.push(format!("split({inside}, {})", SIDE * NEIGHBOURS));
            block.push(format!("{inside}.o"));
            inside += ".i";
        }
        steps.push(format!("split({inside}, {})", count.min(NEIGHBOURS)));
        threads.push(format!("{inside}.o"));
        block.push(format!("{inside}.i"));
        tiles[at] += ".o";
    }
    let mut folds: Vec<String> = product.folds.iter().map(|fold| fold.name.clone()).collect();
    let step = folds.pop().expect("there is a reduction");
    folds.push(format!("{step}.o"));
    let order = [tiles.as_slice(), &folds, &threads, &[format!("{step}.i")], &block].concat();
    steps.extend([format!("split({step}, {DEPTH})"), format!("reorder({})", order.join(", "))]);
    // A result that is used further has become a stage already.
    if product.folds[0].fills.is_some() {
        steps.push(format!("cacheWrite({})", folds[0]));
    }
    for (names, level) in [(&tiles, "workgroup"), (&threads, "thread")] {
        steps.extend(bind(names, level));
    }
    steps.extend(block.iter().map(|name| format!("unroll({name})")));
    steps
}
