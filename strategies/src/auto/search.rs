//! The search for a nest's plan. Register tiles are compared first, as if memory were free. The best few then
//! climb over loop orders, cache tiles and copies, one change at a time.

use std::cell::Cell;

use rise::Mode;

use super::chain::{Chain, Plan, Pricing, Tile};
use crate::Machine;
use crate::model::{Access, Axis, Kind, Node, Pack, Profile};

/// How many register tiles go on to the second round.
pub(super) const FINALISTS: usize = 8;
/// Of those, how many may have the same vector loop and copies.
const FINALISTS_ALIKE: usize = 3;
/// None of them takes more than this many times as long as the first.
const FINALISTS_SPREAD: f64 = 4.0;
/// How many plans are priced for one nest. After that, what is left gets no tile.
const MAX_PRICED: usize = 60_000;
const UNROLL_FACTORS: [i64; 9] = [2, 3, 4, 5, 6, 7, 8, 12, 14];
/// Those tried for a loop with several loops inside it, and for two loops at once.
const COARSE_FACTORS: [i64; 3] = [2, 4, 6];
/// A map that is no longer than this may be unrolled whole, besides the register tile.
const TINY: f64 = 4.0;
const MAX_VECTORS: i64 = 8;
const MAX_LANES: i64 = 64;
const MAP_BLOCKS: [i64; 4] = [4, 8, 16, 64];
const FOLD_BLOCKS: [i64; 4] = [8, 32, 128, 256];
/// How many arrays a nest may copy.
const MAX_PACKS: usize = 3;

/// What the loops around a chain have settled.
#[derive(Clone, Default)]
pub(super) struct Surroundings {
    /// How many of the program's loops they stand for.
    pub depth: usize,
    pub loops: Vec<Axis>,
    pub expanded: Vec<Axis>,
    pub packs: Vec<Pack>,
    pub has_threads: bool,
    /// The name of the innermost, if it keeps that name.
    pub enclosing: Option<String>,
}

/// A choice that a rule has refused.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ban {
    /// Running this loop in this mode.
    Mode(String, Mode),
    /// Changing the order of the chain that starts with this loop.
    Order(String),
    Pack(usize),
}

pub(super) struct Search<'a> {
    profile: &'a Profile,
    machine: &'a Machine,
    bans: &'a [Ban],
    priced: Cell<usize>,
}

impl Surroundings {
    /// Inside a loop that stays as it is.
    pub fn inside(&self, node: &Node) -> Self {
        let chain = Chain { loops: vec![node], maps: 0, depth: self.depth };
        Plan::new(&chain, Vec::new()).inside(self)
    }

    fn has_lanes(&self) -> bool {
        self.expanded.iter().any(|axis| axis.mode == Mode::Vector)
    }
}

impl<'a> Search<'a> {
    pub fn new(profile: &'a Profile, machine: &'a Machine, bans: &'a [Ban]) -> Self {
        Self { profile, machine, bans, priced: Cell::new(0) }
    }

