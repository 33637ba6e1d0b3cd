//! Nests in which each thread takes one iteration, in tiles where neighbours share what they read.

use rise::Level;

use super::bind;
use super::nest::{Nest, weigh};
use crate::Gpu;
use crate::auto::Scheduler;
use crate::model::Access;

/// The rows and columns of threads in a workgroup whose rows share what they read.
const TILE: [usize; 2] = [8, 32];
/// Likewise where an array is read along one side of the tile and written along the other.
const SQUARE_TILE: [usize; 2] = [16, 16];
/// With its halo, a tile of a stage may have this many elements for each thread.
const HALO: f64 = 2.5;

impl Scheduler<'_, '_> {
    /// Neighbouring threads take the loop along which most accesses are to neighbouring elements.
    pub(super) fn one_to_a_thread(&mut self, nest: &Nest, earlier: &mut Vec<Nest>, gpu: Gpu) -> bool {
        let mut order: Vec<usize> = (0..nest.loops.len()).collect();
        // An array that stands still along some loop is small, and a cache makes up for scattering its reads.
        let is_streamed = |access: &Access| {
            (nest.depth..)
                .zip(&nest.loops)
                .all(|(depth, node)| node.extent <= 1.0 || access.varies.has(depth))
        };
        order
            .sort_by_key(|at| weigh(nest.body(), |access| is_streamed(access) && nest.is_dense(access, *at)));
        let names: Vec<&str> = order.iter().map(|at| nest.loops[*at].name.as_str()).collect();
        if !order.is_sorted() && !self.script.add(format!("reorder({})", names.join(", "))) {
            return self.bind_all(&nest.names(), Level::Grid);
        }
        let (&[.., x, y], [outer @ .., rows, columns]) = (order.as_slice(), names.as_slice()) else {
            return self.bind_all(&names, Level::Grid);
        };
        let sites = nest.body().sites();
        let reads = || sites.iter().flat_map(|site| &site.work.accesses).filter(|access| !access.writes);
        let (down, across) = (nest.depth + x, nest.depth + y);
        let is_shared = reads().any(|read| read.varies.has(across) && read.is_reused_along(down));
        let mut turned: Vec<&str> = reads()
            .filter(|read| read.varies.has(across) && nest.profile.stride(read, down) == Some(1.0))
            .filter(|read| nest.profile.stride(read, across).is_some_and(|stride| stride.abs() > 1.0))
            .filter_map(|read| nest.profile.variable_of(read).name.as_deref())
            .collect();
        turned.dedup();
        let [height, width] = if turned.is_empty() { TILE } else { SQUARE_TILE };
        let fills_tiles = nest.loops[x].extent >= height as f64 && nest.loops[y].extent >= width as f64;
        let tile = [format!("gpuTile({rows}, {columns}, {height}, {width})")];
        if !fills_tiles
            || (!is_shared && turned.is_empty())
            || !self.script.add_all(bind(outer, "workgroup").chain(tile))
        {
            return self.bind_all(&names, Level::Grid);
        }
        let (mut room, at, threads) = (gpu.local_bytes as f64, format!("{columns}.o"), height * width);
        let mut tiles: Vec<_> =
            turned.iter().filter_map(|array| self.copy_to_local(array, &at, &mut room)).collect();
        while let Some(stage) =
            earlier.last().filter(|other| other.depth == nest.depth).and_then(Nest::light_stage)
            && let Some(tile) = self.compute_in_local(stage, &at, HALO * threads as f64, &mut room)
        {
            tiles.push(tile);
            earlier.pop();
        }
        tiles.iter().for_each(|tile| _ = self.fill_together(tile, threads));
        true
    }
}
