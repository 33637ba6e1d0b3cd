//! Which stages are computed where they are read.

use std::collections::HashSet;

use rise::Mode;

use super::Scheduler;
use crate::model::{Access, Block, Kind, Node, Profile};

/// What storing an element and fetching it back costs, in float additions: near, and from further away.
const STORING: [f64; 2] = [2.5, 6.0];
/// The rows that a register tile is taken to have. They share what each would compute again.
const SHARING_ROWS: f64 = 4.0;
/// No body grows past this effort by inlining.
const MAX_BODY: f64 = 250.0;
/// The most nodes that inlining one stage may add. Copies in branches cost no effort, and can double at each stage.
const MAX_GROWTH: u64 = 2000;

/// A read of a variable, from inside a block.
pub(super) struct Read<'p> {
    /// The loops between the block and the read.
    pub path: Vec<&'p Node>,
    pub access: &'p Access,
    /// Of the body that it is in.
    effort: f64,
}

/// A stage that one nest of unmarked maps computes, and that a directive may move.
pub(super) struct Stage<'p> {
    pub variable: usize,
    pub name: &'p str,
    pub maps: Vec<&'p Node>,
}

impl Scheduler<'_, '_> {
    /// A stencil that is written as a pass down the columns and then one along the rows shares nothing between the
    /// rows of a register tile. Once it is whole again, `saturate` separates it the other way. Says whether it did.
    pub(super) fn separate_stencils_afresh(&mut self) -> bool {
        let (profile, start) = (self.script.profile(), self.script.checkpoint());
        let stages = profile.root.loops.iter().filter_map(|node| Stage::at(&profile, &profile.root, node, 0));
        let passes = stages.filter(|stage| stage.is_column_pass(&profile));
        let inlines: Vec<String> = passes.map(|stage| format!("inline({})", stage.name)).collect();
        if inlines.is_empty() || !self.script.add_all(inlines) {
            return false;
        }
        let whole = self.script.term().clone();
        self.script.saturate(&whole);
        let is_changed = *self.script.term() != whole;
        if !is_changed {
            self.script.restore(&start);
        }
        is_changed
    }

    /// Inlining changes what a stage's neighbours cost, so they wait for the next round.
    pub(super) fn inline_cheap_stages(&mut self) {
        let mut refused = HashSet::new();
        loop {
            let (profile, mut names) = (self.script.profile(), Vec::new());
            self.cheap_stages(&profile, &profile.root, 0, &refused, &mut names);
            if names.is_empty() {
                return self.script.end_line();
            }
            for name in names {
                let (before, size) = (self.script.checkpoint(), self.script.term().size());
                if self.script.add(format!("inline({name})")) && self.script.term().size() > size + MAX_GROWTH
                {
                    self.script.restore(&before);
                }
                refused.insert(name);
            }
        }
    }

    fn cheap_stages(
        &self,
        profile: &Profile,
        block: &Block,
        depth: usize,
        done: &HashSet<String>,
        names: &mut Vec<String>,
    ) {
        let mut changing: Vec<&Node> = Vec::new();
        for node in &block.loops {
            self.cheap_stages(profile, &node.body, depth + 1, done, names);
            let Some(stage) =
                Stage::at(profile, block, node, depth).filter(|stage| !done.contains(stage.name))
            else {
                continue;
            };
            let reads = reads(profile, block, stage.variable);
            let readers: Vec<&Node> = reads.iter().filter_map(|read| read.path.first().copied()).collect();
            let is_settled = |node: &Node| !changing.iter().any(|other| std::ptr::eq(*other, node));
            if is_settled(node) && self.is_cheap(profile, &stage, &reads) {
                changing.extend(readers);
                names.push(stage.name.into());
            }
        }
    }

    fn is_cheap(&self, profile: &Profile, stage: &Stage, reads: &[Read]) -> bool {
        let (body, variable) = (&stage.maps[stage.maps.len() - 1].body, &profile.variables[stage.variable]);
        let elements: f64 = stage.maps.iter().map(|node| node.extent).product();
        let times = reads.iter().map(Read::count).sum::<f64>() / elements.max(1.0);
        if !body.loops.is_empty() {
            // Its loops can be tiled only as long as they stay maps.
            return matches!(reads, [only] if times <= 1.0 && only.path.iter().all(|node| node.kind == Kind::Map));
        }
        let effort = body.work.effort();
        let storing =
            STORING[usize::from(self.machine.level_of(variable.bytes) > 0)] * 2f64.powi(self.taste.storing);
        let fits = |read: &Read| read.effort + effort * read.access.offsets.len() as f64 <= MAX_BODY;
        !reads.is_empty() && reads.iter().all(fits) && (times - 1.0) * (effort - 0.5) <= storing + 0.5 * times
    }
}

impl<'p> Stage<'p> {
    /// The stage that `node`, a loop of `block`, fills by itself.
    pub fn at(profile: &'p Profile, block: &Block, node: &'p Node, depth: usize) -> Option<Self> {
        let variable = node.fills.filter(|_| node.kind == Kind::Map && node.mode == Mode::Sequential)?;
        let name =
            profile.variables[variable].name.as_deref().filter(|_| !profile.variables[variable].is_pinned)?;
        let is_alone = block.loops.iter().filter(|other| other.fills == node.fills).count() == 1;
        let is_local = profile.arrays.iter().any(|array| array.variable == variable && array.depth == depth);
        (is_alone && is_local).then(|| Self { variable, name, maps: node.run() })
    }

    /// Whether it combines the rows of one array, for one reader that combines its columns.
    fn is_column_pass(&self, profile: &Profile) -> bool {
        let body = &self.maps[self.maps.len() - 1].body;
        let sources: Vec<&Access> = body.work.accesses.iter().filter(|access| !access.writes).collect();
        let reads = reads(profile, &profile.root, self.variable);
        let ([source], [read]) = (sources.as_slice(), reads.as_slice()) else { return false };
        let columns =
            |access: &Access| access.offsets.iter().map(|at| at.last()).collect::<HashSet<_>>().len();
        let is_down = source.offsets.len() > 1 && columns(source) == 1;
        let is_along = read.access.offsets.len() > 1 && columns(read.access) == read.access.offsets.len();
        body.loops.is_empty() && is_down && is_along
    }
}

impl Read<'_> {
    /// How many elements it would compute, where neighbouring rows share some.
    fn count(&self) -> f64 {
        let offsets = &self.access.offsets;
        let columns = offsets.iter().map(|offset| offset.last()).collect::<HashSet<_>>().len() as f64;
        let per_iteration = columns + (offsets.len() as f64 - columns) / SHARING_ROWS;
        per_iteration * self.path.iter().map(|node| node.iterations()).product::<f64>()
    }
}

pub(super) fn reads<'p>(profile: &Profile, block: &'p Block, variable: usize) -> Vec<Read<'p>> {
    let is_read = |access: &Access| !access.writes && profile.arrays[access.array].variable == variable;
    let own = crate::model::Site { path: Vec::new(), work: &block.work };
    let inner = block.loops.iter().filter(|node| node.holds_access(&is_read)).flat_map(Node::sites);
    let each = [own].into_iter().chain(inner).flat_map(|site| {
        let accesses = site.work.accesses.iter().filter(|access| is_read(access));
        accesses.map(move |access| Read { path: site.path.clone(), access, effort: site.work.effort() })
    });
    each.collect()
}
