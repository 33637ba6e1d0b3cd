//! Loops: unrolling, and guards on the index turned into bounds.
//!
//! `for i { if lo <= i < hi then a else b }` becomes three loops. That one step serves peeled tails,
//! cropped tiles, borders and triangles. Where the bounds differ between the lanes of a vector, the loop
//! covers them all, or each lane counts for itself.

use rise::{Atom, Level, Loop, Mode, Nat, NatOp, ScalarType, Symbol};

use super::{Flattener, Lane, MAX_COMMANDS, Scope};
use crate::flat::{Buffer, Expr, Stmt, Storage};
use crate::{Comm, Error, Exp, Result};

/// The longest loop that can be unrolled or run as one vector.
const MAX_EXPANDED: i64 = 1024;
/// Each store that is held back takes a register.
const MAX_HELD_STORES: usize = 8;

/// Part of a loop's range, with what is known inside it.
#[derive(Clone)]
struct Range {
    start: Nat,
    end: Nat,
    /// Not negative, in terms of the loop's own variable.
    known: Vec<Nat>,
}

impl Flattener {
    pub(super) fn repeat(
        &mut self,
        over: &Loop,
        body: &Comm,
        independent: bool,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        let whole = Range {
            start: 0.into(),
            end: over.extent().clone(),
            known: vec![over.extent() - 1 - over.index()],
        };
        // Lanes and threads are taken by the outermost loop that asks for them.
        match over.schedule.mode {
            Mode::Vector if scope.lane.is_none() => {
                let (index, count) = (Symbol::fresh(over.name()), literal_extent(over, "vector")?);
                if count == 0 {
                    return Ok(Vec::new());
                }
                self.varying.insert(index.clone());
                let scope = Scope { lane: Some(Lane { index: index.clone(), count }), ..scope.clone() };
                self.expanding(over, count, |this| {
                    this.range_loop(over, index, Mode::Vector, &whole, body, &scope)
                })
            }
            Mode::Vector | Mode::Unrolled => {
                let count = literal_extent(over, "unrolled")?;
                let copies: Vec<_> = self.expanding(over, count, |this| {
                    (0..count).map(|index| this.iteration(over, index.into(), &whole, body, scope)).collect()
                })?;
                Ok(if independent && scope.lane.is_some() {
                    with_stores_last(copies)
                } else {
                    copies.concat()
                })
            }
            Mode::Parallel | Mode::Gpu(Level::Grid | Level::Workgroup)
                if scope.lane.is_none() && !scope.in_parallel =>
            {
                self.narrowed(over, Mode::Parallel, whole, body, scope)
            }
            Mode::Parallel | Mode::Gpu(_) | Mode::Npu(_) | Mode::Sequential => {
                self.narrowed(over, Mode::Sequential, whole, body, scope)
            }
        }
    }

    /// Emits an unrolled or vector loop, unless it and those around it multiply their body beyond the limit.
    fn expanding<T>(
        &mut self,
        over: &Loop,
        count: i64,
        emit: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expanded.push(count);
        let copies: i64 = self.expanded.iter().product();
        if copies > MAX_COMMANDS as i64 {
            return Err(Error(format!(
                "`{}` and the unrolled or vector loops around it have {copies} iterations together, and the limit \
                 is {MAX_COMMANDS}",
                over.name()
            )));
        }
        let emitted = emit(self);
        self.expanded.pop();
        emitted
    }

