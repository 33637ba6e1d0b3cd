//! Moving scalars to where they are used, so that a statement does not depend on its neighbours for them.

use rise::{Prim, Term, Type, Var};

use super::{Stmt, has_loop, written};
use crate::simplify::is_used_once_outside_loops;

/// A scalar of up to this many nodes is computed again at each use, and within loops.
const MAX_COPIED: u64 = 12;
/// A chain of operations is cut at this size, so that terms stay shallow.
const MAX_MOVED: u64 = 400;

/// The same block with fewer declarations. `after` is evaluated at its end, and keeps those that it needs.
pub(super) fn forward(block: Vec<Stmt>, after: Option<&Term>) -> Vec<Stmt> {
    let mut pending: Vec<Stmt> = block.into_iter().rev().collect();
    let mut done = Vec::new();
    while let Some(stmt) = pending.pop() {
        match stmt {
            Stmt::Declare(var, value) if after.is_none_or(|term| !term.mentions(&var.symbol)) => {
                match last_use(&var, &value, &pending) {
                    Some(last) => {
                        let users = pending.split_off(last);
                        pending.extend(users.into_iter().map(|stmt| stmt.substitute(&var, &value)));
                    }
                    None => done.push(Stmt::Declare(var, value)),
                }
            }
            Stmt::Store { target, position, value } if position.is_empty() && value == target.term() => {}
            _ => done.extend(hoist_indices(stmt.map_blocks(|inner| forward(inner, None)))),
        }
    }
    done
}

/// The position of the last statement that needs the variable, if all of them can compute its value themselves.
/// `later` is in reverse order.
fn last_use(var: &Var, value: &Term, later: &[Stmt]) -> Option<usize> {
    let Some(last) = later.iter().position(|stmt| stmt.mentions(&var.symbol)) else {
        return Some(later.len());
    };
    let (user, between) = later[last..].split_first()?;
    let is_single = user.blocks().is_empty()
        && !between.iter().any(|stmt| stmt.mentions(&var.symbol))
        && user.term().is_some_and(|term| is_used_once_outside_loops(&var.symbol, term));
    let is_cheap = value.size() <= MAX_COPIED && !has_loop(value) && !is_slow(value);
    let can_move = match var.ty {
        Type::Scalar(_) => is_cheap || (is_single && value.size() <= MAX_MOVED),
        Type::Idx(_) => false,
        _ => between.is_empty() && matches!(user, Stmt::Store { value, .. } if *value == var.term()),
    };
    (can_move && !later.iter().any(|stmt| stmt.stores_to(&var.symbol))).then_some(())?;
    // A plain statement reads before it stores.
    let passed = if user.blocks().is_empty() { between } else { &later[last..] };
    let changed = passed.iter().flat_map(|stmt| written(std::slice::from_ref(stmt)));
    changed.into_iter().all(|changed| !value.mentions(&changed.symbol)).then_some(last)
}

fn is_slow(term: &Term) -> bool {
    use rise::Op::{Add, Cast, Mul, Neg, Sub};
    term.contains(&|prim| matches!(prim, Prim::Op(op) if !matches!(op, Add | Sub | Mul | Neg | Cast(_))))
}

/// Takes out of a loop the indices at its start that it does not change, such as bounds that come from data.
fn hoist_indices(stmt: Stmt) -> Vec<Stmt> {
    let Stmt::For(mut each) = stmt else { return vec![stmt] };
    let mut changing: Vec<Var> = [written(&each.body), vec![each.over.var.clone()]].concat();
    let mut hoisted = Vec::new();
    let (guard, inner) = super::under_guard(&each.body);
    let mut kept = Vec::new();
    for stmt in inner.iter().cloned() {
        match &stmt {
            Stmt::Declare(Var { ty: Type::Idx(extent), .. }, value)
                // An index cannot be made earlier if its type may then be empty.
                if rise::Facts::default().proves_lt(&0.into(), extent)
                    && !has_loop(value)
                    && !value.contains(&|prim| *prim == Prim::Index)
                    && !changing.iter().any(|var| value.mentions(&var.symbol)) =>
            {
                hoisted.push(stmt);
                continue;
            }
            Stmt::Declare(var, _) => changing.push(var.clone()),
            _ => {}
        }
        kept.push(stmt);
    }
    each.body = Stmt::guarded(&guard, kept);
    hoisted.push(Stmt::For(each));
    hoisted
}
