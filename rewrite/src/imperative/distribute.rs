//! Cutting a loop into one loop for each group of statements that depend on each other in a cycle.

use rise::{Facts, Type};

use super::dependence::{Order, accesses};
use super::{For, Stmt, under_guard, written};

/// A longer body is not cut, since the test compares every two statements.
const MAX_STATEMENTS: usize = 100;

/// Loops that together do what `each` does, with the loops inside them cut likewise. `facts` hold around it.
pub(super) fn distribute(each: &For, facts: &Facts) -> Vec<For> {
    let (guard, body) = under_guard(&each.body);
    let inside = facts.with_var(&each.over.var).with_guard(&guard, true);
    let cut = |stmt: &Stmt| match stmt {
        Stmt::For(inner) => distribute(inner, &inside).into_iter().map(Stmt::For).collect(),
        _ => vec![stmt.clone()],
    };
    let body: Vec<Stmt> = body.iter().flat_map(cut).collect();
    if body.len() > MAX_STATEMENTS {
        return vec![each.clone()];
    }
    // An index that the body declares differs between iterations, so the test must see its declaration.
    let is_index = |stmt: &&Stmt| matches!(stmt, Stmt::Declare(var, _) if matches!(var.ty, Type::Idx(_)));
    let alone = |at: usize| {
        Stmt::guarded(&guard, body[..at].iter().filter(is_index).chain([&body[at]]).cloned().collect())
    };
    let alone: Vec<Vec<Stmt>> = (0..body.len()).map(alone).collect();
    let shares_declaration =
        |a: &Stmt, b: &Stmt| matches!(a, Stmt::Declare(var, _) if b.mentions(&var.symbol));
    let must_precede = |a: usize, b: usize| {
        let order = if a < b { Order::EarlierOrSame } else { Order::Earlier };
        shares_declaration(&body[a], &body[b])
            || shares_declaration(&body[b], &body[a])
            || written(&[&alone[a][..], &alone[b]].concat()).iter().any(|var| {
                let later = accesses(each, &alone[b], var);
                accesses(each, &alone[a], var).iter().any(|first| {
                    let mut clashing = later.iter().filter(|second| first.is_store || second.is_store);
                    clashing.any(|second| first.may_meet(second, order, each, facts))
                })
            })
    };
    let all = 0..body.len();
    let mut precedes: Vec<Vec<bool>> =
        all.clone().map(|a| all.clone().map(|b| a == b || must_precede(a, b)).collect()).collect();
    for via in all.clone() {
        let onward = precedes[via].clone();
        for row in precedes.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&onward).for_each(|(reaches, more)| *reaches |= more);
        }
    }

    let (mut left, mut loops): (Vec<usize>, _) = (all.collect(), Vec::new());
    while let Some(&next) =
        left.iter().find(|at| left.iter().all(|other| !precedes[*other][**at] || precedes[**at][*other]))
    {
        let group = left.extract_if(.., |at| precedes[*at][next]).map(|at| body[at].clone());
        loops.push(each.with_body(Stmt::guarded(&guard, group.collect())));
    }
    loops
}
