//! Finding the maps and reductions in a nest of loops, from the outside in.
//!
//! ```text
//! for i { s; t }       = for i { s }; for i { t }    unless t meets s in a later iteration
//! for i { for j s }    = for j { for i s }           if each j keeps to a slice of its own
//! for i { a[p] = .. }  = x = a[p]; for i { x = .. }; a[p] = x      if no other access meets a[p]
//! ```
//!
//! The first two apply only where a part then becomes a map. What is left stays a fold of updates.

use std::cell::Cell;

use rise::{Nat, Op, Prim, Term};

use super::dependence::Order;
use super::distribute::distribute;
use super::forward::forward;
use super::liveness::localise;
use super::rows::Rows;
use super::slice::Slice;
use super::write::write;
use super::{For, Stmt, under_guard, written};
use crate::terms::{is_plain_nest, to_mem};
use crate::{Context, simplify};

/// The block with its independent loops as maps, and whether any loop changed. `after` is evaluated at its end.
pub(super) fn raise(block: Vec<Stmt>, after: &Term, context: &Context) -> (Vec<Stmt>, bool) {
    let has_changed = Cell::new(false);
    let block = localise(forward(block, Some(after)), after, &context.facts);
    let raised =
        Raiser { context: context.clone(), is_repeated: false, has_changed: &has_changed }.block(block);
    (raised, has_changed.get())
}

pub(super) struct Raiser<'a> {
    pub context: Context,
    /// Whether a loop that stays sequential is around.
    pub is_repeated: bool,
    pub has_changed: &'a Cell<bool>,
}

