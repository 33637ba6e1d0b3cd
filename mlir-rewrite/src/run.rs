//! Running a plan on a module.

mod convert;
mod greedy;
mod why;

use std::collections::HashMap;

use melior::Context;
use mlir_exchange::Source;
use rise::Diagnostic;
use strategies::elevate::{self, Located, Stop, attempt};

pub use why::Why;

use crate::conversion::Types;
use crate::effects::Effects;
use crate::ir::{Ir, OpId};
use crate::place::{Focus, Place, Walk, resumption};
use crate::plan::{Form, Location, Part, Plan, Traversal};
use crate::rule::{Refusal, Surroundings};
use crate::stock::Stock;
use crate::{Optimiser, Report};

/// A loop of rewrites may take this many steps, and [`STEPS_PER_OP`] more for each operation of the module.
const STEPS: usize = 10_000;
const STEPS_PER_OP: usize = 20;
/// It may create this many operations for each step that it may take.
const OPS_PER_STEP: usize = 50;

type Outcome<'a, 'c, T = Place<'c>> = elevate::Outcome<T, Why<'a, 'c>>;

pub struct Runner<'a, 'c> {
    context: &'c Context,
    effects: &'a Effects<'c>,
    source: &'a Source,
    optimiser: Optimiser<'a>,
    /// The module after each step that was not taken back, if that is wanted.
    pub trace: Option<Vec<(&'a str, Ir<'c>)>>,
    pub reports: Vec<Report>,
    types: Option<&'a Types<'c>>,
    /// How often each `skip` has passed over a place in the innermost traversal.
    skipped: HashMap<*const Plan<'c>, usize>,
}

/// How far a loop of rewrites may go before it counts as endless.
struct Budget {
    steps: usize,
    ops: usize,
}

impl<'a, 'c> Runner<'a, 'c> {
    pub fn new(
        context: &'c Context,
        effects: &'a Effects<'c>,
        source: &'a Source,
        optimiser: Optimiser<'a>,
    ) -> Self {
        Self {
            context,
            effects,
            source,
            optimiser,
            trace: None,
            reports: Vec::new(),
            types: None,
            skipped: HashMap::new(),
        }
    }

    /// What a failed plan did on the way leaves no trace.
    pub fn run(&mut self, plan: &'a Plan<'c>, place: &Place<'c>) -> Outcome<'a, 'c> {
        let mark = self.mark();
        self.step(plan, place).inspect_err(|_| self.rewind(mark))
    }

    fn step(&mut self, plan: &'a Plan<'c>, place: &Place<'c>) -> Outcome<'a, 'c> {
        let holds =
            |holds: bool, otherwise| if holds { Ok(place.clone()) } else { Err(fails(plan, otherwise)) };
        let op = || place.op().ok_or(fails(plan, "no operation is in focus"));
        let stock = self.stock();
        let new = match &plan.form {
            Form::Id => return Ok(place.clone()),
            Form::Fail => return Err(fails(plan, "`fail` always fails")),
            Form::Then(parts) => {
                return self.run(&parts[0], place).and_then(|place| self.run(&parts[1], &place));
            }
            Form::Or(parts) => {
                return attempt(self.run(&parts[0], place))?.map_or_else(|| self.run(&parts[1], place), Ok);
            }
            Form::IfElse(parts) => {
                let branch = if self.test(&parts[0], place)? { 1 } else { 2 };
                return self.run(&parts[branch], place);
            }
            Form::Try(s) => return Ok(attempt(self.run(s, place))?.unwrap_or_else(|| place.clone())),
            Form::Not(s) => return holds(!self.test(s, place)?, "the strategy inside applies"),
            Form::Repeat(s) => return self.repeat(plan, s, place),
            Form::Traverse(traversal, s) => {
                return self.traverse(plan, *traversal, s, place, Vec::new()).map(|(new, _)| new);
            }
            Form::Part(part, n, s) => {
                let focus = part_of(place, *part, *n).ok_or(fails(plan, "there is no such part"))?;
                return Ok(self.run(s, &place.moved(focus))?.moved(place.focus));
            }
            Form::Skip(count, s) => {
                let new = self.run(s, place)?;
                let skipped = self.skipped.entry(plan).or_default();
                *skipped += 1;
                return if *skipped > *count { Ok(new) } else { Err(fails(plan, "this match is skipped")) };
            }
            Form::At(s, location) => return self.at(plan, s, location, place),
            Form::Isa(names) => {
                return holds(names.has(place.ir.name(op()?)), "the operation has another name");
            }
            Form::Symbol(name) => {
                return holds(place.ir.op(op()?).header.symbol() == Some(name), "this is another symbol");
            }
            Form::HasLegalTypes => {
                return holds(self.types(plan)?.are_legal(&place.ir, op()?), "a type is illegal");
            }
            Form::Greedy(greedy) => return self.greedy(plan, greedy, place.ir.clone(), op()?),
            Form::Convert(conversion) => self.convert(conversion, &place.ir, op()?)?,
            Form::Rule(rule, arguments) => {
                let around = Surroundings { context: self.context, effects: self.effects, types: self.types };
                let op = op()?;
                rule.apply(around, &place.ir, op, arguments).map_err(|refusal| match refusal {
                    Refusal::Elsewhere => fails(plan, "the rule is for another operation"),
                    Refusal::Unmet(part) => {
                        Stop::Fail(Why::Unmet { rule, part, op: place.ir.op(op).header.location() })
                    }
                    Refusal::Wrong(error) => wrong(error),
                })?
            }
            Form::Retype => self.retype(plan, &place.ir, op()?)?,
            Form::Fold => {
                let new = stock.fold(&place.ir, op()?, false).map_err(wrong)?;
                new.ok_or(fails(plan, "there is nothing to fold"))?
            }
            Form::Passes(pipeline) => {
                stock.passes(&place.ir, op()?, pipeline, &plan.span).map_err(Why::told)?
            }
            Form::Rise(strategy) => {
                let (new, reports) =
                    stock.rise(&place.ir, op()?, strategy, self.optimiser).map_err(Why::told)?;
                self.reports.extend(reports);
                new
            }
        };
        self.record(&plan.name, &new.ir);
        Ok(new)
    }

