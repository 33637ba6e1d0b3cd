//! The values that a loop carries and that an `if` chooses, each in a variable of its own.

use melior::ir::{BlockLike, TypeLike, ValueLike};
use rewrite::imperative::Stmt;
use rise::{Op as Arithmetic, Symbol, Term, Var};

use super::Result;
use super::importer::{Importer, Place, cell, zeros};
use super::loops::Bounds;
use super::sharing::{Pairs, Sharing, Sources, is_local, passed_on};
use super::value::{Value, View};
use crate::ir::{self, Op, Operation, Ssa, yielded};

pub(super) type Step<'b, 'm> =
    &'b mut dyn FnMut(&mut Importer<'m>, Vec<Value>, Vec<Value>) -> Result<Vec<Value>>;

/// What a loop takes from one step to the next.
struct Carried {
    first: Vec<Value>,
    /// The position and the variable of each value, but for the memrefs that every step passes on as they are.
    cells: Vec<(usize, Var)>,
    memrefs: Vec<Memref>,
    /// What may share memory with the memrefs in the first step, and after any step.
    at_first: Pairs,
    later: Pairs,
    /// The positions of the first values that get back what the loop writes to their copies.
    returned: Vec<usize>,
}

/// A memref that a step may replace by another.
struct Memref {
    at: usize,
    cell: Var,
    /// The position of the first value whose memory it is now, or -1.
    origin: Var,
}

impl<'m> Importer<'m> {
    /// The results of loops in which `step` makes the next values from the counters and the current ones.
    pub fn fold(
        &mut self,
        op: Op<'m>,
        bounds: &[Bounds],
        init: &[Value],
        step: Step<'_, 'm>,
    ) -> Result<Vec<Value>> {
        let body = op.body(0).expect("a loop has a body");
        // The body of a parallel loop is not given the values.
        let is_kept = |at: usize| {
            bounds.len() + at < body.argument_count()
                && yielded(op, 0)[at] == ir::argument(body, bounds.len() + at)
        };
        let mut carried = self.carry(op, init, &op.outputs(), is_kept)?;
        self.repeat(bounds, &mut |importer, counters| {
            importer.advance(op, &mut carried, |importer, now| step(importer, counters, now))
        })?;
        let runs = |bounds: &Bounds| {
            let ends = bounds.lower.as_index().zip(bounds.upper.as_index());
            ends.is_some_and(|(lower, upper)| self.place.facts.proves_lt(lower, upper))
        };
        self.release(op, carried, bounds.iter().all(runs))
    }

    /// The test of an `scf.while` can have effects, so it runs before the loop and at the end of each step.
    pub fn while_loop(&mut self, op: Op<'m>, init: &[Value]) -> Result<Vec<Value>> {
        let (first, forwarded) = (self.region(op, 0, init.to_vec())?, yielded(op, 0));
        let [before, after] = [0, 1].map(|region| op.body(region).expect("a loop has a body"));
        let is_kept = |at: usize| {
            let comes_round = |(own, back): (usize, &Ssa<'m>)| {
                forwarded[at] == ir::argument(before, own) && *back == ir::argument(after, at - 1)
            };
            !ir::is_inside(forwarded[at], op) || yielded(op, 1).iter().enumerate().any(comes_round)
        };
        let mut carried = self.carry(op, &first, &forwarded, is_kept)?;
        let step = |importer: &mut Self, mut now: Vec<Value>| {
            let next = importer.region(op, 1, now.split_off(1))?;
            importer.region(op, 0, next)
        };
        let body = self.nested(Place { is_conditional: true, ..self.place.clone() }, |importer| {
            importer.repeated(|importer| importer.advance(op, &mut carried, step))
        })?;
        self.block.push(Stmt::While { condition: carried.cells[0].1.term(), body });
        Ok(self.release(op, carried, false)?.split_off(1))
    }

