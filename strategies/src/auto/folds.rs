//! What is decided about folds before the nests around and inside them are planned.

use rise::Mode;

use super::Scheduler;
use super::chain::Chain;
use super::directives::share_out_enough;
use super::search::{Search, Surroundings};
use crate::model::{Block, FORK_CYCLES, Kind, Node, Profile, speedup};

/// A fold of up to this many steps is unrolled, if it holds at most [`UNROLLED_STEPS`] steps in all.
const SHORT_FOLD: f64 = 9.0;
const UNROLLED_STEPS: f64 = 49.0;
const LONG_FOLD: f64 = 256.0;
/// The effort of a step that is little more than its loop's counting and branching.
const SHORT_STEP: f64 = 8.0;
/// The steps that a tile may be taken through at once.
const STEP_COUNTS: [f64; 5] = [2.0, 4.0, 8.0, 16.0, 32.0];
/// The sides that such a tile may have. The last dimension takes the longer ones.
const TILE_SIDES: [f64; 9] = [8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0, 2048.0];
const SHORTEST_ROW: f64 = 128.0;
/// Cycles for each byte that a sweep reads and writes, by the level of cache that holds its two arrays.
const SWEEP_CYCLES: [f64; 4] = [0.03, 0.1, 0.22, 0.43];
/// A fold is shared out only for this gain over the best plan for the maps around it.
const WORTHWHILE: f64 = 1.2;
/// The effort of one task, where a fold's length is left to run time.
const OPEN_TASK_EFFORT: f64 = 100_000.0;

impl Scheduler<'_, '_> {
    /// Written out, a stencil's weights become constants and its loads are shared, and a tiny array is in registers.
    pub(super) fn unroll_short_loops(&mut self) {
        let (profile, mut short) = (self.script.profile(), Vec::new());
        written_out(&profile, &profile.root, &mut short);
        let sites = profile.root.sites();
        let folds = || sites.iter().filter_map(|site| site.path.last()).filter(|node| node.kind != Kind::Map);
        let is_all =
            folds().count() > 2 && folds().all(|fold| short.iter().any(|node| node.name == fold.name));
        if is_all && self.script.add("unroll @ every(isReduce)".into()) {
            short.retain(|node| node.kind == Kind::Map);
        }
        short.iter().for_each(|node| _ = self.script.add(format!("unroll({})", node.name)));
        for node in folds()
            .filter(|node| matches!(node.kind, Kind::Carry(state) if profile.variables[state].is_tiny()))
        {
            if node.fills.is_some_and(|variable| !profile.variables[variable].is_tiny()) {
                self.script.add(format!("cacheWrite({})", node.name));
            }
        }
        self.script.end_line();
    }

    /// Takes a tile of an iterated stencil through several steps while it is in the cache.
    pub(super) fn tile_steps(&mut self) {
        let profile = self.script.profile();
        for node in &profile.root.loops {
            let Some((steps, sides)) = self.step_tile(&profile, node) else { continue };
            let is_whole = node.is_known && steps >= node.extent;
            let name = if is_whole { node.name.clone() } else { format!("{}.i", node.name) };
            let split = (!is_whole).then(|| format!("split({}, {steps})", node.name));
            let sides: Vec<String> = sides.iter().map(f64::to_string).collect();
            if self
                .script
                .add_all(split.into_iter().chain([format!("tileSteps({name}, {})", sides.join(", "))]))
            {
                let items = self.script.outline();
                let names = rewrite::outline::all_items(&items).into_iter().map(|item| item.name.clone());
                let tiles: Vec<String> =
                    names.filter(|own| own.starts_with(&format!("{name}.tile."))).collect();
                share_out_enough(self.script, &tiles, self.machine.cores);
                self.script.end_line();
            }
        }
    }

    /// The steps and the sides of the tile that costs least per element and step, if that beats a plain sweep.
    fn step_tile(&self, profile: &Profile, node: &Node) -> Option<(f64, Vec<f64>)> {
        let (Kind::Carry(state), [step]) = (node.kind, node.body.loops.as_slice()) else { return None };
        let maps = step.run();
        let (body, bytes) = (&maps[maps.len() - 1].body, profile.variables[state].bytes);
        (step.kind == Kind::Map && body.loops.is_empty() && maps.len() <= 3).then_some(())?;
        let reads = body
            .work
            .accesses
            .iter()
            .filter(|access| !access.writes && profile.arrays[access.array].variable == state);
        let radius = |dim: usize| {
            reads
                .clone()
                .filter_map(|read| read.spreads.get(dim))
                .fold(0.0, |most, spread| (spread / 2.0).ceil().max(most))
        };
        let element = bytes / maps.iter().map(|map| map.extent).product::<f64>();
        let compute = body.work.effort() / 2.0 * element / self.machine.vector_bytes as f64;
        let sweep = |bytes: f64| element * SWEEP_CYCLES[self.machine.level_of(2.0 * bytes)];
        let cores = self.machine.cores as f64;
        let far =
            if self.machine.level_of(2.0 * bytes / cores) < 2 { sweep(bytes / cores) } else { sweep(bytes) };

        let tiles = (0..maps.len()).fold(vec![Vec::new()], |tiles: Vec<Vec<f64>>, dim| {
            let least = if dim + 1 == maps.len() { SHORTEST_ROW } else { 0.0 };
            let sides = TILE_SIDES
                .iter()
                .filter(|side| **side >= least && **side < 2.0 * maps[dim].extent.max(least));
            sides
                .flat_map(|side| tiles.iter().map(move |tile| [tile.as_slice(), &[*side]].concat()))
                .collect()
        });
        let counts = STEP_COUNTS
            .iter()
            .map(|count| if node.is_known { count.min(node.extent) } else { count.min(8.0) });
        let each =
            counts.flat_map(|steps| tiles.iter().map(move |tile| (steps, tile))).map(|(steps, tile)| {
                let grown =
                    |by: f64| (0..tile.len()).map(|dim| tile[dim] + by * radius(dim)).product::<f64>();
                let tasks: f64 =
                    tile.iter().zip(&maps).map(|(side, map)| (map.extent / side).ceil()).product();
                let near = sweep(grown(2.0 * steps) * element * 2f64.powi(-self.taste.tiles));
                let short_rows = 1.0 + 16.0 / tile[tile.len() - 1];
                let cycles = (compute.max(near) * grown(steps) + far * grown(2.0 * steps) / steps)
                    / grown(0.0)
                    * short_rows;
                (cycles * cores / speedup(tasks, self.machine), steps, tile)
            });
        let (cycles, steps, tile) = each.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (cycles * WORTHWHILE < compute.max(far) + 0.3 * compute.min(far)).then(|| (steps, tile.clone()))
    }

