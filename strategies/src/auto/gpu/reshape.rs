//! Turning work that is inside a few iterations, or in a long fold, into maps with many.

use rewrite::outline::{self, all_items};
use rise::Mode;

use super::nest::{Nest, outer_nests};
use super::teams::{WIDE, length};
use crate::auto::Scheduler;
use crate::model::{Kind, Node};

/// A round uncovers a fold, or leaves one that is hundreds of times shorter.
const ROUNDS: usize = 6;
/// A shorter fold is left to one thread.
const LONG_FOLD: f64 = 512.0;
/// The steps of a fold that one workgroup takes, and that one thread takes where it has to work alone.
const WORKGROUP_STEPS: f64 = 4096.0;
const THREAD_STEPS: f64 = 256.0;
const FEWEST_STEPS: f64 = 32.0;
/// Fewer workgroups or threads than this leave much of a device idle.
const ENOUGH_WORKGROUPS: f64 = 128.0;
const ENOUGH_THREADS: f64 = 32768.0;
/// A product has this many results in its smallest tile.
const TILE_RESULTS: f64 = 1024.0;
/// A fold that is cut into fewer parts does not pay for the launch that joins them.
const FEWEST_PARTS: f64 = 4.0;
/// A nest with fewer steps than this in all is not worth another launch.
const SMALL_NEST: f64 = 131_072.0;
/// The largest array that is made only to give more threads work.
const MAX_STORED_BYTES: f64 = (1 << 27) as f64;

impl Scheduler<'_, '_> {
    pub(super) fn reshape_for_gpu(&mut self) {
        for _ in 0..ROUNDS {
            let (profile, mut changed) = (self.script.profile(), false);
            // What is inside a nest that has changed waits for the next round's profile.
            let mut stale_beyond = usize::MAX;
            for nest in outer_nests(&profile, &profile.root, 0, 1.0) {
                if nest.depth <= stale_beyond {
                    let is_reshaped = self.reshape(&nest);
                    stale_beyond = if is_reshaped { nest.depth } else { usize::MAX };
                    changed |= is_reshaped;
                }
            }
            self.script.end_line();
            if !changed {
                return;
            }
        }
    }

    fn reshape(&mut self, nest: &Nest) -> bool {
        match nest.loops[0].kind {
            Kind::Map => {
                let is_wide = |map: &Node| map.mode == Mode::Sequential && length(&map.run()) >= WIDE;
                let mut inner = nest.body().loops.iter().filter(|node| node.body.loops.iter().all(is_wide));
                inner.any(|node| self.move_inside_map(node))
                    || self.hoist_stages(nest)
                    || self.cut_inner_fold(nest)
            }
            _ => self.move_inside_map(nest.loops[0]) || self.cut_fold(nest),
        }
    }

    /// The stages and reductions of one iteration are computed for all of them, if that uncovers a product, a
    /// reduction down columns, or much more work.
    fn hoist_stages(&mut self, nest: &Nest) -> bool {
        let inner = &nest.body().loops;
        let maps = || inner.iter().filter(|node| node.kind == Kind::Map);
        let with = |node| Nest { loops: [nest.loops.as_slice(), &Node::run(node)].concat(), ..*nest };
        let is_large = |node: &Node| node.extent >= WORKGROUP_STEPS || node.effort() >= 8.0 * WORKGROUP_STEPS;
        let is_narrow = nest.iterations() < ENOUGH_WORKGROUPS && maps().any(is_large);
        // Alone in a nest with enough iterations, a reduction down columns is right for one thread.
        let is_crowded = maps().next().is_some() || nest.iterations() < ENOUGH_THREADS;
        let is_hidden = |fold: &&Node| {
            inner.len() > 1
                && (nest.product_by(fold).is_some() || (is_crowded && nest.runs_down_columns(fold)))
        };
        let hidden: Vec<&Node> = inner.iter().filter(is_hidden).collect();
        if !is_narrow && hidden.is_empty() && !maps().any(|node| with(node).product().is_some()) {
            return false;
        }
        let (items, last) = (self.script.outline(), &nest.loops[nest.loops.len() - 1].name);
        let inside =
            all_items(&items).into_iter().filter(|item| item.name == *last).flat_map(|item| &item.inside);
        let moves: Vec<(String, f64)> = inside
            .filter_map(|item| match &item.kind {
                outline::Kind::Stage { ty, .. } => {
                    let leaves = ty.leaves().into_iter();
                    let bytes =
                        leaves.map(|leaf| self.script.estimate(&leaf.length()) * leaf.element.bytes() as f64);
                    Some((format!("computeRoot({})", item.name), bytes.sum::<f64>()))
                }
                _ => {
                    let run = hidden.iter().find(|fold| fold.name == item.name)?.run();
                    let carried = run[run.len() - 1].body.work.carried.as_ref()?;
                    Some((format!("computeApart({})", item.name), carried.bytes.iter().sum()))
                }
            })
            .collect();
        moves.iter().all(|(_, bytes)| bytes * nest.iterations() * nest.repeats <= MAX_STORED_BYTES)
            && moves.into_iter().fold(false, |moved, (directive, _)| self.script.add(directive) || moved)
    }

