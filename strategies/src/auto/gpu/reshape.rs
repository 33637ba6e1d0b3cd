//! Turning work that is inside a few iterations, or in a long fold, into maps with many.

use std::collections::HashSet;

use rewrite::outline::{self, all_items};

use super::{Nest, outer_nests};
use crate::auto::Scheduler;
use crate::model::{Kind, Node};

/// Each round leaves a fold that is thousands of times shorter.
const ROUNDS: usize = 4;
/// A shorter fold is left to one thread.
const LONG_FOLD: f64 = 512.0;
/// The steps of a fold that one workgroup takes, and that one thread takes where it has to work alone.
const WORKGROUP_STEPS: f64 = 4096.0;
const THREAD_STEPS: f64 = 256.0;
/// Fewer workgroups than this leave much of a device idle.
const ENOUGH_WORKGROUPS: f64 = 128.0;
/// The largest array that is made only to give more threads work.
const MAX_STORED_BYTES: f64 = (1 << 27) as f64;

impl Scheduler<'_, '_> {
    pub(super) fn reshape_for_gpu(&mut self) {
        let mut seen = HashSet::new();
        for _ in 0..ROUNDS {
            let (profile, mut changed) = (self.script.profile(), false);
            for nest in outer_nests(&profile, &profile.root, 0) {
                let first = nest.loops[0];
                changed |= seen.insert((first.name.clone(), first.kind == Kind::Map))
                    && match first.kind {
                        Kind::Map => self.hoist_stages(&nest) || self.cut_inner_fold(&nest),
                        Kind::Carry(_) if self.move_inside_map(first) => true,
                        _ => self.cut_fold(&nest),
                    };
            }
            self.script.end_line();
            if !changed {
                return;
            }
        }
    }

    /// The stages of one iteration are computed for all of them, if that uncovers a product or much more work.
    fn hoist_stages(&mut self, nest: &Nest) -> bool {
        let inner = || nest.body().loops.iter().filter(|node| node.kind == Kind::Map);
        let with = |node| Nest { loops: [nest.loops.as_slice(), &Node::run(node)].concat(), ..*nest };
        let is_narrow =
            nest.iterations() < ENOUGH_WORKGROUPS && inner().any(|node| node.extent >= WORKGROUP_STEPS);
        if !is_narrow && !inner().any(|node| with(node).product().is_some()) {
            return false;
        }
        let (items, last) = (self.script.outline(), &nest.loops[nest.loops.len() - 1].name);
        let inside =
            all_items(&items).into_iter().filter(|item| item.name == *last).flat_map(|item| &item.inside);
        let stages: Vec<(&str, f64)> = inside
            .filter_map(|item| match &item.kind {
                outline::Kind::Stage { ty, .. } => {
                    let leaves = ty.leaves().into_iter();
                    let bytes =
                        leaves.map(|leaf| self.script.estimate(&leaf.length()) * leaf.element.bytes() as f64);
                    Some((item.name.as_str(), bytes.sum::<f64>()))
                }
                _ => None,
            })
            .collect();
        stages.iter().all(|(_, bytes)| bytes * nest.iterations() <= MAX_STORED_BYTES)
            && stages.iter().filter(|(name, _)| self.script.add(format!("computeRoot({name})"))).count() > 0
    }

    /// A few long reductions side by side each get a partial result for every so many steps.
    fn cut_inner_fold(&mut self, nest: &Nest) -> bool {
        let [fold @ Node { kind: Kind::Reduction, name, .. }] = nest.body().loops.as_slice() else {
            return false;
        };
        let is_dense = nest.dense_accesses(&fold.body, nest.loops.len()) > 0;
        let (steps, enough) = match is_dense {
            true => (WORKGROUP_STEPS, ENOUGH_WORKGROUPS),
            false => (THREAD_STEPS, ENOUGH_WORKGROUPS * THREAD_STEPS),
        };
        nest.iterations() < enough
            && fold.iterations() >= 8.0 * steps
            && nest.product().is_none()
            && self.script.add_all([
                format!("split({name}, {steps})"),
                format!("reorder({name}.o, {})", nest.names().join(", ")),
                format!("rfactor({name}.o)"),
            ])
    }

    /// Elements that do not depend on each other need no launch for each step.
    fn move_inside_map(&mut self, fold: &Node) -> bool {
        let [map @ Node { kind: Kind::Map, .. }] = fold.body.loops.as_slice() else { return false };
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
                let steps = THREAD_STEPS.max(nest.profile.variables[state].bytes);
                fold.iterations() >= 4.0 * steps && self.script.add_all(in_parts(steps))
            }
            Kind::Map | Kind::Ordered => false,
        }
    }
}
