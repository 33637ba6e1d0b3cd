//! Loops that carry a value from one iteration to the next: folds and `while`.

use rise::{Facts, Fold, Mode, Nat, Nest, Prim, Term, Type, Var};

use super::{Continuation, Translator};
use crate::copies::COPY;
use crate::storage::{self, Carry};
use crate::{Comm, Error, Exp, Place, Result};

/// One iteration, translated before it is known where the old and the new value will live.
struct Step {
    old: Var,
    new: Var,
    /// Unless this holds, the new value is the old one, and `body` does not run.
    guard: Vec<Nat>,
    body: Comm,
}

impl Translator {
    pub(super) fn fold_into(&mut self, fold: &Fold, out: &Place) -> Result<Comm> {
        match fold.keeps_all {
            true => self.fold(fold, None, Some(out), Box::new(|_, _| Ok(Comm::SKIP))),
            false => self.fold(fold, self.home(out), None, Box::new(|t, result| t.move_to(out, &result))),
        }
    }

    /// The accumulator lives in `home` if it can. Each new one is also copied to `history`.
    pub(super) fn fold(
        &mut self,
        fold: &Fold,
        home: Option<&Place>,
        history: Option<&Place>,
        k: Continuation<Exp>,
    ) -> Result<Comm> {
        let over = &fold.over;
        if !over.schedule.mode.is_in_order() {
            return Err(Error(format!(
                "the steps of fold `{}` depend on each other: it can only run in order",
                over.name()
            )));
        }
        let own = Var::fresh(fold.acc.label(), fold.acc.ty.clone());
        let both = Var::fresh(fold.acc.label(), Type::array(2, fold.acc.ty.clone()));
        let single = home.cloned().unwrap_or_else(|| Place::of(&own));
        let mut swaps = false;
        let mut body = |t: &mut Self| {
            let (step, carry) = t.step(&fold.acc, &fold.step, &Facts::default().with_var(&over.var))?;
            swaps = carry == Carry::Swap;
            let (body, latest) = if swaps {
                let [old, new] = [0, 1].map(|ahead| Place::of(&both).at((over.index() + ahead) % 2));
                (t.swap(step, &old, &new)?, new)
            } else {
                (t.overwrite(step, carry, &single)?, single.clone())
            };
            Ok(match history {
                Some(all) => {
                    let kept =
                        t.copy(&all.at(over.index()), &Exp::Read(latest), COPY, result_mode(&fold.step));
                    Comm::Seq(vec![body, kept?])
                }
                None => body,
            })
        };
        let repeat =
            self.in_loop(over, &mut body, |body, _| Comm::For { over: over.clone(), body: body.into() })?;
        let (first, last) = match swaps {
            true => (Place::of(&both).at(0), Place::of(&both).at(over.extent() % 2)),
            false => (single.clone(), single),
        };
        let start = self.first_value(&fold.init, &fold.step, &first)?;
        let whole = Comm::Seq(vec![start, repeat, k(self, Exp::Read(last))?]);
        Ok(if home.is_some() && !swaps { whole } else { Comm::declare(&first.root, whole) })
    }

    pub(super) fn while_into(&mut self, test: &Term, step: &Term, start: &Term, out: &Place) -> Result<Comm> {
        let (Some((tested, test)), Some((state, step))) = (test.open(), step.open()) else {
            return Err(Error("the functions of `while` are not written out, as the loop form needs".into()));
        };
        let (own, again) = (Var::fresh(state.label(), state.ty.clone()), Var::fresh("again", Type::BOOL));
        let home = self.home(out);
        let place = home.cloned().unwrap_or_else(|| Place::of(&own));
        let first = self.first_value(start, &step, &place)?;

        self.windows.enter_opaque();
        let head = self.bind(
            &tested,
            Exp::Read(place.clone()),
            Box::new(|t| t.acceptor(&test, &Place::of(&again))),
        )?;
        let (step, carry) = self.step(&state, &step, &Facts::default())?;
        self.windows.leave();
        let body = self.overwrite(step, carry, &place)?;

        let repeat = Comm::While { head: head.into(), condition: Exp::var(&again), body: body.into() };
        let whole =
            Comm::Seq(vec![first, Comm::declare(&again, repeat), self.move_to(out, &Exp::Read(place))?]);
        Ok(if home.is_some() { whole } else { Comm::declare(&own, whole) })
    }

