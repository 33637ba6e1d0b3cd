//! Products that a matrix unit can compute. A workgroup of four warps takes a tile of results, and each warp a
//! block of that, in fragments; the operands pass through local memory.

use super::nest::Nest;
use super::products::{Product, block_along};
use super::{bind, fused};
use crate::Gpu;
use crate::auto::Scheduler;
use crate::model::Node;

/// The rows, columns and depth of a product of fragments.
const FRAGMENT: usize = 16;
/// The warps along each side of a tile, and the threads that makes.
const WARPS: usize = 2;
const THREADS: usize = WARPS * WARPS * rise::Level::WARP_THREADS as usize;
/// The most fragments of one warp along a side, and in local memory along the reduction.
const LARGEST_BLOCK: usize = 4;

impl Scheduler<'_, '_> {
    /// The rule tells whether the unit can take the product.
    pub(super) fn on_tensor_cores(&mut self, nest: &Nest, gpu: Gpu) -> bool {
        let Some(product) =
            nest.product().filter(|_| gpu.has_tensor_cores && self.has_narrow_numbers(nest.profile))
        else {
            return false;
        };
        let start = self.script.checkpoint();
        let is_done = self.in_fragments(nest, &product, gpu.local_bytes as f64).is_some();
        if !is_done {
            self.script.restore(&start);
        }
        is_done
    }

    /// `room` is the local memory that the operands may take.
    fn in_fragments(&mut self, nest: &Nest, product: &Product, mut room: f64) -> Option<()> {
        let [rows, columns] = product.sides.map(|at| nest.loops[at].name.as_str());
        let (fusing, depth) = fused(product.folds.iter().map(|fold| &fold.name));
        let steps: f64 = product.folds.iter().map(|fold| fold.extent).product();
        let (blocks, deep) =
            (self.fragment_blocks(nest, product), block_along(steps, FRAGMENT, LARGEST_BLOCK));
        self.script.add_all(fusing).then_some(())?;
        self.tensorize(nest.profile, product.innermost(), format!("tensorize({rows}, {columns}, {depth})"))
            .then_some(())?;

        let mut directives = vec![format!("split({depth}, {deep})")];
        for (side, block) in [rows, columns].into_iter().zip(blocks) {
            directives.extend([
                format!("split({side}.o, {})", WARPS * block),
                format!("split({side}.o.i, {block})"),
            ]);
        }
        let both = |suffix: &str| [rows, columns].map(|side| format!("{side}.{suffix}"));
        let batch = nest.names().into_iter().filter(|name| ![rows, columns].contains(name)).map(String::from);
        let tiles: Vec<String> = batch.chain(both("o.o")).collect();
        let unrolled: Vec<String> = [format!("{depth}.i")].into_iter().chain(both("o.i.i")).collect();
        let order = [tiles.as_slice(), &[format!("{depth}.o")], &both("o.i.o"), &unrolled].concat();
        directives.push(format!("reorder({})", order.join(", ")));
        for (names, level) in
            [(tiles.as_slice(), "workgroup"), (&both("o.i.o"), "warp"), (&both("i"), "thread")]
        {
            directives.extend(bind(names, level));
        }
        directives.extend(unrolled.iter().map(|name| format!("unroll({name})")));
        directives.push(format!("storeIn({depth}.tile, local)"));
        self.script.add_all(directives).then_some(())?;

        let operands = ["left", "right"].map(|side| format!("{depth}.{side}"));
        for stage in &operands {
            self.script.end_line();
            let tile = self.compute_in_local(stage, &format!("{depth}.o"), f64::INFINITY, &mut room)?;
            self.fill_together(&tile, THREADS).then_some(())?;
        }
        if blocks == [LARGEST_BLOCK; 2] && !self.taste.skips_prefetching {
            self.script.add_all(operands.iter().map(|stage| format!("pipeline({stage})")));
        }
        Some(())
    }

    /// The fragments of one warp along each side.
    fn fragment_blocks(&self, nest: &Nest, product: &Product) -> [usize; 2] {
        let mut blocks =
            product.sides.map(|at| block_along(nest.loops[at].extent, WARPS * FRAGMENT, LARGEST_BLOCK));
        // The largest blocks leave no registers for the guards around a ragged tile's loads.
        let is_whole = |node: &Node, fragments: usize| {
            node.is_known && node.extent % (fragments * FRAGMENT) as f64 == 0.0
        };
        let has_whole_tiles = product.sides.iter().all(|at| is_whole(nest.loops[*at], WARPS * LARGEST_BLOCK))
            && is_whole(product.innermost(), LARGEST_BLOCK);
        if blocks == [LARGEST_BLOCK; 2] && !has_whole_tiles {
            blocks[1] /= 2;
        }
        self.shrink_blocks(nest, blocks, WARPS * FRAGMENT, 1)
    }
}
