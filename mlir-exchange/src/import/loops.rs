//! Counted loops. A loop of RISE runs from zero to an extent that only the sizes decide, so other bounds are guards.

use rewrite::imperative::{For, Stmt};
use rise::{
    Atom, Facts, Grouping, Loop, Nat, NatOp, Op, Prim, ScalarType, Schedule, Symbol, Term, Type, Var,
};

use super::Result;
use super::importer::{Importer, Place, clamp, loop_hint};
use super::sizes::Range;
use super::value::{Value, cast};

/// From `lower` up to `upper`, which is left out.
#[derive(Clone)]
pub(super) struct Bounds {
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
    pub name: Option<String>,
}

type Body<'b, 'm, T> = &'b mut dyn FnMut(&mut Importer<'m>, T) -> Result<()>;

impl Bounds {
    pub fn up_to(extent: &Nat) -> Self {
        Self { lower: Value::index(0), upper: Value::index(extent), step: Value::index(1), name: None }
    }
}

impl<'m> Importer<'m> {
    /// A loop for each of the bounds, around what `body` adds for the values of their counters.
    pub fn repeat(&mut self, bounds: &[Bounds], body: Body<'_, 'm, Vec<Value>>) -> Result<()> {
        let Some((outer, inner)) = bounds.split_first() else {
            return self.repeated(|importer| body(importer, Vec::new()));
        };
        self.single(outer, &mut |importer, counter| {
            importer
                .repeat(inner, &mut |importer, rest| body(importer, [vec![counter.clone()], rest].concat()))
        })
    }

    /// [`Self::repeat`] over the elements of an array.
    pub fn each_element(&mut self, shape: &[Nat], body: Body<'_, 'm, Vec<Value>>) -> Result<()> {
        self.repeat(&shape.iter().map(Bounds::up_to).collect::<Vec<_>>(), body)
    }

    fn single(&mut self, bounds: &Bounds, body: Body<'_, 'm, Value>) -> Result<()> {
        let hint = bounds.name.as_ref().map_or(loop_hint(self.place.ranges.len()), |name| format!("_{name}"));
        let ty = bounds.lower.ty();
        if let [Some(lower), Some(upper), Some(step)] =
            [&bounds.lower, &bounds.upper, &bounds.step].map(Value::as_index)
            && self.place.facts.proves_lt(&0.into(), step)
        {
            let trips = self.place.facts.simplify(&(upper - lower).div_ceil(step));
            match trips.as_constant() {
                Some(..=0) => return Ok(()),
                Some(1) => return body(self, bounds.lower.clone()),
                _ => {}
            }
            if let Some(most) = self.extreme(&trips, NatOp::Max) {
                // A triangle counts in the array's own indices, and a tile from its own start.
                let end = self.extreme(upper, NatOp::Max).filter(|end| {
                    let is_tile = most
                        .as_constant()
                        .is_some_and(|most| end.as_constant().is_none_or(|end| 2 * most <= end));
                    step.is(1)
                        && !is_tile
                        && !self.is_invariant(&trips)
                        && !self.is_invariant(lower)
                        && self.place.facts.proves_nonnegative(lower)
                });
                let extent =
                    self.requirements.facts().simplify(&end.as_ref().unwrap_or(&most).greatest(&0.into()));
                let over = Loop::new(&hint, extent);
                let (counter, first, last) = match end {
                    Some(_) => (over.index(), lower.clone(), upper - 1),
                    None => (lower + over.index() * step, 0.into(), trips - 1),
                };
                let facts = self.place.facts.with_var(&over.var);
                let mut guard = between(&counter, lower, upper);
                guard.retain(|_| !self.is_invariant(&last) || !self.is_invariant(&first));
                let guard = facts.undecided(&guard).unwrap_or(guard);
                let range = Range { index: over.var.symbol.clone(), first, last: Some(last) };
                let place = self.within(facts.with_guard(&guard, true), [range]);
                let inner = self.nested(place, |importer| body(importer, Value::Index(counter, ty)))?;
                self.push_loop(over, &guard, inner);
                return Ok(());
            }
        }
        if bounds.step.as_index().is_some_and(|step| step.is(1))
            && self.bounded_by_arrays(bounds, &hint, ty, body)?
        {
            return Ok(());
        }
        self.as_while(bounds, body)
    }

