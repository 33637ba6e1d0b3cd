//! Computing ahead, as a map, what a loop would compute before it stores to places that the test cannot tell apart.
//!
//! ```text
//! for i { x = e; s }   =   xs = generate(i => e); for i { x = xs[i]; s }      if e reads nothing that the loop stores to
//! ```

use rise::{Nat, Nest, Type, Var};

use super::raise::Raiser;
use super::write::write;
use super::{For, Stmt, component, tuple, written};
use crate::simplify;
use crate::terms::to_mem;

/// What is kept for the stores may be this many times as large as the arrays that they go to.
const MAX_GROWTH: i64 = 4;

impl Raiser<'_> {
    /// A map over the start of the loop's body, and the loop that is left. That start must have loops of its own.
    pub(super) fn ahead(&self, each: &For) -> Option<(Stmt, For)> {
        let changed = written(&each.body);
        let end = each.body.iter().position(|stmt| changed.iter().any(|var| stmt.mentions(&var.symbol)))?;
        let (start, rest) = each.body.split_at(end);
        let declared =
            start.iter().filter_map(|stmt| if let Stmt::Declare(var, _) = stmt { Some(var) } else { None });
        let needed: Vec<&Var> =
            declared.filter(|var| rest.iter().any(|stmt| stmt.mentions(&var.symbol))).collect();
        let elements = |vars: &mut dyn Iterator<Item = &Var>| {
            vars.flat_map(|var| var.ty.leaves()).fold(Nat::from(0), |sum, leaf| sum + leaf.length())
        };
        let kept = elements(&mut needed.iter().copied()) * each.over.extent();
        let is_worthwhile = !self.is_repeated
            && needed.iter().any(|var| var.ty.holds_array())
            && !needed.iter().any(|var| matches!(var.ty, Type::Idx(_)))
            && start.iter().any(|stmt| matches!(stmt, Stmt::For(_) | Stmt::While { .. }))
            && self.context.facts.proves_le(&kept, &(elements(&mut changed.iter()) * MAX_GROWTH));
        is_worthwhile.then_some(())?;

        let inside = self.inside(each, &[], false);
        let value = write(&inside.block(start.to_vec()), tuple(needed.iter().map(|var| var.term())));
        let over = rise::Loop::new(each.over.name(), each.over.extent());
        let value =
            simplify(&value, &inside.context).substitute_indices(&[(each.index().clone(), over.index())]);
        let all = to_mem(Nest::plain(vec![over], value).close());
        let results = Var::fresh("_ahead", all.ty().clone());
        let own = results.term().at(&[each.over.index()]);
        let fetches = needed
            .iter()
            .enumerate()
            .map(|(at, var)| Stmt::Declare((*var).clone(), component(&own, at, needed.len())));
        self.has_changed.set(true);
        Some((Stmt::Declare(results, all), each.with_body(fetches.chain(rest.iter().cloned()).collect())))
    }
}
