//! Giving one piece of memory to an array and to its copy, where the array is dead once it is copied.
//!
//! That makes a chain of updates, or an inner loop that carries an array in a pair, work in place.

use std::collections::HashSet;

use rise::{Facts, Symbol, Type, Var};

use super::{can_share, is_small};
use crate::copies::as_copy;
use crate::{Comm, Place, View};

/// Removes what copies it can from `body`, outside its loops. All that `body` leaves behind is in
/// `result`. The `staged` variables were asked for by the program, and keep their own memory.
pub(crate) fn merge_copies(body: &mut Comm, result: &Var, staged: &HashSet<Symbol>, facts: &Facts) {
    let mut refused = Vec::new();
    loop {
        let mut candidates = Vec::new();
        collect(body, &mut vec![result.symbol.clone()], staged, &mut candidates);
        candidates.retain(|copy| copy.from.root != *result && !refused.contains(copy));
        let Some(copy) = candidates.pop() else { return };
        if !copy.can_merge(body, facts) {
            refused.push(copy);
            continue;
        }
        copy.merge(body);
    }
}

/// For a step that works in place: keeps there too the values that an array has on its way from `old` to `new`.
pub(crate) fn merge_versions(body: &mut Comm, old: &Var, new: &Var, staged: &HashSet<Symbol>, facts: &Facts) {
    let (homes, mut tried) = (arrays(Place::of(new)), Vec::new());
    loop {
        let mut temporaries = Vec::new();
        collect_temporaries(body, staged, &mut temporaries);
        let key = |place: &Place| (place.root.symbol.clone(), place.views.clone());
        let Some(from) =
            temporaries.into_iter().rfind(|from| !is_small(&from.ty()) && !tried.contains(&key(from)))
        else {
            return;
        };
        tried.push(key(&from));
        let merged = homes.iter().filter(|to| to.ty() == from.ty()).find_map(|to| {
            let (candidate, mut trial) =
                (Candidate { from: from.clone(), to: to.clone(), is_from_outer: false }, body.clone());
            candidate.can_merge(body, facts).then(|| candidate.merge(&mut trial))?;
            can_share(&trial, old, new, facts).then_some(trial)
        });
        if let Some(merged) = merged {
            *body = merged;
        }
    }
}

fn collect_temporaries(comm: &Comm, staged: &HashSet<Symbol>, found: &mut Vec<Place>) {
    match comm {
        Comm::For { .. } | Comm::ParFor { .. } | Comm::While { .. } => return,
        Comm::New { var, space: None, .. } if !staged.contains(&var.symbol) => {
            found.extend(arrays(Place::of(var)))
        }
        _ => {}
    }
    comm.parts().into_iter().for_each(|part| collect_temporaries(part, staged, found));
}

fn arrays(place: Place) -> Vec<Place> {
    match place.ty().as_tuple() {
        Some(_) => (0..2).flat_map(|which| arrays(place.field(which))).collect(),
        None => vec![place],
    }
}

/// A copy between whole arrays, each of which is a variable or a component of one.
#[derive(PartialEq)]
struct Candidate {
    from: Place,
    to: Place,
    /// Whether `from` is declared around `to`.
    is_from_outer: bool,
}

/// `scope` has the variables that may be merged, outermost first.
fn collect(comm: &Comm, scope: &mut Vec<Symbol>, staged: &HashSet<Symbol>, found: &mut Vec<Candidate>) {
    match comm {
        Comm::ParFor { .. } => {
            let depth = |place: &Place| {
                let is_whole = place.views.iter().all(|view| matches!(view, View::Field(_)));
                scope.iter().position(|symbol| is_whole && *symbol == place.root.symbol)
            };
            if let Some([from, to]) = as_copy(comm).filter(|[from, _]| !is_small(&from.ty()))
                && let Some((a, b)) = depth(&from).zip(depth(&to)).filter(|(a, b)| a != b)
            {
                found.push(Candidate { from, to, is_from_outer: a < b });
            }
        }
        Comm::For { .. } | Comm::While { .. } => {}
        Comm::New { var, body, .. } if !staged.contains(&var.symbol) => {
            scope.push(var.symbol.clone());
            collect(body, scope, staged, found);
            scope.pop();
        }
        _ => comm.parts().into_iter().for_each(|part| collect(part, scope, staged, found)),
    }
}

impl Candidate {
    fn merge(&self, body: &mut Comm) {
        let (inner, outer) = if self.is_from_outer { (&self.to, &self.from) } else { (&self.from, &self.to) };
        body.map_places(&|place| rebase(place, inner, outer));
        let shrunk = Var { ty: without(&inner.root.ty, &inner.views), ..inner.root.clone() };
        body.redirect(&inner.root, &Place::of(&shrunk));
        tidy(body, &shrunk, inner.views.is_empty());
    }

    fn can_merge(&self, body: &Comm, facts: &Facts) -> bool {
        let [old, new] = [&self.from, &self.to].map(|place| Var::fresh("_", place.ty()));
        let mut trial = body.clone();
        trial.map_places(&|place| {
            rebase(place, &self.from, &Place::of(&old));
            rebase(place, &self.to, &Place::of(&new));
        });
        can_share(&trial, &old, &new, facts)
    }
}

/// Makes a place that is within `from` the same part of `to`.
fn rebase(place: &mut Place, from: &Place, to: &Place) {
    if place.root.symbol != from.root.symbol {
        return;
    }
    // A streamed pair has its hint before the fields, and is the same memory all the same.
    let (hints, views): (Vec<View>, Vec<View>) =
        place.views.iter().cloned().partition(|view| *view == View::Streaming);
    if let Some(rest) = views.strip_prefix(from.views.as_slice()) {
        *place = Place { root: to.root.clone(), views: [&to.views[..], &hints, rest].concat() };
    }
}

/// The type with a placeholder for the component that these fields lead to.
fn without(ty: &Type, fields: &[View]) -> Type {
    match (ty.as_tuple(), fields) {
        (Some((a, b)), [View::Field(0), rest @ ..]) => Type::tuple(without(a, rest), b.clone()),
        (Some((a, b)), [_, rest @ ..]) => Type::tuple(a.clone(), without(b, rest)),
        _ => Type::BOOL,
    }
}

/// Drops the copies of an array to itself, and declares what is left of the variable.
fn tidy(comm: &mut Comm, shrunk: &Var, is_gone: bool) {
    if as_copy(comm).is_some_and(|[from, to]| from == to) {
        *comm = Comm::SKIP;
    }
    comm.parts_mut().into_iter().for_each(|part| tidy(part, shrunk, is_gone));
    match comm {
        Comm::New { var, body, .. } if var.symbol == shrunk.symbol && is_gone => {
            *comm = std::mem::replace(body, Comm::SKIP);
        }
        Comm::New { var, .. } if var.symbol == shrunk.symbol => *var = shrunk.clone(),
        _ => {}
    }
}