    /// A loop whose bounds come from data still stays within the arrays that it indexes, if the program is valid.
    fn bounded_by_arrays(
        &mut self,
        bounds: &Bounds,
        hint: &str,
        ty: ScalarType,
        body: Body<'_, 'm, Value>,
    ) -> Result<bool> {
        if bounds.lower.as_index().is_some_and(|lower| !self.place.facts.proves_nonnegative(lower)) {
            return Ok(false);
        }
        let ends = [&bounds.lower, &bounds.upper].map(|end| (end, Symbol::fresh("_bound")));
        let [lower, upper] =
            ends.each_ref().map(|(end, symbol)| end.as_index().cloned().unwrap_or(Nat::var(symbol)));
        let index = Symbol::fresh(hint);
        let guard = between(&Nat::var(&index), &lower, &upper);
        let guard = self.place.facts.undecided(&guard).unwrap_or(guard);
        let unknown = [&ends[0].1, &ends[1].1, &index].map(|index| Range {
            index: index.clone(),
            first: 0.into(),
            last: None,
        });
        let place =
            Place { is_conditional: true, ..self.within(self.place.facts.with_guard(&guard, true), unknown) };
        let inner = self.nested(place, |importer| body(importer, Value::Index(Nat::var(&index), ty)))?;
        let Some(reach) = reach(&inner, &index, bounds.lower.as_index().is_none()) else { return Ok(false) };
        let extent = self.requirements.facts().simplify(&reach.greatest(&0.into()));
        for (end, symbol) in ends.into_iter().filter(|(end, _)| end.as_index().is_none()) {
            let value = clamp(cast(end.term(), ScalarType::I64), &(&extent + 1));
            self.block.push(Stmt::Declare(Var { symbol, ty: value.ty().clone() }, value));
        }
        self.push_loop(
            Loop { var: Var { symbol: index, ty: Type::Idx(extent) }, schedule: Schedule::default() },
            &guard,
            inner,
        );
        Ok(true)
    }

    fn as_while(&mut self, bounds: &Bounds, body: Body<'_, 'm, Value>) -> Result<()> {
        let (counter, upper, step) =
            (self.declare("counter", bounds.lower.term()), bounds.upper.term(), bounds.step.term());
        let body = self.nested(Place { is_conditional: true, ..self.place.clone() }, |importer| {
            let now = importer.bind(counter.term());
            body(importer, now)?;
            importer.block.push(Stmt::assign(&counter, Term::op(Op::Add, [counter.term(), step])));
            Ok(())
        })?;
        self.block.push(Stmt::While { condition: Term::op(Op::Lt, [counter.term(), upper]), body });
        Ok(())
    }

    fn within(&self, facts: Facts, more: impl IntoIterator<Item = Range>) -> Place {
        let ranges = self.place.ranges.iter().cloned().chain(more).collect();
        Place { facts, ranges, is_conditional: self.place.is_conditional }
    }

    fn push_loop(&mut self, over: Loop, guard: &[Nat], body: Vec<Stmt>) {
        self.block.push(Stmt::For(For { over, grouping: Grouping::Free, body: Stmt::guarded(guard, body) }));
    }
}

/// The guard for `lower <= counter < upper`, with a test for each operand of a `max` or a `min`.
fn between(counter: &Nat, lower: &Nat, upper: &Nat) -> Vec<Nat> {
    fn operands(value: &Nat, of: NatOp) -> Vec<Nat> {
        let (rest, constant) = (value - value.constant_part() as i64, value.constant_part() as i64);
        match rest.as_atom() {
            Some(Atom::Binary(op, a, b)) if *op == of => {
                [operands(&(a + constant), of), operands(&(b + constant), of)].concat()
            }
            _ => vec![value.clone()],
        }
    }
    let above = operands(lower, NatOp::Max).into_iter().map(|lower| counter - lower);
    above.chain(operands(upper, NatOp::Min).into_iter().map(|upper| upper - 1 - counter)).collect()
}

/// A value of `index` from which on the block does nothing, or leaves an array. With `may_be_negative`, it must do
/// likewise below zero.
fn reach(block: &[Stmt], index: &Symbol, may_be_negative: bool) -> Option<Nat> {
    let limit = |array: &Type, position: &[Nat]| {
        position.iter().zip(array.shape()).find_map(|(at, length)| {
            let offset = at.linear_in(index).filter(|(step, _)| step.is(1))?.1;
            match offset.as_constant() {
                Some(constant) => (constant <= 0 || !may_be_negative).then(|| length - constant),
                None => (!may_be_negative && Facts::default().proves_nonnegative(&offset)).then_some(length),
            }
        })
    };
    let direct = block.iter().rev().find_map(|stmt| match stmt {
        Stmt::Store { target, position, .. } => limit(&target.ty, position),
        Stmt::Declare(_, value) => {
            let (mut array, mut position) = (value, Vec::new());
            while let Some((Prim::Index, [inner, at])) = array.as_prim() {
                position.insert(0, at.as_nat()?.clone());
                array = inner;
            }
            limit(array.ty(), &position)
        }
        _ => None,
    });
    let outside = rewrite::imperative::written(block);
    let mut effects = block.iter().filter(|stmt| outside.iter().any(|var| stmt.stores_to(&var.symbol)));
    direct.or_else(|| {
        effects.try_fold(Nat::from(0), |most, stmt| {
            let mut inner = stmt.blocks().into_iter().filter(|inner| !inner.is_empty()).peekable();
            inner.peek()?;
            inner.try_fold(most, |most, inner| Some(most.greatest(&reach(inner, index, may_be_negative)?)))
        })
    })
}