    /// Gives the threads a long fold, where the maps around it are too few for them.
    pub(super) fn share_out_folds(&mut self) {
        let profile = self.script.profile();
        for node in
            profile.root.loops.iter().filter(|node| !node.holds(Mode::Parallel) && !node.holds(Mode::Vector))
        {
            let chain = Chain::at(node, 0);
            let Some(fold) = chain.loops.get(chain.maps).filter(|fold| fold.kind != Kind::Ordered) else {
                continue;
            };
            let results: f64 = match fold.kind {
                Kind::Carry(state) => profile.variables[state].bytes / 4.0,
                _ => chain.loops[..chain.maps].iter().map(|map| map.extent).product(),
            };
            let cores = self.machine.cores as f64;
            let tasks = (node.effort() / results / 64.0).min(4.0 * cores).min(fold.extent).floor();
            if tasks < 2.0 || !self.gains_from_sharing(&profile, node, tasks, results) {
                continue;
            }
            let steps = match fold.is_known {
                true => (fold.extent / tasks).ceil(),
                false => (OPEN_TASK_EFFORT.max(64.0 * results) / (node.effort() / fold.extent)).ceil(),
            };
            let (name, steps) =
                (&fold.name, if steps > 256.0 { (steps / 256.0).ceil() * 256.0 } else { steps });
            let maps: Vec<&str> = chain.loops[..chain.maps].iter().map(|map| map.name.as_str()).collect();
            self.script.add_all(match maps.as_slice() {
                [] => vec![format!("parallel({name}, {steps})")],
                _ => vec![
                    format!("split({name}, {steps})"),
                    format!("reorder({name}.o, {})", maps.join(", ")),
                    format!("rfactor({name}.o)"),
                    format!("parallel({name}.o)"),
                ],
            });
            self.script.end_line();
        }
    }

    /// A long fold that is still scalar: a scan runs in vectors, and another with a short step branches less.
    pub(super) fn shorten_scalar_folds(&mut self) {
        let profile = self.script.profile();
        for site in
            profile.root.sites().iter().filter(|site| site.path.iter().all(|node| node.mode != Mode::Vector))
        {
            let is_long = |node: &&&Node| {
                node.mode == Mode::Sequential && node.body.loops.is_empty() && node.extent >= LONG_FOLD
            };
            let Some(node) = site.path.last().filter(is_long) else { continue };
            let accesses = || site.work.accesses.iter();
            let is_dense = accesses()
                .all(|access| matches!(profile.stride(access, site.path.len() - 1), Some(0.0 | 1.0)));
            let bytes =
                accesses().map(|access| profile.arrays[access.array].element_bytes).fold(1.0, f64::max);
            let lanes = (self.machine.vector_bytes / bytes as usize).min(16);
            match node.kind {
                Kind::Scan if is_dense => self.script.add(format!("vectorize({}, {lanes})", node.name)),
                Kind::Carry(_) if site.work.effort() <= SHORT_STEP => {
                    self.script.add(format!("unroll({}, 8)", node.name))
                }
                _ => false,
            };
        }
    }

    fn gains_from_sharing(&self, profile: &Profile, node: &Node, tasks: f64, results: f64) -> bool {
        if results > self.machine.room(1) {
            return false;
        }
        let [shared, alone] = [false, true].map(|has_threads| {
            let (search, around) =
                (Search::new(profile, self.machine, &[]), Surroundings { has_threads, ..Default::default() });
            search.price(&search.plan(node, &around, 0), &around, true)
        });
        (alone / speedup(tasks, self.machine) + FORK_CYCLES + tasks * results / 2.0) * WORTHWHILE < shared
    }
}

/// Adds the short loops of a block to `short`, and returns the steps in it if that is all of them.
fn written_out<'p>(profile: &Profile, block: &'p Block, short: &mut Vec<&'p Node>) -> Option<f64> {
    let each = block.loops.iter().map(|node| {
        let total = written_out(profile, &node.body, short)? * node.extent;
        let is_short = match node.kind {
            Kind::Reduction => node.extent <= SHORT_FOLD,
            Kind::Map => node.fills.is_some_and(|variable| profile.variables[variable].is_tiny()),
            _ => false,
        };
        (is_short && node.is_known && total <= UNROLLED_STEPS).then(|| short.push(node)).map(|()| total)
    });
    each.collect::<Vec<_>>().into_iter().sum::<Option<f64>>().map(|total| total.max(1.0))
}
