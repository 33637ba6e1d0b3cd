//! The strategies that use the e-graph, and the one that replays a step backwards.

use rewrite::Context;
use rewrite::egraph::{self, Missed, Proof, Saturation, Stages};
use rewrite::outline::{outline, render};
use rise::{Diagnostic, Program, Term};

use super::{Outcome, Runner, fails};
use crate::elevate::Stop;
use crate::explore::{body_over, default_rules, own_rules};
use crate::plan::{Exploration, Goal, Plan};

/// How much of the nearest program a failure shows.
const MAX_SHOWN_LINES: usize = 40;

impl Runner<'_> {
    /// The cheapest equal term, in loop form, or `term` itself if none beats it. The user's rules see
    /// `term` as it is given, so it should not be lowered first.
    pub(super) fn saturate(
        &mut self,
        exploration: &Exploration,
        stages: Stages,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        if !term.ty().is_data() {
            return Ok(term.clone());
        }
        let rules = exploration.rules.clone().unwrap_or_else(|| default_rules(self.rules));
        let mut saturation = Saturation::new(term, &rules, exploration.limits, stages, context);
        let Some(found) = saturation.improvement() else { return Ok(term.clone()) };
        (self.lowered, self.marked) = (Some(found.term.clone()), self.marked || !rules.is_empty());
        let proof = if self.settings.trace { saturation.proof(&found) } else { Proof::default() };
        self.record(&with_steps("saturate", &proof), &found.term, true).map(|()| found.term)
    }

    pub(super) fn guide(
        &mut self,
        goal: &Goal,
        exploration: &Exploration,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        if let Some(unknown) = goal.sizes.iter().find(|size| context.size_named(size.text()).is_none()) {
            let sizes = self.program.sizes.iter().map(|size| size.label());
            let error = Diagnostic::new(format!("`{}` has no size `{}`", self.program.name, unknown.text()));
            return Err(Stop::Error(error.at(unknown).suggest(unknown.text(), sizes)));
        }
        let has_loops = goal.sketch.has_loops() && term.ty().is_data();
        let term = if has_loops { self.lower(term, context) } else { term.clone() };
        let own = || if has_loops { Vec::new() } else { own_rules(self.rules) };
        let rules = exploration.rules.clone().unwrap_or_else(own);
        let (new, proof) = egraph::guide(&term, &goal.sketch, &rules, exploration.limits, context)
            .map_err(|missed| Stop::Fail(explained(goal, missed)))?;
        match has_loops && rules.is_empty() {
            true => self.lowered = Some(new.clone()),
            false => self.marked = true,
        }
        self.record(&with_steps(&format!("guide({})", goal.span.text()), &proof), &new, has_loops)
            .map(|()| new)
    }

    /// The body of `definition`, if `inner` rewrites that to `term`.
    pub(super) fn undo(
        &mut self,
        plan: &Plan,
        definition: &Program,
        inner: &Plan,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        let source =
            body_over(definition, self.program).map_err(|error| Stop::Error(error.at(&plan.span)))?;
        if self.searches > 0 || self.run(inner, &source, context)? != *term {
            return Err(fails(plan, &format!("this does not rewrite `{}` to the program", definition.name)));
        }
        self.record(&format!("undo({})", definition.name), &source, false).map(|()| source)
    }
}

/// A line of the trace, with the steps that the e-graph found under it.
fn with_steps(strategy: &str, proof: &Proof) -> String {
    let line = |step: &egraph::Step| format!("\n--   {}", step.described());
    [strategy.into()].into_iter().chain(proof.steps.iter().map(line)).collect()
}

fn explained(goal: &Goal, Missed { stop, nearest, met, demands, refusal }: Missed) -> Diagnostic {
    let text = if goal.sketch.has_loops() { render(&outline(&nearest)) } else { nearest.to_string() };
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.len() > MAX_SHOWN_LINES {
        lines.splice(MAX_SHOWN_LINES.., ["..."]);
    }
    let error = Diagnostic::new(format!("`guide` does not reach the sketch `{}`", goal.span.text()))
        .at(&goal.span)
        .label(format!("the search ended because {stop}"))
        .note(format!(
            "the nearest program has the first {met} of the sketch's {demands} parts:\n{}",
            lines.join("\n")
        ));
    refusal.into_iter().fold(error, |error, why| error.note(format!("on the way, {why}")))
}
