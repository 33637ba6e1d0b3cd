//! The search for a nest's plan. Register tiles are compared first, as if memory were free. The best few then
//! climb over loop orders, cache tiles and copies, one change at a time.

mod climb;
mod tiles;

use std::cell::Cell;

use rise::Mode;

use super::chain::{Chain, Plan, Pricing};
use crate::Machine;
use crate::model::{Axis, Kind, Node, Pack, Profile};

/// How many register tiles go on to the second round.
pub(super) const FINALISTS: usize = 8;
/// Of those, how many may have the same vector loop and copies.
const FINALISTS_ALIKE: usize = 3;
/// None of them takes more than this many times as long as the first.
const FINALISTS_SPREAD: f64 = 4.0;
/// How many plans are priced for one nest. After that, what is left gets no tile.
const MAX_PRICED: usize = 60_000;
const MAX_LANES: i64 = 64;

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

/// Cheapest first. Equal ones keep their order.
fn ranked<T>(all: impl IntoIterator<Item = (f64, T)>) -> Vec<(f64, T)> {
    let mut all = Vec::from_iter(all);
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}
