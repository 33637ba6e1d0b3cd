//! Applying one rule at the root of a term, and saying why it does not apply.

use rewrite::{Context, Refusal, Rule};
use rise::{Diagnostic, FloatMode, Prim, Term};

use super::{Outcome, Runner, keeps_marks_valid};
use crate::elevate::{Reason, Stop, top_down};
use crate::plan::{Combinator, Form, Location, Plan};

const RULES_FIRST: &str = "the program is in loop form by now: put rules before directives";
const NAMES_LOWER: &str =
    "names belong to the loop form: put rules before directives, at a place such as `outermost(isMap)`";

impl Runner<'_> {
    pub(super) fn rule(
        &mut self,
        plan: &Plan,
        rule: &Rule,
        arguments: &[i64],
        term: &Term,
        context: &Context,
    ) -> Outcome {
        let numbers: Vec<String> = arguments.iter().map(i64::to_string).collect();
        let call = match numbers.is_empty() {
            true => rule.name().into(),
            false => format!("{}({})", rule.name(), numbers.join(", ")),
        };
        let refusal =
            |reason: &str| Diagnostic::new(format!("`{call}` does not apply: {reason}")).at(&plan.span);
        Err(Stop::Fail(match rule.apply(term, arguments, context) {
            Ok(Some(new)) => {
                self.marked |= matches!(new.as_prim(), Some((Prim::Map(Some(_)), _)));
                return self.record(&call, &new, false).map(|()| new);
            }
            Err(Refusal(reason)) => {
                self.near_miss.get_or_insert_with(|| format!("where `{call}` matches, {reason}"));
                refusal(&reason)
            }
            Ok(None) if self.searches > 0 => refusal("the term has another form"),
            Ok(None) => {
                let mut relaxed = context.clone();
                relaxed.floats = FloatMode::Relaxed;
                let error = refusal("the term has another form");
                if matches!(rule.apply(term, arguments, &relaxed), Ok(Some(_))) {
                    refusal("it would change the rounding of floats, which strict floats forbid")
                } else if self.comes_too_late(plan, term, context) {
                    error.help(RULES_FIRST)
                } else {
                    error.help(format!("a rule applies at the root: `topDown({call})` looks for a place"))
                }
            }
        }))
    }

    /// Says so, if a search failed because its rule only matches the program as it was written.
    pub(super) fn with_order_hint(
        &self,
        stop: Stop<Diagnostic>,
        plan: &Plan,
        term: &Term,
        context: &Context,
    ) -> Stop<Diagnostic> {
        match stop {
            Stop::Fail(error) if self.searches == 0 && self.comes_too_late(plan, term, context) => {
                Stop::Fail(error.help(match plan.form {
                    Form::At(_, Location::Named(_)) => NAMES_LOWER,
                    _ => RULES_FIRST,
                }))
            }
            _ => stop,
        }
    }

    /// Whether lowering took away every match of a rule that the plan begins with.
    fn comes_too_late(&self, plan: &Plan, term: &Term, context: &Context) -> bool {
        let late = |plan: &Plan| self.comes_too_late(plan, term, context);
        match &plan.form {
            _ if self.lowered.is_none() => false,
            Form::Rule(rule, arguments) => {
                let mut at_root = |term: &Term, context: &Context| match rule.apply(term, arguments, context)
                {
                    Ok(None) => Err(Stop::Fail(Diagnostic::no_child())),
                    _ => Ok(term.clone()),
                };
                let mut matches = |term: &Term| top_down(term, context, &mut at_root).is_ok();
                matches(&self.program.body) && !matches(term)
            }
            Form::Combinator(Combinator::Not, _) => false,
            Form::Combinator(_, inner) | Form::Argument(_, inner) | Form::At(inner, _) => late(inner),
            Form::Then(a, b) | Form::Or(a, b) => late(a) || late(b),
            _ => false,
        }
    }

    /// A rule cannot see the loops around its term, so how its marks nest is checked on the `lowered` program.
    pub fn check_marks_of_rules(
        &self,
        plan: &Plan,
        lowered: &Term,
        context: &Context,
    ) -> Result<(), Diagnostic> {
        if !self.marked {
            return Ok(());
        }
        keeps_marks_valid(&rewrite::to_loop_form(&self.program.body, context), lowered)
            .map_err(|Refusal(why)| Diagnostic::new(why).at(&plan.span))
    }
}
