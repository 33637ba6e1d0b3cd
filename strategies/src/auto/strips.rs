//! Stages that are too large for the cache are computed a few rows at a time, just ahead of their readers.

use rise::Mode;

use super::Scheduler;
use super::directives::share_out_enough;
use super::stages::{Read, Stage, reads};
use crate::model::{Block, Kind, Node, Profile};

/// A nest with more effort than this for each element that it touches is bound by arithmetic, and is better
/// left whole for a register tile.
const LIGHT_EFFORT: f64 = 48.0;
/// A window's rows are at least this long. Shorter ones are computed in tiles.
const SHORT_ROW_BYTES: f64 = 512.0;
/// A strip is this many times as high as the rows that it computes again, if there are enough strips then.
const STRIP_TO_HALO: f64 = 32.0;
const MIN_STRIP_TO_HALO: f64 = 4.0;

/// A nest, and the stages that move into one of its loops.
struct Group<'p> {
    /// The nest itself comes first, and readers before what they read.
    members: Vec<Member<'p>>,
    /// The rows of the nest in one step of a window.
    step: f64,
}

struct Member<'p> {
    maps: Vec<&'p Node>,
    name: &'p str,
    /// Its loops that follow the nest's, up to the one that is cut into strips.
    follows: Vec<usize>,
    /// For `n` rows of the nest, it needs `scale * n + halo` rows.
    scale: f64,
    halo: f64,
    row_bytes: f64,
}

impl Scheduler<'_, '_> {
    pub(super) fn group_stages(&mut self) {
        let profile = self.script.profile();
        self.group_in(&profile, &profile.root, 0, false);
    }

    fn group_in(&mut self, profile: &Profile, block: &Block, depth: usize, has_threads: bool) {
        let mut moved: Vec<&Node> = Vec::new();
        for (at, node) in block.loops.iter().enumerate().rev() {
            if moved.iter().any(|other| std::ptr::eq(*other, node)) || node.holds(Mode::Vector) {
                continue;
            }
            let maps = if node.kind == Kind::Map && is_light(profile, node) && !node.holds(Mode::Parallel) {
                node.run().len()
            } else {
                0
            };
            let each = (0..maps).map(|along| self.group(profile, block, at, along, depth));
            match each.rev().max_by_key(|group| group.members.len()).filter(|group| group.members.len() > 1) {
                Some(group) if self.apply(&group, has_threads) => {
                    moved.extend(group.members.iter().map(|member| member.maps[0]))
                }
                _ => {
                    // A batch with an iteration for every thread will get them.
                    let is_batch = node.kind == Kind::Map && node.extent >= 2.0 * self.machine.cores as f64;
                    self.group_in(
                        profile,
                        &node.body,
                        depth + 1,
                        has_threads || is_batch || node.mode == Mode::Parallel,
                    );
                }
            }
        }
    }

    /// The stages before loop `at` of a block that fit the cache, if map `along` of its nest is cut into strips.
    fn group<'p>(
        &self,
        profile: &'p Profile,
        block: &'p Block,
        at: usize,
        along: usize,
        depth: usize,
    ) -> Group<'p> {
        let maps = block.loops[at].run();
        let rows = maps[along].extent;
        let nest =
            Member { maps, name: "", follows: (0..=along).collect(), scale: 1.0, halo: 0.0, row_bytes: 0.0 };
        let step = (self.machine.vector_registers / 8) as f64 * 2f64.powi(self.taste.tiles);
        let mut group = Group { members: vec![nest], step };
        for node in block.loops[..at].iter().rev().filter(|node| is_light(profile, node)) {
            let stage = Stage::at(profile, block, node, depth);
            let large = stage
                .filter(|stage| self.machine.level_of(2.0 * profile.variables[stage.variable].bytes) > 1);
            let Some(member) = large.and_then(|stage| {
                group.member(profile, &stage, &reads(profile, block, stage.variable), depth)
            }) else {
                continue;
            };
            group.members.push(member);
            let tasks = 2.0 * self.machine.cores as f64 / group.outer_iterations();
            if group.bytes(group.step) > self.machine.room(1)
                || group.halo() * MIN_STRIP_TO_HALO * tasks.max(1.0) > rows
            {
                group.members.pop();
            }
        }
        group
    }

    fn apply(&mut self, group: &Group, has_threads: bool) -> bool {
        let (nest, stages) = (&group.members[0], &group.members[1..]);
        let cut = nest.maps[nest.follows.len() - 1];
        let slides = group.halo() > 0.0 && stages.iter().all(|stage| stage.row_bytes >= SHORT_ROW_BYTES);
        let (name, step) = (&cut.name, group.step);
        let mut directives = Vec::new();
        if slides {
            let cores = self.machine.cores as f64;
            let strips = ((cut.extent / (group.halo() * STRIP_TO_HALO) / cores).floor().max(1.0) * cores)
                .max(
                    (4.0 * cores / group.outer_iterations())
                        .ceil()
                        .min(cut.extent / (group.halo() * MIN_STRIP_TO_HALO))
                        .floor(),
                );
            // A height that divides the extent leaves no guard in any strip.
            let steps =
                (if cut.is_known { cut.extent / strips } else { group.halo() * STRIP_TO_HALO } / step).ceil();
            let mut near = (0..=steps as i64 / 4).flat_map(|by| [steps - by as f64, steps + by as f64]);
            directives.push(match near.find(|steps| cut.is_known && cut.extent % (steps * step) == 0.0) {
                Some(steps) => format!("split({name}, {})", steps * step),
                None => format!("split({name}, {}, peel)", steps * step),
            });
            directives.push(format!("split({name}.i, {step})"));
            directives
                .extend(stages.iter().map(|stage| format!("circularBuffer({}, {name}.i.o)", stage.name)));
        } else {
            let room = self.machine.room(0) / 2.0 * 2f64.powi(self.taste.tiles);
            let rows = (room / (group.bytes(1.0) - group.bytes(0.0)))
                .max(group.halo() * STRIP_TO_HALO / 4.0)
                .max(1.0);
            directives.push(format!("split({name}, {})", 1u64 << (rows as u64).ilog2()));
            directives.extend(stages.iter().map(|stage| format!("computeAt({}, {name}.o)", stage.name)));
        }
        let applies = self.script.add_all(directives);
        if applies && !has_threads {
            let outer = nest.maps[..nest.follows.len() - 1].iter().map(|node| node.name.clone());
            share_out_enough(
                self.script,
                &outer.chain([format!("{name}.o")]).collect::<Vec<_>>(),
                self.machine.cores,
            );
        }
        self.script.end_line();
        applies
    }
}