    /// A few long folds side by side each get a partial result for every so many steps.
    fn cut_inner_fold(&mut self, nest: &Nest) -> bool {
        let [fold @ Node { name, .. }] = nest.body().loops.as_slice() else { return false };
        let (results, steps) = (nest.iterations(), fold.iterations());
        let is_few_and_long = results < ENOUGH_WORKGROUPS && steps >= 8.0 * WORKGROUP_STEPS;
        let to_reach = |wanted: f64| (steps * results / wanted).log2().floor().exp2();
        let part = match fold.kind {
            Kind::Scan => {
                return is_few_and_long && self.script.add(format!("blockScan({name}, {WORKGROUP_STEPS})"));
            }
            Kind::Reduction if nest.product().is_some() => {
                to_reach(ENOUGH_WORKGROUPS * TILE_RESULTS).max(THREAD_STEPS)
            }
            Kind::Reduction if nest.runs_down_columns(fold) && results < ENOUGH_THREADS => {
                to_reach(2.0 * ENOUGH_THREADS).clamp(FEWEST_STEPS, THREAD_STEPS)
            }
            Kind::Reduction if is_few_and_long => WORKGROUP_STEPS,
            _ => return false,
        };
        let cut = match fold.fills {
            Some(_) => vec![
                format!("split({name}, {part})"),
                format!("reorder({name}.o, {})", nest.names().join(", ")),
                format!("rfactor({name}.o)"),
            ],
            // What uses the result would be left in a nest with the same names, and so the same schedule.
            None => vec![format!("computeApart({name})")],
        };
        steps >= FEWEST_PARTS * part && self.script.add_all(cut)
    }

    /// Elements that do not depend on each other need no launch or barrier for each step.
    fn move_inside_map(&mut self, fold: &Node) -> bool {
        let (Kind::Carry(_), [map @ Node { kind: Kind::Map, .. }]) = (fold.kind, fold.body.loops.as_slice())
        else {
            return false;
        };
        let names: Vec<&str> = map.run().iter().map(|node| node.name.as_str()).collect();
        self.script.add(format!("reorder({}, {})", names.join(", "), fold.name))
    }

    fn cut_fold(&mut self, nest: &Nest) -> bool {
        let (fold, name) = (nest.loops[0], &nest.loops[0].name);
        let in_parts = |steps: f64| [format!("split({name}, {steps})"), format!("rfactor({name}.o)")];
        match fold.kind {
            Kind::Reduction if fold.effort() >= LONG_FOLD * fold.iterations() && fold.iterations() > 1.0 => {
                self.script.add(format!("rfactor({name})"))
            }
            _ if fold.iterations() < LONG_FOLD => false,
            Kind::Reduction if fold.body.loops.is_empty() => self.script.add_all(in_parts(WORKGROUP_STEPS)),
            Kind::Reduction => self.script.add(format!("rfactor({name})")),
            Kind::Scan => self.script.add(format!("blockScan({name}, {WORKGROUP_STEPS})")),
            // Clearing and adding up the copies of the array must stay a small part of the work.
            Kind::Carry(state) => {
                let weight = (fold.effort() / fold.iterations() / 8.0).max(1.0);
                let steps = THREAD_STEPS.max((nest.profile.variables[state].bytes / weight).ceil());
                fold.iterations() >= FEWEST_PARTS * steps && self.script.add_all(in_parts(steps))
            }
            Kind::Map | Kind::Ordered => false,
        }
    }
}

impl Nest<'_> {
    /// Whether a reduction inside is a large one whose consecutive elements belong to neighbouring iterations
    /// of the nest. Threads that shared its steps would scatter their reads.
    fn runs_down_columns(&self, fold: &Node) -> bool {
        let [along, across] = self.along_and_across(&fold.run(), self.loops.len());
        fold.kind == Kind::Reduction
            && along < across
            && fold.iterations() >= FEWEST_PARTS * FEWEST_STEPS
            && fold.iterations() * self.iterations() >= SMALL_NEST
    }
}
