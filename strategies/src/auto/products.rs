//! Sums of products go to the instructions that the target has for them.

use rise::{Op, Prim};

use super::Scheduler;
use super::stages::reads;
use crate::model::{Kind, Node, Profile};

/// A shorter sum saves less than packing its operands costs.
const SHORTEST_SUM: f64 = 12.0;

impl Scheduler<'_, '_> {
    /// The rule tells which folds are such sums. Its words are then planned like any 32-bit elements.
    pub(super) fn use_dot_products(&mut self) {
        let profile = self.script.profile();
        if self.machine.dots().is_empty() || !self.has_narrow_numbers(&profile) {
            return;
        }
        for fold in profile.root.sites().iter().filter_map(|site| site.path.last()) {
            if fold.kind == Kind::Reduction && fold.extent >= SHORTEST_SUM {
                self.tensorize(&profile, fold, format!("tensorize({})", fold.name));
            }
        }
        self.script.end_line();
    }

    pub(super) fn has_narrow_numbers(&self, profile: &Profile) -> bool {
        let narrows = |prim: &Prim| matches!(prim, Prim::Op(Op::Cast(to)) if to.bytes() <= 2);
        profile.arrays.iter().any(|array| array.element_bytes <= 2.0) || self.script.term().contains(&narrows)
    }

    /// A stage may have widened an operand. If only the fold reads it, the rule's own stage can take its place.
    pub(super) fn tensorize(&mut self, profile: &Profile, fold: &Node, directive: String) -> bool {
        let is_own = |variable: &usize| {
            let is_in_fold = |path: &[&Node]| path.last().is_some_and(|last| last.name == fold.name);
            !profile.variables[*variable].is_pinned
                && profile
                    .root
                    .sites()
                    .iter()
                    .any(|site| site.path.last().is_some_and(|node| node.fills == Some(*variable)))
                && reads(profile, &profile.root, *variable).iter().all(|read| is_in_fold(&read.path))
        };
        let mut stages: Vec<usize> =
            fold.body.work.accesses.iter().map(|read| profile.arrays[read.array].variable).collect();
        stages.sort();
        stages.dedup();
        let names =
            stages.into_iter().filter(is_own).filter_map(|stage| profile.variables[stage].name.as_ref());
        let inlined: Vec<String> = names.map(|name| format!("inline({name})")).collect();
        self.script.add(directive.clone())
            || (!inlined.is_empty() && self.script.add_all(inlined.into_iter().chain([directive])))
    }
}
