//! Running a plan on a term.

mod directive;
mod explore;
mod focus;
mod locations;
mod rule;

use rewrite::outline::{all_items, outline};
use rewrite::schedule::check_marks;
use rewrite::{Context, Refusal, Rewritten, Rule};
use rise::{Diagnostic, Nest, Program, Term};

use crate::Settings;
use crate::elevate::{self, Reason, Stop, Tree, attempt};
use crate::plan::{Combinator, Form, Plan};

/// How many times parts of a strategy may be tried on parts of a term.
const MAX_VISITS: usize = 2_000_000;
/// How many times one `repeat` may go round.
const MAX_ROUNDS: usize = 10_000;
/// One `repeat` may grow its term to this many times its size, plus [`GROWTH_ALLOWANCE`] nodes.
const MAX_GROWTH: u64 = 20;
const GROWTH_ALLOWANCE: u64 = 2000;
/// Likewise for its loops and stages, each of which makes every later directive slower.
const MAX_LOOP_GROWTH: usize = 4;
const LOOP_ALLOWANCE: usize = 16;

type Outcome<T = Term> = elevate::Outcome<T, Diagnostic>;

pub(crate) struct Runner<'a> {
    program: &'a Program,
    settings: &'a Settings,
    /// The user's.
    rules: &'a [Rule],
    pub trace: String,
    /// What `auto` chose, each time that it ran.
    pub chosen: Vec<String>,
    /// Where it gave up.
    pub warnings: Vec<String>,
    /// The latest term that is known to be in loop form.
    lowered: Option<Term>,
    /// How many traversals are under way. In one, a name may be missing without being wrong.
    searches: usize,
    visits: usize,
    /// Why a rule was refused at a place where its left side matched, in the current traversal.
    near_miss: Option<String>,
    /// Whether a rule has given a map a mode.
    marked: bool,
}

impl Tree for Term {
    type Context = Context;

    /// Each loop of a nest is a place of its own, as it was while the nest was a map of maps.
    fn map_children<E>(
        &self,
        context: &Context,
        child: impl FnMut(&Term, &Context) -> Result<Term, E>,
    ) -> Result<Term, E> {
        let Some(nest) = Nest::open(self).filter(|nest| nest.loops.len() > 1) else {
            return context.try_map(self, child);
        };
        let cut = nest.cut(1).close();
        let new = context.try_map(&cut, child)?;
        Ok(if new == cut { self.clone() } else { rejoined(&new).unwrap_or(new) })
    }
}

/// One nest for two that [`Nest::cut`] could have made.
fn rejoined(term: &Term) -> Option<Term> {
    let outer = Nest::open(term)?;
    let inner = Nest::open(&outer.body).filter(|inner| inner.layout.is_identity())?;
    Some(Nest { loops: [outer.loops, inner.loops].concat(), layout: outer.layout, body: inner.body }.close())
}

