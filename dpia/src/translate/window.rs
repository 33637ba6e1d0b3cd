//! Sliding windows: buffers that keep the rows which one window shares with the next.
//!
//! The buffer is declared outside as many sequential loops as leave the rows unchanged. It remembers
//! where the last window began, so the first iteration fills it and later ones add what is new.

use std::collections::HashMap;

use rise::{Facts, Loop, Mode, Nat, Nest, Node, Op, Prim, Reuse, Scalar, Symbol, Term, Type, Var};

use super::{Continuation, Translator};
use crate::{Comm, Exp, Place, Result, View};

/// So far below any index that no row of a window there can be kept.
const NOWHERE: i64 = -(1 << 62);

#[derive(Default)]
pub(super) struct Windows {
    /// The enclosing loops, outermost first.
    loops: Vec<State>,
    /// The windows in scope, by their buffer and by each variable that names one.
    known: HashMap<Symbol, Known>,
}

/// What windows keep across the iterations of one loop.
#[derive(Default)]
pub(super) struct State {
    /// `None` for a loop that no buffer may be moved out of.
    index: Option<Symbol>,
    facts: Facts,
    carried: bool,
    /// Each buffer with the variable that says where its window began.
    buffers: Vec<(Var, Var)>,
}

#[derive(Clone)]
struct Known {
    first: Nat,
    slots: Nat,
    /// The most recently bound variable that its rows depend on.
    newest: Option<Symbol>,
}

impl Translator {
    pub(super) fn window(
        &mut self,
        slots: &Nat,
        reuse: Reuse,
        first: &Nat,
        rows: &Term,
        k: Continuation<Exp>,
    ) -> Result<Comm> {
        let Some((extent, row_type)) = rows.ty().as_array() else { unreachable!("the rows are an array") };
        let buffer = Var::fresh("window", Type::array(slots, row_type.clone()));
        let last = Var::fresh("first", Type::I64);
        let mode = if reuse == Reuse::Rotate && slots.as_constant().is_some() {
            Mode::Unrolled
        } else {
            Mode::Sequential
        };
        let over = Loop::new("row", slots).in_mode(mode);
        let row = first + over.index();
        let Some(computed) = row_at(rows, &row) else {
            let copy = |t: &mut Self, all: Exp| {
                let fill = t.nest(std::slice::from_ref(&over), &Place::of(&buffer), &|t, slot| {
                    t.assign(slot, &all.at(row.clone()))
                })?;
                Ok(Comm::declare(&buffer, Comm::Seq(vec![fill, k(t, Exp::var(&buffer))?])))
            };
            return self.continuation(rows, Box::new(copy));
        };

        let newest = self.windows.newest_dependency(rows, first, slots);
        let hoisted = self.windows.hoist(&buffer, &last, newest.as_ref());
        self.windows
            .known
            .insert(buffer.symbol.clone(), Known { first: first.clone(), slots: slots.clone(), newest });

        let previous = |ahead: &Nat| Exp::Op(Op::Add, vec![Exp::var(&last), Exp::Nat(ahead - first)]);
        let zero = Exp::Literal(0.into());
        let (window, kept, count, shift) = match reuse {
            Reuse::Circular => {
                let window =
                    Place::of(&buffer).through(View::Ring { first: first.clone(), slots: slots.clone() });
                let forwards = Exp::Op(Op::Le, vec![previous(&0.into()), zero.clone()]);
                (window, Exp::choice(forwards, previous(slots), zero), slots + 1, Comm::SKIP)
            }
            Reuse::Rotate => {
                let by_one = Exp::Op(Op::Eq, vec![previous(&1.into()), zero.clone()]);
                let down = Loop::new("row", (slots - 1).greatest(&0.into())).in_mode(mode);
                let [to, from] = [0, 1].map(|ahead| Place::of(&buffer).at(down.index() + ahead));
                let shift = Comm::For { body: self.assign(&to, &Exp::Read(from))?.into(), over: down };
                let kept = Exp::choice(by_one.clone(), Exp::Nat(slots - 1), zero);
                (Place::of(&buffer), kept, slots.clone(), Comm::branch(by_one, shift, Comm::SKIP))
            }
        };
        let kept_rows = Var::fresh("kept", Type::Idx(count.clone()));
        let slot = window.at(over.index());
        let mut fill_row = |t: &mut Self| {
            let exists = Exp::Guard(vec![row.clone(), extent - 1 - &row]);
            let fill = Comm::branch(exists, t.acceptor(&computed, &slot)?, clear(&slot));
            Ok(Comm::guarded(vec![over.index() - kept_rows.nat()], fill))
        };
        let fill = self
            .in_loop(&over, &mut fill_row, |body, _| Comm::For { over: over.clone(), body: body.into() })?;
        let fill = Comm::Seq(vec![shift, fill, Comm::Assign(Place::of(&last), Exp::Nat(first.clone()))]);
        let fill = Comm::Let { var: kept_rows, value: Exp::ClampIdx(count, kept.into()), body: fill.into() };
        let whole = Comm::Seq(vec![fill, k(self, Exp::Read(window))?]);
        Ok(if hoisted {
            whole
        } else {
            State { buffers: vec![(buffer, last)], ..State::default() }.declare_around(whole)
        })
    }
}