    fn narrowed(
        &mut self,
        over: &Loop,
        mode: Mode,
        range: Range,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        if body.is_skip() || scope.facts.proves_le(&range.end, &range.start) {
            return Ok(Vec::new());
        }
        // Threads share one loop, so it is not cut into parts that each have work.
        if let Comm::If { condition: Exp::Guard(guard), then, otherwise } = body
            && (mode == Mode::Sequential || otherwise.is_skip())
            && let Some((inside, rest)) = self.bounded(over, &range, guard, false, scope)
        {
            let outside = |start: &Nat, end: &Nat| {
                let mut known = range.known.clone();
                known.extend(if let [only] = guard.as_slice() { Some(-only - 1) } else { None });
                Range { start: start.clone(), end: end.clone(), known }
            };
            let (before, after) = (outside(&range.start, &inside.start), outside(&inside.end, &range.end));
            let before = self.narrowed(over, mode, before, otherwise, scope)?;
            let inside = match rest.is_empty() {
                true => self.narrowed(over, mode, inside, then, scope)?,
                false => self.narrowed(
                    over,
                    mode,
                    inside,
                    &Comm::If {
                        condition: Exp::Guard(rest),
                        then: then.clone(),
                        otherwise: otherwise.clone(),
                    },
                    scope,
                )?,
            };
            return Ok([before, inside, self.narrowed(over, mode, after, otherwise, scope)?].concat());
        }
        if let Comm::If { condition: Exp::Guard(guard), then, otherwise } = body
            && otherwise.is_skip()
            && let Some(lane) = &scope.lane
            && let Some((own, rest)) = self.bounded(over, &range, guard, true, scope)
        {
            return match [(&own.start, false), (&own.end, true)].map(|(at, up)| self.extreme(at, lane, up)) {
                [Some(start), Some(end)] => {
                    // The bounds were simplified for the lanes that are on, and another may exceed the range.
                    let (start, end) = (start.greatest(&range.start), end.least(&range.end));
                    self.range_loop(
                        over,
                        Symbol::fresh(over.name()),
                        mode,
                        &Range { start, end, ..range },
                        body,
                        scope,
                    )
                }
                _ => self.lane_loop(over, &own, &Comm::guarded(rest, (**then).clone()), lane, scope),
            };
        }
        if scope.facts.proves_eq(&(&range.start + 1), &range.end) && mode == Mode::Sequential {
            return self.iteration(over, range.start.clone(), &range, body, scope);
        }
        let scope = Scope { in_parallel: scope.in_parallel || mode == Mode::Parallel, ..scope.clone() };
        self.range_loop(over, Symbol::fresh(over.name()), mode, &range, body, &scope)
    }

    /// The part of `range` in which the guard's linear conditions hold, and its other conditions. Only
    /// with `per_lane` may that part differ between lanes.
    fn bounded(
        &mut self,
        over: &Loop,
        range: &Range,
        guard: &[Nat],
        per_lane: bool,
        scope: &Scope,
    ) -> Option<(Range, Vec<Nat>)> {
        self.indices.remove(&over.var.symbol);
        let (mut inside, mut rest) = (range.clone(), Vec::new());
        for condition in guard {
            let linear = condition
                .linear_in(&over.var.symbol)
                .map(|(slope, offset)| (slope.as_constant(), self.index(&offset, scope)));
            match linear.filter(|(_, offset)| per_lane || !self.varies(offset)) {
                Some((Some(slope @ 1..), offset)) => {
                    inside.start = inside.start.greatest(&(-&offset).div_ceil(&slope.into()))
                }
                Some((Some(slope), offset)) if slope < 0 => {
                    inside.end = inside.end.least(&(offset / -slope + 1))
                }
                _ => {
                    rest.push(condition.clone());
                    continue;
                }
            }
            inside.known.push(condition.clone());
        }
        inside.start = scope.facts.simplify(&inside.start.least(&range.end).greatest(&range.start));
        inside.end = scope.facts.simplify(&inside.end.greatest(&inside.start));
        (rest.len() < guard.len()).then_some((inside, rest))
    }

    /// The least or the `greatest` value over the lanes, if the lane's index alone makes it vary.
    fn extreme(&self, value: &Nat, lane: &Lane, greatest: bool) -> Option<Nat> {
        let [first, last] = [0, lane.count - 1].map(|at| value.with(&lane.index, &at.into()));
        let is_alone = value.vars().iter().all(|name| *name == lane.index || !self.varying.contains(name));
        let is_known = is_alone && is_monotonic(value, &lane.index);
        is_known.then(|| if greatest { first.greatest(&last) } else { first.least(&last) })
    }

