//! `auto` for a GPU. It first reshapes the program until its wide loops are maps outside all others, and then
//! makes a kernel of each such nest.

mod local;
mod products;
mod reshape;
mod teams;
mod tensor_cores;

use rewrite::outline::all_items;
use rise::{AddressSpace, Level, Loop, Mode, Prim};

use super::Scheduler;
use crate::Gpu;
use crate::model::{Access, Block, Kind, Node, Profile};

/// One thread does about this much in the time that a launch takes.
const LAUNCH_EFFORT: f64 = 2000.0;
/// The rows and columns of threads in a workgroup whose rows share what they read.
const TILE: [usize; 2] = [8, 32];
/// Likewise where an array is read along one side of the tile and written along the other.
const SQUARE_TILE: [usize; 2] = [16, 16];

/// Copying this many bytes is work for a workgroup.
const LONG_COPY: f64 = 128.0;

/// With its halo, a tile of a stage may have this many elements for each thread.
const HALO: f64 = 2.5;

/// A loop that stands outside every kernel so far, with the loops that continue it.
struct Nest<'p> {
    profile: &'p Profile,
    loops: Vec<&'p Node>,
    /// How many loops are around it.
    depth: usize,
    /// How often those run it.
    repeats: f64,
}

impl Scheduler<'_, '_> {
    pub(super) fn map_to_gpu(&mut self, gpu: Gpu) {
        // Whoever has placed memory by hand has decided who runs the loops around it too.
        let is_placed =
            |prim: &Prim| matches!(prim, Prim::ToMem(Some(AddressSpace::Local | AddressSpace::Private)));
        if self.script.term().contains(&is_placed) {
            return;
        }
        // A stage of its own is a launch, and a trip through global memory.
        self.taste.storing += 2;
        self.unroll_short_loops();
        self.inline_cheap_stages();
        self.reshape_for_gpu();
        let profile = self.script.profile();
        let mut nests = outer_nests(&profile, &profile.root, 0, 1.0);
        nests.retain(|nest| nest.loops[0].kind == Kind::Map);
        // Readers come first, since they may take stages into their own kernels.
        while let Some(nest) = nests.pop() {
            _ = self.on_tensor_cores(&nest, gpu)
                || self.tile_product(&nest, gpu)
                || self.one_to_a_workgroup(&nest)
                || (nest.copies_rows() && self.bind_all(&nest.names(), Level::Workgroup))
                || self.one_to_a_thread(&nest, &mut nests, gpu);
            self.script.end_line();
        }
    }

    /// Another nest may have a loop of the same name, and have bound it already.
    fn bind_all(&mut self, names: &[&str], level: Level) -> bool {
        let items = self.script.outline();
        let loops: Vec<&Loop> = all_items(&items).into_iter().filter_map(|item| item.as_loop()).collect();
        let is_bound = |name: &str| {
            loops.iter().any(|over| over.name() == name && over.schedule.mode == Mode::Gpu(level))
        };
        let unbound: Vec<&str> = names.iter().copied().filter(|name| !is_bound(name)).collect();
        self.script.add_all(bind(&unbound, level.name()))
    }

    /// Neighbouring threads take the loop along which most accesses are to neighbouring elements.
    fn one_to_a_thread(&mut self, nest: &Nest, earlier: &mut Vec<Nest>, gpu: Gpu) -> bool {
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

impl<'p> Nest<'p> {
    fn body(&self) -> &'p Block {
        &self.loops[self.loops.len() - 1].body
    }

    fn names(&self) -> Vec<&'p str> {
        self.loops.iter().map(|node| node.name.as_str()).collect()
    }

    /// The stage that it fills, if that may move and each element is straight-line code.
    fn light_stage(&self) -> Option<&'p str> {
        let variable = &self.profile.variables[self.loops[0].fills?];
        variable.name.as_deref().filter(|_| !variable.is_pinned && self.body().loops.is_empty())
    }

    fn iterations(&self) -> f64 {
        self.loops.iter().map(|node| node.iterations()).product()
    }

    /// Whether each iteration copies a long array as a whole, which no loop stands for.
    fn copies_rows(&self) -> bool {
        let (body, whole) = (self.body(), self.loops[0].fills.map(|at| self.profile.variables[at].bytes));
        body.loops.is_empty()
            && !body.work.accesses.iter().any(|access| access.writes)
            && whole.is_some_and(|bytes| bytes >= LONG_COPY * self.iterations())
    }

    /// How many accesses in a run of inner loops, of which the first is `at` levels in, are consecutive
    /// along it, and how many across the iterations of the nest. What all threads of a warp would read
    /// alike costs little either way.
    fn along_and_across(&self, run: &[&Node], at: usize) -> [usize; 2] {
        let last = self.loops.len() - 1;
        let fills_warp = |first: &usize| {
            self.loops[*first..].iter().map(|node| node.extent).product::<f64>() >= Level::WARP_THREADS as f64
        };
        let in_warp = (0..=last).rfind(fills_warp).unwrap_or(0)..=last;
        let differs = |access: &Access| {
            self.profile.arrays[access.array].depth > self.depth
                || in_warp.clone().any(|own| access.varies.has(self.depth + own))
        };
        let along =
            weigh(&run[0].body, |access| differs(access) && self.is_dense(access, at + run.len() - 1));
        [along, weigh(&run[0].body, |access| self.is_dense(access, last))]
    }

    /// Whether the access moves to the next element with the loop `at` levels inside the first.
    fn is_dense(&self, access: &Access, at: usize) -> bool {
        self.profile.stride(access, self.depth + at).map(f64::abs) == Some(1.0)
    }
}

/// Counts the accesses that pass a test. A write counts twice, since no cache makes up for scattering it.
fn weigh(block: &Block, test: impl Fn(&Access) -> bool) -> usize {
    let sites = block.sites();
    let accesses = sites.iter().flat_map(|site| &site.work.accesses);
    accesses.filter(|access| test(access)).map(|access| 1 + usize::from(access.writes)).sum()
}

/// The outermost loops, and those inside the ones whose steps are worth launches of their own.
fn outer_nests<'p>(profile: &'p Profile, block: &'p Block, depth: usize, repeats: f64) -> Vec<Nest<'p>> {
    let mut nests = Vec::new();
    for node in block.loops.iter().filter(|node| node.mode.is_in_order()) {
        let is_free = node.mode == Mode::Sequential && !is_spread(node);
        if is_free {
            nests.push(Nest { profile, loops: node.run(), depth, repeats });
        }
        if (node.kind != Kind::Map || !is_free) && node.effort() >= LAUNCH_EFFORT * node.iterations() {
            nests.extend(outer_nests(profile, &node.body, depth + 1, repeats * node.iterations()));
        }
    }
    nests
}

/// Whether the program has given threads to a loop in it already.
fn is_spread(node: &Node) -> bool {
    matches!(node.mode, Mode::Parallel | Mode::Gpu(_)) || node.body.loops.iter().any(is_spread)
}

fn bind<'a>(names: &'a [&str], level: &'a str) -> impl Iterator<Item = String> + 'a {
    names.iter().map(move |name| format!("bind({name}, {level})"))
}

/// The directives that make one loop of several, and its name.
fn fused(names: &[&str]) -> (Vec<String>, String) {
    let mut whole = names[0].to_string();
    let each = names[1..].iter().map(|inner| {
        let directive = format!("fuse({whole}, {inner})");
        whole += ".fused";
        directive
    });
    (each.collect(), whole)
}