impl Windows {
    pub fn enter(&mut self, over: &Loop, in_order: bool) {
        let index = in_order.then(|| over.var.symbol.clone());
        self.loops.push(State { index, facts: self.facts().with_var(&over.var), ..State::default() });
    }

    pub fn enter_opaque(&mut self) {
        self.loops.push(State { facts: self.facts(), ..State::default() });
    }

    pub fn leave(&mut self) -> State {
        self.loops.pop().unwrap_or_default()
    }

    /// Notes that `var` names a window, if `value` is a whole one.
    pub fn name(&mut self, var: &Var, value: &Exp) {
        if let Exp::Read(Place { root, views }) = value
            && matches!(views.as_slice(), [] | [View::Ring { .. }])
            && let Some(known) = self.known.get(&root.symbol).cloned()
        {
            self.known.insert(var.symbol.clone(), known);
        }
    }

    fn facts(&self) -> Facts {
        self.loops.last().map(|state| state.facts.clone()).unwrap_or_default()
    }

    /// Declares the buffer outside the loops entered after `newest` was bound, if there are any.
    /// Binders are opened from the outside in, so a later symbol is bound further in.
    fn hoist(&mut self, buffer: &Var, last: &Var, newest: Option<&Symbol>) -> bool {
        let crossed = self.loops.iter_mut().rev().take_while(|state| state.index.as_ref() > newest);
        let outermost = crossed.fold(None, |_, state| {
            state.carried = true;
            Some(state)
        });
        outermost.map(|state| state.buffers.push((buffer.clone(), last.clone()))).is_some()
    }

    fn newest_dependency(&self, rows: &Term, first: &Nat, slots: &Nat) -> Option<Symbol> {
        let inside = Symbol::fresh("_");
        let (row, body) = rows.as_prim()?.1.first()?.open()?;
        let facts =
            self.facts().with_var(&row).assume(&(row.nat() - first)).assume(&(first + slots - 1 - row.nat()));
        let mut found = Vec::new();
        self.dependencies(&body, &facts, &mut found);
        found.into_iter().filter(|symbol| *symbol < inside).max()
    }

    /// A read inside another window depends on which row that is, and not on where the window is.
    fn dependencies(&self, term: &Term, facts: &Facts, found: &mut Vec<Symbol>) {
        if let Some((Prim::Index, [array, position])) = term.as_prim()
            && let (Some(other), Some(position)) =
                (array.as_var().and_then(|name| self.known.get(name)), position.as_nat())
            && facts.proves_in_range(position, &other.slots)
        {
            return found.extend((position + &other.first).vars().into_iter().chain(other.newest.clone()));
        }
        match term.node() {
            Node::Var(symbol) => found.push(symbol.clone()),
            Node::Nat(value) => found.extend(value.vars()),
            _ => term.visit_with_facts(facts, |child, facts| self.dependencies(child, facts, found)),
        }
    }
}

impl State {
    pub fn is_carried(&self) -> bool {
        self.carried
    }

    pub fn declare_around(&self, body: Comm) -> Comm {
        self.buffers.iter().fold(body, |body, (buffer, last)| {
            let start = Comm::Assign(Place::of(last), Exp::Literal(NOWHERE.into()));
            Comm::declare(buffer, Comm::declare(last, Comm::Seq(vec![start, body])))
        })
    }
}

/// Row `index` of a nest whose first loop makes one row per iteration.
fn row_at(rows: &Term, index: &Nat) -> Option<Term> {
    let mut nest = Nest::open(rows).filter(|nest| !nest.loops.is_empty())?;
    nest.layout = nest.layout.of_rows()?;
    let over = nest.loops.remove(0);
    Some(nest.close().substitute_indices(&[(over.var.symbol, index.clone())]))
}

/// Zeros, so that a row outside the array is never read uninitialised.
fn clear(place: &Place) -> Comm {
    match place.ty() {
        Type::Array(n, _) | Type::Vec(n, _) => {
            let over = Loop::new("clear", n);
            Comm::For { body: clear(&place.at(over.index())).into(), over }
        }
        Type::Fragment(..) => Comm::SKIP,
        Type::Tuple(..) => Comm::Seq((0..2).map(|which| clear(&place.field(which))).collect()),
        Type::Idx(n) => Comm::Assign(place.clone(), Exp::ClampIdx(n, Exp::Nat(0.into()).into())),
        ty => Comm::Assign(place.clone(), Exp::Literal(Scalar::zero(ty.leaves()[0].element))),
    }
}
