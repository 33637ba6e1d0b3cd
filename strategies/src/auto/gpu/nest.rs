//! The nests of loops that may become kernels, and how their accesses move.

use rise::{Level, Mode};

use crate::model::{Access, Block, Kind, Node, Profile};

/// One thread does about this much in the time that a launch takes.
const LAUNCH_EFFORT: f64 = 2000.0;
/// Copying this many bytes is work for a workgroup.
const LONG_COPY: f64 = 128.0;

/// A loop that stands outside every kernel so far, with the loops that continue it.
pub(super) struct Nest<'p> {
    pub profile: &'p Profile,
    pub loops: Vec<&'p Node>,
    /// How many loops are around it.
    pub depth: usize,
    /// How often those run it.
    pub repeats: f64,
}

impl<'p> Nest<'p> {
    pub fn body(&self) -> &'p Block {
        &self.loops[self.loops.len() - 1].body
    }

    pub fn names(&self) -> Vec<&'p str> {
        self.loops.iter().map(|node| node.name.as_str()).collect()
    }

    /// The stage that it fills, if that may move and each element is straight-line code.
    pub fn light_stage(&self) -> Option<&'p str> {
        let variable = &self.profile.variables[self.loops[0].fills?];
        variable.name.as_deref().filter(|_| !variable.is_pinned && self.body().loops.is_empty())
    }

    pub fn iterations(&self) -> f64 {
        self.loops.iter().map(|node| node.iterations()).product()
    }

    /// Whether each iteration copies a long array as a whole, which no loop stands for.
    pub fn copies_rows(&self) -> bool {
        let (body, whole) = (self.body(), self.loops[0].fills.map(|at| self.profile.variables[at].bytes));
        body.loops.is_empty()
            && !body.work.accesses.iter().any(|access| access.writes)
            && whole.is_some_and(|bytes| bytes >= LONG_COPY * self.iterations())
    }

    /// How many accesses in a run of inner loops, of which the first is `at` levels in, are consecutive
    /// along it, and how many across the iterations of the nest. What all threads of a warp would read
    /// alike costs little either way.
    pub fn along_and_across(&self, run: &[&Node], at: usize) -> [usize; 2] {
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
    pub fn is_dense(&self, access: &Access, at: usize) -> bool {
        self.profile.stride(access, self.depth + at).map(f64::abs) == Some(1.0)
    }
}

/// Counts the accesses that pass a test. A write counts twice, since no cache makes up for scattering it.
pub(super) fn weigh(block: &Block, test: impl Fn(&Access) -> bool) -> usize {
    let sites = block.sites();
    let accesses = sites.iter().flat_map(|site| &site.work.accesses);
    accesses.filter(|access| test(access)).map(|access| 1 + usize::from(access.writes)).sum()
}

/// The outermost loops, and those inside the ones whose steps are worth launches of their own.
pub(super) fn outer_nests<'p>(
    profile: &'p Profile,
    block: &'p Block,
    depth: usize,
    repeats: f64,
) -> Vec<Nest<'p>> {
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