impl Raiser<'_> {
    pub fn block(&self, block: Vec<Stmt>) -> Vec<Stmt> {
        let (mut raised, mut here) = (Vec::new(), self.with(self.context.facts.clone(), self.is_repeated));
        for stmt in block {
            let (guard, mut holds) = (stmt.term().and_then(Term::as_guard), true);
            match stmt {
                Stmt::For(each) => raised.extend(here.repeat(each)),
                Stmt::Declare(ref var, _) => {
                    here.context.facts = here.context.facts.with_var(var);
                    raised.push(stmt);
                }
                _ => {
                    let is_repeated = here.is_repeated || matches!(stmt, Stmt::While { .. });
                    raised.push(stmt.map_blocks(|inner| {
                        let facts = &here.context.facts;
                        let facts =
                            guard.as_ref().map_or(facts.clone(), |guard| facts.with_guard(guard, holds));
                        holds = false;
                        here.with(facts, is_repeated).block(inner)
                    }));
                }
            }
        }
        if self.is_repeated {
            keep_views(&mut raised);
        }
        raised
    }

    /// The raiser for the body of a loop, under its guard.
    pub fn inside(&self, each: &For, guard: &[Nat], is_repeated: bool) -> Self {
        self.with(self.context.facts.with_var(&each.over.var).with_guard(guard, true), is_repeated)
    }

    fn with(&self, facts: rise::Facts, is_repeated: bool) -> Self {
        Self { context: self.context.with(facts), is_repeated, has_changed: self.has_changed }
    }

    fn repeat(&self, each: For) -> Vec<Stmt> {
        let is_single = written(&each.body).len() == 1;

        if is_single && let Some(map) = self.as_map(&each, Order::EarlierOrSame) {
            return map;
        }
        let parts = distribute(&each, &self.context.facts);
        let maps: Vec<Option<Vec<Stmt>>> =
            parts.iter().map(|part| self.whole(part).or_else(|| self.by_rows(part))).collect();
        if maps.iter().all(Option::is_none) {
            return match self.ahead(&each) {
                Some((map, rest)) => [vec![map], self.in_order(rest)].concat(),
                None => self.in_order(each),
            };
        }
        // Neighbours that stay sequential are joined again.
        let (mut raised, mut waiting) = (Vec::new(), Vec::new());
        let guard = under_guard(&each.body).0;
        let flush = |waiting: &mut Vec<Stmt>| match waiting.is_empty() {
            true => Vec::new(),
            false => self.in_order(each.with_body(Stmt::guarded(&guard, std::mem::take(waiting)))),
        };
        for (part, map) in parts.iter().zip(maps) {
            match map {
                Some(map) => raised.extend([flush(&mut waiting), map].concat()),
                None => {
                    let (own, body) = under_guard(&part.body);
                    waiting.extend(Stmt::guarded(&own[guard.len()..], body.to_vec()));
                }
            }
        }
        [raised, flush(&mut waiting)].concat()
    }

    /// All of the loop as a map.
    fn whole(&self, each: &For) -> Option<Vec<Stmt>> {
        self.as_map(each, Order::EarlierOrSame).or_else(|| self.with_inner_map(each))
    }

    /// The loop as a map over the rows of flat arrays. Cutting one takes a pass, so the loop must run only once.
    fn by_rows(&self, each: &For) -> Option<Vec<Stmt>> {
        (!self.is_repeated).then_some(())?;
        let (arrays, mut each, mut cuts) = (written(&each.body), each.clone(), Vec::new());
        for array in &arrays {
            if let Some(rows) = Rows::find(&each, array, &self.context.facts) {
                each = rows.each.clone();
                cuts.push((array, rows));
            }
        }
        (!cuts.is_empty()).then_some(())?;
        let block =
            [cuts.iter().map(|(array, rows)| rows.declare(array)).collect(), self.whole(&each)?].concat();
        // With one result, the map itself writes the flat array.
        if let ([_], [(array, rows)]) = (&arrays[..], &cuts[..]) {
            let new = simplify(&write(&block, rows.rows.term()), &self.context);
            return Some(vec![Stmt::assign(array, rows.join(&new))]);
        }
        let joins = cuts.iter().map(|(array, rows)| Stmt::assign(array, rows.join(&rows.rows.term())));
        Some(block.into_iter().chain(joins).collect())
    }

    /// The loop as it is, but carrying a scalar for each element that it keeps storing to.
    fn in_order(&self, mut each: For) -> Vec<Stmt> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for array in written(&each.body).iter().filter(|var| var.ty.as_array().is_some()) {
            let Some(slice) = Slice::find(&each, array, Order::Any, &self.context.facts) else { continue };
            let is_fixed = |at: &Option<Nat>| at.clone().filter(|at| !at.mentions(each.index()));
            let Some(position) = slice.pinned.iter().map(is_fixed).collect() else { continue };
            each.body = slice.narrow(std::mem::take(&mut each.body));
            before.push(Stmt::Declare(slice.var.clone(), slice.old()));
            after.push(Stmt::Store { target: array.clone(), position, value: slice.var.term() });
            self.has_changed.set(true);
        }
        let body = self.inside(&each, &[], true).block(std::mem::take(&mut each.body));
        [before, vec![subtract_by_adding(Stmt::For(each.with_body(body)))], after].concat()
    }

    /// The loop as a map over one of the loops that it holds perfectly.
    fn with_inner_map(&self, each: &For) -> Option<Vec<Stmt>> {
        let (mut loops, mut guard, mut body) = (Vec::new(), Vec::new(), vec![Stmt::For(each.clone())]);
        while let [Stmt::For(inner)] = &body[..] {
            let (more, rest) = under_guard(&inner.body);
            guard.extend(more);
            loops.push(inner.with_body(Vec::new()));
            body = rest.to_vec();
        }
        (1..loops.len()).find_map(|chosen| {
            let mut order = loops.clone();
            order[..=chosen].rotate_right(1);
            // Each test stands just inside the last loop that it depends on.
            let (mut tests, mut nest) = (guard.clone(), body.clone());
            for each in order[1..].iter().rev() {
                let own: Vec<Nat> = tests.extract_if(.., |test| test.mentions(each.index())).collect();
                nest = vec![Stmt::For(each.with_body(Stmt::guarded(&own, nest)))];
            }
            let outer = order[0].with_body(Stmt::guarded(&tests, nest));
            // A variable that every iteration replaces would end with another's value.
            written(&body)
                .iter()
                .all(|var| {
                    Slice::find(&outer, var, Order::Any, &self.context.facts).is_some_and(|slice| {
                        slice.pinned.iter().flatten().any(|at| at.mentions(outer.index()))
                    })
                })
                .then(|| self.as_map(&outer, Order::Any))?
        })
    }
}

/// Stores each view of an array that a later statement changes. Left as a view, it would keep the old array alive, at
/// the cost of a copy of all of it.
fn keep_views(block: &mut [Stmt]) {
    for at in 0..block.len() {
        let later = written(&block[at + 1..]);
        if let Stmt::Store { target, position, value } = &mut block[at]
            && position.is_empty()
            && is_plain_nest(value)
            && !value.contains(&|prim| matches!(prim, Prim::Op(op) if !op.is_comparison()))
            && later.iter().any(|var| var != target && value.mentions(&var.symbol))
        {
            *value = to_mem(value.clone());
        }
    }
}

/// `x = x - e` as `x = x + -e`, which is the same number and a sum.
fn subtract_by_adding(stmt: Stmt) -> Stmt {
    if let Stmt::Store { target, position, value } = &stmt
        && let Some((Prim::Op(Op::Sub), [old, amount])) = value.as_prim()
        && position.is_empty()
        && *old == target.term()
    {
        return Stmt::assign(target, Term::op(Op::Add, [old.clone(), Term::op(Op::Neg, [amount.clone()])]));
    }
    stmt.map_blocks(|block| block.into_iter().map(subtract_by_adding).collect())
}