    /// Also gives the last place where `s` applied, as it was, unless a `skip` had a say in that.
    fn traverse(
        &mut self,
        plan: &'a Plan<'c>,
        traversal: Traversal,
        s: &'a Plan<'c>,
        place: &Place<'c>,
        resume: Vec<OpId>,
    ) -> Outcome<'a, 'c, (Place<'c>, Option<Place<'c>>)> {
        let combinator = match traversal {
            Traversal::One => elevate::one,
            Traversal::Some => elevate::some,
            Traversal::All => elevate::all,
            Traversal::TopDown => elevate::top_down,
            Traversal::BottomUp | Traversal::BottomToTop => elevate::bottom_up,
            Traversal::TryAll => elevate::try_all,
        };
        let (outer_skips, mut applied, mut near_miss) = (std::mem::take(&mut self.skipped), None, None);
        let walk = Walk { backwards: traversal == Traversal::BottomToTop, resume };
        let outcome = combinator(place, &walk, &mut |place, _| {
            let outcome = self.run(s, place);
            match &outcome {
                Ok(_) => applied = Some(place.clone()),
                Err(Stop::Fail(why)) if why.is_near() => near_miss = Some(why.clone()),
                Err(_) => {}
            }
            outcome
        });
        let has_skips = !std::mem::replace(&mut self.skipped, outer_skips).is_empty();
        match outcome {
            Err(Stop::Fail(_)) if traversal != Traversal::All => {
                Err(Stop::Fail(Why::Nowhere(plan, near_miss.map(Box::new))))
            }
            outcome => outcome.map(|new| (new, applied.filter(|_| !has_skips))),
        }
    }