    /// The plan of this `rank` among the best, for the chain that starts at `first`.
    pub fn plan<'p>(&self, first: &'p Node, around: &Surroundings, rank: usize) -> Plan<'p> {
        let chain = Chain::at(first, around.depth);
        // Inside a register tile the order is settled, and so are the copies.
        if !around.expanded.is_empty() {
            let each = self
                .register_tiles(&chain, around)
                .into_iter()
                .map(|tiles| self.filled(Plan::new(&chain, tiles), around, 0));
            return ranked(each.map(|plan| (self.price(&plan, around, true), plan))).swap_remove(0).1;
        }
        let mut all: Vec<(f64, Plan)> =
            self.finalists(&chain, around).into_iter().map(|plan| self.climb(plan, around)).collect();
        if !chain.is_innermost() {
            all.extend(self.untiled(&chain, around, rank));
        }
        let mut all = ranked(all);
        let best = &all[0].1;
        let rank = if best.tiles.is_empty() && !chain.is_innermost() { 0 } else { rank.min(all.len() - 1) };
        all.swap_remove(rank).1
    }

    pub fn price(&self, plan: &Plan, around: &Surroundings, with_memory: bool) -> f64 {
        plan.cycles(around, self.pricing(with_memory))
    }

    fn pricing(&self, with_memory: bool) -> Pricing<'a> {
        self.priced.set(self.priced.get() + 1);
        Pricing { profile: self.profile, machine: self.machine, with_memory }
    }

    fn filled<'p>(&self, plan: Plan<'p>, around: &Surroundings, rank: usize) -> Plan<'p> {
        let inside = plan.inside(around);
        Plan {
            inner: plan.chain.last().body.loops.iter().map(|node| self.plan(node, &inside, rank)).collect(),
            ..plan
        }
    }

    /// The chain as it is written, with the threads given to it or else to the loops inside.
    fn untiled<'p>(&self, chain: &Chain<'p>, around: &Surroundings, rank: usize) -> Vec<(f64, Plan<'p>)> {
        let plain = Plan::new(chain, Vec::new());
        let mut all = Vec::new();
        if self.most_threads(&plain, around) > 0 {
            let shared = self.filled(Plan { threads: 1, ..plain.clone() }, around, rank);
            all.push(self.with_best_threads(shared, around));
        }
        let has_tasks = |(_, plan): &(f64, Plan)| {
            plan.threads > 0 && chain.loops[0].extent >= 8.0 * self.machine.cores as f64
        };
        if !all.iter().any(has_tasks) {
            let alone = self.filled(plain, around, rank);
            all.push((self.price(&alone, around, true), alone));
        }
        all
    }

    fn finalists<'p>(&self, chain: &Chain<'p>, around: &Surroundings) -> Vec<Plan<'p>> {
        let packs: Vec<Pack> =
            self.packable(chain).into_iter().map(|array| Pack { array, position: 0 }).collect();
        let options = if packs.is_empty() { vec![Vec::new()] } else { vec![Vec::new(), packs] };
        let mut all = Vec::new();
        for tiles in self
            .register_tiles(chain, around)
            .into_iter()
            .filter(|tiles| chain.is_innermost() || !tiles.is_empty())
        {
            for packs in &options {
                // The copies are taken to be made once, and the threads to be taken.
                let assumed = Surroundings { packs: packs.clone(), has_threads: true, ..around.clone() };
                let plan = self.filled(Plan::new(chain, tiles.clone()), &assumed, 0);
                all.push((self.price(&plan, &assumed, false), (plan, packs.is_empty())));
            }
        }
        let mut chosen: Vec<(Plan, bool)> = Vec::new();
        let all = ranked(all);
        let limit = all.first().map_or(0.0, |(cycles, _)| cycles * FINALISTS_SPREAD);
        for (_, (plan, is_direct)) in all.into_iter().filter(|(cycles, _)| cycles.total_cmp(&limit).is_le()) {
            let lanes =
                |plan: &Plan| plan.tiles.iter().find(|tile| tile.mode == Mode::Vector).map(|tile| tile.of);
            let alike =
                chosen.iter().filter(|(other, direct)| lanes(other) == lanes(&plan) && *direct == is_direct);
            let is_new = chosen.iter().all(|(other, _)| other.tiles != plan.tiles);
            if chosen.len() < FINALISTS && is_new && alike.count() < FINALISTS_ALIKE {
                chosen.push((plan, is_direct));
            }
        }
        chosen.into_iter().map(|(plan, _)| plan).collect()
    }

    /// Each choice of a vector loop and of unrolled loops, starting with none.
    fn register_tiles(&self, chain: &Chain, around: &Surroundings) -> Vec<Vec<Tile>> {
        let first = chain.loops[0];
        if self.priced.get() > MAX_PRICED || first.holds(Mode::Vector) || first.holds(Mode::Parallel) {
            return vec![Vec::new()];
        }
        let last_fold = chain.folds().last().filter(|_| chain.is_innermost());
        let mut vectors = vec![None];
        for of in (0..chain.maps).rev().chain(last_fold).filter(|_| !around.has_lanes()) {
            vectors.extend(
                self.widths(chain.loops[of])
                    .into_iter()
                    .map(|size| Some(Tile { of, size, mode: Mode::Vector })),
            );
        }
        let may_unroll =
            around.expanded.iter().all(|axis| axis.mode != Mode::Unrolled || axis.extent <= TINY);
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

    /// Powers of two, from half a vector of the widest elements in a loop up to several vectors.
    fn widths(&self, node: &Node) -> Vec<i64> {
        let bytes = node.sites().into_iter().flat_map(|site| {
            let accessed =
                site.work.accesses.iter().map(|access| self.profile.arrays[access.array].element_bytes);
            accessed.chain(site.work.operations.iter().filter_map(|operations| operations.bytes))
        });
        let lanes = (self.machine.vector_bytes as i64 / bytes.fold(1.0, f64::max) as i64).max(2);
        let covering = (node.extent as u64).next_power_of_two().min(1 << 20) as i64;
        let least = if node.extent < 2.0 * lanes as f64 { (lanes / 2).min(covering) } else { lanes }.max(2);
        let most = (lanes * MAX_VECTORS).min(covering).min(MAX_LANES);
        std::iter::successors(Some(least), |width| Some(width * 2))
            .take_while(|width| *width <= most)
            .collect()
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

    /// The arrays from outside that the chain reads several times over.
    fn packable(&self, chain: &Chain) -> Vec<usize> {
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

    fn climb<'p>(&self, start: Plan<'p>, around: &Surroundings) -> (f64, Plan<'p>) {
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
            return resized(plan);
        }
        let movable = plan.order.iter().rposition(|of| *of < chain.maps).map_or(0, |at| at + 1);
        let mut all = resized(plan);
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

    fn with_best_threads<'p>(&self, plan: Plan<'p>, around: &Surroundings) -> (f64, Plan<'p>) {
        let alone = plan.cycles_on_one_core(around, self.pricing(true));
        let each = (0..=self.most_threads(&plan, around))
            .map(|count| (plan.with_threads(count, alone, around, self.machine), count));
        let (cycles, threads) = ranked(each).swap_remove(0);
        (cycles, Plan { threads, ..plan })
    }

    fn most_threads(&self, plan: &Plan, around: &Surroundings) -> usize {
        let first = plan.chain.loops[0];
        let is_banned = self.bans.contains(&Ban::Mode(first.name.clone(), Mode::Parallel));
        if around.has_threads || is_banned || first.kind != Kind::Map || first.holds(Mode::Parallel) {
            return 0;
        }
        let maps = plan.order.iter().take_while(|of| **of < plan.chain.maps).count();
        plan.packs.iter().map(|pack| pack.position).filter(|position| *position > 0).fold(maps, usize::min)
    }
}

/// The plans with half as many unrolled copies, or twice as many lanes, or both.
fn resized<'p>(plan: &Plan<'p>) -> Vec<Plan<'p>> {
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
            !changed.is_empty() && changed.iter().all(|tile| is_free(&new, tile) && tile.size <= MAX_LANES);
        new.tiles.retain(|tile| tile.size > 1);
        (is_valid && plan.chain.is_innermost()).then_some(new)
    };
    [&[Mode::Unrolled][..], &[Mode::Vector], &[Mode::Unrolled, Mode::Vector]]
        .into_iter()
        .filter_map(with)
        .collect()
}

/// Cheapest first. Equal ones keep their order.
fn ranked<T>(all: impl IntoIterator<Item = (f64, T)>) -> Vec<(f64, T)> {
    let mut all = Vec::from_iter(all);
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}
