//! Giving each component of a tuple a variable of its own.
//!
//! An update works in place only if nothing later reads the variable that held the array. In
//! `(update(snd(p), ...), fst(p))` something does, and each step of a fold would copy the array.

use crate::{Prim, Term, Var};

/// The same term, in which a function takes its tuple of arrays apart before all else.
pub fn unpacked(term: &Term) -> Term {
    let updates = term.contains(&|prim| matches!(prim, Prim::Update | Prim::ReduceByIndex));
    if updates { within(term) } else { term.clone() }
}

fn within(term: &Term) -> Term {
    if let Some((param, result)) = term.ty().as_function()
        && param.as_tuple().is_some()
        && param.holds_array()
        && result.is_data()
        && let Some((var, body)) = term.open()
    {
        let mut components = Vec::new();
        let body = within(&body.substitute(&var, &named(var.term(), &mut components)));
        let body = components.into_iter().rfold(body, |body, (own, value)| Term::let_in(&own, value, body));
        return Term::lambda(&var, body);
    }
    let term = term.map_children(|child, _| within(child));
    match term.as_prim() {
        Some((half @ (Prim::Fst | Prim::Snd), [pair])) => {
            halves(pair).map_or_else(|| term.clone(), |both| both[usize::from(*half == Prim::Snd)].clone())
        }
        _ => term,
    }
}

/// The value as pairs of new variables, which are added to `components` with their values.
fn named(value: Term, components: &mut Vec<(Var, Term)>) -> Term {
    if value.ty().as_tuple().is_some() {
        let both = [Prim::Fst, Prim::Snd].map(|half| named(Term::prim(half, [value.clone()]), components));
        return Term::prim(Prim::Pair, both);
    }
    let var = Var::fresh("_", value.ty().clone());
    components.push((var.clone(), value));
    var.term()
}

/// Those of a pair that holds only variables, so that nothing is left uncomputed by taking one.
fn halves(term: &Term) -> Option<&[Term]> {
    let (Prim::Pair, both) = term.as_prim()? else { return None };
    both.iter().all(|half| half.as_var().is_some() || halves(half).is_some()).then_some(both)
}