    /// A repeated search from the top goes on where it last applied, and starts again only when it finds no more.
    /// So its time grows with the module plus the rewrites, and not with their product.
    fn repeat(&mut self, plan: &'a Plan<'c>, s: &'a Plan<'c>, place: &Place<'c>) -> Outcome<'a, 'c> {
        let (mut budget, mut resume) = (Budget::new(&place.ir), Vec::new());
        let mut step = |place: &Place<'c>, _: &Walk| {
            let Form::Traverse(Traversal::TopDown, inner) = &s.form else { return self.run(s, place) };
            let is_partial = !resume.is_empty();
            let (new, applied) =
                match self.traverse(s, Traversal::TopDown, inner, place, std::mem::take(&mut resume)) {
                    Err(Stop::Fail(_)) if is_partial => {
                        self.traverse(s, Traversal::TopDown, inner, place, Vec::new())
                    }
                    outcome => outcome,
                }?;
            resume = applied.map_or(Vec::new(), |old| resumption(&old, &new.ir, place.owner()));
            Ok(new)
        };
        elevate::repeat(place, &Walk::default(), &mut step, |old, new| {
            if old.ir.is_same_version(&new.ir) && old.focus == new.focus {
                return Err(endless(plan, "it succeeds without changing the module"));
            }
            budget.spend(plan, &new.ir)
        })
    }

    fn at(
        &mut self,
        plan: &'a Plan<'c>,
        s: &'a Plan<'c>,
        location: &'a Location<'c>,
        place: &Place<'c>,
    ) -> Outcome<'a, 'c> {
        let (Location::Nth(count, test) | Location::InsideOut(count, test)) = location;
        let (mut matches, walk, mut search) = (0, Walk::default(), Search { runner: self, test, s });
        let (new, wanted) = match location {
            Location::Nth(..) => (elevate::at_nth(*count, &mut matches, place, &walk, &mut search)?, *count),
            Location::InsideOut(..) => {
                (elevate::inside_out(*count, &mut matches, place, &walk, &mut search)?, 1)
            }
        };
        match matches {
            _ if matches >= wanted => Ok(new),
            0 => Err(fails(plan, "no place matches")),
            _ => Err(fails(plan, "too few places match")),
        }
    }

    /// Whether the plan would succeed.
    fn test(&mut self, plan: &'a Plan<'c>, place: &Place<'c>) -> Outcome<'a, 'c, bool> {
        let mark = self.mark();
        let outcome = attempt(self.run(plan, place));
        self.rewind(mark);
        Ok(outcome?.is_some())
    }

    fn stock(&self) -> Stock<'a, 'c> {
        Stock { context: self.context, source: self.source, effects: self.effects }
    }

    fn types(&self, plan: &Plan) -> Outcome<'a, 'c, &'a Types<'c>> {
        let outside = || Diagnostic::new(format!("`{}` has a meaning only in a conversion", plan.name));
        self.types.ok_or_else(|| wrong(outside().at(&plan.span)))
    }

    fn record(&mut self, step: &'a str, ir: &Ir<'c>) {
        if let Some(trace) = &mut self.trace {
            trace.push((step, ir.clone()));
        }
    }

    fn mark(&self) -> (usize, usize) {
        (self.trace.as_ref().map_or(0, Vec::len), self.reports.len())
    }

    fn rewind(&mut self, (steps, reports): (usize, usize)) {
        self.trace.iter_mut().for_each(|trace| trace.truncate(steps));
        self.reports.truncate(reports);
    }
}

struct Search<'r, 'a, 'c> {
    runner: &'r mut Runner<'a, 'c>,
    test: &'a Plan<'c>,
    s: &'a Plan<'c>,
}

impl<'a, 'c> Located<Place<'c>, Why<'a, 'c>> for Search<'_, 'a, 'c> {
    fn matches(&mut self, place: &Place<'c>, _: &Walk) -> Outcome<'a, 'c, bool> {
        self.runner.test(self.test, place)
    }

    fn apply(&mut self, place: &Place<'c>, _: &Walk) -> Outcome<'a, 'c> {
        self.runner.run(self.s, place)
    }
}

impl Budget {
    fn new(ir: &Ir) -> Self {
        let steps = STEPS + STEPS_PER_OP * ir.ops_ever();
        Self { steps, ops: ir.ops_ever() + OPS_PER_STEP * steps }
    }

    fn spend<'a, 'c>(&mut self, plan: &Plan, ir: &Ir) -> Result<(), Why<'a, 'c>> {
        self.steps = self.steps.checked_sub(1).ok_or_else(|| endless(plan, "it keeps rewriting"))?;
        if ir.ops_ever() > self.ops { Err(endless(plan, "it keeps creating operations")) } else { Ok(()) }
    }
}

fn part_of(place: &Place, part: Part, n: usize) -> Option<Focus> {
    match part {
        Part::Region => {
            place.op().filter(|op| n < place.ir.op(*op).regions.len()).map(|op| Focus::Region(op, n))
        }
        Part::Block => place.blocks().get(n).copied().map(Focus::Block),
        Part::Op => place.children(&Walk::default()).nth(n).map(Focus::Op),
        Part::Operand => place.ir.definer(*place.ir.op(place.op()?).operands.get(n)?).map(Focus::Op),
    }
}

fn fails<'a, 'c>(plan: &'a Plan<'c>, reason: &'static str) -> Stop<Why<'a, 'c>> {
    Stop::Fail(Why::Plain(plan, reason))
}

/// A fault of the strategy, which nothing catches.
fn wrong<'a, 'c>(error: Diagnostic) -> Stop<Why<'a, 'c>> {
    Stop::Error(Why::Told(error))
}

fn endless<'a, 'c>(plan: &Plan, reason: &str) -> Why<'a, 'c> {
    Why::Told(Diagnostic::new(format!("`{}` does not end", plan.name)).at(&plan.span).label(reason))
}
