//! `S @ LOCATION`. Unlike a traversal, it fails if `S` fails at the place that was asked for.

use rewrite::Context;
use rise::{Diagnostic, Fold, Nest, Term};

use super::{Outcome, Runner, fails};
use crate::elevate::{Located, at_nth, inside_out};
use crate::plan::{Location, NameKind, Plan};

impl Runner<'_> {
    pub(super) fn at(
        &mut self,
        plan: &Plan,
        s: &Plan,
        location: &Location,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        let mut matches = 0;
        let (new, wanted) = match location {
            Location::Named(name) => {
                let refusal = |reason: &str| Diagnostic::new(reason).at(&plan.span);
                self.check_name(
                    name,
                    &[NameKind::Loop, NameKind::Stage],
                    &rewrite::outline::outline(term),
                    &refusal,
                )?;
                return self.at_name(name, s, term, context);
            }
            Location::Path(path) => {
                let new = rewrite::egraph::at_path(term, path, context, |part, context| {
                    self.search(s, part, context)
                });
                return new.unwrap_or_else(|| Err(fails(plan, "the term has no such part")));
            }
            Location::Nth(n, test) => {
                (at_nth(*n, &mut matches, term, context, &mut Search { runner: self, test, s })?, *n)
            }
            Location::Innermost(test) => {
                (inside_out(1, &mut matches, term, context, &mut Search { runner: self, test, s })?, 1)
            }
            Location::Every(test) => (
                inside_out(usize::MAX, &mut matches, term, context, &mut Search { runner: self, test, s })?,
                1,
            ),
        };
        match matches {
            _ if matches >= wanted => Ok(new),
            0 => Err(fails(plan, "no place matches")),
            _ => Err(fails(plan, &format!("the last match is number {matches}"))),
        }
    }

    /// At what a stage computes, or at a loop with all that is inside it.
    fn at_name(&mut self, name: &str, s: &Plan, term: &Term, context: &Context) -> Outcome {
        if !term.binds(name) {
            return Ok(term.clone());
        }
        if let Some((var, value, body)) = term.as_let().filter(|(var, ..)| var.label() == name) {
            return Ok(Term::let_in(&var, self.search(s, value, context)?, body));
        }
        if let Some(nest) = Nest::open(term)
            && let Some(depth) = nest.loops.iter().position(|over| over.name() == name)
        {
            if depth == 0 {
                return self.search(s, term, context);
            }
            let nest = nest.cut(depth);
            let body = self.search(s, &nest.body, &context.with(context.facts.with_loops(&nest.loops)))?;
            return Ok(Nest { body, ..nest }.close());
        }
        match Fold::open(term) {
            Some(fold) if fold.over.name() == name => self.search(s, term, context),
            _ => context.try_map(term, |child, context| self.at_name(name, s, child, context)),
        }
    }
}

struct Search<'r, 'a> {
    runner: &'r mut Runner<'a>,
    test: &'r Plan,
    s: &'r Plan,
}

impl Located<Term, Diagnostic> for Search<'_, '_> {
    fn matches(&mut self, term: &Term, context: &Context) -> Outcome<bool> {
        self.runner.searches += 1;
        let outcome = self.runner.test(self.test, term, context);
        self.runner.searches -= 1;
        outcome
    }

    fn apply(&mut self, term: &Term, context: &Context) -> Outcome {
        self.runner.search(self.s, term, context)
    }
}
