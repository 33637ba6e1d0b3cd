//! Nests in which a whole workgroup takes each iteration, and its threads share the loops inside.

use rise::{Level, Mode};

use super::fused;
use super::nest::Nest;
use crate::auto::Scheduler;
use crate::model::{Block, Kind, Node};

/// A loop with fewer iterations is not worth a workgroup.
pub(super) const WIDE: f64 = 64.0;
/// With this many iterations, a nest keeps a device busy even if each has only one thread. Fewer will do if
/// the threads of a workgroup would scatter their accesses.
const ENOUGH_THREADS: [f64; 2] = [16384.0, 512.0];
const THREADS: [f64; 2] = [32.0, 256.0];
/// A thread's share of a loop is unrolled up to this length, so that its part of a stage stays in registers.
const UNROLLED_SHARE: f64 = 16.0;

impl Scheduler<'_, '_> {
    pub(super) fn one_to_a_workgroup(&mut self, nest: &Nest) -> bool {
        let (body, start) = (nest.body(), self.script.checkpoint());
        let mut wide = Vec::new();
        wide_loops(body, nest.loops.len(), 1.0, &mut wide);
        let whole = nest.loops[0].effort() / nest.iterations();
        let (mut along, mut across) = (0, 0);
        for (run, at, _) in &wide {
            let dense = nest.along_and_across(run, *at);
            (along, across) = (along + dense[0], across + dense[1]);
        }
        let has_stage = wide.iter().any(|(run, ..)| run[0].kind == Kind::Map);
        let is_better =
            has_stage || along > across || nest.iterations() < ENOUGH_THREADS[usize::from(along < across)];
        if wide.is_empty() || !is_better || !self.bind_all(&nest.names(), Level::Workgroup) {
            return false;
        }
        let longest = wide.iter().map(|(run, ..)| length(run)).fold(1.0, f64::max);
        let threads = ((longest / 4.0).log2().ceil().exp2().clamp(THREADS[0], THREADS[1]))
            * 2f64.powi(self.taste.tiles);
        let shared = wide.iter().filter(|(run, ..)| self.share_loops(run, threads));
        // What the threads do not share, they all repeat.
        let is_worthwhile = 2.0 * shared.map(|(run, _, times)| times * run[0].effort()).sum::<f64>() >= whole;
        if !is_worthwhile {
            self.script.restore(&start);
        }
        is_worthwhile
    }

    /// Each thread takes every so many iterations, so that neighbours take neighbouring ones.
    fn share_loops(&mut self, run: &[&Node], threads: f64) -> bool {
        let (mut steps, name) = fused(run.iter().map(|node| &node.name));
        steps.push(match run[0].kind {
            Kind::Reduction => format!("gpuReduce({name}, {threads})"),
            Kind::Scan => format!("split({name}, {threads}) ; bind({name}.i, thread)"),
            _ => format!("split({name}, {threads}) ; reorder({name}.i, {name}.o) ; bind({name}.i, thread)"),
        });
        let is_short = run.iter().all(|node| node.is_known) && length(run) <= UNROLLED_SHARE * threads;
        if is_short && run[0].kind != Kind::Scan && run[run.len() - 1].body.loops.is_empty() {
            steps.push(format!("unroll({name}.o)"));
        }
        self.script.add_all(steps)
    }
}

/// The loops of a block that threads could share, each with its depth in the nest and how often it runs.
fn wide_loops<'p>(block: &'p Block, at: usize, times: f64, found: &mut Vec<(Vec<&'p Node>, usize, f64)>) {
    for node in &block.loops {
        let is_shareable =
            node.mode == Mode::Sequential && matches!(node.kind, Kind::Map | Kind::Reduction | Kind::Scan);
        if is_shareable && length(&node.run()) >= WIDE {
            found.push((node.run(), at, times));
        } else {
            wide_loops(&node.body, at + 1, times * node.iterations(), found);
        }
    }
}

pub(super) fn length(run: &[&Node]) -> f64 {
    run.iter().map(|node| node.iterations()).product()
}
