//! `auto`: writes a strategy for a program, from the cost model alone.
//!
//! It goes from coarse to fine, and looks at the program again after each phase. Every decision is a directive
//! that is applied like a user's, so a wrong one costs speed and never a result.

mod chain;
mod directives;
mod folds;
mod gpu;
mod hints;
mod npu;
mod products;
mod script;
mod search;
mod stages;
mod strips;

use rewrite::{Context, Rule};
use rise::Term;

use crate::model::{Node, Profile};
use crate::{Machine, Settings};
pub(crate) use script::Script;
use search::{Ban, Search, Surroundings};

/// How many of its choices a nest may have refused before it is left as it is: these, and one for each of its loops.
const SPARE_REFUSALS: usize = 7;
const MAX_REFUSALS: usize = 32;

/// Departures from what the model thinks best, which give `tune` something to try.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Taste {
    /// Which of the best plans a nest gets, from 0.
    pub rank: usize,
    /// The power of two by which storing a stage counts as dearer.
    pub storing: i32,
    /// The power of two by which tiles of stages and of steps are larger.
    pub tiles: i32,
    pub flips_streaming: bool,
    pub skips_prefetching: bool,
    pub skips_algebra: bool,
}

impl Taste {
    /// The model's own first, and then ever less likely ones.
    pub fn all() -> Vec<Self> {
        let own = Self::default();
        let mut all = vec![
            own,
            Self { rank: 1, ..own },
            Self { flips_streaming: true, ..own },
            Self { skips_prefetching: true, ..own },
            Self { skips_algebra: true, ..own },
            Self { tiles: 1, ..own },
            Self { tiles: -1, ..own },
            Self { storing: 1, ..own },
            Self { storing: -1, ..own },
        ];
        all.extend((2..search::FINALISTS).map(|rank| Self { rank, ..own }));
        all
    }
}

/// What every phase works with.
struct Scheduler<'a, 's> {
    script: &'s mut Script<'a>,
    machine: &'a Machine,
    taste: Taste,
}

/// The directives for a term, and what they make of it.
pub(crate) fn schedule<'a>(
    term: &Term,
    program: &'a rise::Program,
    settings: &'a Settings,
    rules: &'a [Rule],
    context: &'a Context,
    taste: Taste,
) -> Script<'a> {
    let mut script = Script::new(term, program, settings, rules, context);
    let mut scheduler = Scheduler { script: &mut script, machine: &settings.machine, taste };
    // The user's rules match the source, which inlining would take apart.
    let may_inline = rules.is_empty() && settings.machine.gpu.is_none() && settings.machine.npu.is_none();
    if !(taste.skips_algebra || may_inline && scheduler.separate_stencils_afresh()) {
        scheduler.script.saturate(term);
    }
    if let Some(gpu) = settings.machine.gpu {
        scheduler.map_to_gpu(gpu);
        return script;
    }
    if let Some(npu) = settings.machine.npu {
        scheduler.map_to_npu(npu);
        return script;
    }
    scheduler.unroll_short_loops();
    scheduler.inline_cheap_stages();
    scheduler.use_dot_products();
    scheduler.tile_steps();
    scheduler.group_stages();
    scheduler.share_out_folds();
    let copies = scheduler.schedule_nests(&|_| true);
    scheduler.schedule_nests(&|name| name.is_some_and(|name| copies.iter().any(|copy| copy == name)));
    scheduler.shorten_scalar_folds();
    scheduler.add_hints();
    script
}

impl Scheduler<'_, '_> {
    /// Plans each outermost nest whose stage is `wanted`, or those stages inside it. Returns the copies made.
    fn schedule_nests(&mut self, wanted: &dyn Fn(Option<&str>) -> bool) -> Vec<String> {
        let (profile, mut copies) = (self.script.profile(), Vec::new());
        let mut pending: Vec<(&Node, Surroundings)> =
            profile.root.loops.iter().rev().map(|node| (node, Surroundings::default())).collect();
        while let Some((node, around)) = pending.pop() {
            if wanted(node.fills.and_then(|stage| profile.variables[stage].name.as_deref())) {
                copies.extend(self.schedule_nest(&profile, node, &around));
            } else {
                pending.extend(node.body.loops.iter().rev().map(|inner| (inner, around.inside(node))));
            }
        }
        copies
    }

    /// The model cannot tell whether a rule will apply. A choice that is refused is ruled out, and it plans again.
    fn schedule_nest(&mut self, profile: &Profile, node: &Node, around: &Surroundings) -> Vec<String> {
        let (start, mut bans) = (self.script.checkpoint(), Vec::<Ban>::new());
        while bans.len() < MAX_REFUSALS.min(SPARE_REFUSALS + node.sites().len()) {
            let plan = Search::new(profile, self.machine, &bans).plan(node, around, self.taste.rank);
            match directives::apply(self.script, profile, &plan, around) {
                Ok(copies) => return copies,
                Err(ban) => bans.push(ban),
            }
            self.script.restore(&start);
        }
        self.script.give_up(&node.name);
        Vec::new()
    }
}