    /// `like` has the types of the values. `is_kept` is asked only of memrefs.
    fn carry(
        &mut self,
        op: Op<'m>,
        first: &[Value],
        like: &[Ssa<'m>],
        is_kept: impl Fn(usize) -> bool,
    ) -> Result<Carried> {
        let (mut cells, mut memrefs) = (Vec::new(), Vec::new());
        for (at, value) in first.iter().enumerate() {
            let is_memref = like[at].r#type().is_mem_ref();
            if !is_memref || !is_kept(at) {
                let cell = self.declare("acc", self.whole(op, value)?);
                cells.push((at, cell.clone()));
                if is_memref {
                    memrefs.push(Memref { at, cell, origin: self.declare("origin", position(at)) });
                }
            }
        }
        let at_first = passed_on(&self.sources(&memrefs, first), &Pairs::new(), |_| false);
        Ok(Carried {
            first: first.to_vec(),
            cells,
            memrefs,
            at_first,
            later: Pairs::new(),
            returned: Vec::new(),
        })
    }

    fn advance(
        &mut self,
        op: Op<'m>,
        carried: &mut Carried,
        step: impl FnOnce(&mut Self, Vec<Value>) -> Result<Vec<Value>>,
    ) -> Result<()> {
        let (start, now) = (self.block.len(), self.current(carried));
        let next = step(self, now)?;
        if !carried.memrefs.is_empty() {
            self.follow_memory(op, carried, start, &next)?;
        }
        let each = carried.cells.iter().map(|(at, cell)| (cell.clone(), next[*at].clone()));
        let (cells, values): (Vec<Var>, Vec<Value>) = each.unzip();
        self.replace(op, &cells, &values)?;
        self.sharing.stale.retain(|stale, _| !cells.iter().any(|cell| cell.symbol == *stale));
        Ok(())
    }

    /// Sees to it that what the step from `start` on writes to a carried memref reaches the memory that it stands for.
    fn follow_memory(
        &mut self,
        op: Op<'m>,
        carried: &mut Carried,
        start: usize,
        next: &[Value],
    ) -> Result<()> {
        let (block, sources) = (&self.block[start..], self.sources(&carried.memrefs, next));
        let mut all = carried.at_first.clone();
        loop {
            carried.later = passed_on(&sources, &all, |cell| is_local(cell, block));
            if carried.later.is_subset(&all) {
                break;
            }
            all.extend(carried.later.iter().cloned());
        }
        let is_carried = |cell: &Symbol| sources.iter().any(|(own, _)| own == cell);
        let is_written = |cell: &Symbol| {
            self.sharing.stale.contains_key(cell) || block.iter().any(|stmt| stmt.stores_to(cell))
        };
        let is_used = |cell: &Symbol| {
            is_carried(cell)
                || block.iter().any(|stmt| stmt.mentions(cell))
                || sources.iter().any(|(_, own)| own.contains(cell))
        };
        let behind: Vec<_> =
            all.iter().filter(|(cell, _)| is_written(cell)).map(|(_, other)| other).collect();
        if behind.iter().copied().any(is_used) {
            return Err(self.shared(op));
        }

        let predecessor = |memref: &Memref| {
            let new = next[memref.at].view();
            carried.memrefs.iter().find(|old| old.cell == new.cell && new.is_whole())
        };
        let is_traced = carried.memrefs.iter().zip(&sources).all(|(memref, (cell, own))| {
            !self.sharing.stale.contains_key(cell)
                && (predecessor(memref).is_some() || own.iter().all(|cell| is_local(cell, block)))
        });
        if !is_traced || behind.is_empty() {
            return behind.into_iter().try_for_each(|cell| self.note_missed_write(op, cell.clone()));
        }
        let is_behind = |at: &usize| behind.contains(&&carried.first[*at].view().cell.symbol);
        carried.returned = carried.memrefs.iter().map(|memref| memref.at).filter(is_behind).collect();
        let mut origins = Vec::new();
        for memref in &carried.memrefs {
            if !carried.memrefs.iter().filter_map(predecessor).any(|old| old.at == memref.at) {
                self.write_back(op, carried, memref)?;
            }
            let origin = predecessor(memref).map_or(Term::literal(-1i64), |old| old.origin.term());
            origins.push(Stmt::assign(&memref.origin, self.bind(origin).term()));
        }
        self.block.extend(origins);
        Ok(())
    }

    /// The results of the loop.
    fn release(&mut self, op: Op<'m>, carried: Carried, has_run: bool) -> Result<Vec<Value>> {
        carried.memrefs.iter().try_for_each(|memref| self.write_back(op, &carried, memref))?;
        let results = self.current(&carried);
        self.sharing.pairs.extend(carried.at_first.into_iter().filter(|_| !has_run).chain(carried.later));
        Ok(results)
    }

    /// Copies the memref to the first value whose memory it is, if there is one.
    fn write_back(&mut self, op: Op<'m>, carried: &Carried, memref: &Memref) -> Result<()> {
        for &at in &carried.returned {
            let home = carried.first[at].view();
            if at == memref.at
                || carried.later.contains(&(memref.cell.symbol.clone(), home.cell.symbol.clone()))
            {
                let then = self.nested(Place { is_conditional: true, ..self.place.clone() }, |importer| {
                    importer.copy(op, &View::of(&memref.cell), home)
                })?;
                let condition = Term::op(Arithmetic::Eq, [memref.origin.term(), position(at)]);
                self.block.push(Stmt::If { condition, then, otherwise: Vec::new() });
            }
        }
        Ok(())
    }

    fn current(&mut self, carried: &Carried) -> Vec<Value> {
        let mut values = carried.first.clone();
        carried.cells.iter().for_each(|(at, cell)| values[*at] = self.held(cell, &carried.first[*at]));
        values
    }

    fn sources(&self, memrefs: &[Memref], values: &[Value]) -> Sources {
        let source = |memref: &Memref| self.sharing.with_partners(&values[memref.at].view().cell.symbol);
        memrefs.iter().map(|memref| (memref.cell.symbol.clone(), source(memref))).collect()
    }

    /// The results of `then` where the condition holds, and else those of `otherwise`.
    pub fn choose(
        &mut self,
        op: Op<'m>,
        condition: &Term,
        branch: &mut dyn FnMut(&mut Self, bool) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let guard = condition.as_guard().map(|guard| self.place.facts.undecided(&guard));
        match (&guard, condition.as_literal()) {
            (_, Some(known)) => return branch(self, known.is_true()),
            (Some(open), _) if open.as_ref().is_none_or(Vec::is_empty) => {
                return branch(self, open.is_some());
            }
            _ => {}
        }
        let (guard, mut results, mut blocks) = (guard.flatten(), Vec::<(Var, Value)>::new(), Vec::new());
        let (before, mut after) = (self.sharing.clone(), Sharing::default());
        for holds in [true, false] {
            let facts = guard
                .as_ref()
                .map_or(self.place.facts.clone(), |guard| self.place.facts.with_guard(guard, holds));
            let place = Place { facts, is_conditional: true, ..self.place.clone() };
            blocks.push(self.nested(place, |importer| {
                let values = branch(importer, holds)?;
                for value in values.iter().filter(|_| holds) {
                    results.push((cell("t", importer.whole(op, value)?.ty().clone()), value.clone()));
                }
                let cells: Vec<Var> = results.iter().map(|(cell, _)| cell.clone()).collect();
                let source = |(cell, value): (&Var, &Value)| {
                    Some((cell.symbol.clone(), importer.sharing.with_partners(&value.as_view()?.cell.symbol)))
                };
                let sources: Sources = cells.iter().zip(&values).filter_map(source).collect();
                after
                    .pairs
                    .extend(passed_on(&sources, &Pairs::new(), |cell| is_local(cell, &importer.block)));
                importer.replace(op, &cells, &values)
            })?);
            after.merge(std::mem::replace(&mut self.sharing, before.clone()));
        }
        self.sharing = after;
        for (cell, _) in &results {
            self.block.push(Stmt::Declare(cell.clone(), zeros(&cell.ty.shape(), View::of(cell).element())));
        }
        let (otherwise, then) = (blocks.remove(1), blocks.remove(0));
        let condition = guard.map_or(condition.clone(), |guard| Term::guard(&guard));
        self.block.push(Stmt::If { condition, then, otherwise });
        Ok(results.iter().map(|(cell, like)| self.held(cell, like)).collect())
    }

    /// A variable for each value.
    pub fn hold(&mut self, op: Op<'m>, values: &[Value]) -> Result<Vec<Var>> {
        values.iter().map(|value| self.whole(op, value).map(|term| self.declare("acc", term))).collect()
    }

    /// What a variable holds now, as a value of the same kind as `like`.
    pub fn held(&mut self, cell: &Var, like: &Value) -> Value {
        if like.as_view().is_none() {
            return self.bind(cell.term());
        }
        self.copies.insert(cell.symbol.clone());
        Value::Array(View::of(cell))
    }

    /// Gives the variables these values, all at once.
    pub fn replace(&mut self, op: Op<'m>, cells: &[Var], values: &[Value]) -> Result<()> {
        let mut stores = Vec::new();
        for (cell, value) in cells.iter().zip(values) {
            let (new, shape) = (self.whole(op, value)?, cell.ty.shape());
            self.require_same_shape(op, &new.ty().shape(), &shape)?;
            if self.place.is_conditional && !new.ty().equals(&cell.ty, &self.place.facts) {
                return Err(self.error(op, format!("`{}` gives arrays whose shapes may differ", op.kind())));
            }
            let is_aside = value.as_view().is_some() && cells.len() > 1;
            stores.push(Stmt::assign(cell, if is_aside { self.declare("t", new).term() } else { new }));
        }
        self.block.extend(stores);
        Ok(())
    }
}

fn position(at: usize) -> Term {
    Term::literal(at as i64)
}
