//! MLIR's greedy driver as a strategy.
//!
//! Each iteration first lets MLIR fold, and then works off a stack of operations in MLIR's order: a rewrite
//! pushes what it created or touched, with the operations around those.

use rustc_hash::FxHashSet;
use strategies::elevate::{Stop, attempt};

use super::{Budget, Outcome, Runner, endless, wrong};
use crate::ir::{Ir, OpId};
use crate::place::Place;
use crate::plan::{Greedy, Plan};

/// Without a bound of the user's, more iterations than this count as endless.
const MAX_ITERATIONS: usize = 1000;

impl<'a, 'c> Runner<'a, 'c> {
    /// Rewrites what is inside `scope`.
    pub(super) fn greedy(
        &mut self,
        plan: &'a Plan<'c>,
        greedy: &'a Greedy<'c>,
        ir: Ir<'c>,
        scope: OpId,
    ) -> Outcome<'a, 'c> {
        let (mut budget, mut place) = (Budget::new(&ir), Place::at(ir, Some(scope)));
        for iteration in 0..greedy.iterations.unwrap_or(MAX_ITERATIONS) {
            let Some(scope) = place.op().filter(|op| !place.ir.op(*op).regions.is_empty()) else {
                return Ok(place);
            };
            let folded = if greedy.folds {
                self.stock().fold(&place.ir, scope, greedy.is_top_down).map_err(wrong)?
            } else {
                None
            };
            if let Some(folded) = folded {
                self.record("fold", &folded.ir);
                place = folded;
            }
            let Some(scope) = place.op() else { return Ok(place) };
            let new = self.work_off(plan, greedy, place.ir.clone(), scope, &mut budget)?;
            if new.is_same_version(&place.ir) {
                return Ok(place);
            }
            place.ir = new;
            if greedy.iterations.is_none() && iteration + 1 == MAX_ITERATIONS {
                return Err(Stop::Error(endless(
                    plan,
                    &format!("it was still rewriting after {MAX_ITERATIONS} iterations"),
                )));
            }
        }
        Ok(place)
    }

    fn work_off(
        &mut self,
        plan: &'a Plan<'c>,
        greedy: &'a Greedy<'c>,
        mut ir: Ir<'c>,
        scope: OpId,
        budget: &mut Budget,
    ) -> Outcome<'a, 'c, Ir<'c>> {
        let mut stack = if greedy.is_top_down {
            ir.pre_order(scope).into_iter().rev().collect()
        } else {
            ir.post_order(scope)
        };
        stack.pop();
        let (mut waiting, mut rewrites): (FxHashSet<OpId>, _) = (stack.iter().copied().collect(), 0);
        while greedy.rewrites != Some(rewrites)
            && let Some(op) = stack.pop()
        {
            waiting.remove(&op);
            let new = if self.effects.is_dead(&ir, op) {
                let mut new = ir.clone();
                new.erase(op);
                new
            } else if let Some(new) = self.first_change(&greedy.patterns, &ir, op)? {
                budget.spend(plan, &new).map_err(Stop::Error)?;
                rewrites += 1;
                new
            } else {
                continue;
            };
            for (touched, _) in new.changes_since(&ir).filter(|(op, _)| new.is_live(*op)) {
                let mut path: Vec<OpId> = [touched].into_iter().chain(new.ancestors(touched)).collect();
                path.truncate(path.iter().position(|op| *op == scope).unwrap_or(0));
                stack.extend(path.into_iter().filter(|op| waiting.insert(*op)));
            }
            ir = new;
        }
        Ok(ir)
    }

    /// What the first pattern that changes anything makes of the module.
    fn first_change(
        &mut self,
        patterns: &'a [Plan<'c>],
        ir: &Ir<'c>,
        op: OpId,
    ) -> Outcome<'a, 'c, Option<Ir<'c>>> {
        let place = Place::at(ir.clone(), Some(op));
        for pattern in patterns.iter().take_while(|_| ir.is_live(op)) {
            if let Some(new) = attempt(self.run(pattern, &place))?.filter(|new| !new.ir.is_same_version(ir)) {
                return Ok(Some(new.ir));
            }
        }
        Ok(None)
    }
}