impl<'p> Group<'p> {
    /// How a stage would join, if only members read it and none of them reads it over and over.
    fn member(
        &self,
        profile: &Profile,
        stage: &Stage<'p>,
        reads: &[Read],
        depth: usize,
    ) -> Option<Member<'p>> {
        let (mut follows, mut scale, mut halo) = (None, 0.0, 0.0f64);
        for Read { path, access, .. } in reads {
            let reader = self
                .members
                .iter()
                .find(|member| path.first().is_some_and(|first| std::ptr::eq(*first, member.maps[0])))?;
            let dims: Vec<usize> =
                reader.follows.iter().map(|of| access.dimension_of(depth + of)).collect::<Option<_>>()?;
            let reach = |dim: usize, but: usize| {
                let others = path.iter().enumerate().filter(|(of, _)| *of != but);
                access.spreads[dim]
                    + others
                        .map(|(of, node)| access.slope(dim, depth + of).abs() * (node.extent - 1.0))
                        .sum::<f64>()
            };
            let ((dim, pinned), along) = (dims.split_last()?, reader.follows[dims.len() - 1]);
            let slope = access.slope(*dim, depth + along);
            let is_apart = pinned.iter().zip(&reader.follows).all(|(dim, of)| reach(*dim, *of) == 0.0);
            (slope > 0.0 && is_apart && *follows.get_or_insert(dims.clone()) == dims).then_some(())?;
            (scale, halo) = (reader.scale * slope, halo.max(reader.halo * slope + reach(*dim, along)));
        }
        let follows = follows.filter(|dims| dims.iter().all(|dim| *dim < stage.maps.len()))?;
        let rows: f64 = follows.iter().map(|dim| stage.maps[*dim].extent).product();
        let row_bytes = profile.variables[stage.variable].bytes / rows;
        Some(Member { maps: stage.maps.clone(), name: stage.name, follows, scale, halo, row_bytes })
    }

    /// What the stages hold for this many rows of the nest.
    fn bytes(&self, rows: f64) -> f64 {
        self.members.iter().map(|member| (member.scale * rows + member.halo) * member.row_bytes).sum()
    }

    /// In rows of the nest.
    fn halo(&self) -> f64 {
        self.members.iter().map(|member| member.halo / member.scale).fold(0.0, f64::max)
    }

    fn outer_iterations(&self) -> f64 {
        let nest = &self.members[0];
        nest.maps[..nest.follows.len() - 1].iter().map(|node| node.extent).product()
    }
}

fn is_light(profile: &Profile, node: &Node) -> bool {
    let sites = node.sites();
    let arrays =
        sites.iter().flat_map(|site| &site.work.accesses).map(|access| &profile.arrays[access.array]);
    let elements = arrays.map(|array| array.bytes() / array.element_bytes).fold(1.0, f64::max);
    node.run().last().is_some_and(|last| last.body.loops.is_empty())
        || node.effort() <= LIGHT_EFFORT * elements
}
