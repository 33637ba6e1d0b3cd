//! The loops that `linalg` cannot express, in `scf`.

use rise::{Facts, Fold, Loop, Nat, Prim, Term, Type};

use super::nests::Reduction;
use super::{Exported, Exporter, Value, operands};
use crate::text::list;

impl Exporter {
    pub(super) fn fold(&mut self, term: &Term, fold: &Fold) -> Exported<Vec<Value>> {
        if let Some(reduction) = Reduction::of(term, self.floats).filter(|_| self.generic.is_none()) {
            let total = self.reduce(&[], &reduction)?;
            return Ok(vec![self.read(&total)]);
        }
        let (over, mut start) = (&fold.over, self.term(&fold.init)?);
        if fold.keeps_all {
            let (count, both) = (start.len(), Type::tuple(fold.acc.ty.clone(), term.ty().clone()));
            start.extend(self.anything(term.ty()));
            let last = self.counted(over, &[], &start, &both, |this, carried| {
                this.values.insert(fold.acc.symbol.clone(), carried[..count].to_vec());
                let next = this.term(&fold.step)?;
                let next = this.conformed(&next, &fold.acc.ty);
                let all = this.insert(&next, &carried[count..], &[over.index()]);
                Ok([next, all].concat())
            })?;
            return Ok(last[count..].to_vec());
        }
        let (range, step) = range_of(fold);
        self.counted(over, &range, &start, &fold.acc.ty, |this, carried| {
            this.values.insert(fold.acc.symbol.clone(), carried);
            this.term(&step)
        })
    }

    /// An array of rows that are computed one after the other.
    pub(super) fn rows(&mut self, over: &Loop, inner: &[Loop], body: &Term) -> Exported<Vec<Value>> {
        let shape: Vec<Nat> = [over].into_iter().chain(inner).map(|each| each.extent().clone()).collect();
        let ty = Type::arrays(&shape, body.ty().clone());
        let start = self.anything(&ty);
        self.counted(over, &[], &start, &ty, |this, carried| {
            let row = this.tabulate(inner, body)?;
            Ok(this.insert(&row, &carried, &[over.index()]))
        })
    }

    /// An `scf.for` over those indices for which nothing in `range` is negative.
    fn counted(
        &mut self,
        over: &Loop,
        range: &[Nat],
        start: &[Value],
        ty: &Type,
        step: impl FnOnce(&mut Self, Vec<Value>) -> Exported<Vec<Value>>,
    ) -> Exported<Vec<Value>> {
        let (mut first, mut end) = (Nat::from(0), over.extent().clone());
        for (factor, rest) in range.iter().filter_map(|value| value.linear_in(&over.var.symbol)) {
            if factor.is(1) { first = first.greatest(&-&rest) } else { end = end.least(&(rest + 1)) }
        }
        let [first, end, one] = [first, end, 1.into()].map(|bound| self.nat(&self.facts.simplify(&bound)));
        let (start, carried, index) = (self.conformed(start, ty), self.arguments(ty), self.code.fresh());
        let pairs = list(carried.iter().zip(&start), |(own, start)| format!("{} = {}", own.name, start.name));
        self.indices.insert(over.var.symbol.clone(), index.clone());
        let facts = range.iter().fold(self.facts.with_var(&over.var), |facts, value| facts.assume(value));
        let (body, _) = self.region(facts, |this| {
            let next = step(this, carried)?;
            Ok(this.finish_with("scf.yield", &next, ty))
        })?;
        Ok(self.operation(ty, |types| {
            format!(
                "scf.for {index} = {first} to {end} step {one} iter_args({pairs}) -> ({types}) {{\n{body}}}"
            )
        }))
    }

    pub(super) fn repeat(&mut self, test: &Term, step: &Term, start: &Term) -> Exported<Vec<Value>> {
        let (ty, first) = (start.ty(), self.term(start)?);
        let (first, before, after) = (self.conformed(&first, ty), self.arguments(ty), self.arguments(ty));
        let opened = |this: &mut Self, function: &Term, state: &[Value]| -> (Facts, Term) {
            let Some((var, body)) = function.open() else { return (this.facts.clone(), function.clone()) };
            this.values.insert(var.symbol.clone(), state.to_vec());
            (this.facts.with_var(&var), body)
        };
        let (facts, test) = opened(self, test, &before);
        let (head, ()) = self.region(facts, |this| {
            let goes_on = this.scalar(&test)?;
            this.code.line(format!("scf.condition({}) {}", goes_on.name, operands(&before)));
            Ok(())
        })?;
        let (facts, step) = opened(self, step, &after);
        let (body, _) = self.region(facts, |this| {
            let next = this.term(&step)?;
            Ok(this.finish_with("scf.yield", &next, ty))
        })?;
        let pairs = list(before.iter().zip(&first), |(own, first)| format!("{} = {}", own.name, first.name));
        let after = list(&after, Value::declaration);
        Ok(self.operation(ty, |types| {
            format!(
                "scf.while ({pairs}) : ({types}) -> ({types}) {{\n{head}}} do {{\n^bb0({after}):\n{body}}}"
            )
        }))
    }
}

/// The part of the guard around a fold's step that can bound its loop, and the step without that.
fn range_of(fold: &Fold) -> (Vec<Nat>, Term) {
    let Some((Prim::If, [condition, step, idle])) = fold.step.as_prim() else {
        return (Vec::new(), fold.step.clone());
    };
    let Some(guard) = condition.as_guard().filter(|_| *idle == fold.acc.term()) else {
        return (Vec::new(), fold.step.clone());
    };
    let (range, rest): (Vec<Nat>, Vec<Nat>) = guard.into_iter().partition(|value| {
        let is_unit =
            value.linear_in(&fold.over.var.symbol).is_some_and(|(factor, _)| factor.is(1) || factor.is(-1));
        is_unit && !value.mentions(&fold.acc.symbol)
    });
    (
        range,
        if rest.is_empty() {
            step.clone()
        } else {
            Term::if_else(Term::guard(&rest), step.clone(), idle.clone())
        },
    )
}
