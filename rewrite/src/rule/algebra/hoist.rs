//! Taking work out of the loops that repeat it.

use rise::{Facts, Term};

use super::is_worth_naming;
use super::scope::Scope;

/// Names each largest part that no iteration of a loop changes, in front of that loop.
pub(super) fn invariants(term: &Term) -> Option<Term> {
    let new = Scope::default().walk(term, &mut |part, scope| {
        let at = scope.invariant_from(part).filter(|_| can_move(part, scope))?;
        Some(scope.bind(part.clone(), at, "invariant"))
    });
    (!new.is_same_object(term)).then_some(new)
}

/// Stores part number `choice` of those that a loop computes again, as a table over the loops inside.
pub(super) fn tabulate(term: &Term, choice: i64) -> Option<Term> {
    let mut earlier = 0;
    let new = Scope::default().walk(term, &mut |part, scope| {
        if earlier > choice {
            return Some(part.clone());
        }
        let table = can_move(part, scope).then(|| scope.table(part, &Facts::default()))??;
        let at = table.repeater.filter(|at| scope.invariant_from(part) != Some(*at))?;
        earlier += 1;
        Some(if earlier > choice { scope.store(table, at, "table") } else { part.clone() })
    });
    (!new.is_same_object(term)).then_some(new)
}

/// An array moves only as a stage, since it would otherwise be copied to where it stood.
fn can_move(part: &Term, scope: &Scope) -> bool {
    (!part.ty().holds_array() || scope.value_of.is_some()) && is_worth_naming(part)
}