    /// `out`, if an accumulator may live there: it must hold arrays and give back all that is written.
    pub(super) fn home<'p>(&self, out: &'p Place) -> Option<&'p Place> {
        let whole = self.slots.resolve(out);
        (out.ty().holds_array() && !whole.is_cropped() && !whole.is_streaming()).then_some(out)
    }

    fn move_to(&mut self, out: &Place, value: &Exp) -> Result<Comm> {
        if matches!(value, Exp::Read(place) if place == out) {
            Ok(Comm::SKIP)
        } else {
            self.assign(out, value)
        }
    }

    /// Replaces what is in `place`, which `step` calls `old`, by the value of `step`.
    pub(super) fn in_place(&mut self, old: &Var, step: &Term, place: &Place) -> Result<Comm> {
        let (step, carry) = self.step(old, step, &Facts::default())?;
        self.overwrite(step, carry, place)
    }

    fn first_value(&mut self, value: &Term, step: &Term, out: &Place) -> Result<Comm> {
        match step.contains(&|prim| *prim == Prim::Update) {
            true => self.start(value, out),
            false => self.acceptor(value, out),
        }
    }

    fn step(&mut self, acc: &Var, mut step: &Term, facts: &Facts) -> Result<(Step, Carry)> {
        let (old, new) = (Var::fresh("old", acc.ty.clone()), Var::fresh("new", acc.ty.clone()));
        let mut guard = Vec::new();
        while let Some((Prim::If, [condition, then, otherwise])) = step.as_prim()
            && otherwise.as_var() == Some(&acc.symbol)
            && let Some(more) = condition.as_guard().filter(|_| !condition.mentions(&acc.symbol))
        {
            guard.extend(more);
            step = then;
        }
        let (mut body, facts) = (self.guarded_step(acc, step, &old, &new)?, facts.with_guard(&guard, true));
        storage::merge_copies(&mut body, &new, &self.staged, &facts);
        let carry = storage::choose(&body, &old, &new, &facts);
        if carry == Carry::InPlace {
            storage::merge_versions(&mut body, &old, &new, &self.staged, &facts);
        }
        Ok((Step { old, new, guard, body }, carry))
    }

    /// Guards stay outermost, where they can become the loop's bounds.
    fn guarded_step(&mut self, acc: &Var, step: &Term, old: &Var, new: &Var) -> Result<Comm> {
        if step.as_var() == Some(&acc.symbol) {
            return self.assign(&Place::of(new), &Exp::var(old));
        }
        if let Some((Prim::If, [condition, then, otherwise])) = step.as_prim()
            && let Some(guard) = condition.as_guard().filter(|_| !condition.mentions(&acc.symbol))
        {
            let (then, otherwise) =
                (self.guarded_step(acc, then, old, new)?, self.guarded_step(acc, otherwise, old, new)?);
            return Ok(Comm::branch(Exp::Guard(guard), then, otherwise));
        }
        // A binder may occur only once in a procedure, and the branches above share `acc`.
        let own = Var::fresh(acc.label(), acc.ty.clone());
        let step = step.substitute(acc, &own.term());
        self.bind(&own, Exp::var(old), Box::new(|t| t.acceptor(&step, &Place::of(new))))
    }

    /// The step as a command that leaves the new value where it found the old one.
    fn overwrite(&mut self, step: Step, carry: Carry, place: &Place) -> Result<Comm> {
        let guard = step.guard.clone();
        if carry == Carry::InPlace {
            return Ok(Comm::guarded(guard, step.between(place, place)));
        }
        let aside = step.new.clone();
        let copy_back = self.assign(place, &Exp::var(&aside))?;
        let both = Comm::Seq(vec![step.between(place, &Place::of(&aside)), copy_back]);
        Ok(Comm::guarded(guard, Comm::declare(&aside, both)))
    }

    fn swap(&mut self, step: Step, old: &Place, new: &Place) -> Result<Comm> {
        if step.guard.is_empty() {
            return Ok(step.between(old, new));
        }
        let (guard, unchanged) = (Exp::Guard(step.guard.clone()), self.assign(new, &Exp::Read(old.clone()))?);
        Ok(Comm::branch(guard, step.between(old, new), unchanged))
    }
}

/// A value that is computed as one vector is copied as one.
fn result_mode(term: &Term) -> Mode {
    if let Some((_, _, body)) = term.as_let() {
        return result_mode(&body);
    }
    match (term.as_prim(), Nest::open(term)) {
        (Some((Prim::If, [_, then, _])), _) => result_mode(then),
        (_, Some(Nest { loops, layout, .. })) if layout.is_identity() && !loops.is_empty() => {
            Some(loops[0].schedule.mode).filter(|mode| *mode == Mode::Vector).unwrap_or_default()
        }
        _ => Mode::Sequential,
    }
}

impl Step {
    fn between(mut self, old: &Place, new: &Place) -> Comm {
        self.body.redirect(&self.old, old);
        self.body.redirect(&self.new, new);
        self.body
    }
}
