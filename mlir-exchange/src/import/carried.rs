//! The values that a loop carries and that an `if` chooses, each in a variable of its own.
//!
//! A memref among them is carried by value. That is refused wherever the sharing of its memory could show.

use melior::ir::{TypeLike, ValueLike};
use rewrite::imperative::{Stmt, written};
use rise::{Op as Arithmetic, Term, Var};

use super::Result;
use super::importer::{Importer, Place, cell, zeros};
use super::ir::{self, Op, Operation};
use super::loops::Bounds;
use super::value::{Value, View};

const SHARED: &str = "a loop or an `if` has passed it on, so that two memrefs may share it";

pub(super) type Step<'b, 'm> =
    &'b mut dyn FnMut(&mut Importer<'m>, Vec<Value>, Vec<Value>) -> Result<Vec<Value>>;

impl<'m> Importer<'m> {
    /// The results of loops in which `step` makes the next values from the counters and the current ones.
    pub fn fold(
        &mut self,
        op: Op<'m>,
        bounds: &[Bounds],
        init: &[Value],
        step: Step<'_, 'm>,
    ) -> Result<Vec<Value>> {
        let is_memref = |at: usize| op.outputs()[at].r#type().is_mem_ref();
        // Which of the loop's own arguments it yields in each place.
        let body = op.body(0).expect("a loop has a body");
        let yielded = ir::operations(body).last().map_or(Vec::new(), Operation::inputs);
        let source = |at: usize| {
            (0..init.len()).find(|own| yielded.get(at) == Some(&ir::argument(body, bounds.len() + own)))
        };
        let moving: Vec<usize> =
            (0..init.len()).filter(|at| !is_memref(*at) || source(*at) != Some(*at)).collect();
        let memrefs: Vec<usize> = moving.iter().copied().filter(|at| is_memref(*at)).collect();
        let swaps = |at: usize| source(at).is_some_and(|other| source(other) == Some(at));

        let cells = self.hold(op, &moving.iter().map(|at| init[*at].clone()).collect::<Vec<_>>())?;
        let is_odd = self.declare("isOdd", Term::literal(false));
        let current = |importer: &mut Self| {
            let mut values = init.to_vec();
            moving.iter().zip(&cells).for_each(|(at, cell)| values[*at] = importer.held(cell, &init[*at]));
            values
        };
        let own_cell = |at: usize| &cells[moving.iter().position(|own| *own == at).expect("it moves")];
        self.repeat(bounds, &mut |importer, counters| {
            let now = current(importer);
            let next = step(importer, counters, now)?;
            let (changed, block) = (written(&importer.block), &importer.block);
            for &at in &memrefs {
                let (first, new) = (&init[at].view().cell, &next[at].view().cell);
                let is_fresh = block.iter().any(|stmt| matches!(stmt, Stmt::Declare(var, _) if var == new));
                let is_own = match swaps(at) {
                    true => !block.iter().any(|stmt| stmt.mentions(&first.symbol)),
                    false => is_fresh && !changed.contains(first) && !changed.contains(own_cell(at)),
                };
                if !is_own || memrefs.iter().any(|other| *other != at && swaps(at) && init[*other].view().cell == *first) {
                    let message = format!("`{}` carries a memref that may share its memory with another", op.kind());
                    return Err(importer.error(op, message).note("a loop may keep a memref, swap two, or yield a new one in place of one that it only reads"));
                }
            }
            if memrefs.iter().any(|at| swaps(*at)) {
                importer.block.push(Stmt::assign(&is_odd, Term::op(Arithmetic::Not, [is_odd.term()])));
            }
            importer.replace(op, &cells, &moving.iter().map(|at| next[*at].clone()).collect::<Vec<_>>())
        })?;

        let runs = |bounds: &Bounds| {
            let ends = bounds.lower.as_index().zip(bounds.upper.as_index());
            ends.is_some_and(|(lower, upper)| self.place.facts.proves_lt(lower, upper))
        };
        let always_runs = bounds.iter().all(runs);
        for &at in &memrefs {
            if let Some(other) = source(at).filter(|_| swaps(at)) {
                let last = Term::if_else(is_odd.term(), own_cell(other).term(), own_cell(at).term());
                let last = View::of(&self.declare("t", last));
                self.copy(op, &last, init[at].view())?;
            }
        }
        for &at in memrefs.iter().filter(|at| swaps(**at) || !always_runs) {
            self.frozen
                .extend([own_cell(at), &init[at].view().cell].map(|cell| (cell.symbol.clone(), SHARED)));
        }
        Ok(current(self))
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
        for holds in [true, false] {
            let facts = guard
                .as_ref()
                .map_or(self.place.facts.clone(), |guard| self.place.facts.with_guard(guard, holds));
            blocks.push(self.nested(
                Place { facts, is_conditional: true, ..self.place.clone() },
                |importer| {
                    let values = branch(importer, holds)?;
                    for value in &values {
                        if holds {
                            results.push((cell("t", importer.whole(op, value)?.ty().clone()), value.clone()));
                        }
                        importer
                            .frozen
                            .extend(value.as_view().map(|view| (view.cell.symbol.clone(), SHARED)));
                    }
                    importer.replace(
                        op,
                        &results.iter().map(|(cell, _)| cell.clone()).collect::<Vec<_>>(),
                        &values,
                    )
                },
            )?);
        }
        for (cell, _) in &results {
            self.frozen.insert(cell.symbol.clone(), SHARED);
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
        if like.as_view().is_some() { Value::Array(View::of(cell)) } else { self.bind(cell.term()) }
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