impl Reason for Diagnostic {
    fn no_child() -> Self {
        Diagnostic::new("no part of the term fits")
    }
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Program, settings: &'a Settings, rules: &'a [Rule]) -> Self {
        Self {
            program,
            settings,
            rules,
            trace: String::new(),
            chosen: Vec::new(),
            warnings: Vec::new(),
            lowered: None,
            searches: 0,
            visits: 0,
            near_miss: None,
            marked: false,
        }
    }

    pub fn run(&mut self, plan: &Plan, term: &Term, context: &Context) -> Outcome {
        self.visits += 1;
        if self.visits > MAX_VISITS {
            return Err(Stop::Error(endless(
                plan,
                &format!("it was still going after {MAX_VISITS} attempts"),
            )));
        }
        match &plan.form {
            Form::Id => Ok(term.clone()),
            Form::Fail => Err(fails(plan, "`fail` always fails")),
            Form::Then(first, second) => {
                let term = self.run(first, term, context)?;
                self.run(second, &term, context)
            }
            Form::Or(first, second) => match self.tentatively(first, term, context)? {
                Some(new) => Ok(new),
                None => self.run(second, term, context),
            },
            Form::IfElse(parts) => {
                let branch = if self.test(&parts[0], term, context)? { 1 } else { 2 };
                self.run(&parts[branch], term, context)
            }
            Form::Combinator(combinator, inner) => {
                let term = self.prepared(inner, term, context, *combinator != Combinator::Try);
                let new = self.combinator(*combinator, plan, inner, &term, context);
                let new = new.map_err(|stop| self.with_order_hint(stop, plan, &term, context))?;
                if *combinator == Combinator::Try { Ok(new) } else { fitted(plan, &term, new) }
            }
            Form::Argument(after, inner) => {
                let term = self.prepared(inner, term, context, true);
                let position = term.as_prim().and_then(|(_, args)| args.len().checked_sub(after + 1));
                let position = position.ok_or_else(|| fails(plan, "the term has no such argument"))?;
                let new = self.child(position, inner, &term, context);
                fitted(plan, &term, new.map_err(|stop| self.with_order_hint(stop, plan, &term, context))?)
            }
            Form::At(inner, location) => {
                let term = self.prepared(plan, term, context, true);
                let new = self.at(plan, inner, location, &term, context);
                fitted(plan, &term, new.map_err(|stop| self.with_order_hint(stop, plan, &term, context))?)
            }
            Form::Predicate(predicate) => {
                let term = self.prepared(plan, term, context, true);
                if predicate.holds(&term, context) {
                    Ok(term)
                } else {
                    Err(fails(plan, "the term does not pass this test"))
                }
            }
            Form::Directive(directive, arguments) => {
                self.directive(plan, directive, arguments, term, context)
            }
            Form::Rule(rule, arguments) => self.rule(plan, rule, arguments, term, context),
            Form::Saturate(exploration, stages) => self.saturate(exploration, *stages, term, context),
            Form::Guide(goals, exploration) => goals
                .iter()
                .try_fold(term.clone(), |term, goal| self.guide(goal, exploration, &term, context)),
            Form::Undo(definition, inner) => self.undo(plan, definition, inner, term, context),
            Form::Lower => Ok(self.lower(term, context)),
            Form::Auto => self.auto(term, context),
        }
    }

    /// Runs a plan as one of several tries: a name may be missing, and the result is not checked yet.
    pub fn run_on_loop_form(&mut self, plan: &Plan, term: &Term, context: &Context) -> Outcome {
        (self.lowered, self.visits) = (Some(term.clone()), 0);
        self.search(plan, term, context)
    }

    fn auto(&mut self, term: &Term, context: &Context) -> Outcome {
        let quiet = Settings { trace: false, ..self.settings.clone() };
        let script =
            crate::auto::schedule(term, self.program, &quiet, self.rules, context, Default::default());
        self.chosen.push(script.text());
        self.warnings.extend_from_slice(script.warnings());
        if self.settings.trace {
            let plan =
                crate::library_plan(&script.text(), self.program, self.settings).map_err(Stop::Error)?;
            return self.run(&plan, term, context);
        }
        self.lowered = Some(script.term().clone());
        self.record("auto", script.term(), true).map(|()| script.term().clone())
    }

    /// The term in loop form.
    pub fn lower(&mut self, term: &Term, context: &Context) -> Term {
        if !self.lowered.as_ref().is_some_and(|known| known.is_same_object(term)) {
            self.lowered = Some(rewrite::to_loop_form(term, context));
        }
        self.lowered.clone().unwrap_or_else(|| term.clone())
    }

    /// Loops are named for the whole program, so it is lowered before a search for where to schedule.
    fn prepared(&mut self, plan: &Plan, term: &Term, context: &Context, searches: bool) -> Term {
        if searches && self.searches == 0 && plan.schedules() {
            self.lower(term, context)
        } else {
            term.clone()
        }
    }

    fn combinator(
        &mut self,
        combinator: Combinator,
        plan: &Plan,
        inner: &Plan,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        let traversal = match combinator {
            Combinator::Try => {
                return Ok(self.tentatively(inner, term, context)?.unwrap_or_else(|| term.clone()));
            }
            Combinator::Not if self.test(inner, term, context)? => {
                return Err(fails(plan, "the strategy inside applies"));
            }
            Combinator::Not => return Ok(term.clone()),
            Combinator::Body if term.ty().is_data() => return Err(fails(plan, "the term is not a function")),
            Combinator::Body => return self.child(0, inner, term, context),
            Combinator::Function => {
                let position =
                    term.as_prim().and_then(|(_, args)| args.iter().position(|arg| !arg.ty().is_data()));
                return self.child(
                    position.ok_or_else(|| fails(plan, "the term applies no function"))?,
                    inner,
                    term,
                    context,
                );
            }
            Combinator::Repeat | Combinator::Normalize => {
                return self.repeat(combinator, plan, inner, term, context);
            }
            Combinator::One => elevate::one,
            Combinator::Some => elevate::some,
            Combinator::All => elevate::all,
            Combinator::TopDown => elevate::top_down,
            Combinator::BottomUp => elevate::bottom_up,
            Combinator::TryAll => elevate::try_all,
        };
        self.near_miss = self.near_miss.take().filter(|_| self.searches > 0);
        match traversal(term, context, &mut |term, context| self.search(inner, term, context)) {
            Err(Stop::Fail(_)) if combinator != Combinator::All => {
                let reason = format!("`{}` applies at none of the places tried", inner.span.text());
                let near_miss = self.near_miss.as_ref().map_or_else(String::new, |why| format!("; {why}"));
                Err(fails(plan, &(reason + &near_miss)))
            }
            outcome => outcome,
        }
    }

    fn repeat(
        &mut self,
        combinator: Combinator,
        plan: &Plan,
        inner: &Plan,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        let (mut rounds, limit) =
            (0, term.size().saturating_mul(MAX_GROWTH).saturating_add(GROWTH_ALLOWANCE));
        let loops = |term: &Term| if inner.schedules() { all_items(&outline(term)).len() } else { 0 };
        let (first_loops, mut landmark) = (loops(term), term.clone());
        let progress = |old: &Term, new: &Term| {
            // Brent's method: a cycle of any length comes back to a landmark that moves ever less often.
            if usize::is_power_of_two(rounds) {
                landmark = old.clone();
            }
            rounds += 1;
            match () {
                () if old == new => Err(endless(plan, "it succeeds without changing the term")),
                () if landmark == *new => Err(endless(plan, "it comes back to an earlier term")),
                () if loops(new) > first_loops * MAX_LOOP_GROWTH + LOOP_ALLOWANCE => {
                    Err(endless(plan, &format!("{first_loops} loops and stages became {}", loops(new))))
                }
                () if new.size() > limit => {
                    Err(endless(plan, &format!("the term grew from {} to {} nodes", term.size(), new.size())))
                }
                () if rounds >= MAX_ROUNDS => {
                    Err(endless(plan, &format!("it was still going after {MAX_ROUNDS} rounds")))
                }
                () => Ok(()),
            }
        };
        let mut step = |term: &Term, context: &Context| match combinator {
            Combinator::Repeat => self.search(inner, term, context),
            _ => elevate::top_down(term, context, &mut |term, context| self.search(inner, term, context)),
        };
        elevate::repeat(term, context, &mut step, progress)
    }

    fn child(&mut self, position: usize, plan: &Plan, term: &Term, context: &Context) -> Outcome {
        let mut positions = 0..;
        context.try_map(term, |child, context| match positions.next() == Some(position) {
            true => self.search(plan, child, context),
            false => Ok(child.clone()),
        })
    }

    /// Runs a plan at one of the places that a traversal tries.
    pub fn search(&mut self, plan: &Plan, term: &Term, context: &Context) -> Outcome {
        self.searches += 1;
        let outcome = self.undoing_failure(plan, term, context);
        self.searches -= 1;
        outcome
    }

    fn tentatively(&mut self, plan: &Plan, term: &Term, context: &Context) -> Outcome<Option<Term>> {
        attempt(self.undoing_failure(plan, term, context))
    }

    /// What a failed plan did on the way leaves no trace.
    fn undoing_failure(&mut self, plan: &Plan, term: &Term, context: &Context) -> Outcome {
        let traced = self.trace.len();
        self.run(plan, term, context).inspect_err(|_| self.trace.truncate(traced))
    }

    /// Whether the plan would succeed.
    fn test(&mut self, plan: &Plan, term: &Term, context: &Context) -> Outcome<bool> {
        let traced = self.trace.len();
        let outcome = attempt(self.run(plan, term, context));
        self.trace.truncate(traced);
        Ok(outcome?.is_some())
    }

    /// Notes a step in the trace and, if it rewrote the whole program, type-checks the result.
    fn record(&mut self, step: &str, term: &Term, with_loops: bool) -> Outcome<()> {
        if self.settings.trace {
            self.trace += &format!("-- {step}\n");
            if with_loops {
                self.trace += &rewrite::outline::render(&outline(term));
            }
        }
        if self.searches > 0 {
            return Ok(());
        }
        crate::checked(&self.program.with_body(term.clone()), self.settings, step)
            .map(drop)
            .map_err(Stop::Error)
    }
}

/// A directive that is applied to a part of a term does not see the loops around that part.
fn fitted(plan: &Plan, old: &Term, new: Term) -> Outcome {
    if plan.schedules()
        && !new.is_same_object(old)
        && let Err(Refusal(reason)) = keeps_marks_valid(old, &new)
    {
        let message = format!("`{}` does not apply: {reason}", plan.span.text());
        return Err(Stop::Fail(Diagnostic::new(message).at(&plan.span)));
    }
    Ok(new)
}

/// A program may nest its own marks, of which the outermost takes effect. That is no step's fault.
fn keeps_marks_valid(old: &Term, new: &Term) -> Rewritten<()> {
    check_marks(new)
        .or_else(|refusal| if check_marks(old).as_ref() == Err(&refusal) { Ok(()) } else { Err(refusal) })
}

fn fails(plan: &Plan, reason: &str) -> Stop<Diagnostic> {
    Stop::Fail(Diagnostic::new("the strategy does not apply").at(&plan.span).label(reason))
}

fn endless(plan: &Plan, reason: &str) -> Diagnostic {
    Diagnostic::new(format!("`{}` does not end", plan.span.text())).at(&plan.span).label(reason)
}