    /// A loop in which each lane counts through a range of its own, until the longest has ended.
    fn lane_loop(
        &mut self,
        over: &Loop,
        range: &Range,
        body: &Comm,
        lane: &Lane,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        let (index, element) = (Symbol::fresh(over.name()), ScalarType::I64);
        let (buffer, offset) = (self.buffers.len(), Nat::var(&lane.index));
        self.buffers.push(Buffer {
            name: over.name().into(),
            element,
            length: lane.count.into(),
            storage: Storage::Stack,
        });
        self.varying.insert(index.clone());
        let set = |value: Nat| Stmt::Store {
            buffer,
            offset: offset.clone(),
            value: Expr::Index(value),
            streaming: false,
        };
        let mut body = self.iteration(over, Nat::var(&index), range, body, scope)?;
        body.push(set(Nat::var(&index) + 1));
        let condition = Expr::NotNegative(&range.end - 1 - Nat::var(&index));
        let head =
            vec![Stmt::Let { name: index, value: Expr::Load { buffer, offset: offset.clone(), element } }];
        let body = vec![set(range.start.clone()), Stmt::While { head, condition, body }];
        Ok(vec![Stmt::Local { buffer, per_lane: true, body }])
    }

    fn range_loop(
        &mut self,
        over: &Loop,
        index: Symbol,
        mode: Mode,
        range: &Range,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        let body = self.iteration(over, Nat::var(&index), range, body, scope)?;
        let (start, end) = (range.start.clone(), range.end.clone());
        Ok(if body.is_empty() { body } else { vec![Stmt::For { index, start, end, mode, body }] })
    }

    /// The body, with `index` for the loop's variable.
    fn iteration(
        &mut self,
        over: &Loop,
        index: Nat,
        range: &Range,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        self.indices.insert(over.var.symbol.clone(), index);
        let known: Vec<Nat> = range.known.iter().map(|fact| self.index(fact, scope)).collect();
        self.comm(body, &scope.with_guard(&known, true))
    }
}

/// Independent iterations that each end in their only store, with all stores moved to the end. A load
/// that two of them share is then made once, even from the buffer that they write.
fn with_stores_last(iterations: Vec<Vec<Stmt>>) -> Vec<Stmt> {
    let is_simple = |body: &Vec<Stmt>| matches!(body.as_slice(), [lets @ .., Stmt::Store { .. }] if lets.iter().all(|stmt| matches!(stmt, Stmt::Let { .. })));
    if iterations.len() > MAX_HELD_STORES || !iterations.iter().all(is_simple) {
        return iterations.concat();
    }
    let (mut values, mut stores) = (Vec::new(), Vec::new());
    for stmt in iterations.concat() {
        let Stmt::Store { buffer, offset, value, streaming } = stmt else {
            values.push(stmt);
            continue;
        };
        let name = Symbol::fresh("held");
        stores.push(Stmt::Store { buffer, offset, value: Expr::Var(name.clone(), value.ty()), streaming });
        values.push(Stmt::Let { name, value });
    }
    [values, stores].concat()
}

/// Whether the value plainly only rises or only falls with the index, which then occurs once.
fn is_monotonic(value: &Nat, index: &Symbol) -> bool {
    let mut atoms =
        value.summands().iter().flat_map(|summand| &summand.factors).filter(|atom| atom.mentions(index));
    match (atoms.next(), atoms.next()) {
        (None | Some(Atom::Var(_)), None) => true,
        (Some(Atom::Binary(op, a, b)), None) => match (a.mentions(index), b.mentions(index)) {
            (true, false) if *op != NatOp::Mod => is_monotonic(a, index),
            (false, true) if matches!(op, NatOp::Min | NatOp::Max) => is_monotonic(b, index),
            _ => false,
        },
        _ => false,
    }
}

fn literal_extent(over: &Loop, role: &str) -> Result<i64> {
    let (name, extent) = (over.name(), over.extent());
    extent.as_constant().filter(|count| *count <= MAX_EXPANDED).ok_or_else(|| {
        Error(format!(
            "{role} loop `{name}` has extent {extent}, but needs a constant of at most {MAX_EXPANDED}"
        ))
    })
}
