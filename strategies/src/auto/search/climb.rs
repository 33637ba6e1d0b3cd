//! Improving a plan's use of the caches, one change at a time.

use rise::Mode;

use super::{Ban, MAX_PRICED, Search, Surroundings};
use crate::auto::chain::{Chain, Plan, Tile};
use crate::model::{Access, Node, Pack};

const MAP_BLOCKS: [i64; 4] = [4, 8, 16, 64];
const FOLD_BLOCKS: [i64; 4] = [8, 32, 128, 256];
/// How many arrays a nest may copy.
const MAX_PACKS: usize = 3;

impl Search<'_> {
    pub(super) fn climb<'p>(&self, start: Plan<'p>, around: &Surroundings) -> (f64, Plan<'p>) {
        let packable = self.packable(&start.chain);
        let mut best = self.with_best_packs(start, &packable, around);
        while self.priced.get() <= MAX_PRICED {
            let each = self
                .neighbours(&best.1, around)
                .into_iter()
                .map(|plan| self.with_best_packs(plan, &packable, around));
            match each.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|next| next.0 < best.0) {
                Some(next) => best = next,
                None => break,
            }
        }
        best
    }

    /// The plans with one loop moved, cut into blocks, or tiled by another size.
    fn neighbours<'p>(&self, plan: &Plan<'p>, around: &Surroundings) -> Vec<Plan<'p>> {
        let chain = &plan.chain;
        if self.bans.contains(&Ban::Order(chain.loops[0].name.clone())) || !self.has_locality(chain) {
            return resized(plan, self.most_lanes(&plan.chain));
        }
        let movable = plan.order.iter().rposition(|of| *of < chain.maps).map_or(0, |at| at + 1);
        let mut all = resized(plan, self.most_lanes(&plan.chain));
        for (from, to) in (0..movable).flat_map(|from| (0..movable).map(move |to| (from, to))) {
            let mut moved = plan.clone();
            let of = moved.order.remove(from);
            moved.order.insert(to, of);
            all.extend(
                (from != to && from != to + 1 && moved.order[movable - 1] < chain.maps).then_some(moved),
            );
        }
        let fold = chain
            .folds()
            .next()
            .filter(|of| movable > 0 && chain.is_innermost() && plan.tiles.iter().all(|tile| tile.of < *of));
        for of in (0..chain.maps).chain(fold) {
            let mut whole = plan.clone();
            if let (Some(_), Some(at)) =
                (whole.blocks[of].take(), whole.order.iter().position(|other| *other == of))
            {
                whole.order.remove(at);
                all.push(whole.clone());
            }
            let Some(at) = whole.order.iter().position(|other| *other == of) else { continue };
            let sizes = if of < chain.maps { MAP_BLOCKS } else { FOLD_BLOCKS };
            for size in sizes.into_iter().filter(|size| 2.0 * *size as f64 <= whole.axis(at, around).extent) {
                let last_map = whole.order.iter().rposition(|other| *other < chain.maps).unwrap_or(0);
                for outside in 0..=at.min(last_map) {
                    // The loop within a block goes innermost, where it has most to reuse, or stays.
                    for goes_in in [false, true]
                        .into_iter()
                        .filter(|goes| if *goes { at < last_map } else { outside < at })
                    {
                        let mut blocked = whole.clone();
                        blocked.blocks[of] = Some(size);
                        if goes_in {
                            blocked.order[at..=last_map].rotate_left(1);
                        }
                        blocked.order.insert(outside, of);
                        all.push(blocked);
                    }
                }
            }
        }
        // Blocks that follow each other directly are the loop itself.
        all.retain(|plan| plan.order.windows(2).all(|pair| pair[0] != pair[1]));
        all
    }

    /// Whether any order but the written one can save traffic: some data is used again, or the arrays differ in
    /// which loop runs along their rows.
    fn has_locality(&self, chain: &Chain) -> bool {
        let last = chain.depth + chain.maps.max(1) - 1;
        chain.loops[0].holds_access(&|access| {
            let along = |depth| self.profile.stride(access, depth).map(f64::abs);
            let is_large = self.machine.level_of(self.profile.arrays[access.array].bytes()) > 0;
            let is_across =
                (chain.depth..last).any(|depth| along(depth) > Some(0.0) && along(depth) < along(last));
            is_across
                || !chain.folds().is_empty()
                || (is_large && (chain.depth..=last).any(|depth| access.is_reused_along(depth)))
        })
    }

    /// The arrays from outside that the chain reads several times over.
    pub(super) fn packable(&self, chain: &Chain) -> Vec<usize> {
        let mut arrays = Vec::new();
        for site in chain.loops[0].sites() {
            for access in &site.work.accesses {
                let (array, variable) =
                    (&self.profile.arrays[access.array], self.profile.variable_of(access));
                let is_reused = (0..site.path.len())
                    .any(|of| !access.varies.has(chain.depth + of) && site.path[of].extent > 1.0);
                let is_plain =
                    variable.name.is_some() && variable.bytes == array.bytes() && array.shape.len() > 1;
                let is_outside = array.depth <= chain.depth && !access.writes;
                let is_regular = access.irregular.iter().all(|loops| loops.is_empty());
                let is_new = !arrays.contains(&access.array) && !self.bans.contains(&Ban::Pack(access.array));
                arrays.extend(
                    (is_reused && is_plain && is_outside && is_regular && is_new).then_some(access.array),
                );
            }
        }
        arrays.truncate(MAX_PACKS);
        arrays
    }

    fn with_best_packs<'p>(
        &self,
        plan: Plan<'p>,
        packable: &[usize],
        around: &Surroundings,
    ) -> (f64, Plan<'p>) {
        let mut best = self.with_best_threads(Plan { packs: Vec::new(), ..plan }, around);
        let end = best.1.order.iter().rposition(|of| *of < best.1.chain.maps).map_or(0, |at| at + 1);
        for &array in packable {
            let without = best.1.clone();
            for position in (0..=end).filter(|position| self.may_copy_at(&without, array, *position, around))
            {
                let packs = [without.packs.as_slice(), &[Pack { array, position }]].concat();
                let with = self.with_best_threads(Plan { packs, ..without.clone() }, around);
                if with.0 < best.0 {
                    best = with;
                }
            }
        }
        best
    }

    /// A copy is made in the innermost loop that moves it. Outside the chain, it must not reach other readers.
    fn may_copy_at(&self, plan: &Plan, array: usize, position: usize, around: &Surroundings) -> bool {
        let reads = |node: &Node, test: &dyn Fn(&Access) -> bool| {
            node.holds_access(&|access| access.array == array && !access.writes && test(access))
        };
        match position.checked_sub(1) {
            Some(last) => {
                reads(plan.chain.loops[0], &|access| access.varies.has(plan.chain.depth + plan.order[last]))
            }
            None => {
                let readers = self.profile.root.loops.iter().filter(|node| reads(node, &|_| true));
                let declared = self.profile.arrays[array].depth;
                (around.depth == 0 && readers.count() == 1)
                    || (around.enclosing.is_some() && declared < around.depth)
            }
        }
    }
}

/// The plans with half as many unrolled copies, or twice as many lanes, or both.
fn resized<'p>(plan: &Plan<'p>, most_lanes: i64) -> Vec<Plan<'p>> {
    let is_free = |plan: &Plan, tile: &Tile| {
        !plan.is_expanded_whole(tile.of) && tile.size as f64 <= plan.chain.loops[tile.of].extent
    };
    let with = |modes: &[Mode]| {
        let mut new = plan.clone();
        for tile in new.tiles.iter_mut().filter(|tile| modes.contains(&tile.mode) && is_free(plan, tile)) {
            tile.size = if tile.mode == Mode::Vector { tile.size * 2 } else { tile.size / 2 };
        }
        let changed: Vec<&Tile> = new.tiles.iter().filter(|tile| !plan.tiles.contains(tile)).collect();
        let is_valid =
            !changed.is_empty() && changed.iter().all(|tile| is_free(&new, tile) && tile.size <= most_lanes);
        new.tiles.retain(|tile| tile.size > 1);
        (is_valid && plan.chain.is_innermost()).then_some(new)
    };
    [&[Mode::Unrolled][..], &[Mode::Vector], &[Mode::Unrolled, Mode::Vector]]
        .into_iter()
        .filter_map(with)
        .collect()
}
