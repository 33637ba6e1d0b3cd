//! Applying one rule at the root of a term, and saying why it does not apply.

use rewrite::{Context, Refusal, Rule};
use rise::{Diagnostic, Prim, Term};

use super::{Outcome, Runner, keeps_marks_valid};
use crate::elevate::Stop;
use crate::plan::Plan;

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
            Ok(None) if self.lowered.as_ref().is_some_and(|lowered| lowered.is_same_object(term)) => {
                refusal("the term has another form")
                    .help("the program is in loop form by now: put rules before directives")
            }
            Ok(None) => refusal("the term has another form")
                .help(format!("a rule applies at the root: `topDown({call})` looks for a place")),
        }))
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
