//! The register tiles that a chain could have.

use rise::Mode;

use super::{Ban, MAX_LANES, MAX_PRICED, Search, Surroundings};
use crate::auto::chain::{Chain, Tile};
use crate::model::{Access, Kind, Node};

const UNROLL_FACTORS: [i64; 9] = [2, 3, 4, 5, 6, 7, 8, 12, 14];
/// Those tried for a loop with several loops inside it, and for two loops at once.
const COARSE_FACTORS: [i64; 3] = [2, 4, 6];
/// A map that is no longer than this may be unrolled whole, besides the register tile.
const TINY: f64 = 4.0;
const MAX_VECTORS: i64 = 8;
const SHORT_ROW: f64 = 256.0;
/// A body of up to this effort has no long chain for several vectors to overlap.
const CHEAP: f64 = 16.0;

impl Search<'_> {
    /// Each choice of a vector loop and of unrolled loops, starting with none.
    pub(super) fn register_tiles(&self, chain: &Chain, around: &Surroundings) -> Vec<Vec<Tile>> {
        let first = chain.loops[0];
        if self.priced.get() > MAX_PRICED || first.holds(Mode::Vector) || first.holds(Mode::Parallel) {
            return vec![Vec::new()];
        }
        // A short row that is changed in place between borders would spend its time in masked tiles. Left whole, it
        // is cut at the borders, and LLVM's vectoriser takes the middle.
        if is_bordered(chain) && chain.last().accumulates && chain.last().extent < SHORT_ROW {
            return vec![Vec::new()];
        }
        // Jammed together, loops that update arrays would copy them at each step. In lanes, each would need
        // arrays of its own, which pays only if the steps have no loops to vectorise instead.
        let is_large_state = |node: &&Node| matches!(node.kind, Kind::Carry(state) if !self.profile.variables[state].is_tiny());
        let updates: Vec<&Node> =
            first.sites().into_iter().flat_map(|site| site.path).filter(is_large_state).collect();
        if chain.maps > 0
            && updates.iter().any(|node| {
                node.body.loops.iter().any(|inner| inner.kind == Kind::Map && inner.extent > TINY)
            })
        {
            return vec![Vec::new()];
        }
        let last_fold = chain.folds().last().filter(|_| chain.is_innermost());
        let mut vectors = vec![None];
        for of in (0..chain.maps).rev().chain(last_fold).filter(|_| !around.has_lanes()) {
            vectors.extend(
                self.widths(chain, of).into_iter().map(|size| Some(Tile { of, size, mode: Mode::Vector })),
            );
        }
        let may_unroll = updates.is_empty()
            && around.expanded.iter().all(|axis| axis.mode != Mode::Unrolled || axis.extent <= TINY);
        let sharing: Vec<usize> =
            (0..chain.maps).filter(|of| self.gains_from_unrolling(chain, *of)).collect();
        let mut all = Vec::new();
        for vector in vectors {
            let others: Vec<usize> =
                sharing.iter().copied().filter(|of| vector.is_none_or(|tile| tile.of != *of)).collect();
            let across = vector.is_some_and(|tile| tile.of >= chain.maps);
            let is_coarse = !chain.is_innermost();
            let unrolled = match may_unroll && !(is_coarse && vector.is_some()) {
                true => self.unrollings(chain, &others, is_coarse, across),
                false => vec![Vec::new()],
            };
            all.extend(
                unrolled.into_iter().map(|tiles| vector.into_iter().chain(tiles).collect::<Vec<Tile>>()),
            );
        }
        let is_banned =
            |tile: &Tile| self.bans.contains(&Ban::Mode(chain.loops[tile.of].name.clone(), tile.mode));
        all.retain(|tiles| !tiles.iter().any(is_banned));
        all
    }

    /// Whether the iterations of a map have loads to share, stores to join, or a wait to hide.
    fn gains_from_unrolling(&self, chain: &Chain, of: usize) -> bool {
        let (depth, node) = (chain.depth + of, chain.loops[of]);
        let is_next = |access: &Access| self.profile.stride(access, depth) == Some(1.0);
        !chain.loops[chain.maps - 1].body.loops.is_empty()
            || (node.extent <= TINY && of + 1 == chain.maps)
            || node
                .holds_access(&|access| access.is_reused_along(depth) || (access.writes && is_next(access)))
    }

    /// Powers of two, from half a vector up to several.
    fn widths(&self, chain: &Chain, of: usize) -> Vec<i64> {
        let (node, lanes) = (chain.loops[of], self.lanes(chain.loops[of]));
        let covering = (node.extent as u64).next_power_of_two().min(1 << 20) as i64;
        let least = if node.extent < 2.0 * lanes as f64 { (lanes / 2).min(covering) } else { lanes }.max(2);
        let most = (lanes * MAX_VECTORS).min(covering).min(self.most_lanes(chain));
        std::iter::successors(Some(least), |width| Some(width * 2))
            .take_while(|width| *width <= most)
            .collect()
    }

    /// A border masks all of its tile. In a short row of cheap elements, a wide one would be much of the work.
    pub(super) fn most_lanes(&self, chain: &Chain) -> i64 {
        let last = chain.last();
        let is_narrow = is_bordered(chain) && last.extent <= SHORT_ROW && last.body.work.effort() <= CHEAP;
        if is_narrow { self.lanes(last).min(MAX_LANES) } else { MAX_LANES }
    }

    /// How many of the widest elements in a loop fill a vector.
    fn lanes(&self, node: &Node) -> i64 {
        let bytes = node.sites().into_iter().flat_map(|site| {
            let accessed =
                site.work.accesses.iter().map(|access| self.profile.arrays[access.array].element_bytes);
            accessed.chain(site.work.operations.iter().filter_map(|operations| operations.bytes))
        });
        (self.machine.vector_bytes as i64 / bytes.fold(1.0, f64::max) as i64).max(2)
    }

    /// The ways to unroll some of `loops`. Only a vectorised reduction leaves room for two of them.
    fn unrollings(
        &self,
        chain: &Chain,
        loops: &[usize],
        is_coarse: bool,
        allows_two: bool,
    ) -> Vec<Vec<Tile>> {
        let tile = |of: usize, size: i64| Tile { of, size, mode: Mode::Unrolled };
        let choices = |of: usize, factors: &[i64]| -> Vec<Tile> {
            factors
                .iter()
                .filter(|size| **size as f64 <= chain.loops[of].extent)
                .map(|size| tile(of, *size))
                .collect()
        };
        let factors: &[i64] = if is_coarse { &COARSE_FACTORS } else { &UNROLL_FACTORS };
        let mut all = vec![Vec::new()];
        for (at, &of) in loops.iter().enumerate() {
            all.extend(choices(of, factors).into_iter().map(|tile| vec![tile]));
            for &outer in &loops[..at] {
                let whole = |of: usize| {
                    let node = chain.loops[of];
                    (node.is_known && (2.0..=TINY).contains(&node.extent))
                        .then(|| vec![tile(of, node.extent as i64)])
                };
                let some = |of: usize| whole(of).unwrap_or_else(|| choices(of, &COARSE_FACTORS));
                if allows_two || whole(of).is_some() || whole(outer).is_some() {
                    all.extend(
                        some(outer).into_iter().flat_map(|a| some(of).into_iter().map(move |b| vec![a, b])),
                    );
                }
            }
        }
        all
    }
}

/// Whether the chain ends in a plain map whose index a guard tests.
fn is_bordered(chain: &Chain) -> bool {
    let depth = chain.depth + chain.loops.len() - 1;
    chain.is_innermost() && chain.folds().is_empty() && chain.last().body.work.guards.has(depth)
}
